"""Folders and arrays of images lose nothing silently."""

import struct
import zlib

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from eigenlens.errors import InputError
from eigenlens.io import ReadOptions, read, read_table

PIXELS = np.random.default_rng(1).integers(0, 256, (4, 6, 5), dtype=np.uint8)
ROWS = PIXELS.reshape(4, 30)


@pytest.fixture
def folder(tmp_path, saved):
    def fill(*names, images=PIXELS):
        for name, pixels in zip(names, images, strict=False):
            Image.fromarray(pixels).save(saved(b"", name))
        return tmp_path

    return fill


def test_image_folder(folder, saved):
    names = ["cat/2.png", "cat/10.PNG", "dog/1.bmp", "dog/2.pgm"]
    saved("not an image", "cat/._2.png")
    saved("another kind of image", "cat/3.heic")
    table = read(path := folder(*names))
    assert_array_equal(table.values, ROWS)
    assert (table.row_names.tolist(), table.schema.image_shape) == (names, (6, 5))
    assert table.labels.tolist() == ["cat", "cat", "dog", "dog"]
    assert "3.heic" in (notes := " ".join(table.notes))
    assert "column" not in notes
    for parts in ([path / "cat", path / "dog"], [path / name for name in names]):
        assert read(parts).labels.tolist() == table.labels.tolist()

    Image.new("RGB", (5, 6), (1, 2, 3)).save(path / "dog/3.png")
    assert read(path).values[-1].tolist() == [1, 2, 3] * 30
    Image.new("RGB", (5, 3)).save(path / "dog/3.png")
    with pytest.raises(InputError, match=r"3\.png is 3x5 .* resize='6x5'"):
        read(path)
    assert read(path, resize="6x5").values.shape == (5, 90)


def test_linked_folders_are_followed_but_not_round_a_loop(folder, link):
    path = folder("set/cat/0.png", "set/cat/1.png", "elsewhere/0.png", "elsewhere/1.png")
    link(path / "set/fox", path / "elsewhere")
    link(path / "set/cat/loop", path / "set")
    table = read(path / "set")
    assert_array_equal(table.values, ROWS)
    assert table.labels.tolist() == ["cat", "cat", "fox", "fox"]


@pytest.mark.parametrize(
    ("places", "carried"),
    [
        (["cat/images"] * 2 + ["dog/images"] * 2, []),
        (["all/cat"] * 2 + ["all/dog"] * 2, []),
        (["cat", "cat/more", "dog", "dog"], []),
        (["cat/day1", "cat/day2", "dog/day1", "dog/day2"], ["subfolder"]),
        (["test/cat", "test/cat", "train/dog", "train/dog"], ["split"]),
    ],
)
def test_classes_at_any_depth(folder, places, carried):
    table = read(folder(*(f"{place}/{i}.png" for i, place in enumerate(places))))
    assert table.labels.tolist() == ["cat", "cat", "dog", "dog"]
    assert (list(table.annotations), table.schema.categorical) == (carried, ())


def test_sixteen_bits(folder):
    deep = PIXELS.astype(np.uint16) * 256 + 7
    path = folder("a/0.png", "a/1.tif", "a/2.pgm", images=deep)
    table = read(path)
    assert_array_equal(table.values, deep[:3].reshape(3, 30))

    folder("b/0.png")
    assert_allclose(read(path).values, np.vstack([table.values / 257, ROWS[0]]))
    assert_array_equal(read_table(path / "b", like=table.schema).values, ROWS[:1] * 257.0)
    folder("b/1.tif", images=PIXELS.astype(np.float32))
    with pytest.raises(InputError, match=r"1\.tif have no fixed range"):
        read(path)


def test_sixteen_bit_colour_keeps_its_low_bytes(saved):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + zlib.crc32(kind + data).to_bytes(4)

    pixels = np.random.default_rng(0).integers(0, 4096, (2, 5, 3)).astype(">u2")
    header = chunk(b"IHDR", struct.pack(">2I5B", 5, 2, 16, 2, 0, 0, 0))
    data = chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels)))
    path = saved(b"\x89PNG\r\n\x1a\n" + header + data + chunk(b"IEND", b""), "0.png")
    assert_array_equal(read(path.parent).values, pixels.reshape(1, 30))


@pytest.mark.parametrize("suffix", ["tif", "gif", "png"])
def test_each_frame_is_a_row(tmp_path, small_blocks, suffix):
    first, *rest = map(Image.fromarray, np.tile(PIXELS, (5, 1, 1)))
    first.save(path := tmp_path / f"stack.{suffix}", save_all=True, append_images=rest)
    for source in (tmp_path, path):
        table = read(source)
        assert_array_equal(table.values, np.tile(ROWS, (5, 1)))
        assert table.row_names[1] == f"stack.{suffix}#2"


def test_photographs_are_shrunk_and_so_are_new_ones(tmp_path, saved):
    photograph = Image.new("RGB", (1200, 900), (200, 40, 90))
    photograph.paste((0, 0, 0), (0, 0, 600, 900))
    turned = Image.Exif()
    turned[0x0112] = 8  # to be shown a quarter turn to the left
    photograph.save(saved(b"", "a/0.jpg"))
    photograph.save(saved(b"", "a/1.jpg"))
    photograph.rotate(-90, expand=True).save(saved(b"", "a/2.jpg"), exif=turned)
    table = read(tmp_path / "a")
    assert table.schema.image_shape == (96, 128, 3)
    assert any("shrunk to 96x128" in note for note in table.notes)
    pictures = table.values.reshape(3, 96, 128, 3)
    assert_allclose(pictures[:, :, :60], 0, atol=3)
    assert_allclose(pictures[:, :, 68:] - np.array([200, 40, 90]), 0, atol=3)

    small = read(tmp_path / "a", resize="6x8")
    photograph.convert("L").resize((40, 30)).save(saved(b"", "new.png"))
    new = read_table(tmp_path / "new.png", ReadOptions(), like=small.schema)
    assert new.values.reshape(6, 8, 3)[3, [0, 7]].tolist() == [[0, 0, 0], [94, 94, 94]]
    with pytest.raises(InputError, match="is one image"):
        read(tmp_path / "new.png")


def test_arrays_of_images(tmp_path):
    colour = np.random.default_rng(0).integers(0, 256, (7, 6, 5, 3), dtype=np.uint8)
    np.save(tmp_path / "x.npy", first := colour.transpose(0, 3, 1, 2))
    for source in (colour, first, tmp_path / "x.npy"):
        table = read(source)
        assert table.schema.image_shape == (6, 5, 3)
        assert_array_equal(table.values, colour.reshape(7, -1))
        assert_allclose(read(source, resize="1x1").values, colour.mean(axis=(1, 2)), atol=15)
    assert read(PIXELS[:, None]).schema.image_shape == (6, 5)

    flat = first.reshape(7, -1)  # as a model of these values, in their own order, expects them
    assert_array_equal(read_table(first, like=read(flat).schema).values, flat)
    with pytest.raises(InputError, match="is for images"):
        read(flat, resize="2x2")
