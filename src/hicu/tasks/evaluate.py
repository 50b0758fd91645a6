"""Score a coder, or a file of predictions, against a coded corpus."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from hicu.coder.coder import Coder, model_of
from hicu.coder.model import FittedModel
from hicu.coder.suggest import confidence_levels
from hicu.corpus.documents import Corpus
from hicu.corpus.labels import own_spellings, respelt, unresolved
from hicu.errors import HicuError, check_kind, counted, quoted, some
from hicu.hierarchy.tree import Hierarchy
from hicu.io.prediction_files import read_predictions
from hicu.io.tables import is_empty
from hicu.metrics.report import CodeSets, at_confidence, calibration_error, hierarchical, pair_f1
from hicu.metrics.scored import Scored
from hicu.metrics.specificity import specificity
from hicu.utils.sparse import SMALLEST_SCORE, at_entries, best, from_rows, indicator

logger = logging.getLogger(__name__)

_USUAL_CONFIDENCES = (0.5, 0.7, 0.8, 0.9, 0.95)


def evaluate(coder: Coder, corpus: Corpus, *, min_confidence: float | Sequence[float] | None = None) -> dict[str, Any]:
    """The metrics of a coder on a corpus, as fractions. Every gold code counts, whether or not the coder can give it.

    `min_confidence` chooses the rows of `by_confidence`. For a coder with a surface, the top level of the result is
    measured on the surface, and `original_codes` on the codes as given.
    """
    levels = confidence_levels(model_of(coder), min_confidence)
    check_kind("corpus", corpus, Corpus, "hicu.read_corpus")
    return measured(coder, corpus, scored_by(coder, corpus), levels)


def measured(coder: Coder, corpus: Corpus, scored: Scored, confidences: Sequence[float] = ()) -> dict[str, Any]:
    fitted, levels = model_of(coder), confidences or _USUAL_CONFIDENCES
    results = scored.metrics() | {"model": coder.id}
    if coder.calibrated:
        results |= _confidence(fitted, scored, sorted(levels))
    if fitted.surface:
        results["surface"] = specificity(fitted.surface, fitted.counts, fitted.hierarchy)
        chosen = [list(map(fitted.code, answer)) for answer in fitted.rule.answers(scored.scores)]
        results |= _on_original_codes(fitted, respelt(corpus, fitted.hierarchy), chosen)
    return results


def scored_by(coder: Coder, corpus: Corpus) -> Scored:
    """On the coder's surface, if it has one."""
    fitted = model_of(coder)
    corpus, counts = _gold(corpus, fitted.hierarchy), Counter(fitted.counts)
    if fitted.surface:
        corpus, counts = corpus.on_surface(fitted.surface, fitted.hierarchy), Counter()
        for code, count in fitted.counts.items():
            counts[fitted.surface.relabel(code, fitted.hierarchy)] += count
    scores, every_score = fitted.scores(corpus.texts), fitted.scorer.every_score(corpus.texts)
    gold = [document.codes for document in corpus]
    answers = [fitted.allowed(map(fitted.code, answer)) for answer in fitted.rule.answers(scores)]
    return Scored(gold, answers, scores, fitted.scorer.labels, fitted.hierarchy, counts, every_score)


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


def _confidence(fitted: FittedModel, scored: Scored, levels: list[float]) -> dict[str, Any]:
    gold, scores, rows = scored.gold, scored.scores, []
    for level, answers in zip(levels, fitted.rule.confident_answers(scores, fitted.tree, levels), strict=True):
        given = [{fitted.code(choice): choice.ancestor is not None for choice in answer} for answer in answers]
        given = [{code: own[code] for code in fitted.allowed(own)} for own in given]
        rows.append({"min_confidence": level} | at_confidence(gold, given, fitted.hierarchy))
    return {"calibration_error": calibration_error(*promised(fitted, scored)), "by_confidence": rows}


def promised(fitted: FittedModel | None, scored: Scored) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities of each text's best codes, and which are right.

    Over all codes, the thousands that are rightly near zero would hide any error.
    """
    shown = best(scored.scores, 1 if fitted and fitted.rule.single_label else 10)
    right = at_entries(indicator(scored.gold, scored.labels), shown)
    return fitted.rule.probabilities(shown.data) if fitted else shown.data, right


def _on_original_codes(fitted: FittedModel, corpus: Corpus, answers: list[list[str]]) -> dict[str, Any]:
    gold = [document.codes for document in corpus]

    def on_codes(chosen: CodeSets) -> dict[str, float]:
        given = list(map(fitted.allowed, chosen))
        return {"micro_f1": pair_f1(gold, given)} | hierarchical(gold, given, fitted.hierarchy)

    results: dict[str, Any] = {"original_codes": on_codes(answers)}
    if fitted.picker:
        picks = [fitted.picker.pick(text, answer) for text, answer in zip(corpus.texts, answers, strict=True)]
        right = [code in due for own, due in zip(picks, gold, strict=True) for code in fitted.allowed(own.values())]
        picked = [[own.get(code, code) for code in answer] for own, answer in zip(picks, answers, strict=True)]
        apart = {"codes_picked": len(right), "picked_precision": float(np.mean(right)) if right else None}
        results["with_picked_codes"] = on_codes(picked) | apart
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
