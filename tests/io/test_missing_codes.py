"""A number such as -999 is a gap where the data bears that out, and nowhere else."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from eigenlens.errors import InputError
from eigenlens.io import open_stream, read, read_table

RANDOM = np.random.default_rng(0)
LEVELS = RANDOM.normal(60, 5, (300, 3)).round(1)
RATINGS = RANDOM.integers(1, 6, (300, 3))
INCOMES = RANDOM.lognormal(10, 1, (300, 3)).round()


def with_code(values, code, rows=slice(5, 9), columns=slice(0, 2)):
    values = values.astype(np.result_type(values, code))
    values[rows, columns] = code
    return values


def frame(values):
    return pd.DataFrame(values, columns=list("abc"))


@pytest.mark.parametrize(
    ("values", "code"),
    [
        *[(LEVELS, code) for code in (-200, -999, -999.25, -1000, 9999, -32768, 9.96921e36)],
        (LEVELS.astype(np.float32), -99.9),
        (RATINGS, -9),
        (RATINGS.astype(np.uint8), 99),
        (INCOMES, -999),
    ],
)
def test_codes_become_gaps(saved, values, code):
    given = with_code(values, code)
    for source in (given, saved(frame(given).to_csv(index=False))):
        table = read(source)
        assert_array_equal(np.isnan(table.values), given == code)
        assert [note.kind for note in table.notes] == ["missing code"]
        assert not np.isnan(read(source, missing_codes="none").values).any()
    assert not np.isnan(given).any()


@pytest.mark.parametrize(
    "values",
    [
        with_code(LEVELS, -999, 5, 0),  # once
        with_code(RANDOM.normal(0, 400, (300, 3)).round(), -999),
        with_code(LEVELS, 99),
        with_code(LEVELS, 0),
        with_code(LEVELS, 1000),
        with_code(LEVELS, -100, slice(0, 150)),  # a lost stake
        with_code(LEVELS, -500, columns=0),  # a refund
        with_code(np.zeros((300, 3)), 999),  # a flag
        RANDOM.choice([0, 1, 10, 100, 1000], (300, 3)),  # doses
        RANDOM.choice([19, 49, 199, 999], (300, 3)),  # prices
        RANDOM.choice([-300, -200, -100, 0, 10], (300, 3)),
        RANDOM.choice([-9, -8, -7, -6, -5], (300, 3)),
        RANDOM.negative_binomial(0.1, 0.01, (20, 3000)),
    ],
)
def test_extreme_values_are_data(values):
    assert_array_equal(read(values).values, values)


def test_a_code_is_a_gap_only_outside_a_columns_range():
    data = frame(with_code(RATINGS, 99)).assign(score=np.arange(300) % 101, label=[1, 2, 99] * 100)
    table = read(data)
    assert np.isnan(table.values).sum(axis=0).tolist() == [4, 4, 0, 0]
    assert_array_equal(table.labels, data.label)
    for new in (pd.DataFrame(99, [0], data.columns), np.full((1, 4), 99.0)):
        assert_array_equal(read_table(new, like=table.schema).values, [[np.nan] * 3 + [99]])


def test_a_label_can_be_missing_by_code():
    table = read(frame(with_code(LEVELS, -999)), label="a")
    assert np.flatnonzero(np.isnan(table.labels)).tolist() == [5, 6, 7, 8]


def test_codes_that_are_given():
    values = np.array([[1.0, 0], [-1, 7]])
    assert_array_equal(read(values, missing_codes=[-1, "7"]).values, [[1, 0], [np.nan, np.nan]])
    table = read(sparse.csr_array(values), missing_codes=-1)
    assert_array_equal(table.values.toarray(), [[1, 0], [np.nan, 7]])
    with pytest.raises(InputError, match="takes numbers, or none, not 'n/a'"):
        read(values, missing_codes="n/a")


@pytest.mark.parametrize("rows", [[3, 299], [200, 299], [150, 151]])
@pytest.mark.parametrize("n_files", [1, 3])
def test_codes_are_settled_for_the_whole_input(saved, small_blocks, rows, n_files):
    values = with_code(LEVELS, -999, rows, 0)
    parts = enumerate(np.split(values, n_files))
    paths = [saved(frame(part).to_csv(index=False), f"{i}.csv") for i, part in parts]
    expected = np.where(values == -999, np.nan, values)
    table = read(paths)
    assert_array_equal(table.values, expected)
    stream = open_stream(paths)
    assert_array_equal(np.concatenate([block.values for block in stream.blocks()]), expected)
    assert stream.head.schema == table.schema
    assert table.schema.missing_codes[0].value == -999
    pieces = open_stream(paths).pieces()
    assert_array_equal(np.concatenate([piece().values for piece in pieces]), expected)


def test_later_rows_can_show_that_it_is_no_code(saved, small_blocks):
    values = np.r_[with_code(LEVELS, 999), LEVELS * 20]
    assert_array_equal(
        read(saved(frame(values.round(1)).to_csv(index=False))).values, values.round(1)
    )
