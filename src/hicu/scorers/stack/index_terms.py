"""The entries of ICD-10-CM's index of diseases and table of neoplasms, each as a set of concepts."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

from hicu.hierarchy.alphabetic_index import code_in_release, index_entries, with_paths
from hicu.hierarchy.system import CodeSystem
from hicu.hierarchy.tree import Hierarchy
from hicu.scorers.stack.concept_search import MOST_CONCEPTS
from hicu.scorers.stack.word_parts import WordParts
from hicu.scorers.terms.lookup.completion import has_seventh_character
from hicu.scorers.terms.wording import Phrasing
from hicu.text.tokens import WORD

_OPTIONAL = re.compile(r"\((?:[^()]|\([^()]*\))*\)|'s\b|\b(?:NEC|NOS|specified|type|site|due)\b")
_SAME_START = 3  # letters that two forms of one word share: "Infarct, infarction"
_BEHAVIORS = ("malignant tumor", "metastasis", "carcinoma situ", "benign tumor", "tumor uncertain", "tumor")
_MOST_LEVELS = 2  # beneath an entry's code
_MOST_ADDED = 2  # concepts, by which a code beneath an entry's may differ from it

Concepts = frozenset[str]


class IndexTerm(NamedTuple):
    code: str
    concepts: Concepts
    levels: int  # by which the code is beneath the entry's own


class IndexTerms:
    def __init__(self, hierarchy: Hierarchy, system: CodeSystem, parts: WordParts) -> None:
        self._hierarchy, self._system, self._parts = hierarchy, system, parts
        self._phrasing = Phrasing("english")
        self._forms = cache(self._read_forms)
        self._beneath = cache(self._find_beneath)

    def __iter__(self) -> Iterator[IndexTerm]:
        """An entry also gives the codes beneath its own, with what their titles add, such as a side."""
        for printed_code, path in self._entries():
            if not (code := code_in_release(printed_code, self._system)):
                continue
            for forms in product(*map(self._forms, path)):
                concepts = frozenset().union(*forms)
                for below, added, levels in self._beneath(self._hierarchy.name_of(self._system, code)):
                    if concepts and len(concepts | added) <= MOST_CONCEPTS:
                        yield IndexTerm(below, concepts | added, levels)

    def _entries(self) -> Iterator[tuple[str, tuple[str, ...]]]:
        """Each code with the titles that lead to it. An entry that says "see" has the code of the one that it names."""
        diseases = list(with_paths(index_entries(self._system)))
        code_of = {_written_words(path): entry.codes[0] for path, entry in reversed(diseases) if entry.codes}
        for path, entry in diseases:
            if entry.codes:
                yield entry.codes[0], path
            elif entry.see and (code := code_of.get(_written_words(entry.see.split(", ")))):
                yield code, path
        for path, entry in with_paths(index_entries(self._system, "neoplasms")):
            for behavior, code in zip(_BEHAVIORS, entry.codes, strict=False):
                yield code, (behavior, *path[1:])

    def _read_forms(self, title: str) -> list[Concepts]:
        """The ways to say a line of the index. What follows a comma is another form of its word, or a remark."""
        first, *others = _OPTIONAL.sub("", title).split(",")
        start = first.strip()[:_SAME_START].lower()
        forms = [first, *(other for other in others if other.strip().lower().startswith(start))]
        return list(dict.fromkeys(self._concepts(self._phrasing.as_written(form).words) for form in forms))

    def _find_beneath(self, code: str, levels: int = 0) -> list[tuple[str, Concepts, int]]:
        """The code and those beneath it, each with the concepts that set it apart, and its distance."""
        found: list[tuple[str, Concepts, int]] = [(code, frozenset(), levels)]
        children = [child for child in self._hierarchy.children(code) if not has_seventh_character(child)]
        if levels == _MOST_LEVELS or not children:
            return found
        titles = list(map(self._title, children))
        shared = self._title(code).union(frozenset.intersection(*titles))
        for child, title in zip(children, titles, strict=True):
            for below, added, distance in self._beneath(child, levels + 1):
                if len(apart := added | (title - shared)) <= _MOST_ADDED:
                    found.append((below, apart, distance))
        return found

    def _title(self, code: str) -> Concepts:
        wordings = self._phrasing.wordings(self._hierarchy[code].title)[:1]
        return self._concepts(tuple(word for title in wordings for word in title.words if word not in title.vague))

    def _concepts(self, words: tuple[str, ...]) -> Concepts:
        return frozenset(concept for word in words for concept in self._parts.concepts(word))


def _written_words(path: Iterable[str]) -> frozenset[str]:
    """What a reference names an entry by. Concepts would be too loose: "see condition" names no entry for a disease."""
    first_forms = (_OPTIONAL.sub("", title).partition(",")[0] for title in path)
    return frozenset(WORD.findall(" ".join(first_forms).lower()))
