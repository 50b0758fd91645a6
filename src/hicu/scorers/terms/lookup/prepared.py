"""What the look-up needs of every title of a release before its first answer. A model stores it, to start quickly."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from hicu.io.storage import read_arrays, read_json, write_arrays, write_json

_WORDS = "codebook.json"
_ARRAYS = "codebook.safetensors"


class Prepared(NamedTuple):
    main_terms: dict[str, str]  # each title's words, with spaces between. A title that is not here is read anew.
    checksums: np.ndarray  # of each code's title

    def save(self, folder: Path) -> None:
        write_json(folder / _WORDS, self.main_terms)
        write_arrays(folder / _ARRAYS, {"checksums": self.checksums})

    @classmethod
    def load(cls, folder: Path) -> "Prepared | None":
        if not (folder / _WORDS).exists():
            return None
        return cls(read_json(folder / _WORDS), **read_arrays(folder / _ARRAYS))
