"""What is reportable: what the clinician assessed or treated (Official Guidelines III and IV.G to IV.J).

A finding's score is its fit, times its prominence, times the weight of its context. The figures were chosen on dev
notes, around a threshold of 0.45.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from hicu.scorers.terms.related import data_lines
from hicu.scorers.terms.tokens import Tokens
from hicu.text.reading import Context, Reading, Section, Statement

NOT_MEANT = 0.1  # a finding that is denied or a relative's: it stays in the ranking, far below any threshold
REPORTABLE = 0.55  # the least prominence at which a well-fitting finding is in the answer

# A statement is a diagnosis, and not talk about one, if it is short and findings account for most of its words.
_TERSE_WORDS = 8
_TERSE_SHARE = 0.5
_SUBJECTS = frozenset(["he", "she", "his", "her", "they", "patient", "i", "we", "is", "was", "were", "has"])
_LONGEST_TITLE = 14  # words
_BULLET_BENEATH = re.compile(r"[.) ]{0,3}\r?\n[ \t]{0,8}[-•*] ")
_TITLE_SHARE = 0.5  # for the title of a problem in a plan or a hospital course

_DIAGNOSES = frozenset({Section.PRINCIPAL_DIAGNOSIS, Section.ASSESSMENT})
_DISCUSSION = _DIAGNOSES | {Section.PLAN, Section.HOSPITAL_COURSE}
_NARRATIVE = frozenset({Section.NONE, Section.CHIEF_COMPLAINT, Section.PRESENT_ILLNESS, Section.PROBLEM_LIST})
_OBSERVED = frozenset({Section.RESULTS, Section.EXAMINATION, Section.PROCEDURE, Section.REVIEW_OF_SYSTEMS})
_BACKGROUND = frozenset(
    {Section.PAST_HISTORY, Section.SURGICAL_HISTORY, Section.SOCIAL_HISTORY, Section.FAMILY_HISTORY}
)
_OF_A_VISIT = frozenset(
    {Section.CHIEF_COMPLAINT, Section.PRESENT_ILLNESS, Section.REVIEW_OF_SYSTEMS, Section.EXAMINATION}
)
TALK = _OBSERVED | {
    Section.PRESENT_ILLNESS,
    Section.ASSESSMENT,
    Section.PLAN,
    Section.INSTRUCTIONS,
    Section.MEDICATIONS,
}

_NOT_ASSERTED = {Context.HYPOTHETICAL: 0.15, Context.UNCERTAIN: 0.35}
_OVER = 0.35  # past or resolved
_CHRONIC = tuple(prefix for line in data_lines("chronic.txt") for prefix in line.split())


class Rank(NamedTuple):
    """A kind of place in a note. It leads if no higher kind has a finding that is present."""

    order: int
    leading: float
    otherwise: float


LISTED = Rank(0, 1.0, 1.0)
DISCUSSED = Rank(1, 0.9, 0.42)
_TOLD = Rank(2, 1.0, 0.38)
_BESIDE_THE_TOLD = Rank(2, 0.8, 0.33)
SEEN = Rank(3, 0.8, 0.3)
_ELSEWHERE = Rank(4, 0.6, 0.2)


def rank(reading: Reading, number: int, explained: float) -> Rank:
    """Of a statement. `explained` is the share of its words that name findings."""
    statement = reading.statements[number]
    section = statement.section
    is_terse = explained >= _TERSE_SHARE and statement.end - statement.first <= _TERSE_WORDS
    is_terse = is_terse and _SUBJECTS.isdisjoint(reading.folded[statement.first : statement.end])
    if section in _DIAGNOSES:
        is_listed = statement.is_title or is_terse or section == Section.PRINCIPAL_DIAGNOSIS
        return LISTED if is_listed or _heads_bullets(reading, statement) else DISCUSSED
    if section in _DISCUSSION:
        if statement.is_title and explained >= _TITLE_SHARE:
            return LISTED
        return DISCUSSED if section == Section.HOSPITAL_COURSE else SEEN
    if section in _NARRATIVE:
        return _TOLD
    if section in _BACKGROUND:
        return _BESIDE_THE_TOLD
    return SEEN if section in _OBSERVED else _ELSEWHERE


def _heads_bullets(reading: Reading, statement: Statement) -> bool:
    """A line of its own with bullets right beneath it is a problem's title, even if it is worded as a sentence."""
    if not 0 < statement.end - statement.first <= _LONGEST_TITLE:
        return False
    start, end = reading.span(statement.first, statement.end)
    return reading.text[start - 1 : start] == "\n" and bool(_BULLET_BENEATH.match(reading.text, end))


def may_list_a_diagnosis(statement: Statement) -> bool:
    is_short = statement.is_title or statement.end - statement.first <= _TERSE_WORDS
    is_short = is_short or (statement.section in _DIAGNOSES and statement.end - statement.first <= _LONGEST_TITLE)
    return statement.section == Section.PRINCIPAL_DIAGNOSIS or (statement.section in _DISCUSSION and is_short)


def prominence(place: Rank, asserted: Collection[Rank]) -> float:
    """`asserted` has the rank of each place in the note with a finding that is present."""
    return place.otherwise if any(other.order < place.order for other in asserted) else place.leading


def section_weights(tokens: Tokens) -> np.ndarray:
    """Each token's prominence, by its section alone. Only a clinical note with an assessment has any below 1."""
    texts = len(tokens.readings)

    def in_text(sections: Collection[Section]) -> np.ndarray:
        return np.bincount(tokens.text, np.isin(tokens.section, list(sections)), texts)[tokens.text] > 0

    is_clinical_note = in_text(_DIAGNOSES) & in_text(_OF_A_VISIT)
    weights = np.where(np.isin(tokens.section, list(_DISCUSSION)), 1.0, _TOLD.otherwise)
    weights *= np.where(tokens.has(Context.HYPOTHETICAL), _NOT_ASSERTED[Context.HYPOTHETICAL], 1.0)
    return np.where(is_clinical_note, weights, 1.0)


def is_chronic(code: str) -> bool:
    """Whether "history of" it means that the patient still has it."""
    return code.startswith(_CHRONIC)


class Switches(NamedTuple):
    """Whether denied findings, and those of other people, are left out."""

    negation: bool
    family_history: bool

    def weight(self, context: int, code: str, section: Section) -> float:
        """How far the note asserts a finding of this context."""
        if not context:
            return 1.0
        if self.negation and context & Context.DENIED:
            return NOT_MEANT
        if self.family_history and context & (Context.FAMILY | Context.OTHER_PERSON):
            return NOT_MEANT
        for flag, weight in _NOT_ASSERTED.items():
            if context & flag:
                return weight
        if context & Context.PAST:
            return 1.0 if is_chronic(code) and not context & Context.RESOLVED else _OVER
        return _OVER if context & Context.RESOLVED and section not in _DIAGNOSES | {Section.HOSPITAL_COURSE} else 1.0
