"""From notes to predictions: the answer, the ranking and the evidence."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from hicu.coder.model import FittedModel
from hicu.coder.predictions import Prediction, Suggestion, Tier
from hicu.corpus.notes import Note
from hicu.decisions.answers import Answer, ScoredCode
from hicu.errors import HicuError
from hicu.hierarchy.standards import system_name
from hicu.scorers.base import ScoredBatch, batches
from hicu.text.tokens import Span, has_words

_SCORE_DIGITS = 7  # all that a 32-bit score holds


def confidence_levels(fitted: FittedModel, asked: float | Sequence[float] | None) -> list[float]:
    """The levels that were asked for, highest first."""
    if asked is None:
        return []
    levels = list(asked) if isinstance(asked, Iterable) else [asked]
    if wrong := [level for level in levels if not 0 < level <= 1]:
        raise HicuError(f"A confidence is a probability above 0 and at most 1, such as 0.9, not {wrong[0]}.")
    if levels and fitted.rule.ancestors is None:
        raise HicuError(
            "This model was made without a corpus, so its scores are not calibrated and cannot promise a confidence. "
            "Train it with some coded notes, or leave the confidence out."
        )
    return sorted(set(map(float, levels)), reverse=True)


def predict(
    fitted: FittedModel,
    notes: Iterable[Note],
    top: int,
    min_confidence: float | Sequence[float] | None,
    assignable_only: bool | None = None,
) -> Iterator[tuple[Note, Prediction]]:
    """Each note with its prediction. The options are checked at once, and the notes are read as needed."""
    if top < 0:
        raise HicuError(f"top is the number of suggestions, so it cannot be {top}.")
    levels = confidence_levels(fitted, min_confidence)
    return (
        pair
        for batch in batches(notes, lambda note: len(note.text))
        for pair in zip(batch, _predict_or_fail(fitted, batch, top, levels, assignable_only), strict=True)
    )


def _predict_or_fail(
    fitted: FittedModel, notes: list[Note], top: int, levels: list[float], assignable_only: bool | None
) -> list[Prediction]:
    """One note's failure is an error line, and costs the others nothing. An error's own words might quote the note."""
    try:
        return _predict_batch(fitted, notes, top, levels, assignable_only)
    except HicuError:
        raise
    except Exception as error:
        cause = type(error).__name__
    if len(notes) == 1:
        return [_uncoded(fitted, replace(notes[0], error=f"Coding this note failed with {cause}. Try it in parts."))]
    return [
        prediction for note in notes for prediction in _predict_or_fail(fitted, [note], top, levels, assignable_only)
    ]


def _predict_batch(
    fitted: FittedModel, notes: list[Note], top: int, levels: list[float], assignable_only: bool | None
) -> list[Prediction]:
    predictions = [_uncoded(fitted, note) for note in notes]
    positions = [position for position, note in enumerate(notes) if has_words(note.text)]
    if not positions:
        return predictions
    readable = [notes[position] for position in positions]
    batch = fitted.scorer.read([note.text for note in readable])
    for row, answers in enumerate(fitted.decider.decide(readable, batch, levels, assignable_only)):
        predictions[positions[row]] = replace(
            predictions[positions[row]],
            status="coded" if answers[0].codes else "abstained",
            codes=answers[0].names,
            suggestions=_suggestions(fitted, batch, row, answers, top),
            tiers=_tiers(levels, answers) if len(levels) > 1 else (),
        )
    return predictions


def _uncoded(fitted: FittedModel, note: Note) -> Prediction:
    return Prediction(
        id=note.id,
        status="error" if note.error else "abstained",
        model=fitted.card.id,
        error=note.error,
        code_systems=fitted.code_systems,
    )


def _tiers(levels: list[float], answers: list[Answer]) -> tuple[Tier, ...]:
    """Each code stands at the highest level that it reaches."""
    tiers = []
    listed: set[str] = set()
    for level, answer in zip(levels, answers, strict=True):
        tiers.append(Tier(level, tuple(code for code in answer.names if code not in listed)))
        listed.update(answer.names)
    return tuple(tiers)


def _suggestions(
    fitted: FittedModel, batch: ScoredBatch, row: int, answers: list[Answer], top: int
) -> tuple[Suggestion, ...]:
    """Best first. A code is listed once, and an answer's form of it goes before the ranking's."""
    decided = [scored for answer in answers for scored in (*answer.codes, *answer.left_out)]
    replaced_nodes = {scored.picked_beneath for scored in decided}
    ranking = [scored for scored in fitted.decider.ranking(batch, row, top) if scored.code not in replaced_nodes]
    shown: dict[str, ScoredCode] = {}
    for scored in (*decided, *ranking):
        shown.setdefault(scored.code, scored)
    labels = list(dict.fromkeys(scored.label for scored in shown.values() if scored.label is not None))
    evidence: dict[int | None, list[Span]] = dict(zip(labels, batch.evidence(row, labels), strict=True))
    reasons: dict[int | None, list[str]] = dict(zip(labels, batch.reasons(row, labels), strict=True))
    suggestions = []
    for scored in shown.values():
        explained = replace(
            scored,
            evidence=scored.evidence or tuple(evidence.get(scored.label, ())),
            reasons=(*reasons.get(scored.label, ()), *scored.reasons),
        )
        suggestions.append(_suggestion(fitted, explained, (row, scored.label) in batch.remembered))
    return tuple(sorted(suggestions, key=lambda suggestion: -suggestion.score))


def _suggestion(fitted: FittedModel, scored: ScoredCode, is_remembered: bool) -> Suggestion:
    hierarchy = fitted.hierarchy
    node = hierarchy[scored.code]
    path = hierarchy.path(scored.code)
    lineage = [hierarchy[code] for code in (*path, scored.code)]
    is_label = not scored.backed_off and not scored.picked_beneath
    picked_by = "memory" if is_remembered and is_label else ""
    if scored.picked_beneath and fitted.picker:
        picked_by = fitted.picker.method
    return Suggestion(
        code=scored.code,
        title=node.title,
        path=path,
        score=float(f"{scored.score:.{_SCORE_DIGITS}g}"),
        assignable=node.assignable,
        backed_off=scored.backed_off,
        evidence=scored.evidence,
        collapsed=is_label and scored.code in fitted.collapsed,
        picked_by=picked_by,
        groups={step.kind: {"code": step.code, "title": step.title} for step in lineage if step.kind},
        reasons=scored.reasons,
        system=system_name(hierarchy, scored.code),
    )
