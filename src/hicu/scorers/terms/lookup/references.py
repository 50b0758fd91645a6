"""Where an index's "see" references lead, and what a walk can reach from an entry before it needs another word."""

from functools import cache
from typing import NamedTuple

from hicu.hierarchy.alphabetic_index import TABLE_COLUMNS
from hicu.scorers.terms.lookup.entries import Entry, IndexTree
from hicu.scorers.terms.lookup.titles import Words, essential_words, folded
from hicu.scorers.terms.related import plain_words, word_set

MOST_REFERENCES = 3  # on one path
_COLUMNS = TABLE_COLUMNS["neoplasms"]
SECONDARY = _COLUMNS.index("malignant secondary")
BEHAVIOURS = dict(zip(plain_words("situ secondary benign uncertain malignant"), (2, SECONDARY, 3, 4, 0), strict=True))


class Route(NamedTuple):
    entry: Entry
    words: Words  # those of the reference that are left to find beneath the entry
    column: int | None  # of the table of neoplasms, if it leads there
    qualifiers: frozenset[str] = frozenset()  # words that a phrase needs to take it


class Outlook(NamedTuple):
    """From an entry. It spares most walks."""

    words: frozenset[str]  # those that lead on
    may_give_a_code: bool  # with none of them


LEADS_NOWHERE = Outlook(frozenset(), False)  # as "Renal, see condition" does


class References:
    """`tree` is where references lead, and `neoplasms` the table that some of them name."""

    def __init__(self, tree: IndexTree, neoplasms: IndexTree | None) -> None:
        self._tree = tree
        self._neoplasms = neoplasms
        self.see = cache(self._route)
        self.see_also = cache(self._further_route)
        self.outlook = cache(self._outlook)

    def _route(self, reference: str) -> Route | None:
        if not (self._neoplasms and reference.startswith(("Neoplasm", "Table of Neoplasm"))):
            target = reference and self._tree.follow(reference)
            return Route(target.entry, target.words, None) if target else None
        target = self._neoplasms.follow(reference.removeprefix("Table of "))
        if target is None:
            return None
        named = plain_words(reference.lower().replace(",", " "))
        column = next((column for word, column in BEHAVIOURS.items() if word in named), _COLUMNS.index("unspecified"))
        return Route(target.entry, tuple(word for word in target.words if word not in word_set("behaviour")), column)

    def _further_route(self, reference: str) -> Route | None:
        """A gout is not chronic, nor a fracture pathological, just because the index says to look there too."""
        if reference.endswith(" elsewhere"):  # it only names the entry's manifestation code
            return None
        route = self.see(reference)
        if route is None or reference.startswith("Neoplasm"):
            return route
        return route._replace(qualifiers=word_set("qualifier").intersection(essential_words(folded(reference))))

    def _outlook(self, entry: Entry, references: int = MOST_REFERENCES) -> Outlook:
        by_first_word, wordless, passable = entry.subterms
        words = frozenset(by_first_word)
        may_give_a_code = bool(entry.printed.codes)
        for subterm in map(entry.subterm, (*wordless, *passable)):
            beneath = self.outlook(subterm, references)
            words |= beneath.words
            may_give_a_code = may_give_a_code or (beneath.may_give_a_code and subterm.title.is_default)
        for route in map(self.see, (entry.printed.see, entry.printed.see_also) if references else ()):
            if route:
                beyond = self.outlook(route.entry, references - 1)
                words = words | beyond.words if words else beyond.words
                may_give_a_code |= beyond.may_give_a_code or bool(route.words) or route.column is not None
        return Outlook(words, may_give_a_code)
