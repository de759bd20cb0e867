"""Spreading a long list of files over the machine's cores."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

_Result = TypeVar("_Result")
_TRIAL_S = 0.015
_WORTH_FORKING_S = 0.08
_LARGEST_BATCH = 1000
_MOST_WORKERS = 8
_work: Callable[[str], Any]
_names: Sequence[str]


def map_files(work: Callable[[str], _Result], names: Sequence[str]) -> Iterator[_Result]:
    """In order. The first few files show whether the rest are worth starting workers for."""
    started, done, taken = time.monotonic(), 0, 0.0
    while done < len(names) and taken < _TRIAL_S:
        yield work(names[done])
        done, taken = done + 1, time.monotonic() - started
    if taken * (len(names) - done) > _WORTH_FORKING_S * done and (workers := _workers()) > 1:
        with suppress(OSError, RuntimeError):  # No processes were to be had, or one was killed.
            for result in _map_forked(work, names[done:], workers):
                yield result
                done += 1
    yield from map(work, names[done:])


def _workers() -> int:
    # Forking is safe only on Linux, and only while there is no other thread.
    if sys.platform == "linux" and threading.active_count() == 1:
        return min(len(os.sched_getaffinity(0)), _MOST_WORKERS)
    return 1


def _map_forked(work: Callable[[str], _Result], names: Sequence[str], workers: int) -> Iterator[_Result]:
    """By forking, protected content reaches the workers without being written anywhere."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(workers, get_context("fork"), _adopt, (work, names))
    try:
        for results in pool.map(_run, _batches(len(names), workers)):
            yield from results
    finally:
        pool.shutdown(cancel_futures=True)


def _batches(count: int, workers: int) -> Iterator[slice]:
    """Large while much is left, as each costs a round trip, and small at the end, so that no worker idles."""
    start = 0
    while start < count:
        end = start + min((count - start) // (workers * 6) + 1, _LARGEST_BATCH)
        yield slice(start, end)
        start = end


def _adopt(work: Callable[[str], Any], names: Sequence[str]) -> None:
    global _work, _names
    _work, _names = work, names


def _run(batch: slice) -> list[Any]:
    return list(map(_work, _names[batch]))
