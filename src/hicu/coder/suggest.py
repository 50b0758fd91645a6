"""From notes to predictions: score a batch, decide, judge and describe each answer."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from hicu.coder import flags
from hicu.coder.decide import Options
from hicu.coder.describe import best_first, suggestions, with_path_scores
from hicu.coder.events import Event
from hicu.coder.model import FittedModel
from hicu.coder.predictions import Prediction, Suggestion, Tier
from hicu.coder.synonyms import SynonymList
from hicu.coder.triage import ranking_depth, triage
from hicu.corpus.cleaning import CleanedText
from hicu.corpus.notes import Note
from hicu.errors import HicuError
from hicu.scorers.base import batches
from hicu.text.tokens import has_words
from hicu.utils.memory import collector_paused

_NO_ANSWER = frozenset({flags.DENIED, flags.NO_EVENT, flags.WEAK_ANSWER})  # of one event of a verbatim


@dataclass(frozen=True, kw_only=True)
class _Request:
    options: Options
    top: int
    split: bool
    ancestors: bool
    is_as_audited: bool  # the options leave the answers that a certificate speaks of


def confidence_levels(fitted: FittedModel, asked: float | Sequence[float] | None) -> list[float]:
    """The levels that were asked for, highest first."""
    if asked is None:
        return []
    levels = list(asked) if isinstance(asked, Iterable) else [asked]
    if wrong := [level for level in levels if not 0 < level <= 1]:
        raise HicuError(f"A confidence is a probability above 0 and at most 1, such as 0.9, not {wrong[0]}.")
    if levels and not fitted.calibrated:
        raise HicuError(
            "This model was made without a corpus, so its scores are not calibrated and cannot promise a confidence. "
            "Train or certify it with some coded notes, or leave the confidence out."
        )
    return sorted(set(map(float, levels)), reverse=True)


def voids_certificate(
    fitted: FittedModel, min_confidence: float | Sequence[float] | None, assignable_only: bool | None
) -> bool:
    """Whether these options give other answers than those that were audited."""
    changes_answers = confidence_levels(fitted, min_confidence) or assignable_only not in (None, fitted.assignable_only)
    return fitted.certificate is not None and bool(changes_answers)


def predict(
    fitted: FittedModel,
    notes: Iterable[Note],
    top: int,
    min_confidence: float | Sequence[float] | None,
    assignable_only: bool | None = None,
    *,
    split: bool = False,
    synonyms: SynonymList | None = None,
    ancestors: bool = False,
) -> Iterator[tuple[Note, Prediction]]:
    """Each note with its prediction. The options are checked at once, and the notes are read as needed."""
    if top < 0:
        raise HicuError(f"top is the number of suggestions, so it cannot be {top}.")
    options = Options(
        confidences=confidence_levels(fitted, min_confidence),
        assignable_only=fitted.assignable_only if assignable_only is None else assignable_only,
        synonyms=synonyms,
        finds_synonyms_within=not fitted.reads_verbatims(split),
    )
    is_as_audited = not voids_certificate(fitted, min_confidence, assignable_only)
    request = _Request(options=options, top=top, split=split, ancestors=ancestors, is_as_audited=is_as_audited)
    return _predict_in_batches(fitted, notes, request)


def _predict_in_batches(
    fitted: FittedModel, notes: Iterable[Note], request: _Request
) -> Iterator[tuple[Note, Prediction]]:
    for batch in batches(notes, lambda note: len(note.text), fitted.batch_texts):
        distinct = {(note.text, note.encounter): note for note in batch if not note.error and has_words(note.text)}
        coded = dict(zip(distinct, _predict_or_fail(fitted, list(distinct.values()), request), strict=True))
        for note in batch:
            prediction = None if note.error else coded.get((note.text, note.encounter))
            if prediction is None:
                yield note, _uncoded(fitted, note)
            else:
                yield note, prediction if prediction.id == note.id else replace(prediction, id=note.id)


@collector_paused()
def _predict_or_fail(fitted: FittedModel, notes: list[Note], request: _Request) -> list[Prediction]:
    """One note's failure is an error line, and costs the others nothing. An error's own words might quote the note."""
    try:
        predict_batch = _predict_cleaned if fitted.cleaning else _predict_readable
        return predict_batch(fitted, notes, request) if notes else []
    except HicuError:
        raise
    except Exception as error:
        cause = type(error).__name__
    if len(notes) == 1:
        return [_uncoded(fitted, replace(notes[0], error=f"Coding this note failed with {cause}. Try it in parts."))]
    return [prediction for note in notes for prediction in _predict_or_fail(fitted, [note], request)]


def _predict_cleaned(fitted: FittedModel, notes: list[Note], request: _Request) -> list[Prediction]:
    """The model reads each note as its training texts were cleaned. The evidence points into the raw note."""
    texts = [CleanedText(note.text, fitted.cleaning) for note in notes]
    cleaned = [replace(note, text=text.text) for note, text in zip(notes, texts, strict=True)]
    predictions = []
    for text, prediction in zip(texts, _predict_readable(fitted, cleaned, request), strict=True):
        described = (replace(found, evidence=text.raw_spans(found.evidence)) for found in prediction.suggestions)
        predictions.append(replace(prediction, suggestions=tuple(described)))
    return predictions


def _predict_readable(fitted: FittedModel, notes: list[Note], request: _Request) -> list[Prediction]:
    levels = request.options.confidences
    certificate = fitted.certificate
    batch = fitted.scorer.read([note.text for note in notes])
    decided = fitted.decider.decide(notes, batch, request.options)
    main_answers = [answers[0] for answers in decided]
    rankings = fitted.rule.rankings(batch.scores, max(request.top, ranking_depth(main_answers)))
    judged = triage(fitted, notes, batch, main_answers, rankings, split=request.split)
    lifted = fitted.rule.node_probabilities(batch.scores, fitted.decider.tree) if request.ancestors else None
    predictions = []
    for row, answers in enumerate(decided):
        described = suggestions(fitted, batch, row, answers, rankings[row][: request.top])
        prediction = Prediction(
            id=notes[row].id,
            status="coded" if answers[0].codes else "abstained",
            model=fitted.card.id,
            codes=answers[0].names,
            suggestions=with_path_scores(described, lifted[row]) if lifted else described,
            tiers=_tiers(levels, [answer.names for answer in answers]) if levels else (),
            code_systems=fitted.code_systems,
            flags=judged[row].flags,
            auto=request.is_as_audited and certificate.passes(judged[row].confidence) if certificate else None,
        )
        predictions.append(prediction)
    if request.split:
        events = {row: one.events.parts for row, one in enumerate(judged) if one.events and not one.events.may_be_one}
        parts = (replace(notes[row], text=event.phrase) for row in events for event in events[row])
        coded = (prediction for _, prediction in _predict_in_batches(fitted, parts, replace(request, split=False)))
        for row in events:
            predictions[row] = _joined(predictions[row], [(event, next(coded)) for event in events[row]], levels)
    return predictions


def _uncoded(fitted: FittedModel, note: Note) -> Prediction:
    return Prediction(
        id=note.id,
        status="error" if note.error else "abstained",
        model=fitted.card.id,
        error=note.error,
        code_systems=fitted.code_systems,
        auto=False if fitted.certificate else None,
    )


def _tiers(levels: Sequence[float], answers: Sequence[Iterable[str]]) -> tuple[Tier, ...]:
    """With several levels, each code stands at the highest that it reaches."""
    if len(levels) < 2:
        return ()
    tiers = []
    listed: set[str] = set()
    for level, codes in zip(levels, answers, strict=True):
        tiers.append(Tier(level, tuple(code for code in dict.fromkeys(codes) if code not in listed)))
        listed.update(tiers[-1].codes)
    return tuple(tiers)


def _joined(whole: Prediction, parts: Sequence[tuple[Event, Prediction]], levels: Sequence[float]) -> Prediction:
    """A verbatim's prediction from those of its events. A denied or weak one is suggested, and is not in the answer."""
    if failed := [part for _, part in parts if part.error]:
        return replace(failed[0], id=whole.id)
    asserted = [part for event, part in parts if not event.is_denied and _NO_ANSWER.isdisjoint(part.flags)]
    codes = tuple(dict.fromkeys(code for part in asserted for code in part.codes))
    answered = [(event, found) for event, part in parts for found in part.suggestions if found.code in part.codes]
    ranked = [(event, found) for event, part in parts for found in part.suggestions]
    described: dict[str, Suggestion] = {}
    for event, found in (*answered, *sorted(ranked, key=lambda pair: -pair[1].score)):
        described.setdefault(found.code, replace(found, evidence=event.spans))
    raised = [*whole.flags, *(flag for _, part in parts for flag in part.flags if flag != flags.UNLIKE_AUDIT)]
    by_level = [
        [code for part in asserted for tier in part.tiers[n : n + 1] for code in tier.codes] for n in range(len(levels))
    ]
    return replace(
        whole,
        status="coded" if codes else "abstained",
        codes=codes,
        suggestions=best_first(list(described.values())),
        tiers=_tiers(levels, by_level),
        flags=tuple(dict.fromkeys(raised)),
    )
