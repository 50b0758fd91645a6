"""What reading a note gives: its words, statements and sections, and the context of each word."""

from dataclasses import dataclass
from enum import IntEnum, IntFlag
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hicu.text.tokens import Span


class Section(IntEnum):
    """The kind of a part of a note. Models store these numbers, so new kinds go at the end."""

    NONE = 0  # before any heading, or in a text that has none
    PRINCIPAL_DIAGNOSIS = 1
    ASSESSMENT = 2  # also impression, diagnoses, and "assessment and plan"
    PLAN = 3
    CHIEF_COMPLAINT = 4  # also the reason for the visit, and the admitting diagnosis
    PRESENT_ILLNESS = 5
    HOSPITAL_COURSE = 6  # also the course in the emergency department, and medical decision making
    PAST_HISTORY = 7
    SURGICAL_HISTORY = 8
    FAMILY_HISTORY = 9
    SOCIAL_HISTORY = 10
    MEDICATIONS = 11
    ALLERGIES = 12
    REVIEW_OF_SYSTEMS = 13
    EXAMINATION = 14
    RESULTS = 15
    INSTRUCTIONS = 16  # also education, follow-up and disposition
    PROBLEM_LIST = 17
    DIFFERENTIAL = 18
    PROCEDURE = 19
    ADMINISTRATIVE = 20  # names, places, dates and signatures


class Context(IntFlag):
    """What a note says of a word. With no flag, the finding is present, now, and the patient's."""

    PRESENT = 0
    DENIED = 1
    UNCERTAIN = 2
    HYPOTHETICAL = 4  # a risk, return advice, prevention, or what a test looks for
    PAST = 8  # "history of", which is also said of chronic diseases
    FAMILY = 16  # a blood relative's
    OTHER_PERSON = 32  # a spouse's, a friend's, a contact's or an animal's
    RESOLVED = 64
    STATUS_POST = 128  # always with PAST
    RULED_OUT = 256  # always with DENIED

    if not TYPE_CHECKING:  # arithmetic on flags is slow, and has few results
        __and__ = __rand__ = cache(IntFlag.__and__)
        __or__ = __ror__ = cache(IntFlag.__or__)
        __invert__ = cache(IntFlag.__invert__)


class Role(IntFlag):
    """What a word does in the note, apart from naming a finding."""

    FILLER = 1  # "of", "with", "due", "to"
    HEADING = 2
    CUE = 4  # "denies", "history of", "mother"
    WRITTEN_OUT = 8  # from an abbreviation, whose span it has


class Statement(NamedTuple):
    """A sentence, a list item or a line of its own: the words from `first` to `end` (excluded)."""

    first: int
    end: int
    section: Section
    item: int  # the entry of a list of problems that it belongs to, counted from 1 in each section; else 0
    is_title: bool  # it names that problem; the entry's other statements discuss it


class Scope(NamedTuple):
    """The words from `first` to `end` (excluded) have this context because of the cue."""

    first: int
    end: int
    context: int
    cue: Span


class ShortForm(NamedTuple):
    """An abbreviation as the note has it, and the words from `first` to `end` (excluded) that replace it."""

    first: int
    end: int
    written: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Reading:
    """`forms`, `folded` and every array have an entry for each word, fillers included."""

    text: str
    forms: list[str]  # as written, or as written out
    folded: list[str]  # lower case, without accents
    starts: np.ndarray  # offsets into the text
    ends: np.ndarray
    statement: np.ndarray  # a place in `statements`
    clause: np.ndarray  # rises with each statement, comma, colon, bracket and dash
    section: np.ndarray
    context: np.ndarray
    role: np.ndarray
    statements: list[Statement]
    short_forms: list[ShortForm]
    scopes: dict[int, list[Scope]]  # by statement

    def __len__(self) -> int:
        return len(self.forms)

    def has(self, context: Context) -> np.ndarray:
        """For each word, whether it has any of these flags."""
        return self.context & context.value != 0

    def plays(self, role: Role) -> np.ndarray:
        """For each word, whether it has any of these roles."""
        return self.role & role.value != 0

    def span(self, first: int, end: int) -> Span:
        """Where the words from `first` to `end` (excluded) stand in the text."""
        return Span(int(self.starts[first]), int(self.ends[end - 1]))

    def cue(self, word: int, context: Context) -> Span | None:
        """The cue or heading that gave a word any of these flags."""
        for scope in self.scopes.get(int(self.statement[word]), ()):
            if scope.first <= word < scope.end and scope.context & context:
                return scope.cue
        return None
