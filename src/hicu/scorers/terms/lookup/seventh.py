"""Choose a seventh character: the phase of an injury's care, or a stage or an eye (Official Guidelines I.C.19)."""

import re
from collections.abc import Set
from typing import NamedTuple

from hicu.scorers.terms.lookup.completion import TabularList
from hicu.scorers.terms.related import plain_words, word_set

_SEQUELA = re.compile(r" (?:sequelae?|late effects?|residual (?:of|from))\b")
_SUBSEQUENT = re.compile(
    r" (?:subsequent|(?:routine|well|is|normally|normal) healing|healing (?:well|nicely|normally|appropriately|as)"
    r"|(?:sutures?|staples?|cast|stitch(?:es)?) (?:removal|removed|check|change)|wound (?:re)?check|aftercare"
    r"|removal of (?:sutures|staples|cast|stitches)|callus formation)\b"
)
_SUBSEQUENT_IN_STATEMENT = re.compile(  # "status post fall" tells how it happened, and not of earlier care
    r" (?:healing|healed|follow ?up|recheck"
    r"|status post(?!(?: \w+){0,3} (?:falls?|accident|collision|crash|assault|trauma|injury|altercation)\b))\b"
)
_POOR_HEALING = {
    "nonunion": re.compile(r" (?:non ?union|un ?united)\b"),
    "malunion": re.compile(r" (?:mal ?union|mal ?united)\b"),
    "delayed": re.compile(r" (?:delayed (?:healing|union)|slow(?:ly)? (?:to heal|healing))\b"),
}
_OPEN = re.compile(r" (?:open(?! reduction)|compound|gustilo)\b")
_SEVERE_OPEN = re.compile(r" (?:type|grade|gustilo|anderson) (?:3|iii)[abc]?\b")
_UNCOMPLICATED = frozenset(plain_words("stable"))  # what an occlusion is, where the note says no more


class Course(NamedTuple):
    """What some words say of an injury's care. "" is for nothing said."""

    phase: str = ""  # "initial", "subsequent" or "sequela"
    healing: str = ""  # a key of `_POOR_HEALING`


def course(words: str, *, is_own_statement: bool) -> Course:
    """`words` are folded, each after a space. Weaker signs count only in the injury's own statement."""
    healing = next((name for name, pattern in _POOR_HEALING.items() if pattern.search(words)), "")
    if _SEQUELA.search(words):
        return Course("sequela")
    if is_own_statement and "initial" in words:
        return Course("initial")
    if healing or _SUBSEQUENT.search(words) or (is_own_statement and _SUBSEQUENT_IN_STATEMENT.search(words)):
        return Course("subsequent", healing)
    return Course()


def extended(stem: str, tabular: TabularList, *, words: Set[str], statement: str, elsewhere: Course) -> str:
    """The stem with its seventh character, if it takes one."""
    codes = tabular.extensions(stem)
    if not codes:
        return stem
    meanings = {code: tabular.nodes[code].title.removeprefix(tabular.nodes[stem].title).lower() for code in codes}
    if codes[0][-1].isdigit():
        return max(codes, key=lambda code: _stage_fit(code, stem, tabular, words))
    said = course(statement, is_own_statement=True)
    said = said if said.phase else elsewhere
    wanted = [
        said.phase or "initial",
        said.healing or "routine",
        "open" if _OPEN.search(statement) else "closed",
        "iii" if _SEVERE_OPEN.search(statement) else "type i or ii",
    ]
    return max(codes, key=lambda code: [word in meanings[code] for word in wanted])


def _stage_fit(code: str, stem: str, tabular: TabularList, words: Set[str]) -> tuple[bool, int, int, bool]:
    added = tabular.detail(code).stated - tabular.detail(stem).stated - word_set("says nothing")
    is_said = added <= words
    unsaid = added - words - _UNCOMPLICATED
    return is_said and not tabular.detail(code).is_other, len(added) * is_said, -len(unsaid), code[-1] in "09"
