"""Whether a text is like those that were audited, judged by its length and its words. No label is used."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from hicu.coder.training_record import salted_hash
from hicu.corpus.notes import Note
from hicu.text.spelling import skeleton
from hicu.text.tokens import WORD

_LENGTH_MARGIN = 1.5  # times shorter than the shortest audited text, or longer than the longest
_USUAL_SHARE = 0.99  # of the audited texts have no more new words than the limit
_NEW_WORDS_LIMITS = (0.1, 0.3)  # the share of new words that is always allowed, and the most that ever is


@dataclass(frozen=True, kw_only=True)
class Familiarity:
    salt: str
    words: frozenset[int]  # salted hashes
    shortest: float  # in words
    longest: float
    most_new_words: float  # as a share of a text's distinct words
    settings: frozenset[str]

    @classmethod
    def fit(
        cls, notes: Sequence[Note], terms: Sequence[Iterable[str]], units: Sequence[int], salt: bytes
    ) -> tuple["Familiarity", list[bool]]:
        """Also whether each audited note is like the other units' notes. `terms` are those of each note's answer."""
        words = [_distinct_words([note.text]) for note in notes]
        uses = {(unit, word) for unit, of_note in zip(units, words, strict=True) for word in of_note}
        units_with_word = Counter(word for _, word in uses)
        shared = {word for word, count in units_with_word.items() if count > 1}
        shares = [_new_share(of_note, of_note - shared, known) for of_note, known in zip(words, terms, strict=True)]
        lengths = [len(WORD.findall(note.text)) for note in notes]
        familiarity = cls(
            salt=salt.hex(),
            words=frozenset(salted_hash(salt, word) for word in units_with_word),
            shortest=min(lengths) / _LENGTH_MARGIN,
            longest=max(lengths) * _LENGTH_MARGIN,
            most_new_words=float(np.clip(np.quantile(shares, _USUAL_SHARE), *_NEW_WORDS_LIMITS)),
            settings=frozenset(map(_setting, notes)),
        )
        return familiarity, [share <= familiarity.most_new_words for share in shares]

    def is_familiar(self, note: Note, terms: Iterable[str]) -> bool:
        """A word of the answer's own `terms` is not new: a rare code's exact name is the usual kind of text."""
        written = WORD.findall(note.text)
        if not self.shortest <= len(written) <= self.longest or _setting(note) not in self.settings:
            return False
        words = set(map(_word_key, set(written)))
        unaudited = {word for word in words if not self._was_audited(word)}
        return _new_share(words, unaudited, terms) <= self.most_new_words

    @cached_property
    def _was_audited(self) -> Callable[[str], bool]:
        salt = bytes.fromhex(self.salt)
        return lru_cache(maxsize=100_000)(lambda word: salted_hash(salt, word) in self.words)

    def to_json(self) -> dict[str, Any]:
        limits = {name: getattr(self, name) for name in ("salt", "shortest", "longest", "most_new_words")}
        return limits | {"settings": sorted(self.settings), "words": sorted(self.words)}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Familiarity":
        return cls(**{**stored, "words": frozenset(stored["words"]), "settings": frozenset(stored["settings"])})


def _setting(note: Note) -> str:
    return note.encounter.setting or "outpatient"


def _word_key(word: str) -> str:
    """A plural, or another country's spelling, is no new word."""
    return skeleton(word).removesuffix("s")


def _distinct_words(texts: Iterable[str]) -> set[str]:
    return {_word_key(word) for text in texts for word in WORD.findall(text)}


def _new_share(words: Collection[str], unaudited: set[str], terms: Iterable[str]) -> float:
    return len(unaudited - _distinct_words(terms)) / len(words) if unaudited else 0.0
