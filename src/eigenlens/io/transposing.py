"""Whether a sheet has its variables in rows, and turning one that has."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eigenlens.core.kinds import are_genes
from eigenlens.core.names import Column, Finder, listed, quoted
from eigenlens.core.schema import Schema, Variables
from eigenlens.errors import InputError
from eigenlens.io import vocabulary
from eigenlens.io.assembly import Assembly, concatenated
from eigenlens.io.carried import as_text
from eigenlens.io.column_types import are_dates, can_name_rows, is_id, known_values, named_label
from eigenlens.io.formats.matrix import MatrixSheet
from eigenlens.io.inputs import reading
from eigenlens.io.matching import has_columns_of
from eigenlens.io.options import ReadOptions
from eigenlens.io.roles import Roles, assign_roles, declines, requested_roles
from eigenlens.io.samples import describes_columns
from eigenlens.io.sheet import Sheet, column_names
from eigenlens.messages import Note, option

_MOST_DESCRIBED = 20_000  # columns; wider tables are of cells, and hold nothing else
_LEAST_STEPS = 8  # so many numbers are evenly spaced by design alone
_FEWEST_ASSAYED, _FEWEST_POSITIONS = 200, 100  # rows, to be variables though no header says so
# Between the mean values of samples. Measurements in several units differ by more.
_MOST_SPREAD, _MOST_MIXED_SPREAD = 100, 3
_MOST_UNHEADED_SPREAD = 20  # between the deviations of fractions, where no header says "gene"


def oriented(
    sheet: Sheet, options: ReadOptions, trained: Schema | None, is_to_predict: bool = False
) -> tuple[Sheet, ReadOptions]:
    """The sheet with its samples in rows, and the options that are left to apply to it."""
    if options.transpose is not None:
        turn = options.transpose
    elif trained is not None:
        is_turned = trained.transposed or sheet.variables_in_rows
        turn = is_turned and not has_columns_of(sheet, trained)
    else:
        # A label to predict that comes from nowhere else is a column, so the rows are samples.
        has_label = (
            is_to_predict
            and not sheet.subheaders
            and options.labels is None
            and options.samples is None
        )
        turn = (
            sheet.variables_in_rows
            or (not has_label and _lists_variables(sheet, options))
            or (options.samples is not None and describes_columns(options.samples, sheet))
        )
    if not turn:
        return sheet, options
    turned = _transposed(sheet, options)
    if options.transpose is None and trained is None:
        text = "The file's rows are variables, so its columns were taken as the samples."
        turned.notes = (Note("transposed", text, option("transpose", False)), *turned.notes)
    return turned, _for_turned(sheet, options)


def _lists_variables(sheet: Sheet, options: ReadOptions) -> bool:
    """Whether the first column names genes or the like, and the others are samples.

    Genes can as well be the samples, with measurements such as their fold change and p-value.
    """
    title = _title(sheet)
    kind = _kind_of_rows(sheet, title)
    if kind is None or not _names_variables(sheet, title, kind):
        return False
    if not sheet.named and len(sheet.names) < 4:  # one sample, or a gene's few measurements
        return False
    if named_label(sheet, sheet.own_columns) or _own(
        sheet, [options.label, *options.encoded_columns]
    ):
        return False
    roles = _roles(sheet, options)
    samples = [sheet.names[i] for i in roles.features]
    n_labels = len(options.labels) if hasattr(options.labels, "shape") else None
    if n_labels == (sheet.n_rows or len(sheet.sample(title))) != len(samples):
        return False
    has_statistics = any(vocabulary.STATISTIC.fullmatch(sheet.names[i]) for i in roles.annotations)
    if roles.row_names is None or len(samples) < (4 if has_statistics else 2):
        return False
    patterns = vocabulary.STATISTIC, vocabulary.NUMBERED_FEATURE
    if any(pattern.fullmatch(name) for name in samples[:100] for pattern in patterns):
        return False
    if kind == "expression" and not vocabulary.kind_of_variable(sheet.names[title]):
        columns = [known_values(sheet, i) for i in roles.features[:100]]
        spreads = [column.std() for column in columns if column.dtype.kind == "f" and len(column)]
        if spreads and max(spreads) > _MOST_UNHEADED_SPREAD * min(spreads):
            return False
    n_numbered = sum(bool(re.search(r"\d", name)) for name in samples)
    if sheet.named and n_numbered >= 0.8 * len(samples):  # replicates
        return True
    if has_statistics or any(map(vocabulary.MEASUREMENT.search, samples)):
        return False
    return _are_measured_alike([known_values(sheet, i) for i in roles.features])


def _title(sheet: Sheet) -> int:
    """The column that may name the variables: the first, unless it names nothing."""
    first = sheet.index or 0
    if not sheet.named or len(sheet.names) > _MOST_DESCRIBED or _kind_of_rows(sheet, first):
        return first
    is_text = sheet.kinds[first] == "text"
    if is_text and can_name_rows(sheet, first):
        return first
    later = [i for i in sheet.own_columns if i != first and sheet.kinds[i] == "text"]
    if not is_text and is_id(sheet, first):  # wavelengths may follow the row numbers
        later = [i for i in sheet.own_columns if i != first][:1] + later
    return next((i for i in later if vocabulary.kind_of_variable(sheet.names[i])), first)


def _are_measured_alike(columns: list[np.ndarray]) -> bool:
    """Whether columns could be samples of one assay, which differ only in their depth."""
    columns = [column for column in columns if column.dtype.kind in "if" and column.any()]
    levels = [np.abs(column).mean() for column in columns] or [0]
    is_mixed = len({column.dtype.kind for column in columns}) > 1  # whole numbers and fractions
    return bool(max(levels) <= (_MOST_MIXED_SPREAD if is_mixed else _MOST_SPREAD) * min(levels))


def _kind_of_rows(sheet: Sheet, title: int) -> Variables | None:
    """What a column lists, going by its header, by its values, or by the names of the samples."""
    name = sheet.names[title]
    if sheet.named and (kind := vocabulary.kind_of_variable(name)):
        return kind
    if not sheet.named and isinstance(sheet, MatrixSheet):  # an array has the shape it was given
        return None
    is_unnamed = not sheet.named or bool(vocabulary.INDEX.fullmatch(name))
    if sheet.kinds[title] != "text":
        return "spectrum" if is_unnamed and _holds_spectra(sheet, title) else None
    names = [str(name) for name in sheet.sample(title)]
    if are_genes(names) or (names and vocabulary.UNASSIGNED.fullmatch(names[-1])):
        return "expression"
    others = sheet.names[title + 1 :][:100]
    are_assayed = sum(bool(vocabulary.ASSAYED.fullmatch(other)) for other in others)
    is_long = len(names) >= _FEWEST_ASSAYED and not are_dates(sheet.sample(title))
    return "expression" if is_long and are_assayed >= max(4, 0.8 * len(others)) else None


def _holds_spectra(sheet: Sheet, axis: int) -> bool:
    """Whether a column with no name holds wavelengths, along which the next ones run smoothly."""
    positions = known_values(sheet, axis)
    others = [i for i in range(axis + 1, len(sheet.names))[:5] if sheet.kinds[i] == "number"]
    if len(positions) < _FEWEST_POSITIONS or len(others) < 3 or positions.dtype.kind not in "if":
        return False
    low, high = positions.min(), positions.max()
    is_time = low < 50 or 1900 < high < 2100  # from the start of a recording, or up to this year
    if is_time or not (1.2 * low < high <= 13_000 and _is_axis(sheet, axis, tolerance=0.6)):
        return False
    columns = [known_values(sheet, i) for i in others]
    is_smooth = all(c.dtype.kind in "if" and np.diff(c).std() < 0.5 * c.std() for c in columns)
    return is_smooth and _are_measured_alike(columns)


def _names_variables(sheet: Sheet, title: int, kind: Variables) -> bool:
    """Whether the column bears out its header: "protein" can also be grams of it."""
    names = known_values(sheet, title)
    if len(names) < 2 or len(set(names.tolist())) < 0.9 * len(names):
        return False
    if names.dtype.kind == "O":
        return True
    if sheet.names[title].lower() == "ppm" and names.dtype.kind == "i":  # concentrations
        return False
    if kind == "spectrum":
        return bool((np.diff(names) > 0).all() or (np.diff(names) < 0).all())
    return names.dtype.kind == "i" and bool(re.search(r"(?i)id|entrez|gene", sheet.names[title]))


def _is_axis(sheet: Sheet, column: int, tolerance: float = 0.2) -> bool:
    """Whether a column goes in even steps, as the times or wavelengths of a recording do."""
    values = sheet.sample(column)
    if values.dtype.kind not in "if" or len(values) < _LEAST_STEPS:
        return False
    steps = np.diff(values)
    return bool(steps[0] and np.allclose(steps, steps[0], rtol=tolerance, atol=0))


def _own(sheet: Sheet, columns: Sequence[Column | None]) -> list[Column]:
    """Those of `columns` that are the names of the file's own."""
    finder = Finder(sheet.names if sheet.named else ())
    return [c for c in columns if isinstance(c, str) and finder.named(c) is not None]


def _in_file(sheet: Sheet, columns: Sequence[Column | None]) -> list[Column]:
    """An option means a column of the file, by name or position. Other names are its rows'."""
    finder = Finder(sheet.names)
    given = [c for c in columns if c is not None and c is not False]
    return [
        c
        for c in given
        if c in _own(sheet, [c]) or (str(c).isdecimal() and finder.column(c) is not None)
    ]


def _for_turned(sheet: Sheet, options: ReadOptions) -> ReadOptions:
    def others(columns: Sequence[Column]) -> list[Column]:
        return [c for c in columns if c not in _in_file(sheet, columns)]

    return replace(
        options,
        drop=others(options.drop),
        keep=others(options.keep),
        annotate=others(options.annotate),
        row_names=None if _in_file(sheet, [options.row_names]) else options.row_names,
    )


def _roles(sheet: Sheet, options: ReadOptions) -> Roles:
    """The file's columns: its row names name the variables, and its features are the samples."""
    own = ReadOptions(
        label=False,
        transpose=True,
        groups=False,
        row_names=next(iter(_in_file(sheet, [options.row_names])), None),
        drop=_in_file(sheet, options.drop),
        keep=_in_file(sheet, options.keep),
        annotate=_in_file(sheet, options.annotate),
    )
    asked, roles = requested_roles(sheet, own, strict=True), assign_roles(sheet, own)
    title = roles.row_names
    if asked.row_names is None and sheet.index is None and 0 not in asked.taken():
        is_axis = (
            sheet.named and _is_axis(sheet, 0) and not (len(sheet.names) > 1 and _is_axis(sheet, 1))
        )
        title = 0 if is_axis or _kind_of_rows(sheet, 0) is not None else title
    if asked.row_names is None and _title(sheet) not in (*asked.taken(), sheet.index or 0):
        title = _title(sheet)
    if title is None:
        title = next((i for i in roles.annotations if sheet.kinds[i] == "text"), None)
    samples = [i for i in roles.features if i != title]
    # Under any other first column, a "length" may be what was measured.
    if title is not None and _kind_of_rows(sheet, title) is not None:
        describing = _describing(sheet) - set(asked.features)
        measured = [i for i in samples if i not in describing]
        samples = measured if len(measured) > 1 else samples
    others = set(range(len(sheet.names))) - {title, *samples} - sheet.filler
    return Roles(samples, row_names=title, annotations=sorted(others))


def _describing(sheet: Sheet) -> set[int]:
    """The columns that tell of each gene or probe, such as its length or a p-value."""
    found: set[int] = set()
    for sure, doubtful in vocabulary.DESCRIBING if len(sheet.names) <= _MOST_DESCRIBED else ():
        if columns := {i for i, name in enumerate(sheet.names) if sure.fullmatch(name)}:
            found |= columns | {i for i, name in enumerate(sheet.names) if doubtful.fullmatch(name)}
    return found


def _transposed(sheet: Sheet, options: ReadOptions) -> Sheet:
    """The header becomes the row names, and the column that names the variables the header."""
    roles = _roles(sheet, options)
    title, samples = roles.row_names, roles.features
    if not samples:
        raise InputError(f"{sheet.origin} has no column of numbers that could be a sample.")
    # Wavelengths are read as numbers, so that 1000,0 in a file and 1000 in a frame are one name.
    is_axis = title is not None and sheet.kinds[title] == "number"
    wanted = Roles(samples, label=title) if is_axis else Roles(samples, row_names=title)
    with reading(sheet.origin):
        assembly = Assembly.of(sheet, wanted, ReadOptions())
        table = concatenated(map(assembly.table, sheet.blocks(assembly.selection)))
    titles = table.labels if is_axis else table.row_names
    names = None if titles is None else column_names(as_text(titles, missing=""))
    values = table.values.T
    turned = MatrixSheet(
        sheet.origin, values if isinstance(values, np.ndarray) else values.tocsr(), names=names
    )

    turned.transposed, turned.notes = True, table.notes
    kind = None if title is None else _kind_of_rows(sheet, title)
    turned.variables = sheet.variables if sheet.variables != "unknown" else kind or "unknown"
    if sheet.named and not declines(options.row_names, sheet):
        turned.attach({"": np.array([sheet.names[i] for i in samples], dtype=object)})
        turned.index = len(turned.names) - 1
    for row in sheet.subheaders:
        turned.attach(
            {
                (title is not None and row[title]) or "group": _typed(
                    [row[i] for i in samples], sheet
                )
            }
        )
    if (label := _own(sheet, [options.label])) and Finder(turned.names).column(label[0]) is None:
        raise InputError(
            f"{option('label', label[0])}: {quoted(label[0])} is a column of {sheet.origin}, whose "
            f"columns are the samples. Name one of its rows, or give {option('samples')}."
        )
    if left_out := [sheet.names[i] for i in roles.annotations if sheet.names[i]]:
        text = f"Left out of the samples: {listed(left_out)}."
        turned.notes += (Note("dropped", text, option("keep"), columns=tuple(left_out)),)
    return turned


def _typed(cells: list[str], sheet: Sheet) -> np.ndarray:
    import polars as pl

    from eigenlens.io.text.cells import read_sample

    return read_sample(pl.Series(cells, dtype=pl.String), sheet.decimal)
