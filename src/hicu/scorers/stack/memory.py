"""How the team has coded each phrase before."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from hicu.corpus.documents import Document
from hicu.errors import counted, some
from hicu.io.storage import read_json, write_json
from hicu.text.tokens import PHRASE_WORDS, fold
from hicu.utils.sparse import Matrix, from_rows, row_of_entries, with_data

logger = logging.getLogger(__name__)

_LONGEST = 2 * PHRASE_WORDS  # a longer text is a note, which no model should store
_RANKER_WORTH = 0.5  # in past codings; under 1, so that a phrase always coded one way keeps its code


def phrase_key(text: str) -> str:
    """Letter case, accents and spacing make no new phrase. Signs do: HER2+ is not HER2-."""
    return " ".join(fold(text).split()).rstrip(".")


class Memory:
    def __init__(self, phrases: Mapping[str, tuple[int, Mapping[str, int]]], labels: Sequence[str]) -> None:
        """For each phrase: how often it was coded, and how often with each code."""
        self.phrases, self._numbers = phrases, {label: at for at, label in enumerate(labels)}

    @classmethod
    def of(cls, documents: Iterable[Document], labels: Sequence[str]) -> "Memory":
        codings = defaultdict(list)
        for document in documents:
            if len(document.text.split()) <= _LONGEST:
                codings[phrase_key(document.text)].append(document.codes)
        return cls(
            {key: (len(own), Counter(c for codes in own for c in codes)) for key, own in codings.items()}, labels
        )

    def recall(self, texts: Sequence[str], scores: Matrix) -> tuple[Matrix, set[tuple[int, int]]]:
        """Scores drawn toward past codings, and the rows and columns of those that never varied."""
        past = [self.phrases.get(phrase_key(text), (0, {})) for text in texts]
        votes = [{self._numbers[c]: n / (times + _RANKER_WORTH) for c, n in codes.items()} for times, codes in past]
        rest = np.array([_RANKER_WORTH / (times + _RANKER_WORTH) for times, _ in past], np.float32)
        mixed = with_data(scores, scores.data * rest[row_of_entries(scores)]) + from_rows(votes, scores.shape[1])
        return mixed, {
            (row, self._numbers[c]) for row, (times, codes) in enumerate(past) for c in codes if codes[c] == times
        }

    def report_disagreements(self, documents: Iterable[Document]) -> None:
        """By place and codes: a phrase itself is note text, which stays out of logs."""
        places = {}
        for document in documents:
            times, codes = self.phrases.get(key := phrase_key(document.text), (0, {}))
            if key not in places and any(count < times for count in codes.values()):
                places[key] = f"{document.place} ({' or '.join(codes)})"
        if places:
            logger.warning(
                "%s coded in several ways, first at: %s.", counted(len(places), "phrase"), some(places.values())
            )

    def save(self, folder: Path) -> None:
        write_json(folder / "phrases.json", self.phrases)

    @classmethod
    def load(cls, folder: Path, labels: Sequence[str]) -> "Memory":
        return cls(read_json(folder / "phrases.json"), labels)
