"""Labels and sample sheets from elsewhere are joined by name, wherever there are names."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from eigenlens.errors import InputError
from eigenlens.io import ReadOptions, open_stream, read, read_table

NAMES = [f"s{i}" for i in range(6)]
DATA = pd.DataFrame(np.random.default_rng(0).normal(size=(6, 2)), NAMES, ["a", "b"])
STATES = ["dry", "dry", "wet", "dry", "wet", "wet"]
SHEET = pd.DataFrame({"sample": NAMES, "donor": [1, 2, 3] * 2, "state": STATES})[::-1]


@pytest.mark.parametrize("keyword", ["samples", "labels"])
@pytest.mark.parametrize("style", [{}, {"sep": "\t"}, {"sep": " "}, {"header": False}, None])
def test_a_sheet_in_another_order(saved, keyword, style):
    sheet = SHEET if style is None else saved(SHEET.to_csv(index=False, **style), "sheet.txt")
    for data, transpose in ((DATA, None), (saved(DATA.T.to_csv()), True)):
        table = read(data, transpose=transpose, **{keyword: sheet})
        assert (table.labels.tolist(), table.features) == (STATES, ("a", "b"))


def test_a_sheets_columns_take_roles(saved):
    sheet = saved(SHEET.assign(dose=[0.5, 2] * 3, lane="p").to_csv(index=False))
    table = read(DATA, samples=sheet, label="dose", drop="lane")
    assert table.labels.tolist() == [2, 0.5] * 3
    assert (list(table.annotations), table.schema.categorical) == (["donor", "state"], ())
    assert table.groups.tolist() == [0, 1, 2] * 2
    table = read(DATA, samples=sheet, label="none", groups="state", encode="dose")
    assert (table.labels, table.schema.categorical) == (None, ("dose",))
    assert table.groups.tolist() == [0, 0, 1, 0, 1, 1]


@pytest.mark.parametrize("keyword", ["samples", "labels"])
def test_names_that_do_not_match_are_listed(saved, keyword):
    def joined(sheet):
        return read(DATA, **{keyword: saved(sheet.to_csv(index=False))})

    with pytest.raises(InputError, match=r"lacks 1 name of the data: 's2'.*other names are 'z'"):
        joined(SHEET.replace("s2", "z"))
    with pytest.raises(InputError, match="lacks 6 names"):
        joined(SHEET.assign(sample=list("uvwxyz")))
    with pytest.raises(InputError, match="repeats 1 name: 's5'"):
        joined(pd.concat([SHEET, SHEET[:1]]))
    table = joined(pd.concat([SHEET[:1].replace("s5", "z"), SHEET]))
    assert table.labels.tolist() == STATES
    assert [note.facts["names"] for note in table.notes if note.kind == "samples"] == [("z",)]


def test_a_sheet_needs_row_names_to_join():
    with pytest.raises(InputError, match="no row names"):
        read(DATA.to_numpy(), samples=SHEET)


def test_new_rows_need_not_be_in_the_sheet():
    schema = read(DATA, samples=SHEET).schema
    table = read_table(DATA.rename({"s0": "new"}), ReadOptions(samples=SHEET), like=schema)
    assert table.labels.tolist() == [None, *STATES[1:]]


def test_images_are_found_by_their_file_names(tmp_path):
    (tmp_path / "photos").mkdir()
    for i, name in enumerate(NAMES):
        Image.new("L", (2, 2), i).save(tmp_path / "photos" / f"{name}.png")
    for names in (SHEET["sample"], "photos/" + SHEET["sample"] + ".png"):
        table = read(tmp_path / "photos", samples=SHEET.assign(sample=names))
        assert (table.values[:, 0].tolist(), table.labels.tolist()) == ([*range(6)], STATES)


def test_a_series_is_aligned_by_its_index(saved):
    labels = pd.Series(STATES, NAMES, name="state")
    for data in (DATA, DATA.rename_axis("id").reset_index(), saved(DATA.to_csv())):
        table = read(data, labels=labels.sort_values())
        assert (table.label, table.labels.tolist()) == ("state", STATES)
    assert read(DATA, labels=labels.sort_values().to_dict()).labels.tolist() == STATES
    numbered, in_order = DATA.reset_index(drop=True), labels.reset_index(drop=True)
    assert read(numbered, labels=in_order.sort_values()).labels.tolist() == STATES
    assert read(numbered[::-2], labels=in_order).labels.tolist() == STATES[::-2]
    with pytest.raises(InputError, match=r"lacks 1 name.*'s0'"):
        read(DATA, labels=labels.rename({"s0": "z"}))
    # Where one side has no names, order is all there is.
    assert read(DATA, labels=in_order).labels.tolist() == STATES
    assert read(DATA.to_numpy(), labels=labels[::-1]).labels.tolist() == STATES[::-1]
    assert read(DATA, labels=STATES).labels.tolist() == STATES


def test_a_label_from_elsewhere_does_not_stay_among_the_data():
    frame = DATA.assign(sold=[0, 1, 1, 0, 1, 0], state=STATES)
    assert read(frame, labels=frame.sold).features == ("a", "b")
    assert read(frame, labels=frame.a > 0).features == ("a", "b", "sold")
    assert read(frame, labels=frame.state.to_numpy()).schema.categorical == ()
    with pytest.raises(InputError, match="Choose one"):
        read(frame, labels=STATES, label="sold")


def test_labels_follow_their_rows_through_blocks(saved, tmp_path, small_blocks):
    values, labels = np.random.default_rng(0).normal(size=(600, 2)), np.arange(600) % 7
    np.save(tmp_path / "x.npy", values)
    text = saved(pd.DataFrame(values, columns=["a", "b"]).to_csv())
    named = saved(pd.Series(labels, name="y")[::-1].to_csv(), "named.csv")
    for path, given in ((tmp_path / "x.npy", labels), (text, named)):
        stream = open_stream(path, ReadOptions(labels=given))
        pieces = [pickle.loads(pickle.dumps(piece))() for piece in stream.pieces()]
        for tables in (list(stream.blocks()), pieces):
            assert_array_equal(np.concatenate([table.labels for table in tables]), labels)
    assert_array_equal(read(text, labels=labels).labels, labels)
    for count in (599, 601):
        with pytest.raises(InputError, match=f"{count} labels, but .* has 600 rows"):
            read(text, labels=np.arange(count))
