"""The patient's sex and age, as a note's opening gives them."""

import re

from hicu.corpus.encounter import Sex

DAYS_IN_YEAR = 365.25
_OPENING = 1000  # characters; later ages and sexes are more often another person's
_SEX_WORDS: dict[str, Sex] = {
    **dict.fromkeys(("m", "male", "man", "gentleman", "boy", "mr", "he", "his", "him"), "male"),
    **dict.fromkeys(("f", "female", "woman", "lady", "girl", "mrs", "she", "her"), "female"),
}
_YEARS_IN = {"y": 1.0, "m": 1 / 12, "w": 7 / DAYS_IN_YEAR, "d": 1 / DAYS_IN_YEAR, "h": 1 / 24 / DAYS_IN_YEAR}
_AGE = re.compile(
    r"(?<![\d.])(\d{1,3})[- ]?(?:(year|yr|month|mo|week|wk|day|hour)s?[- ](?:old|of age)\b|(y)[./]?o(?=[mf]?\b))"
    r"|\baged?:? (\d{1,3})\b(?! ?(?:day|week|month))|\bday of life (\d\d?)\b"
    r"|(?:^|[\n:.] ?)(\d{1,3}) ?(?-i:[MF])\b",
    re.IGNORECASE,
)
_SEX_AFTER_AGE = re.compile(r"\W{0,3}(?:[a-z-]+,? ){0,3}?(male|female|man|woman|gentleman|lady|boy|girl|[mf])\b", re.I)
_SEX_ALONE = re.compile(
    r"(?:^(?:an? )?(?:elderly |young |adult )?|: ?|\b(?=\w+ patient))(male|female|man|woman|boy|girl)\b(?! partner)",
    re.I,
)
_SEX_FIELD = re.compile(r"\b(?:sex|gender): ?([mf])\b", re.IGNORECASE)
_PRONOUN = re.compile(r"\b(?:he|his|him|mr|she|her|mrs)\b", re.IGNORECASE)
_RELATIVE = re.compile(
    r"\b(?:son|daughter|mother|father|sister|brother|wife|husband|partner|aunt|uncle|grand\w+|(?:his|her|their) child"
    r"|delivered|gave birth)\b|\b(?:his|her|their|since|at|by|from|until) $",
    re.IGNORECASE,
)
_TYPICAL_AGES = {
    **dict.fromkeys(("newborn", "neonate"), 1 / DAYS_IN_YEAR),
    **dict.fromkeys(("toddler", "preschooler"), 2.0),
    **dict.fromkeys(("adolescent", "teenager"), 15.0),
    **dict.fromkeys(("elderly", "man", "woman", "gentleman", "lady"), 50.0),
}
_STAGE_OF_LIFE = re.compile(
    rf"(?<!her )(?<!his )(?<!of a )(?<!as a )(?<!as an )(?<!ed a )\b({'|'.join(_TYPICAL_AGES)})\b"
    r"(?! (?:mother|father|wife|husband))",
    re.IGNORECASE,
)
_RELATIVE_REACH = 16  # characters on either side of an age


def described_patient(text: str) -> tuple[Sex | None, float | None]:
    """The sex, and the age in years. Each is None unless the note is plain. "Toddler" gives a typical age."""
    opening = text[:_OPENING]
    for match in _AGE.finditer(opening):
        before = opening[max(match.start() - _RELATIVE_REACH, 0) : match.start()]
        after = opening[match.end() : match.end() + _RELATIVE_REACH]
        is_of_age = match[0].lower().endswith("of age") and not _RELATIVE.search(after)
        if is_of_age or not (_RELATIVE.search(before) or _RELATIVE.match(after.lstrip())):
            unit = "d" if match[5] else (match[2] or "y")[0].lower()
            age = int(match[1] or match[4] or match[5] or match[6]) * _YEARS_IN[unit]
            stated = _SEX_AFTER_AGE.match(opening, match.end() - bool(match[6]))
            return _SEX_WORDS[stated[1].lower()] if stated else _sex_without_age(opening), age
    stage = _STAGE_OF_LIFE.search(opening)
    return _sex_without_age(opening), _TYPICAL_AGES[stage[1].lower()] if stage else None


def _sex_without_age(opening: str) -> Sex | None:
    if stated := _SEX_FIELD.search(opening) or _SEX_ALONE.search(opening):
        return _SEX_WORDS[stated[1].lower()]
    sexes = {_SEX_WORDS[word.lower()] for word in _PRONOUN.findall(opening)}
    return sexes.pop() if len(sexes) == 1 and not _RELATIVE.search(opening) else None
