"""From notes to predictions: the answer, the ranking and the evidence."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from hicu.coder.model import FittedModel
from hicu.coder.predictions import Prediction, Suggestion, Tier
from hicu.corpus.notes import Note
from hicu.decisions.rule import Choice
from hicu.errors import HicuError
from hicu.hierarchy.tree import Hierarchy
from hicu.scorers.base import batches
from hicu.text.tokens import Span, has_words


def confidence_levels(fitted: FittedModel, asked: float | Sequence[float] | None) -> list[float]:
    """The levels that were asked for, highest first."""
    levels = [] if asked is None else list(asked) if isinstance(asked, Iterable) else [asked]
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
    in_batches = batches(notes, lambda note: len(note.text))
    return (
        pair
        for batch in in_batches
        for pair in zip(batch, _predict(fitted, batch, top, levels, assignable_only), strict=True)
    )


def _predict(
    fitted: FittedModel, notes: list[Note], top: int, levels: list[float], assignable_only: bool | None
) -> list[Prediction]:
    predictions = [
        Prediction(id=note.id, status="error" if note.error else "abstained", model=fitted.card.id, error=note.error)
        for note in notes
    ]
    readable = [at for at, note in enumerate(notes) if has_words(note.text)]
    if not readable:
        return predictions
    scores, evidence, remembered = fitted.scorer.read([notes[at].text for at in readable])
    by_level = fitted.rule.confident_answers(scores, fitted.tree, levels) if levels else [fitted.rule.answers(scores)]
    for row, at in enumerate(readable):
        answers = [answer[row] for answer in by_level]
        # A code is listed once, and an answer's form of it goes before the ranking's.
        choices: dict[str, Choice] = {}
        for choice in [*(choice for answer in answers for choice in answer), *fitted.rule.ranking(scores, row, top)]:
            choices.setdefault(fitted.code(choice), choice)
        spans = evidence(row, [choice.label for choice in choices.values()])
        shown = {code: _suggestion(fitted, choices[code], own) for code, own in zip(choices, spans, strict=True)}
        for code, choice in choices.items():
            if (row, choice.label) in remembered and choice.ancestor is None:
                shown[code] = replace(shown[code], picked_by="memory")
        if fitted.picker and not levels:  # a picked code has no probability of its own, so it meets no confidence
            for node, code in fitted.picker.pick(notes[at].text, map(fitted.code, answers[0])).items():
                picked = _described(fitted.hierarchy, code, shown[node].score)
                shown[node] = replace(picked, evidence=shown[node].evidence, picked_by=fitted.picker.method)
        given = [dict.fromkeys(shown[fitted.code(choice)].code for choice in answer) for answer in answers]
        codes = [tuple(fitted.allowed(answer, assignable_only)) for answer in given]
        ranking: dict[str, Suggestion] = {}
        for suggestion in sorted(shown.values(), key=lambda suggestion: -suggestion.score):
            ranking.setdefault(suggestion.code, suggestion)  # after an update, a picked code may also be a label
        predictions[at] = replace(
            predictions[at],
            status="coded" if codes[0] else "abstained",
            codes=codes[0],
            suggestions=tuple(ranking.values()),
            tiers=_tiers(levels, codes) if len(levels) > 1 else (),
        )
    return predictions


def _tiers(levels: list[float], codes: list[tuple[str, ...]]) -> tuple[Tier, ...]:
    return tuple(
        Tier(level, tuple(code for code in codes[at] if not any(code in higher for higher in codes[:at])))
        for at, level in enumerate(levels)
    )


def _suggestion(fitted: FittedModel, choice: Choice, evidence: list[Span]) -> Suggestion:
    code, backed_off = fitted.code(choice), choice.ancestor is not None
    described = _described(fitted.hierarchy, code, float(f"{choice.probability:.7g}"))
    collapsed = not backed_off and code in fitted.collapsed
    return replace(described, backed_off=backed_off, collapsed=collapsed, evidence=tuple(evidence))


def _described(hierarchy: Hierarchy, code: str, score: float) -> Suggestion:
    node, path = hierarchy[code], hierarchy.path(code)
    groups = {n.kind: {"code": n.code, "title": n.title} for step in (*path, code) if (n := hierarchy[step]).kind}
    return Suggestion(code=code, title=node.title, path=path, score=score, assignable=node.assignable, groups=groups)
