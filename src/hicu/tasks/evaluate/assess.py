"""Score a coder against a coded corpus."""

import logging
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hicu.coder.coder import Coder, model_of
from hicu.coder.flags import UNLIKE_AUDIT
from hicu.coder.model import FittedModel
from hicu.coder.suggest import confidence_levels
from hicu.corpus.cleaning import cleaned
from hicu.corpus.documents import Corpus
from hicu.decisions.answers import Answer
from hicu.errors import check_kind, counted
from hicu.metrics.report import at_confidence, calibration_error, hierarchical, pair_f1
from hicu.metrics.scored import Scored
from hicu.metrics.specificity import specificity
from hicu.tasks.evaluate.answering import (
    CorpusAnswers,
    answer_corpus,
    audit_of,
    gold_corpus,
    warn_of_patients,
    warn_of_wide_answers,
)
from hicu.utils.sparse import at_entries, best, indicator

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


def assess(coder: Coder, corpus: Corpus, min_confidence: float | Sequence[float] | None = None) -> Assessment:
    fitted = model_of(coder)
    asked = confidence_levels(fitted, min_confidence)
    levels = sorted(asked or _USUAL_CONFIDENCES) if coder.calibrated else []
    check_kind("corpus", corpus, Corpus, "hicu.read_corpus")
    corpus = cleaned(gold_corpus(corpus, fitted.hierarchy), fitted.cleaning)
    _warn_of_flattery(fitted, corpus)
    answers = answer_corpus(fitted, corpus, levels, rated=fitted.certificate is not None)
    scored = _on_surface(fitted, corpus, answers)
    results = scored.metrics() | {"model": coder.id}
    if levels:
        results |= _confidence(fitted, scored, levels, answers.by_confidence)
    if fitted.surface:
        results["surface"] = specificity(fitted.surface, fitted.counts, fitted.hierarchy)
        results |= _on_original_codes(fitted, corpus, answers)
    if fitted.certificate:
        results["certificate"] = _certificate_check(fitted, corpus, answers)
    warn_of_wide_answers(scored.gold, scored.answers, scored.labels)
    return Assessment(scored, results)


def scored_by(coder: Coder, corpus: Corpus) -> Scored:
    """The scores and answers alone, with no metric worked out."""
    fitted = model_of(coder)
    corpus = cleaned(gold_corpus(corpus, fitted.hierarchy), fitted.cleaning)
    return _on_surface(fitted, corpus, answer_corpus(fitted, corpus))


def _on_surface(fitted: FittedModel, corpus: Corpus, answers: CorpusAnswers) -> Scored:
    counts = Counter(fitted.counts)
    if fitted.surface:
        corpus = corpus.on_surface(fitted.surface, fitted.hierarchy)
        counts = Counter()
        for code, count in fitted.counts.items():
            counts[fitted.surface.relabel(code, fitted.hierarchy)] += count
    gold = [document.codes for document in corpus]
    given = [answer.names for answer in answers.on_surface]
    every_score = fitted.scorer.every_score(corpus.texts)
    return Scored(gold, given, answers.scores, fitted.scorer.labels, fitted.hierarchy, counts, every_score)


def _warn_of_flattery(fitted: FittedModel, corpus: Corpus) -> None:
    warn_of_patients(fitted, corpus)
    records = {"trained or tuned": fitted.training_record, "certified": fitted.certificate and fitted.certificate.audit}
    for use, record in records.items():
        if record and (seen := record.same_rows(list(corpus))):
            logger.warning("The model was %s on %s of these, which flatters it.", use, counted(len(seen), "row"))


def _certificate_check(fitted: FittedModel, corpus: Corpus, answers: CorpusAnswers) -> dict[str, Any]:
    """A certificate is refuted when its passed texts are wrong more often than chance can explain."""
    certificate = fitted.certificate
    assert certificate
    audit = audit_of(fitted, corpus, answers)
    passes = np.array(list(map(certificate.passes, audit.confidence)))
    passed, wrong = int(passes.sum()), int(audit.is_wrong[passes].sum())
    holds = not audit.refutes(passes, certificate.precision)
    promise = f"The certificate promises that at most {100 * (1 - certificate.precision):g}% are"
    summary = (
        f"{passed:,} of {counted(len(corpus), 'text')} pass unreviewed, and {wrong:,} of those are wrong. {promise}"
    )
    summary += (
        ", and this audit does not refute that." if holds else ". It does not hold here: certify the model again."
    )
    if not holds:
        logger.warning("%s", summary)
    return {
        "precision": certificate.precision,
        "texts": len(corpus),
        "passed": passed,
        "passed_wrong": wrong,
        "coverage": passed / len(corpus),
        "observed_precision": 1 - wrong / passed if passed else None,
        "unlike_audit": sum(UNLIKE_AUDIT in judged.flags for judged in answers.judged),
        "holds": holds,
        "summary": summary,
        "curve": audit.curve(),
    }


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


def _on_original_codes(fitted: FittedModel, corpus: Corpus, answers: CorpusAnswers) -> dict[str, Any]:
    gold = [document.codes for document in corpus]

    def measured(chosen: list[Answer]) -> dict[str, float]:
        given = [answer.names for answer in chosen]
        return {"micro_f1": pair_f1(gold, given)} | hierarchical(gold, given, fitted.hierarchy)

    results: dict[str, Any] = {"original_codes": measured(answers.on_surface)}
    if fitted.picker:
        right = [
            given.code in codes
            for answer, codes in zip(answers.final, gold, strict=True)
            for given in answer.codes
            if given.picked_beneath
        ]
        picks = {"codes_picked": len(right), "picked_precision": float(np.mean(right)) if right else None}
        results["with_picked_codes"] = measured(answers.final) | picks
    return results
