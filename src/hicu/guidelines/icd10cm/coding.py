"""One note's codes while the rules work on them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from hicu.corpus.encounter import Encounter
from hicu.decisions.answers import ScoredCode
from hicu.decisions.findings import Finding
from hicu.guidelines.icd10cm.code_sets import code_set
from hicu.guidelines.icd10cm.patient import described_patient
from hicu.guidelines.icd10cm.phrases import ABSENT, NoteText, Place
from hicu.guidelines.icd10cm.tabular import Tabular
from hicu.text.tokens import Span

# For a code that a rule reads from the note's own words: as sure as a plain match of a term, and no surer.
STATED_SCORE = 0.8
# A finding below this fits its words too loosely to become an answer by a rule.
LEAST_FIT = 0.6


class Coding:
    """A code that was left out stays out, so no two rules can undo each other."""

    def __init__(
        self,
        tabular: Tabular,
        *,
        codes: Iterable[ScoredCode],
        left_out: Iterable[str],
        findings: Sequence[Finding],
        text: NoteText | None,
        encounter: Encounter,
    ) -> None:
        self.tabular = tabular
        self.codes = {scored.code: scored for scored in codes}
        self.dropped: list[ScoredCode] = []
        self.findings = findings
        self.text = text
        self.encounter = encounter
        self.changes = 0
        self._barred = set(left_out)
        self._findings_by_code: dict[str, list[Finding]] = {}
        for finding in findings:
            self._findings_by_code.setdefault(finding.code, []).append(finding)

    @cached_property
    def patient(self) -> Encounter:
        """The encounter as given, and what it leaves unknown as the note describes it."""
        if self.text is None:
            return self.encounter
        sex, age = described_patient(self.text.reading.text)
        given = self.encounter
        return Encounter(given.setting, given.sex or sex, age if given.age is None else given.age)

    def among(self, written: str) -> list[str]:
        """The answer's codes in a set such as "I50, I51.4-I51.7"."""
        return code_set(written).among(self.codes)

    def findings_of(self, code: str) -> list[Finding]:
        return self._findings_by_code.get(code, [])

    def spans(self, code: str) -> tuple[Span, ...]:
        """Where the note speaks of a code as the patient's."""
        found = (finding.span for finding in self.findings_of(code) if not finding.context & ABSENT)
        evidence = self.codes[code].evidence if code in self.codes else ()
        return tuple(dict.fromkeys([*evidence, *found]))

    def places(self, code: str) -> list[Place]:
        return list(filter(None, map(self.text.place, self.spans(code)))) if self.text else []

    def statements(self, code: str) -> set[int]:
        return {place.statement for place in self.places(code)}

    def may_add(self, code: str) -> bool:
        return code not in self._barred and self.tabular.is_billable(code)

    def add(self, code: str, reason: str, evidence: Iterable[Span], score: float = STATED_SCORE) -> bool:
        """Whether the code is now in the answer."""
        if code not in self.codes and self.may_add(code):
            self.codes[code] = ScoredCode(code=code, score=score, evidence=tuple(evidence), reasons=(reason,))
            self.changes += 1
        return code in self.codes

    def add_finding(self, finding: Finding, reason: str, code: str = "") -> bool:
        return self.add(code or finding.code, reason, [finding.span], min(finding.score, STATED_SCORE))

    def drop(self, code: str, reason: str, *, is_replaced: bool = False) -> None:
        """A code from the team's synonym list goes only if another takes its place."""
        if code in self.codes and (is_replaced or not self.codes[code].is_listed):
            scored = self.codes.pop(code)
            self.dropped.append(replace(scored, reasons=(*scored.reasons, f"Left out: {reason}")))
            self._barred.add(code)
            self.changes += 1

    def keep_apart(self, code: str, other: str, why: str) -> None:
        """Say why a pair stands that an audit of the codes alone would report."""
        scored = self.codes[code]
        if (reason := f"Kept apart from {other}: {why}") not in scored.reasons:
            self.codes[code] = replace(scored, reasons=(*scored.reasons, reason))

    def replace(self, code: str, new: str, reason: str) -> None:
        """Nothing happens if the release lacks the new code."""
        scored = self.codes.get(code)
        if scored is None or new == code:
            return
        if self.add(new, f"Added in place of {code}: {reason}", self.spans(code), scored.score):
            self.drop(code, f"{new} takes its place: {reason}", is_replaced=True)
