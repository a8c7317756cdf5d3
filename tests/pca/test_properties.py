"""Changes to the data that must not change the answer."""

import numpy as np
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from reference import assert_contract, cloud

from eigenlens import PCA

seeds = st.integers(0, 2**31)


@st.composite
def tables(draw):
    n, p = draw(st.integers(3, 60)), draw(st.integers(1, 25))
    rank = draw(st.integers(1, min(n - 1, p)))
    return cloud(n, p, 0.8 ** np.arange(rank), draw(seeds)), rank


def assert_same(found, expected, unit=1.0, tolerance=1e-8):
    np.testing.assert_allclose(found.singular_values_ / unit, expected.singular_values_, tolerance)
    np.testing.assert_allclose(found.components_, expected.components_, atol=100 * tolerance)


@given(tables(), st.booleans())
def test_any_small_table_meets_the_contract(table, single):
    X, rank = table
    X = X.astype(np.float32 if single else np.float64)
    assert_contract(PCA().fit(X), X, rank=rank)


@given(tables(), seeds)
def test_row_order(table, seed):
    assert_same(PCA().fit(np.random.default_rng(seed).permutation(table[0])), PCA().fit(table[0]))


@given(tables(), st.floats(-1e5, 1e5))
def test_shift(table, shift):
    assert_same(PCA().fit(table[0] + shift), PCA().fit(table[0]), tolerance=1e-7)


@given(tables(), st.integers(-250, 250))
def test_unit(table, power):
    assert_same(PCA().fit(table[0] * 10.0**power), PCA().fit(table[0]), 10.0**power)


@given(tables(), st.lists(st.integers(1, 59)), st.booleans(), st.integers(-200, 200), st.booleans())
def test_chunking(table, cuts, scale, power, merged):
    X = (table[0] + 100) * 10.0**power
    streamed = PCA(scale=scale)
    for batch in np.split(X, sorted({cut for cut in cuts if cut < len(X)})):
        streamed.partial_fit(scipy.sparse.csr_array(batch) if merged else batch)
    assert_same(streamed, PCA(scale=scale).fit(X))


@given(tables(), seeds, st.booleans(), st.sampled_from([np.asarray, scipy.sparse.csr_array]))
def test_weights_are_repeated_rows(table, seed, scale, container):
    X = table[0] + 7
    weights = np.random.default_rng(seed).integers(0, 4, len(X))
    weights[:3] = 1, 2, 1
    weighted = PCA(scale=scale).fit(container(X), sample_weight=weights)
    assert_same(weighted, PCA(scale=scale).fit(np.repeat(X, weights, axis=0)), tolerance=1e-7)


@given(tables(), st.booleans(), st.booleans())
def test_all_components_restore_the_data(table, scale, whiten):
    X = table[0] + 3
    pca = PCA(scale=scale, whiten=whiten)
    scores = pca.fit_transform(X)
    np.testing.assert_array_equal(scores, pca.transform(X))
    np.testing.assert_allclose(pca.inverse_transform(scores), X, atol=1e-10)


@given(tables(), st.integers(0, 25))
def test_truncating_is_fitting_fewer(table, k):
    X, k = table[0], min(k, *table[0].shape)
    cut, direct = PCA().fit(X).truncate(k), PCA(k).fit(X)
    assert_same(cut, direct)
    np.testing.assert_allclose(cut.noise_variance_, direct.noise_variance_, rtol=1e-8)
