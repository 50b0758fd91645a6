"""The meaningful words of a reading, for the matcher."""

from typing import NamedTuple

import numpy as np

from hicu.text.reader import Reader
from hicu.text.reading import Context, Role


class Words(NamedTuple):
    forms: list[str]
    starts: np.ndarray
    ends: np.ndarray
    sentence: np.ndarray
    clause: np.ndarray
    denied: np.ndarray
    family: np.ndarray


def read_words(text: str, language: str) -> Words:
    reading = Reader(language).read(text)
    keep = np.flatnonzero(~reading.plays(Role.FILLER))
    family = reading.has(Context.FAMILY | Context.OTHER_PERSON)
    arrays = (reading.starts, reading.ends, reading.statement, reading.clause, reading.has(Context.DENIED), family)
    return Words([reading.forms[word] for word in keep.tolist()], *(array[keep] for array in arrays))
