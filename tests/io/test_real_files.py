"""Files as their authors saved them, against published figures."""

import numpy as np
import pytest

from eigenlens.io import read, read_table

# name, options, shape, scaled, figure, values
CASES = [
    ("USArrests.csv", {}, (50, 4), True, "sd", [1.5748783, 0.9948694, 0.5971291, 0.4164494]),
    (
        "decathlon.csv",
        {"drop": ["Classement", "Points"]},
        (41, 10),
        True,
        "variance",
        [3.272, 1.737, 1.405, 1.057],
    ),
    ("wine.data", {"label": "1"}, (178, 13), True, "ratio", [0.36198848, 0.1920749, 0.11123631]),
    ("winequality-red.csv", {}, (1599, 12), True, "ratio", [0.2601, 0.1868, 0.1402]),
    ("penguins.csv", {"drop": "year"}, (344, 4), True, "sd", [1.6594442, 0.8789293, 0.6043475]),
    ("WisconsinCancer.csv", {}, (569, 30), True, "sd", [3.6444, 2.3857, 1.67867]),
    ("Food.txt", {}, (25, 8), True, "sd", [1.9251, 1.2073, 1.0595]),
    ("NIRSpectra.csv", {"label": "Viscosity"}, (395, 126), False, "ratio", [0.9333233, 0.06263367]),
    (
        "tecator.xlsx",
        {"label": "Fat", "drop": ["Protein", "Moisture"]},
        (215, 100),
        False,
        "ratio",
        [0.98679163, 0.00900926],
    ),
    ("UK_foods.csv", {"transpose": True}, (4, 17), False, "sd", [324.1502, 212.7478, 73.87622]),
    (
        "pbmc_10x/matrix.mtx",
        {"transpose": True},
        (80, 240),
        False,
        "ratio",
        [0.53105062, 0.13407137],
    ),
]


@pytest.mark.parametrize(("name", "options", "shape", "scaled", "figure", "expected"), CASES)
def test_reference_figures(shared_data, name, options, shape, scaled, figure, expected):
    table = read(shared_data / "real" / name, **options)
    assert table.values.shape == shape
    X = table.values.toarray() if hasattr(table.values, "toarray") else table.values
    X = X[~np.isnan(X).all(axis=1)].astype(float)
    X = (X - X.mean(axis=0)) / (X.std(axis=0, ddof=1) if scaled else 1)
    variances = np.linalg.svd(X, compute_uv=False) ** 2 / (len(X) - 1)
    found = {"variance": variances, "sd": variances**0.5, "ratio": variances / variances.sum()}
    for value, published in zip(found[figure], expected, strict=False):
        assert round(value, len(str(published).partition(".")[2])) == pytest.approx(published)

    again = read_table(shared_data / "real" / name, like=table.schema)
    assert (again.label, again.schema.row_name) == (table.label, table.schema.row_name)
    assert again.values.shape == shape


@pytest.mark.parametrize(
    ("name", "label", "first_row", "annotations"),
    [
        ("USArrests.csv", None, "Alabama", []),
        ("decathlon.csv", "Competition", "Sebrle", []),
        ("ozoneNA.csv", None, "20010601", []),
        ("penguins.csv", "species", None, ["island", "sex", "year"]),
        ("WisconsinCancer.csv", "diagnosis", "842302", []),
        ("Food.txt", None, "Albania", []),
        ("tecator.xlsx", None, "1", ["Fat", "Protein", "Moisture"]),
        ("winequality-red.csv", None, None, []),
    ],
)
def test_roles(shared_data, name, label, first_row, annotations):
    table = read(shared_data / "real" / name)
    assert table.label == label
    assert (None if table.row_names is None else table.row_names[0]) == first_row
    assert list(table.annotations) == annotations


def test_ozone_keeps_every_row_and_gap(shared_data):
    values = read(shared_data / "real" / "ozoneNA.csv").values
    assert values.shape == (112, 11)
    assert np.isnan(values).sum() == 292


def test_headerless_digits_are_the_first_of_mnist(shared_data, mnist):
    table = read(shared_data / "real" / "mnist_train_100.csv", label=1)
    assert table.values.dtype == np.uint8
    assert not table.schema.named
    np.testing.assert_array_equal(table.values, mnist[0][:100])
    np.testing.assert_array_equal(table.labels, mnist[1][:100])


def test_wavelengths_are_a_header_even_with_no_word_among_them(shared_data, tmp_path):
    lines = (shared_data / "real" / "NIRSpectra.csv").read_text().splitlines()
    spectra = [line.rpartition(";")[0] for line in lines]
    (tmp_path / "with.csv").write_text("\n".join(spectra))
    (tmp_path / "without.csv").write_text("\n".join(spectra[1:]))
    with_header, without = read(tmp_path / "with.csv"), read(tmp_path / "without.csv")
    assert with_header.features[:2] == ("750", "752")
    assert with_header.n_rows == 395
    np.testing.assert_array_equal(with_header.values, without.values)


def test_10x_names(shared_data):
    table = read(shared_data / "real" / "pbmc_10x", transpose=True)
    assert table.values.format == "csr"
    assert (table.features[0], table.row_names[0]) == ("MS4A1", "ATGCCAGAACGACT-1")


def test_idx_finds_its_labels(shared_data, mnist):
    table = read(shared_data / "mnist" / "t10k-images-idx3-ubyte.gz")
    assert table.schema.image_shape == (28, 28)
    np.testing.assert_array_equal(table.values, mnist[2])
    np.testing.assert_array_equal(table.labels, mnist[3])
