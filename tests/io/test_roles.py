"""Which columns enter the PCA, and how new data is matched to a model's."""

from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from eigenlens.core.schema import Schema
from eigenlens.errors import InputError
from eigenlens.io import ReadOptions, open_stream, read, read_table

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


def passengers(n=120):
    """In the form of a famous competition, with invented contents."""
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "PassengerId": range(1, n + 1),
            "Rescued": random.integers(0, 2, n),
            "Name": [f"Person {i}, Mr" for i in range(n)],
            "Sex": random.choice(["male", "female"], n),
            "Age": random.integers(1, 80, n),
            "Ticket": [f"PC {i * 4 // 5}" for i in range(n)],
            "Boarded": random.choice(["2024-01-01", "2024-01-02"], n),
            "Comment": random.choice(["fine", "late"], n),
            "Port": random.choice(["S", "C", "Q"], n),
        }
    )


@pytest.mark.parametrize("as_files", [False, True])
def test_the_label_is_the_column_that_the_test_data_lacks(saved, as_files):
    def roles(train, test):
        if as_files:
            train = saved(train.to_csv(index=False), "train.csv")
            test = saved(test.to_csv(index=False), "test.csv")
        schema = open_stream(train, test=test).head.schema
        return schema.label, schema.features, schema.categorical

    train = passengers()
    expected = ("Rescued", ("Age",), ("Sex", "Port"))
    assert roles(train, train.drop(columns="Rescued")) == expected
    assert roles(train, train.drop(columns=["Rescued", "Name", "PassengerId"])) == expected
    assert roles(train, train.assign(Rescued=np.nan) if as_files else train.iloc[:, 2:]) == expected
    assert roles(train, train.drop(columns="Port"))[0] == "Port"
    assert roles(train, train)[0] is None
    assert roles(train, train.rename(columns={"Age": "Years"}))[0] is None

    train = train.rename(columns={"Port": "Class"})
    assert roles(train, train.drop(columns="Rescued"))[0] == "Rescued"
    with pytest.raises(InputError, match=r"lacks 'Rescued', 'Age'.*label=.*drop="):
        roles(train, train.drop(columns=["Rescued", "Age"]))
    train = train.rename(columns={"Rescued": "target"})
    assert roles(train, train.drop(columns=["target", "Sex"])) == ("target", ("Age",), ("Class",))


def test_no_category_is_taken_for_the_label_by_chance():
    assert read(passengers()).label is None
    assert read(passengers().rename(columns={"Rescued": "Survived"})).label == "Survived"
    answers = np.random.default_rng(0).choice(["yes", "no", "at times"], (60, 35))
    survey = pd.DataFrame(answers).add_prefix("q").rename(columns={"q3": "Status"})
    table = read(survey)
    assert (table.label, table.values.shape, len(table.schema.categorical)) == (None, (60, 0), 35)
    assert read(survey.assign(age=np.arange(60) % 37 + 20)).label is None
    assert read(survey[["q0"]].assign(a=np.linspace(0, 1, 60))).label == "q0"


def test_which_columns_are_categorical():
    frame = passengers().assign(Deck=[1.0, 2.0, np.nan] * 40, label=[0, 1] * 60)
    frame["label_text"] = frame.label.map({0: "no", 1: "yes"})
    assert read(frame).schema.categorical == ("Sex", "Port")
    assert read(frame, annotate="Sex").schema.categorical == ("Port",)
    table = read(frame, encode=["Deck", 4])
    assert set(table.schema.categorical) == {"Sex", "Deck"}
    assert "Deck" not in table.features
    assert table.annotations["Deck"][:3].tolist() == ["1", "2", None]


def test_new_data_has_the_same_levels_from_any_source(saved, tmp_path):
    frame = pd.DataFrame({"Deck No": [1.0, 2.0, np.nan] * 4, "a": np.linspace(0, 1, 12)})
    schema = read(saved(frame.to_csv(index=False), "train.csv"), encode="Deck No").schema
    new = pd.DataFrame({"a": [0.5], "deck_no": [2]})
    pl.from_dict(new.to_dict("list")).write_parquet(tmp_path / "new.parquet")
    for source in (new, saved("a,deck no\n0.5,2.0\n"), tmp_path / "new.parquet", [[2, 0.5]]):
        table = read_table(source, like=schema)
        assert (table.values.tolist(), table.annotations["Deck No"].tolist()) == ([[0.5]], ["2"])
    with pytest.raises(InputError, match=r"lacks 1 of the 2 columns.*'Deck No'"):
        read_table(new[["a"]], like=schema)


def test_a_plain_array_is_not_copied(trained):
    values = np.ones((3, 2))
    assert read_table(values, like=trained).values is values
    with pytest.raises(InputError, match="row 1, column 'b c'"):
        read_table(np.array([[1, np.inf]]), like=trained)


@pytest.mark.parametrize(
    ("columns", "features"),
    [
        ({"Year": [2000, 2005] * 4}, ()),
        ({"Month": [5, 6] * 4, "Day": COUNTS}, ()),
        ({"group": [1, 2] * 4, "batch": [1, 1, 2, 3] * 2}, ()),
        ({"__no_feature": COUNTS}, ()),
        ({"year": COUNTS, "day": COUNTS}, ("year", "day")),
        ({"YearBuilt": [1950, 1999] * 4, "years": [2000] * 8}, ("YearBuilt", "years")),
        ({"month": A, "group": A, "outcome": COUNTS}, ("month", "group", "outcome")),
        ({"sex": [1, 2] * 4, "length": COUNTS, "end": COUNTS}, ("sex", "length", "end")),
    ],
)
def test_numbers_that_measure_nothing_stay_out(saved, columns, features):
    assert read(saved(text_of({"a": A, **columns}))).features == ("a", *features)


def test_a_pedigree_is_no_genotype(saved):
    pedigree = {"FID": "aabbccdd", "IID": range(8), "PAT": [0] * 8, "MAT": [0] * 8}
    table = read(
        saved(
            text_of(
                pedigree
                | {"SEX": [1, 2] * 4, "PHENOTYPE": [1, 1, 2, 2] * 2, "rs1_A": [0, 1, 2, 1] * 2}
            )
        )
    )
    assert (table.features, table.label, table.row_name) == (("rs1_A",), "PHENOTYPE", "IID")
    assert table.schema.categorical == ()


def test_numbers_beside_vectors_and_spectra_describe_the_rows():
    values = np.random.default_rng(0).normal(size=(8, 30))
    frame = pl.DataFrame({"tokens": COUNTS, "e": values})
    table = read(frame)
    assert_array_equal(table.values, values)
    assert (table.schema.vector_columns, table.schema.variables) == ((("e", 0, 30),), "vector")
    kept = read(frame, keep="tokens").schema
    assert (kept.vector_columns, kept.variables) == ((("e", 1, 31),), "unknown")
    assert len(read(pl.DataFrame({"a": A, "b": A, "c": A, "xy": values[:, :2]})).features) == 5

    spectra = pd.DataFrame(values, columns=range(900, 960, 2)).assign(fat=A)
    assert (len(read(spectra).features), list(read(spectra).annotations)) == (30, ["fat"])
    assert len(read(pd.DataFrame(values).add_prefix("q").assign(age=A)).features) == 31


def test_classes_in_front_of_a_file_with_no_header(saved):
    random = np.random.default_rng(0)
    pixels = np.c_[np.arange(30) % 3, random.integers(0, 256, (30, 256))]
    sorted_rows = np.c_[np.repeat([1, 2, 3], 10), random.normal(size=(30, 4))]
    ratings = random.integers(1, 6, (30, 257))
    for values, has_label in ((pixels, True), (sorted_rows, True), (ratings, False)):
        table = read(saved(pd.DataFrame(values).to_csv(index=False, header=False)))
        assert_array_equal(table.values, values[:, int(has_label) :])
        assert read(values).labels is None


@pytest.mark.parametrize(
    ("name", "ids", "is_grouped"),
    [
        ("patient_id", [7, 9, 7, 9, 3, 3, 4, 4], True),
        ("subject", ["s7", "s9", "s7", "s9", "s3", "s3", "s4", "s4"], True),
        ("Participant", ["Al", "Bo", "Al", "Bo", "Cy", "Cy", "Di", "Di"], True),
        ("id", [7, 9, 7, 9, 3, 3, 4, 4], True),
        ("patient_id", range(8), False),
        ("patient_id", [1] * 8, False),
        ("store_id", [7, 9, 7, 9, 3, 3, 4, 4], False),
        ("subject", ["art", "law"] * 4, False),
    ],
)
def test_rows_of_one_subject_are_a_group(saved, name, ids, is_grouped):
    path = saved(text_of({"row": range(8), name: ids, "a": A}))
    table = read(path)
    assert any(note.kind == "groups" for note in table.notes) == is_grouped
    if is_grouped:
        assert (table.groups.tolist(), table.label) == ([0, 1, 0, 1, 2, 2, 3, 3], None)
    assert (table.groups is not None) == is_grouped
    assert read(path, groups="none").groups is None


def test_groups_that_are_asked_for(saved):
    table = read(saved("1,0.5\n2,0.7\n1,0.1\n,0.2\n,0.3\n"), groups=1)
    assert (table.features, table.groups.tolist()) == (("x2",), [0, 1, 0, 2, 3])


def test_a_subject_who_comes_back_in_a_later_block(saved, small_blocks):
    table = read(saved(text_of({"patient": [*range(2000), *range(2000)], "a": A * 500})))
    assert_array_equal(table.groups, np.arange(4000) % 2000)
    assert "groups" in [note.kind for note in table.notes]


@pytest.mark.parametrize(("given", "meant"), [("lable", "label"), ("sep", "separator")])
def test_an_unknown_keyword_gets_the_nearest(given, meant):
    with pytest.raises(InputError, match=f"Did you mean '{meant}'"):
        read(np.eye(2), **{given: 1})


@pytest.mark.parametrize(
    ("name", "values", "is_feature"),
    [
        ("zipcode", np.arange(40) % 9 + 98001, False),
        ("zip", np.arange(40) % 9 / 2, True),
        ("Time", np.arange(40) % 9 + 2001, False),
        ("Time", np.arange(40) % 9 * 300, True),
        ("EmployeeNumber", np.arange(40) * 7 % 41, False),
        ("Chick", np.arange(40) // 3 + 1, False),
        ("tree", np.arange(40) % 9, True),
    ],
)
def test_numbers_that_measure_nothing(saved, name, values, is_feature):
    table = read(saved(text_of({"a": A * 5, name: values, "b": COUNTS * 5})))
    assert table.features == (("a", name, "b") if is_feature else ("a", "b"))


@pytest.mark.parametrize("names", ["emb_{}", "OTU_{}", np.arange(30, -10, -1) / 4])
def test_numbers_beside_a_block_of_columns_stay_out(names):
    names = [names.format(j) for j in range(40)] if isinstance(names, str) else names.astype(str)
    block = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 40)), columns=names)
    table = read(block.assign(age=COUNTS))
    assert_array_equal(table.values, block)
    assert table.annotations["age"].tolist() == COUNTS


def test_vectors_that_were_saved_as_text(saved):
    vectors = np.random.default_rng(0).normal(size=(8, 20))
    frame = pd.DataFrame({"tokens": COUNTS, "e": vectors.tolist(), "box": [[1, 2, 3, 4]] * 8})
    path = saved(frame.to_csv())
    table = read(path)
    assert_array_equal(table.values, vectors)
    assert (table.row_names[-1], set(table.annotations)) == ("7", {"tokens", "box"})
    assert_array_equal(read_table(pd.read_csv(path)[:1], like=table.schema).values, vectors[:1])
    assert read(path, drop=["e"]).features == ("tokens",)
    ragged = pd.DataFrame({"e": [*vectors.tolist() * 3, [0.5]]})
    with pytest.raises(InputError, match="data row 25, column 'e': this is not 20 numbers"):
        read(saved(ragged.to_csv(), "ragged.csv"))


def test_answers_among_the_numbers_of_a_scale(saved):
    answers = {"children": ["0", "1", "3+", "1"] * 2, "trust": ["4", "Don't know", "2", "5"] * 2}
    table = read(saved(text_of({"a": A, **answers})), label="none")
    assert table.schema.categorical == ("children",)
    assert_array_equal(table.values[:4, 1], [4, np.nan, 2, 5])


def test_a_status_of_yes_or_no_is_the_label(saved):
    assert read(saved(text_of({"a": A, "status": [0, 1] * 4, "b": COUNTS}))).label == "status"
    assert read(saved(text_of({"a": A * 2, "y": [0, 1, 2, 3] * 4}))).label is None


def test_text_alone_beside_row_numbers_keeps_its_header(saved):
    frame = pd.DataFrame({"colour": ["red", "tan"] * 6, "fit": ["wide", "slim", "long"] * 4})
    table = read(saved(frame.to_csv()), label="none")
    assert (table.features, table.schema.categorical) == ((), ("colour", "fit"))


def test_the_countries_of_a_panel_are_no_label():
    panel = pd.DataFrame({"country": np.repeat(list("abcdefghijklmnop"), 2), "gdp": A * 4})
    assert read(panel).label == "country"
    assert read(panel.assign(year=[2020, 2021] * 16)).label is None


def test_numbered_items_of_a_questionnaire_are_no_spectrum():
    items = pd.DataFrame(np.arange(240).reshape(8, 30) % 7, columns=range(101, 131))
    assert read(items.assign(age=COUNTS)).features[-1] == "age"
