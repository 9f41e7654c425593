"""The one way that work is spread: over this machine's cores, or over a Dask cluster."""

import math
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache, partial
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from .model import Array, CellpartsError, Progress, silent

Job = TypeVar("Job")
Answer = TypeVar("Answer")

_cores: ContextVar[int] = ContextVar("cores", default=os.cpu_count() or 1)
_in_job: ContextVar[bool] = ContextVar("in job", default=False)
_cluster: ContextVar[tuple[Executor, int] | None] = ContextVar("cluster", default=None)


@contextmanager
def cores(number: int) -> Iterator[None]:
    """Use this many threads inside the block. The default is every core."""
    token = _cores.set(max(1, number))
    try:
        yield
    finally:
        _cores.reset(token)


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Inside the block, solve on the Dask scheduler at ``address``; None stays on this machine."""
    if address is None:
        yield
        return
    try:
        import dask
        from distributed import Client
    except ImportError as error:
        raise CellpartsError(
            'A scheduler needs the dask extra: pip install ".[dask]" in the checkout.'
        ) from error
    try:
        client = Client(address, timeout=5, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CellpartsError(f"No Dask scheduler answers at {address}: {error}") from error
    # Dask warns of any job over 10 MB. Ours hold one block and a reference, and few are under way at once.
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "100 MB"}):
        threads = sum(client.nthreads().values())
        if not threads:
            raise CellpartsError(f"The Dask scheduler at {address} has no workers. Start some and run again.")
        token = _cluster.set((client.get_executor(pure=False), threads))
        try:
            yield
        finally:
            _cluster.reset(token)


def in_parallel(
    work: Callable[[Job], Answer],
    jobs: Sequence[Job],
    progress: Progress = silent,
    doing: str = "Working",
    *,
    local: bool = False,
) -> Iterator[Answer]:
    """Yield ``work(job)`` for each job, in order, with only a few jobs under way at a time.

    ``work`` gains from threads where it releases the GIL. For a cluster it must be picklable: a
    module-level function, or a ``partial`` of one. ``local`` work, such as reading files, never
    goes to a cluster. Work that is spread again inside a job runs serially.
    """
    if not local and not _in_job.get() and (remote := _cluster.get()):
        answers = _in_order(remote[0], partial(_as_job, work), jobs, ahead=2 * remote[1])
    else:
        answers = stream(work, jobs, threads=len(jobs))
    for done, answer in enumerate(answers, 1):
        progress(done / len(jobs), doing)
        yield answer


def stream(
    work: Callable[[Job], Answer], jobs: Iterable[Job], *, threads: float = math.inf
) -> Iterator[Answer]:
    """``in_parallel`` on this machine, for jobs that cannot be counted ahead. They are drawn as needed."""
    number = int(min(_cores.get(), threads))
    if _in_job.get():
        yield from map(work, jobs)
        return
    # One BLAS thread on every path: its rounding depends on how many it has.
    with _libraries(len(sys.modules)).limit(limits=1):
        if number <= 1:
            yield from map(partial(_as_job, work), jobs)
            return
        with ThreadPoolExecutor(number) as pool:
            yield from _in_order(pool, partial(_as_job, work), jobs, ahead=2 * number)


def by_blocks(
    kernel: Callable[[Array], Array], rows: Array, progress: Progress = silent, *, size: int = 64
) -> Array:
    """Run a kernel over blocks of samples and stack its rows.

    Blocks depend on ``size`` alone, so the answer is the same on any number of cores or workers.
    """
    blocks = [rows[start : start + size] for start in range(0, max(len(rows), 1), size)]
    return np.concatenate(list(in_parallel(kernel, blocks, progress, "Fitting samples")))


@lru_cache(maxsize=1)
def _libraries(modules_loaded: int) -> ThreadpoolController:
    """The BLAS libraries. Finding them takes longer than a small job, so it is redone only after imports."""
    return ThreadpoolController()


def _in_order(
    pool: Executor, work: Callable[[Job], Answer], jobs: Iterable[Job], ahead: int
) -> Iterator[Answer]:
    running: deque[Future[Answer]] = deque()
    try:
        for job in jobs:
            running.append(pool.submit(work, job))
            if len(running) > ahead:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        for future in running:
            future.cancel()


def _as_job(work: Callable[[Job], Answer], job: Job) -> Answer:
    token = _in_job.set(True)
    try:
        return work(job)
    finally:
        _in_job.reset(token)
