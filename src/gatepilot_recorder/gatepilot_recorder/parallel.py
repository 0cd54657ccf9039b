"""Work on a bag's frames, spread over the cores. OpenCV and file reads let go of Python's lock."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import cv2
import numpy as np

from gatepilot_recorder.tracks import FrameTrack

MAX_THREADS = 8
BATCH_BYTES = 2 << 20


def map_frames[Result](
    work: Callable[[int], Result], frames: FrameTrack, indices: np.ndarray, batch_frames: int
) -> Iterator[Result]:
    """In order, with only a few batches of results ever in memory."""
    threads = min(MAX_THREADS, len(os.sched_getaffinity(0)))
    cv2.setNumThreads(1)  # splitting one frame among OpenCV's own threads costs more than it saves
    if threads == 1:
        yield from map(work, map(int, indices))
        return
    waiting: deque[Future[list[Result]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for batch in _batches(frames, indices, batch_frames):
            waiting.append(pool.submit(list, map(work, batch)))
            if len(waiting) > 2 * threads:
                yield from waiting.popleft().result()
        while waiting:
            yield from waiting.popleft().result()


def _batches(frames: FrameTrack, indices: np.ndarray, batch_frames: int) -> Iterator[list[int]]:
    batch, size = [], 0
    for index in map(int, indices):
        batch.append(index)
        size += frames.place(index).size
        if size >= BATCH_BYTES or len(batch) == batch_frames:
            yield batch
            batch, size = [], 0
    yield batch
