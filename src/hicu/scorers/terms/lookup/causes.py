"""How an injury happened, through the index of external causes."""

from collections.abc import Sequence

from hicu.scorers.terms.lookup.candidate import Candidate
from hicu.scorers.terms.lookup.codebook import Codebook
from hicu.scorers.terms.lookup.elsewhere import GOOD_FIT, NOT_SO, LookedUp
from hicu.scorers.terms.lookup.matches import matches
from hicu.scorers.terms.lookup.phrases import Phrase
from hicu.scorers.terms.related import word_set
from hicu.text.reading import Reading, Section

INJURIES = ("S", "T0", "T1", "T2", "T30", "T31", "T33", "T34", "T6", "T7")
EXTERNAL_CAUSES = ("V", "W", "X", "Y")
_ACCOUNT_GAP_COST = 0.1
_OF_THE_FUTURE = (Section.PLAN, Section.INSTRUCTIONS)
_UNSTATED_CAUSE = "X58"


def add_external_cause(statements: Sequence[LookedUp], reading: Reading, codebook: Codebook) -> None:
    """How an injury happened: the best account of it, wherever the note gives it (I.C.20)."""
    stated = (match for statement in statements for match in statement.matches)
    if not any(m.stem.startswith(INJURIES) and m.fit >= GOOD_FIT and not m.phrase.context & NOT_SO for m in stated):
        return
    options = [
        (candidate, phrase, statement)
        for statement in statements
        if reading.statements[statement.number].section not in _OF_THE_FUTURE
        for phrase in statement.phrases
        if not phrase.context & NOT_SO and not word_set("mishap").isdisjoint(phrase.places)
        for candidate in codebook.external_causes.candidates(phrase)
        if names_a_mishap(candidate, phrase) and codebook.in_release(candidate.code)
    ]
    if options:
        candidate, phrase, statement = max(options, key=lambda option: _merit_of_account(*option[:2]))
        candidate.gaps = 0
        statement.matches += matches([candidate], phrase, codebook)


def _merit_of_account(candidate: Candidate, phrase: Phrase) -> float:
    """The words that tell how an injury happened may stand far apart."""
    return phrase.weight(candidate.covered) - candidate.cost - _ACCOUNT_GAP_COST * candidate.gaps


def names_a_mishap(candidate: Candidate, phrase: Phrase) -> bool:
    """The index of external causes also lists places, activities and words such as "pressure"."""
    is_named = bool(candidate.tokens & phrase.having(word_set("mishap")))
    return is_named and candidate.code < "Y62" and candidate.code != _UNSTATED_CAUSE
