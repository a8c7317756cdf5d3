"""ARFF, libsvm, GEO series matrices, GCT and word vectors."""

import gzip

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from eigenlens.errors import InputError
from eigenlens.io import read, read_table
from eigenlens.io.text.grid import Grid

ARFF = """\
@RELATION 'a toy'
@attribute 'petal width' REAL
@attribute count integer [0, 9]
@attribute note string
@attribute day date "yyyy-MM-dd"
@attribute site{1,2}
@attribute class {on, 'très off'}
@data
0.5,2,plain,2024-01-31,1,on
% half way
?, 3.5, 'a, b', 2024-02-01, 2, 'très off'
{0 1.25, 2 x, 3 2024-02-02}
%
"""


@pytest.mark.parametrize("top", ["", "% about the data\n" * 200])
def test_arff(saved, top):
    table = read(saved((top + ARFF).replace("\n", "\r\n"), "toy.arff"))
    assert table.features == ("petal width", "count")
    assert_array_equal(table.values, [[0.5, 2], [np.nan, 3.5], [1.25, 0]])
    assert table.labels.tolist() == ["on", "très off", "on"]


def test_a_fault_in_arff_names_its_line(saved):
    with pytest.raises(InputError, match="line 9"):
        read(saved(ARFF.replace("0.5,2,", "0.5,2,7,"), "toy.arff"))


def test_libsvm(saved):
    table = read(saved("+1 1:0.5 3:2\n-1 2:-1.5 4:1e2 # why\n+1 qid:3 1:7\n"))
    assert table.values.toarray().tolist() == [[0.5, 0, 2, 0], [0, -1.5, 0, 100], [7, 0, 0, 0]]
    assert table.labels.tolist() == [1, -1, 1]
    narrow = read_table(saved("1 2:5\n-1 3:1\n"), like=table.schema)
    assert narrow.values.toarray().tolist() == [[0, 5, 0, 0], [0, 0, 1, 0]]
    with pytest.raises(InputError, match="rising order"):
        read(saved("1 3:1 2:5\n"))


def test_libsvm_counted_from_zero(saved):
    schema = read(saved("1 0:4 2:1\n0 1:3\n")).schema
    assert read_table(saved("1 1:5\n"), like=schema).values.toarray().tolist() == [[0, 5, 0]]


GENES = "1007\t6.5\t7.25\t8\t5\n1053\t5.5\tnull\t4\t6\n117\t1\t2\t3.5\t9\n"
SAMPLES = [[6.5, 5.5, 1], [7.25, np.nan, 2], [8, 4, 3.5], [5, 6, 9]]
GEO = f"""\
!Series_title\t"The "best" study, in 5" pots"

!Sample_title\t"one"\t"two"\t"three"\t"four"
!Sample_taxid_ch1\t"1"\t"1"\t"1"\t"1"
!Sample_characteristics_ch1\t"tissue: leaf"\t"tissue: leaf"\t"soil: dry"\t"tissue: root"
!Sample_characteristics_ch1\t"soil: wet"\t"soil: dry"\t"tissue: root"\t""
!series_matrix_table_begin
"ID_REF"\t"s1"\t"s2"\t"s3"\t"s4"
{GENES}!series_matrix_table_end
"""


def check_expression(table):
    assert_array_equal(table.values, SAMPLES)
    assert table.features == ("1007", "1053", "117")
    assert table.row_names.tolist() == ["s1", "s2", "s3", "s4"]
    assert table.schema.variables == "expression"
    return {table.label: table.labels, **table.annotations}


def test_geo_series_matrix(saved):
    columns = check_expression(read(saved(gzip.compress(GEO.encode()))))
    assert columns["tissue"].tolist() == ["leaf", "leaf", "root", "root"]
    assert columns["soil"].tolist() == ["wet", "dry", "dry", None]
    assert read(saved(GEO), transpose=False).values.shape == (3, 4)
    with pytest.raises(InputError, match="supplementary"):
        read(saved(GEO.replace(GENES, "")))


def test_gct(saved):
    rows = "".join(
        line.replace("\t", f"\t{900 + i}\t", 1) for i, line in enumerate(GENES.splitlines(True))
    )
    header = "Name\tentrez\ts1\ts2\ts3\ts4\n"
    check_expression(read(saved(f"#1.2\n3\t4\n{header}{rows}")))
    about = "dose\tna\t1\t10\t1\t10\nplate\tna\tp\tp\tq\tna\n"
    columns = check_expression(read(saved(f"#1.3\n3\t4\t1\t2\n{header}{about}{rows}")))
    assert columns["plate"].tolist() == ["p", "p", "q", None]
    assert list(map(int, columns["dose"])) == [1, 10, 1, 10]
    with pytest.raises(InputError, match="should name 5 samples"):
        read(saved(f"#1.2\n3\t5\n{header}{rows}"))


@pytest.mark.parametrize(("top", "width", "end"), [("12 4\n", 4, " \n"), ("", 50, "\n")])
def test_word_vectors(saved, monkeypatch, top, width, end):
    words = ["the", ",", '"', "name", '"yew', "#", "total", 'end"', "NA", "1984", "a\u00a0b", "!"]
    X = np.random.default_rng(0).normal(size=(12, width)).round(4)
    rows = (" ".join([word, *map(str, row)]) + end for word, row in zip(words, X, strict=True))
    path = saved(top + "".join(rows), "words.vec")
    monkeypatch.delattr(Grid, "read")  # these files are large, so they must take the quick way
    table = read(path)
    assert_array_equal(table.values, X)
    assert (table.row_names.tolist(), table.schema.variables) == (words, "vector")
