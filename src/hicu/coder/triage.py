"""Judge each answer of a batch: why a person should look at it, and how sure the model is of all of it."""

import math
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from hicu.coder import flags
from hicu.coder.events import Events, find_events
from hicu.coder.model import FittedModel
from hicu.coder.term_match import match
from hicu.corpus.notes import Note
from hicu.decisions.answers import Answer
from hicu.scorers.base import ScoredBatch
from hicu.text.reading import Context, Reading, Role
from hicu.text.tokens import PHRASE_WORDS, WORD, Span

_LONGEST_VERBATIM = 4 * PHRASE_WORDS  # words; a longer text is a note
_WEAK_SCORE = 0.2  # an answer that is wrong four times in five says little
_RIVALS = 5  # the best codes outside an answer, which its confidence counts against it
_NO_EVENT = Context.FAMILY | Context.OTHER_PERSON | Context.HYPOTHETICAL

NEVER = -1.0  # the confidence of an answer that may not pass, however sure the model is


class Triage(NamedTuple):
    flags: tuple[str, ...]
    events: Events | None
    confidence: float
    known_wordings: Sequence[str]  # whose words do not make the text an unfamiliar one


def triage(
    fitted: FittedModel,
    notes: Sequence[Note],
    batch: ScoredBatch,
    answers: Sequence[Answer],
    *,
    split: bool = False,
    rated: bool = False,
) -> list[Triage]:
    """Confidences are worked out for a certified model, or if `rated`. A phrase of the synonym list has no flag."""
    texts = [note.text for note in notes]
    verbatims = []
    if fitted.reads_verbatims(split):
        verbatims = [row for row, text in enumerate(texts) if _is_verbatim(text) and not answers[row].is_listed]
    events = find_events(fitted, texts, batch, verbatims)
    contexts = {row: _context(fitted, texts[row], batch, row) for row in verbatims}
    denied = {row for row, context in contexts.items() if context & Context.DENIED}
    for row in denied.intersection(events):
        events[row] = _with_denials(events[row], fitted.decider.reading(texts[row], batch, row))
    certificate = fitted.certificate
    is_rated = rated or certificate is not None
    judged = []
    for row, answer in enumerate(answers):
        wordings = _known_wordings(fitted, texts[row], batch, row, answer) if is_rated else []
        is_unlike = certificate is not None and not certificate.familiarity.is_familiar(notes[row], wordings)
        raised = {
            flags.SEVERAL_EVENTS: row in events,
            flags.DENIED: row in denied,
            flags.NO_EVENT: bool(contexts.get(row, Context.PRESENT) & _NO_EVENT),
            flags.WEAK_ANSWER: bool(answer.codes) and max(scored.probability for scored in answer.codes) < _WEAK_SCORE,
            flags.UNLIKE_AUDIT: is_unlike and not answer.is_listed,
        }
        names = tuple(flag for flag, is_raised in raised.items() if is_raised)
        may_pass = is_rated and answer.codes and not names and not answer.is_listed
        confidence = _whole_answer_confidence(fitted, batch, row, answer) if may_pass else NEVER
        judged.append(Triage(names, events.get(row), confidence, wordings))
    return judged


def _is_verbatim(text: str) -> bool:
    return sum(1 for _ in islice(WORD.finditer(text), _LONGEST_VERBATIM + 1)) <= _LONGEST_VERBATIM


def _context(fitted: FittedModel, text: str, batch: ScoredBatch, row: int) -> Context:
    """What a verbatim says of its event. A term such as "no therapeutic response" is an event, and denies none."""
    reading = fitted.decider.reading(text, batch, row)
    if not reading.scopes:
        return Context.PRESENT
    contexts = reading.context[~reading.plays(Role.CUE | Role.FILLER)]
    context = Context(int(np.bitwise_or.reduce(contexts, initial=0)))
    return Context.PRESENT if context and match(fitted, text, batch, row).is_known else context


def _with_denials(events: Events, reading: Reading) -> Events:
    def is_denied_from_outside(piece: Span) -> bool:
        cues = (reading.cue(word, Context.DENIED) for word in range(*np.searchsorted(reading.starts, piece)))
        return any(cue and not piece.start <= cue.start < piece.end for cue in cues)

    parts = [event._replace(is_denied=is_denied_from_outside(event.spans[0])) for event in events.parts]
    return events._replace(parts=parts)


def _whole_answer_confidence(fitted: FittedModel, batch: ScoredBatch, row: int, answer: Answer) -> float:
    """The chance that every code given is right and every rival wrong, were they independent.

    A model made without a corpus is calibrated on the audit itself, so its own scores serve in place of probabilities.
    """
    decided = {scored.label for scored in (*answer.codes, *answer.left_out)}
    ranking = fitted.decider.ranking(batch, row, len(decided) + _RIVALS)
    rivals = [scored for scored in ranking if scored.label not in decided][:_RIVALS]
    if fitted.counts:
        return math.prod([*(code.probability for code in answer.codes), *(1 - rival.probability for rival in rivals)])
    weakest = min((scored.score for scored in answer.codes), default=0.0)
    return weakest * (1 - max((scored.score for scored in rivals), default=0.0) ** 2)


def _known_wordings(fitted: FittedModel, text: str, batch: ScoredBatch, row: int, answer: Answer) -> list[str]:
    """The terms of the answer's codes, and the text itself if coders always gave it that code."""
    nodes = [fitted.hierarchy[scored.code] for scored in answer.codes]
    wordings = [term for node in nodes for term in (node.title, *node.synonyms)]
    is_remembered = any((row, scored.label) in batch.remembered for scored in answer.codes)
    return [text, *wordings] if is_remembered else wordings
