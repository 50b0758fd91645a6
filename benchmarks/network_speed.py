"""The network's speed at MIMIC-III's shape, on a CPU. `network_gpu.py` is for a GPU.

python benchmarks/network_speed.py [training] [prediction] [codes] [bf16]

The notes are random words, since no step's cost depends on what they say. Each side runs in its own process, in turn.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from plain import CHANNELS, DIMENSIONS, KERNELS, Plain
from running import main, python, target
from scipy import sparse

from hicu import Hierarchy
from hicu.hierarchy.label_tree import LabelTree
from hicu.scorers.base import Run
from hicu.scorers.network.codes import FreeVectors
from hicu.scorers.network.curriculum import plan_levels
from hicu.scorers.network.decoder import Decoder
from hicu.scorers.network.encoders import ENCODERS
from hicu.scorers.network.hardware import chosen_device, uses_bf16
from hicu.scorers.network.loop import Loop, Recipe
from hicu.scorers.network.losses import chosen_loss
from hicu.scorers.network.model import HicuNetwork
from hicu.scorers.network.reader import WordReader
from hicu.scorers.network.scorer import HicuScorer
from hicu.scorers.network.shortlist import USUAL_SIZE, Shortlist
from hicu.scorers.network.titles import Titles
from hicu.scorers.network.vocabulary import Vocabulary
from hicu.scorers.network.word_vectors import random_vectors
from hicu.settings.schema import Settings

CODES_PER_NOTE, WORDS, BATCH, STEPS, ROUNDS = 15.9, 51_917, 8, 3, 2
Step = Callable[[list[np.ndarray], np.ndarray], object]


class Side(NamedTuple):
    path: str  # plain, exact or shortlist
    work: str  # train or predict
    codes: int = 8922
    encoder: str = "multirescnn"
    precision: str = "fp32"


def code_shares(codes: int) -> np.ndarray:
    """A long tail like MIMIC's: the commonest code is in about 40% of the notes."""
    shares = (np.arange(codes) + 12.0) ** -1.2
    return shares * CODES_PER_NOTE / shares.sum()


def draw_words(random: np.random.Generator, number: int) -> np.ndarray:
    """By Zipf's law."""
    return (WORDS ** random.random(number)).astype(np.int64)


def draw_notes(random: np.random.Generator, number: int, codes: int) -> tuple[list[np.ndarray], np.ndarray]:
    """With their gold codes."""
    lengths = random.lognormal(np.log(1350), 0.45, number).clip(100, 4096).astype(int)  # a mean of 1,500
    notes = [draw_words(random, length) for length in lengths]
    return notes, (random.random((number, codes)) < code_shares(codes)).astype(np.float32)


def plain_step(side: Side, settings: Settings) -> Step:
    network = Plain(random_vectors(WORDS, DIMENSIONS, 0), code_shares(side.codes)).to(chosen_device())
    optimiser, loss = torch.optim.AdamW(network.parameters(), lr=5e-5, fused=True), chosen_loss(settings)

    def train(notes: list[np.ndarray], truth: np.ndarray) -> None:
        optimiser.zero_grad()
        loss(network(notes), torch.from_numpy(truth).to(chosen_device())).backward()
        optimiser.step()

    predict = torch.no_grad()(lambda notes, _: network.eval()(notes).sigmoid().cpu())
    return train if side.work == "train" else predict


def our_network(side: Side, settings: Settings) -> tuple[Loop, HicuScorer]:
    """Untrained, ready for a step of training and for prediction."""
    random, labels = np.random.default_rng(0), [f"{code:05}" for code in range(side.codes)]
    parents = {label[:size]: label[: size - 1] if size > 2 else None for label in labels for size in (2, 3, 4, 5)}
    tree, words = LabelTree(Hierarchy.from_parents(parents), labels), [f"w{number}" for number in range(WORDS)]
    vocabulary, level, shortlist = Vocabulary(words[1:], "none"), plan_levels(tree, 1)[0], None
    shares = code_shares(side.codes)
    counts = np.maximum(1, shares * 47_723).astype(int)
    truth = sparse.csc_array(
        (np.ones(counts.sum(), "f"), np.concatenate(list(map(np.arange, counts))), np.cumsum([0, *counts])),
        shape=(47_723, side.codes),
    ).tocsr()
    if side.path == "shortlist":
        terms = [[" ".join(words[word] for word in draw_words(random, 6))] for _ in tree.codes]
        shortlist = Shortlist.plan(tree, level.nodes, counts, Titles(terms, vocabulary, []), USUAL_SIZE)
    reader = WordReader(random_vectors(WORDS, ENCODERS[side.encoder].dimensions, 0), side.encoder, dropout=0.2)
    network = HicuNetwork(reader, Decoder(FreeVectors(*[reader.encoder.width] * 2), None))
    loop = Loop(network, chosen_loss(settings), settings, Run(), Recipe(5e-5, BATCH))
    network.enter(level, truth, shortlist)
    scorer = HicuScorer(labels, vocabulary, reader.eval(), "hicu", network.constants(), shortlist, [], loop.bf16)
    return loop, scorer


def our_step(side: Side, settings: Settings) -> Step:
    """Prediction starts from text, where the plain side is given its numbers."""
    loop, scorer = our_network(side, settings)
    if side.work == "train":
        gradients, optimiser = loop.gradients(), loop.optimiser()
        return lambda notes, truth: loop.step(gradients, optimiser, notes, sparse.csr_array(truth))
    words = [f"w{number}" for number in range(WORDS)]
    return lambda notes, _: scorer.read([" ".join(map(words.__getitem__, note.tolist())) for note in notes])


def notes_per_second(side: Side, seed: int) -> float:
    random, seconds = np.random.default_rng(seed), []
    step = (plain_step if side.path == "plain" else our_step)(side, Settings(precision=side.precision))
    for _ in range(1 + STEPS * (1 if side.encoder == "multirescnn" else 5)):
        notes, truth = draw_notes(random, BATCH, side.codes)
        started = time.perf_counter()
        step(notes, truth)
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        seconds.append(time.perf_counter() - started)
    return BATCH / statistics.mean(seconds[1:])


def measure(*sides: Side) -> tuple[np.ndarray, np.ndarray]:
    """Notes per second and peak gigabytes, each (rounds, sides)."""
    runs = [[python(__file__, "--side", json.dumps(side), seed) for side in sides] for seed in range(ROUNDS)]
    rates, memory = np.array([[(float(run.output), run.gigabytes) for run in turn] for turn in runs]).transpose(2, 0, 1)
    for side, rate, gigabytes in zip(sides, np.median(rates, axis=0), np.median(memory, axis=0), strict=True):
        print(*side, f"{rate:.2f} notes/s, {gigabytes:.2f} GB", flush=True)
    return rates, memory


def matrix_peak() -> float:
    """FLOP/s."""
    matrix, seconds = torch.randn(2048, 2048, device=chosen_device()), []
    for _ in range(6):
        started = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        seconds.append(time.perf_counter() - started)
    return 2 * 2048**3 / min(seconds)


def against_plain(work: str, least: float) -> None:
    rates, memory = measure(*(Side(path, work) for path in ("plain", "exact", "shortlist")))
    print(f"With every code scored: {np.median(rates[:, 1] / rates[:, 0]):.2f} times the plain rate")
    target(f"{work}: notes per second, ours over plain", np.median(rates[:, 2] / rates[:, 0]), least=least)
    target(f"{work}: peak memory, ours over plain", np.median(memory[:, 2] / memory[:, 0]), most=1 / 3)
    # Counted as the plain equations would do the same work, with the shortlist's codes and about 300 groups.
    encoder = (
        sum(KERNELS) * (DIMENSIONS**2 + DIMENSIONS * CHANNELS + CHANNELS**2) + len(KERNELS) * DIMENSIONS * CHANNELS
    )
    peak = matrix_peak()
    for at, (name, codes) in enumerate({"every code": 8922, "the shortlist": USUAL_SIZE + 300}.items(), 1):
        for_a_token = encoder * (3 if work == "train" else 1) + 2 * codes * CHANNELS * len(KERNELS)
        reached = 2 * 1500 * for_a_token * np.median(rates[:, at])
        print(f"With {name}: {reached / peak:.0%} of a matrix product's {peak / 1e9:.0f} GFLOP/s")


def training() -> None:
    against_plain("train", 6)


def prediction() -> None:
    against_plain("predict", 5)


def codes() -> None:
    for encoder in ("cnn", "multirescnn"):
        rates, _ = measure(*(Side("shortlist", "predict", number, encoder) for number in (9000, 70_000)))
        target(f"{encoder}: time at 70,000 codes over 9,000", np.median(rates[:, 0] / rates[:, 1]), most=1.5)


def bf16() -> None:
    if uses_bf16("auto", chosen_device()):
        measure(Side("shortlist", "train"), Side("shortlist", "train", precision="bf16"))
    else:
        print("This hardware has no bf16.")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--side"]:
        print(notes_per_second(Side(*json.loads(sys.argv[2])), int(sys.argv[3])))
    else:
        main(training, prediction, codes, bf16)
