"""The processes that work together under `torchrun`. Alone, each method does nothing."""

import atexit
import gc
import os
from collections.abc import Sequence
from datetime import timedelta
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed, nn

from hicu.errors import HicuError
from hicu.utils.processes import Place

Item = TypeVar("Item")
_PATIENCE = timedelta(hours=12)  # one process may be busy for long. One that dies is reported by torchrun at once.


def _leave() -> None:
    """The group's threads end only once nothing refers to it. One that outlives the interpreter aborts the process."""
    gc.unfreeze()
    gc.collect()  # DDP's wrappers lie in cycles
    distributed.destroy_process_group()


class ProcessGroup:
    def __init__(self, place: Place) -> None:
        self.place = place
        if place.size > 1 and not distributed.is_initialized():
            backend = "gloo"
            if torch.cuda.is_available() and distributed.is_nccl_available():
                torch.cuda.set_device(place.local_rank % torch.cuda.device_count())
                # NCCL refuses two processes on one GPU.
                if int(os.environ.get("LOCAL_WORLD_SIZE", 1)) <= torch.cuda.device_count():
                    backend = "cpu:gloo,cuda:nccl"
            distributed.init_process_group(backend, timeout=_PATIENCE)
            atexit.register(_leave)

    def parallel(self, network: nn.Module, *, some_unused: bool) -> nn.Module:
        """DDP binds the parameters that it finds, so each level needs its own."""
        if self.place.size == 1:
            return network
        wrapper = nn.parallel.DistributedDataParallel(network, find_unused_parameters=some_unused)
        # A forward pass must exchange nothing: the loop averages batch norm's statistics, and other buffers are fixed.
        wrapper.broadcast_buffers = False
        return wrapper

    def gather(self, item: Item) -> list[Item]:
        """Every process's item, in order of rank."""
        if self.place.size == 1:
            return [item]
        items: list[Any] = [None] * self.place.size
        distributed.all_gather_object(items, item)
        return items

    def broadcast(self, item: Item) -> Item:
        """The item of the process that leads."""
        box = [item]
        if self.place.size > 1:
            distributed.broadcast_object_list(box)
        return box[0]

    def average(self, tensors: Sequence[Tensor]) -> None:
        """In place."""
        if self.place.size > 1:
            distributed.all_reduce(joined := torch.cat([tensor.flatten() for tensor in tensors]))
            for tensor, total in zip(tensors, joined.split([tensor.numel() for tensor in tensors]), strict=True):
                tensor.copy_(total.view_as(tensor) / self.place.size)

    def check_same(self, item: object, what: str) -> None:
        if any(other != item for other in self.gather(item)):
            raise HicuError(f"The processes have different {what}. Give every machine the same files and command.")
