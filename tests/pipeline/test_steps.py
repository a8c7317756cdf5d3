"""Each step against an independent reference, dense and sparse, whole and in parts."""

from itertools import pairwise

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from scipy.signal import savgol_filter
from scipy.stats import zscore
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

import eigenlens
from eigenlens.sources.partitioned import OnePart, Parts
from eigenlens.steps import apply_steps, learn_steps, parse_steps

random = np.random.default_rng(0)
COUNTS = random.poisson(random.lognormal(0, 1.5, 40) * random.lognormal(0, 0.5, (60, 1)))
TOTALS = COUNTS.sum(axis=1, keepdims=True)
REFERENCES = {
    "total": COUNTS / TOTALS * np.median(TOTALS),
    "log": np.log(1 + COUNTS),
    "top:7": COUNTS[:, np.sort(np.argsort(COUNTS.var(axis=0))[-7:])],
    "top:99": COUNTS,
    "unit": normalize(COUNTS),
    "snv": zscore(COUNTS, axis=1, ddof=1),
    "derivative": savgol_filter(1.0 * COUNTS, 11, 2, deriv=1),
    "derivative:2": savgol_filter(1.0 * COUNTS, 11, 2, deriv=2),
    "derivative:3": savgol_filter(1.0 * COUNTS, 11, 3, deriv=3),
}


def stepped(values, *words):
    table = eigenlens.read(values)
    return next(iter(learn_steps(parse_steps(words), OnePart(table))[1])).values


@pytest.mark.parametrize("word", REFERENCES)
def test_a_step_gives_the_reference(word):
    assert_allclose(stepped(COUNTS, word), REFERENCES[word], atol=1e-10)
    assert stepped(COUNTS.astype(np.float32), word).dtype == np.float32
    if word.startswith(("snv", "derivative")):
        with pytest.raises(eigenlens.InputError, match="sparse"):
            stepped(sp.csr_array(COUNTS), word)
    else:
        assert_allclose(stepped(sp.csr_array(COUNTS), word).toarray(), REFERENCES[word])


@pytest.mark.parametrize("seed", range(5))
def test_steps_learnt_from_any_blocks_are_those_of_the_whole(seed):
    table, steps = eigenlens.read(COUNTS), parse_steps(["total", "log", "top:9"])
    cuts = [0, *np.sort(np.random.default_rng(seed).choice(np.arange(1, 60), 4, False)), 60]
    blocks = [table.take(slice(*ends)) for ends in pairwise(cuts)]
    assert learn_steps(steps, Parts(lambda: blocks))[0] == learn_steps(steps, OnePart(table))[0]


@pytest.mark.parametrize("word", ["total", "log", "top:7", "unit", "snv"])
def test_a_gap_stays_one_gap(word):
    gappy = 1.0 * COUNTS
    gappy[3, COUNTS.var(axis=0).argmax()] = np.nan
    assert np.isnan(stepped(gappy, word)).sum() == 1


def test_a_row_of_zeros_stays_zeros():
    for word in ("total", "unit"):
        assert not stepped(np.vstack([COUNTS, np.zeros(40)]), word)[-1].any()


@pytest.mark.parametrize(
    ("word", "place"),
    [
        ("log", "row 3, column 'x2': -4 is"),
        ("total", "row 3, column 'x2'"),
        ("snv", "row 2: every"),
    ],
)
def test_a_step_that_cannot_apply_names_the_place(word, place):
    with pytest.raises(eigenlens.InputError, match=place):
        stepped(np.array([[1.0, 2, 3], [5, 5, 5], [1, -4, 0]]), word)


@pytest.mark.parametrize("word", ["sqrt", "top", "top:0", "log:2", "derivative:9", "encode"])
def test_a_slip_is_refused(word):
    with pytest.raises(eigenlens.InputError, match="step"):
        parse_steps([word])


def test_the_input_is_left_alone():
    given = 1.0 * COUNTS
    apply_steps(parse_steps(["log", "unit", "snv"]), eigenlens.read(given))
    assert (given == COUNTS).all()


class CountSteps(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.median_, self.columns_ = np.median(X.sum(axis=1)), slice(None)
        self.columns_ = np.argsort(self.transform(X).var(axis=0))[-8:]
        return self

    def transform(self, X):
        return np.log1p(X / X.sum(axis=1, keepdims=True) * self.median_)[:, self.columns_]


def test_each_fold_learns_its_own_steps():
    X, y = np.random.default_rng(1).poisson(5, (80, 300)), np.arange(80) % 2
    options = {"classifier": "knn", "ks": [2, 5], "steps": ["total", "log", "top:8"]}
    sweep = eigenlens.analyze(X, y, **options).sweep
    for k, scores in zip([2, 5], sweep.scores, strict=True):
        pipeline = make_pipeline(CountSteps(), PCA(k), KNeighborsClassifier())
        assert_allclose(scores, cross_val_score(pipeline, X, y))


def test_restore_undoes_what_it_can_and_says_what_it_cannot(run, tmp_path):
    np.save(tmp_path / "x.npy", COUNTS)
    for steps, expected, said in [
        ("log", COUNTS, ""),
        ("total --step log", REFERENCES["total"], "total"),
        ("log --step snv", zscore(np.log1p(COUNTS), axis=1, ddof=1), "log, snv"),
    ]:
        run(f"fit x.npy -o model --step {steps}")
        run("transform model x.npy -o scores.npy")
        printed = run("restore model scores.npy -o back.npy").out
        assert_allclose(np.load(tmp_path / "back.npy"), expected, atol=1e-8)
        assert (f"Could not undo {said}" in printed) == bool(said)
