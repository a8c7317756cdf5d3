"""One table has one meaning, however it is cut into files and blocks, and whoever reads them."""

import io
import operator
import pickle
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from eigenlens.errors import InputError
from eigenlens.io import open_stream, read, read_table
from eigenlens.io.assembly import concatenated
from eigenlens.io.formats import delimited
from eigenlens.io.text import chunks, typed_sheet


def shrink(patch, chunk_bytes=400):
    """Make blocks and the sample short, so that a small table has late rows."""
    patch.setattr(chunks, "CHUNK_BYTES", chunk_bytes)
    patch.setattr(delimited, "_SAMPLE_LEAST_ROWS", 12)
    for module in (delimited, typed_sheet):
        patch.setattr(module, "SAMPLE_CELLS", 48)


def as_workers_do(source):
    """Each piece in a copy of its own, and the last one first."""
    copies = [pickle.loads(pickle.dumps(piece)) for piece in open_stream(source).pieces()]
    tables = [piece() for piece in reversed(copies)]
    return concatenated(table for table in reversed(tables) if table.n_rows)


@st.composite
def tables(draw):
    """The header, the lines, and the values, labels and names that they stand for."""
    n = draw(st.integers(20, 70))
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    late = st.integers(4, n - 2)
    separator, decimal = draw(st.sampled_from([",.", ";,", "\t,", ";."]))
    values = rng.integers(1, 900, (n, 3)).astype(float)
    values[draw(late) :: 7, 0] += 0.25  # the only proof of the decimal mark
    if separator != ",":
        values[draw(late), 1] = 1500
    unit, empty = draw(st.sampled_from(["", " kg"])), draw(st.sampled_from([0, 16]))
    values[:empty, 2] = np.nan
    labels = [["1.1", "1.2"][i % 2].replace(".", decimal) for i in range(n)]
    labels[draw(late)] = draw(st.sampled_from([f"1{decimal}10", labels[0]]))
    names = [f"r{i}" for i in range(n)]
    names[draw(late)] = draw(st.sampled_from(["two\nlines\n" * 3 + "end", "Total", "Café"]))

    def line(name, label, row):
        cells = [f"{x:,.10g}" if separator != "," else f"{x:.10g}" for x in row]
        cells = [c.translate(str.maketrans(",.", ".,")) if decimal == "," else c for c in cells]
        cells[2] = "" if np.isnan(row[2]) else cells[2] + unit
        return separator.join([f'"{name}"' if "\n" in name else name, label, *cells]) + "\n"

    lines = list(map(line, names, labels, values))
    if draw(st.booleans()):
        lines[-1] += line("Sum", "", np.nansum(values, axis=0))
    if draw(st.booleans()):
        lines[-1] += "Source: our lab" + separator * 4 + "\n"
    return separator.join(["id", "label", "a", "b", "c"]) + "\n", lines, values, labels, names


@settings(max_examples=30)
@given(tables(), st.sets(st.integers(1, 19), max_size=3), st.sampled_from([300, 700, 10**6]))
def test_any_split_reads_as_the_whole(tmp_path_factory, table, cuts, chunk_bytes):
    header, lines, values, labels, names = table
    folder, cuts = tmp_path_factory.mktemp("split"), sorted(3 * cut % len(lines) for cut in cuts)
    parts = [lines[start:stop] for start, stop in zip([0, *cuts], [*cuts, None], strict=True)]
    paths = [folder / f"{i}.csv" for i in range(len(parts) + 1)]
    for path, part in zip(paths, [lines, *parts], strict=True):
        path.write_bytes((header + "".join(part)).encode())
    found = [read(paths[0]), read(paths[1:])]
    with pytest.MonkeyPatch.context() as patch:
        shrink(patch, chunk_bytes)
        found += [read(paths[1:]), as_workers_do(paths[1:])]
    for each in found:
        assert_array_equal(each.values, values)
        assert each.row_names.tolist() == names
        assert len(set(each.labels.tolist())) == len(set(labels))
        spelt = [str(label).replace(",", ".") for label in each.labels.tolist()]
        assert spelt == [label.replace(",", ".") for label in labels]


@pytest.mark.parametrize("order", [1, -1])
def test_any_file_can_show_the_decimal_mark(saved, order):
    clear, unclear = saved("a;b\n1.234,5;2,5\n980;1\n", "a.csv"), saved("a;b\n1.500;2\n", "b.csv")
    found = read([clear, unclear][::order]).values[:, 0]
    assert sorted(found) == [980, 1234.5, 1500]


def test_points_between_semicolons_with_no_proof(saved):
    with pytest.raises(InputError, match=r"'1\.500' may mark decimals or thousands"):
        read(saved("a;b\n1.500;2\n980;3\n"))
    table = read(saved("a;b\n1.500;2\n2.125;3\n"))
    assert table.values[:, 0].tolist() == [1.5, 2.125]
    assert "decimal" in {note.kind for note in table.notes}


def test_a_file_that_proves_another_decimal_mark_keeps_it(saved):
    paths = [saved("a;b\n1,5;2\n3;4\n", "a.csv"), saved("a,b\n2.5,1.125\n", "b.csv")]
    assert read(paths).values.tolist() == [[1.5, 2], [3, 4], [2.5, 1.125]]


@pytest.mark.parametrize("late", ["5000 g", "5000"])
@pytest.mark.parametrize("start", ["{} kg", ""])
def test_a_unit_that_changes_is_refused(saved, monkeypatch, start, late):
    shrink(monkeypatch)
    first = "".join(f"{start.format(i)},1,2\n" for i in range(80))
    first += "".join(f"{i}.5 kg,2,1\n" for i in range(80))
    rest = f"{late},3,3\n" * 80
    files = [saved("m,b,c\n" + first, "a.csv"), saved("m,b,c\n" + rest, "b.csv")]
    for source in (saved("m,b,c\n" + first + rest), files):
        for reader in (read, as_workers_do):
            with pytest.raises(InputError, match="is not in the unit"):
                reader(source)


def test_a_unit_that_only_a_later_file_shows(saved, monkeypatch):
    shrink(monkeypatch)
    files = [saved("m,b,c\n" + ",1,2\n" * 30, "a.csv"), saved("m,b,c\n5 kg,1,2\n", "b.csv")]
    assert read(files).values[-1].tolist() == [5, 1, 2]


def test_new_data_is_written_as_the_training_data_was(saved):
    schema = read(saved("m;b\n5,5 kg;2\n6 kg;3\n")).schema
    assert read_table(saved("m;b\n7;1.500\n"), like=schema).values.tolist() == [[7, 1500]]
    with pytest.raises(InputError, match="'5000 g' is not in the unit"):
        read_table(saved("m;b\n5000 g;2\n"), like=schema)


def test_a_total_is_judged_against_all_rows(saved, monkeypatch):
    shrink(monkeypatch, 2_000)
    X = (np.random.default_rng(0).normal(size=(600, 3)) + np.linspace(-1, 3, 600)[:, None]).round(2)

    def text(values, total):
        rows = [*((f"r{i}", *row) for i, row in enumerate(values)), ("Total", *total.round(2))]
        return "id,a,b,c\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)

    whole = saved(text(X, X.sum(0)))
    each = [saved(text(part, part.sum(0)), f"{i}.csv") for i, part in enumerate(np.split(X, 2))]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(whole.read_bytes())))
    for table in (read(whole), read("-"), read(each), as_workers_do(whole), as_workers_do(each)):
        assert_array_equal(table.values, X)
    assert read(saved(text(X, X.sum(0) * 3))).n_rows == 601


def test_a_table_of_numbers_is_read_in_one_pass(saved, monkeypatch):
    shrink(monkeypatch)
    passes, real = [], chunks.chunks
    monkeypatch.setattr(chunks, "chunks", lambda *given: passes.append(1) or real(*given))
    path = saved("label,a,b\n" + "1,0,255\n2,17,3\n" * 200)
    assert read(path).values.dtype == np.uint8
    as_workers_do(path)
    assert len(passes) == 2  # and the second only opens it


def test_late_cells_of_many_lines_on_dask(saved, monkeypatch):
    dask = pytest.importorskip("dask")
    shrink(monkeypatch)
    X = np.random.default_rng(0).normal(size=(120, 2))
    notes = ["plain"] * 60 + ['"one\n2,3,4\nthree"'] * 60
    path = saved(
        "a,b,note\n" + "".join(f"{a},{b},{c}\n" for (a, b), c in zip(X, notes, strict=True))
    )
    tasks = [dask.delayed(operator.call)(piece) for piece in open_stream(path).pieces()]
    tables = dask.compute(*tasks, scheduler="threads")
    assert_allclose(np.concatenate([table.values for table in tables]), X)


def test_an_encoding_is_chosen_once(saved, monkeypatch):
    import charset_normalizer

    shrink(monkeypatch)
    calls, real = [], charset_normalizer.from_bytes
    monkeypatch.setattr(
        charset_normalizer, "from_bytes", lambda *a, **k: calls.append(1) or real(*a, **k)
    )
    # The last name is valid UTF-8 too.
    text = "label,a\n" + "x,1\n" * 200 + "Café,2\n" * 200 + "x,1\n" * 200 + "Ã©,3\n"
    table = read(saved(text.encode("cp1252")))
    assert (table.labels[[200, -1]].tolist(), len(calls)) == (["Café", "Ã©"], 1)
    assert [note.facts["encoding"] for note in table.notes if note.kind == "encoding"] == ["cp1252"]
    for shift in range(4):  # a block may end inside a character
        path = saved("label,a" + " " * shift + "\n" + "長さ😀,1\nx,2\n" * 100)
        assert read(path).labels[-2] == "長さ😀"
