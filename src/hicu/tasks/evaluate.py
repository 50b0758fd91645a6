"""Score a coder, or a file of predictions, against a coded corpus."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hicu.coder.coder import Coder, model_of
from hicu.coder.model import FittedModel
from hicu.coder.suggest import confidence_levels
from hicu.corpus.documents import Corpus
from hicu.corpus.labels import own_spellings, respelt, unresolved
from hicu.corpus.notes import Note
from hicu.decisions.answers import Answer
from hicu.errors import HicuError, check_kind, counted, quoted, some
from hicu.hierarchy.tree import Hierarchy
from hicu.io.prediction_files import read_predictions
from hicu.io.tables import is_empty
from hicu.metrics.report import at_confidence, calibration_error, hierarchical, pair_f1
from hicu.metrics.scored import Scored
from hicu.metrics.specificity import specificity
from hicu.scorers.base import batches
from hicu.utils.sparse import SMALLEST_SCORE, Matrix, at_entries, best, from_rows, indicator, stacked

logger = logging.getLogger(__name__)

_USUAL_CONFIDENCES = (0.5, 0.7, 0.8, 0.9, 0.95)


def evaluate(coder: Coder, corpus: Corpus, *, min_confidence: float | Sequence[float] | None = None) -> dict[str, Any]:
    """The metrics of a coder on a corpus, as fractions. Every gold code counts, whether or not the coder can give it.

    `min_confidence` chooses the rows of `by_confidence`. For a coder with a surface, the top level of the result is
    measured on the surface, and `original_codes` on the codes as given.
    """
    return assess(coder, corpus, min_confidence).results


class Assessment(NamedTuple):
    scored: Scored  # on the coder's surface, if it has one
    results: dict[str, Any]


class _Answers(NamedTuple):
    """What a coder says of each document of a corpus."""

    scores: Matrix
    usual: list[Answer]  # on the surface
    picked: list[Answer]  # with codes picked beneath collapsed nodes, if the coder does that
    by_confidence: list[list[Answer]]


def assess(coder: Coder, corpus: Corpus, min_confidence: float | Sequence[float] | None = None) -> Assessment:
    fitted = model_of(coder)
    asked = confidence_levels(fitted, min_confidence)
    levels = sorted(asked or _USUAL_CONFIDENCES) if coder.calibrated else []
    check_kind("corpus", corpus, Corpus, "hicu.read_corpus")
    corpus = _gold(corpus, fitted.hierarchy)
    answers = _answers(fitted, corpus, levels)
    scored = _on_surface(fitted, corpus, answers)
    results = scored.metrics() | {"model": coder.id}
    if levels:
        results |= _confidence(fitted, scored, levels, answers.by_confidence)
    if fitted.surface:
        results["surface"] = specificity(fitted.surface, fitted.counts, fitted.hierarchy)
        results |= _on_original_codes(fitted, corpus, answers)
    return Assessment(scored, results)


def scored_by(coder: Coder, corpus: Corpus) -> Scored:
    """The scores and answers alone, with no metric worked out."""
    fitted = model_of(coder)
    corpus = _gold(corpus, fitted.hierarchy)
    return _on_surface(fitted, corpus, _answers(fitted, corpus, ()))


def _answers(fitted: FittedModel, corpus: Corpus, levels: Sequence[float]) -> _Answers:
    on_surface = replace(fitted.decider, picker=None)
    scores, usual, picked, by_confidence = [], [], [], []
    for notes in batches(map(Note.of, corpus), lambda note: len(note.text)):
        batch = fitted.read([note.text for note in notes])
        scores.append(batch.scores)
        usual += [answer for (answer,) in on_surface.decide(notes, batch)]
        if fitted.picker:
            picked += [answer for (answer,) in fitted.decider.decide(notes, batch)]
        if levels:
            by_confidence += on_surface.decide(notes, batch, levels)
    return _Answers(stacked(scores), usual, picked, by_confidence)


def _on_surface(fitted: FittedModel, corpus: Corpus, answers: _Answers) -> Scored:
    counts = Counter(fitted.counts)
    if fitted.surface:
        corpus = corpus.on_surface(fitted.surface, fitted.hierarchy)
        counts = Counter()
        for code, count in fitted.counts.items():
            counts[fitted.surface.relabel(code, fitted.hierarchy)] += count
    gold = [document.codes for document in corpus]
    given = [answer.names for answer in answers.usual]
    every_score = fitted.scorer.every_score(corpus.texts)
    return Scored(gold, given, answers.scores, fitted.scorer.labels, fitted.hierarchy, counts, every_score)


def _gold(corpus: Corpus, hierarchy: Hierarchy | None) -> Corpus:
    settled = corpus.recoded(_loosely) if hierarchy is None else respelt(corpus, hierarchy)
    if not (codes := settled.code_counts()):
        raise HicuError("The corpus has no codes to score against. Check its codes column.")
    if hierarchy is None:
        return settled
    nodes = (hierarchy[code] for code in codes if code in hierarchy)
    if replaced := [f"{node.code} (now {some(node.replaced_by)})" for node in nodes if node.replaced_by]:
        message = "%s replaced in %s, and scored as written, so a successor counts as wrong: %s."
        logger.warning(message, counted(len(replaced), "gold code"), hierarchy.name, some(replaced))
    if unknown := unresolved(settled, hierarchy):
        number, names = counted(len(unknown), "gold code"), some(map(quoted, unknown))
        logger.warning("%s not in %s, counted as missed: %s.", number, hierarchy.name, names)
    return settled


def _confidence(
    fitted: FittedModel, scored: Scored, levels: list[float], answers: list[list[Answer]]
) -> dict[str, Any]:
    rows = []
    for number, level in enumerate(levels):
        backed_off = [{given.code: given.backed_off for given in by_level[number].codes} for by_level in answers]
        rows.append({"min_confidence": level} | at_confidence(scored.gold, backed_off, fitted.hierarchy))
    return {"calibration_error": calibration_error(*promised(fitted, scored)), "by_confidence": rows}


def promised(fitted: FittedModel | None, scored: Scored) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities of each text's best codes, and which are right.

    Over all codes, the thousands that are rightly near zero would hide any error.
    """
    shown = best(scored.scores, 1 if fitted and fitted.rule.single_label else 10)
    right = at_entries(indicator(scored.gold, scored.labels), shown)
    return fitted.rule.probabilities(shown.data) if fitted else shown.data, right


def _on_original_codes(fitted: FittedModel, corpus: Corpus, answers: _Answers) -> dict[str, Any]:
    gold = [document.codes for document in corpus]

    def measured(chosen: list[Answer]) -> dict[str, float]:
        given = [answer.names for answer in chosen]
        return {"micro_f1": pair_f1(gold, given)} | hierarchical(gold, given, fitted.hierarchy)

    results: dict[str, Any] = {"original_codes": measured(answers.usual)}
    if fitted.picker:
        right = [
            given.code in codes
            for answer, codes in zip(answers.picked, gold, strict=True)
            for given in answer.codes
            if given.picked_beneath
        ]
        picks = {"codes_picked": len(right), "picked_precision": float(np.mean(right)) if right else None}
        results["with_picked_codes"] = measured(answers.picked) | picks
    return results


def scored_file(
    path: Path, corpus: Corpus, hierarchy: Hierarchy | None, counts: Mapping[str, int] | None = None
) -> Scored:
    """A predictions file beside the gold codes."""
    lines, corpus = read_predictions(path), _gold(corpus, hierarchy)
    if missing := [document.place for document in corpus if document.id not in lines]:
        raise HicuError(
            f"{path}: no line for {counted(len(missing), 'id')}: {some(missing, 3)}. Predict the whole corpus."
        )
    if len(lines) > len(corpus):
        logger.warning("%s: %s not in the corpus, and not scored.", path, counted(len(lines) - len(corpus), "id"))
    spell = cache(partial(own_spellings, hierarchy=hierarchy) if hierarchy else _loosely)
    ordered = [lines[document.id] for document in corpus]
    labels = sorted({code for line in ordered for cell in line.scores for code in spell(cell)})
    column = {code: at for at, code in enumerate(labels)}
    rankings = [
        {column[code]: max(s, SMALLEST_SCORE) for cell, s in line.scores.items() for code in spell(cell)}
        for line in ordered
    ]
    answers = [[code for cell in line.codes for code in spell(cell)] for line in ordered]
    logger.warning("A file is scored on the corpus's original codes, and its ranking on only the suggestions in it.")
    gold = [document.codes for document in corpus]
    return Scored(gold, answers, from_rows(rankings, len(labels)), labels, hierarchy, counts)


def _loosely(cell: str) -> list[str]:
    """With no hierarchy to ask, codes that start with a letter take any case, commas between them, and no dot."""
    codes = [code.strip().upper() for code in cell.split(",")] if cell[:1].isalpha() else [cell]
    return [code.replace(".", "") if code[:1].isalpha() else code for code in codes if not is_empty(code)]
