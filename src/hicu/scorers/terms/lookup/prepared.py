"""The titles of a release and its indexes, already parsed. A model stores them, to be quick from its first note on."""

import json
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hicu.io.storage import read_arrays, read_json, write_arrays, write_json

_KEYS = "parsed_titles.json"
_ARRAYS = "parsed_titles.safetensors"


class Records:
    """Values that JSON can hold, each decoded only when it is asked for."""

    def __init__(self, keys: list[str], encoded: np.ndarray, starts: np.ndarray) -> None:
        """`encoded` has the bytes of all values, and `starts` ends with their number."""
        self.places = dict(zip(keys, count()))
        self.encoded = encoded
        self.starts = starts

    @classmethod
    def of(cls, items: Iterable[tuple[str, Any]]) -> "Records":
        values = {key: json.dumps(value, separators=(",", ":")).encode() for key, value in items}
        encoded = np.frombuffer(b"".join(values.values()), np.uint8)
        return cls(list(values), encoded, np.cumsum([0, *map(len, values.values())]))

    def get(self, key: str) -> Any:
        """None for a key that is not there."""
        place = self.places.get(key)
        if place is None:
            return None
        return json.loads(self.encoded[self.starts[place] : self.starts[place + 1]].tobytes())


NO_RECORDS = Records.of(())


class Prepared(NamedTuple):
    """It only saves time: what is not here is parsed when a note first needs it."""

    records: Records
    checksums: np.ndarray  # of each code's title

    def save(self, folder: Path) -> None:
        records = self.records
        write_json(folder / _KEYS, list(records.places))
        arrays = {"encoded": records.encoded, "starts": records.starts, "checksums": self.checksums}
        write_arrays(folder / _ARRAYS, arrays)

    @classmethod
    def load(cls, folder: Path) -> "Prepared | None":
        if not (folder / _KEYS).exists():
            return None
        arrays = read_arrays(folder / _ARRAYS)
        return cls(Records(read_json(folder / _KEYS), arrays["encoded"], arrays["starts"]), arrays["checksums"])
