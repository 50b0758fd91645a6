"""The organism behind an infection (I.C.1.b): in the infection's own code if it has one, and otherwise from B95-B97."""

from hicu.guidelines.icd10cm.code_sets import code_set
from hicu.guidelines.icd10cm.coding import Coding
from hicu.guidelines.icd10cm.phrases import PAST, NoteText, Place

_BY_ORGANISM = {"A41.9": "sepsis", "J18.9": "pneumonia", "J15.9": "pneumonia"}  # columns of `knowledge/organisms.tsv`
# Infections whose codes name no organism, though no note at them asks for one.
_OTHER_INFECTIONS = code_set("H60, H66, J06.9, K61, K65, L00-L08, M86, N10, N12, N30, N39.0, N61, R78.81, T81.4")
_OF_SEVERAL_ORGANISMS = ("A40.8", "A41.1", "A41.4", "A41.59", "A41.89")
_STOMACH = code_set("K25-K29")
_HELICOBACTER = "B96.81"
_ORGANISM_ALONE = "A04.8, A48.8, A49, B34, B99"  # what the index gives for an organism's name


def organisms(coding: Coding, text: NoteText) -> None:
    settled = set()
    for organism in text.asserted("organisms"):
        if not text.context(organism) & PAST:
            _name_it_in_the_infection(organism, coding)
            if (agent := organism.row["agent"]) not in settled:
                _add_its_own_code(organism, coding, text)
                settled.update(coding.among(agent))


def _name_it_in_the_infection(organism: Place, coding: Coding) -> None:
    for code, column in _BY_ORGANISM.items():
        mentioned = [code, *coding.among("R65.2")] if column == "sepsis" else [code]
        if code in coding.codes and any(organism.statement in coding.statements(each) for each in mentioned):
            coding.replace(code, organism.row[column], "the note names the organism (I.C.1.d.1, I.B.9).")
            if code not in coding.codes:
                _drop_bare_organism(coding, organism, organism.row[column])


def _add_its_own_code(organism: Place, coding: Coding, text: NoteText) -> None:
    agent = organism.row["agent"]
    if organism.row["sepsis"] in coding.codes and organism.row["sepsis"] not in _OF_SEVERAL_ORGANISMS:
        coding.drop(agent, f"{organism.row['sepsis']} names the organism (I.C.1.b).")
        return
    infections = [code for code in coding.codes if _takes_agent(code, agent, coding)]
    if not infections or _names_another_disease(organism, coding, infections):
        return
    if coding.add(agent, f"Added: the organism of {infections[0]} (I.C.1.b).", [text.span(organism)]):
        _drop_bare_organism(coding, organism, agent)


def _takes_agent(code: str, agent: str, coding: Coding) -> bool:
    if (code in _STOMACH) != (agent == _HELICOBACTER):
        return False
    return code in _STOMACH or code in _OTHER_INFECTIONS or agent in coding.tabular[code].use_additional.codes


def _names_another_disease(organism: Place, coding: Coding, infections: list[str]) -> bool:
    """As in "strep throat", beside an unrelated infection."""
    if any(organism.statement in coding.statements(code) for code in infections):
        return False
    others = set(coding.codes) - set(coding.among(f"{_ORGANISM_ALONE}, B95-B97"))
    nearby = (code for code in others if organism.statement in coding.statements(code))
    return any(place.overlaps(organism) for code in nearby for place in coding.places(code))


def _drop_bare_organism(coding: Coding, organism: Place, covering: str) -> None:
    reason = f"{covering} names the organism (I.C.1.b)."
    coding.drop_within(organism, reason, but=covering)
    for code in coding.among(_ORGANISM_ALONE):
        places = coding.places(code)
        if places and all(place.overlaps(organism) for place in places):
            coding.drop(code, reason)
