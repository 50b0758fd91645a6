"""Candidates whose words are all there, but which the phrase shows to be wrong."""

import re

from hicu.scorers.terms.lookup.paths import Candidate
from hicu.scorers.terms.lookup.phrases import Phrase, positions
from hicu.scorers.terms.related import plain_words

_METASTATIC = frozenset(plain_words("metastasis metastatic"))
_OF_UNKNOWN_BEHAVIOUR = ("D48", "D49")
_LOOK_ALIKES = {"test": "testi[sc]|testes", "call": "callus"}  # alike without endings
_AFTER_TREATMENT = "Z09"  # it needs more than "follow up", which most visits are
_OF_SOME_CANCER = ("Z80.9", "Z85.9")  # with a site, the finding is that cancer, and the guidelines give its history
(_PNEUMONIA,) = plain_words("pneumonia")


def plausible(candidates: list[Candidate], phrase: Phrase) -> list[Candidate]:
    if _PNEUMONIA in phrase.places and not any(token.form.removesuffix("s") == "pneumonia" for token in phrase.senses):
        is_organism = any(token.form == "pneumoniae" for token in phrase.senses)  # Klebsiella's, or Streptococcus's
        candidates = [candidate for candidate in candidates if not (is_organism and candidate.code.startswith("J1"))]
    if not phrase.places.keys().isdisjoint(_LOOK_ALIKES):
        candidates = [candidate for candidate in candidates if not _rests_on_a_look_alike(candidate, phrase)]
    candidates = [one for one in candidates if one.code != _AFTER_TREATMENT or one.tokens.bit_count() > 2]
    candidates = [one for one in candidates if one.code not in _OF_SOME_CANCER or _is_all_that_is_said(one, phrase)]
    return _of_one_behaviour(candidates, phrase)


def _is_all_that_is_said(candidate: Candidate, phrase: Phrase) -> bool:
    return not phrase.segments_of(candidate.tokens) & ~candidate.covered & ~phrase.modifiers & ~phrase.cues


def _rests_on_a_look_alike(candidate: Candidate, phrase: Phrase) -> bool:
    wording = (candidate.source if isinstance(candidate.source, str) else candidate.source.path).lower()
    written = (phrase.senses[position].form.removesuffix("s") for position in positions(candidate.tokens))
    return any(word in _LOOK_ALIKES and re.search(_LOOK_ALIKES[word], wording) for word in written)


def _of_one_behaviour(candidates: list[Candidate], phrase: Phrase) -> list[Candidate]:
    """A cancer is no tumour of unknown behaviour, and "metastatic lung cancer" is a primary and a metastasis."""
    if "malignant" not in phrase.places and not phrase.places.keys() & _METASTATIC:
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
