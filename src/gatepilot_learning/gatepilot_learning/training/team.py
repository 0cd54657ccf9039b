"""Where training runs: on a GPU if there is one, and in several processes if torchrun started it."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta

import torch
from torch import Tensor, distributed

PATIENCE = timedelta(days=1)  # the others wait while the leader makes examples


@contextmanager
def joined() -> Iterator[None]:
    """Import a recipe only inside this, so that its constants are made on the device."""
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", "0")))
        torch.set_default_device("cuda")
        torch.backends.cudnn.allow_tf32 = False  # or the exported network would not agree with the trained one
    torch.set_flush_denormal(True)  # they are very slow on a CPU, and optimiser moments decay into them
    if distributed.is_torchelastic_launched():
        distributed.init_process_group(timeout=PATIENCE)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        if distributed.is_initialized():
            distributed.destroy_process_group()


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def size() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def share(batch: int) -> int:
    """This process's part of a batch. It is even, since every other picture is mirrored."""
    return 2 * math.ceil(batch / size() / 2)


def by_leader(work: Callable[[], object]) -> None:
    """One process does it, and the others find the result in the run's folder."""
    if rank() == 0:
        work()
    if size() > 1:
        distributed.barrier()


@torch.no_grad()
def average(tensors: Iterable[Tensor]) -> None:
    """Gives every process the mean of them all, in place and in one message."""
    if size() > 1 and (parts := [part for part in tensors if part.is_floating_point()]):
        flat = torch.cat([part.flatten() for part in parts])
        distributed.all_reduce(flat)
        for part, total in zip(parts, flat.split([part.numel() for part in parts]), strict=True):
            part.copy_(total.view(part.shape) / size())
