"""Which columns enter the PCA, and how new data is matched to a model's."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from eigenlens.core.schema import Schema
from eigenlens.errors import InputError
from eigenlens.io import ReadOptions, read, read_table

A = [0.5, 1.5, 0.25, 4.0, 2.5, 1.0, 3.5, 2.0]
COUNTS = [3, 17, 4, 9, 3, 12, 40, 7]


def text_of(columns):
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    "name",
    ["", "id", "ID", "Unnamed: 0", "Sample", "PassengerId", "patient_id", "No.", "X", "index"],
)
def test_ids_are_row_names(saved, name):
    table = read(saved(text_of({name: range(1, 9), "a": A, "b": COUNTS})))
    assert (table.features, table.schema.row_name) == (("a", "b"), name)
    assert table.row_names.tolist() == list("12345678")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *[
            (name, COUNTS)
            for name in (
                "acid",
                "cell number",
                "id_2",
                "date",
                "LIPID",
                "NO",
                "index",
                "number",
                "X",
                "sample_1",
            )
        ],
        *[(name, A) for name in ("id", "Sample", "refractive index")],
        ("dose", range(1, 9)),
    ],
)
def test_measurements_are_not_taken_for_ids(saved, name, values):
    assert read(saved(text_of({name: values, "b": A}))).features == (name, "b")


def test_every_role(saved):
    columns = {
        "id": range(8),
        "when": [f"2024-01-0{i % 2 + 1}" for i in range(8)],
        "site": ["north", "south"] * 4,
        "a": A,
        "Class": [1, 2] * 4,
        "batch_id": [7] * 8,
        "ok": ["TRUE", "false"] * 4,
        "b": COUNTS,
    }
    path = saved(text_of(columns))
    table = read(path)
    assert (table.features, table.label, table.schema.row_name) == (("a", "b"), "Class", "id")
    assert list(table.annotations) == ["when", "site", "batch_id", "ok"]
    assert table.labels.dtype == np.int64
    assert all(name in " ".join(table.notes) for name in ("Class", "id", "when", "label="))

    assert read(path, drop="class").label == "site"
    assert read(path, label="none").label is read(path, label=False).label is None
    assert read(path, label=4).label == read(path, label="4").label == "a"
    assert read(path, annotate="b").features == ("a",)
    kept = read(path, keep=["id", "ok"])
    assert kept.features == ("id", "a", "ok", "b")
    assert kept.values[:2, 2].tolist() == [1, 0]
    with pytest.raises(InputError, match="Did you mean 'site'"):
        read(path, label="sites")
    with pytest.raises(InputError, match="both label= and drop="):
        read(path, label="a", drop=4)


def test_an_exact_name_wins_over_a_position(saved):
    assert read(saved(text_of({"a": A, "b": A, "1": COUNTS})), label="1").features == ("a", "b")


def test_repeated_names_are_numbered(saved):
    assert read(saved("a,a,a.1\n1,2,3\n4,5,7\n")).features == ("a", "a.2", "a.1")


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["1", "-2"], [1, -2]),
        (["1.0", "2.0"], [1, 2]),
        (["0.5", "2"], [0.5, 2]),
        (["007", "7"], ["007", "7"]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
        (["None", "NA"], ["None", None]),
        (["+", "-"], ["+", "-"]),
        ([" e\u0301", "é "], ["é", "é"]),
    ],
)
def test_labels_keep_their_meaning(saved, written, expected):
    assert read(saved(text_of({"label": written * 4, "a": A}))).labels[:2].tolist() == expected


def test_a_date_written_as_a_number_is_no_feature(saved):
    for start in (45_300, 20240101, 1_700_000_000):
        assert read(saved(text_of({"Date": range(start, start + 8), "a": A}))).features == ("a",)


def test_labels_that_look_alike_are_pointed_out(saved):
    notes = read(saved(text_of({"label": ["ill", "well"] * 3 + ["Ill", "well"], "a": A}))).notes
    assert "'ill', 'Ill'" in " ".join(notes)


def test_padded_measurements_stay_numbers_in_every_block(saved, small_blocks):
    targets = [f"{i / 10:.2f}" for i in range(400)] + ["1.50"] * 800
    labels = read(saved(text_of({"target": targets, "a": A * 150}))).labels
    assert_array_equal(labels, np.array(targets, dtype=float))


def test_codes_and_doses_are_text(saved):
    tickets = ["113803", "PC 17599", "A/5 21171", "373450", "STON 31", "PP 9549", "17463", "2666"]
    table = read(saved(text_of({"ticket": tickets, "dose": ["5 mg", "10 mg"] * 4, "a": A})))
    assert (table.features, table.label) == (("a",), "dose")


def test_a_column_that_starts_empty_is_judged_by_its_values(saved):
    table = read(saved("a,b,remark\n" + "1,,\n2,,\n" * 8000 + "3,4,checked\n"))
    assert table.features == ("a", "b")
    assert table.annotations["remark"][-1] == "checked"


def test_transposing_makes_a_row_of_text_the_label(saved):
    path = saved("gene,chr,s1,s2,s3,s4\nclass,,ill,ill,well,well\ng1,X,1,2,3,4\ng2,Y,5,6,7,9\n")
    table = read(path, transpose=True, drop="s4")
    assert (table.features, table.labels.tolist()) == (("g1", "g2"), ["ill", "ill", "well"])
    assert table.row_names.tolist() == ["s1", "s2", "s3"]
    assert_array_equal(table.values, [[1, 5], [2, 6], [3, 7]])


@pytest.fixture
def trained(saved):
    columns = {"id": range(8), "kind": ["u", "v"] * 4, "a": A, "b c": COUNTS, "year": [2020] * 8}
    return read(saved(text_of(columns), "train.csv"), drop="year").schema


def test_matching_by_name(saved, trained):
    table = read_table(saved("extra,B_C,year,kind,a,id\n5,1,2021,u,2,r1\n"), like=trained)
    assert (table.features, table.values.tolist()) == (("a", "b c"), [[2, 1]])
    assert (table.labels[0], table.row_names[0], list(table.annotations)) == ("u", "r1", ["extra"])


def test_another_category_does_not_replace_the_label(saved, trained):
    assert read_table(saved("a,b c,site\n1,2,n\n3,4,n\n5,6,s\n"), like=trained).labels is None


def test_missing_columns_are_named(saved, trained):
    with pytest.raises(InputError, match=r"lacks 1 of the 2 columns.*'b c'.*'z'"):
        read_table(saved("a,z\n1,2\n"), like=trained)
    with pytest.raises(InputError, match="has 7 columns, but the model needs 2"):
        read_table(np.ones((3, 7)), like=trained)
    assert read_table(np.eye(2), like=trained).features == ("a", "b c")


@pytest.mark.parametrize("options", [ReadOptions(), ReadOptions(label=1, drop=[4])])
@pytest.mark.parametrize(
    ("text", "label"),
    [("7,1.5,,9,2.5\n", 7), ("1.5,,9,2.5\n", None), ("1.5,,2.5\n", None), ("1.5,2.5\n", None)],
)
def test_matching_by_position(saved, options, text, label):
    table = read(saved("1,0.5,,3,0.25\n2,0.75,,8,0.5\n", "train.csv"), label=1, drop=4)
    assert table.features == ("x2", "x3", "x5")
    layout = replace(table.schema, features=("x2", "x5"))
    assert layout.label_position == 1
    new = read_table(saved(text), options, like=layout)
    assert new.values.tolist() == [[1.5, 2.5]]
    assert (None if new.labels is None else new.labels[0]) == label


def test_a_model_with_only_a_column_count(saved):
    table = read_table(saved("id,p,q,label\n1,2,3,4\n"), like=Schema.unnamed(2))
    assert (table.values.tolist(), table.labels[0]) == ([[2, 3]], 4)


def test_a_transposed_model_takes_either_orientation(saved):
    layout = read(saved(",s1,s2,s3\np,1,2,3\nq,4,5,7\n", "train.csv"), transpose=True).schema
    for text in (",new\nq,9\np,8\n", ",p,q\nnew,8,9\n"):
        table = read_table(saved(text), like=layout)
        assert (table.values.tolist(), table.row_names[0]) == ([[8, 9]], "new")
