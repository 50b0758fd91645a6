"""The phrases that set a finding's context or end another's reach, and where they stand in a note."""

from collections.abc import Iterable, Iterator, Mapping
from enum import IntFlag
from itertools import compress
from typing import NamedTuple

from hicu.text.reading import Context
from hicu.text.words import phrase_words


class Stop(IntFlag):
    """How a phrase limits the reach of a cue."""

    TURN = 1  # "but": ends any reach, except a person's
    NEW_CLAUSE = 2  # "has": the same, but only at the start of a clause
    PATIENT = 4  # "she has": ends a person's reach
    NOW = 8  # "presents with": ends the reach of the past
    ASIDE = 16  # "for", "due to": the rest of its clause is not what is denied
    ONSET = 32  # "since": a date in its clause does not put the finding in the past


_CONTEXTS = {
    "denied": Context.DENIED,
    "uncertain": Context.UNCERTAIN,
    "hypothetical": Context.HYPOTHETICAL,
    "past": Context.PAST,
    "family": Context.FAMILY,
    "other_person": Context.OTHER_PERSON,
    "resolved": Context.RESOLVED,
    "status_post": Context.STATUS_POST | Context.PAST,
    "ruled_out": Context.RULED_OUT | Context.DENIED,
}
_STOPS = {name.lower(): stop for name, stop in Stop.__members__.items()}
EFFECTS = (*_CONTEXTS, *_STOPS, "nothing")
DIRECTIONS = ("forward", "clause", "phrase", "backward", "previous", "either", "both", "reply", "person", "itself")
_YEAR = "yyyy"  # in a cue, any year
_YEARS = [str(year) for year in range(1940, 2040)]


class Cue(NamedTuple):
    context: int = 0
    direction: str = ""
    stops: int = 0


class Found(NamedTuple):
    """A cue at the words from `first` to `end` (excluded)."""

    first: int
    end: int
    cue: Cue


class Cues:
    def __init__(self, entries: Iterable[Mapping[str, str]]) -> None:
        """A phrase may limit others in several ways, and has the context of its last entry. "nothing" clears both."""
        self.phrases: dict[tuple[str, ...], Cue] = {}
        for entry in entries:
            words = phrase_words(entry["cue"])
            for year in _YEARS if _YEAR in words else [_YEAR]:
                phrase = tuple(year if word == _YEAR else word for word in words)
                self.phrases[phrase] = _with_effect(self.phrases.get(phrase, Cue()), entry)
        self._prefixes = {phrase[:length] for phrase in self.phrases for length in range(1, len(phrase))}
        self._first_words = {phrase[0] for phrase in self.phrases}

    def find(self, folded: list[str], clause: list[int]) -> Iterator[Found]:
        """From left to right, the longest phrase at each place. None crosses the end of a clause."""
        done = 0
        for first in compress(range(len(folded)), map(self._first_words.__contains__, folded)):
            if first < done:
                continue
            phrase: tuple[str, ...] = (folded[first],)
            end = first + 1
            cue, cue_end = self.phrases.get(phrase), end
            while phrase in self._prefixes and end < len(folded) and clause[end] == clause[first]:
                phrase += (folded[end],)
                end += 1
                if phrase in self.phrases:
                    cue, cue_end = self.phrases[phrase], end
            if cue is not None:
                done = cue_end
                yield Found(first, cue_end, cue)


def _with_effect(cue: Cue, entry: Mapping[str, str]) -> Cue:
    effect = entry["effect"]
    if effect in _CONTEXTS:
        return cue._replace(context=_CONTEXTS[effect].value, direction=entry["direction"] or "forward")
    return cue._replace(stops=cue.stops | _STOPS[effect].value) if effect in _STOPS else Cue()
