"""Spreading a long list of files over the machine's cores."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

_Result = TypeVar("_Result")
_FEWEST_FILES = 600
_BATCH = 128
_MOST_WORKERS = 8
_work: Callable[[str], Any]


def map_files(work: Callable[[str], _Result], names: Sequence[str]) -> Iterator[_Result]:
    """In order. Workers are forked, so protected content reaches them without being written anywhere."""
    # Forking is safe only on Linux, and only while there is no other thread.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    workers = min(len(os.sched_getaffinity(0)), _MOST_WORKERS) if can_fork else 1
    if workers == 1 or len(names) < _FEWEST_FILES:
        yield from map(work, names)
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    done = 0
    try:
        pool = ProcessPoolExecutor(workers, get_context("fork"), _adopt, (work,))
        try:
            for result in pool.map(_run, names, chunksize=_BATCH):
                yield result
                done += 1
        finally:
            pool.shutdown(cancel_futures=True)
    except (OSError, RuntimeError):  # No processes were to be had, or one was killed.
        yield from map(work, names[done:])


def _adopt(work: Callable[[str], Any]) -> None:
    global _work
    _work = work


def _run(name: str) -> Any:
    return _work(name)
