import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
import sklearn.decomposition
from hypothesis import given
from hypothesis import strategies as st
from reference import cloud
from sklearn.datasets import load_iris

from eigenlens import PCA, InputError
from eigenlens.core.rules import RULE_TITLES, gavish_donoho_factor
from eigenlens.fitting.holdout import _cell_errors
from eigenlens.sources import resident


def planted(n, p, rank, seed=0):
    """Every column holds as much signal as any other, so scaling leaves the noise even."""
    random = np.random.default_rng(seed)
    signs = scipy.linalg.hadamard(256)[1 : rank + 1, random.permutation(256)[:p]]
    return random.normal(size=(n, rank)) * np.linspace(3, 2.5, rank) @ signs + random.normal(
        size=(n, p)
    )


@pytest.mark.parametrize("rule", RULE_TITLES)
@pytest.mark.parametrize(
    ("n", "p", "rank"), [(500, 40, 5), (300, 20, 2), (2000, 150, 12), (80, 200, 3)]
)
def test_a_planted_rank_is_found_whatever_the_unit_and_constant_columns(rule, n, p, rank):
    X = planted(n, p, rank)
    if rule == "mle" and n < p:
        with pytest.raises(InputError, match="n_samples >= n_features"):
            PCA(rule).fit(X)
        return
    padded = np.c_[np.zeros((n, 30)), X * 1e-140, np.full((n, 30), 0.1)]
    for data in (X, X * 1e140, padded, X.astype("f4"), scipy.sparse.csr_array(X)):
        assert PCA(rule).fit(data).n_components_ == rank
    assert PCA(rule, scale=True).fit(X).n_components_ == rank


@pytest.mark.parametrize("rule", ["mle", "gavish-donoho", "cv"])
def test_noiseless_data_gives_its_rank(rule):
    assert PCA(rule).fit(cloud(100, 20, [3, 2, 1])).n_components_ == 3


@given(st.integers(40, 300), st.integers(2, 25), st.floats(0.5, 0.99), st.integers(0, 1000))
def test_minka_agrees_with_scikit_learn(n, p, decay, seed):
    X = np.random.default_rng(seed).normal(size=(n, p)) * (0.3 + decay ** np.arange(p))
    expected = sklearn.decomposition.PCA("mle", svd_solver="full").fit(X).n_components_
    assert PCA("mle").fit(X).n_components_ == expected


def test_published_values():
    iris = load_iris().data
    assert PCA("mle").fit(iris).n_components_ == 3
    assert PCA("broken-stick").fit(iris).n_components_ == 1
    assert PCA("kaiser", scale=True).fit(iris).n_components_ == 1
    assert gavish_donoho_factor(1.0) == pytest.approx(2.858362, abs=1e-6)
    assert gavish_donoho_factor(0.5) == pytest.approx(2.171185, abs=1e-6)


def test_held_out_errors_equal_leaving_out_each_cell():
    train, test = np.split(planted(90, 12, 3) + 5, [70])
    model = PCA(3).fit(train).model_
    centred, expected = test - model.mean, np.zeros(3)
    for k in (1, 2, 3):
        for cell in range(12):
            others, axes = np.arange(12) != cell, model.components[:k].T
            scores = np.linalg.lstsq(axes[others], centred[:, others].T)[0]
            error = np.square(centred[:, cell] - axes[cell] @ scores).sum()
            expected[k - 1] += min(error, 4 * np.square(centred[:, cell]).sum())
    found = _cell_errors(resident(test), model, model) * model.total_deviation**2
    np.testing.assert_allclose(found, expected)
