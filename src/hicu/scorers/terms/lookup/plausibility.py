"""Candidates whose words are all there, but which the phrase shows to be wrong."""

import re
from collections.abc import Callable

from hicu.scorers.terms.lookup.candidate import Candidate
from hicu.scorers.terms.lookup.phrases import Joint, Phrase, positions
from hicu.scorers.terms.related import plain_words, word_set

_METASTATIC = frozenset(plain_words("metastasis metastatic"))
_OF_UNKNOWN_BEHAVIOUR = ("D48", "D49")
_LOOK_ALIKES = {"test": "testi[sc]|testes", "call": "callus"}  # alike without endings
_AFTER_TREATMENT = "Z09"  # it needs more than "follow up", which most visits are
_COUNSELLING = "Z71"
_OF_SOME_CANCER = ("Z80.9", "Z85.9")  # with a site, the finding is that cancer, and the guidelines give its history
_ARTERIAL_CLOTS = "I74"
_PNEUMONIA, _ARTERY, _ARTHRITIS = plain_words("pneumonia artery arthritis")

_CAUSE = re.compile(
    r" (?:due|from|by|after|following|caus\w+|because|secondary|\w*related|attribut\w+|setting|since)\b"
)
_UNRELATED = re.compile(r" (?:unrelated|not (?:related|due|secondary|caused|attributable))\b")
_PRESUMING = ("I11", "I12", "I13", "I15", "E10", "E11")


def rightly_linked(candidates: list[Candidate], phrase: Phrase, statement: Callable[[], str]) -> list[Candidate]:
    """ "With" is not "due to", and no link is presumed where the statement denies one (I.A.15)."""

    def is_refuted(candidate: Candidate) -> bool:
        joints = phrase.joints_within(candidate.tokens)
        if candidate.is_causal and Joint.LINK in joints and not _CAUSE.search(statement()):
            return True
        return bool(joints and candidate.code.startswith(_PRESUMING) and _UNRELATED.search(statement()))

    return [one for one in candidates if not (one.is_causal or one.code.startswith(_PRESUMING)) or not is_refuted(one)]


def plausible(candidates: list[Candidate], phrase: Phrase) -> list[Candidate]:
    if _PNEUMONIA in phrase.places and not any(token.form.removesuffix("s") == "pneumonia" for token in phrase.senses):
        is_organism = any(token.form == "pneumoniae" for token in phrase.senses)  # Klebsiella's, or Streptococcus's
        candidates = [candidate for candidate in candidates if not (is_organism and candidate.code.startswith("J1"))]
    if not phrase.places.keys().isdisjoint(_LOOK_ALIKES):
        candidates = [candidate for candidate in candidates if not _rests_on_a_look_alike(candidate, phrase)]
    candidates = [
        one
        for one in candidates
        if (one.code != _AFTER_TREATMENT or one.tokens.bit_count() > 2)
        and (one.code not in _OF_SOME_CANCER or _is_all_that_is_said(one, phrase))
        and (one.tokens & ~phrase.ordinary or not _is_small_talk(one, phrase))
    ]
    if "vein" in phrase.places:
        candidates = [one for one in candidates if not _is_in_the_wrong_vessel(one, phrase)]
    if _ARTHRITIS in phrase.places:
        candidates = _of_the_stated_arthritis(candidates, phrase)
    return _of_one_behaviour(candidates, phrase)


def _is_in_the_wrong_vessel(candidate: Candidate, phrase: Phrase) -> bool:
    """The index takes a clot in a limb to be in an artery."""
    if not candidate.code.startswith(_ARTERIAL_CLOTS):
        return False
    words = phrase.words(phrase.segments_of(candidate.head))
    return "vein" in words and _ARTERY not in words


def _of_the_stated_arthritis(candidates: list[Candidate], phrase: Phrase) -> list[Candidate]:
    """An arthritis is osteoarthritis only if it is of no stated kind, however well the joint fits."""
    arthritis = phrase.having(frozenset({_ARTHRITIS}))
    of_a_kind = 0
    for one in candidates:
        if "M00" <= one.code < "M13" and not one.gaps and one.tokens & ~arthritis & ~phrase.having(word_set("site")):
            of_a_kind |= one.tokens & arthritis
    return [one for one in candidates if not ("M15" <= one.code < "M20" and one.tokens & of_a_kind)]


def _is_small_talk(candidate: Candidate, phrase: Phrase) -> bool:
    """Words that name nothing alone name nothing together: "good condition", "physical examination"."""
    if candidate.code.startswith(_COUNSELLING):
        return False
    return all(phrase.senses[position].is_nameless for position in positions(candidate.tokens))


def _is_all_that_is_said(candidate: Candidate, phrase: Phrase) -> bool:
    return not phrase.segments_of(candidate.tokens) & ~candidate.covered & ~phrase.modifiers & ~phrase.cues


def _rests_on_a_look_alike(candidate: Candidate, phrase: Phrase) -> bool:
    wording = candidate.wording.lower()
    written = (phrase.senses[position].form.removesuffix("s") for position in positions(candidate.tokens))
    return any(word in _LOOK_ALIKES and re.search(_LOOK_ALIKES[word], wording) for word in written)


def _of_one_behaviour(candidates: list[Candidate], phrase: Phrase) -> list[Candidate]:
    """A cancer is no tumour of unknown behaviour, and "metastatic lung cancer" is a primary and a metastasis."""
    if "malignant" not in phrase.places and phrase.places.keys().isdisjoint(_METASTATIC):
        return candidates
    metastatic = phrase.having(_METASTATIC)
    malignant = phrase.having(frozenset({"malignant"})) & ~metastatic
    return [
        candidate
        for candidate in candidates
        if not (
            candidate.code.startswith(_OF_UNKNOWN_BEHAVIOUR)
            and phrase.segments_of(candidate.tokens) & (malignant | metastatic)
        )
        and not (candidate.covered & metastatic and candidate.covered & malignant)
    ]
