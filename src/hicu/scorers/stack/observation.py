"""What the stack sees in a batch of texts before it uses any label: mentions, and a bag of hashed features."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from hicu.scorers.stack.index_findings import IndexFindings
from hicu.scorers.terms.coding import NoteCoder
from hicu.scorers.terms.matcher import ByCode
from hicu.scorers.terms.mentions import LEAST_SHARE, Mentions, find_mentions, look_up
from hicu.scorers.terms.prominence import NOT_MEANT
from hicu.scorers.terms.support import support
from hicu.scorers.terms.wording import Trait
from hicu.text.tokens import Span, stemmer
from hicu.utils.sparse import Matrix, count_pairs, stacked

_HASHES = 2**24  # words and matched codes take the columns below this, and pairs of words as many above it
# Arbitrary primes that keep the kinds of feature apart. Saved models depend on them.
_NOT_ASSERTED_SALT, _OPENING_SALT, _INDEX_SALT = 7919, 104729, 1299709
_PAIR_FACTOR, _CODE_FACTOR = 31337, 2654435761
WHOLE = 0.75  # a term counts as present from this share of its weight
_LEAST_SHARE_BESIDE_THE_INDEX = 0.6  # of a term, for it to be tried where an index finds most codes
_STRONG, _WEAK = 0.4, 0.05  # scores of the terminology's own match


@dataclass(frozen=True)
class Summary:
    """The part of an observation that members learn from. Each matrix has a row for each text."""

    bag: Matrix
    terms: Matrix  # 1 for each term that is there whole
    strong: Matrix  # 1 for each label that the terminology matches well
    weak: Matrix  # or only in part
    indexed: Matrix  # 1 for each label that the alphabetic index gives

    @classmethod
    def joined(cls, parts: Sequence["Summary"]) -> "Summary":
        return cls(*(stacked([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def subset(self, rows: np.ndarray) -> "Summary":
        return Summary(*(getattr(self, field.name)[rows] for field in fields(self)))


def is_pair(hashes: np.ndarray) -> np.ndarray:
    return hashes >= _HASHES


def with_context(reason: str, is_denied: bool, is_family: bool) -> list[str]:
    """The reason for a mention, and a second one if the text does not assert it of the patient."""
    if is_denied:
        return [reason, "The text denies it."]
    return [reason, "The text says it of a relative or another person."] if is_family else [reason]


class Observation:
    def __init__(self, texts: Sequence[str], coder: NoteCoder, links: Matrix) -> None:
        matcher, (negation, family_history) = coder.matcher, coder.switches
        index = matcher.index
        self.texts = texts
        self.shape = (len(texts), len(matcher.labels))
        self.tokens = tokens = matcher.tokens(texts)
        self.meanings = look_up(tokens, matcher.lexicon, links)
        least_share = _LEAST_SHARE_BESIDE_THE_INDEX if matcher.uses_indexes else LEAST_SHARE
        mentions = find_mentions(tokens, self.meanings, index, least_share)
        self.mentions: Mentions = mentions
        self.denied = mentions.denied & negation
        self.family = mentions.family & family_history
        self.denied_tokens = tokens.denied & negation
        self.family_tokens = tokens.family & family_history
        self.meant = np.where(self.denied | self.family, NOT_MEANT, 1.0)
        self.listed_score = support(mentions, matcher, ~index.has(Trait.LEARNT, mentions.term)).score * self.meant

        self.untrained = coder.code(tokens, mentions) if matcher.uses_indexes else None
        self.findings = IndexFindings(self.untrained, coder, self.shape)

        listed = ByCode(mentions, tokens, matcher, self.listed_score)
        score = self.listed_score[listed.best]
        text, label = np.divmod(listed.keys, len(matcher.labels))
        strong = score >= _STRONG
        weak = (score >= _WEAK) & ~strong
        not_asserted = self.denied_tokens | self.family_tokens
        self._hash_features(index.language, not_asserted, label[strong], listed.best[strong])

        whole = (mentions.near >= WHOLE) & (self.meant == 1)
        terms = count_pairs(tokens.text[mentions.first[whole]], mentions.term[whole], (len(texts), len(index.label)))
        self.summary = Summary(
            bag=count_pairs(self.feature_text, self.features, (len(texts), 2 * _HASHES)),
            terms=terms.sign(),
            strong=count_pairs(text[strong], label[strong], self.shape),
            weak=count_pairs(text[weak], label[weak], self.shape),
            indexed=count_pairs(self.findings.text, self.findings.label, self.shape).sign(),
        )

    def _hash_features(self, language: str, not_asserted: np.ndarray, labels: np.ndarray, matches: np.ndarray) -> None:
        """Words, pairs of words, matched codes and opening words, each with the tokens that it stands on."""
        tokens, mentions, findings = self.tokens, self.mentions, self.findings
        stem = stemmer(language)
        words = np.array([zlib.crc32(stem(form).encode()) for form in tokens.forms], np.int64)[tokens.form]
        words = (words + _NOT_ASSERTED_SALT * not_asserted) % _HASHES
        paired = np.flatnonzero(np.diff(tokens.clause) == 0)
        left, right = words[paired], words[paired + 1]
        pairs = (np.minimum(left, right) * _PAIR_FACTOR + np.maximum(left, right)) % _HASHES + _HASHES
        codes = labels * _CODE_FACTOR % _HASHES
        opening = np.flatnonzero(tokens.sentence_in_text == 0)  # a title or a chief complaint says more than the rest
        opening_words = (words[opening] + _OPENING_SALT) % _HASHES
        indexed = (findings.label * _CODE_FACTOR + _INDEX_SALT) % _HASHES
        first = np.concatenate([np.arange(len(tokens)), paired, mentions.first[matches], opening])
        last = np.concatenate([np.arange(len(tokens)), paired + 1, mentions.last[matches], opening])
        self.features = np.concatenate([words, pairs, codes, opening_words, indexed])
        self.feature_text = np.append(tokens.text[first], findings.text)
        self._starts = np.append(tokens.starts[first], findings.start)
        self._ends = np.append(tokens.ends[last], findings.end)

    def span_of(self, feature: int) -> Span:
        """Where one of `features` stands in its text."""
        return Span(int(self._starts[feature]), int(self._ends[feature]))
