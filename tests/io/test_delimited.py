"""Text as people save it gives the clean file's numbers, or a message that names the cause."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from eigenlens.errors import InputError
from eigenlens.io import read

CLEAN = "name,a,b,c\nAnn,1.5,-2,1200\nBob,2.25,4,35\nCy,0.5,7,2400.5\nDi,3,1,8\n"
VALUES = [[1.5, -2, 1200], [2.25, 4, 35], [0.5, 7, 2400.5], [3, 1, 8]]
SEMICOLONS = CLEAN.replace(",", ";")
HEADER, _, BODY = CLEAN.partition("\n")

SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": CLEAN.replace(",", "   ").replace("\n", " \n  "),
    "doubled tabs": CLEAN.replace(",", "\t").replace("\t7", "\t\t7"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "decimal commas and spaces": CLEAN.replace(",", " ").replace(".", ","),
    "quoted decimal commas": '"'
    + CLEAN[:-1].replace(",", '","').replace(".", ",").replace("\n", '"\n"')
    + '"',
    "thousands points": SEMICOLONS.replace(".", ",")
    .replace("1200", "1.200")
    .replace("2400", "2.400"),
    "thousands commas": CLEAN.replace("1200", '"1,200"').replace("2400.5", '"2,400.5"'),
    "thousands spaces": CLEAN.replace("1200", "1\u00a0200"),
    "units": f"{HEADER}\nAnn,$1.5,-2%,1200 kg\nBob,$2.25,4%,35 kg\n"
    "Cy,$.5,7%,2400.5 kg\nDi,$3,1%,8 kg",
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "accountant's minus": CLEAN.replace("-2", "(2)"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "cr cr lf": CLEAN.replace("\n", "\r\r\n"),
    "padded": CLEAN.replace(",", " , "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in the header": f"{HEADER},\n{BODY}",
    "trailing separator in the rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "trailing separator in one row": CLEAN.replace("35\n", "35,\n"),
    "empty first column": "," + CLEAN[:-1].replace("\n", "\n,"),
    "blank lines": "\n" + CLEAN.replace("35\n", "35\n\n  \n,,,\n") + "\n\n",
    "title": "Results, spring 2024\n\n" + CLEAN,
    "padded title": "Results,,,\n,,,\n" + CLEAN,
    "export details": "Exported,2024-01-31\nRows,4\n\n" + CLEAN,
    "comments": "# made by hand\n" + CLEAN.replace("35\n", "35\n# second day\n"),
    "separator hint": "sep=;\n" + SEMICOLONS,
    "groups above": ",size,size,other\n" + CLEAN,
    "units below": f"{HEADER}\n,kg,(m),\n{BODY}",
    "header one short": CLEAN.removeprefix("name,"),
    "header repeated": CLEAN.replace("35\n", f"35\n{HEADER}\n"),
    "totals": CLEAN + "Total,7.25,10,3643.5\n",
    "mean and total": CLEAN + "Mean,1.81,2.5,911\nSum,7.25,10,3643.5\n",
    "dashes below": f"{HEADER}\n,-,-,-\n{BODY}",
    "title of as many cells": "Survey,spring,north,final\n\n" + CLEAN,
    "title above spaces": "Results of the spring survey\n" + CLEAN.replace(",", " "),
    "comment above spaces": "# in spring again\n" + CLEAN.replace(",", " "),
    "footnote": CLEAN + "\nSource: our lab, in spring\nAll by hand\n",
    "code fence": f"```csv\n{CLEAN}```\n",
}


@pytest.mark.parametrize("form", SAME)
def test_same_table(saved, form):
    table = read(saved(SAME[form]))
    assert_array_equal(table.values, VALUES)
    assert table.features == ("a", "b", "c")
    assert table.row_names.tolist() == ["Ann", "Bob", "Cy", "Di"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32"])
@pytest.mark.parametrize(
    "name", ["Café", "Größe", "µg/m²", "€", "Åse Muñoz", "2×2 ±1", "“a” – b", "é"]
)
def test_encodings(saved, encoding, name):
    assert read(saved(f"{name};b\r\n1;2\r\n3;5\r\n".encode(encoding))).features == (name, "b")


def test_another_encoding_is_an_option(saved):
    path = saved("身長,体重\n1,2\n3,5\n".encode("shift-jis"))
    assert read(path, encoding="shift-jis").features == ("身長", "体重")
    with pytest.raises(InputError, match="encoding="):
        read(saved(CLEAN.encode("utf-16-le")))


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(f"{name}.csv", content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "pack", [gzip.compress, bz2.compress, lzma.compress, lambda b: zipped(a=b)]
)
def test_packed(saved, pack):
    packed = pack(CLEAN.encode())
    assert_array_equal(read(saved(packed)).values, VALUES)
    with pytest.raises(InputError, match="cut off"):
        read(saved(packed[:-30]))


def test_zip_of_several_files(saved):
    path = saved(zipped(test="a,b\n1,2\n", train=CLEAN))
    assert read(path).n_rows == 4
    assert read(path, sheet="test.csv").n_rows == 1
    with pytest.raises(InputError, match="sheet="):
        read(saved(zipped(one=CLEAN, two=CLEAN)))


@pytest.mark.parametrize("gap", ["", "NA", "n/a", "NaN", "null", "?", "-", ".", "#N/A", " NA "])
def test_gaps(saved, gap):
    table = read(saved(CLEAN.replace(",4,", f",{gap},").replace(",8\n", f",{gap}\n")))
    assert np.argwhere(np.isnan(table.values)).tolist() == [[1, 1], [3, 2]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        (HEADER, "no rows"),
        ("a,b\nx,y\nz,w\n", "no column of numbers"),
        (CLEAN.replace(",4,", ",four,"), "line 3, column 'b': 'four' is not a number"),
        (CLEAN.replace("1.5", "oops"), "line 2, column 'a': 'oops'"),
        ("a,b\n1,oops\n2,3\n", "line 2, column 'b': 'oops'"),
        ("1.5,oops,3\n2.5,3,4\n1.2,2,5\n", "line 1 .*header=.*column 'x2': 'oops'"),
        (CLEAN.replace(",4,", ",<4,"), "line 3, column 'b'"),
        (CLEAN.replace(",4,", ",4 kg,"), "line 3, column 'b': '4 kg' is not in the unit"),
        (CLEAN.replace(",4,", ",-inf,"), "line 3, column 'b': the value is infinite"),
        (CLEAN.replace(",4,", ",1e999,"), "line 3, column 'b': the value is infinite"),
        (CLEAN.replace(",4,", ","), "line 3 has 3 cells"),
        (CLEAN.replace(",4,", ",4,4,"), "line 3 has 5 cells"),
        (CLEAN.replace(",-2,", ",-2,4,"), "line 2 has 5 cells"),
        (CLEAN.replace(",-2,", ","), "line 2 has 3 cells"),
        (CLEAN.replace("Cy,", "\nSecond day\nCy,"), "line 5 has 1 cell"),
        ("a,b\n12%,1\n0.5,2\n13%,1\n", "line 3, column 'a': '0.5' is not in the unit"),
        ("drug,0.1,1,10,100\nA,95.1,80.2,40.5,3.3\nB,99,91.5,70.1,22\n", "header="),
        ("a,b\n" + "1,2\n" * 20_000 + '3,"456', "line 20002: a quote is not closed"),
        ('a,b,n\n1,2,x\n3,4,"\n', "line 3: a quote is not closed"),
        (CLEAN[:-3], "line 5 has 3 cells"),
        (CLEAN[:-1] + ",9\n", "line 5 has 5 cells"),
        ("a,b\n1,2\n3\n", "line 3 has 1 cell"),
        ("a,b\n1,2\n3,4,5\n", "line 3 has 3 cells"),
        ("1,2\n3,4,5\n6,1,8\n9,2,2\n", "line 1 .*has 2 cells"),
        ("1,2\n3,4,5,1\n6,1,8,1\n9,2,2,0\n", "line 1 .*has 2 cells"),
        ("a,b\n1,2,3\n1,5,6\n1,2,2\n", "header has 2 names"),
        (";100m;400m;Poids;Hauteur", "no rows"),
        (CLEAN.replace("1.5,-2,1200", "ND,ND,ND"), "line 2, column 'a': 'ND'"),
        (CLEAN.replace("Bob", '"Bob'), "line 3: a quote is not closed"),
        (SEMICOLONS.replace("2.25", "2,25"), "line 3, column 'a'.*decimal="),
        ("a\tb\n1,234\t5\n2,345\t6\n", "decimals or thousands.*decimal="),
        ("0,1,2\n5,1,4\n0,3,2\n1,1,7\n", "column names or data.*header="),
        ('{"a": [1, 2]}', "JSON"),
        (bytes(range(256)) * 4, "not text"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_input_names_its_place(saved, text, message):
    with pytest.raises(InputError, match=message):
        read(saved(text))


def test_options_settle_what_is_ambiguous(saved):
    path = saved("a\tb\n1,234\t5\n2,345\t6\n")
    assert read(path, decimal="comma").values[0, 0] == 1.234
    assert read(path, decimal="point").values[0, 0] == 1234
    path = saved("0,1,2\n5,1,4\n0,3,2\n1,1,7\n")
    assert (read(path, header="yes").n_rows, read(path, header="no").n_rows) == (3, 4)
    assert read(saved("p:q\nr:s\n1:2\n3:5\n"), header=2, separator=":").features == ("r", "s")


@pytest.mark.parametrize(
    ("first", "is_header"),
    [
        ("0,1,2,3", True),
        ("2019,2020,2021,2022", True),
        ("400.5,402.5,404.5,406.5", True),
        ("0,2,8,24", True),
        ("9104,311,77012,5120", True),
        ("400,402,404,y", True),
        ("# a,b,c,d", True),
        ("0.1,0.2,0.3,0.4", False),
        ("0,0,0,0", False),
        ("0.3,NA,,0.9", False),
        ("NA,NA,0.5,NA", False),
        ("95.2,0.3,0.5,0.1", False),
    ],
)
def test_first_row(saved, first, is_header):
    rows = np.random.default_rng(0).random((12, 4)).round(3)
    table = read(saved("\n".join([first, *(",".join(map(str, row)) for row in rows)])))
    assert (table.schema.named, table.n_rows) == (is_header, 13 - is_header)


@pytest.mark.parametrize(
    ("text", "is_header"),
    [
        ("1,2,3\n4,5,6\n7,8,10\n", False),
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n6.3,3.3,virginica\n", False),
        ("Ann,5,3\nBob,4,3\nCy,6,1\n", False),
        ("country,1990,2000\nChad,5,3\nPeru,4,3\n", True),
        ("land,1990,2000,2010\nChad,5,3,1\nPeru,4,3,2\n", True),
        ("land,2019,2020\nChad,5,3\nPeru,4,3\n", True),
        ("0,1\n" + "0.5,1.5\n-0.2,0.7\n" * 3, True),
        ("Art,1,2,3\n" + "u,2,1,3\nv,1,3,3\n" * 5, True),
        (",1,2,3\nChad,5,3,1\nPeru,4,3,2\n", True),
        (",0,1\n0,5,3\n1,4,3\n2,0,1\n", True),
    ],
)
def test_first_row_of_a_small_table(saved, text, is_header):
    table = read(saved(text))
    assert (table.schema.named, table.n_rows) == (is_header, text.count("\n") - is_header)


def test_savetxt(tmp_path):
    X = np.random.default_rng(0).normal(size=(9, 3))
    for header, features in [("", ("x1", "x2", "x3")), ("p q r", ("p", "q", "r"))]:
        np.savetxt(tmp_path / "x.txt", X, header=header)
        table = read(tmp_path / "x.txt")
        assert table.features == features
        assert_array_equal(table.values, X)


@pytest.mark.parametrize(
    ("last", "value"), [("2.5", 2.5), ("2,5", 2.5), ("70000", 7e4), ("-1", -1)]
)
def test_a_late_value_is_not_lost_to_a_narrow_type(saved, small_blocks, last, value):
    values = read(saved("a;b\n" + "1;2\n3;4\n" * 2000 + f"5;{last}\n")).values
    assert values.shape == (4001, 2)
    assert values[-1].tolist() == [5, value]


def test_a_late_accent_in_windows_text(saved, small_blocks):
    text = "label,a\n" + "x,1\ny,2\n" * 2000 + "Café,3\n"
    for encoding in ("cp1252", "utf-16"):
        assert read(saved(text.encode(encoding))).labels[-1] == "Café"


def test_a_cell_that_starts_with_a_line_break(saved):
    assert read(saved('a,b,id\n1,2,"\nx"\n3,5,"y"""\n')).row_names.tolist() == ["x", 'y"']


def test_very_wide(saved):
    X = np.random.default_rng(0).integers(-9, 900, (5, 20_000))
    lines = [[f"g{i}" for i in range(20_000)], *X.tolist()]
    assert_array_equal(read(saved("\n".join(",".join(map(str, x)) for x in lines))).values, X)


@given(
    rows=st.lists(
        st.tuples(
            st.text('ab ,;"\né', max_size=6),
            st.floats(allow_infinity=False),
            st.integers(0, 300),
        ),
        min_size=2,
        max_size=30,
    ),
    separator=st.sampled_from(",;\t"),
    line_end=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
)
def test_reads_what_the_csv_module_writes(tmp_path_factory, rows, separator, line_end, quoting):
    path = tmp_path_factory.mktemp("csv") / "x.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, delimiter=separator, lineterminator=line_end, quoting=quoting)
        writer.writerows([("id", "a", "b"), *((f"r{text}r", a, b) for text, a, b in rows)])
    table = read(path, missing_codes="none")  # a repeated 1e20 would be taken for one
    assert_array_equal(table.values, [row[1:] for row in rows])
    assert table.row_names.tolist() == [f"r{row[0]}r" for row in rows]
