"""Where a network runs, and in which precision."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from hicu.errors import HicuError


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


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch and turn gradients on, then give the caller's state back."""
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())), torch.enable_grad():
        torch.manual_seed(seed)
        yield
