"""From a word of a text to the words of the terminology that it may stand for, each with a strength up to 1."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from rapidfuzz.distance import OSA, Prefix

from hicu.scorers.terms.index import TermIndex
from hicu.text.abbreviations import singular_acronym
from hicu.text.languages import language_of
from hicu.text.spelling import skeleton, uninflector
from hicu.text.tokens import character_runs, fold, stemmer
from hicu.utils.sparse import Matrix, best, from_rows, kept, row_of_entries

_SHORTEST_VARIANT = 5  # letters; shorter words are too often one letter from another
_REMEMBERED = 200_000


class Lexicon:
    def __init__(self, index: TermIndex) -> None:
        self.index = index
        self._numbers = {word: number for number, word in enumerate(index.words)}
        self._plain, self._stem = uninflector(index.language), stemmer(index.language)
        self._known: dict[str, dict[int, float]] = {}

    def look_up(self, forms: Sequence[str]) -> Matrix:
        """(forms, V), by inflection, letter case and spelling."""
        known = self._known = self._known if len(self._known) < _REMEMBERED else {}
        new = [form for form in forms if form not in known]
        for form, variants in zip(new, self._variants(new), strict=True):
            exact = self._exact(form)
            known[form] = variants | {word: max(own, variants.get(word, 0.0)) for word, own in exact.items()}
        return from_rows([known[form] for form in forms], len(self.index.words))

    def _is_listed(self, form: str) -> bool:
        """Words learnt from the corpus do not count: they would give away the codes of a training note."""
        return self._numbers.get(self._plain(form), self.index.listed) < self.index.listed

    def _exact(self, form: str) -> dict[int, float]:
        strengths = {self._plain(form): 1.0}
        if fold(form) in language_of(self.index.language).family:
            strengths = dict.fromkeys(map(self._plain, ("family", "history")), 0.9) | strengths
        capitals = singular_acronym(form)
        # In lower case, "copd" is still COPD, but "aids" and "all" are ordinary words.
        is_word = self._is_listed(form) or len(form) <= 3
        strengths.setdefault(capitals.upper(), 1.0 if capitals.isupper() else 0.6 if is_word else 0.95)
        derived = dict.fromkeys(self._by_stem.get(self._stem(form), ()), 0.7 if is_word else 0.85)
        return derived | {
            self._numbers[word]: strength for word, strength in strengths.items() if word in self._numbers
        }

    @cached_property
    def _by_stem(self) -> dict[str, list[int]]:
        by_stem: dict[str, list[int]] = {}
        for form, word in self.index.forms.items():
            if not form.isupper():
                by_stem.setdefault(self._stem(form), []).append(word)
        return by_stem

    @cached_property
    def _spellings(self) -> tuple[list[str], list[int], dict[str, int], Matrix]:
        """The terminology's skeletons, their words, and which of them hold each run of three letters."""
        pairs = sorted({(skeleton(form), word) for form, word in self.index.forms.items() if _may_vary(form)})
        runs: dict[str, int] = {}
        rows = [{runs.setdefault(run, len(runs)): 1.0 for run in character_runs(own, (3,))} for own, _ in pairs]
        return [own for own, _ in pairs], [word for _, word in pairs], runs, from_rows(rows, len(runs)).T.tocsr()

    def _variants(self, forms: list[str]) -> list[dict[int, float]]:
        variants: list[dict[int, float]] = [{} for _ in forms]
        asked = [at for at, form in enumerate(forms) if _may_vary(form.lower())]
        for start in range(0, len(asked), 1000):
            skeletons, words, runs, holders = self._spellings
            batch = asked[start : start + 1000]
            own = [skeleton(forms[at]) for at in batch]
            shared = (
                from_rows([{runs[r]: 1.0 for r in character_runs(s, (3,)) if r in runs} for s in own], len(runs))
                @ holders
            )
            lengths = np.array(list(map(len, own)))[row_of_entries(shared)]
            shared = kept(shared, shared.data >= np.maximum(0.5 * lengths - 0.6, 2))
            shared.sort_indices()
            close = best(shared, 20)
            for row, column in zip(row_of_entries(close).tolist(), close.indices.tolist(), strict=True):
                is_word = self._is_listed(forms[batch[row]])
                if strength := _likeness(own[row], skeletons[column], is_word):
                    found = variants[batch[row]]
                    found[words[column]] = max(strength, found.get(words[column], 0.0))
        return variants


def _may_vary(form: str) -> bool:
    return len(form) >= _SHORTEST_VARIANT and form.isalpha() and not form.isupper()


def _likeness(written: str, listed: str, is_word: bool) -> float:
    """A word that the terminology knows is no slip: dysphagia is not dysphasia. It may still share a root."""
    if written == listed:
        return 0.98 if len(written) >= 6 or not is_word else 0.0
    longest, root = max(len(written), len(listed)), Prefix.similarity(written, listed)
    if not is_word and root and written.startswith("iper") == listed.startswith("iper"):  # hyper is not hypo
        slips = OSA.distance(written, listed, score_cutoff=2)
        if min(len(written), len(listed)) >= {1: 6, 2: 10}.get(slips, np.inf):
            return 0.96 if slips == 1 else 0.85
    if root >= 5 and longest - root <= 3 and min(len(written), len(listed)) - root <= 2:
        return 0.65 if is_word else 0.8
    return 0.0
