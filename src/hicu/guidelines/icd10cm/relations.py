"""What the tabular list's notes mean for two codes. The rules and the audit share these, so they cannot disagree."""

import re
from collections.abc import Collection, Iterator

from hicu.guidelines.icd10cm.code_sets import code_set
from hicu.guidelines.icd10cm.tabular import Tabular, TabularNote

EXTERNAL_CAUSES = code_set("V00-Y99")
SYMPTOMS = code_set("R00-R99")
COMPLAINTS = code_set("R00-R69, H57.1, H92.0, M25.5, M54.2, M54.5, M54.9, M79.1, M79.6")
# The tabular list asks for these at hundreds of codes.
ROUTINE = code_set("F10, F17, P96.81, Y90, Z16, Z57.31, Z72.0, Z77.22, Z87.891")
_DISEASES = code_set("A00-B94, B99-Q99, U07")
_INFECTIONS = code_set("A00-B99, G00-G08, I33, J00-J22, J85, J86, K35, K57, K61, K65, K80-K83, L00-L08, M00, M86, U07")
# Their notes give a few examples, and almost any disease, or any infection, can cause them.
_OTHER_CAUSES = ((code_set("D63.8, G94, G99, N52.1"), _DISEASES), (code_set("R65.2"), _INFECTIONS))
_DIABETES = code_set("E08-E13")
_ARTIFICIAL_OPENINGS = {"Z43", "Z93"}  # attention to one, and its status; the fourth character says which
_CONDITION_IN_DISEASE = re.compile(r"(.+?) \(?(?:in|due to)\b")
_LONG_WORD = re.compile(r"[a-z]{4,}")
_SIDE = re.compile(r"\b(?:right|left)\b(?! (?:ventric|heart|bundle))")


def exclusions(codes: Collection[str], tabular: Tabular) -> Iterator[tuple[str, str]]:
    """Each code, with another that one of its Excludes1 notes names (I.A.12.a)."""
    for code in codes:
        entry = tabular[code]
        for other in entry.excludes1.codes.among(codes):
            is_asked_for = entry.asks_for(other) or tabular[other].asks_for(code)
            is_allowed = any(other in note.codes and "-" not in note.place for note in entry.excludes2.notes)
            if is_asked_for or is_allowed or are_of_other_sites(code, other, tabular):
                continue
            if any(_excludes(note, code, other, tabular) for note in entry.excludes1.notes):
                yield code, other


def _excludes(note: TabularNote, code: str, other: str, tabular: Tabular) -> bool:
    if other not in note.codes or code in note.codes:  # a heading's note may name a range that holds the code itself
        return False
    # "Coma in diabetes (E08-E13)" means the codes of that range that speak of coma, and not every diabetic.
    qualified = _CONDITION_IN_DISEASE.match(note.words.lower())
    if qualified and not any(part.low for part in note.codes.ranges[other[:3]]):
        names = tabular.names(other)
        return any(word in names for word in _LONG_WORD.findall(qualified[1]))
    return True


def are_of_other_sites(code: str, other: str, tabular: Tabular) -> bool:
    if {code[:3], other[:3]} == _ARTIFICIAL_OPENINGS:
        return code[4:5] != other[4:5]
    if code in _DIABETES:  # its codes name an eye, and its notes speak of the whole patient
        return False
    sides = [set(_SIDE.findall(tabular.title(each))) for each in (code, other)]
    return all(sides) and sides[0].isdisjoint(sides[1])


def must_follow(code: str, cause: str, tabular: Tabular) -> bool:
    """Whether "code first" at one and "use additional code" at the other make them a pair (I.A.13)."""
    is_pair = cause in tabular[code].code_first.codes and code in tabular[cause].use_additional.codes
    return is_pair and code not in tabular[cause].code_first.codes


def causes_of(manifestation: str, codes: Collection[str], tabular: Tabular) -> list[str]:
    """The codes that may be its underlying disease. Those that a note names go before those that are only like them."""
    named = tabular[manifestation].code_first.codes
    others = [code for code in codes if code != manifestation and not tabular[code].is_manifestation]
    if found := [code for code in others if code in named or manifestation in tabular[code].use_additional.codes]:
        return found
    for open_ended, causes in _OTHER_CAUSES:
        if manifestation in open_ended:
            return causes.among(others)
    if not named:
        return _DISEASES.among(others)
    if len(tabular[manifestation].code_first.notes) == 1:  # one cause, and no list of examples
        return []
    sections = set(map(tabular.section, named.ranges))
    return [code for code in others if tabular.section(code[:3]) in sections]
