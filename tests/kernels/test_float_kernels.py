"""Small whole numbers make every order of summation exact, so results must match to the bit."""

import numpy as np
import pytest

from eigenlens.kernels import gram as gram_module
from eigenlens.kernels.column_sums import column_sums
from eigenlens.kernels.gram import gram
from eigenlens.kernels.products import add_by_blas, add_by_tiles

LAYOUTS = {
    "C": np.ascontiguousarray,
    "F": np.asfortranarray,
    "reversed": lambda X: X[::-1].copy()[::-1],
    "every other": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "among NaN": lambda X: np.pad(X, 20, constant_values=np.nan)[20:-20, 20:-20],
}


def whole_numbers(shape, dtype, seed=0):
    return np.random.default_rng(seed).integers(-9, 10, shape).astype(dtype)


def assert_gram(X, tile, origin):
    sums, products = gram(lambda: X.__getitem__, *X.shape, 1024, tile, origin)
    shifted = X.astype(np.float64) - (0 if origin is None else origin)
    np.testing.assert_array_equal(sums, shifted.sum(axis=0))
    np.testing.assert_array_equal(products, shifted.T @ shifted)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("given", "word"), [("f8", "f8"), ("f8", "f4"), ("f4", "f4"), ("f4", "f8")]
)
def test_gram_of_ragged_shapes(float_tile, given, word, layout):
    for shape in [(1, 16), (7, 17), (255, 31), (1025, 50), (300, 401), (9001, 97)]:
        X = LAYOUTS[layout](whole_numbers(shape, given) + 1000)
        assert_gram(X, float_tile(word), whole_numbers(shape[1], "f8", seed=1) + 1000)


def test_gram_subtracts_the_origin_before_rounding_to_float32(float_tile):
    assert_gram(whole_numbers((100, 20), "f8") + 1e12, float_tile("f4"), np.full(20, 1e12))


@pytest.mark.parametrize("width", [1101, 1290])
@pytest.mark.parametrize("n_rows", [40, 1030])
def test_gram_in_many_parts_of_one_shared_matrix(float_tile, monkeypatch, n_rows, width):
    monkeypatch.setattr(gram_module, "_MOST_PART_CELLS", 100_000)
    for tile in (None, float_tile("f8")):
        assert_gram(whole_numbers((n_rows, width), "f8"), tile, None)


def test_gram_weighs_the_sums_alone(float_tile):
    X, factors = whole_numbers((3000, 21), "f8"), whole_numbers(3000, "f8")
    for tile in (None, float_tile("f8")):
        sums, products = gram(lambda: X.__getitem__, *X.shape, 1024, tile, row_factors=factors)
        np.testing.assert_array_equal(sums, factors @ X)
        np.testing.assert_array_equal(products, X.T @ X)


@pytest.mark.parametrize("width", [1, 2, 5, 23, 70, 1001])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_product_of_ragged_shapes(float_tile, dtype, width):
    tile = float_tile(dtype, width)
    for n_rows, depth in [(1, 1), (13, 37), (50, 2100)]:
        left, right = whole_numbers((n_rows, depth), dtype), whole_numbers((depth, width), dtype, 1)
        row, matrix = whole_numbers(width, dtype, 2), whole_numbers((n_rows, width), dtype, 3)
        for layout in LAYOUTS.values():
            frame = np.full((n_rows + 2, width + 2), 0.5, dtype)
            add_by_tiles(tile, False, layout(left), layout(right), row, frame[1:-1, 1:-1])
            expected = np.pad(left @ right + row, 1, constant_values=0.5)
            np.testing.assert_array_equal(frame, expected)
        for add in (add_by_blas, lambda *matrices: add_by_tiles(tile, False, *matrices)):
            total = matrix.copy()
            add(left, right, total, total)
            np.testing.assert_array_equal(total, matrix + left @ right)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_skipping_zeros_skips_nothing_else(float_tile, dtype):
    left = whole_numbers((45, 1333), dtype) * (np.random.default_rng(1).random((45, 1333)) < 0.03)
    left[:16], left[20, -1], left[44, 700] = 0, np.nan, 2**-4
    right, base = whole_numbers((1333, 21), dtype), whole_numbers(21, dtype)
    out = np.empty((45, 21), dtype)
    add_by_tiles(float_tile(dtype, 21), True, left, right, base, out)
    np.testing.assert_array_equal(out, left @ right + base)


@pytest.mark.parametrize("shape", [(1, 1), (7, 8), (9, 31), (1000, 100)])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_column_sums(x86, dtype, shape):
    X, origin = LAYOUTS["among NaN"](whole_numbers(shape, dtype)), whole_numbers(shape[1], "f8", 1)
    expected = [(X - origin).sum(axis=0), ((X - origin) ** 2).sum(axis=0)]
    np.testing.assert_array_equal(column_sums(X, origin), expected)
