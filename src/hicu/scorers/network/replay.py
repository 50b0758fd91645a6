"""CUDA graphs. A step is hundreds of small kernels, and launching them one by one takes longer than running them.

A graph records the kernels once and launches them together. It holds for inputs of one shape, so batches are rounded up
to few shapes (`packing.RoundedBatch`).
"""

import os
import threading
from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hicu.scorers.network.hardware import pinned, to_device

_MOST_GRAPHS = 256  # further shapes are run without one


class _Graph(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    outputs: list[Tensor]


class Replayed:
    """Calls `function` with arrays as tensors on the device, and on a GPU through a graph once a shape comes again.

    The function's work must depend on nothing but the arrays' shapes and its keywords, and the tensors that it reads
    besides, such as weights, must stay where they are.
    """

    def __init__(self, function: Callable[..., list[Tensor]], device: torch.device) -> None:
        self._function, self._device = function, device
        self._records = device.type == "cuda" and os.environ.get("HICU_CUDA_GRAPHS") == "1"
        self._seen: set[Hashable] = set()
        self._graphs: dict[Hashable, _Graph] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """A copy records graphs of its own."""
        return type(self), (self._function, self._device)

    def __call__(self, *arrays: np.ndarray, **keywords: Hashable) -> list[Tensor]:
        key = (*(array.shape for array in arrays), *keywords.values())
        with self._lock:
            if key not in self._graphs:
                inputs = [to_device(array, self._device) for array in arrays]
                if not self._records or len(self._graphs) == _MOST_GRAPHS:
                    return self._function(*inputs, **keywords)
                if key not in self._seen:  # the libraries choose their kernels in a first call, which no graph can hold
                    self._seen.add(key)
                    return self._function(*inputs, **keywords)
                self._graphs[key] = self._record(inputs, keywords)
            graph, inputs, outputs = self._graphs[key]
            for tensor, array in zip(inputs, arrays, strict=True):
                tensor.copy_(pinned(array), non_blocking=True)
            graph.replay()
            return [output.clone() for output in outputs]

    def _record(self, inputs: list[Tensor], keywords: dict[str, Hashable]) -> _Graph:
        """The graphs share their working memory, since one runs at a time and its outputs are copied at once."""
        graph = torch.cuda.CUDAGraph()
        pool = next((earlier.graph.pool() for earlier in self._graphs.values()), None)
        with torch.cuda.graph(graph, pool=pool, capture_error_mode="thread_local"):
            outputs = self._function(*inputs, **keywords)
        return _Graph(graph, inputs, outputs)
