"""This process's place among those that `torchrun` started."""

import os
from typing import NamedTuple


class Place(NamedTuple):
    rank: int = 0
    size: int = 1
    local_rank: int = 0  # on this machine, where it picks the GPU

    @property
    def leads(self) -> bool:
        """One process speaks and writes for all."""
        return self.rank == 0


def launched_place() -> Place:
    if "TORCHELASTIC_RUN_ID" not in os.environ:
        return Place()
    return Place(*(int(os.environ[name]) for name in ("RANK", "WORLD_SIZE", "LOCAL_RANK")))
