import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from eigenlens import PCA
from eigenlens.kernels.threads import parallel_map, spans, thread_count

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


def test_ctrl_c_stops_the_workers():
    ended = threading.Event()

    def endless(number):
        try:
            if number == 0:
                os.kill(os.getpid(), signal.SIGINT)
            for _ in spans(10**15, 1):
                pass
        finally:
            ended.set()

    with pytest.raises(KeyboardInterrupt):
        parallel_map(endless, range(2))
    assert ended.wait(30)
