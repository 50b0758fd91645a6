"""Tensors to and from safetensors files, with nothing left mapped or open."""

from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor

from hicu.io.storage import read_arrays, write_arrays


def save_weights(path: Path, weights: Mapping[str, Tensor]) -> None:
    write_arrays(path, {name: tensor.cpu().numpy() for name, tensor in weights.items()})


def load_weights(path: Path, device: torch.device) -> dict[str, Tensor]:
    return {name: torch.tensor(array, device=device) for name, array in read_arrays(path).items()}
