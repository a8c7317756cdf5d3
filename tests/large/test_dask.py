"""On real worker processes, which these tests start on 127.0.0.1."""

import json
import os
import socket

import numpy as np
import pandas as pd
import pytest
from reference import assert_contract, cloud

from eigenlens import PCA, InputError, sweep

distributed = pytest.importorskip("distributed")
import dask.array as da  # noqa: E402
import dask.dataframe as dd  # noqa: E402

X = cloud(900, 12, np.logspace(0, -7, 12)) + 50


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        cluster.get_client() as client,
    ):
        yield client


@pytest.mark.parametrize("chunks", [(100, 12), (77, 5), ((0, 1, 0, 899), 12), (900, 12)])
def test_any_chunking_gives_the_local_answer(client, chunks):
    lazy = da.from_array(X, chunks)
    pca = PCA().fit(lazy)
    assert_contract(pca, X)
    scores = pca.transform(lazy)
    assert isinstance(scores, da.Array) and scores.shape == (900, 12)
    np.testing.assert_allclose(scores.compute(), pca.transform(X), atol=1e-12)
    np.testing.assert_allclose(pca.inverse_transform(scores).compute(), X)


def test_unknown_row_counts_and_weights(client):
    lazy, kept = da.from_array(X, (100, 7)), X[X[:, 0] > 50]
    lazy, weights = lazy[lazy[:, 0] > 50], np.arange(len(kept)) % 3
    pca = PCA(3).fit(lazy, sample_weight=weights)
    assert_contract(pca, np.repeat(kept, weights, axis=0))
    np.testing.assert_allclose(pca.transform(lazy).compute(), pca.transform(kept), atol=1e-12)


def test_a_frame_with_empty_partitions_is_matched_by_name(client):
    frame = pd.DataFrame(X, columns=list("abcdefghijkl")).assign(row=np.arange(900))
    lazy = dd.from_pandas(frame, npartitions=9)
    lazy = lazy[lazy.row >= 250].drop(columns="row")
    pca = PCA(3).fit(lazy)
    assert_contract(pca, X[250:])
    scores = pca.transform(lazy[list("lkjihgfedcba")]).compute()
    assert scores.index[0] == 250
    np.testing.assert_allclose(scores, PCA(3).fit_transform(X[250:]), atol=1e-10)


def test_too_many_columns_go_to_the_iterative_solver(client):
    wide = cloud(60, 5000, 0.7 ** np.arange(20))
    pca = PCA(3).fit(da.from_array(wide, (20, 2500)))
    assert pca.solver_ == "lanczos"
    assert_contract(pca, wide)


def test_a_bad_value_is_reported_with_its_place(client):
    spoilt = X.copy()
    spoilt[432, 7] = np.inf
    with pytest.raises(InputError, match="row 432, column 7, in partition 4"):
        PCA().fit(da.from_array(spoilt, (100, 5)))


def test_folds_are_spread_over_the_cluster(client):
    labels = X[:, 0] > 50
    np.testing.assert_array_equal(sweep(X, labels, dask=True).scores, sweep(X, labels).scores)


def test_the_command_line_on_a_running_cluster(client, run, tmp_path):
    frame = pd.DataFrame(X[:, :5], columns=list("abcde")).assign(label=np.arange(900) % 3)
    for number in range(3):
        frame[300 * number :][:300].to_csv(tmp_path / f"part{number}.csv", index=False)
    for command, more in (("fit", "-o model -k 2"), ("analyze", "-k 2")):
        local = json.loads(run(f"{command} part*.csv --json {more}").out)
        remote = run(f"{command} part*.csv --json {more} --scheduler {client.scheduler.address}")
        for key in ("n_rows", "explained_variance"):
            assert json.loads(remote.out)[key] == pytest.approx(local[key], rel=1e-10)
    with (tmp_path / "part1.csv").open("a") as file:
        file.write("1,2,inf,4,5,0\n")
    failed = run(f"fit part*.csv -o model --scheduler {client.scheduler.address}", code=1)
    assert "part1.csv" in failed.err and "302" in failed.err and "'c'" in failed.err


def test_a_worker_killed_mid_fit_changes_nothing(client, tmp_path):
    marker = tmp_path / "killed"

    def die_once(block, block_id):
        if block_id[0] == 5 and not marker.exists():
            marker.touch()
            os._exit(1)
        return block

    lazy = da.from_array(X, (60, 12)).map_blocks(die_once, meta=X[:0])
    assert_contract(PCA(4).fit(lazy), X)
    assert marker.exists()


def test_a_local_cluster_and_an_unreachable_one(run_process, tmp_path):
    np.save(tmp_path / "data.npy", X)
    found = json.loads(run_process("fit data.npy -o model -k 2 --json --workers 2").out)
    assert found["explained_variance"] == pytest.approx(np.logspace(0, -14, 12)[:2], rel=1e-9)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        failed = run_process(f"fit data.npy -o other --scheduler {address}", code=1)
    assert f"Cannot use the Dask scheduler at {address}" in failed.err
