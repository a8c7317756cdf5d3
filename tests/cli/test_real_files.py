"""Published figures for real files, through the command line."""

import json

import numpy as np
import pandas as pd
import pytest

SD, VARIANCE, RATIO = "standard_deviation", "variance", "ratio"


@pytest.mark.parametrize(
    ("arguments", "rows", "column", "expected"),
    [
        ("USArrests.csv --scale", 50, SD, [1.5748783, 0.9948694, 0.5971291, 0.4164494]),
        ("decathlon.csv --scale --drop Classement --drop Points", 41, VARIANCE, [3.272, 1.737]),
        ("ozoneNA.csv --scale", 112, RATIO, []),
        ("wine.data --scale --label 1", 178, RATIO, [0.36198848, 0.1920749, 0.11123631]),
        ("winequality-red.csv --scale", 1599, RATIO, [0.2601, 0.1868, 0.1402]),
        ("penguins.csv --scale --drop year", 342, SD, [1.6594442, 0.8789293, 0.6043475]),
        ("WisconsinCancer.csv --scale", 569, SD, [3.6444, 2.3857]),
        ("Food.txt --scale", 25, SD, [1.9251, 1.2073, 1.0595]),
        ("NIRSpectra.csv --label Viscosity", 395, RATIO, [0.9333233, 0.06263367]),
        ("tecator.xlsx --label Fat --drop Protein --drop Moisture", 215, RATIO, [0.98679163]),
        ("UK_foods.csv --transpose", 4, SD, [324.1502, 212.7478, 73.87622, 0.0]),
        ("pbmc_10x/matrix.mtx --plain", 80, RATIO, [0.53105062, 0.13407137]),
        ("mnist_train_100.csv --label 1", 100, RATIO, []),
    ],
)
def test_analyze(run, shared_data, tmp_path, arguments, rows, column, expected):
    found = json.loads(run(f"analyze {shared_data}/real/{arguments} --json -o out").out)
    assert found["n_rows"] == rows
    table = pd.read_csv(tmp_path / "out" / "variance.csv")
    for value, published in zip(table[column], expected, strict=False):
        assert value == pytest.approx(published, abs=10.0 ** -len(str(published).partition(".")[2]))
    run(f"transform out/model.safetensors {shared_data}/real/{arguments.split()[0]} -o again.npy")
    scores = pd.read_csv(tmp_path / "out" / "scores.csv").filter(regex=r"^PC\d+$")
    np.testing.assert_allclose(
        np.load(tmp_path / "again.npy"), scores.iloc[:, : found["n_components"]], atol=1e-9
    )
