"""Forms of one medical word: stenosis and stenoses, haemorrhage and hemorrhage, hypertension and hipertensión."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

from hicu.text.languages import language_of
from hicu.text.tokens import fold, stemmer

_CONVENTIONS = [
    (re.compile(pattern), plain)
    for pattern, plain in [
        ("ph", "f"),
        ("(?<=[ctr])h|^h", ""),
        ("y", "i"),
        ("k|qu", "c"),
        ("z", "s"),
        ("xs", "x"),
        ("[ao]e", "e"),
        ("our", "or"),
        ("^p(?=[nst])|^e(?=s[cfpt])", ""),
        ("ct?ion", "tion"),
        (r"([a-z])\1", r"\1"),
    ]
]


@cache
def uninflector(language: str) -> Callable[[str], str]:
    """A function that folds a word and drops its inflection alone. A stemmer would make hepatitis of hepatic."""
    if not (endings := language_of(language).endings):
        return stemmer(language)
    pattern = re.compile(rf"(?<=\w{{4}})(?:{endings})$|(?<=\w\w[^\Ws])s$")
    return lru_cache(maxsize=200_000)(lambda word: pattern.sub("", fold(word)))


@lru_cache(maxsize=200_000)
def skeleton(word: str) -> str:
    """One spelling for the Greek and Latin letters that languages and countries write differently."""
    word = fold(word)
    for pattern, plain in _CONVENTIONS if len(word) > 3 else ():
        word = pattern.sub(plain, word)
    return word or "h"


_BRITISH = {
    "haem(?!ophilus)": "hem",
    "aemi": "emi",
    "oedem": "edem",
    "oesoph": "esoph",
    "^oestr": "estr",
    "paed": "ped",
    "rrhoe": "rrhe",
    "pnoe": "pne",
    "aesthe": "esthe",
    "^aetio": "etio",
    "gynaec": "gynec",
    "^faec": "fec",
    "caec(?=[aou])": "cec",
    "^foet": "fet",
    "^coeli": "celi",
    "coele": "cele",
    "amoeb": "ameb",
    "naev": "nev",
    "leuco": "leuko",
    "sulph": "sulf",
    "tumour": "tumor",
    "^labour": "labor",
    "colour": "color",
    "behaviour": "behavior",
    "odour": "odor",
    "goitre": "goiter",
    "^fibre": "fiber",
    "alised$": "alized",
    "isation": "ization",
}
_ANY_BRITISH = re.compile("|".join(f"({pattern})" for pattern in _BRITISH))
_MAY_BE_BRITISH = re.compile("ae|oe|our|leuc|sulph|[bt]re|is[ae]")  # quicker, and part of every pattern above
_AMERICAN = list(_BRITISH.values())


def american(folded: str) -> str:
    """The US spelling of a folded English word."""
    if not _MAY_BE_BRITISH.search(folded):
        return folded
    return _ANY_BRITISH.sub(lambda match: _AMERICAN[(match.lastindex or 1) - 1], folded)
