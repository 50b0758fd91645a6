"""Train the HiCu network down the tree."""

import logging

import numpy as np
import torch

from hicu.errors import counted
from hicu.scorers.base import Run, Task
from hicu.scorers.network.building import build_decoder, build_reader
from hicu.scorers.network.curriculum import Level, plan_levels
from hicu.scorers.network.loop import Examples, Loop
from hicu.scorers.network.losses import chosen_loss
from hicu.scorers.network.model import HicuNetwork
from hicu.scorers.network.process_group import ProcessGroup
from hicu.scorers.network.shortlist import PAYS_ABOVE, USUAL_SIZE, Shortlist
from hicu.scorers.network.vocabulary import Tokeniser, Vocabulary, with_unknown_words
from hicu.settings.schema import Settings

logger = logging.getLogger(__name__)


def fit_network(task: Task, run: Run) -> tuple[HicuNetwork, Tokeniser, list[Level]]:
    settings = task.settings
    start = build_reader(task, run)
    dense = settings.loss == "bce" or not settings.asl_margin
    network = HicuNetwork(start.reader, build_decoder(task, start, run.seed), dense=dense)
    notes = _cut(start.notes, settings.max_words)
    if ProcessGroup(run.place).broadcast(run.checkpoint and run.checkpoint.predates("asl_cap")):
        settings = settings.model_copy(update={"asl_cap": True})  # a run of release 0.1 ends as it began
    elif isinstance(start.tokeniser, Vocabulary):
        notes = with_unknown_words(notes, run.seed)
    dev_notes = [start.tokeniser.encode(text) for text in task.dev.texts]
    train_truth = task.truth(task.train)
    dev_truth = task.truth(task.dev)
    levels = plan_levels(task.tree, settings.levels if settings.curriculum else 1)
    epochs = _epochs_by_level(settings, len(levels))
    run.facts["codes at each level"] = [len(level.nodes) for level in levels]
    loop = Loop(network, chosen_loss(settings), settings, run, start.recipe)
    for number, level in enumerate(levels):
        train = Examples(notes, level.relabel(train_truth))
        dev = Examples(dev_notes, level.relabel(dev_truth))
        shortlist = None
        if (size := _shortlist_size(settings.shortlist, len(level.nodes))) and network.decoder.takes_shortlist:
            shortlist = Shortlist.plan(task.tree, level.nodes, train.truth.sum(axis=0), start.titles, size)
            run.facts["shortlist"] = f"about {counted(size, 'code')} for each text"
        torch.manual_seed(run.seed + number)  # so that a level starts the same after a resume
        network.enter(level, train.truth, shortlist)
        name = f"Level {number + 1}/{len(levels)} ({counted(len(level.nodes), 'code')})"
        loop.fit(train, dev, name, epochs=epochs[number], later_epochs=sum(epochs[number + 1 :]))
    return network.eval(), start.tokeniser, levels


def _epochs_by_level(settings: Settings, levels: int) -> list[int]:
    """The last of `level_epochs` is for the last level but one, and the first also serves any levels above."""
    listed = settings.level_epochs
    return [*(listed[max(from_end, -len(listed))] for from_end in range(1 - levels, 0)), settings.epochs]


def _shortlist_size(asked: int | None, codes: int) -> int:
    """0 for none."""
    if asked is None:
        return USUAL_SIZE if codes > PAYS_ABOVE * USUAL_SIZE else 0
    return asked if asked < codes else 0


def _cut(notes: list[np.ndarray], most: int | None) -> list[np.ndarray]:
    if most and (over := [len(note) - most for note in notes if len(note) > most]):
        logger.warning(
            "max_words=%d: training leaves out the last %s of %s. Prediction reads whole notes.",
            most,
            counted(sum(over), "word"),
            counted(len(over), "note"),
        )
    return [note[:most] for note in notes]
