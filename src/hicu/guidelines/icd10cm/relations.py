"""What the tabular list's notes mean for two codes. The rules and the audit share these, so they cannot disagree."""

from collections.abc import Collection, Iterator

from hicu.guidelines.icd10cm.code_sets import code_set
from hicu.guidelines.icd10cm.tabular import Tabular

EXTERNAL_CAUSES = code_set("V00-Y99")
SYMPTOMS = code_set("R00-R99")
_DISEASES = code_set("A00-B94, B99-Q99, S00-U99")
_INFECTIONS = code_set("A00-B99, G00-G08, I33, J00-J22, J85, J86, K35, K57, K61, K65, K80-K83, L00-L08, M00, M86, U07")
# Their notes give a few examples, and almost any disease, or any infection, can cause them.
_OTHER_CAUSES = ((code_set("D63.8, G94, G99, N52.1"), _DISEASES), (code_set("R65.2"), _INFECTIONS))


def exclusions(codes: Collection[str], tabular: Tabular) -> Iterator[tuple[str, str]]:
    """Each code, with another that one of its Excludes1 notes names (I.A.12.a)."""
    for code in codes:
        entry = tabular[code]
        for other in entry.excludes1.codes.among(codes):
            # A note at a heading may name a range that holds the code itself, and another note may ask for the pair.
            is_apart = any(other in note.codes and code not in note.codes for note in entry.excludes1.notes)
            if is_apart and not entry.allows(other) and not tabular[other].allows(code):
                yield code, other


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
