"""Training examples, made on every core and kept on disk, so that they may outgrow memory."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from gatepilot_learning.parallel import parallel_map
from gatepilot_learning.training.run import Run, whole_file

Maker = Callable[[np.random.Generator, int], np.ndarray]
SHARD_SIZE = 1000


class Examples:
    """Records of one structured dtype, spread over files."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = list(paths)
        self._shards = [np.load(path, mmap_mode="r") for path in paths]
        self._ends = np.cumsum([len(shard) for shard in self._shards])

    def __len__(self) -> int:
        return int(self._ends[-1])

    def take(self, rows: np.ndarray) -> np.ndarray:
        batch = np.empty(len(rows), self._shards[0].dtype)
        for at, (row, shard) in enumerate(zip(rows, np.searchsorted(self._ends, rows, "right"), strict=True)):
            batch[at] = self._shards[shard][row - self._ends[shard]]
        return batch

    def sample(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return self.take(rng.integers(len(self), size=count))


def make_examples(run: Run, name: str, count: int, make: Maker) -> Examples:
    """Calls `make(rng, count)` for each shard that the run's folder does not hold yet."""
    (folder := run.folder / name).mkdir(exist_ok=True)
    starts = range(0, count, SHARD_SIZE)
    jobs = [(folder / f"{start:09}.npy", run.rng(name, start), min(SHARD_SIZE, count - start)) for start in starts]
    parallel_map(partial(_write_shard, make), [job for job in jobs if not job[0].exists()], f"making {name}")
    return Examples([path for path, _, _ in jobs])


def _write_shard(make: Maker, job: tuple[Path, np.random.Generator, int]) -> None:
    path, rng, count = job
    with whole_file(path) as temporary:
        np.save(temporary, make(rng, count))
