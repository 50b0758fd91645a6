"""Corpus + hierarchy + settings -> Coder."""

import hashlib
import json
import logging
import os
from collections.abc import Callable, Mapping
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from hicu.card import Card
from hicu.coder import Coder, Parts
from hicu.corpus.documents import Corpus
from hicu.corpus.labels import settle_labels
from hicu.corpus.splits import check_apart, hold_out
from hicu.decisions.rule import Rule
from hicu.errors import HicuError, counted, some
from hicu.evaluation.report import labels_digest, pair_f1
from hicu.hierarchy.label_tree import LabelTree
from hicu.hierarchy.surface import Surface
from hicu.hierarchy.surface_file import read_surface
from hicu.hierarchy.tree import Hierarchy
from hicu.scorers import DEFAULT_MODEL, scorer_class
from hicu.scorers.base import Run, Scorer, Task
from hicu.scorers.local import LeafPicker
from hicu.settings import Settings, parse_settings
from hicu.text.tokens import can_stem, has_words

logger = logging.getLogger(__name__)

_SINGLE_LABEL_SHARE = 0.95


def train(
    corpus: Corpus | None,
    hierarchy: Hierarchy,
    *,
    dev: Corpus | None = None,
    model: str | None = None,
    surface: Surface | str | os.PathLike[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    progress: Callable[[str], None] | None = None,
) -> Coder:
    """Train a model.

    The default model is the stack, or with no corpus, `terms`.

    Stopping, the threshold and calibration come from `dev`, or from a part of the corpus that is held out. `surface`
    is a cut through the hierarchy, or its file. `progress` receives a line of text now and then.
    """
    model = model or (DEFAULT_MODEL if corpus is not None else "terms")
    kind, chosen, run = scorer_class(model), parse_settings(settings or {}), start_run(seed, progress)
    if corpus is None:
        if dev is not None or surface is not None:
            raise HicuError("A dev set or a surface goes with a corpus. Give the coded text as the corpus.")
        return _without_corpus(model, hierarchy, chosen, run)
    corpus, dev, hierarchy, chosen = prepare(corpus, dev, hierarchy, chosen)
    counts = dict(sorted(corpus.code_counts().items()))
    cut = surface if isinstance(surface, Surface | None) else read_surface(Path(surface), hierarchy)
    if cut:
        cut.check(counts, hierarchy)
    elif chosen.beneath != "none":
        raise HicuError(f"beneath={chosen.beneath} picks codes beneath a surface. Give one with --surface.")
    task = make_task(corpus, dev, hierarchy, chosen, seed, cut)
    run.say(f"Training {model} on {counted(len(task.train), 'text')} with {counted(len(task.labels), 'code')}")
    scorer, held_out, scores = kind.fit_and_hold_out(task, run)
    gold = [document.codes for document in held_out]
    tree = task.tree if scorer.labels == task.labels else LabelTree(hierarchy, scorer.labels)
    rule = Rule.fit(gold, scores, tree, hierarchy, bool(chosen.single_label))
    answers = [[scorer.labels[choice.label] for choice in answer] for answer in rule.answers(scores)]
    facts = {
        "training texts": len(corpus),
        "dev texts": len(held_out),
        "scores": "probabilities, calibrated on dev",
        "dev micro-F1": round(pair_f1(gold, answers), 4),
    } | _facts(scorer, rule, run)
    run.say(f"Dev micro-F1 {facts['dev micro-F1']:.3f}, answering with {facts['answer']}")
    picker = LeafPicker.fit(corpus, cut, hierarchy, chosen, run) if cut and chosen.beneath != "none" else None
    card = Card(_model_id(model, run, chosen, corpus, rule, hierarchy), model, seed, chosen.model_dump(), facts)
    return Coder(Parts(card, hierarchy, scorer, rule, counts, cut, picker))


def _without_corpus(model: str, hierarchy: Hierarchy, settings: Settings, run: Run) -> Coder:
    kind, nothing = scorer_class(model), Corpus([])
    if kind.untrained_threshold is None:
        raise HicuError(f'The model "{model}" learns from coded text. Give a corpus, or choose the model "terms".')
    scorer = kind.fit(Task(nothing, nothing, [], hierarchy, settings), run)
    rule = Rule(bool(settings.single_label), kind.untrained_threshold)
    run.say("With no corpus, the model matches the terminology alone. Its scores are not calibrated probabilities.")
    facts = _facts(scorer, rule, run) | {"training texts": 0, "scores": "not calibrated: they only rank the codes"}
    name = _model_id(model, run, settings, nothing, rule, hierarchy)
    return Coder(Parts(Card(name, model, run.seed, settings.model_dump(), facts), hierarchy, scorer, rule, {}))


def _facts(scorer: Scorer, rule: Rule, run: Run) -> dict[str, Any]:
    return {
        "labels": len(scorer.labels),
        "labels digest": labels_digest(scorer.labels),
        "answer": "the best code" if rule.single_label else f"codes scored {rule.stated_threshold:.3f} or more",
        **run.facts,
        "versions": ", ".join(f"{name} {version(name)}" for name in ("hicu", "PyStemmer")),
    }


def start_run(seed: int, progress: Callable[[str], None] | None) -> Run:
    if not 0 <= seed < 2**31:
        raise HicuError(f"The seed must be between 0 and {2**31 - 1}, not {seed}.")
    return Run(seed, progress) if progress else Run(seed)


def prepare(
    corpus: Corpus, dev: Corpus | None, hierarchy: Hierarchy, settings: Settings
) -> tuple[Corpus, Corpus | None, Hierarchy, Settings]:
    """Check the corpora against the hierarchy and each other, and settle the settings that depend on them."""
    given = {"training": corpus} if dev is None else {"training": corpus, "dev": dev}
    settled, hierarchy = settle_labels(list(given.values()), hierarchy, settings.unknown_codes)
    for name, part in zip(given, settled, strict=True):
        if not part.code_counts():
            raise HicuError(f"The {name} set has no codes. Check its codes column.")
        if places := [document.place for document in part if not has_words(document.text)]:
            if len(places) == len(part):
                raise HicuError(f"No text of the {name} set has a word in it. Check its text column.")
            logger.warning("%s with no words in the text: %s.", counted(len(places), "row"), some(places, 3))
        if places := [document.place for document in part if not document.codes]:
            logger.warning("%s with no code, read as having none: %s.", counted(len(places), "row"), some(places, 3))
    corpus, dev = settled[0], None if dev is None else settled[1]
    if dev is not None:
        check_apart(corpus, dev)
    if settings.language != "none" and not can_stem(settings.language):
        logger.warning('There is no stemmer for "%s", so words are matched as they are written.', settings.language)
    if settings.single_label is None:
        share = sum(len(document.codes) == 1 for document in corpus) / len(corpus)
        settings = settings.model_copy(update={"single_label": share >= _SINGLE_LABEL_SHARE})
    return corpus, dev, hierarchy, settings


def make_task(
    corpus: Corpus, dev: Corpus | None, hierarchy: Hierarchy, settings: Settings, seed: int, surface: Surface | None
) -> Task:
    """Relabel prepared corpora on the surface, and hold a part out if there is no dev set."""
    if surface:
        corpus, dev = corpus.on_surface(surface, hierarchy), dev and dev.on_surface(surface, hierarchy)
    labels = sorted(corpus.code_counts())
    if dev is not None:
        return Task(corpus, dev, labels, hierarchy, settings, surface)
    rest, held = map(corpus.subset, hold_out(corpus, settings.holdout_share, seed, latest=settings.holdout == "latest"))
    check_apart(rest, held)
    return Task(rest, held, labels, hierarchy, settings, surface, may_refit=True)


def _model_id(model: str, run: Run, settings: Settings, corpus: Corpus, rule: Rule, hierarchy: Hierarchy) -> str:
    digest = hashlib.sha256(json.dumps([model, run.seed, run.facts, settings.model_dump(), asdict(rule)]).encode())
    digest.update(json.dumps([hierarchy[code] for code in sorted(hierarchy)]).encode())
    for document in corpus:
        digest.update(json.dumps([document.text, document.codes]).encode())
    return digest.hexdigest()[:12]
