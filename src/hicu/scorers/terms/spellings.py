"""The terminology's words by their skeletons, in which to look for a word that is spelt another way."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from hicu.io.storage import read_arrays, read_json, write_arrays, write_json
from hicu.text.spelling import skeleton
from hicu.text.tokens import character_runs
from hicu.utils.sparse import Matrix, from_rows

_LISTS = "spellings.json"
_ARRAYS = "spellings.safetensors"
_SHORTEST_VARIANT = 5  # letters; shorter words are too often one letter from another


class Spellings(NamedTuple):
    skeletons: list[str]
    words: list[int]  # the word of each skeleton
    runs: dict[str, int]  # a number for each run of three letters
    holders: Matrix  # (runs, skeletons)

    @classmethod
    def of(cls, forms: Mapping[str, int]) -> "Spellings":
        pairs = sorted({(skeleton(form), word) for form, word in forms.items() if may_vary(form)})
        skeletons = [spelling for spelling, _ in pairs]
        runs: dict[str, int] = {}
        rows = [{runs.setdefault(run, len(runs)): 1.0 for run in character_runs(word, (3,))} for word in skeletons]
        return cls(skeletons, [word for _, word in pairs], runs, from_rows(rows, len(runs)).T.tocsr())

    def save(self, folder: Path) -> None:
        write_json(folder / _LISTS, {"skeletons": self.skeletons, "words": self.words, "runs": list(self.runs)})
        write_arrays(folder / _ARRAYS, {"holders": self.holders})

    @classmethod
    def load(cls, folder: Path) -> "Spellings | None":
        """Format 1 did not store them."""
        if not (folder / _LISTS).exists():
            return None
        lists = read_json(folder / _LISTS)
        runs = {run: number for number, run in enumerate(lists["runs"])}
        return cls(lists["skeletons"], lists["words"], runs, read_arrays(folder / _ARRAYS)["holders"])


def may_vary(form: str) -> bool:
    return len(form) >= _SHORTEST_VARIANT and form.isalpha() and not form.isupper()
