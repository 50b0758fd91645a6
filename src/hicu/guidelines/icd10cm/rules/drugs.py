"""Long-term drugs and allergies (I.C.21.c.3).

In `knowledge/drugs.tsv`, a class that is `usually_long_term` counts if the patient simply takes it. Any other must be
called long-term.
"""

from hicu.guidelines.icd10cm.coding import Coding
from hicu.guidelines.icd10cm.phrases import NEAR, PAST, NoteText, Place
from hicu.text.reading import Section

_DIABETES_DRUGS = ("Z79.4", "Z79.84", "Z79.85")
_QUALIFIERS = frozenset(
    ("current", "use", "of", "on", "therapy", "with", "daily", "oral", "systemic", "low", "high", "dose")
)


def long_term_drugs(coding: Coding, text: NoteText) -> None:
    drugs = [drug for drug in text.found("drugs") if drug.row["long_term"] and not _is_allergen(drug, text)]
    given_up = {drug.row["class"] for drug in drugs if _is_stopped(drug, text) and not _is_resumed(drug, text)}
    for drug in drugs:
        code = drug.row["long_term"]
        if code in coding.codes or drug.row["class"] in given_up or not _is_long_term(drug, text):
            continue
        if code not in _DIABETES_DRUGS or coding.among("E08-E13, O24, R73") or _is_called_long_term(drug, text):
            coding.add(code, f"Added: long-term use of a drug ({drug.row['class']}) (I.C.21.c.3).", [text.span(drug)])
    named = {drug.row["long_term"] for drug in drugs}
    coded = {drug.statement for drug in drugs if drug.row["long_term"] in coding.codes}
    for code in coding.among("Z79.0-Z79.85") if coded else ():
        if code not in named and coding.places(code) and coding.statements(code) <= coded:
            coding.drop(code, "the drug that the note names is of another class (I.C.21.c.3).")


def _is_long_term(drug: Place, text: NoteText) -> bool:
    if text.context(drug) & ~PAST:
        return False
    if _is_called_long_term(drug, text):
        return True
    if not drug.row["usually_long_term"] or text.has_cue_after(drug, "short_term"):
        return False
    verb = text.last_cue_before(drug, "ongoing", "started", "planned", "stopped")
    if verb:
        return verb == "ongoing"
    return text.section(drug) == Section.MEDICATIONS or text.has_cue_after(drug, "ongoing")


def _is_called_long_term(drug: Place, text: NoteText) -> bool:
    """ "Chronic oral prednisone" and "naproxen for years", but not "prednisone for chronic urticaria"."""
    for cue in text.cues("long_term", drug.statement):
        between = text.words[cue.end : drug.first]
        if cue.end <= drug.first and all(word in _QUALIFIERS or word.isdigit() for word in between):
            return True
    return text.has_cue_after(drug, "lasting")


def _is_stopped(drug: Place, text: NoteText) -> bool:
    verb = text.last_cue_before(drug, "ongoing", "started", "stopped")
    return verb == "stopped" or text.has_cue_after(drug, "stopped")


def _is_resumed(drug: Place, text: NoteText) -> bool:
    return not {"resume", "resumed", "restarted"}.isdisjoint(text.statement_words(drug.statement))


def allergies(coding: Coding, text: NoteText) -> None:
    is_weighed = coding.is_inpatient or not all(map(text.is_background, text.asserted("allergy")))
    for allergen in text.asserted("drugs"):
        is_coded = (is_weighed or not text.is_background(allergen)) and _is_allergen(allergen, text)
        if is_coded and not _is_reaction_now(allergen, coding, text):
            coding.add(allergen.row["allergy"], "Added: an allergy (I.C.21.c.3).", [text.span(allergen)])


def _is_allergen(drug: Place, text: NoteText) -> bool:
    if text.section(drug) == Section.ALLERGIES:
        return "tolerates" not in text.statement_words(drug.statement)
    cues = text.cues("allergy", drug.statement)
    if not cues or any(cue.first == drug.end for cue in cues):
        return bool(cues)
    # "Allergic to penicillin and sulfa", and not "penicillin allergy, so doxycycline".
    named_before = {other.end for other in text.cues("drugs", drug.statement)}
    opens_list = (cue for cue in cues if cue.first not in named_before and 0 <= drug.first - cue.end <= NEAR)
    is_list = any(text.words[cue.end] == "to" or cue.end == drug.first for cue in opens_list)
    return is_list and text.last_cue_before(drug, "allergy", "started", "ongoing") == "allergy"


def _is_reaction_now(allergen: Place, coding: Coding, text: NoteText) -> bool:
    reactions = coding.among("T36-T65, T78.0-T78.3, T88.6")
    is_listed = text.section(allergen) == Section.ALLERGIES
    return not is_listed and any(allergen.statement in coding.statements(code) for code in reactions)
