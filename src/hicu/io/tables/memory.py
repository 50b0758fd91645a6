"""Tables that a program holds. They are known by their methods, so that no library is imported for them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from hicu.errors import HicuError
from hicu.io.tables.header import filled, lacking, no_header, record_row, under_header
from hicu.io.tables.rows import Row

_KINDS = "Give a path, a DataFrame, one split of a dataset, or a list of dicts."


def memory_rows(name: str, table: Any, required: Sequence[str]) -> Iterator[Row]:
    """The rows of a pandas DataFrame, a Hugging Face dataset or any iterable of dicts, counted from 1."""
    if hasattr(table, "itertuples"):
        yield from _frame(name, table, required)
        return
    if isinstance(table, Mapping | bytes) or not isinstance(table, Iterable):
        raise HicuError(f"{name}: a {type(table).__name__} is not a table. {_KINDS}")
    features = getattr(table, "features", None) or {}
    for number, record in enumerate(table.with_format(None) if hasattr(table, "with_format") else table, 1):
        if not isinstance(record, Mapping):
            raise HicuError(f"{name}, row {number}: a {type(record).__name__} is not a row. {_KINDS}")
        cells = {key: _named(_plain(value), features.get(key)) for key, value in record.items()}
        if filled(cells.values()):
            yield record_row(f"{name}, row {number}", cells, required)


def _frame(name: str, frame: Any, required: Sequence[str]) -> Iterator[Row]:
    if levels := [level for level in frame.index.names if level is not None and level not in frame.columns]:
        frame = frame.reset_index(levels)
    header = list(frame.columns)
    if lacking(header, required):
        raise no_header(name, [header], required)
    values = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    rows = ((f"{name}, row {number}", list(map(_plain, cells))) for number, cells in enumerate(values, 1))
    yield from under_header(name, header, rows)


def _plain(value: Any) -> Any:
    """Arrays, tuples and sets as lists, and NumPy's scalars as Python's."""
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return value.tolist() if hasattr(value, "tolist") else value


def _named(value: Any, feature: Any) -> Any:
    """A dataset stores a `ClassLabel` as a number, with -1 for none."""
    if isinstance(value, list):
        return [_named(item, getattr(feature, "feature", None)) for item in value]
    if isinstance(value, int) and hasattr(feature, "int2str"):
        return feature.int2str(value) if value >= 0 else None
    return value
