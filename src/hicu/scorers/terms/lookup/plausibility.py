"""Candidates whose words are all there, but which the phrase shows to be wrong."""

from hicu.scorers.terms.lookup.paths import Candidate
from hicu.scorers.terms.lookup.phrases import Phrase
from hicu.scorers.terms.related import plain_words

_METASTATIC = frozenset(plain_words("metastasis metastatic"))
_OF_UNKNOWN_BEHAVIOUR = ("D48", "D49")
(_PNEUMONIA,) = plain_words("pneumonia")


def plausible(candidates: list[Candidate], phrase: Phrase) -> list[Candidate]:
    if _PNEUMONIA in phrase.places and not any(token.form.removesuffix("s") == "pneumonia" for token in phrase.senses):
        is_organism = any(token.form == "pneumoniae" for token in phrase.senses)  # Klebsiella's, or Streptococcus's
        candidates = [candidate for candidate in candidates if not (is_organism and candidate.code.startswith("J1"))]
    return _of_one_behaviour(candidates, phrase)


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
