"""Turn a title or synonym into the words that a text must have.

Bracketed words are optional, and so are the words of a classification that no clinician writes ("unspecified",
"without complications").
"""

import re
from enum import IntFlag
from functools import cache
from typing import NamedTuple

from hicu.text.abbreviations import definitions
from hicu.text.languages import language_of
from hicu.text.numerals import arabic
from hicu.text.spelling import american
from hicu.text.tokens import WORD, fold

_BRACKETS = re.compile(r"(?<!\w)\([^()]*\)|\[[^\[\]]*\]|(?<=\w)\(e?s\)")


class Trait(IntFlag):
    TITLE = 1
    LEARNT = 2  # from the corpus, and not in the terminology
    DEFAULT = 4  # the code to use when the text says no more
    OTHER = 8  # a residual class
    DENIAL = 16  # the term itself is a denial, so a denied mention is a true one
    FAMILY = 32  # likewise, the term is about family history
    INHERITED = 64  # a heading's term, passed to its default child
    LOOSE = 128  # one alternative of a longer term, or a term without the clause that narrows it


class Wording(NamedTuple):
    words: tuple[str, ...]  # folded, except that an acronym stays in capitals
    traits: int
    text: str = ""
    vague: tuple[str, ...] = ()  # those of the words that only say what is unspecified: "eye" in "unspecified eye"


def is_acronym(word: str) -> bool:
    return 2 <= len(word) <= 6 and word.isupper() and word.isalpha()


class Phrasing:
    """The rules for one language. English ones apply too: a terminology is often in English when its notes are not."""

    def __init__(self, language: str) -> None:
        known = list(dict.fromkeys([language_of("english"), language_of(language)]))
        self.fillers = frozenset().union(*(one.fillers for one in known))
        self.unspecified, self.other, self.excluding, self.either, self.of = (
            re.compile("|".join(getattr(one, name) for one in known))
            for name in ("unspecified", "other", "excluding", "either", "of")
        )
        self.denial, self.family = (
            re.compile(
                rf"\b(?:{'|'.join(cue for one in known for role in roles for cue in sorted(getattr(one, role)))})\b"
            )
            for roles in (("denies_next", "denies_previous"), ("family",))
        )
        self._is_english = language == "english"
        self._clause = cache(self._read_clause)

    def wordings(self, term: str) -> list[Wording]:
        """Without its bracketed words, with them, with any abbreviation that it defines, and each alternative."""
        forms = [term]
        if "(" in term or "[" in term:
            bare = _BRACKETS.sub(" ", term)
            forms = [bare, term, *(bare.replace(long, short) for short, long in definitions(term).items())]
        found = [self._read(form.strip()) for form in forms]
        found += [w._replace(traits=w.traits | Trait.LOOSE) for w in map(self._read, self._alternatives(forms[0]))]
        return [wording for wording in found if wording.words]

    def _alternatives(self, term: str) -> list[str]:
        """ "Disorder of kidney and ureter" gives "Disorder of kidney" and "Disorder of ureter"."""
        first, comma, rest = term.partition(", ")
        if len(sides := self.either.split(first.lower())) != 2 or self.excluding.search(first):
            return []
        marks = " ".join(match[0] for pattern in (self.other, self.unspecified) for match in pattern.finditer(sides[0]))
        left, right = self.other.sub("", self.unspecified.sub("", sides[0])).strip(), sides[1].strip()
        if heads := list(self.of.finditer(left)):
            forms = [left, left[: heads[-1].end()] + right]
        elif tail := self.of.search(right):
            forms = [left + right[tail.start() :], right]
        elif " " not in right.strip():
            forms = [left, f"{left.rpartition(' ')[0]} {right}"]
        else:
            forms = [left if " " in left else f"{left} {right.partition(' ')[2]}", right]
        is_list = " " not in left and " " not in right  # otherwise one word alone has lost its sense
        return [f"{marks} {form}".strip() + comma + rest for form in forms if left and (is_list or " " in form.strip())]

    def as_written(self, phrase: str) -> Wording:
        """A phrase from a note, in which every word counts."""
        words = [word for word in WORD.findall(phrase) if is_acronym(word) or fold(word) not in self.fillers]
        return Wording(tuple(dict.fromkeys(map(fold, words))), self._context(fold(phrase)), phrase)

    def _context(self, folded: str) -> int:
        return Trait.DENIAL * bool(self.denial.search(folded)) | Trait.FAMILY * bool(self.family.search(folded))

    def _read(self, form: str) -> Wording:
        shouted = form.isupper() and (len(form) > 6 or " " in form)
        words: list[str] = []
        vague: list[str] = []
        traits = 0
        for place, clause in enumerate((form.lower() if shouted else form).split(", ")):
            part = self._clause(clause, place == 0)
            words += part.words
            vague += part.vague
            traits |= part.traits
        return Wording(tuple(dict.fromkeys(words)), traits, form, tuple(vague)) if words else self.as_written(form)

    def _read_clause(self, clause: str, is_first: bool) -> Wording:
        text, defaults = self.unspecified.subn(" ", fold(clause))
        vague = text.split() if not is_first and self.unspecified.match(fold(clause)) else []
        traits = Trait.DEFAULT * bool(defaults)
        excluding = self.excluding.search(self.other.sub(lambda match: " " * len(match[0]), text))
        if excluding and (excluding.start() or not is_first):
            text, traits = text[: excluding.start()], traits or Trait.DEFAULT | Trait.LOOSE
        text, others = self.other.subn(" ", text)
        acronyms = {word.lower(): word for word in WORD.findall(clause) if is_acronym(word)}
        written = WORD.findall(text)
        if self._is_english:  # as a note's words are read
            written = [arabic(american(word), before) for before, word in zip(["", *written], written, strict=False)]
        words = tuple(acronyms.get(word, word) for word in written if word in acronyms or word not in self.fillers)
        traits |= Trait.OTHER * bool(others) | self._context(text)
        return Wording(words, int(traits), clause, () if self.of.search(f" {' '.join(vague)} ") else tuple(vague[:2]))
