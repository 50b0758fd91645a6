"""Scores and gold codes as sparse matrices of texts by codes.

Scores lie in (0, 1]. An absent entry counts as zero: it ranks last and is never an answer.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np
from scipy import sparse

Matrix: TypeAlias = sparse.csr_array
SMALLEST_SCORE = 1e-30
_LOW_HALF = 2**31 - 1
_LONG_ROW = 300  # entries, from which selecting row by row beats sorting them all


def from_dense(scores: np.ndarray) -> Matrix:
    """A matrix in which every code has a score."""
    texts, codes = scores.shape
    data = np.maximum(scores, SMALLEST_SCORE, dtype=np.float32).ravel()
    columns = np.tile(np.arange(codes, dtype=np.int32), texts)
    return Matrix((data, columns, np.arange(texts + 1) * codes), shape=scores.shape)


def from_rows(rows: Sequence[Mapping[int, float]], width: int) -> Matrix:
    """A matrix from each row's values by column."""
    columns = np.fromiter((column for row in rows for column in row), np.int32)
    data = np.fromiter((value for row in rows for value in row.values()), np.float32)
    matrix = Matrix((data, columns, np.cumsum([0, *map(len, rows)])), shape=(len(rows), width))
    matrix.sort_indices()
    return matrix


def from_keys(keys: np.ndarray, scores: np.ndarray, shape: tuple[int, int]) -> Matrix:
    """A matrix from rising keys, each row x width + column."""
    starts = np.searchsorted(keys, np.arange(shape[0] + 1) * shape[1])
    return Matrix((np.maximum(scores, SMALLEST_SCORE).astype(np.float32), keys % shape[1], starts), shape=shape)


def distinct(keys: np.ndarray) -> np.ndarray:
    """Rising. `np.unique` hashes integers, which takes several times as long as sorting them."""
    keys = np.sort(keys)
    return keys[np.diff(keys, prepend=keys[:1] - 1) != 0]


def count_pairs(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> Matrix:
    """How often each pair of a row and a column occurs."""
    return from_keys(*np.unique(rows.astype(np.int64) * shape[1] + columns, return_counts=True), shape)


def indicator(rows: Iterable[Iterable[str]], columns: Sequence[str]) -> Matrix:
    """1 where a row has a column's code. Codes that are not columns are passed over."""
    number = {code: column for column, code in enumerate(columns)}
    return from_rows([{number[code]: 1.0 for code in codes if code in number} for codes in rows], len(columns))


def stacked(batches: Sequence[Matrix]) -> Matrix:
    return sparse.vstack(batches, format="csr")


def row_of_entries(matrix: Matrix) -> np.ndarray:
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def with_data(matrix: Matrix, data: np.ndarray) -> Matrix:
    """Other values at the same entries."""
    return Matrix((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def unit_rows(matrix: Matrix) -> Matrix:
    rows = row_of_entries(matrix)
    return with_data(matrix, (matrix.data / np.sqrt(np.bincount(rows, matrix.data**2))[rows]).astype(np.float32))


def in_columns(matrix: Matrix, names: Sequence[str], columns: Sequence[str]) -> Matrix:
    """A matrix whose columns are `names`, rearranged as `columns`. Other names are passed over."""
    moved = (matrix @ indicator(([name] for name in names), columns)).tocsr()
    moved.sort_indices()
    return moved


def kept(matrix: Matrix, keep: np.ndarray) -> Matrix:
    """Only the entries that a mask marks."""
    starts = np.concatenate([[0], np.cumsum(keep)])[matrix.indptr]
    return Matrix((matrix.data[keep], matrix.indices[keep], starts), shape=matrix.shape)


def values_at(matrix: Matrix, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return matrix[rows, columns] if len(rows) else np.zeros(0, matrix.dtype)


def at_entries(values: Matrix, matrix: Matrix) -> np.ndarray:
    """What `values` holds at each entry of `matrix`."""
    return values_at(values, row_of_entries(matrix), matrix.indices)


def ranked(matrix: Matrix, row: int, top: int | None = None) -> np.ndarray:
    """The positions in `matrix.data` of a row's entries, best first. Ties go to the earlier entry."""
    start = matrix.indptr[row]
    scores = matrix.data[start : matrix.indptr[row + 1]]
    if top is not None and 0 < top < len(scores):
        contenders = np.flatnonzero(scores >= np.partition(scores, -top)[-top])
        return start + contenders[np.argsort(-scores[contenders], kind="stable")[:top]]
    return start + np.argsort(-scores, kind="stable")[:top]


def order_within(groups: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The order by rising group, and within one by falling score, as 32-bit floats. Ties go to the earlier.

    NumPy sorts plain integers ten times as fast as it finds an order, so each key is packed with its position.
    """
    if groups.max(initial=0) >= _LOW_HALF:
        groups = np.unique(groups, return_inverse=True)[1]
    bits = (np.float32(0) - scores.astype(np.float32)).view(np.int32)
    rising = bits ^ (bits >> 31 & 0x7FFFFFFF)  # integers in the order of those floats
    position = np.arange(len(scores))
    position_bits = len(scores).bit_length()
    if groups.max(initial=0) < _LOW_HALF >> position_bits:  # then all three fit in one key
        keys = (groups.astype(np.int64) << 32) + rising << position_bits | position
        return np.sort(keys) & (1 << position_bits) - 1
    by_score = np.sort(rising.astype(np.int64) << 32 | position) & _LOW_HALF
    return by_score[np.sort(groups[by_score].astype(np.int64) << 32 | position) & _LOW_HALF]


def ranks_within(groups: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each score's place in its group, from 0 for the best. Ties go to the earlier."""
    order = order_within(groups, scores)
    position = np.arange(len(order))
    starts = np.maximum.accumulate(position * (np.diff(groups[order], prepend=-1) != 0))
    ranks = np.empty(len(order), np.int64)
    ranks[order] = position - starts
    return ranks


def group_max(groups: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """The largest value in each group, and at least 0."""
    most = np.zeros(size, values.dtype)
    np.maximum.at(most, groups, values)
    return most


def positions(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each wanted key stands among the sorted keys, or -1."""
    places = np.searchsorted(keys, wanted)
    return np.where(np.append(keys, -1)[places] == wanted, places, -1)


def runs(starts: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every number of the ranges with these starts and lengths, after the range that each belongs to."""
    owner = np.repeat(np.arange(len(starts)), lengths)
    return owner, np.arange(len(owner)) + (starts - np.cumsum(lengths) + lengths)[owner]


def best(matrix: Matrix, top: int) -> Matrix:
    """Only the best entries of each row."""
    lengths = np.diff(matrix.indptr)
    if lengths.max(initial=0) <= top:
        return kept(matrix, np.ones(matrix.nnz, bool))
    if matrix.nnz < _LONG_ROW * len(lengths):
        return kept(matrix, ranks_within(row_of_entries(matrix), matrix.data) < top)
    keep = np.repeat(lengths <= top, lengths)
    for row in np.flatnonzero(lengths > top).tolist():
        keep[ranked(matrix, row, top)] = True
    return kept(matrix, keep)
