"""The suggestions of one note: its decided codes and its ranking, with their titles, evidence and reasons."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from hicu.coder.model import FittedModel
from hicu.coder.predictions import Suggestion
from hicu.decisions.answers import Answer, ScoredCode
from hicu.scorers.base import ScoredBatch
from hicu.text.tokens import Span

_SCORE_DIGITS = 7  # all that a 32-bit score holds


def suggestions(
    fitted: FittedModel, batch: ScoredBatch, row: int, answers: Sequence[Answer], ranking: Sequence[ScoredCode]
) -> tuple[Suggestion, ...]:
    """Best first. A code is listed once, and an answer's form of it goes before the ranking's."""
    decided = [scored for answer in answers for scored in (*answer.codes, *answer.left_out)]
    replaced_nodes = {scored.picked_beneath for scored in decided}
    ranking = [scored for scored in ranking if scored.code not in replaced_nodes]
    shown: dict[str, ScoredCode] = {}
    for scored in (*decided, *ranking):
        shown.setdefault(scored.code, scored)
    labels = list(dict.fromkeys(scored.label for scored in shown.values() if scored.label is not None))
    evidence: dict[int | None, list[Span]] = dict(zip(labels, batch.evidence(row, labels), strict=True))
    reasons: dict[int | None, list[str]] = dict(zip(labels, batch.reasons(row, labels), strict=True))
    described = [
        _suggestion(
            fitted,
            scored,
            evidence=scored.evidence or evidence.get(scored.label, ()),
            reasons=[*reasons.get(scored.label, ()), *scored.reasons],
            is_remembered=(row, scored.label) in batch.remembered,
        )
        for scored in shown.values()
    ]
    return best_first(described)


def best_first(described: Sequence[Suggestion]) -> tuple[Suggestion, ...]:
    return tuple(sorted(described, key=lambda suggestion: -suggestion.score))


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
    return float(f"{score:.{_SCORE_DIGITS}g}")


def _suggestion(
    fitted: FittedModel, scored: ScoredCode, *, evidence: Sequence[Span], reasons: Sequence[str], is_remembered: bool
) -> Suggestion:
    node, path, grouping, system = fitted.place_of(scored.code)
    is_label = not scored.backed_off and not scored.picked_beneath
    picked_by = "memory" if is_remembered and is_label else ""
    if scored.picked_beneath and fitted.picker:
        picked_by = fitted.picker.method
    return Suggestion(
        code=scored.code,
        title=node.title,
        path=path,
        score=_rounded(scored.probability),
        assignable=node.assignable,
        backed_off=scored.backed_off,
        evidence=tuple(evidence),
        collapsed=is_label and scored.code in fitted.collapsed,
        picked_by="synonym" if scored.is_listed else picked_by,
        groups={step.kind: {"code": step.code, "title": step.title} for step in grouping},
        reasons=tuple(dict.fromkeys(reasons)),
        system=system,
    )
