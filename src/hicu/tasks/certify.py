"""From an audited sample, find which of a model's answers may pass unreviewed."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import numpy as np

from hicu.coder.certificate import Certificate
from hicu.coder.coder import Coder, model_of
from hicu.coder.familiarity import Familiarity
from hicu.coder.identity import short_id
from hicu.coder.model import FittedModel
from hicu.coder.training_record import TrainingRecord, is_nameless_phrase
from hicu.coder.triage import NEVER
from hicu.corpus.cleaning import cleaned
from hicu.corpus.documents import Corpus
from hicu.corpus.notes import Note
from hicu.decisions.risk_control import CONFIDENCE, Audit, lowest_safe_threshold, units_needed
from hicu.decisions.rule import DecisionRule
from hicu.errors import HicuError, check_kind, counted, some
from hicu.tasks.evaluate.answering import (
    CorpusAnswers,
    answer_corpus,
    audit_of,
    gold_corpus,
    gold_of_answers,
    warn_of_patients,
)
from hicu.text.tokens import has_words

logger = logging.getLogger(__name__)

_MOST_PRECISION = 0.9999  # beyond it, no audit that a team could make is large enough
# The search starts at answers whose own chance of being wrong is so many times the allowed error, and ends at the last.
# Where most texts are easy they would carry still more doubtful answers through, and on other text those are the many.
_DOUBTS = (1.5, 3, 20)
_UNCALIBRATED_STARTS = (0.85, 0.65, 0.35)


def certify(coder: Coder, corpus: Corpus, *, precision: float) -> tuple[Coder, dict[str, Any]]:
    """The coder with a certificate, and a report. Its predictions then carry `auto`.

    With 95% confidence, at least the share `precision` of the texts marked `auto` have their whole answer right, as
    long as they come as the audited texts did. `corpus` is a random sample of such texts, with checked codes, that the
    model has not seen. Rows that share a patient are one unit, so that the promise is of the average patient;
    all other rows count as independent.
    """
    fitted = model_of(coder)
    check_kind("corpus", corpus, Corpus, "hicu.read_corpus")
    if not 0 < precision <= _MOST_PRECISION:
        raise HicuError(f"precision is a share above 0 and at most {_MOST_PRECISION}, such as 0.98, not {precision}.")
    corpus = cleaned(corpus, fitted.cleaning)
    _refuse_training_data(fitted, corpus)
    fitted = replace(fitted, certificate=None)
    corpus = gold_corpus(corpus, fitted.hierarchy)
    return certify_answers(fitted, corpus, answer_corpus(fitted, corpus, rated=True), precision)


def certify_answers(
    fitted: FittedModel, corpus: Corpus, answers: CorpusAnswers, precision: float
) -> tuple[Coder, dict[str, Any]]:
    record = TrainingRecord.of(list(corpus))
    audit = audit_of(fitted, corpus, answers)
    readable = [row for row, document in enumerate(corpus) if has_words(document.text)]
    if not readable:
        raise HicuError("No text of the audit has a word in it. Check its text column.")
    familiarity, is_familiar = Familiarity.fit(
        [Note.of(corpus[row]) for row in readable],
        [answers.judged[row].known_wordings for row in readable],
        audit.unit[readable].tolist(),
        record.salt,
    )
    unlike = np.array(readable)[~np.array(is_familiar)]
    audit.confidence[unlike] = NEVER
    starts = [max(1 - doubt * (1 - precision), 0.0) for doubt in _DOUBTS] if fitted.counts else _UNCALIBRATED_STARTS
    threshold = lowest_safe_threshold(audit, precision, starts, floor=starts[-1] if fitted.counts else 0.0)
    passes = audit.confidence >= (np.inf if threshold is None else threshold)
    name = short_id(fitted.card.id, precision, record.salt.hex(), audit.unit.tolist(), familiarity.to_json())
    report: dict[str, Any] = {
        "model": name,
        "previous_model": fitted.card.id,
        "precision": precision,
        "confidence": CONFIDENCE,
        "texts": len(corpus),
        "units": len(np.unique(audit.unit)),
        "wholly_right": float(1 - audit.is_wrong.mean()),
        "threshold": threshold,
        "passed": int(passes.sum()),
        "passed_wrong": int(audit.is_wrong[passes].sum()),
        "coverage": float(passes.mean()),
        "rows_needed": _rows_needed(audit, precision, starts) if threshold is None else None,
    }
    report["summary"] = _summary(report)
    certificate = Certificate(
        precision=precision,
        threshold=threshold,
        coverage=report["coverage"],
        unlike_share=len(unlike) / len(corpus),
        audited=len(corpus),
        issued_by=version("hicu"),
        familiarity=familiarity,
        audit=record,
        report=report,
    )
    card = replace(fitted.card, id=name)
    certified = replace(fitted, card=card, certificate=certificate, rule=_calibrated(fitted, corpus, answers))
    if threshold is None:
        logger.warning("%s", report["summary"])
    return Coder(certified), report | {"curve": audit.curve()}


def _refuse_training_data(fitted: FittedModel, corpus: Corpus) -> None:
    if fitted.training_record is None:
        if fitted.counts:
            logger.warning("This model is too old to know its training rows. Make sure that none is in the audit.")
        return
    if nameless := sum(map(is_nameless_phrase, corpus)):
        logger.warning(
            "%s with no id and no patient, so a training row among them may go unnoticed. Give each an id.",
            counted(nameless, "phrase"),
        )
    if seen := fitted.training_record.same_rows(list(corpus)):
        raise HicuError(
            f"{counted(len(seen), 'row')} with the id and the text of one that the model was trained or tuned on: "
            f"{some((document.place for document in seen), 3)}. Audit texts that the model has not seen."
        )
    warn_of_patients(fitted, corpus)


def _calibrated(fitted: FittedModel, corpus: Corpus, answers: CorpusAnswers) -> DecisionRule:
    """A model that was made without a corpus gains probabilities from the audit. Its threshold stays."""
    if fitted.counts:
        return fitted.rule
    gold = gold_of_answers(fitted, corpus)
    rule = DecisionRule.fit(gold, answers.scores, fitted.decider.tree, fitted.hierarchy, fitted.rule.single_label)
    return replace(rule, threshold=fitted.rule.threshold)


def _rows_needed(audit: Audit, precision: float, starts: Sequence[float]) -> int | None:
    """The size of an audit like this one that could earn a certificate. None if no size could."""
    rows = len(audit.unit)
    estimates = []
    for passes in (audit.confidence >= start for start in starts):
        if passes.any() and (error := float(audit.is_wrong[passes].mean())) < 1 - precision:
            needed = units_needed(precision, error, bounded_loss=audit.has_shared_units)
            estimates.append(int(np.ceil(needed * rows / len(np.unique(audit.unit[passes])))))
    return max(min(estimates), rows + 1) if estimates else None


def _summary(report: dict[str, Any]) -> str:
    precision, texts = f"{100 * report['precision']:g}%", report["texts"]
    units = "No two rows share a patient, so all count as independent."
    if report["units"] < texts:
        units = (
            f"Rows that share a patient are one unit, and other rows count as independent: {counted(texts, 'row')} "
            f"make {counted(report['units'], 'unit')}. The promise is of the average patient's share of right answers."
        )
    if report["threshold"] is not None:
        return (
            f"{report['coverage']:.1%} of the audited texts pass unreviewed ({report['passed']:,} of {texts:,}, "
            f"of which {report['passed_wrong']:,} were wrong). With {CONFIDENCE:.0%} confidence, at least "
            f"{precision} of passed texts have their whole answer right. {units}"
        )
    least = units_needed(report["precision"])
    if report["rows_needed"]:
        cause = (
            f"The sample is too small to show {precision}: about {report['rows_needed']:,} rows like these are needed"
        )
    else:
        cause = f"No answers are sure enough, and right {precision} of the time. Train further, or ask for less"
    return f"Nothing passes unreviewed. {cause}. At best it takes {least:,} independent rows with no error. {units}"
