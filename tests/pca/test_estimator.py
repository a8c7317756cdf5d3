"""scikit-learn's interface, and what goes beyond it."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import scipy.stats
import sklearn.decomposition
from reference import assert_contract, cloud
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import eigenlens
from eigenlens import PCA, InputError, TooLargeError

X = cloud(200, 5, [9, 5, 3, 2, 1]) + 4
NAMES = list("abcde")
FRAMES = {
    "pandas": pd.DataFrame,
    "polars": pl.DataFrame,
    "arrow": pa.table,
}


@parametrize_with_checks([PCA(), PCA(scale=True, whiten=True, missing="impute")])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_exports():
    assert sorted(eigenlens.__all__) == sorted(
        [
            "PCA",
            "EigenlensError",
            "IncrementalPCA",
            "InputError",
            "Study",
            "Sweep",
            "Table",
            "TooLargeError",
            "TruncatedSVD",
            "analyze",
            "load",
            "plot",
            "predict",
            "read",
            "save",
            "sweep",
        ]
    )
    assert all(getattr(eigenlens, name) for name in eigenlens.__all__)


@pytest.mark.parametrize("k", [None, 0.9, 2, "mle"])
def test_attributes_and_methods_equal_scikit_learns(k):
    ours, theirs = PCA(k).fit(X), sklearn.decomposition.PCA(k, svd_solver="full").fit(X)
    for name in (name for name in vars(theirs) if name.endswith("_")):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-10)
    for name in ("transform", "score", "score_samples"):
        np.testing.assert_allclose(getattr(ours, name)(X), getattr(theirs, name)(X), atol=1e-9)
    for name in ("get_covariance", "get_precision"):
        np.testing.assert_allclose(getattr(ours, name)(), getattr(theirs, name)(), atol=1e-9)
    assert list(ours.get_feature_names_out()) == list(theirs.get_feature_names_out())


@pytest.mark.parametrize("k", [2, None])
def test_a_scaled_whitened_model_is_a_density_in_the_datas_units(k):
    pca = PCA(k, scale=True, whiten=True).fit(X * [1, 10, 100, 1, 1])
    density = scipy.stats.multivariate_normal(pca.mean_, pca.get_covariance())
    np.testing.assert_allclose(pca.score_samples(X), density.logpdf(X))
    np.testing.assert_allclose(pca.get_precision() @ pca.get_covariance(), np.eye(5), atol=1e-9)


def test_a_flat_model_scores_rows_off_its_span_as_impossible():
    flat = cloud(50, 4, [2, 1])
    pca = PCA().fit(flat)
    expected = scipy.stats.multivariate_normal(cov=np.cov(flat.T), allow_singular=True).logpdf(flat)
    np.testing.assert_allclose(pca.score_samples(flat), expected)
    assert pca.score(flat + pca.components_[3]) == -np.inf


def test_float32_stays_float32():
    pca = PCA(2, scale=True, whiten=True).fit(X.astype("f4"))
    scores = pca.transform(X.astype("f4"))
    results = [scores, pca.inverse_transform(scores), pca.mean_, pca.explained_variance_]
    assert {result.dtype for result in results} == {np.dtype("f4")}


def test_in_a_parallel_grid_search():
    iris, species = load_iris(return_X_y=True)

    def search(pca):
        pipeline = make_pipeline(pca, LogisticRegression(max_iter=500))
        grid = GridSearchCV(pipeline, {"pca__n_components": [1, 2, 3]}, n_jobs=2)
        return grid.fit(iris, species).cv_results_["mean_test_score"]

    np.testing.assert_allclose(search(PCA()), search(sklearn.decomposition.PCA()))


def test_an_edited_sign_is_used():
    pca = PCA(2).fit(X)
    before = pca.transform(X)
    pca.components_ *= -1
    np.testing.assert_allclose(pca.transform(X), -before)


@pytest.mark.parametrize("library", FRAMES)
def test_frames_are_matched_by_name(library):
    make, columns = FRAMES[library], dict(zip(NAMES, X.T, strict=True))
    pca = PCA(2).fit(make(columns))
    assert list(pca.feature_names_in_) == NAMES
    shuffled = make({"note": ["x"] * 200, **dict(reversed(columns.items()))})
    np.testing.assert_allclose(pca.transform(shuffled), PCA(2).fit_transform(X), atol=1e-12)
    with pytest.raises(InputError, match="lacks 'b'"):
        pca.transform(make({name.replace("b", "z"): v for name, v in columns.items()}))
    with pytest.raises(InputError, match="'note'"):
        PCA().fit(shuffled)
    with pytest.raises(InputError, match=r"NaN.*row 1, column 'b'"):
        PCA().fit(make({"a": [1, 2, 3], "b": [1, None, 2]}))


def test_numbered_pandas_columns_are_matched_too():
    frame = pd.DataFrame(X)
    pca = PCA(2).fit(frame)
    np.testing.assert_allclose(pca.transform(frame[[3, 1, 0, 2, 4]]), pca.transform(X), atol=1e-12)


@pytest.mark.parametrize("library", FRAMES)
def test_a_tall_frame_is_read_in_blocks(library, monkeypatch):
    monkeypatch.setattr("eigenlens.sources.opening._FRAME_BLOCK_CELLS", 150)
    mixed = np.c_[X[:, :4], np.arange(200)]
    frame = FRAMES[library]({**dict(zip("abcd", X.T, strict=False)), "e": np.arange(200)})
    pca = PCA(3)
    np.testing.assert_allclose(pca.fit_transform(frame), PCA(3).fit_transform(mixed), atol=1e-10)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_set_output_round_trips(library):
    frame = pd.DataFrame(X, np.arange(200) + 7, NAMES)
    pca = PCA().set_output(transform=library)
    scores = pca.fit_transform(frame)
    assert list(scores.columns) == [f"pca{i}" for i in range(5)]
    np.testing.assert_allclose(pca.inverse_transform(scores[list(scores.columns)[::-1]]), X)


@pytest.mark.parametrize("container", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize(("bad", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_a_bad_value_is_named(container, bad, word):
    spoilt = X.copy()
    spoilt[[150, 170], [3, 1]] = bad
    for call in (PCA(2).fit, PCA(2).partial_fit, PCA(2).fit(X).transform):
        with pytest.raises(InputError, match=f"{word}.* row 150, column 3"):
            call(container(spoilt))


def test_a_masked_cell_is_a_gap():
    masked = np.ma.masked_equal(np.where(np.arange(1000).reshape(200, 5) == 12, -9999, X), -9999)
    with pytest.raises(InputError, match="row 2, column 2"):
        PCA().fit(masked)
    found = PCA(missing="impute").fit(masked).explained_variance_
    np.testing.assert_allclose(found, [81, 25, 9, 4, 1], rtol=0.05)


def test_relative_weights_give_the_weighted_covariance():
    weights = np.random.default_rng(0).random(200)
    expected = np.linalg.eigvalsh(np.cov(X.T, aweights=weights, ddof=0))[::-1] * 200 / 199
    found = PCA().fit(X, sample_weight=weights / weights.sum()).explained_variance_
    np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize("weights", [np.r_[-1, np.ones(199)], np.ones(3), np.zeros(200)])
def test_bad_weights(weights):
    with pytest.raises(InputError, match="weight"):
        PCA().fit(X, sample_weight=weights)


def test_partial_fit_merges_what_it_cannot_hold(monkeypatch):
    monkeypatch.setattr("eigenlens.fitting.accumulator._HELD_BYTES", 300_000)
    pca, data, batch = PCA(3), X + 1.7e9, np.empty((1, 5))
    for row in data:
        batch[:] = row  # a caller may reuse its buffer
        pca = pickle.loads(pickle.dumps(pca.partial_fit(batch)))
    assert pca.n_samples_ == 200
    assert_contract(pca, data)


def test_partial_fit_goes_on_from_fit_or_says_why_not():
    assert_contract(PCA(2).fit(X[:50]).partial_fit(X[50:]), X)
    assert_contract(PCA().fit(X[:3]).partial_fit(X[3:]), X)
    with pytest.raises(InputError, match="every batch"):
        PCA(1).fit(X[:3]).partial_fit(X[3:])


def test_a_refused_batch_changes_nothing():
    pca = PCA().partial_fit(X)
    with pytest.raises(InputError):
        pca.partial_fit(np.full((2, 5), np.nan))
    assert_contract(pca, X)


def test_what_cannot_fit_is_refused_with_its_size():
    huge = scipy.sparse.eye_array(2_000_000, format="csr")
    with pytest.raises(TooLargeError, match=r"would need about [\d,.]+ GB"):
        PCA().fit(huge)


def test_a_saved_model_is_the_same_model(tmp_path):
    pca = PCA(3, scale=True, whiten=True).fit(pd.DataFrame(X, columns=NAMES))
    eigenlens.save(pca, tmp_path / "model")
    loaded, frame = (
        eigenlens.load(tmp_path / "model"),
        pd.DataFrame(X[:, ::-1], columns=NAMES[::-1]),
    )
    np.testing.assert_array_equal(loaded.transform(frame), pca.transform(frame))
    assert loaded.get_params() == pca.get_params()
