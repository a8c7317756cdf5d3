import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from eigenlens import PCA
from eigenlens.kernels.threads import parallel_map, serial_blas, spans, thread_count

X = np.random.default_rng(0).normal(size=(20_000, 60))


def variances(_=None):
    return PCA(5).fit(X).explained_variance_


def test_threads_get_the_same_answer_and_leave_blas_as_it_was():
    before, expected = threadpool_info(), variances()
    with ThreadPoolExecutor(6) as pool:
        for found in pool.map(variances, range(24)):
            np.testing.assert_allclose(found, expected, rtol=1e-13)
    assert threadpool_info() == before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_after_a_fork():
    expected = variances()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(variances).get(60), expected)


def test_a_threadpoolctl_limit_is_obeyed():
    with threadpool_limits(1):
        assert thread_count() == 1
        assert len(set(parallel_map(lambda _: threading.get_ident(), range(50)))) == 1


def blas_threads():
    return [info["num_threads"] for info in threadpool_info() if info["user_api"] == "blas"]


def test_limits_still_work_on_other_threads_after_a_fit():
    def limited():
        with threadpool_limits(1, "blas"):
            return blas_threads()

    variances()
    with ThreadPoolExecutor(1) as pool:
        assert set(pool.submit(limited).result(60)) <= {1}


def test_holds_that_overlap_on_two_threads_leave_blas_as_it_was():
    before, allowed, first, second = blas_threads(), thread_count(), serial_blas(), serial_blas()
    with ThreadPoolExecutor(1) as pool:
        first.__enter__()
        pool.submit(second.__enter__).result(60)
        during = blas_threads(), pool.submit(thread_count).result(60)
        first.__exit__(None, None, None)
        pool.submit(second.__exit__, None, None, None).result(60)
    assert during == ([1] * len(before), allowed)
    assert blas_threads() == before


def test_ctrl_c_stops_the_workers():
    ended, outcomes, deadline = threading.Event(), [], time.monotonic() + 60

    def endless(number):
        if number:
            return
        try:
            signal.raise_signal(signal.SIGINT)
            for _ in spans(10**15, 1):
                if time.monotonic() > deadline:
                    outcomes.append("was never stopped")
                    return
        finally:
            ended.set()

    former = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    try:
        with pytest.raises(KeyboardInterrupt):
            parallel_map(endless, range(2))
    finally:
        signal.signal(signal.SIGINT, former)
    assert ended.wait(90) and not outcomes
