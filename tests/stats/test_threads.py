import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import sklearn.ensemble  # noqa: F401
from threadpoolctl import ThreadpoolController, threadpool_info

import reportgen
from reportgen.api import report_on
from reportgen.core.settings import Settings
from reportgen.stats.threads import ONE_BLAS_THREAD, one_openmp_thread


def threads(kind="blas"):
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == kind}


def elsewhere(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


@pytest.fixture(autouse=True)
def two_threads():
    """BLAS is set from a thread that ends, since a live one would keep others from limiting it."""
    blas = elsewhere(lambda: ThreadpoolController().select(user_api="blas").limit(limits=2))
    with ThreadpoolController().select(user_api="openmp").limit(limits=2):
        yield
    elsewhere(blas.restore_original_limits)


def run(rows=200):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=2 * rows), "z": rng.normal(size=2 * rows)})
    frame = frame.assign(y_true=frame.x + rng.normal(size=2 * rows), y_pred=frame.x)
    return {"train": frame[:rows], "val": frame[rows:]}


def test_lifting_the_openmp_limit_leaves_blas_alone():
    with ONE_BLAS_THREAD:
        openmp = one_openmp_thread()
    with openmp:
        assert 1 in threads("openmp")
    assert threads() == threads("openmp") == {2}


def test_the_first_of_two_reports_leaves_the_limit_to_the_second_which_lifts_it():
    first_inside, second_inside, seen = threading.Event(), threading.Event(), []

    def stay(section):
        first_inside.set()
        assert second_inside.wait(60)

    def outstay(section):
        second_inside.set()
        first.result(60)
        seen.append(threads())

    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(report_on, run(), Settings(), stay)
        assert first_inside.wait(60)
        report_on(run(), Settings(), outstay)
        assert seen and all(each == {1} for each in seen)
        assert threads() == threads("openmp") == {2}


def test_an_interrupted_report_gives_the_threads_back():
    def interrupt(run):
        assert threads() == {1}
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        reportgen.build(run(), analyzers=[interrupt])
    assert threads() == threads("openmp") == {2}
