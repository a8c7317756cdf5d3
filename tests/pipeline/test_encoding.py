"""Categorical columns, against the definitions of FAMD and MCA and against FactoMineR's figures."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import eigenlens

random = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "height": random.normal(170, 9, 120),
        "mass": random.lognormal(4, 0.3, 120),
        "site": random.choice(["north", "south", "east"], 120, p=[0.6, 0.3, 0.1]),
        "diet": random.choice(["meat", "plants"], 120),
    }
)
FRAME.loc[7, "site"] = "island"  # so that one fold's training rows lack a level


class Famd(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        table = pd.get_dummies(X, dtype=float)
        self.mean_ = table.mean()
        self.scale_ = np.sqrt(self.mean_).where(~table.columns.isin(X), table.std(ddof=0))
        return self

    def transform(self, X):
        table = pd.get_dummies(X, dtype=float).reindex(columns=self.mean_.index, fill_value=0.0)
        return ((table - self.mean_) / self.scale_).to_numpy()


def test_variances_are_those_of_the_definition():
    study = eigenlens.analyze(FRAME, label="none", encode="all", k=4)
    weighted = Famd().fit_transform(FRAME)
    expected = np.linalg.eigvalsh(weighted.T @ weighted / 120)[::-1]
    assert_allclose(study.pca.explained_variance_, expected[:4])
    assert "site=north" in study.pca.loadings().index


def test_factominers_figures(shared_data):
    birds = pd.read_csv(shared_data / "real" / "penguins.csv").dropna().drop(columns="year")
    for columns, expected in [
        (list(birds), [4.20100328, 1.99778970, 1.40809756]),
        (["species", "island", "sex"], [0.603542588, 0.481689304, 0.333188917]),
    ]:
        study = eigenlens.analyze(birds[columns], label="none", encode="all", k=3)
        assert_allclose(study.pca.explained_variance_, expected, rtol=1e-8)


def test_each_fold_learns_its_own_levels_and_weights():
    y = ((FRAME.diet == "meat") ^ (random.random(120) < 0.3)).to_numpy(int)
    sweep = eigenlens.analyze(FRAME, y, classifier="knn", ks=[2, 4]).sweep
    for k, scores in zip([2, 4], sweep.scores, strict=True):
        pipeline = make_pipeline(Famd(), PCA(k), KNeighborsClassifier())
        assert_allclose(scores, cross_val_score(pipeline, FRAME, y))


def test_an_unseen_level_scores_as_the_average_of_the_seen_ones():
    pca = eigenlens.analyze(FRAME, label="none", encode="all", k=3).pca
    shares = FRAME.site.value_counts(normalize=True)
    row = FRAME.iloc[[0]]
    each = np.vstack([pca.transform(row.assign(site=site)) for site in shares.index])
    for unknown in ("moon", None):
        assert_allclose(pca.transform(row.assign(site=unknown))[0], shares @ each, atol=1e-10)


def test_restore_gives_levels_and_gaps_back(run, tmp_path):
    gappy = FRAME.assign(diet=FRAME.diet.mask(FRAME.index % 9 == 0))
    gappy.to_csv(tmp_path / "t.csv", index=False)
    run("fit t.csv -o model --encode all --label none")
    run("transform model t.csv -o scores.npy")
    run("restore model scores.npy -o back.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "back.csv"), gappy, check_dtype=False)
    pca = eigenlens.load(tmp_path / "model")
    assert "diet=(missing)" in pca.loadings()["feature"]
    assert pca.inverse_transform(pca.transform(gappy))["site"].to_list() == list(gappy.site)


def test_new_rows_must_have_the_encoded_columns():
    pca = eigenlens.analyze(FRAME, label="none", encode="site", k=2).pca
    assert pca.transform(FRAME.drop(columns="diet")).shape == (120, 2)
    with pytest.raises(eigenlens.InputError, match="'site'"):
        pca.transform(FRAME.drop(columns="site"))


def test_the_rules_do_not_take_a_variables_own_levels_for_structure():
    random = np.random.default_rng(2)
    answers = random.normal(size=(400, 20))
    answers[:, :8] += 2 * random.normal(size=(400, 1))
    survey = pd.DataFrame(np.where(answers > 0, "yes", "no")).add_prefix("q")
    assert eigenlens.analyze(survey).k == 1
    assert "noise" in {note.kind for note in eigenlens.analyze(survey.iloc[:, 8:]).notes}
