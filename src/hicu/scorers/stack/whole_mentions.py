"""The terms that stand whole in some texts, each with hashed features of itself and of the words around it."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hicu.scorers.stack.ancestry import Ancestry
from hicu.scorers.stack.observation import WHOLE, Observation
from hicu.scorers.terms.index import TermIndex
from hicu.scorers.terms.tokens import Tokens
from hicu.text.tokens import stemmer

# Saved models depend on the hashes, and on the features and their order.
_BITS = 20
HASHES = 2**_BITS
OF_THE_TERM = 14  # features, which come before those of its surroundings
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_SENTENCE_ENDS, _CLAUSE_ENDS = 0, 1  # in place of a word
_WIDEST_GAP = 3  # words, counting the fillers
_MATCHES_WELL = 0.25


class WholeMentions(NamedTuple):
    """Each array has a row for each mention."""

    text: np.ndarray
    term: np.ndarray
    features: np.ndarray

    @classmethod
    def of(cls, seen: Observation, index: TermIndex, ancestry: Ancestry) -> "WholeMentions":
        mentions, tokens = seen.mentions, seen.tokens
        whole = np.flatnonzero(mentions.near >= WHOLE)
        term, first, last = mentions.term[whole], mentions.first[whole], mentions.last[whole]
        text, context, score = tokens.text[first], mentions.context[whole], seen.listed_score[whole]
        label = index.label[term]
        chapter = ancestry.chapter[label]
        stem = stemmer(index.language)
        words = np.array([zlib.crc32(stem(form).encode()) for form in tokens.forms], np.int64)[tokens.form]
        before, *further_before = (_word_beside(tokens, words, first, -step) for step in (1, 2, 3))
        after, *further_after = (_word_beside(tokens, words, last, step) for step in (1, 2, 3))
        gap_before = _gap(tokens, first, -1) * (before > _CLAUSE_ENDS)
        gap_after = _gap(tokens, last, 1) * (after > _CLAUSE_ENDS)
        is_opening = tokens.sentence_in_text[first] == 0
        place = (first - (np.cumsum(tokens.lengths) - tokens.lengths)[text]) / tokens.lengths[text]
        of_the_term = [
            (np.zeros_like(term),),
            (term,),
            (label,),
            (ancestry.parent[label],),
            (chapter,),
            (mentions.near[whole] * 10,),
            (mentions.exact[whole] * 4,),
            (mentions.explains[whole] * 4,),
            (score * 5,),
            (label, score > _MATCHES_WELL),
            (words[first],),
            (words[last],),
            (label, is_opening),
            (chapter, is_opening),
        ]
        of_its_surroundings = [
            *((word,) for word in (before, after, *further_before, *further_after)),
            *((one, word) for one in (term, chapter) for word in (before, after)),
            (before, gap_before),
            (after, gap_after),
            (gap_before, gap_after),
            (term, gap_after),
            (words[tokens.sentence.searchsorted(tokens.sentence[first])],),
            (context,),
            (context, chapter),
            (context, label),
            (tokens.section[first],),
            (place * 6,),
            (place * 3, chapter),
        ]
        features = [_hashed(number, parts) for number, parts in enumerate(of_the_term + of_its_surroundings, 1)]
        return cls(text, term, np.stack(features, axis=1))

    @classmethod
    def joined(cls, parts: Sequence["WholeMentions"]) -> "WholeMentions":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def subset(self, keep: np.ndarray) -> "WholeMentions":
        return WholeMentions(*(array[keep] for array in self))

    def of_texts(self, rows: np.ndarray) -> "WholeMentions":
        """Only those of some rising texts, which are numbered anew."""
        kept = self.subset(np.isin(self.text, rows))
        return kept._replace(text=rows.searchsorted(kept.text))


def _word_beside(tokens: Tokens, words: np.ndarray, token: np.ndarray, step: int) -> np.ndarray:
    other = (token + step).clip(0, len(tokens) - 1)
    in_sentence = (other == token + step) & (tokens.sentence[other] == tokens.sentence[token])
    word = np.where(tokens.clause[other] == tokens.clause[token], words[other], _CLAUSE_ENDS)
    return np.where(in_sentence, word, _SENTENCE_ENDS)


def _gap(tokens: Tokens, token: np.ndarray, step: int) -> np.ndarray:
    other = (token + step).clip(0, len(tokens) - 1)
    return np.minimum(np.abs(tokens.word[other] - tokens.word[token]), _WIDEST_GAP)


def _hashed(number: int, parts: Sequence[np.ndarray]) -> np.ndarray:
    """One feature from its number and its parts, which are rounded down."""
    mixed = np.full(len(parts[0]), number, np.uint64) * _MIXER
    for part in parts:
        mixed = (mixed ^ mixed >> np.uint64(32) ^ part.astype(np.uint64)) * _MIXER
    return (mixed >> np.uint64(64 - _BITS)).astype(np.int32)
