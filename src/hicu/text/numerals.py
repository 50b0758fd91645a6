"""One way to write the number of a type, stage or grade."""

import re

from hicu.text.languages import word_set

_NUMERALS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii", "xiii")
_ROMAN = {roman: str(number) for number, roman in enumerate(_NUMERALS, start=1)}
_SPELLED = {"one": "1", "two": "2", "three": "3", "four": "4", "five": "5", "six": "6"}
_NUMERAL = re.compile(r"([ivx]+)([abc]?)")
_NUMERALS_ALONE = word_set("ii iii vii viii xii xiii")  # the others are also words: I, IV, V, X

NUMBERED = word_set(
    "type types stage stages grade grades class phase level factor factors category zone group nerve mobitz nyha "
    "harris fort cin vin ain vain figo gold tipo estadio grado clase"
)


def may_be_numeral(folded: str) -> bool:
    return folded in _SPELLED or bool(_NUMERAL.fullmatch(folded))


def arabic(word: str, before: str = "") -> str:
    """`IIIb` is `3b`. `I`, `IV` and `two` are numbers only if the word before is one like `stage`. Else the word."""
    folded = word.lower()
    is_numbered = before.lower() in NUMBERED
    if is_numbered and folded in _SPELLED:
        return _SPELLED[folded]
    numeral = _NUMERAL.fullmatch(folded)
    if numeral and numeral[1] in _ROMAN and (is_numbered or numeral[1] in _NUMERALS_ALONE) and word != "via":
        return _ROMAN[numeral[1]] + numeral[2]
    return word
