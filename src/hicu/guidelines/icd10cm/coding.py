"""One note's codes while the rules work on them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from hicu.corpus.encounter import Encounter
from hicu.decisions.answers import ScoredCode
from hicu.decisions.findings import Finding
from hicu.guidelines.icd10cm.code_sets import code_set
from hicu.guidelines.icd10cm.patient import described_patient
from hicu.guidelines.icd10cm.phrases import ABSENT, NOT_ESTABLISHED, PAST, NoteText, Place
from hicu.guidelines.icd10cm.tabular import Tabular
from hicu.text.reading import Context
from hicu.text.tokens import Span

# For a code that a rule reads from the note's own words: as sure as a plain match of a term, and no surer.
_STATED_SCORE = 0.8
# A finding below this fits its words too loosely to become an answer by a rule.
_LEAST_FIT = 0.6
_FAMILY = Context.FAMILY.value
_UNCERTAIN = Context.UNCERTAIN.value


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
        self.is_inpatient = encounter.setting == "inpatient"
        self.changes = 0
        self._places: dict[str, list[Place]] = {}
        self._statements: dict[str, set[int]] = {}
        self._barred = set(left_out)
        self._findings_by_code: dict[str, list[Finding]] = {}
        for finding in findings:
            self._findings_by_code.setdefault(finding.code, []).append(finding)
        # Those that fit their words well, by what the note says of them.
        fitting = [(finding, int(finding.context)) for finding in findings if finding.score >= _LEAST_FIT]
        self.established = [finding for finding, context in fitting if not context & NOT_ESTABLISHED]
        self.present = [finding for finding, context in fitting if not context]
        self.past = [finding for finding, context in fitting if context & (NOT_ESTABLISHED | PAST) == PAST]
        self.uncertain = [finding for finding, context in fitting if context & (NOT_ESTABLISHED | PAST) == _UNCERTAIN]
        self.of_relatives = [finding for finding, context in fitting if context & NOT_ESTABLISHED == _FAMILY]

    @property
    def has_assessment(self) -> bool:
        """False for a long story of no known visit, in which nothing shows what was assessed at one encounter."""
        return self.text is None or self.encounter.setting is not None or self.text.has_assessment

    @cached_property
    def patient(self) -> Encounter:
        """The encounter as given, and what it leaves unknown as the note describes it."""
        if self.text is None or not self.has_assessment:  # a story may span many ages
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
        found = (finding.span for finding in self.findings_of(code) if not int(finding.context) & ABSENT)
        evidence = self.codes[code].evidence if code in self.codes else ()
        return tuple(dict.fromkeys([*evidence, *found]))

    def places(self, code: str) -> list[Place]:
        """The words of an answer's code."""
        if code not in self._places:
            self._places[code] = list(filter(None, map(self.text.place, self.spans(code)))) if self.text else []
        return self._places[code]

    def statements(self, code: str) -> set[int]:
        if code not in self._statements:
            self._statements[code] = {place.statement for place in self.places(code)}
        return self._statements[code]

    def has_words(self, code: str, words: str) -> bool:
        """Whether a statement of the code has one of a table's words, if the table gives any."""
        if not words or self.text is None:
            return not words
        return any(self.text.states(words.split(), statement) for statement in self.statements(code))

    def drop_within(self, place: Place, reason: str, *, but: str = "") -> None:
        """Drop the codes that rest on these words alone."""
        for code in list(self.codes):
            places = self.places(code) if code != but else []
            if places and all(place.first <= other.first and other.end <= place.end for other in places):
                self.drop(code, reason)

    def may_add(self, code: str) -> bool:
        return code not in self._barred and self.tabular.is_billable(code)

    def add(self, code: str, reason: str, evidence: Iterable[Span], score: float = _STATED_SCORE) -> bool:
        """Whether the code is now in the answer."""
        if code not in self.codes and self.may_add(code):
            self.codes[code] = ScoredCode(code=code, score=score, evidence=tuple(evidence), reasons=(reason,))
            self.changes += 1
        return code in self.codes

    def add_alone(self, code: str, rivals: str, reason: str, evidence: Iterable[Span]) -> None:
        """Add a code, and drop any other of the set `rivals`."""
        if self.add(code, f"Added: {reason}", evidence):
            for other in self.among(rivals):
                if other != code:
                    self.drop(other, f"{code} is {reason}")

    def add_finding(self, finding: Finding, reason: str, code: str | None = None) -> bool:
        return self.add(
            finding.code if code is None else code, reason, [finding.span], min(finding.score, _STATED_SCORE)
        )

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
