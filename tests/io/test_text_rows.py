"""Which rows are the header, which are data, and which only sum up or explain the data."""

import csv

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from eigenlens.errors import InputError
from eigenlens.io import read

X = np.random.default_rng(0).normal(50, 9, (12, 3)).round(1)
HEADER = "name,a,b,c\n"


def lines(values, names=None):
    names = names or [f"r{i}" for i in range(len(values))]
    rows = zip(names, np.round(values, 3).tolist(), strict=True)
    return "".join(",".join([name, *map(str, row)]) + "\n" for name, row in rows)


def kinds(table):
    return {note.kind for note in table.notes}


TABLE = HEADER + lines(X)
GROUPS = np.split(X, 3)


def grouped(summary, template):
    parts = (
        template.format(rows=lines(g), i=i, row=lines([summary(g, 0)], [""]))
        for i, g in enumerate(GROUPS)
    )
    return HEADER + "".join(parts)


SUMMED_UP = {
    "total": TABLE + lines([X.sum(0)], ["Total"]),
    "total on top": HEADER + lines([X.sum(0)], ["TOTAL"]) + lines(X),
    "total apart": TABLE + "\n" + lines([X.sum(0)], ["Total:"]),
    "total and source": TABLE + lines([X.sum(0)], ["Sum"]) + "Source: our lab,,,\n",
    "total with no name": TABLE + lines([X.sum(0)], [""]),
    "total under numbers alone": "a,b,c\n"
    + lines([*X, X.sum(0)], [""] * 13).replace("\n,", "\n")[1:],
    "margins": TABLE + lines([X.sum(0)], ["All"]),
    "subtotals below": grouped(np.sum, "{rows}Subtotal{row}"),
    "subtotals above": grouped(np.sum, "Total{row}{rows}"),
    "named subtotals": grouped(np.sum, "{rows}Site {i} Total{row}")
    + lines([X.sum(0)], ["Grand Total"]),
    "subtotals and total": grouped(np.sum, "{rows}Total{row}") + lines([X.sum(0)], ["Total"]),
    "means of groups": grouped(np.mean, "{rows}Mean{row}"),
    "statistics": TABLE
    + lines([X.mean(0).round(1), X.std(0), X.min(0), X.max(0)], ["Mean", "SD", "Min", "Max"]),
}


@pytest.mark.parametrize("form", SUMMED_UP)
def test_summary_rows_stay_out(saved, form):
    table = read(saved(SUMMED_UP[form]))
    assert_array_equal(table.values, X)
    assert "summary row" in kinds(table)


def test_subtotals_beside_a_year(saved):
    text = "Year,Quarter,a,b,c\n" + "".join(
        lines([g.sum(0), *g], [f"{2030 + i},{q}" for q in ("Total", "Q1", "Q2", "Q3", "Q4")])
        for i, g in enumerate(GROUPS)
    )
    assert_array_equal(read(saved(text), annotate="Year").values, X)
    assert_array_equal(read(saved(text), drop=["Year", "Quarter"]).values, X)


def test_a_total_among_numbers_and_in_a_transposed_table(saved):
    text = "id,a,b,c\n" + lines([*X, X.sum(0)], [*map(str, range(12)), "Total"])
    assert_array_equal(read(saved(text)).values, X)
    assert_array_equal(read(saved(text.replace("id", "dose"))).values[:, 1:], X)
    assert_array_equal(read(saved(SUMMED_UP["total"]), transpose=True).values, X.T)


@pytest.mark.parametrize(
    "names",
    [
        [*"ABCDEFGHIJK", "Total"],
        [*"ABCDEFGHI", "Min", "Max", "SD"],
        ["Poor", "Average", "Good"] * 4,
        ["partial", "total"] * 6,
        ["Total protein", *"ABCDEFGHIJ", "Total bilirubin"],
    ],
)
def test_a_name_alone_makes_no_summary(saved, names):
    assert_array_equal(read(saved(HEADER + lines(X, names))).values, X)


def test_a_class_that_is_about_average_is_data(saved):
    values = np.random.default_rng(1).normal(1000, 1, (3000, 3)).round(3)
    for names in (["Poor", "Average", "Good"] * 1000, ["partial", "total"] * 1500):
        assert_array_equal(read(saved(HEADER + lines(values, names))).values, values)


@pytest.mark.parametrize(("name", "summary"), [("Total", np.sum), ("Mean", np.mean)])
def test_data_named_like_a_summary_beside_a_real_one(saved, name, summary):
    names = ["SD", "Total fat", *"ABCDEFGHI", "Max"]
    text = HEADER + lines(X, names) + lines([summary(X, 0)], [name])
    assert read(saved(text)).row_names.tolist() == names


FOOTERS = {
    "source": "Source: an office,,,\n,,,\n(a) provisional,,,\n",
    "source with commas": "Source: an office, Berlin, 2024\n",
    "settings": ",,,\nSettings,,,\ngain,3,,\n",
    "short source": "Source: an office\n",
    "apart": ",,,\nAll by hand,,,\n",
    "details": "\nExported:,2024-01-31,,\n",
    "second table": "\nstatistic,low,high,n\nrange,1,2,3\n",
    "narrower table": "\nTable 2\nsite,depth\n" + "north,5\nsouth,7\n" * 10,
    "wider table": ",,,\nLast updated: today,,,\nCode,Use,Name,Topic,Unit\nX.1,free,a,b,c\n",
    "longer table": "\nsite,p,q,r,s\n" + "north,5,1,2,3\nsouth,7,2,2,1\n" * 20,
}


@pytest.mark.parametrize("footer", FOOTERS)
@pytest.mark.parametrize("has_names", [True, False])
def test_what_follows_the_table_stays_out(saved, footer, has_names):
    text = TABLE if has_names else "d,a,b,c\n" + lines(X, ["1.5", "2.5"] * 6)
    table = read(saved(text + FOOTERS[footer]))
    assert_array_equal(table.values[:, -3:], X)
    assert (table.features[-3:], "footer" in kinds(table)) == (("a", "b", "c"), True)


def test_a_second_table_of_other_years(saved):
    text = "land,2019,2020,2021\n" + lines(X) + "\nregion,2010,2011,2012\n" + lines(X[:3])
    assert_array_equal(read(saved(text), transpose=False).values, X)


def test_no_row_of_a_table_of_text_is_lost(saved):
    assert read(saved("colour,size\nred,big\nblue,\nred,small\nblue,big\nred,\n")).n_rows == 5


def test_a_row_named_like_a_source_is_data(saved):
    assert read(saved(TABLE + lines(X[:1], ["Source: a well"]))).n_rows == 13


def test_a_large_last_row_is_data(saved):
    assert read(saved(TABLE + lines([X.sum(0) * 2], [""]))).n_rows == 13


def test_the_second_table_can_be_chosen(saved):
    table = read(saved(TABLE + FOOTERS["longer table"]), header=15)
    assert (table.features, table.n_rows) == (("p", "q", "r", "s"), 40)


@pytest.mark.parametrize("between", ["\nSecond year\n" + HEADER, "\nname,c,b,a\n"])
def test_a_second_table_of_the_same_columns_is_for_the_user_to_join(saved, between):
    with pytest.raises(InputError, match="second table"):
        read(saved(TABLE + between + lines(X)))


def test_rows_after_a_gap_or_with_no_values_are_data(saved):
    assert read(saved(TABLE + "\n" + TABLE)).n_rows == 24
    assert read(saved(TABLE + "Zoe van der Berg,,,\n")).row_names[-1] == "Zoe van der Berg"
    assert read(saved((TABLE + "Zoe,,,\n").replace("\n", "\n\n"))).n_rows == 13
    assert read(saved(TABLE + "\nZoe,NA,NA,NA\n")).n_rows == 13
    with pytest.raises(InputError, match="'ND' is not a number"):
        read(saved(TABLE + "\nZoe,ND,ND,ND\n" + lines(X)))


@pytest.mark.parametrize("first", ["gene", "Gene_ID", "Sample name", "wavelength"])
def test_a_usual_name_starts_a_header_of_numbers(saved, first):
    table = read(saved(f"{first},48.5,52,47.1\n" + lines(X)), transpose=False)
    assert table.features == ("48.5", "52", "47.1")


def test_a_name_that_only_ends_like_one_is_data(saved):
    assert read(saved("Mexico City,48.5,52,47.1\n" + lines(X)), header=None).n_rows == 13


def test_the_first_of_several_header_rows_gives_the_names(saved):
    questions = "Your name,Tea is nice,Rain is nice,Maps are nice\n"
    codes = ",".join(f'"{{""Id"":""Q{i}""}}"' for i in range(3)) + ",\n"
    for below in (questions, questions + codes, "Ticker,AB,AB,AB\nDate,,,\n"):
        table = read(saved(HEADER + below + lines(X)))
        assert table.features == ("a", "b", "c")
        assert_array_equal(table.values, X)


@pytest.mark.parametrize("title", ["Results, spring, north, 2024", "Results of the survey,a,b,d"])
def test_a_title_of_as_many_cells_is_no_header(saved, title):
    assert read(saved(f"{title}\n{TABLE}")).features == ("a", "b", "c")


def test_a_space_after_each_comma_and_inside_names(saved):
    text = "city, a, b\n" + "".join(f"Town {i}, {i * i}, 7{i}\n" for i in range(9))
    assert read(saved(text)).values.tolist() == [[i * i, 70 + i] for i in range(9)]


@pytest.mark.parametrize("cell", ["Jan {} 2024", "{};2;3", "a|{}|7", "lot {} of 9"])
def test_the_separator_agrees_with_the_header(saved, cell):
    names = [f"s{i},{cell.format(i + 1)}" for i in range(12)]
    table = read(saved("id,when,a,b,c\n" + lines(X, names)))
    assert table.features == ("a", "b", "c")
    assert_array_equal(table.values, X)


def test_a_title_does_not_pass_for_the_header_of_decimal_commas(saved):
    table = read(saved("Results, spring\n1,5;2\n2,25;7\n0,5;3\n"))
    assert table.values.tolist() == [[1.5, 2], [2.25, 7], [0.5, 3]]


def test_a_cell_longer_than_the_csv_module_allows(saved):
    limit, shape = csv.field_size_limit(), "POLYGON (" + "1 2, " * 40_000 + ")"
    table = read(saved(f'shape,a,b\n"{shape}",1.5,2\n"POINT (1, 2)",3,4\n'), row_names="shape")
    assert (table.row_names[0], csv.field_size_limit()) == (shape, limit)
    assert_allclose(table.values, [[1.5, 2], [3, 4]])


@pytest.mark.parametrize(("name", "encoding"), [("długość", "cp1250"), ("длина", "cp1251")])
def test_an_assumed_encoding_is_stated(saved, name, encoding):
    text = f"{name},b\n1,2\n3,5\n"
    (note,) = (n for n in read(saved(text.encode(encoding))).notes if n.kind == "encoding")
    assert name.encode(encoding).decode("cp1252") in note
    assert encoding in note
    assert read(saved(text.encode(encoding)), encoding=encoding).features == (name, "b")
    assert "encoding" not in kinds(read(saved(text)))


def test_questions_above_a_row_of_codes_are_no_title(saved):
    rows = ["Q1,Q2,Q3,Q4,Q5", ",".join(f"Is {c} good" for c in "abcde"), "i1,i2,i3,i4,i5"]
    table = read(saved("\n".join([*rows, *["1,5,2,2,3", "4,1,3,5,1"] * 3])))
    assert table.features == ("Q1", "Q2", "Q3", "Q4", "Q5")
