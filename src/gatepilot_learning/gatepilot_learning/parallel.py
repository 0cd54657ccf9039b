"""Spreads simulation over the cores that this process may use."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Sequence

import cv2
from tqdm import tqdm


def parallel_map[Job, Result](work: Callable[[Job], Result], jobs: Sequence[Job], title: str) -> list[Result]:
    workers = min(len(jobs), len(os.sched_getaffinity(0)))
    if workers <= 1:
        return [work(job) for job in tqdm(jobs, title, disable=not jobs)]
    with multiprocessing.get_context("spawn").Pool(workers, _prepare_worker) as pool:
        return list(tqdm(pool.imap(work, jobs), title, len(jobs)))


def _prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers, with no traceback from each
    cv2.setNumThreads(1)
