"""Judge each answer of a batch: why a person should look at it, and how sure the model is of all of it."""

import math
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from hicu.coder import flags
from hicu.coder.events import Events, Verbatim, find_events
from hicu.coder.model import FittedModel
from hicu.coder.term_match import CANDIDATES
from hicu.corpus.notes import Note
from hicu.decisions.answers import Answer
from hicu.decisions.rule import Choice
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


def ranking_depth(answers: Sequence[Answer]) -> int:
    """How many of each text's best labels `triage` needs, to judge these answers."""
    longest = max((len(answer.codes) + len(answer.left_out) for answer in answers), default=0)
    return max(CANDIDATES, longest + _RIVALS)


def triage(
    fitted: FittedModel,
    notes: Sequence[Note],
    batch: ScoredBatch,
    answers: Sequence[Answer],
    rankings: Sequence[Sequence[Choice]],
    *,
    split: bool = False,
    rated: bool = False,
) -> list[Triage]:
    """Confidences are worked out for a certified model, or if `rated`. A phrase of the synonym list has no flag."""
    verbatims = _verbatims(fitted, notes, batch, answers, rankings) if fitted.reads_verbatims(split) else {}
    events = find_events(fitted, verbatims)
    certificate = fitted.certificate
    is_rated = rated or certificate is not None
    judged = []
    for row, (note, answer) in enumerate(zip(notes, answers, strict=True)):
        wordings = _known_wordings(fitted, note.text, batch, row, answer) if is_rated else []
        raised = [flags.SEVERAL_EVENTS] if row in events else []
        context = _context(verbatims[row]) if row in verbatims else Context.PRESENT
        if context & Context.DENIED:
            raised.append(flags.DENIED)
            if row in events:
                events[row] = _with_denials(events[row], verbatims[row].reading)
        if context & _NO_EVENT:
            raised.append(flags.NO_EVENT)
        if _is_weak(fitted, answer):
            raised.append(flags.WEAK_ANSWER)
        if certificate and not answer.is_listed and not certificate.familiarity.is_familiar(note, wordings):
            raised.append(flags.UNLIKE_AUDIT)
        may_pass = is_rated and answer.codes and not raised and not answer.is_listed
        confidence = _whole_answer_confidence(fitted, answer, rankings[row]) if may_pass else NEVER
        judged.append(Triage(tuple(raised), events.get(row), confidence, wordings))
    return judged


def _verbatims(
    fitted: FittedModel,
    notes: Sequence[Note],
    batch: ScoredBatch,
    answers: Sequence[Answer],
    rankings: Sequence[Sequence[Choice]],
) -> dict[int, Verbatim]:
    """By row: the short texts that the model answered, and not the synonym list."""
    verbatims = {}
    for row, note in enumerate(notes):
        if _is_short(note.text) and not answers[row].is_listed:
            match = fitted.known_terms.match(note.text, rankings[row], row, batch.remembered)
            verbatims[row] = Verbatim(note.text, fitted.decider.reading(note.text, batch, row), match)
    return verbatims


def _is_short(text: str) -> bool:
    return len(text) <= _LONGEST_VERBATIM or not any(islice(WORD.finditer(text), _LONGEST_VERBATIM, None))


def _context(verbatim: Verbatim) -> Context:
    """What a verbatim says of its event. A term such as "no therapeutic response" is an event, and denies none."""
    reading = verbatim.reading
    if not reading.scopes or verbatim.match.is_known:
        return Context.PRESENT
    contexts = reading.context[~reading.plays(Role.CUE | Role.FILLER)]
    return Context(int(np.bitwise_or.reduce(contexts, initial=0)))


def _is_weak(fitted: FittedModel, answer: Answer) -> bool:
    """An ancestor that was backed off to has no score of its own."""
    strengths = [scored.probability if scored.backed_off else fitted.strength(scored) for scored in answer.codes]
    return bool(strengths) and max(strengths) < _WEAK_SCORE


def _with_denials(events: Events, reading: Reading) -> Events:
    def is_denied_from_outside(piece: Span) -> bool:
        cues = (reading.cue(word, Context.DENIED) for word in range(*np.searchsorted(reading.starts, piece)))
        return any(cue and not piece.start <= cue.start < piece.end for cue in cues)

    parts = [event._replace(is_denied=is_denied_from_outside(event.spans[0])) for event in events.parts]
    return events._replace(parts=parts)


def _whole_answer_confidence(fitted: FittedModel, answer: Answer, ranking: Sequence[Choice]) -> float:
    """The chance that every code given is right and every rival wrong, were they independent.

    A model made without a corpus is calibrated on the audit itself, so its own scores serve in place of probabilities.
    """
    decided = {scored.label for scored in (*answer.codes, *answer.left_out)}
    rivals = [choice for choice in ranking if choice.label not in decided][:_RIVALS]
    if fitted.counts:
        return math.prod([*(code.probability for code in answer.codes), *(1 - rival.probability for rival in rivals)])
    weakest = min((scored.score for scored in answer.codes), default=0.0)
    return weakest * (1 - max((rival.score for rival in rivals), default=0.0) ** 2)


def _known_wordings(fitted: FittedModel, text: str, batch: ScoredBatch, row: int, answer: Answer) -> list[str]:
    """The terms of the answer's codes, and the text itself if coders always gave it that code."""
    nodes = [fitted.hierarchy[scored.code] for scored in answer.codes]
    wordings = [term for node in nodes for term in (node.title, *node.synonyms)]
    is_remembered = any((row, scored.label) in batch.remembered for scored in answer.codes)
    return [text, *wordings] if is_remembered else wordings
