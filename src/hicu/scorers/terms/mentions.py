"""Find where the terms stand in a batch of texts: their words near each other in one sentence, in any order.

Shapes: T tokens in the batch, V words, K mentions.
"""

from dataclasses import dataclass, fields
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hicu.scorers.terms.index import UNLISTED_IDF, TermIndex
from hicu.scorers.terms.lexicon import Lexicon
from hicu.scorers.terms.tokens import Tokens
from hicu.scorers.terms.wording import Trait
from hicu.utils.sparse import Matrix, group_max, ranks_within, row_of_entries, runs

# Chosen on the dev sets of CodiEsp, BC5CDR and TAC 2017.
LEAST_SHARE = 0.45  # of a term's key words, for it to be tried in a sentence
_LEAST_SHARE_IN_A_PHRASE = 0.3
_FRAGMENT_DISCOUNT = 2 / 3  # of the least share, in a short sentence of a longer text
_PHRASE_TOKENS = 6
_SHORT_TEXT_TOKENS = 30
_TERMS_TRIED = 30  # in a sentence, and two more for each of its tokens
_LONG_TERM_POWER = 0.25  # of terms that are equally present, the weightier is tried first
_ANCHORS = 3  # occurrences of a term's rarest word that are tried in one sentence
_CLAUSE_GAP = 2  # a comma parts words as two more words would
_GAP_DISCOUNT = 0.3  # for each word that stands between a term's words
_INSIDE = 0.4  # a word that is less close is no part of the mention's span

_TOKENS_AT_ONCE = 20_000  # bounds the memory that a very long text takes


@dataclass(frozen=True, kw_only=True)
class Mentions:
    """Each array but the last four has an entry for each mention. Shares are of the term's weight."""

    term: np.ndarray
    first: np.ndarray  # token
    last: np.ndarray
    found: np.ndarray  # the share that is in the sentence
    near: np.ndarray  # the same, discounted for words that stand apart
    exact: np.ndarray  # the share that is there as written, bar inflection
    missing: np.ndarray  # the idf of the rarest word that is not there
    explains: np.ndarray  # the share of its clause that the term accounts for
    denied: np.ndarray
    family: np.ndarray
    context: np.ndarray  # the reading's flags for its rarest word
    # One entry for each word that was found, the rarest first:
    of_mention: np.ndarray
    of_token: np.ndarray
    of_share: np.ndarray
    of_strength: np.ndarray


class Meanings(NamedTuple):
    """For each of the tokens' forms: the words that it may stand for, and its idf."""

    words: Matrix
    idf: np.ndarray


def look_up(tokens: Tokens, lexicon: Lexicon, links: Matrix) -> Meanings:
    index = lexicon.index
    direct = lexicon.look_up(tokens.forms)
    as_listed = (direct.data == 1) & (direct.indices < index.listed)
    idf = group_max(row_of_entries(direct), index.idf[direct.indices] * as_listed, len(tokens.forms))
    return Meanings(_with_links(direct, links), np.where(idf > 0, idf, UNLISTED_IDF))


def find_mentions(tokens: Tokens, meanings: Meanings, index: TermIndex, least_share: float = LEAST_SHARE) -> Mentions:
    """The terms of which a fair share is in a sentence."""
    cuts = np.searchsorted(tokens.sentence, tokens.sentence[_TOKENS_AT_ONCE::_TOKENS_AT_ONCE]).tolist()
    parts = []
    earlier = 0
    for start, end in pairwise([0, *cuts, len(tokens)]):
        found = _Search(tokens, slice(start, end), meanings, index).mentions(least_share)
        found.of_mention[:] += earlier
        earlier += len(found.term)
        parts.append(found)
    if len(parts) == 1:
        return parts[0]
    names = [field.name for field in fields(Mentions)]
    return Mentions(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in names})


class _Words(NamedTuple):
    """The words that were found of some mentions, each at the occurrence that is nearest to its mention's anchor."""

    mention: np.ndarray
    token: np.ndarray
    strength: np.ndarray
    share: np.ndarray
    closeness: np.ndarray


class _Search:
    """Through some whole sentences of a batch. A "hit" is a token that may stand for a word."""

    def __init__(self, tokens: Tokens, part: slice, meanings: Meanings, index: TermIndex) -> None:
        self.tokens = tokens
        self.part = part
        self.index = index
        self.idf = meanings.idf[tokens.form[part]]
        self.sentence = tokens.sentence[part] - tokens.sentence[part][:1].sum()
        self.clause = tokens.clause[part] - tokens.clause[part][:1].sum()
        self.size = max(len(self.sentence), 1)
        self.hits = meanings.words[tokens.form[part]].T.tocsr()  # (V, T)
        self.hit_keys = row_of_entries(self.hits).astype(np.int64) * self.size + self.hits.indices
        self.sentence_starts = np.searchsorted(self.sentence, np.arange(self.sentence.max(initial=-1) + 2))

    def mentions(self, least_share: float) -> Mentions:
        """A mention for each occurrence of a candidate's rarest word, its anchor."""
        index = self.index
        sentence, term = self._candidates(least_share)
        lengths = np.diff(index.terms.indptr)[term]
        candidate, entry = runs(index.terms.indptr[term], lengths)
        word = index.terms.indices[entry].astype(np.int64)
        first_hit = self._hit_from(word, self.sentence_starts[sentence[candidate]])
        end_key = word * self.size + self.sentence_starts[sentence[candidate] + 1]
        present = np.flatnonzero(np.append(self.hit_keys, np.iinfo(np.int64).max)[first_hit] < end_key)
        end_hit = first_hit.copy()
        end_hit[present] = np.searchsorted(self.hit_keys, end_key[present])
        missing = group_max(candidate, index.idf[word] * (end_hit == first_hit), len(term))

        rarest = present[np.diff(candidate[present], prepend=-1) != 0]
        anchored, anchor_hit = runs(first_hit[rarest], np.minimum(end_hit - first_hit, _ANCHORS)[rarest])
        anchor = self.hits.indices[anchor_hit]
        counts = np.bincount(candidate[present], minlength=len(term))
        mention, place = runs((np.cumsum(counts) - counts)[anchored], counts[anchored])
        place = present[place]
        hit, closeness = self._nearest(
            word[place], anchor[mention], within=(first_hit[place], end_hit[place]), slack=lengths[candidate[place]] - 1
        )
        words = _Words(mention, self.hits.indices[hit], self.hits.data[hit], index.terms.data[entry[place]], closeness)
        return self._described(term[anchored], anchor, missing[anchored], words)

    def _hit_from(self, word: np.ndarray, token: np.ndarray) -> np.ndarray:
        """The first hit of each word that is not before the token."""
        return np.searchsorted(self.hit_keys, word * self.size + token)

    def _candidates(self, least_share: float) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of a sentence and a term, judged by the terms' rarer words alone. A longer sentence keeps more."""
        index, hits = self.index, self.hits
        lengths = np.diff(self.sentence_starts)
        shape = (len(lengths), hits.shape[0])
        strengths = _maxima(self.sentence[hits.indices], row_of_entries(hits), hits.data, shape)
        least = self._least_shares(lengths, least_share).astype(np.float32)
        strengths.data /= least[row_of_entries(strengths)]  # so that one comparison judges the great many pairs
        parts = strengths @ index.keys.terms
        likely = np.flatnonzero(parts.data >= 1)
        rows = np.repeat(np.arange(len(lengths)), np.diff(np.searchsorted(likely, parts.indptr)))
        terms = parts.indices[likely]
        part = parts.data[likely] * least[rows]
        promise = part**2 * index.keys.share[terms] * index.weight[terms] ** _LONG_TERM_POWER
        promise = promise.astype(np.float32)
        tried = _TERMS_TRIED + 2 * lengths
        contenders = np.flatnonzero(promise >= _least_of_best(rows, promise, tried))
        order = contenders[np.argsort(rows[contenders] * len(index.label) + terms[contenders])]
        keep = order[ranks_within(rows[order], promise[order]) < tried[rows[order]]]
        return rows[keep], terms[keep]

    def _least_shares(self, lengths: np.ndarray, least_share: float) -> np.ndarray:
        """For each sentence. Less will do in a short one, and least in a short text, which may name nothing else."""
        text = self.tokens.text[self.part][self.sentence_starts[:-1]]
        is_phrase = self.tokens.lengths[text] <= _SHORT_TEXT_TOKENS
        in_fragment = np.where(is_phrase, _LEAST_SHARE_IN_A_PHRASE, least_share * _FRAGMENT_DISCOUNT)
        return np.where(lengths <= _PHRASE_TOKENS, in_fragment, least_share)

    def _nearest(
        self, word: np.ndarray, anchor: np.ndarray, *, within: tuple[np.ndarray, np.ndarray], slack: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The better of each word's hits just before and just after its anchor, and how close that is, up to 1."""
        position = np.arange(len(self.clause)) + _CLAUSE_GAP * self.clause
        following = self._hit_from(word, anchor)
        before, after = (np.clip(hit, within[0], within[1] - 1) for hit in (following - 1, following))
        gap_before, gap_after = (np.abs(position[self.hits.indices[hit]] - position[anchor]) for hit in (before, after))
        close_before, close_after = (
            1 / (1 + _GAP_DISCOUNT * np.maximum(gap - slack, 0)) for gap in (gap_before, gap_after)
        )
        is_after = (gap_after == 0) | (close_after * self.hits.data[after] > close_before * self.hits.data[before])
        return np.where(is_after, after, before), np.where(is_after, close_after, close_before)

    def _described(self, term: np.ndarray, anchor: np.ndarray, missing: np.ndarray, words: _Words) -> Mentions:
        def total(values: np.ndarray) -> np.ndarray:
            return np.bincount(words.mention, values, len(anchor)).astype(np.float32)

        tokens, start = self.tokens, self.part.start
        inside = words.closeness >= _INSIDE
        near = words.share * words.strength * words.closeness
        clause_weight = np.bincount(self.clause, self.idf)[self.clause[anchor]]
        in_clause = self.clause[words.token] == self.clause[anchor[words.mention]]
        return Mentions(
            term=term,
            first=start + self.size - group_max(words.mention, (self.size - words.token) * inside, len(anchor)),
            last=start + group_max(words.mention, words.token * inside, len(anchor)),
            found=total(words.share * words.strength),
            near=total(near),
            exact=total(words.share * (words.strength == 1)),
            missing=missing,
            explains=np.minimum(total(self.idf[words.token] * words.strength * in_clause) / clause_weight, 1),
            denied=(total(tokens.denied[start + words.token] * inside) > 0) & ~self.index.has(Trait.DENIAL, term),
            family=tokens.family[start + anchor] & ~self.index.has(Trait.FAMILY, term),
            context=tokens.context[start + anchor],
            of_mention=words.mention,
            of_token=start + words.token,
            of_share=near.astype(np.float32),
            of_strength=words.strength,
        )


def _least_of_best(rows: np.ndarray, values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For each of some positive 32-bit floats in rising rows, the least of the best ones that are wanted of its row."""
    # Positive floats sort as their bits do, so one sort of integers orders by row and then by value.
    ordered = np.sort(rows << 32 | values.view(np.int32))
    counts = np.bincount(rows, minlength=len(wanted))
    least = np.cumsum(counts) - np.minimum(counts, wanted)
    return ordered[least[rows]].astype(np.int32).view(np.float32)


def _with_links(direct: Matrix, links: Matrix) -> Matrix:
    """Add the words that each word may stand for, at the best product of strengths."""
    source, link = runs(links.indptr[direct.indices], np.diff(links.indptr)[direct.indices])
    rows = row_of_entries(direct)
    columns = np.append(direct.indices, links.indices[link])
    strengths = np.append(direct.data, direct.data[source] * links.data[link])
    return _maxima(np.append(rows, rows[source]), columns, strengths, direct.shape)


def _maxima(rows: np.ndarray, columns: np.ndarray, values: np.ndarray, shape: tuple[int, int]) -> Matrix:
    keys, which = np.unique(rows.astype(np.int64) * shape[1] + columns, return_inverse=True)
    return Matrix((group_max(which, values, len(keys)), np.divmod(keys, max(shape[1], 1))), shape=shape)
