"""A phrase: the words of one statement that share a context, such as being denied. A finding lies within one.

A set of a phrase's tokens is an int, with one bit for each token.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hicu.scorers.terms.lexicon import Fit, Lexicon, Senses
from hicu.scorers.terms.mentions import Tokens
from hicu.text.reading import Context, Role

_LONGEST = 40  # tokens; a longer phrase is read in pieces
_PARTING = int(Context.DENIED | Context.UNCERTAIN | Context.HYPOTHETICAL | Context.PAST | Context.FAMILY) | int(
    Context.OTHER_PERSON
)
_SIDES = frozenset({"left", "right"})


class Joint(IntEnum):
    """What stands between a token and the one before. Any but NONE starts a segment."""

    NONE = 0
    COMMA = 1
    AND = 2
    LINK = 3  # "with", "due to"


_JOINTS = dict.fromkeys(["and", "or", "plus", "versus", "vs", "but", "nor", "then", "which", "who"], Joint.AND)
_JOINTS |= dict.fromkeys(["with", "due", "from", "by", "after", "following", "causing", "setting", "while"], Joint.LINK)
_JOINTS |= dict.fromkeys(["without", "when", "because", "despite", "since"], Joint.LINK)
_CAUSED = frozenset({"secondary", "related", "attributed", "attributable"})  # before "to", each means "due"
_SPREAD = frozenset({"metastatic", "metastasized", "spread"})  # before "to", each names a metastasis


class Place(NamedTuple):
    """Where a phrase has a word."""

    tokens: int
    fit: Fit


def positions(tokens: int) -> Iterator[int]:
    while tokens:
        lowest = tokens & -tokens
        yield lowest.bit_length() - 1
        tokens ^= lowest


def stretch(tokens: int) -> int:
    """Every token from the first of these to the last."""
    return (1 << tokens.bit_length()) - (tokens & -tokens)


class Phrase:
    def __init__(self, members: list[int], senses: list[Senses], joints: list[int], context: Context) -> None:
        self.members = members  # the tokens' numbers in the batch
        self.senses = senses
        self.joints = joints
        self.context = context
        self.cues = 0
        self.modifiers = 0
        self.ordinary = 0
        self.denied: set[str] = set()  # the words that the rest of its statement denies
        self.everything = (1 << len(members)) - 1
        self.places: dict[str, list[Place]] = {}
        for position, token in enumerate(senses):
            self.modifiers |= token.is_modifier << position
            self.ordinary |= token.is_ordinary << position
            for word, fit in token.words.items():
                self.places.setdefault(word, []).append(Place(1 << position, fit))

    def add(self, word: str, tokens: int, fit: Fit = Fit.EXACT) -> None:
        self.places.setdefault(word, []).append(Place(tokens, fit))

    def remove(self, position: int) -> None:
        """Let a token stand for none of its own words."""
        for word in self.senses[position].words:
            self.places[word] = [place for place in self.places[word] if place.tokens != 1 << position]
            if not self.places[word]:
                del self.places[word]

    def weight(self, tokens: int) -> float:
        return sum(self.senses[position].weight for position in positions(tokens))

    def having(self, words: frozenset[str]) -> int:
        """The tokens that stand for any of the words."""
        tokens = 0
        for word in self.places.keys() & words:
            for place in self.places[word]:
                tokens |= place.tokens
        return tokens

    def words(self, tokens: int) -> set[str]:
        return {word for word, places in self.places.items() if any(place.tokens & tokens for place in places)}

    @cached_property
    def segments(self) -> list[int]:
        starts = [0, *(position for position, joint in enumerate(self.joints) if joint and position), len(self.joints)]
        return [(1 << end) - (1 << start) for start, end in pairwise(starts)]

    @property
    def has_link(self) -> bool:
        return Joint.LINK in self.joints

    def segments_of(self, tokens: int) -> int:
        """Every token of the segments that hold any of these."""
        return sum(segment for segment in self.segments if segment & tokens)

    def joints_within(self, tokens: int) -> list[int]:
        joints = self.joints[(tokens & -tokens).bit_length() : tokens.bit_length()]
        return [joint for joint in joints if joint]


class Phraser:
    """Splits the statements of a batch into phrases."""

    def __init__(self, tokens: Tokens, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        senses = lexicon.senses(tokens.forms)
        self._senses = [senses[form] for form in tokens.form.tolist()]
        self._folded = [word for reading in tokens.readings for word in reading.folded]
        offsets = np.cumsum([0, *map(len, tokens.readings)])
        word = tokens.word + offsets[tokens.text]
        self._word = word.tolist()
        self._joints = self._find_joints(word, tokens.clause).tolist()
        self._is_cue = (tokens.role & Role.CUE.value != 0).tolist()
        self._context = tokens.context.tolist()
        self._named = np.flatnonzero(tokens.role & Role.HEADING.value == 0)
        self._sentence = tokens.sentence

    def _find_joints(self, word: np.ndarray, clause: np.ndarray) -> np.ndarray:
        """Each token's joint is the strongest of the words since the token before it."""
        of_word = np.fromiter((_JOINTS.get(folded, 0) for folded in self._folded), np.int64, len(self._folded))
        joints = np.where(np.diff(clause, prepend=0) != 0, Joint.COMMA, Joint.NONE)
        joining = np.flatnonzero(of_word)
        token = np.searchsorted(word, joining)
        np.maximum.at(joints, token[token < len(word)], of_word[joining][token < len(word)])
        return joints

    def statements(self) -> Iterator[list[Phrase]]:
        """The phrases of each statement in turn."""
        starts = np.flatnonzero(np.diff(self._sentence[self._named], prepend=-1)).tolist()
        named = self._named.tolist()
        for start, end in pairwise([*starts, len(named)]):
            phrases = [self._phrase(piece) for group in self._by_context(named[start:end]) for piece in _pieces(group)]
            if len(phrases) > 1:
                denied = {word for phrase in phrases if phrase.context & Context.DENIED for word in phrase.places}
                for phrase in phrases:
                    phrase.denied = denied
            yield phrases

    def _by_context(self, members: list[int]) -> list[list[int]]:
        """A cue goes with the words that follow it, so that "history of stroke" stays whole."""
        groups: dict[int, list[int]] = {}
        context = next((self._context[token] for token in reversed(members) if not self._is_cue[token]), 0) & _PARTING
        for token in reversed(members):
            if not self._is_cue[token]:
                context = self._context[token] & _PARTING
            groups.setdefault(context, []).append(token)
        return sorted(group[::-1] for group in groups.values())

    def _phrase(self, members: list[int]) -> Phrase:
        joints = [self._joints[token] for token in members]
        for position in range(1, len(members)):
            if members[position] - members[position - 1] > 1:
                joints[position] = joints[position] or Joint.COMMA
        plain = next((token for token in members if not self._is_cue[token]), members[0])
        phrase = Phrase(members, [self._senses[token] for token in members], joints, Context(self._context[plain]))
        for position, token in enumerate(members):
            phrase.cues |= self._is_cue[token] << position
            self._read_with_next_word(phrase, position, self._word[token])
        if "histor" in phrase.places and not phrase.context & Context.FAMILY:
            phrase.add("personal", phrase.places["histor"][0].tokens, Fit.IMPLIED)
        return phrase

    def _read_with_next_word(self, phrase: Phrase, position: int, word: int) -> None:
        """Add what a word means together with the next: "gall stones", "non healing", "metastatic to"."""
        first, second, third = [*self._folded[word : word + 3], "", ""][:3]
        has_neighbour = position + 1 < len(phrase.members)
        pair = 0b11 << position
        if first in _SPREAD and second == "to":
            phrase.remove(position)
            phrase.add(self._lexicon.plain("metastasis"), 1 << position)
            phrase.joints[position] = Joint.LINK
        elif first in _CAUSED and second == "to":
            phrase.remove(position)
            phrase.cues |= 1 << position
            phrase.joints[position] = Joint.LINK
        elif second == "s":  # "Crohn's"
            phrase.add("diseas", 1 << position, Fit.IMPLIED)
        elif not has_neighbour:
            return
        elif first in _SIDES and second == "and" and third in _SIDES:
            phrase.add("bilateral", pair)
            phrase.joints[position + 1] = Joint.NONE
        elif first in _SIDES and (second == "handed" or (second == "hand" and third.startswith("domin"))):
            phrase.remove(position)
        elif not phrase.joints[position + 1] and self._word[phrase.members[position + 1]] == word + 1:
            if first == "non":
                phrase.remove(position + 1)
            if first == "non" or first + second in self._lexicon.index.forms:
                phrase.add(self._lexicon.plain(first + second), pair)


def _pieces(members: Sequence[int]) -> Iterator[list[int]]:
    return (list(members[start : start + _LONGEST]) for start in range(0, len(members), _LONGEST))
