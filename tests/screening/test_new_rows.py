import json
import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pytest
from scipy import sparse
from screening.tables import low_rank, spoilt
from sklearn.datasets import load_iris

from eigenlens.fitting import Settings, fit
from eigenlens.screening import learn_limits, screen
from eigenlens.sources import resident


def learnt(X, k, **settings):
    settings = Settings(k, missing="impute", **settings)
    model = fit(resident(X), settings)[0]
    return model, learn_limits(model, X, settings)


def with_gaps(X, share):
    return np.where(np.random.default_rng(0).random(X.shape) < share, np.nan, X)


@pytest.mark.parametrize(
    ("n", "p", "k", "repeats"),
    [(40, 300, 8, 8), (200, 600, 20, 4), (100, 10, 3, 8), (1500, 100, 60, 4), (6000, 30, 3, 2)],
)
@pytest.mark.parametrize("scale", [False, True])
def test_good_rows_pass_each_limit_at_the_stated_rate(n, p, k, repeats, scale):
    rates = []
    for seed in range(repeats):
        X = low_rank(n + 1000, p, seed)
        found = screen(*learnt(X[:n], k, scale=scale), X[n:])
        beyond = found.t2 > found.t2_limit, found.spe > found.spe_limit, found.far
        rates.append(np.mean(beyond, axis=1))
    t2, spe, far = np.mean(rates, axis=0)
    assert spe == pytest.approx(0.05, abs=0.033)
    assert (0.02 if k == 3 else 0) <= t2 < 0.08
    assert far < 0.001


@pytest.mark.parametrize("k", [3, 11])
def test_the_training_rows_of_wide_data_pass(k):
    X = np.random.default_rng(0).normal(size=(12, 500))
    assert screen(*learnt(X, k), X).outlier.sum() <= 1


def test_an_uncentred_model_keeps_the_rate():
    X = low_rank(3300, 20) + 5
    found = screen(*learnt(X[:300], 4, center=False), X[300:])
    assert np.mean(found.spe > found.spe_limit) == pytest.approx(0.05, abs=0.025)
    assert np.mean(found.t2 > found.t2_limit) < 0.08


def test_long_tails_do_not_raise_the_rate():
    X = low_rank(8000, 20) * np.random.default_rng(1).lognormal(0, 0.4, (8000, 1))
    found = screen(*learnt(X[:4000], 3), X[4000:])
    assert np.mean(found.spe > found.spe_limit) == pytest.approx(0.05, abs=0.015)
    assert np.mean(found.t2 > found.t2_limit) == pytest.approx(0.05, abs=0.015)


@pytest.mark.parametrize("convert", [np.asarray, np.float32, sparse.coo_array])
def test_distances_follow_their_definitions(convert):
    X = load_iris().data
    model, limits = learnt(X, 2, whiten=True)
    left, singular, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    found = screen(model, limits, convert(X))
    np.testing.assert_allclose(found.t2, 149 * np.sum(left[:, :2] ** 2, axis=1), 1e-4)
    np.testing.assert_allclose(found.spe, left[:, 2:] ** 2 @ singular[2:] ** 2, 1e-3)
    assert limits.t2 == pytest.approx(6.196745, rel=1e-4)


def test_causes_name_the_cells_that_were_changed():
    X = low_rank(503, 12, noise=0.1)
    new = X[500:].copy()
    new[0, 2] += 5
    new[1, [3, 9]] += 5, -4
    found = screen(*learnt(X[:500], 3), new)
    assert list(found.far) == [True, True, False]
    for row, columns in enumerate([[2], [3, 9]]):
        causes = sorted(found.causes(np.array([row]))[0])
        assert [cause.column for cause in causes] == columns
        assert [cause.measured for cause in causes] == list(new[row, columns])
        assert [cause.expected for cause in causes] == pytest.approx(X[500 + row, columns], abs=0.5)
    assert found.columns(list("abcdefghijkl"))["causes"][1].count("expected") == 2


def test_a_model_of_every_component_judges_by_t2_alone():
    X = low_rank(2300, 6)
    model, limits = learnt(X[:300], 6)
    assert json.loads(json.dumps(asdict(limits), allow_nan=False))["spe"] is None
    X[300, 4] += 20
    found = screen(model, limits, X[300:])
    assert found.outlier.mean() == pytest.approx(0.05, abs=0.025)
    assert found.causes(np.array([0]))[0][0].column == 4


def test_every_component_of_wide_rows_still_leaves_a_residual():
    X = low_rank(530, 200)
    X[-1] += 2 * np.random.default_rng(5).normal(size=200)
    found = screen(*learnt(X[:30], None), X[30:])
    assert found.far[-1]
    assert found.outlier.mean() < 0.12


def test_a_column_that_never_varied_must_not_start():
    X = np.c_[low_rank(300, 4), np.ones(300)]
    new = X[:50].copy()
    new[0, 4] = 1.1
    found = screen(*learnt(X, 5), new)
    assert list(np.flatnonzero(found.spe > found.spe_limit)) == [0]
    assert found.causes(np.array([0]))[0] == [(4, 1.1, pytest.approx(1))]


def test_gaps_raise_no_alarms_and_take_no_blame():
    X = low_rank(2400, 20)
    model, limits = learnt(with_gaps(X[:400], 0.2), 3)
    assert 0.04 < screen(model, limits, X[400:]).outlier.mean() < 0.13
    new = with_gaps(X[400:], 0.3)
    new[-1] = np.nan
    found = screen(model, limits, new)
    assert found.outlier.mean() < 0.1
    np.testing.assert_array_equal(found.filled, np.isnan(new).sum(axis=1))
    for row, causes in zip(new, found.causes(np.arange(len(new))), strict=True):
        assert all(row[cause.column] == cause.measured for cause in causes)


def test_rows_that_a_robust_fit_left_out_set_no_limit():
    X, bad = spoilt(400, 20, "shifted")
    model, expected = learnt(X[~bad], 3)
    limits = learn_limits(model, X, Settings(3, robust=True))
    assert (limits.t2, limits.spe) == pytest.approx((expected.t2, expected.spe), rel=0.05)


@pytest.mark.parametrize(("n", "share"), [(200, 0.1), (3000, 0.02)])
def test_a_small_group_of_the_training_rows_is_not_far(n, share):
    X = low_rank(n + 2000, 12, noise=0.1)
    X[:: int(1 / share), 0] += 6
    found = screen(*learnt(X[:n], 3), X[n:])
    assert not found.far.any()
    assert np.mean(found.spe > found.spe_limit) < 0.1


def test_a_slip_in_the_training_rows_does_not_blunt_the_limits():
    X = low_rank(2200, 12, noise=0.1)
    X[[0, 1, -1], [3, 4, 5]] += 4
    found = screen(*learnt(X[:200], 3), X[200:])
    assert np.mean(found.spe > found.spe_limit) == pytest.approx(0.05, abs=0.03)
    assert list(np.flatnonzero(found.far)) == [1999]


def test_too_little_data_gives_no_limits():
    assert learnt(low_rank(4, 3), 1)[1] is None
    assert learnt(np.ones((20, 3)), 1)[1] is None
    assert learnt(low_rank(5, 30), 4)[1].spe > 0


def test_screening_loads_nothing_heavy():
    code = """
import sys, numpy as np
from eigenlens.core.schema import Schema
from eigenlens.core.table import Table
from eigenlens.fitting import Settings, fit
from eigenlens.screening import learn_limits, screen, unusual_rows
from eigenlens.sources import resident
X = np.random.default_rng(0).normal(size=(100, 6))
model = fit(resident(X), Settings(2))[0]
screen(model, learn_limits(model, X, Settings(2)), X).columns("abcdef")
unusual_rows(Table(Schema.unnamed(6), X), model, None)
print(*{"sklearn", "scipy.stats", "scipy.special"} & set(sys.modules), end="")
"""
    assert subprocess.check_output([sys.executable, "-c", code], timeout=120) == b""


def test_expected_values_of_wide_rows_are_values_that_could_occur():
    X = np.random.default_rng(0).normal(size=(60, 400))
    model, limits = learnt(X, 1)
    new = model.mean + 40 * model.components[:1]
    (causes,) = screen(model, limits, new).causes(np.array([0]))
    assert causes
    assert all(0 < cause.expected / cause.measured < 1 for cause in causes)
