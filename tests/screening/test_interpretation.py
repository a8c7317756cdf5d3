import array_api_strict
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse, stats
from sklearn.datasets import load_iris, load_wine

import eigenlens
from eigenlens.core.interpretation.limits import spe_limit
from eigenlens.core.interpretation.quality import restoration_errors
from eigenlens.errors import InputError
from eigenlens.screening import residuals

IRIS, SPECIES = load_iris(return_X_y=True)
WINE = load_wine(as_frame=True).data


def numbers(frame):
    return frame[:, 1:].to_numpy()


def test_decathlon_matches_factominer(shared_data):
    path = shared_data / "real" / "decathlon.csv"
    table = pd.read_csv(path, sep=";", index_col=0, encoding="latin-1")
    events = table.iloc[:, :10]
    pca = eigenlens.PCA(5, scale=True).fit(events)
    points = pca.annotation_relations(events, table[["Points"]]).loc["Points", "PC1"]
    sign = np.sign(points["correlation"])
    assert sign * points["correlation"] == pytest.approx(0.9561543, abs=1e-7)
    assert sign * pca.variable_correlations().at["100m", "PC1"] == pytest.approx(-0.7747198)
    assert pca.row_contributions(events).at["Sebrle", "PC1"] == pytest.approx(12.158, abs=5e-4)
    assert pca.row_cos2(events).at["Sebrle", "PC1"] == pytest.approx(0.695, abs=5e-4)


def test_usarrests_loadings_match_prcomp(shared_data):
    table = pd.read_csv(shared_data / "real" / "USArrests.csv", index_col=0)
    loadings = eigenlens.PCA(2, scale=True).fit(table).loadings()
    assert list(loadings.index) == list(table.columns)
    np.testing.assert_allclose(loadings["PC1"], [0.5358995, 0.5831836, 0.2781909, 0.5434321], 1e-6)


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("whiten", [False, True])
def test_qualities_follow_their_definitions(scale, whiten):
    pca = eigenlens.PCA(scale=scale, whiten=whiten).fit(IRIS)
    correlations = np.corrcoef(IRIS.T, pca.transform(IRIS).T)[:4, 4:]
    np.testing.assert_allclose(numbers(pca.variable_correlations()), correlations)
    np.testing.assert_allclose(numbers(pca.variable_cos2()).sum(axis=1), 1)
    np.testing.assert_allclose(numbers(pca.variable_contributions()).sum(axis=0), 100)
    np.testing.assert_allclose(numbers(pca.row_cos2(IRIS)).sum(axis=1), 1)
    np.testing.assert_allclose(numbers(pca.row_contributions(IRIS)).sum(axis=0), 100)


def test_frames_are_polars_unless_fitted_on_pandas():
    frame = eigenlens.PCA(2).fit(pl.from_pandas(WINE)).loadings()
    assert frame.columns == ["feature", "PC1", "PC2"]
    assert frame["feature"].to_list() == list(WINE.columns)


@pytest.mark.parametrize("convert", [sparse.csc_matrix, pl.DataFrame, array_api_strict.asarray])
def test_other_kinds_of_input(convert):
    found = eigenlens.PCA(2).fit(convert(IRIS)).outliers(convert(IRIS))
    np.testing.assert_allclose(numbers(found), numbers(eigenlens.PCA(2).fit(IRIS).outliers(IRIS)))


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_row_cos2_does_not_depend_on_the_unit(unit):
    found = eigenlens.PCA(2).fit(IRIS * unit).row_cos2(IRIS * unit)
    np.testing.assert_allclose(numbers(found), numbers(eigenlens.PCA(2).fit(IRIS).row_cos2(IRIS)))


def test_a_constant_column_has_no_correlation():
    pca = eigenlens.PCA(2, scale=True).fit(np.c_[IRIS, np.ones(150)])
    assert np.isnan(numbers(pca.variable_correlations())[4]).all()
    without = eigenlens.PCA(2, scale=True).fit(IRIS)
    np.testing.assert_allclose(numbers(pca.varimax())[:4], numbers(without.varimax()), atol=1e-8)


def test_annotations_match_scipy():
    pca = eigenlens.PCA(2).fit(IRIS)
    second = pca.transform(IRIS)[:, 1]
    size = np.where(np.arange(150) % 9, IRIS[:, 2], np.nan)
    kind = [None, *np.array(["a", "b", "c"])[SPECIES[1:]]]
    rows = pca.annotation_relations(IRIS, {"size": size, "kind": kind}).to_dicts()
    known = ~np.isnan(size)
    pearson = stats.pearsonr(size[known], second[known])
    assert (rows[1]["correlation"], rows[1]["p_value"]) == pytest.approx(tuple(pearson))
    anova = stats.f_oneway(second[1:50], second[50:100], second[100:])
    assert rows[3]["p_value"] == pytest.approx(anova.pvalue)
    assert rows[3]["r2"] == pytest.approx(2 * anova.statistic / (2 * anova.statistic + 146))


@pytest.mark.parametrize("normalize", [True, False])
@pytest.mark.parametrize("k", [1, 3, 4])
def test_varimax_matches_the_svd_iteration(k, normalize):
    pca = eigenlens.PCA(k, scale=True).fit(WINE)
    start = pca.components_.T * np.sqrt(pca.explained_variance_)
    weighted = start / (np.linalg.norm(start, axis=1, keepdims=True) if normalize else 1)
    rotation = np.eye(k)
    for _ in range(2000 if k > 1 else 0):
        z = weighted @ rotation
        left, _, right = np.linalg.svd(weighted.T @ (z**3 - z * np.mean(z**2, axis=0)))
        rotation = left @ right
    expected = start @ rotation
    expected = expected[:, np.argsort(-np.sum(expected**2, axis=0))]
    rotated = pca.varimax(normalize).to_numpy()
    np.testing.assert_allclose(np.abs(rotated), np.abs(expected), atol=1e-7)
    scores = pca.varimax_scores(WINE, normalize)
    np.testing.assert_allclose(np.corrcoef(WINE.T, scores.T)[:13, 13:], rotated, atol=1e-9)


def test_varimax_leaves_a_symmetric_start():
    rotated = numbers(eigenlens.PCA(2, scale=True).fit(IRIS[:, :2]).varimax())
    assert np.abs(rotated).max(axis=1).min() > 0.99


def test_iris_limits():
    expected = {"t2_training": 5.911211, "t2_new": 6.196745, "spe": 0.334464}
    pca = eigenlens.PCA(2).fit(IRIS)
    assert pca.outlier_limits(IRIS) == pytest.approx(expected, abs=1e-6)
    assert pca.outliers(IRIS)["t2_limit"][0] == pytest.approx(5.911211)
    assert pca.outliers(IRIS[:3], training=IRIS)["t2_limit"][0] == pytest.approx(6.196745)


def test_distances_and_the_variables_behind_them():
    X = WINE.copy()
    X.iloc[40, 6] += 6
    pca = eigenlens.PCA(3, scale=True).fit(X)
    scores = np.asarray(pca.transform(X))
    found = pca.outliers(X)
    np.testing.assert_allclose(found["t2"], np.sum(scores**2 / scores.var(axis=0, ddof=1), axis=1))
    errors = (X - np.asarray(pca.inverse_transform(scores))) / X.std()
    np.testing.assert_allclose(found["spe"], np.sum(errors**2, axis=1))
    assert found["spe"].idxmax() == 40
    assert found["outlier"][40]
    terms = pca.outlier_variables(X, 40)
    assert terms["spe"].idxmax() == "flavanoids"
    np.testing.assert_allclose(terms[["t2", "spe"]].sum(), [found["t2"][40], found["spe"][40]])


def test_spe_limit_holds_where_one_variance_towers():
    variances = np.r_[1.0, np.full(200, 0.01)]
    rng = np.random.default_rng(0)
    draws = rng.chisquare(1, 200_000) + 0.01 * rng.chisquare(200, 200_000)
    limit = spe_limit(np.array([np.sum(variances**power) for power in (1, 2, 3)]), 0.95)
    assert np.mean(draws > limit) == pytest.approx(0.05, abs=0.005)


@pytest.mark.parametrize(("n", "tolerance"), [(80, 1e-9), (300, 0.01)])
@pytest.mark.parametrize("dense", [False, True])
def test_limits_without_the_whole_spectrum(monkeypatch, n, tolerance, dense):
    monkeypatch.setattr(residuals, "MOST_EXACT_SIDE", 100)
    X = sparse.random_array((n, 200), density=0.1, format="csr", rng=np.random.default_rng(0))
    whole = eigenlens.PCA(scale=True).fit(X.toarray()).explained_variance_
    expected = spe_limit(np.array([np.sum(whole[3:] ** power) for power in (1, 2, 3)]), 0.95)
    X = X.toarray() if dense else X
    found = eigenlens.PCA(3, scale=True).fit(X).outlier_limits(X)
    assert found["spe"] == pytest.approx(expected, rel=tolerance)


@pytest.mark.parametrize("noise", [1.0, 1e-7])
def test_spe_of_a_large_table(noise):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50_000, 2)) @ rng.normal(size=(2, 41))
    X += noise * rng.normal(size=X.shape)
    centred = X - X.mean(axis=0)
    expected = np.sum((centred @ np.linalg.svd(centred, full_matrices=False)[2][2:].T) ** 2, axis=1)
    found = eigenlens.PCA(2).fit(X).outliers(X)
    np.testing.assert_allclose(found["spe"], expected, rtol=1e-6)
    assert (found["spe"] > found["spe_limit"]).mean() == pytest.approx(0.05, abs=0.005)
    assert (found["t2"] > found["t2_limit"]).mean() == pytest.approx(0.05, abs=0.005)


@pytest.mark.parametrize("scale", [False, True])
def test_restoration_error_is_in_the_units_of_the_data(scale):
    X = WINE.to_numpy()
    model = eigenlens.PCA(scale=scale).fit(X).model_
    axes = model.components[:4]
    restored = (X - model.mean) / model.scale @ axes.T @ axes * model.scale + model.mean
    expected = np.sqrt(np.mean((X - restored) ** 2))
    assert restoration_errors(model)[3] == pytest.approx(expected)
    assert restoration_errors(model.truncated(6))[3] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda pca: pca.outliers(IRIS[:10]), "training="),
        (lambda pca: pca.outliers(IRIS + 1), "training="),
        (lambda pca: pca.outliers(IRIS, confidence=0.05), "such as 0.95"),
        (lambda pca: pca.outlier_variables(IRIS, 150), "from 0 to 149"),
        (lambda pca: pca.annotation_relations(IRIS, {"kind": [1, 2]}), "'kind'.*150 rows"),
        (lambda pca: pca.annotation_relations(IRIS, {}), "no columns"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(InputError, match=message):
        call(eigenlens.PCA(2).fit(IRIS))
