"""Where a network runs, and in which precision."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from hicu.errors import HicuError

ALIGNMENT = 8  # a GPU's matrix units want widths that are multiples of this


def chosen_device(name: str = "auto") -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise HicuError("device=cuda, but this PyTorch sees no GPU. Install a CUDA build of it, or use device=auto.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def uses_bf16(precision: str, device: torch.device) -> bool:
    """`auto` means bf16 only on hardware that has it; elsewhere it is emulated, and slower than fp32."""
    if precision != "auto":
        return precision == "bf16"
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    flags: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
    return bool(flags.get("avx512_bf16") or flags.get("amx_bf16"))


def autocast(device: torch.device, *, bf16: bool) -> torch.autocast:
    """Casts are not cached, since a CUDA graph must make its own."""
    return torch.autocast(device.type, torch.bfloat16, enabled=bf16, cache_enabled=False)


def pads_batches(device: torch.device) -> bool:
    """A GPU is quickest on a whole batch at once, padding and all, and a CPU on one note at a time."""
    return device.type == "cuda"


def pinned(array: np.ndarray) -> Tensor:
    """A copy that a GPU can fetch while the host goes on."""
    return torch.from_numpy(array).pin_memory()


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    """Without waiting for the device to finish its earlier work."""
    return pinned(array).to(device, non_blocking=True) if device.type == "cuda" else torch.from_numpy(array)


def reseed(seed: int, device: torch.device) -> None:
    """Only the generators that a step draws from: `torch.manual_seed` looks for every kind of device, which is slow."""
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.manual_seed(seed)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch and turn gradients on, then give the caller's state back."""
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())), torch.enable_grad():
        torch.manual_seed(seed)
        yield
