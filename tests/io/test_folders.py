"""Which of a folder's files are the data."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from eigenlens.errors import InputError
from eigenlens.io import atomic_folder, open_stream, read

X = np.random.default_rng(0).normal(size=(60, 3))
FRAME = pd.DataFrame(X, columns=["a", "b", "c"])


def pictures(folder, count):
    folder.mkdir(parents=True, exist_ok=True)
    for i in range(count):
        Image.new("L", (4, 4), i).save(folder / f"{i}.png")


@pytest.mark.parametrize(("place", "count"), [("figures", 60), ("qc_plots/old", 9), (".", 3)])
def test_a_folder_of_tables_stays_one_when_it_holds_figures(tmp_path, place, count):
    FRAME.to_parquet(tmp_path / "part-0.parquet")
    pictures(tmp_path / place, count)
    assert_array_equal(read(tmp_path).values, X)


@pytest.mark.parametrize(
    ("places", "count", "text"),
    [(["cat", "dog"], 2, "a,b\n1,2\n"), (["."], 4, "file,b\n0.png,2\n"), (["x"], 50, "a\n1\n")],
)
def test_a_folder_of_images_stays_one_when_it_holds_a_table(tmp_path, saved, places, count, text):
    saved(text)
    for place in places:
        pictures(tmp_path / place, count)
    assert read(tmp_path).values.shape == (count * len(places), 16)


def test_a_folder_that_could_be_either_is_refused_with_both_globs(tmp_path):
    FRAME.to_csv(tmp_path / "x.csv", index=False)
    pictures(tmp_path, 12)
    with pytest.raises(InputError, match=r"\*\.csv' for the tables.*\*\.png' for the images"):
        read(tmp_path)
    assert read(tmp_path / "*.png").values.shape == (12, 16)


def results(folder):
    with atomic_folder(folder) as stage:
        (stage / "scores.csv").write_text("PC1,PC2\n1,2\n3,5\n")
        pictures(stage / "figures", 3)


@pytest.mark.parametrize("place", [".", "out"])
def test_our_own_results_are_never_input(tmp_path, place):
    pictures(tmp_path / "images/cat", 2)
    results(tmp_path / "images" / place)
    assert read(tmp_path / "images").row_names.tolist() == ["cat/0.png", "cat/1.png"]

    results(tmp_path / "tables" / place)
    FRAME.to_parquet(tmp_path / "tables/part.csv")
    for source in ("tables", "tables/**/*.csv", "tables/**"):
        assert_array_equal(read(tmp_path / source).values, X)


def test_our_own_results_can_be_named(tmp_path):
    results(tmp_path / "out")
    with pytest.raises(InputError, match="own results"):
        read(tmp_path / "out")
    assert read(tmp_path / "*/scores.csv").features == ("PC1", "PC2")


def by_csv(frame, folder, keys):
    for (species, dose), part in frame.groupby(keys):
        place = folder / f"species={species.replace('/', '%2F')}/dose={dose}"
        place.mkdir(parents=True)
        part.drop(columns=keys).to_csv(place / "part-0.csv", index=False)
    (folder / "_SUCCESS").touch()


@pytest.mark.parametrize(
    "write",
    [
        lambda frame, folder, keys: frame.to_parquet(folder, partition_cols=keys),
        lambda frame, folder, keys: pl.DataFrame(frame).write_parquet(folder, partition_by=keys),
        by_csv,
    ],
)
def test_hive_folders_give_their_columns(tmp_path, write):
    species, dose = np.repeat(["a/b", "c d"], 30), np.tile(np.repeat([5, 20], 15), 2)
    write(FRAME.assign(species=species, dose=dose), tmp_path, ["species", "dose"])
    for source in (tmp_path, tmp_path / "*/*/*.*"):
        table = read(source, annotate="dose")
        assert_array_equal(table.values, X)
        assert_array_equal(table.labels, species)
        assert_array_equal(table.annotations["dose"], dose)
    pieces = [pickle.loads(pickle.dumps(piece))() for piece in open_stream(tmp_path).pieces()]
    assert_array_equal(np.concatenate([piece.labels for piece in pieces]), species)


def test_a_partition_of_numbers_is_no_feature(tmp_path):
    FRAME.assign(label=list("xyz") * 20, batch=[7, 8] * 30).to_parquet(
        tmp_path, partition_cols=["label", "batch"]
    )
    table = read(tmp_path)
    assert (table.features, table.label) == (("a", "b", "c"), "label")


@pytest.mark.parametrize("place", [".", "year=2024"])
def test_a_delta_table_is_refused(tmp_path, saved, place):
    saved("{}", "_delta_log/00000000000000000000.json")
    for version in ("old", "new"):
        FRAME.to_parquet(saved("", f"{place}/{version}.parquet"))
    for source in (tmp_path, tmp_path / place / "*.parquet"):
        with pytest.raises(InputError, match="Delta Lake"):
            read(source)
