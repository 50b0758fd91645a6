"""Training steps of MultiResCNN at MIMIC-III's shape: our path against a plain padded one, in fp32.

python benchmarks/training_speed.py

The notes are random words, since no step's cost depends on what they say. Each side runs in its own process, in turn.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable

import numpy as np
import torch
from running import main, python, target
from scipy import sparse
from torch import Tensor, nn

from hicu.scorers.base import Run
from hicu.scorers.network.codes import FreeVectors
from hicu.scorers.network.curriculum import Level
from hicu.scorers.network.encoders.multirescnn import CHANNELS, KERNELS, MultiResCnn
from hicu.scorers.network.loop import Loop
from hicu.scorers.network.losses import chosen_loss
from hicu.scorers.network.model import HicuNetwork, Reader
from hicu.scorers.network.vocabulary import random_vectors
from hicu.settings import Settings

CODES, CODES_PER_NOTE, WORDS, DIMENSIONS, BATCH, STEPS, ROUNDS = 8922, 15.9, 51_917, 100, 8, 5, 3
Step = Callable[[list[np.ndarray], np.ndarray], object]


def code_shares() -> np.ndarray:
    """A long tail like MIMIC's: the commonest code is in about 40% of the notes."""
    shares = (np.arange(CODES) + 12.0) ** -1.2
    return shares * CODES_PER_NOTE / shares.sum()


class PlainBranch(nn.Module):
    def __init__(self, kernel: int) -> None:
        super().__init__()
        self.entry = nn.Conv1d(DIMENSIONS, DIMENSIONS, kernel, padding=kernel // 2)
        self.residual = nn.Sequential(
            nn.Conv1d(DIMENSIONS, CHANNELS, kernel, padding=kernel // 2, bias=False),
            nn.BatchNorm1d(CHANNELS),
            nn.Tanh(),
            nn.Conv1d(CHANNELS, CHANNELS, kernel, padding=kernel // 2, bias=False),
            nn.BatchNorm1d(CHANNELS),
        )
        self.shortcut = nn.Sequential(nn.Conv1d(DIMENSIONS, CHANNELS, 1, bias=False), nn.BatchNorm1d(CHANNELS))

    def forward(self, vectors: Tensor) -> Tensor:
        entered = self.entry(vectors).tanh()
        return (self.residual(entered) + self.shortcut(entered)).tanh()


class Plain(nn.Module):
    """The equations as they are usually written: padded notes, and one attention tensor for the batch."""

    def __init__(self) -> None:
        super().__init__()
        self.words = nn.Embedding.from_pretrained(torch.tensor(random_vectors(WORDS, DIMENSIONS, 0)), freeze=False)
        self.branches, self.dropout = nn.ModuleList(map(PlainBranch, KERNELS)), nn.Dropout(0.2)
        self.queries, self.outputs = (nn.Linear(CHANNELS * len(KERNELS), CODES) for _ in range(2))
        self.outputs.bias.data = torch.tensor(code_shares()).float().logit()

    def forward(self, words: Tensor) -> Tensor:
        vectors = self.dropout(self.words(words)).mT
        states = self.dropout(torch.cat([branch(vectors) for branch in self.branches], dim=1))
        summaries = (self.queries.weight @ states).softmax(dim=2) @ states.mT
        return (summaries * self.outputs.weight).sum(dim=2) + self.outputs.bias


def plain_step(settings: Settings) -> Step:
    network, loss = Plain(), chosen_loss(settings)
    optimiser = torch.optim.AdamW(network.parameters(), lr=5e-5, fused=True)

    def step(notes: list[np.ndarray], truth: np.ndarray) -> None:
        optimiser.zero_grad()
        padded = nn.utils.rnn.pad_sequence(list(map(torch.from_numpy, notes)), batch_first=True)
        loss(network(padded), torch.from_numpy(truth)).backward()
        optimiser.step()

    return step


def our_step(settings: Settings) -> Step:
    reader = Reader(random_vectors(WORDS, DIMENSIONS, 0), MultiResCnn(DIMENSIONS, 0.2), 0.2)
    network = HicuNetwork(reader, FreeVectors(reader.encoder.width), None)
    network.enter(Level(np.arange(CODES), None, sparse.eye_array(CODES)), code_shares() * 47_723, 47_723)
    loop = Loop(network, chosen_loss(settings), settings, Run(), learning_rate=5e-5, batch_size=BATCH)
    optimiser = loop.optimiser()
    return lambda notes, truth: loop.step(optimiser, notes, sparse.csr_array(truth))


def notes_per_second(side: str, loss: str, seed: int) -> float:
    random = np.random.default_rng(seed)
    step = (our_step if side == "ours" else plain_step)(Settings(loss=loss, precision="fp32", device="cpu"))
    seconds = []
    for _ in range(1 + STEPS):
        lengths = random.lognormal(np.log(1350), 0.45, BATCH).clip(100, 4096).astype(int)  # a mean of 1,500
        notes = [random.integers(1, WORDS, length) for length in lengths]
        truth = (random.random((BATCH, CODES)) < code_shares()).astype(np.float32)
        started = time.perf_counter()
        step(notes, truth)
        seconds.append(time.perf_counter() - started)
    return BATCH * STEPS / sum(seconds[1:])


def speed() -> None:
    ratios, memory = [], []
    for seed in range(ROUNDS):
        runs = {side: python(__file__, "--side", side, "asl", seed) for side in ("plain", "ours")}
        rates = {side: json.loads(run.output) for side, run in runs.items()}
        print(*(f"{side}: {rates[side]:.2f} notes/s, {run.gigabytes:.2f} GB;" for side, run in runs.items()))
        ratios.append(rates["ours"] / rates["plain"])
        memory.append(runs["ours"].gigabytes / runs["plain"].gigabytes)
    dense = json.loads(python(__file__, "--side", "ours", "bce", ROUNDS - 1).output)
    print(f"Under cross-entropy, where no gradient is zero: {dense / rates['plain']:.2f} times the plain rate")
    target("notes per second, ours over plain (median)", statistics.median(ratios), least=3)
    target("peak memory, ours over plain (median)", statistics.median(memory), most=0.5)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--side"]:
        print(notes_per_second(sys.argv[2], sys.argv[3], int(sys.argv[4])))
    else:
        main(speed)
