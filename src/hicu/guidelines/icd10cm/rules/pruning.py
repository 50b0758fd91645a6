"""Codes that another makes needless or impossible.

In `knowledge/covered.tsv`, one of `codes` is dropped beside one of `beside`, unless they are of opposite sides.
"""

import re

from hicu.guidelines.icd10cm.code_sets import code_set
from hicu.guidelines.icd10cm.coding import Coding
from hicu.guidelines.icd10cm.relations import COMPLAINTS, SYMPTOMS, are_of_other_sites, exclusions
from hicu.guidelines.icd10cm.rules.combining import are_said_to_be_unrelated
from hicu.guidelines.icd10cm.tables import rows_for

_REASONS = {
    "symptom": "it is routinely part of {} (I.B.5).",
    "unspecified": "{} says it more exactly (I.B.2).",
}
_SAYS_NOTHING = frozenset(("unspecified", "disorder", "disease", "of", "the", "and", "or", "organism", "site", "type"))
_WORD = re.compile(r"[a-z0-9]+")
_SIDE_OR_COMPLICATION = re.compile(r"\b(?:right|left|bilateral)\b|\bwith (?:\(\w+\) )?\w+")
_GRAVE = code_set("R57, R64, R65")  # listed among the symptoms, and graver than the diseases that exclude them
_VARIETIES = code_set("O00-T88")  # obstetric, perinatal, congenital and traumatic
_STEM = 5  # letters
_DISEASES = code_set("A00-Q99, U07")
_NEVER_ROUTINE = code_set("R09.0, R13, R15, R18, R29.6, R31-R33, R40, R45.85, R47, R55-R57, R62-R65, R70-R99")


def covered_codes(coding: Coding) -> None:
    """Integral symptoms, unless a note of the tabular list asks for them, and vaguer codes of other categories."""
    for code in list(coding.codes):
        for row in rows_for("covered", code):
            others = code_set(row["beside"]).among(coding.codes)
            others = [
                other for other in others if other != code and not are_of_other_sites(code, other, coding.tabular)
            ]
            is_symptom = row["kind"] == "symptom"
            if others and not (is_symptom and _is_wanted(code, others, coding)):
                coding.drop(code, _REASONS[row["kind"]].format(others[0]))
                break


def _is_wanted(symptom: str, diseases: list[str], coding: Coding) -> bool:
    if any(symptom in coding.tabular[code].use_additional.codes for code in coding.codes if code[0] != "O"):
        return True
    return all(are_said_to_be_unrelated(symptom, disease, coding) for disease in diseases)


def explained_symptoms(coding: Coding) -> None:
    """A common complaint that the clinician puts down to a diagnosis is part of it (I.B.4)."""
    text = coding.text
    for symptom in COMPLAINTS.among(coding.codes) if text else ():
        if text is None or symptom in _NEVER_ROUTINE:
            continue
        for place in coding.places(symptom):
            cues = [cue for cue in text.cues("cause", place.statement) if cue.first >= place.end]
            causes = [
                disease
                for disease in (_DISEASES.among(coding.codes) if cues else ())
                if disease not in COMPLAINTS
                and any(p.statement == place.statement and p.first >= cues[0].end for p in coding.places(disease))
            ]
            if causes and not _is_wanted(symptom, causes, coding):
                coding.drop(symptom, f"the note puts it down to {causes[0]} (I.B.4).")


def unspecified_beside_specific(coding: Coding) -> None:
    """Within a category (I.B.2)."""
    for code in list(coding.codes):
        for other in coding.codes:
            if other != code and other[:3] == code[:3] and _is_vaguer(code, other, coding):
                coding.drop(code, _REASONS["unspecified"].format(other))
                break


def _is_vaguer(code: str, other: str, coding: Coding) -> bool:
    if other.startswith(code):
        return True
    title = coding.tabular.title(code).lower()
    other_title = coding.tabular.title(other).lower()
    if title.count("unspecified") <= other_title.count("unspecified") or code[7:] != other[7:]:
        return False
    if not all(detail in other_title for detail in _SIDE_OR_COMPLICATION.findall(title)):
        return False
    stem = code[:7].rstrip("X")
    if other.startswith(stem[:-1]):
        return stem[-1] in "09A"
    subject = set(_WORD.findall(title.partition(",")[0])) - _SAYS_NOTHING
    return code[4:5] == "9" and bool(subject) and subject <= set(_WORD.findall(other_title))


def excludes1(coding: Coding) -> None:
    """Of two codes that cannot stand together, the one that the tabular note points to survives (I.A.12.a)."""
    pairs = list(exclusions(coding.codes, coding.tabular))
    pairs.sort(key=lambda pair: max(_support(code, coding) for code in pair), reverse=True)
    for code, named in pairs:
        if code not in coding.codes or named not in coding.codes:
            continue
        if are_said_to_be_unrelated(code, named, coding):
            coding.keep_apart(code, named, "the note calls them unrelated (I.A.12.a).")
            continue
        note = coding.tabular[code].excludes1.naming(named)
        symptoms = [each for each in (code, named) if (each in SYMPTOMS or each in COMPLAINTS) and each not in _GRAVE]
        if len(symptoms) == 1:
            loser = symptoms[0]
        elif (named, code) in pairs:
            loser = min(code, named, key=lambda each: (_support(each, coding), each))
        elif "-" in note.place and _is_another_disease(note.words, coding.tabular.title(code), named):
            loser = named  # a whole section's note only says where that condition is classified
        else:  # a note that says "NOS" sends the vaguer condition elsewhere, and does not prefer it
            loser = named if note.words.endswith("NOS") else code
        winner = named if loser == code else code
        coding.drop(loser, f'not reported with {winner}: {note.place} has the Excludes1 note "{note.text}" (I.A.12.a).')


def _is_another_disease(words: str, title: str, named: str) -> bool:
    """Whether a note's words name a condition of its own, and not a variety of the one with this title."""
    stems = {word[:_STEM] for word in _WORD.findall(words.lower()) if len(word) >= _STEM}
    return named not in _VARIETIES and not any(stem in title.lower() for stem in stems)


def _support(code: str, coding: Coding) -> tuple[bool, float]:
    return "unspecified" not in coding.tabular.title(code).lower(), coding.codes[code].score
