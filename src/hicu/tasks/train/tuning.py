"""Fit, on held-out documents, how a scorer's scores become answers."""

import logging
from dataclasses import replace
from typing import Any, NamedTuple

from scipy.special import expit, logit

from hicu.coder.decide import Decider
from hicu.corpus.documents import Corpus
from hicu.corpus.notes import Note
from hicu.decisions.rule import DecisionRule
from hicu.guidelines import guidelines_for
from hicu.hierarchy.label_tree import LabelTree
from hicu.metrics.report import pair_f1
from hicu.scorers.base import ScoredBatch, Scorer, Task, batches
from hicu.settings.schema import Settings
from hicu.tasks.evaluate.answering import warn_of_wide_answers
from hicu.utils.sparse import Matrix, at_entries, indicator

logger = logging.getLogger(__name__)

_MOST_FOR_GUIDELINES = 1000  # held-out documents, on which the guidelines are tried
_THRESHOLD_SHIFTS = (0.0, -0.4, 0.4, -0.8)  # in log-odds. Rules that drop codes can make another threshold best


class FittedDecisions(NamedTuple):
    rule: DecisionRule
    follows_guidelines: bool
    facts: dict[str, Any]  # for the model card


def fit_decisions(task: Task, scorer: Scorer, held_out: Corpus, scores: Matrix) -> FittedDecisions:
    """`scores` are those of the held-out documents, from a fit that had not seen them."""
    settings = task.settings
    gold = [document.codes for document in held_out]
    if not at_entries(scores, indicator(gold, scorer.labels)).any():
        logger.warning(
            "The model found no code of the held-out texts, so its threshold and probabilities mean little. "
            "Give more coded texts."
        )
    tree = task.tree if scorer.labels == task.labels else LabelTree(task.hierarchy, scorer.labels)
    rule = DecisionRule.fit(gold, scores, tree, task.hierarchy, bool(settings.single_label))
    decider = Decider(
        rule=replace(rule, threshold=settings.threshold or rule.threshold),
        labels=scorer.labels,
        hierarchy=task.hierarchy,
        guidelines=guidelines_for(task.hierarchy, settings.omit),
    )
    answers = decider.answers([Note.of(document) for document in held_out], ScoredBatch(scores))
    warn_of_wide_answers(gold, answers, scorer.labels)
    facts: dict[str, Any] = {"dev micro-F1": round(pair_f1(gold, answers), 4)}
    if decider.guidelines and settings.guidelines is not False:
        decider, trial = _try_guidelines(decider, scorer, held_out, scores, settings)
        facts |= trial
    elif decider.guidelines:
        facts["guidelines"] = "not applied, as the settings ask"
    return FittedDecisions(decider.rule, decider.follows_guidelines, facts)


def _try_guidelines(
    plain: Decider, scorer: Scorer, held_out: Corpus, scores: Matrix, settings: Settings
) -> tuple[Decider, dict[str, Any]]:
    """The decider that does best on the held-out documents, with the guidelines if they were asked for."""
    shifts = _THRESHOLD_SHIFTS[: 1 if settings.threshold or settings.single_label else None]
    thresholds = [
        float(expit(logit(plain.rule.threshold) + shift)) if shift else plain.rule.threshold for shift in shifts
    ]
    ruled = [replace(plain, rule=replace(plain.rule, threshold=cut), follows_guidelines=True) for cut in thresholds]
    rows = range(0, len(held_out), len(held_out) // _MOST_FOR_GUIDELINES + 1)
    answers: list[list[tuple[str, ...]]] = [[] for _ in (plain, *ruled)]
    for batch_rows in batches(rows, lambda row: len(held_out[row].text)):
        notes = [Note.of(held_out[row]) for row in batch_rows]
        batch = scorer.read([note.text for note in notes])._replace(scores=scores[batch_rows])
        for decider, given in zip((plain, *ruled), answers, strict=True):
            given += decider.answers(notes, batch)
    gold = [held_out[row].codes for row in rows]
    without, *with_rules = (pair_f1(gold, given) for given in answers)
    best = max(with_rules)
    figures = f"dev micro-F1 {best:.3f} with them and {without:.3f} without"
    if best < without and not settings.guidelines:
        return plain, {"guidelines": f"not applied: {figures}"}
    return ruled[with_rules.index(best)], {"guidelines": f"applied: {figures}", "dev micro-F1": round(best, 4)}
