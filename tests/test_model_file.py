import json
import pickle
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from safetensors import safe_open
from safetensors.numpy import load_file, save, save_file

from eigenlens.core.model import Model
from eigenlens.core.schema import Schema
from eigenlens.errors import InputError
from eigenlens.pipeline.fitted import Fitted
from eigenlens.pipeline.model_file import load_model, save_model

VERSION_1 = Path(__file__).parent / "fixtures" / "version-1.safetensors"
MODEL = Model(
    mean=np.array([1.0, -2.0, 3.5]),
    column_deviations=np.array([2.0, 0.5, 0.0]),
    components=np.array([[0.6, 0.8, 0.0], [0.8, -0.6, 0.0]]),
    deviations=np.array([1.25, 0.5]),
    residual_deviation=0.125,
    n_samples=10,
    dof=9.0,
    solver="covariance",
    scaled=True,
    whiten=True,
    missing="impute",
    feature_names=("a", "b", "größe"),
    gap_axes=np.array([[0.5, 0.75, 0.0]]),
)
LAYOUT = Schema(
    features=("a", "b", "größe"),
    label="kind",
    text_label=True,
    row_name="",
    annotations=("site",),
    dropped=("year",),
    columns=("", "a", "kind", "b", "größe", "site", "year"),
    transposed=True,
    image_shape=(1, 3),
)


@pytest.fixture
def saved(tmp_path):
    def save_bytes(content):
        (tmp_path / "given").write_bytes(content)
        return tmp_path / "given"

    return save_bytes


def assert_same(found, expected):
    for field in fields(Model):
        assert_array_equal(getattr(found, field.name), getattr(expected, field.name), strict=True)


def test_the_saved_version_1_model_still_loads():
    fitted = load_model(VERSION_1)
    assert_same(fitted.model, MODEL)
    assert (fitted.schema, fitted.steps, fitted.limits) == (LAYOUT, (), None)


def test_round_trip(tmp_path):
    components = np.asfortranarray(MODEL.components, dtype=np.float32)
    model = replace(
        MODEL, components=components, feature_names=None, gap_axes=None, n_samples=np.int64(10)
    )
    save_model(Fitted.of_model(model), tmp_path / "m")
    loaded = load_model(tmp_path / "m")
    assert_same(loaded.model, model)
    assert loaded.schema == Schema.unnamed(3)
    save_model(loaded.truncated(0), tmp_path / "m")
    assert load_model(tmp_path / "m").model.components.shape == (0, 3)


def test_the_same_model_gives_the_same_bytes(tmp_path):
    for name in "ab":
        save_model(Fitted(LAYOUT, (), MODEL), tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize("length", [0, 5, 100, -1])
def test_cut_off(saved, length):
    with pytest.raises(InputError, match="cut off"):
        load_model(saved(VERSION_1.read_bytes()[:length]))


@pytest.mark.parametrize("content", [b"a,b\n1,2\n", pickle.dumps([1] * 9), save({"w": np.ones(2)})])
def test_foreign(saved, content):
    with pytest.raises(InputError, match="not an eigenlens model"):
        load_model(saved(content))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda record, arrays: record.update(format_version=3), "version 3.*Upgrade"),
        (lambda record, arrays: record["model"].update(scaled="no"), "scaled"),
        (lambda record, arrays: record["model"].update(dof=-1), "dof"),
        (lambda record, arrays: record["model"].pop("solver"), "solver"),
        (lambda record, arrays: record["layout"].update(features=["a"]), "features"),
        (lambda record, arrays: arrays.update(mean=np.zeros(2)), "mean"),
        (lambda record, arrays: arrays.update(deviations=np.array([1, np.nan])), "deviations"),
        (lambda record, arrays: arrays.pop("components"), "components"),
    ],
)
def test_altered(tmp_path, change, message):
    with safe_open(VERSION_1, "numpy") as stored:
        record = json.loads(stored.metadata()["eigenlens"])
    arrays = load_file(VERSION_1)
    change(record, arrays)
    save_file(arrays, tmp_path / "m", {"eigenlens": json.dumps(record)})
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "m")
