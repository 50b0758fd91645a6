"""From a word of a text to the words of the terminology that it may stand for, each with a strength up to 1."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA, Prefix

from hicu.io.storage import read_json, write_json
from hicu.scorers.terms import related
from hicu.scorers.terms.index import UNLISTED_IDF, TermIndex
from hicu.scorers.terms.spellings import Spellings, may_vary
from hicu.text.abbreviations import singular_acronym
from hicu.text.languages import language_of
from hicu.text.spelling import skeleton, uninflector
from hicu.text.tokens import character_runs, fold, stemmer
from hicu.utils.sparse import Matrix, best, from_rows, row_of_entries

_FAMILIES = "word_families.json"
_SHORTEST_RESPELLING = 6
_SHORTEST_WITH_SLIPS = {1: 6, 2: 10}  # letters, by the number of slips
_SHORTEST_ROOT = 5
_LONG_NOUN = re.compile(r"\w{9,}(?<!ing)(?<!ed)(?<!ly)(?<!ive)")  # one slip from a listed word, it is that word
# Parts that are a slip apart, and change the meaning.
_OPPOSITES = "hyper/hypo macro/micro inter/intra infra/intra extra/intra abduc/adduc ureter/urethr"
_OPPOSED = [tuple(map(skeleton, pair.split("/"))) for pair in _OPPOSITES.split()]
_MOST_COMPLETIONS = 3
_REMEMBERED = 100_000
_WORDS_AT_ONCE = 1000
_NEAREST_SPELLINGS = 20

# Strengths, chosen on the dev sets. Of a pair, the first is for a form that the terminology does not itself know.
_RESPELT = 0.98
_SLIPPED = {1: 0.96, 2: 0.85}
_LOWER_CASE_ACRONYM = (0.95, 0.6)
_SAME_STEM = (0.85, 0.7)
_SAME_ROOT = (0.8, 0.65)
_RELATIVE = 0.9  # "mother" stands for "family history"
_RELATED = 0.94  # a listed synonym, or a noun for its adjective
_IMPLIED = 0.9
_LEAST_FOR_A_SENSE = 0.85
_LEAST_WEIGHT = 0.6
_SIDES = ("left", "right", "bilateral")
_SIDE_WEIGHT = 0.07  # a side completes a code, and must not choose it


class Fit(IntEnum):
    EXACT = 0  # bar inflection
    SYNONYM = 1
    VARIANT = 2  # an adjective for its noun, say, or a slip
    IMPLIED = 3


_OF_FIT = [_IMPLIED if fit == Fit.IMPLIED else _RELATED for fit in Fit]


class Place(NamedTuple):
    """Where a phrase has a word: one bit for each of the tokens that stand for it."""

    tokens: int
    fit: Fit


class Senses(NamedTuple):
    """The words that a form can be taken for without doubt, and how much it says: from 0.6 to 1, by its idf."""

    form: str  # folded
    plain: str  # and uninflected
    words: dict[str, Fit]
    weight: float
    is_unlisted: bool
    is_ordinary: bool  # see the lists in `data/words.txt`
    is_modifier: bool
    is_nameless: bool


class Lexicon:
    def __init__(self, index: TermIndex, *, knows_related: bool = False) -> None:
        """With `knows_related`, a form also stands for its English synonyms and for what it implies."""
        self.index = index
        self.plain = uninflector(index.language)
        self._knows_related = knows_related
        self._numbers = {word: number for number, word in enumerate(index.words)}
        self._relatives = language_of(index.language).family
        self._stem = stemmer(index.language)
        self._strengths: dict[str, dict[int, float]] = {}
        self._senses: dict[str, Senses] = {}
        self._related = lru_cache(maxsize=_REMEMBERED)(self._find_related)

    def save(self, folder: Path) -> None:
        """The words of each stem and root, which take longer to find than to read."""
        write_json(folder / _FAMILIES, {"stems": self._by_stem, "roots": self._by_root})

    def restore(self, folder: Path) -> None:
        """Take up what `save` wrote. Format 1 has no such file."""
        if (folder / _FAMILIES).exists():
            families = read_json(folder / _FAMILIES)
            self._by_stem = families["stems"]
            self._by_root = families["roots"]

    def look_up(self, forms: Sequence[str]) -> Matrix:
        """(forms, V), by inflection, letter case and spelling."""
        return from_rows(self._strengths_of(forms), len(self.index.words))

    def senses(self, forms: Sequence[str]) -> list[Senses]:
        known = self._senses = self._senses if len(self._senses) < _REMEMBERED else {}
        new = [form for form in forms if form not in known]
        for form, strengths in zip(new, self._strengths_of(new), strict=True):
            known[form] = self._read_senses(form, strengths)
        return [known[form] for form in forms]

    def _strengths_of(self, forms: Sequence[str]) -> list[dict[int, float]]:
        known = self._strengths = self._strengths if len(self._strengths) < _REMEMBERED else {}
        new = [form for form in forms if form not in known]
        for form, strengths in zip(new, self._variants(new), strict=True):
            exact = known[form] = self._exact(form)
            for word, strength in strengths.items():
                exact[word] = max(strength, exact.get(word, 0.0))
        return [known[form] for form in forms]

    def _read_senses(self, form: str, strengths: dict[int, float]) -> Senses:
        plain = self.plain(form)
        words = dict(self._related(plain))
        is_listed = self._is_listed(form)
        if not is_listed:
            likeliest = max(strengths.values(), default=0.0)
            for number, strength in strengths.items():
                if strength >= max(likeliest, _LEAST_FOR_A_SENSE):
                    meant = self.index.words[number]
                    is_sure = strength >= _SLIPPED[1] and _LONG_NOUN.fullmatch(form)
                    kin = {word: max(fit, Fit.VARIANT) for word, fit in self._related(meant).items()}
                    words = kin | {meant: Fit.SYNONYM if is_sure else Fit.VARIANT} | words
            words = dict.fromkeys(self._completions(fold(form)), Fit.IMPLIED) | words
        if (acronym := singular_acronym(form)).isupper():
            words[acronym] = Fit.EXACT
        words[plain] = Fit.EXACT
        idf = float(self.index.idf[self._numbers[plain]]) if is_listed else UNLISTED_IDF
        weight = _SIDE_WEIGHT if plain in _SIDES else _LEAST_WEIGHT + (1 - _LEAST_WEIGHT) * idf
        is_nameless = plain in related.word_set("nameless")
        return Senses(
            form=fold(form),
            plain=plain,
            words=words,
            weight=weight,
            is_unlisted=not is_listed,
            is_ordinary=plain in related.word_set("ordinary") or is_nameless,
            is_nameless=is_nameless and not form.endswith("us"),
            is_modifier=plain in related.word_set("modifier") or plain.isdigit(),
        )

    def _completions(self, start: str) -> list[str]:
        """The few words that a form may be cut short from, as "intertroch" is."""
        words = self._sorted_words
        first = bisect_left(words, start)
        found = [word for word in words[first : first + _MOST_COMPLETIONS + 1] if word.startswith(start)]
        return found if len(start) >= _SHORTEST_ROOT and len(found) <= _MOST_COMPLETIONS else []

    @cached_property
    def _sorted_words(self) -> list[str]:
        return sorted(self.index.words[: self.index.listed])

    def _find_related(self, word: str) -> dict[str, Fit]:
        if not self._knows_related:
            return {}
        synonyms = related.synonyms().get(word, set())
        derived = set()
        if word not in related.false_friends():
            derived = set(self._by_root.get(related.root(word), ())) - related.false_friends() - {word}
        if not synonyms and not derived and word not in related.implications():
            return {}
        implied = {broader for form in (word, *synonyms, *derived) for broader in related.implications().get(form, ())}
        fits = {Fit.IMPLIED: implied, Fit.VARIANT: derived, Fit.SYNONYM: synonyms}
        return {other: fit for fit, others in fits.items() for other in sorted(others)}

    def has(self, form: str) -> bool:
        """Whether the terminology has this word, or this acronym."""
        acronym = self._numbers.get(singular_acronym(form).upper(), self.index.listed)
        return acronym < self.index.listed or self._is_listed(form)

    def _is_listed(self, form: str) -> bool:
        """Words learnt from the corpus do not count: they would give away the codes of a training note."""
        return self._numbers.get(self.plain(form), self.index.listed) < self.index.listed

    def _exact(self, form: str) -> dict[int, float]:
        plain, numbers = self.plain(form), self._numbers
        strengths = {word: _OF_FIT[fit] for word, fit in self._related(plain).items()}
        if fold(form) in self._relatives:
            strengths |= dict.fromkeys(map(self.plain, ("family", "history")), _RELATIVE)
        strengths[plain] = 1.0
        capitals = singular_acronym(form)
        # In lower case, "copd" is still COPD, but "aids" and "all" are ordinary words.
        is_word = numbers.get(plain, self.index.listed) < self.index.listed or len(form) <= 3
        strengths.setdefault(capitals.upper(), 1.0 if capitals.isupper() else _LOWER_CASE_ACRONYM[is_word])
        derived = dict.fromkeys(self._by_stem.get(self._stem(form), ()), _SAME_STEM[is_word])
        for word in filter(numbers.__contains__, strengths):
            derived[numbers[word]] = strengths[word]
        return derived

    @cached_property
    def _by_root(self) -> dict[str, list[str]]:
        return related.by_root(self.index.words[: self.index.listed] if self._knows_related else ())

    @cached_property
    def _by_stem(self) -> dict[str, list[int]]:
        by_stem: dict[str, list[int]] = {}
        for form, word in self.index.forms.items():
            if not form.isupper():
                by_stem.setdefault(self._stem(form), []).append(word)
        return by_stem

    def _variants(self, forms: list[str]) -> list[dict[int, float]]:
        """For each form, the words that it may be a slip, another spelling or a relative of."""
        variants: list[dict[int, float]] = [{} for _ in forms]
        asked = [place for place, form in enumerate(forms) if may_vary(form.lower())]
        if self._knows_related:  # then a listed word's relatives are known already
            asked = [place for place in asked if not self._is_listed(forms[place])]
        for start in range(0, len(asked), _WORDS_AT_ONCE):
            spellings = self.index.spellings
            batch = asked[start : start + _WORDS_AT_ONCE]
            written = [skeleton(forms[place]) for place in batch]
            close = _closest(written, spellings)
            is_word = [self._is_listed(forms[place]) for place in batch]
            for row, column in zip(row_of_entries(close).tolist(), close.indices.tolist(), strict=True):
                if strength := _similarity(written[row], spellings.skeletons[column], is_word[row]):
                    found = variants[batch[row]]
                    word = spellings.words[column]
                    found[word] = max(strength, found.get(word, 0.0))
        return variants


def _closest(written: list[str], spellings: Spellings) -> Matrix:
    """For each skeleton, the listed ones that share about half of its runs of three letters, or more."""
    numbers = spellings.runs
    runs = [{numbers[run]: 1.0 for run in character_runs(word, (3,)) if run in numbers} for word in written]
    shared = from_rows(runs, len(numbers)) @ spellings.holders
    least = np.array([max(len(word) // 2, 2) for word in written], np.float32)
    enough = np.flatnonzero(shared.data >= np.repeat(least, np.diff(shared.indptr)))
    close = Matrix((shared.data[enough], shared.indices[enough], enough.searchsorted(shared.indptr)), shared.shape)
    close.sort_indices()
    return best(close, _NEAREST_SPELLINGS)


def _are_opposed(written: str, listed: str) -> bool:
    return any(
        (one in written and other in listed) or (other in written and one in listed)
        for one, other in _OPPOSED
        if (one in written) != (one in listed)
    )


def _similarity(written: str, listed: str, is_word: bool) -> float:
    """A word that the terminology knows is no slip: dysphagia is not dysphasia. It may still share a root."""
    if written == listed:
        return _RESPELT if len(written) >= _SHORTEST_RESPELLING or not is_word else 0.0
    if written[0] != listed[0]:
        return 0.0
    shortest, longest = sorted((len(written), len(listed)))
    root = Prefix.similarity(written, listed)
    if not is_word and not _are_opposed(written, listed):
        slips = OSA.distance(written, listed, score_cutoff=max(_SLIPPED))
        if shortest >= _SHORTEST_WITH_SLIPS.get(slips, np.inf):
            return _SLIPPED[slips]
    differs_in_ending = longest - root <= 3 and shortest - root <= 2
    return _SAME_ROOT[is_word] if root >= _SHORTEST_ROOT and differs_in_ending else 0.0
