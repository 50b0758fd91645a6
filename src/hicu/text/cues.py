"""The phrases that set a finding's context or end another's reach, and where they stand in a note."""

from collections.abc import Iterable, Mapping
from enum import IntFlag
from itertools import compress
from typing import Any, NamedTuple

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


_Trie = dict[str, Any]  # by the next word; the cue of a whole phrase is under ""


class Cues:
    def __init__(self, entries: Iterable[Mapping[str, str]], common_words: frozenset[str]) -> None:
        """A phrase may limit others in several ways, and has the context of its last entry. "nothing" clears both."""
        self._trie: _Trie = {}
        self._signals: set[str] = set()  # every cue with a context has one of these words
        for entry in entries:
            words = phrase_words(entry["cue"])
            for year in _YEARS if _YEAR in words else [_YEAR]:
                phrase = [year if word == _YEAR else word for word in words]
                node = self._trie
                for word in phrase:
                    node = node.setdefault(word, {})
                node[""] = _with_effect(node.get("", Cue()), entry)
                if node[""].context and self._signals.isdisjoint(phrase):
                    self._signals.add(max(phrase, key=lambda word: (word not in common_words, len(word))))

    def may_set_context(self, folded: list[str]) -> bool:
        return not self._signals.isdisjoint(folded)

    def find(self, folded: list[str], clause: list[int], words: range) -> list[Found]:
        """From left to right, the longest phrase at each of these words. None crosses the end of a clause."""
        found, done = [], 0
        for first in compress(words, map(self._trie.__contains__, folded[words.start : words.stop])):
            if first < done:
                continue
            node, end = self._trie[folded[first]], first + 1
            cue, cue_end = node.get(""), end
            while end < words.stop and folded[end] in node and clause[end] == clause[first]:
                node = node[folded[end]]
                end += 1
                if "" in node:
                    cue, cue_end = node[""], end
            if cue is not None:
                done = cue_end
                found.append(Found(first, cue_end, cue))
        return found


def _with_effect(cue: Cue, entry: Mapping[str, str]) -> Cue:
    effect = entry["effect"]
    if effect in _CONTEXTS:
        return Cue(_CONTEXTS[effect].value, entry["direction"] or "forward", cue.stops)
    return cue._replace(stops=cue.stops | _STOPS[effect].value) if effect in _STOPS else Cue()
