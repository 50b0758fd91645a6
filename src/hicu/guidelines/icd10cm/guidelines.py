"""ICD-10-CM's guidelines, for a hierarchy that may hold other systems too."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from hicu.corpus.notes import Note
from hicu.decisions.answers import Answer
from hicu.decisions.findings import Finding, Lookup
from hicu.guidelines.base import Guidelines, Problem
from hicu.guidelines.icd10cm.audit import audit
from hicu.guidelines.icd10cm.code_sets import code_set
from hicu.guidelines.icd10cm.tabular import Tabular
from hicu.hierarchy.system import CodeSystem
from hicu.hierarchy.tree import Hierarchy
from hicu.text.reading import Reading

_OPTIONAL = {"external_causes": "V00-Y99", "long_term_drugs": "Z79", "family_history": "Z80-Z84"}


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
        lookup: Lookup | None = None,
    ) -> Answer:
        return self.omitting(answer)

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
