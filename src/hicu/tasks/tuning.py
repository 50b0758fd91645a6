"""Fit, on held-out documents, how a scorer's scores become answers."""

import logging
from dataclasses import replace
from typing import Any, NamedTuple

from hicu.coder.decide import Decider
from hicu.corpus.documents import Corpus
from hicu.corpus.notes import Note
from hicu.decisions.rule import DecisionRule
from hicu.hierarchy.label_tree import LabelTree
from hicu.metrics.report import pair_f1
from hicu.scorers.base import ScoredBatch, Scorer, Task
from hicu.utils.sparse import Matrix, at_entries, indicator

logger = logging.getLogger(__name__)


class FittedDecisions(NamedTuple):
    rule: DecisionRule
    facts: dict[str, Any]  # for the model card


def fit_decisions(task: Task, scorer: Scorer, held_out: Corpus, scores: Matrix) -> FittedDecisions:
    """`scores` are those of the held-out documents, from a fit that had not seen them."""
    gold = [document.codes for document in held_out]
    if not at_entries(scores, indicator(gold, scorer.labels)).any():
        logger.warning(
            "The model found no code of the held-out texts, so its threshold and probabilities mean little. "
            "Give more coded texts."
        )
    tree = task.tree if scorer.labels == task.labels else LabelTree(task.hierarchy, scorer.labels)
    rule = DecisionRule.fit(gold, scores, tree, task.hierarchy, bool(task.settings.single_label))
    rule = replace(rule, threshold=task.settings.threshold or rule.threshold)
    decider = Decider(rule=rule, labels=scorer.labels, hierarchy=task.hierarchy)
    answers = decider.answers([Note.of(document) for document in held_out], ScoredBatch(scores))
    return FittedDecisions(rule, {"dev micro-F1": round(pair_f1(gold, answers), 4)})
