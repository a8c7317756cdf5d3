"""GEO series matrices and GCT: genes in rows, below lines that describe the samples."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace

from eigenlens.core.schema import Schema
from eigenlens.errors import InputError
from eigenlens.io.formats.delimited import DelimitedSheet
from eigenlens.io.inputs import Input
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import Sheet
from eigenlens.io.text.dialect import Row
from eigenlens.io.text.header import Heading


def open_sheet(source: Input, options: ReadOptions, like: Schema | None) -> Sheet:
    return _ExpressionSheet(source, replace(options, separator="\t"), like)


class _ExpressionSheet(DelimitedSheet):
    variables, variables_in_rows, index = "expression", True, 0

    def __init__(self, source: Input, options: ReadOptions, like: Schema | None) -> None:
        super().__init__(source, options, like)
        described = self.grid.heading.numeric[0]  # numbers in these columns describe the genes
        self.kinds = ["text" if i < described else kind for i, kind in enumerate(self.kinds)]

    def _first_rows(self, rows: Iterator[Row]) -> tuple[list[Row], bool]:
        read = _gct_heading if next(rows).cells[0].startswith("#1.") else _geo_heading
        header, described, subheaders = read(rows, self.origin)
        first, is_all = super()._first_rows(rows)
        if not first or first[0].cells[0].startswith("!") or len(header) <= described:
            raise InputError(
                f"{self.origin} describes samples but holds no values. For a sequencing study, "
                "GEO keeps the counts in a supplementary file: give that."
            )
        width, numeric = len(header), tuple(range(described, len(header)))
        padded = tuple((cells + [""] * width)[:width] for cells in subheaders)
        self._stated = Heading(header, width, width, first[0].line, numeric, padded)
        return first, is_all

    def _heading(
        self, rows: list[Row], decimal: str | None, options: ReadOptions, like: Schema | None
    ) -> Heading:
        return self._stated


_Top = tuple[list[str], int, list[list[str]]]  # header, columns about genes, rows about samples


def _gct_heading(rows: Iterator[Row], origin: str) -> _Top:
    """Version 1.3 counts its extra columns and rows; 1.2 has one description column."""
    counts = [int(cell) for cell in next(rows).cells if cell.strip()]
    n_samples, about_genes, about_samples = counts[1:] if len(counts) == 4 else (counts[1], 1, 0)
    header = next(rows)
    names = [name.strip() for name in header.cells]
    if len(list(filter(None, names[1 + about_genes :]))) != n_samples:
        raise InputError(
            f"{origin}, line {header.line}: this GCT header should name {n_samples:,} samples, "
            "as line 2 says. Correct one of the two."
        )
    subheaders = [
        ["" if cell.lower() in ("na", "-666") else cell for cell in row.cells]
        for row in itertools.islice(rows, about_samples)
    ]
    return names[: 1 + about_genes + n_samples], 1 + about_genes, subheaders


def _geo_heading(rows: Iterator[Row], origin: str) -> _Top:
    """Each sample's title, source and characteristics, which are cells like "tissue: liver"."""
    facts: dict[str, dict[int, str]] = {}
    for row in rows:
        tag = row.cells[0]
        if tag == "!series_matrix_table_begin":
            header = next(rows).cells
            about = [
                [name, *(cells.get(i, "") for i in range(1, len(header)))]
                for name, cells in facts.items()
            ]
            return header, 1, about
        tag = tag.removeprefix("!Sample_").removesuffix("_ch1")
        if tag.removesuffix("_ch2") in ("title", "source_name", "characteristics"):
            for i, cell in enumerate(row.cells[1:], 1):
                name, colon, value = cell.partition(": ")
                if not (colon and tag.startswith("characteristics")):
                    name, value = tag, cell
                elif tag.endswith("_ch2"):
                    name += "_ch2"
                if value:
                    facts.setdefault(name, {}).setdefault(i, value.strip())
    raise InputError(
        f"{origin} is a GEO series matrix with no line !series_matrix_table_begin. It may be cut "
        "off: fetch it again."
    )
