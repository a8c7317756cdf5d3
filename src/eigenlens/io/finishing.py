"""What is done to each block once its columns have roles: joins, then missing-value codes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from eigenlens.core.schema import MissingCode
from eigenlens.core.table import Table
from eigenlens.errors import InputError
from eigenlens.io.assembly import Assembly
from eigenlens.io.column_types import are_same_classes
from eigenlens.io.inputs import reading
from eigenlens.io.join import Join
from eigenlens.io.missing_codes import code_note, suspect_extremes, with_gaps
from eigenlens.io.sheet import Piece
from eigenlens.messages import option


@dataclass(frozen=True, eq=False)
class Finish:
    joins: Sequence[Join]
    codes: tuple[MissingCode, ...] | None  # None until they are settled
    are_found: bool = False  # as opposed to given
    leaks: tuple[str, ...] = ()  # columns that spell out a joined label, and must not be encoded

    def joined(self, table: Table, is_last: bool = False) -> Table:
        for join in self.joins:
            table = join.apply(table, is_last)
        if self.leaks:
            usable = tuple(name for name in table.schema.categorical if name not in self.leaks)
            table = replace(table, schema=replace(table.schema, categorical=usable))
        return table

    def with_gaps(self, table: Table) -> Table:
        if not self.codes:
            return table
        notes = (*table.notes, code_note(self.codes)) if self.are_found else table.notes
        schema = replace(table.schema, missing_codes=self.codes)
        return with_gaps(replace(table, schema=schema, notes=notes))


@dataclass(frozen=True, eq=False)
class TablePiece:
    """Reads one part of a table in another process."""

    assembly: Assembly
    read: Piece
    origin: str
    n_rows: int | None  # of the whole input
    finish: Finish

    def assembled(self) -> Table:
        with reading(self.origin):
            block = self.read()
            table = self.assembly.table(block)
        stop = round(self.n_rows * block.fraction) if self.n_rows and block.fraction else None
        return replace(table, first_row=stop and stop - table.n_rows)

    def __call__(self) -> Table:
        table = self.finish.joined(self.assembled())
        extremes = suspect_extremes(table) if self.finish.codes is None else None
        if extremes is not None and (codes := extremes.codes(table)):
            code = f"{codes[0].value:.10g}"
            raise InputError(
                f"{code} seems to mark missing values in a part of {self.origin}. Give "
                f"{option('missing_codes', code)} if it does, or {option('missing_codes', 'none')}."
            )
        return self.finish.with_gaps(table)


def leaking_columns(table: Table) -> tuple[str, ...]:
    labels, columns = table.labels, table.schema.categorical
    return (
        ()
        if labels is None
        else tuple(n for n in columns if are_same_classes(table.annotations[n], labels))
    )
