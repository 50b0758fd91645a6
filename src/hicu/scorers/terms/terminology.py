"""The wordings of a hierarchy's codes: titles, synonyms, a user's own synonyms, and those of a heading's default."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from hicu.hierarchy.synonym_table import read_synonym_table
from hicu.hierarchy.tree import Hierarchy
from hicu.scorers.terms.wording import Phrasing, Trait, Wording

_COMPARED_LETTERS = 5  # words that start with as many equal letters count as one, whatever their endings


def terminology(
    hierarchy: Hierarchy, labels: Mapping[str, int], synonyms: Mapping[str, Sequence[str]], language: str
) -> Iterator[tuple[int, Wording]]:
    """The wordings of each code in `labels`, which maps codes to the labels that stand for them."""
    phrasing = Phrasing(language)
    of_code: dict[str, list[Wording]] = {}
    for code in sorted(labels):
        node = hierarchy[code]
        wordings = [title._replace(traits=title.traits | Trait.TITLE.value) for title in phrasing.wordings(node.title)]
        for synonym in (*synonyms.get(code, ()), *node.synonyms):
            wordings += phrasing.wordings(synonym)
        of_code[code] = wordings
        yield from ((labels[code], wording) for wording in wordings)
    defaults = _default_children(hierarchy, of_code)
    for heading, code in defaults.items():
        inherited = [term._replace(traits=term.traits & ~Trait.TITLE | Trait.INHERITED) for term in of_code[heading]]
        while code:
            yield from ((labels[code], wording) for wording in inherited)
            code = defaults.get(code, "")


def _default_children(hierarchy: Hierarchy, of_code: Mapping[str, list[Wording]]) -> dict[str, str]:
    """For a heading that cannot be assigned, the child that adds nothing to its title but "unspecified"."""
    defaults: dict[str, str] = {}

    def specificity(code: str) -> tuple[bool, int]:
        return bool(of_code[code][0].traits & Trait.LOOSE), len(hierarchy[code].title)

    for code, wordings in of_code.items():
        parent = next(iter(hierarchy[code].parents), "")
        if not wordings or not of_code.get(parent) or hierarchy[parent].assignable:
            continue
        title = wordings[0]
        if title.traits & Trait.DEFAULT and not title.traits & Trait.OTHER:
            above = {word[:_COMPARED_LETTERS] for word in of_code[parent][0].words}
            if {word[:_COMPARED_LETTERS] for word in title.words if word not in title.vague} <= above:
                defaults[parent] = min(code, defaults.get(parent, code), key=specificity)
    return defaults


def read_synonyms(path: Path, hierarchy: Hierarchy) -> dict[str, list[str]]:
    """The synonyms of each code, from a user's table."""
    synonyms: dict[str, list[str]] = defaultdict(list)
    for synonym in read_synonym_table(path, hierarchy, allows_empty=True):
        for code in synonym.codes:
            synonyms[code].append(synonym.phrase)
    return synonyms
