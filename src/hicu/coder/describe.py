"""The suggestions of one note: its decided codes and its ranking, with their titles, evidence and reasons."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import attrgetter

from hicu.coder.model import FittedModel, Place
from hicu.coder.predictions import Suggestion, quick_suggestion
from hicu.decisions.answers import Answer, ScoredCode
from hicu.decisions.rule import Choice
from hicu.scorers.base import ScoredBatch
from hicu.text.tokens import Span

_SCORE_FORMAT = ".7g"  # all the digits that a 32-bit score holds
_BY_SCORE = attrgetter("score")


def suggestions(
    fitted: FittedModel, batch: ScoredBatch, row: int, answers: Sequence[Answer], ranking: Sequence[Choice]
) -> tuple[Suggestion, ...]:
    """Best first. A code is listed once, and an answer's form of it goes before the ranking's."""
    decided: dict[str, ScoredCode] = {}
    taken: set[str] = set()
    for answer in answers:
        for scored in (*answer.codes, *answer.left_out):
            decided.setdefault(scored.code, scored)
            taken.update((scored.code, scored.picked_beneath))
    codes = fitted.scorer.labels
    ranked = {choice.label: choice.probability for choice in ranking if codes[choice.label] not in taken}
    if not decided and not ranked:
        return ()
    labels = list(dict.fromkeys([*(scored.label for scored in decided.values() if scored.label is not None), *ranked]))
    evidence: dict[int | None, list[Span]] = dict(zip(labels, batch.evidence(row, labels), strict=True))
    reasons: dict[int | None, list[str]] = dict(zip(labels, batch.reasons(row, labels), strict=True))
    described = [
        _suggestion(
            fitted.place_of(scored.code),
            scored.probability,
            scored.evidence or evidence.get(scored.label, ()),
            [*reasons.get(scored.label, ()), *scored.reasons],
            picked_by=_picked_by(fitted, scored, is_remembered=(row, scored.label) in batch.remembered),
            backed_off=scored.backed_off,
            is_label=not scored.backed_off and not scored.picked_beneath,
        )
        for scored in decided.values()
    ]
    for label, probability in ranked.items():
        picked_by = "memory" if (row, label) in batch.remembered else ""
        place = fitted.place_of(codes[label])
        described.append(_suggestion(place, probability, evidence[label], reasons[label], picked_by=picked_by))
    return best_first(described)


def best_first(described: Sequence[Suggestion]) -> tuple[Suggestion, ...]:
    return tuple(sorted(described, key=_BY_SCORE, reverse=True))


def with_path_scores(described: Sequence[Suggestion], lifted: Mapping[str, float]) -> tuple[Suggestion, ...]:
    """`lifted` holds the calibrated scores of ancestors. None scores below a suggestion beneath it."""
    scores = dict(lifted)
    for suggestion in described:
        for code in (*suggestion.path, suggestion.code):
            scores[code] = max(scores.get(code, 0.0), suggestion.score)
    return tuple(
        replace(suggestion, path_scores=tuple(_rounded(scores[code]) for code in suggestion.path))
        for suggestion in described
    )


def _rounded(score: float) -> float:
    return float(format(score, _SCORE_FORMAT))


def _picked_by(fitted: FittedModel, scored: ScoredCode, *, is_remembered: bool) -> str:
    if scored.is_listed:
        return "synonym"
    if scored.picked_beneath:
        return fitted.picker.method if fitted.picker else ""
    return "memory" if is_remembered and not scored.backed_off else ""


def _suggestion(
    place: Place,
    probability: float,
    evidence: Sequence[Span],
    reasons: Sequence[str],
    *,
    picked_by: str,
    backed_off: bool = False,
    is_label: bool = True,
) -> Suggestion:
    code, title, path, assignable, is_collapsed, grouping, system = place
    score = _rounded(probability)
    evidence = tuple(evidence)
    collapsed = is_label and is_collapsed
    groups = {step.kind: {"code": step.code, "title": step.title} for step in grouping} if grouping else {}
    reasons = tuple(dict.fromkeys(reasons) if len(reasons) > 1 else reasons)
    return quick_suggestion(
        code, title, path, score, assignable, backed_off, evidence, collapsed, picked_by, groups, reasons, system, None
    )
