"""Training examples, made on every core and kept on disk, so that they may outgrow memory."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import count as counting
from itertools import islice
from pathlib import Path

import numpy as np
from tqdm import tqdm

from gatepilot_core.errors import GatepilotError
from gatepilot_core.files import whole_file
from gatepilot_learning.parallel import parallel_map
from gatepilot_learning.training import team
from gatepilot_learning.training.run import Run

Maker = Callable[[np.random.Generator, int], np.ndarray]
SHARD_SIZE = 1000
MOST_OPEN = 400  # each mapped file holds a descriptor


class Examples:
    """Records of one structured dtype, spread over files."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = list(paths)
        self._shard = lru_cache(MOST_OPEN)(lambda index: np.load(self.paths[index], mmap_mode="r"))
        if absent := next((path for path in paths if not path.exists()), None):
            raise GatepilotError(f"{absent} is missing: every process must see the same run folder")
        self._ends = np.cumsum([len(self._shard(index)) for index in range(len(paths))])

    def __len__(self) -> int:
        return int(self._ends[-1])

    def take(self, rows: np.ndarray) -> np.ndarray:
        batch = np.empty(len(rows), self._shard(0).dtype)
        for at, (row, shard) in enumerate(zip(rows, np.searchsorted(self._ends, rows, "right"), strict=True)):
            batch[at] = self._shard(int(shard))[row - self._ends[shard]]
        return batch

    def sample(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return self.take(rng.integers(len(self), size=count))

    def batches(self, size: int) -> Iterator[np.ndarray]:
        return (self.take(np.arange(start, min(start + size, len(self)))) for start in range(0, len(self), size))


def store_examples(run: Run, name: str, dtype: np.dtype, records: Iterator[tuple[np.ndarray, ...]]) -> Examples:
    """Reads `records` unless the run's folder holds them already."""
    folder = run.folder / name

    def store() -> None:
        if folder.exists():
            return
        (unfinished := run.folder / f".{name}").mkdir(exist_ok=True)
        remaining = iter(tqdm(records, f"reading {name}"))
        for index in counting():
            if not len(shard := np.fromiter(islice(remaining, SHARD_SIZE), dtype)):
                break
            np.save(unfinished / f"{index:06}.npy", shard)
        unfinished.rename(folder)

    team.by_leader(store)
    return Examples(sorted(folder.glob("*.npy")))


def make_examples(run: Run, name: str, count: int, make: Maker) -> Examples:
    """Calls `make(rng, count)` for each shard that the run's folder does not hold yet."""
    (folder := run.folder / name).mkdir(exist_ok=True)
    starts = range(0, count, SHARD_SIZE)
    jobs = [(folder / f"{start:09}.npy", run.rng(name, start), min(SHARD_SIZE, count - start)) for start in starts]
    missing = [job for job in jobs if not job[0].exists()]
    team.by_leader(lambda: parallel_map(partial(_write_shard, make), missing, f"making {name}"))
    return Examples([path for path, _, _ in jobs])


def _write_shard(make: Maker, job: tuple[Path, np.random.Generator, int]) -> None:
    path, rng, count = job
    with whole_file(path) as temporary:
        np.save(temporary, make(rng, count))
