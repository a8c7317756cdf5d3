"""The block-by-block path, with blocks made small enough for a test."""

import io
import json
import signal
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from reference import assert_contract, cloud

import eigenlens
from eigenlens.study import loading

X = cloud(3000, 6, [9, 5, 1, 0.3, 0.2, 1e-6]) + 1000
FRAME = pd.DataFrame(X, columns=list("abcdef")).assign(label=np.where(X[:, 0] > 1000, "x", "y"))


@pytest.fixture
def streamed(monkeypatch):
    for name in ("_HELD_FOR_FIT", "_HELD_FOR_STUDY"):
        monkeypatch.setattr(loading, name, 50_000)
    monkeypatch.setattr("eigenlens.io.limits.BLOCK_BYTES", 12_000)
    monkeypatch.setattr("eigenlens.io.text.chunks.CHUNK_BYTES", 30_000)
    monkeypatch.setattr("eigenlens.study.survey.MOST_ROWS", 700)
    made, original = [], loading.Streamed
    monkeypatch.setattr(loading, "Streamed", lambda *given: made.append(1) or original(*given))
    yield
    assert made


def pipe_in(monkeypatch, frame):
    data = io.BufferedReader(io.BytesIO(frame.to_csv(index=False).encode()))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(data))


@pytest.mark.parametrize("name", ["data.csv", "data.parquet", "data.npy", "part*.csv"])
def test_a_streamed_fit_meets_the_contract(run, streamed, tmp_path, name):
    FRAME.to_csv(tmp_path / "data.csv", index=False)
    FRAME.to_parquet(tmp_path / "data.parquet", row_group_size=500)
    np.save(tmp_path / "data.npy", X)
    for number in range(3):
        FRAME[1000 * number :][:1000].to_csv(tmp_path / f"part{number}.csv", index=False)
    run(f"fit {name} -o model")
    pca = eigenlens.load(tmp_path / "model")
    assert_contract(pca, X)
    run(f"transform model {name} -o scores.npy")
    run("restore model scores.npy -o back.npy")
    np.testing.assert_allclose(np.load(tmp_path / "back.npy"), X)


def test_a_pipe_gives_what_one_pass_can_resolve(run, streamed, monkeypatch):
    pipe_in(monkeypatch, FRAME)
    found = json.loads(run("fit - -o model --json").out)["explained_variance"]
    np.testing.assert_allclose(found, [81, 25, 1, 0.09, 0.04, 0], rtol=1e-9)


@pytest.mark.parametrize("name", ["gaps.csv", "-"])
def test_gaps_are_filled_from_a_sample(run, streamed, monkeypatch, tmp_path, name):
    gappy = FRAME.assign(none=np.nan)
    gappy.loc[::10, "b"], gappy.loc[2999, list("abcdef")] = np.nan, np.nan
    gappy.to_csv(tmp_path / "gaps.csv", index=False)
    pipe_in(monkeypatch, gappy)
    printed = run(f"fit {name} -o model -k 2 --json")
    found = json.loads(printed.out)
    assert (found["n_rows"], found["n_features"]) == (2999, 6)
    assert "Imputed 300 missing values" in printed.err
    np.testing.assert_allclose(found["explained_variance"], [81, 25], rtol=0.01)


def test_analyze_fits_everything_and_samples_the_sweep(run, streamed, tmp_path):
    FRAME.to_csv(tmp_path / "data.csv", index=False)
    found = json.loads(
        run("analyze data.csv --test data.csv -k 2 -o out --json --plain --classifier knn").out
    )
    np.testing.assert_allclose(found["explained_variance"], [81, 25], rtol=1e-9)
    assert (found["sweep"]["n_rows"], found["sweep"]["sampled_from"]) == (700, 3000)
    assert len(pd.read_csv(tmp_path / "out" / "scores.csv")) == 3000
    found = pd.read_csv(tmp_path / "out" / "submission.csv").label
    assert list(found) == list(eigenlens.predict(X, FRAME.label, X, 2))


def test_a_class_that_the_sample_nearly_misses_stops_nothing(run, streamed, tmp_path):
    # Twenty classes of six rows, as the rows that are drawn differ from one platform to another.
    rare = "rare" + (FRAME.index // 150).astype(str)
    FRAME.assign(label=FRAME.label.mask(FRAME.index % 25 == 0, rare)).to_csv(tmp_path / "data.csv")
    assert "too few rows" in run("sweep data.csv").out


def test_steps_and_levels_are_learnt_from_every_block(run, streamed, tmp_path):
    frame = FRAME.assign(site=np.where(FRAME.index < 2990, FRAME.label, "late")).drop(
        columns="label"
    )
    frame.to_csv(tmp_path / "data.csv", index=False)
    options = "--step total --step log --step top:3 --encode site --label none -k 3"
    found = json.loads(run(f"fit data.csv -o model --json {options}").out)
    whole = eigenlens.analyze(
        frame, steps=["total", "log", "top:3"], encode="site", label="none", k=3
    )
    assert found["features"] == list(whole.table.features) and "site=late" in found["features"]
    np.testing.assert_allclose(found["explained_variance"], whole.pca.explained_variance_)


def test_a_step_names_its_row_in_a_late_block(run, streamed, tmp_path):
    FRAME.assign(c=FRAME.c.mask(FRAME.index == 2500, -1)).to_csv(tmp_path / "data.csv", index=False)
    failed = run("fit data.csv -o model --step log --missing-code none", code=1)
    assert "row 2,501, column 'c'" in failed.err


def test_every_row_is_diagnosed_screened_and_predicted(run, streamed, tmp_path):
    frame = FRAME.assign(c=FRAME.c.mask(FRAME.index == 2900, 1040).mask(FRAME.index == 5))
    frame.to_csv(tmp_path / "data.csv", index=False)
    run("analyze data.csv --test data.csv -k 2 -o out --missing-code none")
    found = pd.read_csv(tmp_path / "out" / "diagnostics.csv")
    assert list(found.row) == list(range(1, 3001)) and list(np.flatnonzero(found.filled)) == [5]
    assert found.outlier[2900] and found.causes[2900].startswith("c = 1040")
    assert found.predicted.count() == 700 and (found.predicted == found.label).sum() > 600
    run("screen out/model.safetensors data.csv -o screened.csv")
    assert pd.read_csv(tmp_path / "screened.csv").outlier[2900]
    assert "2901" in run("predict out/predictor.safetensors data.csv -o again.csv").out
    assert (tmp_path / "again.csv").read_text() == (tmp_path / "out" / "submission.csv").read_text()


@pytest.fixture
def earlier_output(run, tmp_path):
    FRAME.to_csv(tmp_path / "data.csv", index=False)
    run("fit data.csv -o model")
    (tmp_path / "scores.csv").write_text("earlier")
    yield
    assert (tmp_path / "scores.csv").read_text() == "earlier"


def test_a_full_disk_leaves_the_earlier_output(earlier_output, run_process, tmp_path):
    resource = pytest.importorskip("resource", reason="needs POSIX resource limits")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    failed = run_process("transform model data.csv -o scores.csv", code=1, preexec_fn=limit)
    assert "Cannot write scores.csv" in failed.err
    assert not list(tmp_path.glob(".eigenlens*"))


@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "kill"])
def test_a_stop_during_output_leaves_the_earlier_one(earlier_output, tmp_path, stop):
    if stop != "kill" and sys.platform == "win32":
        pytest.skip("Windows cannot send this signal to one process")
    command = [sys.executable, "-m", "eigenlens", "transform", "model", "-", "-o", "scores.csv"]
    rows = FRAME.to_csv(index=False, header=False).encode()
    job = subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    watchdog = threading.Timer(180, job.kill)  # ends every wait below
    watchdog.start()
    with job:
        try:
            job.stdin.write(b"a,b,c,d,e,f,label\n")
            while not list(tmp_path.glob(".eigenlens*/*")):
                job.stdin.write(rows)
            job.kill() if stop == "kill" else job.send_signal(signal.Signals[stop])
            said = job.communicate()[1]
        finally:
            watchdog.cancel()
            job.kill()
    if stop != "kill":
        assert (job.returncode, said) == (128 + signal.Signals[stop], b"Stopped.\n")
        assert not list(tmp_path.glob(".eigenlens*"))
