"""Find where the terms stand in a batch of texts: their words near each other in one sentence, in any order.

Shapes: T tokens in the batch, V words, K mentions.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hicu.scorers.terms.index import UNLISTED_RARITY, TermIndex
from hicu.scorers.terms.lexicon import Lexicon
from hicu.scorers.terms.wording import Trait
from hicu.text.context import read_words
from hicu.utils.sparse import Matrix, group_max, ranks_within, row_of_entries, runs

_LEAST_SHARE, _LEAST_IN_A_PHRASE = 0.45, 0.3
_ANCHORS = 3  # occurrences of a term's rarest word that are tried in one sentence


class Tokens:
    """The meaningful words of a batch of texts, end to end. Sentences and clauses are numbered across the batch."""

    def __init__(self, texts: Sequence[str], language: str) -> None:
        read = [read_words(text, language) for text in texts]
        self.lengths = np.array([len(words.forms) for words in read])
        self.text = np.repeat(np.arange(len(texts)), self.lengths)
        numbers: dict[str, int] = {}
        self.form = np.array(
            [numbers.setdefault(form, len(numbers)) for words in read for form in words.forms], np.int64
        )
        self.forms = list(numbers)
        columns = [np.concatenate(column) for column in list(zip(*read, strict=True))[1:]]
        self.starts, self.ends, self.sentence_in_text, clause, self.denied, self.family = columns
        new_text = np.diff(self.text, prepend=-1) != 0
        self.sentence, self.clause = (
            np.cumsum(new_text | (np.diff(own, prepend=-1) != 0)) - 1 for own in (self.sentence_in_text, clause)
        )

    def __len__(self) -> int:
        return len(self.text)


@dataclass(frozen=True)
class Mentions:
    """Each array but the last three has an entry for each mention. Shares are of the term's weight."""

    term: np.ndarray
    first: np.ndarray  # token
    last: np.ndarray
    found: np.ndarray  # the share that is in the sentence
    near: np.ndarray  # the same, discounted for words that stand apart
    exact: np.ndarray  # the share that is there as written, bar inflection
    missing: np.ndarray  # the rarity of the rarest word that is not there
    explains: np.ndarray  # the share of its clause that the term accounts for
    denied: np.ndarray
    family: np.ndarray
    # One entry for each word that was found:
    of_mention: np.ndarray
    of_token: np.ndarray
    of_share: np.ndarray


class Meanings(NamedTuple):
    """For each of the tokens' forms: the words that it may stand for, and its rarity."""

    words: Matrix
    rarity: np.ndarray


def look_up(tokens: Tokens, lexicon: Lexicon, links: Matrix) -> Meanings:
    index, direct = lexicon.index, lexicon.look_up(tokens.forms)
    as_listed = (direct.data == 1) & (direct.indices < index.listed)
    rarity = group_max(row_of_entries(direct), index.rarity[direct.indices] * as_listed, len(tokens.forms))
    return Meanings(_with_links(direct, links), np.where(rarity > 0, rarity, UNLISTED_RARITY))


def find_mentions(tokens: Tokens, meanings: Meanings, index: TermIndex) -> Mentions:
    """The terms of which a fair share is in a sentence."""
    size, rarity = max(len(tokens), 1), meanings.rarity[tokens.form]
    hits = meanings.words[tokens.form].T.tocsr()  # (V, T)
    keys = row_of_entries(hits).astype(np.int64) * size + hits.indices
    bounds = np.searchsorted(tokens.sentence, np.arange(tokens.sentence.max(initial=-1) + 2))
    sentence, term = _candidates(hits, tokens.sentence, np.diff(bounds), index)

    # Where each word of each candidate stands in its sentence: the hits from `low` to `high`.
    starts, lengths = index.terms.indptr[term], np.diff(index.terms.indptr)[term]
    pair, entry = runs(starts, lengths)
    word = index.terms.indices[entry].astype(np.int64)
    low, high = (np.searchsorted(keys, word * size + bounds[sentence[pair] + side]) for side in (0, 1))
    present = np.flatnonzero(high > low)
    rarest = present[np.diff(pair[present], prepend=-1) != 0]
    missing = group_max(pair, index.rarity[word] * (high == low), len(term))

    # A mention for each occurrence of the rarest word, with the nearest occurrence of each other word.
    of_pair, anchor = runs(low[rarest], np.minimum(high - low, _ANCHORS)[rarest])
    anchor, counts = hits.indices[anchor], np.bincount(pair[present], minlength=len(term))
    mention, at = runs((np.cumsum(counts) - counts)[of_pair], counts[of_pair])
    at = present[at]
    after = np.searchsorted(keys, word[at] * size + anchor[mention])
    place = np.arange(len(tokens)) + 2 * tokens.clause  # a comma parts words as two more words would
    options = [np.clip(hit, low[at], high[at] - 1) for hit in (after - 1, after)]
    apart = [np.abs(place[hits.indices[hit]] - place[anchor[mention]]) for hit in options]
    closeness = [1 / (1 + 0.3 * np.maximum(gap - lengths[pair[at]] + 1, 0)) for gap in apart]
    second = (apart[1] == 0) | (closeness[1] * hits.data[options[1]] > closeness[0] * hits.data[options[0]])
    hit, close = np.where(second, options[1], options[0]), np.where(second, closeness[1], closeness[0])
    token, strength, share = hits.indices[hit], hits.data[hit], index.terms.data[entry[at]]

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(mention, values, len(anchor)).astype(np.float32)

    inside = close >= 0.4
    clause_weight = np.bincount(tokens.clause, rarity)[tokens.clause[anchor]]
    in_clause = tokens.clause[token] == tokens.clause[anchor[mention]]
    term = term[of_pair]
    return Mentions(
        term=term,
        first=size - group_max(mention, (size - token) * inside, len(anchor)),
        last=group_max(mention, token * inside, len(anchor)),
        found=total(share * strength),
        near=total(share * strength * close),
        exact=total(share * (strength == 1)),
        missing=missing[of_pair],
        explains=np.minimum(total(rarity[token] * strength * in_clause) / clause_weight, 1),
        denied=(total(tokens.denied[token] * inside) > 0) & ~index.has(Trait.DENIAL, term),
        family=tokens.family[anchor] & ~index.has(Trait.FAMILY, term),
        of_mention=mention,
        of_token=token,
        of_share=(share * strength * close).astype(np.float32),
    )


def _with_links(direct: Matrix, links: Matrix) -> Matrix:
    """Add the words that each word may stand for, at the best product of strengths."""
    source, link = runs(links.indptr[direct.indices], np.diff(links.indptr)[direct.indices])
    rows = row_of_entries(direct)
    strengths = np.append(direct.data, direct.data[source] * links.data[link])
    return _maxima(
        np.append(rows, rows[source]), np.append(direct.indices, links.indices[link]), strengths, direct.shape
    )


def _maxima(rows: np.ndarray, columns: np.ndarray, values: np.ndarray, shape: tuple[int, int]) -> Matrix:
    keys, which = np.unique(rows.astype(np.int64) * shape[1] + columns, return_inverse=True)
    return Matrix((group_max(which, values, len(keys)), np.divmod(keys, max(shape[1], 1))), shape=shape)


def _candidates(
    hits: Matrix, sentence: np.ndarray, lengths: np.ndarray, index: TermIndex
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a sentence and a term, judged by the terms' rarer words alone. A longer sentence keeps more."""
    in_sentence = _maxima(sentence[hits.indices], row_of_entries(hits), hits.data, (len(lengths), hits.shape[0]))
    shares = in_sentence @ index.keys
    least = np.repeat(
        np.where(lengths <= 6, _LEAST_IN_A_PHRASE, _LEAST_SHARE).astype(np.float32), np.diff(shares.indptr)
    )
    likely = np.flatnonzero(shares.data >= least * index.key_share[shares.indices])
    rows, terms = np.searchsorted(shares.indptr, likely, "right") - 1, shares.indices[likely]
    order = np.argsort(rows * len(index.label) + terms)
    rows, terms, share = rows[order], terms[order], shares.data[likely[order]]
    promise = share * (share / index.key_share[terms]) * index.weight[terms] ** 0.25
    keep = ranks_within(rows, promise) < 30 + 2 * lengths[rows]
    return rows[keep], terms[keep]
