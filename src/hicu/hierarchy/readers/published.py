"""What the readers of ICD share: finding the built-in files, and titling headings that have no title."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

from hicu.errors import HicuError
from hicu.hierarchy.system import Node

_WORD = re.compile(r"[^\s,;()\[\]]+")
_JOINERS = {"of", "and", "or", "with", "without", "to", "in", "from", "by", "due", "on", "into", "using"}
_LOOSE_ENDS = _JOINERS | {"approach", "the", "other", "unspecified"}


def package_file(package: str, name: str) -> Path:
    """A data file of a dependency, found without importing it: importing would load all of its tables."""
    spec = find_spec(package)
    path = Path(spec.origin).parent / name if spec and spec.origin else None
    if path is None or not path.is_file():
        raise HicuError(f"The package {package} lacks {name}. Install hicu again to get the version that it needs.")
    return path


def with_heading_titles(nodes: Iterable[Node], agreement: float) -> list[Node]:
    """Title each untitled heading with the words that this share of its children have, or else as its parent.

    Parents must come before their children.
    """
    listed = list(nodes)
    titles = {node.code: node.title for node in listed}
    beneath: dict[str, list[str]] = defaultdict(list)
    for node in reversed(listed):
        titles[node.code] = node.title or _shared_words(beneath[node.code], agreement)
        if node.parents:
            beneath[node.parents[0]].append(titles[node.code])
    for node in listed:
        titles[node.code] = titles[node.code] or (titles[node.parents[0]] if node.parents else "")
    return [node if node.title else node._replace(title=titles[node.code]) for node in listed]


def _shared_words(titles: list[str], agreement: float) -> str:
    """The shared words of one title's first clause, and those of its other clauses that are shared whole."""
    if len(titles) <= 1:
        return "".join(titles)
    least = agreement * len(titles)
    clauses_of_titles = [title.split(", ") for title in titles]
    keys_of_titles = list(map(_keys, titles))
    word_counts = Counter(chain.from_iterable(keys_of_titles))
    clause_counts = Counter(clause for clauses in clauses_of_titles for clause in set(clauses[1:]))
    candidates = []
    for (first, *later), keys in zip(clauses_of_titles, keys_of_titles, strict=True):
        words = zip(_WORD.findall(first), keys, strict=False)
        start = _tidied([word for word, key in words if word_counts[key] >= least])
        shared_clauses = (clause for clause in later if clause_counts[clause] >= least and _tidied(clause.split()))
        candidates.append(start and ", ".join([start, *shared_clauses]))
    title = max(candidates, key=lambda candidate: len(candidate.split()))
    return title[:1].upper() + title[1:]


def _keys(title: str) -> list[str]:
    """For each word. A word's second use has another key than its first."""
    keys: dict[str, None] = {}
    for word in _WORD.findall(title.lower()):
        while word in keys:
            word += " again"
        keys[word] = None
    return list(keys)


def _tidied(words: list[str]) -> str:
    """Without the small words that joined those left out."""
    tidy: list[str] = []
    for word in words:
        if word.lower() not in _JOINERS:
            tidy.append(word)
        elif tidy:
            follows_joiner = tidy[-1].lower() in _JOINERS and tidy[-1].lower() != "due"
            tidy[len(tidy) - follows_joiner :] = [word]
    while tidy and tidy[-1].lower() in _LOOSE_ENDS:
        tidy.pop()
    return " ".join(tidy)
