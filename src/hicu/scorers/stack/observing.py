"""What the stack sees in a batch of texts before it uses any label: mentions, and a bag of hashed features."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hicu.scorers.terms.matcher import ByCode, Matcher
from hicu.scorers.terms.mentions import Mentions, Tokens, find_mentions, look_up
from hicu.scorers.terms.support import NOT_MEANT, support
from hicu.scorers.terms.wording import Trait
from hicu.text.tokens import stemmer
from hicu.utils.sparse import Matrix, from_keys

_HASHES = 2**24  # words and matched codes take the columns below this, and pairs of words as many above it
_WHOLE = 0.75  # a term counts as present from this share
_STRONG, _WEAK = 0.4, 0.05  # scores of the terminology's own match


@dataclass(frozen=True)
class Summary:
    """The part of an observation that members learn from. Each matrix has a row for each text."""

    bag: Matrix
    terms: Matrix  # 1 for each term that is there whole
    strong: Matrix  # 1 for each label that the terminology matches well
    weak: Matrix  # or only in part


def is_pair(features: np.ndarray) -> np.ndarray:
    return features >= _HASHES


def counts(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> Matrix:
    return from_keys(*np.unique(rows.astype(np.int64) * shape[1] + columns, return_counts=True), shape)


class Observation:
    def __init__(self, texts: Sequence[str], matcher: Matcher, links: Matrix, negation: bool, family: bool) -> None:
        index = matcher.index
        self.texts, self.tokens = texts, (tokens := Tokens(texts, index.language))
        self.meanings = look_up(tokens, matcher.lexicon, links)
        self.mentions: Mentions = (mentions := find_mentions(tokens, self.meanings, index))
        self.denied, self.family = mentions.denied & negation, mentions.family & family
        self.meant = np.where(self.denied | self.family, NOT_MEANT, 1.0)
        self.listed_score = support(mentions, matcher, ~index.has(Trait.LEARNT, mentions.term)).score * self.meant
        listed = ByCode(mentions, tokens, matcher, self.listed_score)
        score, (text, label) = self.listed_score[listed.best], np.divmod(listed.keys, len(matcher.labels))
        strong, weak = score >= _STRONG, (score >= _WEAK) & (score < _STRONG)

        stem = stemmer(index.language)
        words = np.array([zlib.crc32(stem(form).encode()) for form in tokens.forms], np.int64)[tokens.form]
        words = (words + 7919 * ((tokens.denied & negation) | (tokens.family & family))) % _HASHES
        paired = np.flatnonzero(np.diff(tokens.clause) == 0)
        pairs = (
            np.minimum(words[paired], words[paired + 1]) * 31337 + np.maximum(words[paired], words[paired + 1])
        ) % _HASHES
        opening = np.flatnonzero(tokens.sentence_in_text == 0)  # a title or a chief complaint says more than the rest
        # Each feature with the tokens that it stands on, for evidence.
        self.features = np.concatenate(
            [words, pairs + _HASHES, label[strong] * 2654435761 % _HASHES, (words[opening] + 104729) % _HASHES]
        )
        self.first = np.concatenate([np.arange(len(tokens)), paired, mentions.first[listed.best[strong]], opening])
        self.last = np.concatenate([np.arange(len(tokens)), paired + 1, mentions.last[listed.best[strong]], opening])

        whole, labels = (mentions.near >= _WHOLE) & (self.meant == 1), (len(texts), len(matcher.labels))
        self.summary = Summary(
            counts(tokens.text[self.first], self.features, (len(texts), 2 * _HASHES)),
            counts(tokens.text[mentions.first[whole]], mentions.term[whole], (len(texts), len(index.label))).sign(),
            counts(text[strong], label[strong], labels),
            counts(text[weak], label[weak], labels),
        )
