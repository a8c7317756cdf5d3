"""The same awkward inputs through Python and through the command line."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import eigenlens

random = np.random.default_rng(0)
TRAIN = pd.DataFrame(
    {
        "Bill Length": random.normal(40, 5, 90).round(1),
        "Mass": random.normal(4000, 500, 90).round(),
        "Depth": np.where(np.arange(90) % 9, random.normal(18, 2, 90).round(1), -999),
        "Site": random.choice(["=north", "süd", None], 90),
        "Tagged": random.random(90) < 0.5,
    }
)
TRAIN["Heavy"] = np.where(TRAIN.Mass + random.normal(0, 200, 90) > 4000, "yes", "no")
NEW = TRAIN.drop(columns="Heavy").head(20)
AWKWARD = {
    "as it is": NEW,
    "other spelling": NEW.rename(columns=lambda name: name.lower().replace(" ", "_")),
    "other order, and more": NEW.iloc[:, ::-1].assign(extra=1.5, remark="fine"),
    "gaps": NEW.assign(Mass=NEW.Mass.mask(NEW.index % 3 == 0)),
    "numbers as objects": NEW.astype({"Mass": object}),
    "a new level": NEW.assign(Site="moon"),
    "one row with the missing code": NEW.head(1),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    eigenlens.analyze(TRAIN, test=NEW, k=3).write(folder)
    return folder


@pytest.mark.parametrize("name", AWKWARD)
def test_a_saved_model_treats_new_rows_alike(run, folder, tmp_path, name):
    frame, saved = AWKWARD[name], folder / "predictor.safetensors"
    frame.to_csv(tmp_path / "new.csv", index=False)
    model = eigenlens.load(saved)

    def written(command):
        run(f"{command} {saved} new.csv -o result.csv")
        return pd.read_csv(tmp_path / "result.csv")

    assert_allclose(written("transform").filter(like="PC"), model.transform(frame), atol=1e-9)
    predicted = written("predict --probabilities")
    assert list(predicted.Heavy) == list(model.predict(frame))
    assert_allclose(predicted[["P(no)", "P(yes)"]], model.predict_proba(frame))
    figures = ["t2", "t2_limit", "spe", "spe_limit", "filled"]
    assert_allclose(written("screen")[figures], model.screen(frame)[figures])


def test_the_whole_job_is_the_same(run, folder, tmp_path):
    TRAIN.to_csv(tmp_path / "train.csv", index=False)
    NEW.to_csv(tmp_path / "new.csv", index=False)
    found = json.loads(run("analyze train.csv --test new.csv -k 3 -o out --json").out)
    assert (found["label"], found["encoded"]) == ("Heavy", ["Site", "Tagged"])
    run("predict train.csv new.csv -k 3 -o direct.csv")
    for ours, theirs in [
        ("out/variance.csv", "variance.csv"),
        ("out/submission.csv", "submission.csv"),
        ("direct.csv", "submission.csv"),
    ]:
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / ours), pd.read_csv(folder / theirs))


def test_each_interface_hears_its_own_options(run, tmp_path):
    TRAIN.to_csv(tmp_path / "train.csv", index=False)
    in_python, printed = repr(eigenlens.analyze(TRAIN)), run("analyze train.csv").out
    assert "scale=False" in in_python and "--" not in in_python
    assert "--no-scale" in printed and "scale=" not in printed
    with pytest.raises(eigenlens.InputError, match="drop='Mas'"):
        eigenlens.analyze(TRAIN, drop="Mas")
    assert "--drop Mas" in run("analyze train.csv --drop Mas", code=1).err
    with pytest.raises(TypeError, match="Did you mean 'classifier'"):
        eigenlens.analyze(TRAIN, clasifier="svm")


def test_labels_are_typed_alike_however_they_are_held():
    X = random.normal(size=(60, 4))
    for y, metric in ((X[:, 0], "R²"), ((X[:, 0] > 0).astype(int), "accuracy")):
        for held in (y.astype(object), pd.Series(y).convert_dtypes(), y.tolist()):
            study = eigenlens.analyze(X, held, test=X[:3])
            assert study.sweep.metric == eigenlens.sweep(X, held).metric == metric
            assert study.predictions.dtype.kind == y.dtype.kind


def test_a_plain_array_is_prepared_without_a_copy():
    X = random.normal(size=(50, 4))
    assert np.shares_memory(eigenlens.PCA(2).fit(X).fitted_.prepare(X).values, X)


def test_a_model_without_a_learner_or_limits_says_what_to_do(run, folder, tmp_path):
    NEW.to_csv(tmp_path / "new.csv", index=False)
    assert "no learner" in run(f"predict {folder}/model.safetensors new.csv -o x.csv", code=1).err
    (tmp_path / "cut.safetensors").write_bytes((folder / "predictor.safetensors").read_bytes()[:-9])
    assert "damaged" in run("predict cut.safetensors new.csv -o x.csv", code=1).err
    trained = f"predict {folder}/predictor.safetensors new.csv -o x.csv --classifier svm"
    assert "--classifier cannot" in run(trained, code=1).err
    eigenlens.save(eigenlens.PCA(1).fit(NEW[["Mass", "Depth"]]), tmp_path / "bare")
    assert "eigenlens fit" in run("screen bare new.csv -o x.csv", code=1).err


def test_new_rows_may_have_gaps_where_the_training_rows_had_none():
    X = random.normal(size=(80, 1)) + 0.1 * random.normal(size=(80, 4))
    new = np.where(np.eye(4), np.nan, [[2.0], [-2], [2], [-2]])
    study = eigenlens.analyze(X, X[:, 0] > 0, test=new, k=1)
    assert list(study.predictions) == list(study.predict(new)) == [True, False, True, False]
    assert list(study.screen(new)["filled"]) == [1] * 4


def test_a_loaded_model_is_a_pca_like_any_other(tmp_path):
    array = pytest.importorskip("dask.array")
    X = random.normal(size=(40, 4))
    pca = eigenlens.PCA(2).fit(X)
    eigenlens.save(pca, tmp_path / "model")
    loaded = eigenlens.load(tmp_path / "model")
    assert list(loaded.get_feature_names_out()) == ["pca0", "pca1"]
    assert_allclose(loaded.transform(array.from_array(X, (9, 4))).compute(), pca.transform(X))
    with pytest.raises(eigenlens.InputError, match="steps"):
        eigenlens.analyze(X, steps="unit", k=4).pca.partial_fit(X)
    with pytest.raises(eigenlens.InputError, match="drop="):
        eigenlens.analyze(eigenlens.read(X), drop="x1")


def test_test_labels_that_training_never_saw_are_named_and_not_scored():
    study = eigenlens.analyze(TRAIN, label="Heavy", test=TRAIN.assign(Heavy=TRAIN.Heavy + "."))
    assert study.test.score is None and "never saw: 'no.', 'yes.'" in repr(study)
    study = eigenlens.analyze(TRAIN, label="Heavy", test=TRAIN)
    assert study.test.score == ("accuracy", (study.predictions == TRAIN.Heavy).mean(), 90)
