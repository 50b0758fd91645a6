"""A model's answers for a coded corpus, as `evaluate` and `certify` need them."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hicu.coder.decide import Options
from hicu.coder.model import FittedModel
from hicu.coder.triage import Triage, ranking_depth, triage
from hicu.corpus.documents import Corpus
from hicu.corpus.labels import respelt, unresolved
from hicu.corpus.notes import Note
from hicu.decisions.answers import Answer
from hicu.decisions.risk_control import Audit
from hicu.errors import HicuError, counted, quoted, some
from hicu.hierarchy.tree import Hierarchy
from hicu.metrics.report import CodeSets
from hicu.scorers.base import batches
from hicu.utils.sparse import Matrix, stacked

logger = logging.getLogger(__name__)

_WIDE_SHARE = 0.5  # of all labels, in the usual answer
_WIDE_RATIO = 1.5  # times as many codes as the coders gave


@dataclass(frozen=True, kw_only=True)
class CorpusAnswers:
    """Each list has an entry for each document, unless it was not asked for."""

    scores: Matrix
    on_surface: list[Answer]
    final: list[Answer]  # as `predict` gives them: with any codes picked beneath collapsed nodes
    by_confidence: list[list[Answer]]
    judged: list[Triage]


def answer_corpus(
    fitted: FittedModel, corpus: Corpus, confidences: Sequence[float] = (), *, rated: bool = False
) -> CorpusAnswers:
    """With `rated`, each answer is also judged, and has its confidence."""
    without_picks = replace(fitted.decider, picker=None) if fitted.picker else fitted.decider
    options = Options(assignable_only=fitted.assignable_only)
    scores, on_surface, final, by_confidence, judged = [], [], [], [], []
    for notes in batches(map(Note.of, corpus), lambda note: len(note.text)):
        batch = fitted.read([note.text for note in notes])
        scores.append(batch.scores)
        answers = [answer for (answer,) in without_picks.decide(notes, batch, options)]
        on_surface += answers
        if fitted.picker:
            answers = [answer for (answer,) in fitted.decider.decide(notes, batch, options)]
        final += answers
        if confidences:
            by_confidence += without_picks.decide(notes, batch, replace(options, confidences=confidences))
        if rated:
            rankings = fitted.rule.rankings(batch.scores, ranking_depth(answers))
            judged += triage(fitted, notes, batch, answers, rankings, rated=True)
    return CorpusAnswers(
        scores=stacked(scores), on_surface=on_surface, final=final, by_confidence=by_confidence, judged=judged
    )


def gold_of_answers(fitted: FittedModel, corpus: Corpus) -> list[tuple[str, ...]]:
    """The codes that a final answer is held against: those on the surface, unless the model picks beneath it."""
    if fitted.surface and not fitted.picker:
        corpus = corpus.on_surface(fitted.surface, fitted.hierarchy)
    return [document.codes for document in corpus]


def audit_of(fitted: FittedModel, corpus: Corpus, answers: CorpusAnswers) -> Audit:
    pairs = zip(gold_of_answers(fitted, corpus), answers.final, strict=True)
    units: dict[str | int, int] = {}
    return Audit(
        confidence=np.array([judged.confidence for judged in answers.judged]),
        is_wrong=np.array([set(gold) != set(answer.names) for gold, answer in pairs]),
        unit=np.array([units.setdefault(document.patient or row, len(units)) for row, document in enumerate(corpus)]),
    )


def check_has_codes(corpus: Corpus) -> None:
    if not corpus.code_counts():
        raise HicuError("The corpus has no codes to score against. Check its codes column.")


def gold_corpus(corpus: Corpus, hierarchy: Hierarchy) -> Corpus:
    """The corpus in the hierarchy's spelling, with a warning of gold codes that no answer can match."""
    settled = respelt(corpus, hierarchy)
    check_has_codes(settled)
    nodes = (hierarchy[code] for code in settled.code_counts() if code in hierarchy)
    if replaced := [f"{node.code} (now {some(node.replaced_by)})" for node in nodes if node.replaced_by]:
        message = "%s replaced in %s, and scored as written, so a successor counts as wrong: %s."
        logger.warning(message, counted(len(replaced), "gold code"), hierarchy.name, some(replaced))
    if unknown := unresolved(settled, hierarchy):
        number, names = counted(len(unknown), "gold code"), some(map(quoted, unknown))
        logger.warning("%s not in %s, counted as missed: %s.", number, hierarchy.name, names)
    return settled


def warn_of_patients(fitted: FittedModel, corpus: Corpus) -> None:
    if fitted.training_record and (shared := fitted.training_record.same_patients(list(corpus))):
        logger.warning(
            "%s shared with the training notes, which flatters the model. They have %s of the %s here: %s.",
            counted(len({document.patient for document in shared}), "patient"),
            f"{len(shared):,}",
            counted(len(corpus), "note"),
            some((document.place for document in shared), 3),
        )


def warn_of_wide_answers(gold: CodeSets, answers: CodeSets, labels: Sequence[str]) -> None:
    """A model that has learnt nothing gets its best F1 by giving nearly every code."""
    given, due = (np.mean([len(codes) for codes in side]) for side in (answers, gold))
    if given > _WIDE_SHARE * len(labels) and given > _WIDE_RATIO * due:
        logger.warning(
            "The model answers with nearly every code: %.1f of its %s for a text, where the coders gave %.1f. It has "
            "learnt little, so check that the texts and their codes belong together, or give more of them.",
            given,
            f"{len(labels):,}",
            due,
        )
