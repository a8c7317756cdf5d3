import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from reference import svd
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import eigenlens

OUTPUTS = {
    "report.html",
    "model.safetensors",
    "scores.csv",
    "loadings.csv",
    "variance.csv",
    "diagnostics.csv",
    "predictor.safetensors",
}


@pytest.fixture
def wine(tmp_path):
    X, y = load_wine(return_X_y=True, as_frame=True)
    frame = X.assign(id=[f"w{i}" for i in range(178)], Class=np.array(["=a", "b", "<c>"])[y])
    frame = frame[["id", *X.columns[:5], "Class", *X.columns[5:]]]
    frame.to_csv(tmp_path / "train.csv", index=False)
    frame.drop(columns="Class").iloc[::3, ::-1].to_csv(tmp_path / "test.csv", index=False)
    return X.to_numpy(), frame


def test_demo(run, tmp_path):
    assert "1,797 rows, 64 features" in run("demo -o here").out
    assert {path.name for path in (tmp_path / "here").glob("[!.]*")} == OUTPUTS


def test_analyze_writes_what_it_reports(run, wine, tmp_path):
    X, frame = wine
    printed = run(
        "analyze train.csv --test test.csv --json -o out --ks 2:12:5 --plain --classifier knn"
    )
    found, out = json.loads(printed.out), tmp_path / "out"
    k = found["n_components"]
    assert (found["n_rows"], found["label"], found["sweep"]["ks"]) == (178, "Class", [2, 7, 12])
    assert k == found["sweep"]["chosen_k"]
    assert "'proline' alone holds" in printed.err
    np.testing.assert_allclose(found["explained_variance"], svd(X)[0][:k])
    np.testing.assert_allclose(pd.read_csv(out / "variance.csv").variance, svd(X)[0], rtol=1e-7)

    reference = make_pipeline(PCA(k, svd_solver="full"), KNeighborsClassifier()).fit(X, frame.Class)
    scores, submission = eigenlens.read(out / "scores.csv"), pd.read_csv(out / "submission.csv")
    np.testing.assert_allclose(scores.values, reference[0].transform(X), atol=1e-7)
    assert list(scores.labels) == list(frame.Class) and list(scores.row_names) == list(frame.id)
    loadings = pd.read_csv(out / "loadings.csv", index_col=0)
    np.testing.assert_allclose(loadings.T, reference[0].components_, atol=1e-9)
    assert list(submission.columns) == ["id", "Class"] and list(submission.id) == list(
        frame.id[::3]
    )
    assert list(submission.Class.str.lstrip("'")) == list(reference.predict(X[::3]))
    assert eigenlens.load(out / "model.safetensors").n_components_ == k


@pytest.mark.parametrize("suffix", ["csv", "parquet", "npy"])
def test_fit_transform_restore_returns_the_table(run, wine, tmp_path, suffix):
    frame = wine[1]
    run("fit train.csv -o model --scale --whiten")
    run(f"transform model train.csv -o scores.{suffix}")
    run(f"restore model scores.{suffix} -o back.parquet")
    back = pd.read_parquet(tmp_path / "back.parquet")
    expected = frame.drop(columns=["id", "Class"]) if suffix == "npy" else frame
    pd.testing.assert_frame_equal(back, expected, check_dtype=False)


def test_restoring_from_fewer_components(run, wine, tmp_path):
    run("fit train.csv -o model")
    run("transform model train.csv -o scores.csv")
    run("restore model scores.csv -k 2 -o back.csv")
    pca, back = PCA(2).fit(wine[0]), eigenlens.read(tmp_path / "back.csv")
    assert back.schema.columns == tuple(wine[1].columns)
    np.testing.assert_allclose(back.values, pca.inverse_transform(pca.transform(wine[0])))


def test_sweep_and_predict(run, wine, tmp_path):
    X, frame = wine
    found = json.loads(run("sweep train.csv --classifier svm --ks 2,3 --json --plain").out)
    assert found["sweep"]["mean"] == eigenlens.sweep(X, frame.Class, [2, 3], "svm").mean.tolist()
    assert "chosen" in run("sweep train.csv --scale").out
    run("predict train.csv test.csv -k 3 --classifier svm --no-scale -o guess.parquet")
    expected = make_pipeline(PCA(3), SVC(C=200)).fit(X, frame.Class).predict(X[::3])
    assert list(pd.read_parquet(tmp_path / "guess.parquet").Class) == list(expected)


def test_kaggles_digits_get_kaggles_header(run, tmp_path):
    pixels = np.random.default_rng(0).integers(0, 9, (40, 784)) + np.arange(40)[:, None] % 2 * 200
    frame = pd.DataFrame(pixels).add_prefix("pixel")
    frame[:3].to_csv(tmp_path / "test.csv", index=False)
    frame.assign(label=np.arange(40) % 2).to_csv(tmp_path / "train.csv", index=False)
    assert run("predict train.csv test.csv -o -").out == "ImageId,Label\n1,0\n2,1\n3,0\n"


def test_a_sampled_sweep_says_so_everywhere(run, wine, tmp_path):
    printed = run("analyze train.csv --sweep-rows 90 --json -o out")
    assert json.loads(printed.out)["sweep"]["sampled_from"] == 178
    for text in (printed.err, (tmp_path / "out" / "report.html").read_text("utf-8")):
        assert "90 of 178 rows" in text


def test_gaps_are_imputed_and_counted(run, tmp_path):
    (tmp_path / "gaps.csv").write_text(
        "a,b,c,d\n1,2,,3\n2,NA,,5\nNA,NA,NA,NA\n3,6,,8\n4,8,,9\n5,9,,\n"
    )
    printed = run("analyze gaps.csv -o out -k 2").out
    for part in ("5 rows, 3 features", "1 row with no value", "column with no value at all: 'c'"):
        assert part in printed
    assert "Imputed 2 missing values" in printed
    run("transform out/model.safetensors gaps.csv -o again.csv")
    assert (tmp_path / "again.csv").read_text() == (tmp_path / "out" / "scores.csv").read_text()


def test_a_small_class_never_costs_the_report(run, wine, tmp_path):
    frame = wine[1].rename(columns={"Class": "kind"})
    frame.loc[0, "kind"] = "rare"
    frame.to_csv(tmp_path / "rare.csv", index=False)
    assert "'rare'" in run("analyze rare.csv -o out").out
    frame[:2].assign(kind=["a", "b"]).to_csv(tmp_path / "two.csv", index=False)
    assert "No sweep was run" in run("analyze two.csv --label kind -o out").out
    assert not (tmp_path / "out" / "predictor.safetensors").exists()


def test_names_cannot_steer_the_terminal(run, wine, tmp_path):
    wine[1].rename(columns={"proline": "[red]$\x1b[2J北"}).to_csv(tmp_path / "odd.csv", index=False)
    assert "[red]$\\x1b[2J北" in run("fit odd.csv -o model").out


GOOD = "label,a,b\n" + "".join(f"{i % 2},{i * 7 % 11},{i * i % 13}\n" for i in range(20))


@pytest.mark.parametrize(
    ("content", "options", "parts"),
    [
        ("", "", ["data.csv", "empty"]),
        ("a,b\n1,2\n", "", ["data.csv", "1 row"]),
        (GOOD + "1,oops,3\n", "", ["data.csv", "line 22", "'a'", "oops"]),
        (GOOD + "1,2,inf\n", "", ["data.csv", "line 22", "'b'"]),
        (GOOD, "-k 3", ["3 components", "2 columns"]),
        (GOOD, "-k many", ["'many'", "kaiser"]),
        (GOOD, "--ks 1:9", ["data.csv", "k=9", "2 columns"]),
        (GOOD, "--ks 9:1", ["--ks"]),
        (GOOD, "--test other.csv", ["other.csv", "'b'"]),
        (GOOD, "--label none --classifier svm", ["--label"]),
        (GOOD, "--test absent.csv", ["absent.csv"]),
    ],
)
def test_bad_input_names_its_place_and_writes_nothing(run, tmp_path, content, options, parts):
    (tmp_path / "data.csv").write_text(content)
    (tmp_path / "other.csv").write_text("a,z\n1,2\n3,4\n")
    printed = run(f"analyze data.csv -o out {options}", code=1)
    assert all(part in printed.err for part in parts), printed.err
    assert not printed.out and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "command",
    [
        "fit scores.csv -o scores.csv",
        "analyze scores.csv -o .",
        "transform model scores.csv -o ./scores.csv",
        "predict train.csv scores.csv -o scores.csv",
    ],
)
def test_an_output_never_overwrites_an_input(run, tmp_path, command):
    for name in ("scores.csv", "train.csv"):
        (tmp_path / name).write_text(GOOD)
    run("fit train.csv -o model")
    assert "overwrite" in run(command, code=1).err
    assert (tmp_path / "scores.csv").read_text() == GOOD


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "rich"}),
        (["analyze", "train.csv"], {"llvmlite", "sklearn", "matplotlib", "pandas", "plotly"}),
    ],
)
def test_small_jobs_load_nothing_heavy(wine, tmp_path, arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "eigenlens", *arguments]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, check=True, timeout=120
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded and not loaded & unwanted


def test_analyze_in_python(wine):
    X, frame = wine
    study = eigenlens.analyze(X, frame.Class, test=X[:5], scale=True, k=0.8)
    assert (study.k, study.table.label) == (5, "Class")
    assert list(study.predictions) == ["=a"] * 5
    np.testing.assert_allclose(study.pca.transform(X), study.scores[:, :5], atol=1e-12)
    assert "Kept 5 components" in repr(study) and "<iframe" in study._repr_html_()
