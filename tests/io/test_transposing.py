"""Tables whose variables are in rows, and tables that only look so."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from eigenlens.errors import InputError
from eigenlens.io import open_stream, read, read_table

RANDOM = np.random.default_rng(0)
COUNTS = RANDOM.poisson(50, (12, 4))
GENES = [f"g{i}" for i in range(12)]
SAMPLES = ["ctl1", "ctl2", "ko1", "ko2"]


def table_of(title="gene", names=GENES, samples=SAMPLES, **more):
    return pd.DataFrame({title: names, **more, **dict(zip(samples, COUNTS.T, strict=True))})


@pytest.fixture
def csv(saved):
    return lambda frame, name="data.csv": saved(frame.to_csv(index=False), name)


@pytest.mark.parametrize(
    ("frame", "variables"),
    [
        (table_of(), "expression"),
        (table_of("#OTU ID", range(100, 112)), "expression"),
        (table_of("ID_REF", samples=["liver", "brain", "pos", "FC"]), "expression"),
        (table_of("", [f"ENSG{i:011}" for i in range(12)]), "expression"),
        (table_of("Geneid", Chr="1", Start=5, End=9, Length=range(900, 912)), "expression"),
        (table_of(symbol=GENES, log2FC=RANDOM.normal(size=12), padj=0.5, stat=1.5), "expression"),
        (table_of("Wavelength (nm)", np.arange(12) * 2.5 + 400.25), "spectrum"),
    ],
)
def test_variables_in_rows_are_turned(csv, frame, variables):
    for source in (csv(frame), frame, frame.set_index(frame.columns[0])):
        table = read(source)
        assert_array_equal(table.values, COUNTS.T)
        assert table.features == tuple(map(str, frame.iloc[:, 0]))
        assert table.row_names.tolist() == list(frame.columns[-4:])
        assert (table.schema.variables, table.notes[0].kind) == (variables, "transposed")
        assert_array_equal(read_table(csv(frame), like=table.schema).values, COUNTS.T)
    assert read(frame, transpose=False).n_rows == 12


@pytest.mark.parametrize(
    "frame",
    [
        table_of(samples=["baseMean", "log2FoldChange", "pvalue", "padj"]),
        table_of(samples=["logFC_1", "logFC_2", "logFC_3", "logFC_4"]),
        table_of(samples=["logFC", "degree", "exons", "age"]),
        table_of(samples=["feature1", "feature2", "feature3", "feature4"]),
        table_of(samples=["degree", "exons", "age", "copies"], half_life=RANDOM.random(12)),
        table_of(samples=["alpha", "beta", "gamma", "delta"], tau=RANDOM.random(12)),
        table_of(samples=["size", "n_exons", "copies", "partners"]),
        table_of(label=[0, 1] * 6),
        table_of(names=["g1", "g2"] * 6),
        table_of("protein", RANDOM.random(12)),
        table_of("wavelength", RANDOM.permutation(12) + 400),
        table_of("species"),
    ],
)
def test_samples_in_rows_are_left(csv, frame):
    assert read(csv(frame)).n_rows == 12


def test_a_label_among_the_columns_means_samples_in_rows():
    frame = table_of(essential=[0, 1] * 6)
    assert read(frame, label="essential").n_rows == 12
    assert read(table_of(), labels=frame.essential).n_rows == 12
    assert read(table_of(), drop="gene").n_rows == 12
    assert open_stream(frame, test=table_of()).head.label == "essential"
    with pytest.raises(InputError, match="whose columns are the samples"):
        read(frame, label="essential", transpose=True)


def test_options_mean_the_files_own_columns(csv):
    path = csv(table_of("time", np.arange(12) ** 2, note="x", size=range(5, 17)))
    table = read(path, transpose=True, row_names=1, annotate="size", drop=[4, "121"])
    assert_array_equal(table.values, COUNTS.T[1:, :-1])
    assert (table.features[:3], table.row_names.tolist()) == (("0", "1", "4"), SAMPLES[1:])
    assert read(csv(table_of(Length=7)), keep="Length").row_names[0] == "Length"
    even = read(csv(table_of("time", np.arange(12) / 2)), transpose=True)
    assert (even.features[:2], even.n_rows) == (("0", "0.5"), 4)


def test_unassigned_reads_are_no_gene(csv):
    path = csv(table_of(names=[*GENES[:10], "__no_feature", "__ambiguous"]))
    assert_array_equal(read(path).values, COUNTS[:10].T)
    assert_array_equal(read(path, transpose=False).values, COUNTS[:10])


def test_several_files_of_samples(csv):
    frame = table_of()
    paths = [csv(frame.iloc[:, :3], "1.csv"), csv(frame.iloc[::-1, [0, 3, 4]], "2.csv")]
    assert_array_equal(read(paths).values, COUNTS.T)


def long_counts(names, samples):
    means = np.random.default_rng(1).lognormal(3, 2, (len(names), 1))
    return pd.DataFrame(RANDOM.poisson(means, (len(names), len(samples))), names, samples)


def curves(axis):
    peak = np.exp(-(np.linspace(-4, 4, len(axis)) ** 2))
    return pd.DataFrame(np.outer(peak, [1, 2, 3, 4]).round(4), axis, list("abcd"))


SYMBOLS = ["A1BG", "ABCA1", "Ccdc12", "COL1A1", "GAPDH", "RPL13A", "SLC2A1", "TP53", "ZNF142"]
CODES = [f"k{i}" for i in range(300)]


@pytest.mark.parametrize(
    ("frame", "header"),
    [
        (long_counts(SYMBOLS, ["liver", "brain", "lung"]), True),
        (long_counts(CODES, SAMPLES), True),
        (long_counts([f"FBgn{i:07}" for i in range(30)], SAMPLES), False),
        (curves(np.linspace(3200, 200, 150).round(1)), True),
        (curves(np.linspace(3200, 200, 150).round(1)), False),
        (curves(np.linspace(9.5, -0.5, 41)).rename_axis("ppm"), True),
    ],
)
def test_variables_are_known_without_a_header_that_says_so(saved, frame, header):
    table = read(saved(frame.to_csv(header=header)))
    assert_array_equal(table.values, frame.T)


@pytest.mark.parametrize(
    "frame",
    [
        long_counts(CODES, ["W1", "W2", "W3", "W4"]),  # sales by week
        long_counts(["ATP1", "CDK2", "ABBV", "MSFT", "KO"], SAMPLES),
        long_counts(pd.date_range("2020-01-01", periods=300).astype(str), SAMPLES),
        long_counts([f"gene{i}" for i in range(30)], SAMPLES) * [0.5, 0.25, 300.5, 1.5],
        curves(np.arange(150) / 10),  # seconds
        curves(np.arange(1000, 2000)),  # years
        long_counts(np.arange(400, 700), SAMPLES),  # part of a frame
    ],
)
def test_rows_that_are_no_genes_or_wavelengths_stay_rows(saved, frame):
    assert_array_equal(read(saved(frame.to_csv())).values, frame)


def test_a_sample_sheet_that_names_the_columns_turns_the_table(csv):
    sheet = pd.DataFrame({"sample": SAMPLES[::-1], "diet": ["rich", "rich", "lean", "lean"]})
    table = read(csv(table_of("lipid")), samples=csv(sheet, "sheet.csv"))
    assert_array_equal(table.values, COUNTS.T)
    assert table.labels.tolist() == ["lean", "lean", "rich", "rich"]


@pytest.mark.parametrize(
    "text",
    [
        table_of().to_csv(),
        table_of()[[*SAMPLES, "gene"]].to_csv(index=False),
        table_of("phylum", ["a", "b"] * 6, ASV=GENES).to_csv(index=False),
    ],
)
def test_the_variables_need_not_come_first(saved, text):
    table = read(saved(text))
    assert table.features == tuple(GENES)
    assert_array_equal(table.values, COUNTS.T)


def test_concentrations_in_ppm_are_no_chemical_shifts(csv):
    assert read(csv(table_of("ppm", range(0, 60, 5)))).values.shape == (12, 5)
