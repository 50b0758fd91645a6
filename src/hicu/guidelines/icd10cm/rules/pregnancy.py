"""Pregnancy (I.C.15, I.C.21.c.11) and birth (I.C.16.a.2).

`knowledge/pregnancy.tsv` gives the code of chapter 15 for a disease in pregnancy, without its trimester.
"""

import re

from hicu.guidelines.icd10cm.coding import Coding
from hicu.guidelines.icd10cm.phrases import PAST, NoteText, Place
from hicu.guidelines.icd10cm.tables import rows_for
from hicu.text.tokens import Span

_WEEKS = re.compile(
    r"\b(?:(?:at|@|ga|ega|gestational age|gestation|pregnancy|pregnant|iup|g\dp\d+)\W{0,3}(?:of |is |about )?"
    r"(\d\d?)[- ]?(?:\+\d|\d/7|(?:\d/7 )?w(?:ee)?ks?\b|w\d?d?\b)(?! (?:ago|post|of age|old))"
    r"|(\d\d?)(?:\+\d| \d/7)?[- ]?(?:w(?:ee)?ks?|w\dd)['\u2019]? (?:(?:and )?\d days? )?"
    r"(?:of )?(?:gesta|pregn|e?ga\b))",
    re.IGNORECASE,
)
_BARE_WEEKS = re.compile(r"[,(;] ?(\d\d?)[- ]?(?:w(?:ee)?ks?|w\dd)\b(?! (?:ago|of|post|after))", re.IGNORECASE)
_GRAVIDITY = re.compile(r"\bg ?(\d\d?) ?p ?\d|\bgravida (\d\d?)|\b(primi(?:gravid|p)|first pregnancy)", re.IGNORECASE)
_LATER_PREGNANCY = re.compile(r"\b(?:multi(?:gravid|p)|(?:second|third|fourth|fifth) pregnancy)", re.IGNORECASE)
_TRIMESTERS = ("unspecified", "first", "second", "third")
_SECOND_FROM = 14  # weeks
_THIRD_FROM = 28
_PREGNANT_NOW = "O09-O48, O60.0, O98-O9A, Z33.1, Z34, Z36"
_WITH_WEEKS = "O09-O82, O98-O9A, Z33.1, Z34"  # not an abortive outcome, nor the puerperium
_DELIVERY = "O60.1, O61-O82"
_CHILD = ("boy", "girl", "twin", "infant", "baby", "singleton")
_NEWBORN_UNTIL = 0.08  # years: 28 days


def pregnancy(coding: Coding, text: NoteText) -> None:
    cues = [*text.asserted("pregnant"), *text.asserted("prenatal_visit")]
    signs = [place for place in cues if not text.context(place) & PAST]
    has_obstetric_code = bool(coding.among(f"{_PREGNANT_NOW}, {_DELIVERY}"))
    if not (signs or has_obstetric_code or text.found("gravidity")) or _is_a_newborns(coding):
        return
    weeks, weeks_span = _weeks(
        text, {sign.statement for sign in signs}.union(*map(coding.statements, coding.among("O09-O82")))
    )
    stated = next((number for number in (1, 2, 3) if _says(text, signs, _TRIMESTERS[number])), 0)
    trimester = stated if weeks is None else 1 + (weeks >= _SECOND_FROM) + (weeks >= _THIRD_FROM)
    is_pregnant = bool(
        trimester or coding.among(_PREGNANT_NOW) or any(text.words[s.first] == "pregnant" for s in signs)
    )
    if not is_pregnant or coding.patient.sex == "male" or coding.among("O00-O08, Z39"):
        return
    evidence = [weeks_span] if weeks_span else [text.span(sign) for sign in signs[:1]]
    if any(text.cues("incidental", sign.statement) for sign in signs):
        coding.add("Z33.1", "Added: the pregnancy is incidental to the visit (I.C.15.a.1).", evidence)
    else:
        _diseases_in_pregnancy(coding, trimester)
        if not coding.among("O00-O9A") and (text.asserted("prenatal_visit") or coding.among("Z34")):
            _normal_pregnancy(coding, text, trimester, evidence)
    _set_trimester(coding, trimester)
    if weeks is not None and coding.among(_WITH_WEEKS):
        code = "Z3A.01" if weeks < 8 else "Z3A.49" if weeks > 42 else f"Z3A.{weeks:02}"
        coding.add_alone(code, "Z3A", "the week of gestation (I.C.21.c.11).", evidence)


def _is_a_newborns(coding: Coding) -> bool:
    age = coding.patient.age
    if age is not None:
        return age < _NEWBORN_UNTIL
    return bool(coding.among("P00-P96, Z38")) and not coding.among("O00-O9A")


def _weeks(text: NoteText, statements: set[int]) -> tuple[int | None, Span | None]:
    """A bare number of weeks counts only in a statement of the pregnancy."""
    spans = (text.reading.span(*text.reading.statements[statement][:2]) for statement in sorted(statements))
    bare = (_BARE_WEEKS.search(text.reading.text, *span) for span in spans)
    match = _WEEKS.search(text.reading.text) or next(filter(None, bare), None)
    return (int(match[match.lastindex or 1]), Span(*match.span())) if match else (None, None)


def _says(text: NoteText, signs: list[Place], ordinal: str) -> bool:
    return any(text.words[max(sign.first - 1, 0) : sign.end] == [ordinal, "trimester"] for sign in signs)


def _diseases_in_pregnancy(coding: Coding, trimester: int) -> None:
    reason = "a disease in pregnancy takes a code of chapter 15 first (I.C.15.a.1)."
    for code in list(coding.codes):
        if (row := next(rows_for("pregnancy", code), None)) is None:
            continue
        stem = row["gives"]
        obstetric = coding.among("O00-O9A")
        covering = [other for other in obstetric if other[:3] == stem[:3] and (stem < "O98" or other.startswith(stem))]
        is_explained = any(code in coding.tabular[other].use_additional.codes for other in obstetric)
        if not covering and not is_explained:
            gives = _in_trimester(stem, trimester, coding)
            coding.add(gives, f"Added: {reason}", coding.spans(code), coding.codes[code].score)
            covering = [gives] if gives in coding.codes else []
        if covering and row["replaces"]:
            coding.drop(code, reason)


def _in_trimester(stem: str, trimester: int, coding: Coding) -> str:
    """The code beneath a stem for a trimester, where 0 is an unspecified one."""
    beneath = [stem + digit for digit in "01239" if coding.tabular.is_billable(stem + digit)]
    wanted = (f"{_TRIMESTERS[trimester]} trimester", "complicating pregnancy")
    return next((code for words in wanted for code in beneath if coding.tabular.title(code).endswith(words)), stem)


def _set_trimester(coding: Coding, trimester: int) -> None:
    for code in coding.among("O00-O9A, Z34") if trimester else ():
        if coding.tabular.title(code).endswith("unspecified trimester"):
            coding.replace(code, _in_trimester(code[:-1], trimester, coding), "the note's trimester (I.C.15.a.3).")


def _normal_pregnancy(coding: Coding, text: NoteText, trimester: int, evidence: list[Span]) -> None:
    gravidity = _GRAVIDITY.search(text.reading.text)
    if gravidity:
        kind = "0" if gravidity[3] or int(gravidity[1] or gravidity[2]) == 1 else "8"
    else:
        kind = "8" if _LATER_PREGNANCY.search(text.reading.text) else "9"
    code = f"Z34.{kind}{trimester}"
    if kind == "9" and coding.among("Z34"):
        return
    coding.add_alone(code, "Z00.0, Z34", "the routine visit of a normal pregnancy (I.C.15.b.1).", evidence)


def birth(coding: Coding, text: NoteText) -> None:
    """The stay in which a child is born: Z38 on the child's record, and Z37 on the mother's."""
    births = text.asserted("born")
    if not births or not coding.is_inpatient:
        return
    evidence = [text.span(births[0])]
    are_twins = bool(text.asserted("twins"))
    is_told_of_the_child = text.states(_CHILD, births[0].statement) and text.states(["born"], births[0].statement)
    is_the_childs = is_told_of_the_child and coding.patient.age is None and not coding.among("O00-O9A")
    if not (is_the_childs or _is_a_newborns(coding)):
        if coding.among(_DELIVERY) and not coding.among("Z37") and not text.asserted("stillborn"):
            outcome = "Z37.2" if are_twins else "Z37.0"
            coding.add_alone(outcome, "Z38", "the outcome, on the mother's record (I.C.15.b.5).", evidence)
    elif not text.found("born_elsewhere"):
        code = ("Z38.3" if are_twins else "Z38.0") + ("1" if text.asserted("cesarean") else "0")
        coding.add_alone(
            code, "O00-O9A, Z00.1, Z37, Z38, Z3A", "the birth, on the child's record (I.C.16.a.2).", evidence
        )
