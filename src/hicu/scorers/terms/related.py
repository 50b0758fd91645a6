"""Words that stand for other words: the forms of one word, its synonyms, and what it implies.

The lists are `data/synonyms.txt` and `data/implied.txt`. Every word here is uninflected.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files

from hicu.text.spelling import uninflector

# What turns a noun into an adjective or a verb. "-itis", "-osis" and "-ism" make another thing of it, so they stay.
_DERIVATION = re.compile(r"(?<=\w{5})(?:i?al|e?ic|ar|[ei]?o|ed|ing|ion|iv|i|en[ct]|an[ct]|or|er)$")


def data_lines(name: str) -> Iterator[str]:
    """The lines of a file in `data/`, bar comments."""
    text = files("hicu.scorers.terms").joinpath("data", name).read_text("utf-8")
    return (line for line in text.splitlines() if line.strip() and not line.startswith("#"))


def plain_words(words: str) -> list[str]:
    return list(map(uninflector("english"), words.split()))


@cache
def word_set(name: str) -> frozenset[str]:
    """One of the named lists in `data/words.txt`."""
    lists = (line.split(":") for line in data_lines("words.txt"))
    return frozenset(word for label, words in lists if label == name for word in plain_words(words))


def root(word: str) -> str:
    """What "pancreatic", "obstructed" and "sclerotic" share with their nouns."""
    if word.endswith(("bular", "cular")):  # "mandibular" and "follicular" have the roots of "mandible" and "follicle"
        return word[:-4] + "l"
    if word.endswith(("bul", "cul")):  # and "acetabulum" is not to be parted from "acetabular"
        return word[:-2] + "l"
    return word[:-3] + "s" if word.endswith("otic") else _DERIVATION.sub("", word)


def by_root(words: Iterable[str]) -> dict[str, list[str]]:
    families = defaultdict(list)
    for word in words:
        families[root(word)].append(word)
    return families


@cache
def synonyms() -> dict[str, set[str]]:
    """For each word, those that mean the same."""
    same: dict[str, set[str]] = defaultdict(set)
    for line in data_lines("synonyms.txt"):
        for group in map(plain_words, line.split(";")):
            for word in group:
                same[word].update(other for other in group if other != word)
    return dict(same)


@cache
def implications() -> dict[str, set[str]]:
    """For each word, the broader words that are true wherever it is: the sigmoid is in the large intestine."""
    implied: dict[str, set[str]] = defaultdict(set)
    for line in data_lines("implied.txt"):
        narrow, broad = line.split(">")
        for word in plain_words(narrow):
            implied[word].update(plain_words(broad))
    return dict(implied)


def listed_forms() -> set[str]:
    """Every word of the lists, as written."""
    lines = [line for name in ("synonyms.txt", "implied.txt", "words.txt") for line in data_lines(name)]
    return set(re.findall("[a-z]+", " ".join(lines)))


@cache
def false_friends() -> frozenset[str]:
    """Words that only look like a form of another: "patent" of "pater", "organic" of "organ"."""
    return word_set("underived")
