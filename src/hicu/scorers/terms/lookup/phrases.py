"""A phrase: the words of one statement that share a context, such as being denied. A finding lies within one.

A set of a phrase's tokens is an int, with one bit for each token.
"""

from collections.abc import Iterable, Iterator, Sequence, Set
from enum import IntEnum
from functools import cache
from itertools import chain, compress, pairwise, repeat
from operator import add, attrgetter
from typing import Any

import numpy as np

from hicu.scorers.terms.lexicon import Fit, Lexicon, Place, Senses
from hicu.scorers.terms.related import plain_words
from hicu.scorers.terms.tokens import Tokens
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
_POORLY = frozenset({"poorly", "inadequately"})
_PAIRING = _POORLY | _SIDES | _CAUSED | _SPREAD | {"non"}
_HISTORY, _DISEASE, _METASTASIS, _HYPERGLYCEMIA = plain_words("history disease metastasis hyperglycemia")
_BY_AN_ANIMAL = frozenset(plain_words("bitten stung scratched kicked"))
_CROWD = 3  # words of a segment, bar modifiers
_context = cache(Context)
_LINK = Joint.LINK.value
_BITS = [1 << position for position in range(2 * _LONGEST)]  # a look-up may add words to a phrase
_PLACES = [[(Place(bit, fit),) for fit in Fit] for bit in _BITS]


def positions(tokens: int) -> Iterator[int]:
    while tokens:
        lowest = tokens & -tokens
        yield lowest.bit_length() - 1
        tokens ^= lowest


def stretch(tokens: int) -> int:
    """Every token from the first of these to the last."""
    return (1 << tokens.bit_length()) - (tokens & -tokens)


def spaced(words: Iterable[str]) -> str:
    """Each word after a space. A pattern that starts with one is tried only at words, which is far quicker."""
    return " ".join(("", *words))


def _marked(flags: Iterable[object]) -> int:
    """The tokens whose flag is set."""
    return sum(compress(_BITS, flags))


class Phrase:
    def __init__(self, members: list[int], senses: list[Senses], joints: list[int], context: Context) -> None:
        self.members = members  # the tokens' numbers in the batch
        self.senses = senses
        self.joints = joints
        self.context = context
        self.everything = (1 << len(members)) - 1
        self.cues = 0
        self.denied: frozenset[str] = frozenset()  # the words that the rest of its statement denies
        _, _, words, self.weights, _, is_ordinary, is_modifier, is_nameless = zip(*senses, strict=True)
        self.modifiers = _marked(is_modifier)
        self.ordinary = _marked(is_ordinary)
        self.idle = _marked(is_nameless)  # ordinary words among others, which name nothing by themselves
        places: dict[str, tuple[Place, ...]] = {}
        for by_fit, fits in zip(_PLACES, words, strict=False):
            for word, fit in fits.items():
                places[word] = places[word] + by_fit[fit] if word in places else by_fit[fit]
        self.places = places
        self._find_segments()

    def _find_segments(self) -> None:
        self.joined = _marked(self.joints) & ~1  # the tokens that start a segment, bar the first
        self.segments = []
        start = 1
        for end in compress(_BITS, self.joints) if self.joined else ():
            if end > start:
                self.segments.append(end - start)
            start = end
        self.segments.append(self.everything + 1 - start)

    def join(self, position: int, joint: Joint) -> None:
        self.joints[position] = joint
        self._find_segments()

    def add(self, word: str, tokens: int, fit: Fit = Fit.EXACT) -> None:
        self.places[word] = (*self.places.get(word, ()), Place(tokens, fit))

    def remove(self, position: int) -> None:
        """Let a token stand for none of its own words."""
        for word in self.senses[position].words.keys() & self.places.keys():
            self.places[word] = tuple(place for place in self.places[word] if place.tokens != 1 << position)
            if not self.places[word]:
                del self.places[word]

    def weight(self, tokens: int) -> float:
        total = 0.0
        while tokens:
            last = tokens.bit_length() - 1
            total += self.weights[last]
            tokens ^= 1 << last
        return total

    def having(self, words: frozenset[str]) -> int:
        """The tokens that stand for any of the words."""
        places, tokens = self.places, 0
        for word in filter(places.__contains__, words) if len(words) < len(places) else words.intersection(places):
            for place in places[word]:
                tokens |= place.tokens
        return tokens

    def words(self, tokens: int) -> set[str]:
        return {word for word, places in self.places.items() for taken, _ in places if taken & tokens}

    @property
    def has_link(self) -> bool:
        return _LINK in self.joints

    def segments_of(self, tokens: int) -> int:
        """Every token of the segments that hold any of these."""
        held = 0
        for segment in self.segments:
            if segment & tokens:
                held |= segment
        return held

    def spans_a_joint(self, tokens: int) -> bool:
        return bool(self.joined & (1 << tokens.bit_length()) - 2 * (tokens & -tokens))

    def joints_within(self, tokens: int) -> list[int]:
        joints = self.joints[(tokens & -tokens).bit_length() : tokens.bit_length()]
        return list(filter(None, joints))


class Phraser:
    """Splits the statements of a batch into phrases."""

    def __init__(self, tokens: Tokens, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        senses = lexicon.senses(tokens.forms)
        self._senses = list(map(senses.__getitem__, tokens.form.tolist()))
        self._folded = [*chain.from_iterable(reading.folded for reading in tokens.readings), "", ""]
        offsets = np.cumsum([0, *map(len, tokens.readings)])
        word = tokens.word + offsets[tokens.text]
        self._word = word.tolist()
        self._joints = self._find_joints(word, tokens.clause).tolist()
        self._is_cue = (tokens.role & Role.CUE.value != 0).tolist()
        self._context = tokens.context.tolist()
        self._parting = (tokens.context & _PARTING).tolist()
        self._may_pair = self._find_pairs(word).tolist()
        self._named = np.flatnonzero(tokens.role & Role.HEADING.value == 0)
        self._sentence = tokens.sentence

    def _find_joints(self, word: np.ndarray, clause: np.ndarray) -> np.ndarray:
        """Each token's joint is the strongest of the words since the token before it."""
        of_word = np.fromiter(map(_JOINTS.get, self._folded, repeat(0)), np.int64, len(self._folded))
        joints = np.where(np.diff(clause, prepend=0) != 0, Joint.COMMA, Joint.NONE)
        joining = np.flatnonzero(of_word)
        token = np.searchsorted(word, joining)
        np.maximum.at(joints, token[token < len(word)], of_word[joining][token < len(word)])
        return joints

    def _find_pairs(self, word: np.ndarray) -> np.ndarray:
        """For each token, whether its word may mean something else together with the next."""
        first, second = (list(map(self._folded.__getitem__, places.tolist())) for places in (word, word + 1))
        may_pair = _flags(map(_PAIRING.__contains__, first)) | _flags(map("s".__eq__, second))
        adjoins = np.diff(word, append=-1) == 1
        compounds = map(add, compress(first, adjoins.tolist()), compress(second, adjoins.tolist()))
        may_pair[adjoins] |= _flags(map(self._lexicon.index.forms.__contains__, compounds))
        return may_pair

    def statements(self) -> Iterator[list[int]]:
        """The tokens of each statement in turn, bar those of a heading."""
        starts = np.flatnonzero(np.diff(self._sentence[self._named], prepend=-1)).tolist()
        named = self._named.tolist()
        return (named[start:end] for start, end in pairwise([*starts, len(named)]))

    def has_any(self, statement: list[int], words: Set[str]) -> bool:
        senses = self._senses[statement[0] : statement[-1] + 1]
        return not words.isdisjoint(chain.from_iterable(map(attrgetter("words"), senses)))

    def phrases(self, statement: list[int]) -> list[Phrase]:
        groups = self._by_context(statement)
        if len(groups) == 1 and len(statement) <= _LONGEST:
            return [self._phrase(statement)]
        phrases = [self._phrase(piece) for group in groups for piece in _pieces(group)]
        denied = frozenset().union(*(phrase.places for phrase in phrases if phrase.context & Context.DENIED))
        for phrase in phrases:
            phrase.denied = denied
        return phrases

    def _by_context(self, members: list[int]) -> list[list[int]]:
        """A cue goes with the words that follow it, so that "history of stroke" stays whole."""
        if not any(self._parting[members[0] : members[-1] + 1]):
            return [members]
        contexts = [self._parting[token] for token in members if not self._is_cue[token]]
        if len(set(contexts)) <= 1:
            return [members]
        if set(contexts) == {0, Context.OTHER_PERSON} and not contexts[0] and self.has_any(members, _BY_AN_ANIMAL):
            return [members]  # "bitten by a neighbor's dog"
        groups: dict[int, list[int]] = {}
        context = contexts[-1]
        for token in reversed(members):
            if not self._is_cue[token]:
                context = self._parting[token]
            groups.setdefault(context, []).append(token)
        return sorted(group[::-1] for group in groups.values())

    def _phrase(self, members: list[int]) -> Phrase:
        columns: tuple[list[Any], ...] = (self._senses, self._joints, self._is_cue, self._may_pair)
        first, end = members[0], members[-1] + 1
        senses, joints, is_cue, may_pair = [column[first:end] for column in columns]
        if end - first > len(members):  # words of another context stand between some
            senses, joints, is_cue, may_pair = [list(map(column.__getitem__, members)) for column in columns]
            for position in range(1, len(members)):
                if members[position] - members[position - 1] > 1:
                    joints[position] = joints[position] or Joint.COMMA
        plain = first if all(is_cue) else members[is_cue.index(False)]
        phrase = Phrase(members, senses, joints, _context(self._context[plain]))
        phrase.cues = _marked(is_cue)
        for position in compress(range(len(members)), may_pair):
            self._read_with_next_word(phrase, position, self._word[members[position]])
        if _HISTORY in phrase.places and not phrase.context & Context.FAMILY:
            phrase.add("personal", phrase.places[_HISTORY][0].tokens, Fit.IMPLIED)
        content = phrase.everything & ~phrase.modifiers & ~phrase.cues
        if content.bit_count() >= _CROWD:
            crowded = sum(segment for segment in phrase.segments if (segment & content).bit_count() >= _CROWD)
            phrase.idle |= crowded & (phrase.ordinary | phrase.modifiers)
        return phrase

    def _read_with_next_word(self, phrase: Phrase, position: int, word: int) -> None:
        """Add what a word means together with the next: "gall stones", "non healing", "metastatic to"."""
        first, second, third = self._folded[word : word + 3]
        has_neighbour = position + 1 < len(phrase.members)
        pair = 0b11 << position
        if first in _SPREAD and second == "to":
            phrase.remove(position)
            phrase.add(_METASTASIS, 1 << position)
            phrase.join(position, Joint.LINK)
        elif first in _CAUSED and second == "to":
            phrase.remove(position)
            phrase.cues |= 1 << position
            phrase.join(position, Joint.LINK)
        elif first in _POORLY and second == "controlled":  # the index codes such a diabetes as with hyperglycemia
            phrase.add(_HYPERGLYCEMIA, pair if has_neighbour else 1 << position, Fit.IMPLIED)
        elif second == "s":  # "Crohn's"
            phrase.add(_DISEASE, 1 << position, Fit.IMPLIED)
        elif not has_neighbour:
            return
        elif first in _SIDES and second == "and" and third in _SIDES:
            phrase.add("bilateral", pair)
            phrase.join(position + 1, Joint.NONE)
        elif first in _SIDES and (second == "handed" or (second == "hand" and third.startswith("domin"))):
            phrase.remove(position)
        elif not phrase.joints[position + 1] and self._word[phrase.members[position + 1]] == word + 1:
            if first == "non":
                phrase.remove(position + 1)
            if first == "non" or first + second in self._lexicon.index.forms:
                phrase.add(self._lexicon.plain(first + second), pair)


def _flags(values: Iterable[bool]) -> np.ndarray:
    return np.frombuffer(bytes(values), bool)


def _pieces(members: Sequence[int]) -> Iterator[list[int]]:
    return (list(members[start : start + _LONGEST]) for start in range(0, len(members), _LONGEST))
