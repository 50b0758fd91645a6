"""The words of a note that a code attends to most."""

from collections.abc import Iterable
from itertools import chain, starmap

import numpy as np
from torch import Tensor

from hicu.scorers.network.vocabulary import Tokeniser
from hicu.text.tokens import WORD, Span, heaviest_words

_SHOWN = 3  # words for a code, at most
_CODES_AT_ONCE = 256


def attended_words(
    text: str, tokeniser: Tokeniser, queries: Tensor, keys_in_parts: Iterable[Tensor]
) -> list[list[Span]]:
    """The evidence for each query. Only a few words for each are kept of each part, however long the note is."""
    if not len(queries):
        return []
    spans = np.fromiter(chain.from_iterable(match.span() for match in WORD.finditer(text)), np.int64).reshape(-1, 2)
    remaining = tokeniser.word_of_each_token(text, spans)
    found = []
    for keys in keys_in_parts:
        word_of_token, remaining = remaining[: len(keys)], remaining[len(keys) :]
        if (word_of_token >= 0).any():
            keys = keys[: len(word_of_token)].to(queries.dtype)
            blocks = ((block @ keys.T).cpu().numpy() for block in queries.split(_CODES_AT_ONCE))
            found.append(np.concatenate([_best_words(matches, word_of_token) for matches in blocks]))
    if not found:
        return [[] for _ in queries]
    candidates = np.concatenate(found, axis=1)
    in_order = np.take_along_axis(candidates, candidates[..., :1].argsort(axis=1), axis=1)
    words, log_weights = in_order[..., 0].astype(np.int64), in_order[..., 1]
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
    by_code = zip(spans[words].tolist(), weights, strict=True)
    return [heaviest_words(text, list(starmap(Span, pairs)), weight) for pairs, weight in by_code]


def _best_words(matches: np.ndarray, word_of_token: np.ndarray) -> np.ndarray:
    """From (codes, tokens), each code's best words as pairs of a number and a log-weight. Ties go to the earlier."""
    in_words = word_of_token >= 0
    words, first_tokens = np.unique(word_of_token[in_words], return_index=True)
    if len(words) < len(word_of_token):  # a word weighs as much as its sub-words together
        matches = np.logaddexp.reduceat(matches[:, in_words], first_tokens, axis=1)
    rows = np.arange(len(matches))
    best = np.empty((len(matches), min(_SHOWN, len(words)), 2))
    for rank in range(best.shape[1]):
        columns = matches.argmax(axis=1)
        best[:, rank, 0] = words[columns]
        best[:, rank, 1] = matches[rows, columns]
        matches[rows, columns] = -np.inf
    return best
