"""The marks that coders write around an ICD-10 code, which are no part of it."""

import re

# A dagger (or + for one) marks a cause and an asterisk its manifestation. German coders mark an added code with !.
_MARKED = re.compile(r"[†+*!]? ?([A-Z]\d\d\.?[\dA-Z]{0,4}) ?[†‡+*!]?", re.IGNORECASE)
# The NHS fills the fourth place of an undivided category with X.
_PADDED = re.compile(r"([A-Z]\d\d)\.?X", re.IGNORECASE)


def unmarked(spelling: str) -> str:
    """`A17.0†` is `A17.0`, and `I10X` is `I10`. One mark goes at a time, since a table may list `I10X` as it is."""
    for pattern in (_PADDED, _MARKED):
        if match := pattern.fullmatch(spelling):
            return match[1]
    return spelling
