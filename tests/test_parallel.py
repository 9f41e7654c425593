"""Threads and a Dask cluster give the same numbers as one core."""

import os
import socket
import sys

import numpy as np
import pandas as pd
import pytest

import cellparts
from cellparts.core.parallel import in_parallel

distributed = pytest.importorskip("distributed", reason="needs the dask extra")

# Another process may load a compiled kernel from the cache where this one compiled it, and round otherwise.
LAST_DIGITS = 1e-12


@pytest.fixture(scope="module")
def local_cluster():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster


@pytest.fixture
def cohort(blood):
    random = np.random.default_rng(0)
    betas = blood.centroids @ random.dirichlet(np.ones(6), 700).T
    return cellparts.read_samples((betas + random.normal(0, 0.02, betas.shape)).clip(0, 1).add_prefix("S"))


@pytest.mark.parametrize("method", ["rpc", "cbs", "cove"])
def test_results_are_identical_wherever_they_run(cohort, blood, local_cluster, method):
    with cellparts.cores(1):
        expected = cellparts.deconvolve(cohort, blood, method).fractions
    with cellparts.cores(3):
        threaded = cellparts.deconvolve(cohort, blood, method).fractions
    with cellparts.cluster(local_cluster.scheduler_address):
        remote = cellparts.deconvolve(cohort, blood, method).fractions
    pd.testing.assert_frame_equal(threaded, expected, check_exact=True)
    pd.testing.assert_frame_equal(remote, expected, rtol=0, atol=LAST_DIGITS)


def test_work_really_leaves_this_process_unless_it_is_local(local_cluster):
    with cellparts.cluster(local_cluster.scheduler_address):
        assert os.getpid() not in set(in_parallel(lambda _: os.getpid(), range(4)))
        assert set(in_parallel(lambda _: os.getpid(), range(4), local=True)) == {os.getpid()}


def test_a_benchmark_is_the_same_on_a_cluster(cli, local_cluster):
    words = ["benchmark", "--mixtures", 300, "--method", "rpc", "--seed", 3]
    here, there = cli(*words), cli(*words, "--scheduler", local_cluster.scheduler_address)
    assert here[0] == there[0] == 0
    assert here[1] == there[1]


def test_a_lost_worker_loses_no_result(cohort, blood, local_cluster):
    expected = cellparts.deconvolve(cohort, blood, "cbs").fractions
    victims = [next(iter(local_cluster.workers.values())).process.process]

    def kill_one(done, doing):
        while victims:
            os.kill(victims.pop().pid, 9)

    with cellparts.cluster(local_cluster.scheduler_address):
        result = cellparts.deconvolve(cohort, blood, "cbs", progress=kill_one)
    assert not victims
    pd.testing.assert_frame_equal(result.fractions, expected, rtol=0, atol=LAST_DIGITS)


def test_a_missing_scheduler_or_extra_is_a_plain_error(monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with (
            pytest.raises(cellparts.CellpartsError, match="No Dask scheduler answers"),
            cellparts.cluster(address),
        ):
            pass
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(cellparts.CellpartsError, match="dask extra"), cellparts.cluster(address):
        pass


def test_a_progress_callback_can_stop_the_work():
    started = []

    def stop(done, doing):
        raise KeyboardInterrupt

    with cellparts.cores(2), pytest.raises(KeyboardInterrupt):
        list(in_parallel(started.append, range(1000), stop))
    assert len(started) < 10
