"""Candidates compete for a phrase's words: the one that accounts for most wins, and a word names one finding."""

from collections.abc import Sequence
from operator import attrgetter

from hicu.scorers.terms.lookup.candidate import Candidate
from hicu.scorers.terms.lookup.entries import Entry
from hicu.scorers.terms.lookup.phrases import Joint, Phrase, stretch
from hicu.scorers.terms.related import plain_words, word_set

# A combination code leaves these conditions their own code as well, to give a stage, a type, a site or a cause.
_ALSO_CODED = ("C", "G20", "G30", "I50", "J44", "J45", "L97", "L98.4", "N13.8", "N18", "R33", "R35", "R39.1", "U07")
# What two findings joined by "and" can have a site in common: "knee pain and swelling".
_SHARE_A_SITE = ("R", "S", "T2", "M25", "M79", "M62", "L0")
_COMBINING = ("I11", "I12", "I13", "E10", "E11")  # whatever the wording, all but the main term is a second condition
_FIRST_CONDITIONS = frozenset(plain_words("diabetes hypertension"))
_OF_NO_SITE = ("A49", "B34", "B95", "B96", "B97")
_ORGANISMS = ("A", "B")
_METASTASES = ("C77", "C78", "C79")
_METASTASIS = frozenset(plain_words("metastasis"))
_LIST_LENGTH = 3
_FAR_APART = 3  # tokens
_COORDINATED_REACH = 4  # tokens


def winners(candidates: Sequence[Candidate], phrase: Phrase) -> list[Candidate]:
    """Best first."""
    ranked = sorted(candidates, key=attrgetter("merit"), reverse=True)
    crossing = {one for one in ranked if phrase.spans_a_joint(one.tokens)} if phrase.joined else ()
    local = _greedy([one for one in ranked if one not in crossing], phrase)
    barred = {one for one in crossing if not (_is_a_listed_metastasis(one, phrase) or _may_cross(one, local, phrase))}
    return local if len(barred) == len(crossing) else _greedy([one for one in ranked if one not in barred], phrase)


def _greedy(ranked: Sequence[Candidate], phrase: Phrase) -> list[Candidate]:
    chosen: list[Candidate] = []
    taken = linked = linkable = 0
    for candidate in ranked:
        wanted = candidate.tokens & ~candidate.shared & ~(candidate.linked & linkable)
        is_second_condition = not wanted & taken & ~linked and candidate.code.startswith(_ALSO_CODED)
        is_free = wanted & ~taken if candidate.shared else not wanted & taken
        if is_free or is_second_condition:
            chosen.append(candidate)
            taken |= candidate.covered & ~candidate.shared
            linkable |= candidate.covered if candidate.code.startswith(_ALSO_CODED) and not candidate.linked else 0
            combines = candidate.code.startswith(_COMBINING)
            linked = linked & ~wanted | (_second_condition(candidate, phrase) if combines else candidate.linked)
    return chosen


def _second_condition(candidate: Candidate, phrase: Phrase) -> int:
    """The tokens of a combination that do not name its diabetes or hypertension."""
    return candidate.covered & ~(phrase.having(_FIRST_CONDITIONS) or candidate.head)


def _is_a_listed_metastasis(candidate: Candidate, phrase: Phrase) -> bool:
    """Each site of "metastases to liver, lung and bone" shares the first word, however long the list."""
    if not candidate.code.startswith(_METASTASES) or not candidate.head & phrase.having(_METASTASIS):
        return False
    site = candidate.tokens & ~candidate.head
    if not site or site & phrase.segments_of(candidate.head) or _leaves_words_out(candidate, phrase):
        return False
    if Joint.LINK in phrase.joints_within(candidate.tokens):
        return False
    candidate.shared = candidate.head
    candidate.gaps = 0
    return True


def _may_cross(candidate: Candidate, local: Sequence[Candidate], phrase: Phrase) -> bool:
    """Whether a candidate may take words from several segments, given what each segment names by itself."""
    joints = phrase.joints_within(candidate.tokens)
    rivals = [other for other in local if other.tokens & candidate.tokens]
    broken = [other for other in rivals if other.tokens & ~candidate.covered]
    if len(broken) == 1 and _shares_with(candidate, broken[0], phrase):
        candidate.shared = candidate.tokens & broken[0].covered
        candidate.gaps = 0  # what stands between its words is the neighbour's
        return True
    if candidate.gaps >= _FAR_APART and Joint.LINK not in joints:  # items of a list: the guidelines may combine them
        return False
    is_parted = Joint.AND in joints or (Joint.LINK not in joints and _leaves_words_out(candidate, phrase))
    if is_parted and not candidate.linked and not _names_both(candidate):
        return False
    if broken and candidate.code.startswith(_OF_NO_SITE):  # "urinary infection due to Klebsiella" has a site
        return False
    has_second_condition = any(other.tokens & candidate.linked for other in rivals)
    if Joint.AND in joints and candidate.linked and not has_second_condition and _leaves_words_out(candidate, phrase):
        return False
    if len(rivals) > 1 and any(other.tokens & candidate.head for other in broken):
        return False
    is_list = Joint.AND in joints or (Joint.LINK not in joints and len(local) >= _LIST_LENGTH)
    for other in rivals:
        if other.tokens & candidate.head:
            continue
        is_linked = bool((other.tokens if other.code.startswith(_ALSO_CODED) else other.head) & candidate.linked)
        if candidate.is_causal and Joint.LINK not in joints and not other.code.startswith(_ORGANISMS):
            return False
        if other in broken:
            if not is_linked or (Joint.LINK not in joints and not other.code.startswith(_ALSO_CODED)):
                return False
        elif is_list and not is_linked and not other.inexact and not _names_both(candidate):
            return False
    return True


def _leaves_words_out(candidate: Candidate, phrase: Phrase) -> bool:
    """Whether it takes only a part of another segment. "Sinusitis, acute, maxillary" takes each whole."""
    others = phrase.segments_of(candidate.tokens) & ~phrase.segments_of(candidate.head)
    return bool(others & ~candidate.covered & ~phrase.modifiers & ~phrase.cues)


def _names_both(candidate: Candidate) -> bool:
    """Its own wording joins two things, as "Nausea with vomiting" and "Hand, foot and mouth disease" do."""
    if candidate.code.startswith("S") and not isinstance(candidate.source, Entry):
        return " with " in candidate.wording  # in "Contusion of wrist and hand", "and" is "or" (I.A.14)
    return " and " in candidate.wording or " with " in candidate.wording


def _shares_with(candidate: Candidate, neighbour: Candidate, phrase: Phrase) -> bool:
    """Whether the two are joined by "and" and have the rest in common: "pain in the hip and knee"."""
    shared = candidate.tokens & neighbour.covered
    differing = candidate.tokens & ~shared
    replaced = neighbour.tokens & ~shared
    if not differing or candidate.linked or candidate.code == neighbour.code:
        return False
    both = differing | replaced
    joints = phrase.joints_within(both)
    is_joined = bool(joints) and Joint.LINK not in joints and Joint.AND in phrase.joints
    between = stretch(both) & ~both
    if not is_joined or between & shared or between.bit_count() > _COORDINATED_REACH:
        return False
    is_site = not shared & ~(phrase.having(word_set("site")) | phrase.modifiers)
    return candidate.code.startswith(_SHARE_A_SITE) if is_site else bool(shared & (candidate.head | neighbour.head))
