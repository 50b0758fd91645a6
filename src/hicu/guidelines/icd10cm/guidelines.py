"""ICD-10-CM's guidelines, for a hierarchy that may hold other systems too."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from hicu.corpus.notes import Note
from hicu.decisions.answers import Answer, ScoredCode
from hicu.decisions.findings import Finding
from hicu.guidelines.base import Guidelines, Problem
from hicu.guidelines.icd10cm.audit import audit
from hicu.guidelines.icd10cm.code_sets import code_set
from hicu.guidelines.icd10cm.coding import Coding
from hicu.guidelines.icd10cm.phrases import NoteText
from hicu.guidelines.icd10cm.rules import (
    certainty,
    combining,
    drugs,
    external_causes,
    history,
    infections,
    pregnancy,
    pruning,
    status,
)
from hicu.guidelines.icd10cm.rules.order import reporting_order
from hicu.guidelines.icd10cm.rules.sex_and_age import sex_and_age
from hicu.guidelines.icd10cm.tabular import Tabular
from hicu.hierarchy.system import CodeSystem
from hicu.hierarchy.tree import Hierarchy
from hicu.text.reading import Reading

_OPTIONAL = {"external_causes": "V00-Y99", "long_term_drugs": "Z79", "family_history": "Z80-Z84"}


def _apply_rules(coding: Coding) -> None:
    """First what the note adds, then what the codes mean for each other, until nothing changes.

    The rules that make a set valid always apply. Those of judgement need an assessment.
    """
    settled = -1
    while settled != coding.changes:
        settled = coding.changes
        sex_and_age(coding)
        if coding.has_assessment:
            _code_the_encounter(coding)
        combining.combination_codes(coding)
        if coding.has_assessment:
            combining.additional_codes(coding)
            pruning.unspecified_beside_specific(coding)
            pruning.covered_codes(coding)
            pruning.explained_symptoms(coding)
        pruning.excludes1(coding)
        combining.implied_codes(coding)
        combining.causes_of_manifestations(coding)
        external_causes.no_cause_without_a_condition(coding)


def _code_the_encounter(coding: Coding) -> None:
    certainty.uncertain_diagnoses(coding)
    certainty.symptoms_of_an_uncertain_diagnosis(coding)
    history.family_history(coding)
    external_causes.cause_of_injury(coding)
    external_causes.phase_of_the_cause(coding)
    if text := coding.text:
        certainty.diagnoses_under_a_symptom(coding, text)
        history.stroke_sequelae(coding, text)
        history.cured_cancers(coding, text)
        history.personal_history(coding, text)
        infections.organisms(coding, text)
        pregnancy.pregnancy(coding, text)
        pregnancy.birth(coding, text)
        drugs.long_term_drugs(coding, text)
        drugs.allergies(coding, text)
        status.statuses(coding, text)
        status.body_mass_index(coding, text)
        external_causes.place_and_activity(coding, text)
    combining.both_sides(coding)


class Icd10CmGuidelines(Guidelines):
    def __init__(self, hierarchy: Hierarchy, system: CodeSystem, omit: Collection[str]) -> None:
        self._hierarchy = hierarchy
        self._prefix = f"{system.name}:"  # of a code that another system spells alike
        self._tabular = Tabular(system)
        self._omitted = {name: code_set(_OPTIONAL[name]) for name in omit}
        if not self._tabular.has_notes:
            self.limits = (
                "This release of ICD-10-CM came without the tabular list's notes, so Excludes1 and the order of causes "
                "are not checked. Give its tabular XML file for those."
            )

    def apply(
        self,
        note: Note,
        answer: Answer,
        findings: Sequence[Finding] = (),
        *,
        reading: Reading | None = None,
    ) -> Answer:
        ruled = [scored for scored in answer.codes if not scored.backed_off and self._in_system(scored.code)]
        passing = [scored for scored in answer.codes if scored.backed_off or not self._in_system(scored.code)]
        if len(self._hierarchy.systems) > 1:
            ruled = [replace(scored, code=scored.code.removeprefix(self._prefix)) for scored in ruled]
            findings = [replace(f, code=code) for f in findings if (code := self._in_system(f.code))]
        coding = Coding(
            self._tabular,
            codes=ruled,
            left_out=(scored.code.removeprefix(self._prefix) for scored in (*answer.left_out, *passing)),
            findings=findings,
            text=NoteText(reading) if reading else None,
            encounter=note.encounter,
        )
        _apply_rules(coding)
        codes = [self._respelt(coding.codes[code]) for code in reporting_order(coding)]
        return self.omitting(Answer([*codes, *passing], [*answer.left_out, *map(self._respelt, coding.dropped)]))

    def _respelt(self, scored: ScoredCode) -> ScoredCode:
        name = self._in_hierarchy(scored.code)
        return scored if name == scored.code else replace(scored, code=name)

    def omitting(self, answer: Answer) -> Answer:
        for name, omitted in self._omitted.items():
            reason = f"Left out: the setting omit has {name}."
            gone = [scored for scored in answer.codes if (self._in_system(scored.code) or "") in omitted]
            answer = Answer(
                [scored for scored in answer.codes if scored not in gone],
                [*answer.left_out, *(replace(scored, reasons=(*scored.reasons, reason)) for scored in gone)],
            )
        return answer

    def problems(self, codes: Sequence[str]) -> list[Problem]:
        found = audit(list(filter(None, map(self._in_system, codes))), self._tabular)
        if len(self._hierarchy.systems) == 1:
            return found
        return [replace(problem, codes=tuple(map(self._in_hierarchy, problem.codes))) for problem in found]

    def _in_system(self, name: str) -> str | None:
        """The system's spelling of one of the hierarchy's codes, or None if it is another system's."""
        code = name.removeprefix(self._prefix)
        return code if code in self._tabular.nodes else None

    def _in_hierarchy(self, code: str) -> str:
        qualified = self._prefix + code
        return qualified if qualified in self._hierarchy else code
