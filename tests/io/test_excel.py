"""Workbooks as people build them."""

import datetime
import re
import zipfile

import numpy as np
import pytest
import xlsxwriter
from numpy.testing import assert_allclose

from eigenlens.errors import InputError
from eigenlens.io import read

X = np.random.default_rng(0).normal(size=(6, 3)) * [1, 1e-12, 1e6]


@pytest.fixture
def workbook(tmp_path):
    """Save rows from cell C3 of a second sheet, let `more` add to them, and return the path."""

    def save(rows, more=lambda sheet: None):
        with xlsxwriter.Workbook(
            tmp_path / "x.xlsx", {"default_date_format": "yyyy-mm-dd"}
        ) as book:
            book.add_worksheet("Notes").write(0, 0, "Measured in spring")
            sheet = book.add_worksheet("Data")
            for i, row in enumerate(rows):
                sheet.write_row(2 + i, 2, row)
            more(sheet)
        return tmp_path / "x.xlsx"

    return save


def test_a_table_under_a_title(workbook):
    day = datetime.date(2024, 1, 31)
    rows = [[who, *x, kind, day] for who, x, kind in zip("pqrstu", X, "xyxyxy", strict=True)]
    rows = [["A title"], [], ["who", "a", "b", "c", "kind", "day"], *rows]
    table = read(workbook(rows))
    assert_allclose(table.values, X, rtol=1e-15)
    assert (table.features, table.label, table.row_name) == (("a", "b", "c"), "kind", "who")
    assert list(table.annotations) == ["day"]

    rows[4][2] = "oops"
    with pytest.raises(InputError, match="sheet 'Data', row 7, column 'b': 'oops'"):
        read(workbook(rows))
    with pytest.raises(InputError, match="'Notes', 'Data'"):
        read(workbook(rows), sheet="Other")


def test_numbers_stored_as_text(workbook):
    rows = [["a", "b", "label"], ["1,5", 0.125, "007"], ["2", 1.234, "008"], ["3.751", 0, "009"]]
    table = read(workbook(rows), sheet=2)
    assert table.values.tolist() == [[1.5, 0.125], [2, 1.234], [3751, 0]]
    assert table.labels.tolist() == ["007", "008", "009"]


def test_text_that_may_have_thousands_points(workbook):
    assert read(workbook([["a", "b"], [1.125, 2], [3.375, 4]])).values[0, 0] == 1.125
    path = workbook([["a", "b"], ["79.007", 2], ["4.770", 4]])
    with pytest.raises(InputError, match="decimals or thousands"):
        read(path)
    assert read(path, decimal="comma").values[:, 0].tolist() == [79007, 4770]


def test_merged_cells_hold_their_value(workbook):
    def merge(sheet):
        sheet.merge_range("C1:G1", "A title across the table")
        sheet.merge_range("C4:C6", "north")
        sheet.merge_range("C7:C9", "south")
        sheet.merge_range("D4:D5", 5)
        sheet.merge_range("D6:D9", 0.5)
        sheet.merge_range("C11:G11", "Measured by hand")

    table = read(workbook([["site", "dose", "a", "b", "c"], *([None, None, *x] for x in X)], merge))
    assert_allclose(table.values, np.c_[[5, 5, 0.5, 0.5, 0.5, 0.5], X], rtol=1e-15)
    assert table.labels.tolist() == ["north"] * 3 + ["south"] * 3


def without_results(path):
    """As openpyxl saves formulas: with an empty value, where XlsxWriter puts 0."""
    with zipfile.ZipFile(path) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    with zipfile.ZipFile(path, "w") as book:
        for name, xml in parts.items():
            book.writestr(name, re.sub(rb"</f><v>0</v>", b"</f><v />", xml))
    return path


@pytest.mark.parametrize("saved_as", [lambda path: path, without_results])
def test_a_formula_with_no_result_is_named(workbook, saved_as):
    path = saved_as(workbook([["a", "b", "c", "twice"], *([*x, "=2*C4"] for x in X)]))
    with pytest.raises(InputError, match="cell F4: the formula has no stored result"):
        read(path)
    assert_allclose(read(path, drop="twice").values, X, rtol=1e-15)

    rows = [["id", "a", "b", "c"], *([f"r{i}", *x] for i, x in enumerate(X))]
    totalled = saved_as(workbook([*rows, ["Total", *["=SUM(D4:D9)"] * 3]]))
    assert_allclose(read(totalled).values, X, rtol=1e-15)


def test_a_formula_gives_its_stored_result(workbook):
    def formulas(sheet):
        for row in range(6):
            sheet.write_formula(3 + row, 5, "=ROW()-4", None, row)

    table = read(workbook([["a", "b", "c", "d"], *X], formulas))
    assert_allclose(table.values, np.c_[X, range(6)], rtol=1e-15)


def test_a_second_table_and_a_total(workbook):
    rows = [["id", "a", "b", "c"], *([f"r{i}", *x] for i, x in enumerate(X))]
    below = [["Total", *X.sum(0)], [], ["setting", "low", "high"], ["gain", 1, 2]]
    assert_allclose(read(workbook(rows + below)).values, X, rtol=1e-15)
