"""From a note's statements to its findings, each weighed by its place."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from hicu.decisions.findings import Finding
from hicu.scorers.terms import prominence
from hicu.scorers.terms.lookup.candidate import Candidate
from hicu.scorers.terms.lookup.causes import EXTERNAL_CAUSES, INJURIES, add_external_cause
from hicu.scorers.terms.lookup.codebook import Codebook
from hicu.scorers.terms.lookup.elsewhere import GOOD_FIT, NOT_SO, LookedUp
from hicu.scorers.terms.lookup.findings import Finisher
from hicu.scorers.terms.lookup.matches import Match
from hicu.scorers.terms.lookup.note_words import NoteWords
from hicu.scorers.terms.lookup.phrases import Phrase, positions
from hicu.scorers.terms.lookup.statements import StatementLookup
from hicu.scorers.terms.related import word_set
from hicu.text.reading import Context, Reading, Section

_LONGEST_LINE = 1000  # characters
_BULLETS = ("- ", "• ", "* ")


class NoteLookup:
    """`word_of` gives each token of the batch its place in its reading."""

    def __init__(self, reading: Reading, word_of: Sequence[int], codebook: Codebook) -> None:
        self._reading = reading
        self._codebook = codebook
        self._note = NoteWords(reading, word_of)
        self._lookup = StatementLookup(self._note, codebook)
        self._statements: list[LookedUp] = []

    def add(self, phrases: list[Phrase], terms: Sequence[list[Candidate]], guesses: Sequence[list[Candidate]]) -> None:
        self._statements.append(self._lookup.look_up(phrases, terms, guesses))

    def topics(self) -> set[str]:
        """The words by which another statement may add to the diagnoses that are listed so far."""
        topics: set[str] = set()
        doubted: set[str] = set()  # they count only beside a diagnosis that is certain
        for statement in self._statements:
            if prominence.rank(self._reading, statement.number, statement.explained) != prominence.LISTED:
                continue
            for match in statement.matches:
                phrase = match.phrase
                if match.fit >= GOOD_FIT and not phrase.context & NOT_SO:
                    named = match.tokens & ~phrase.modifiers & ~phrase.cues
                    (doubted if phrase.context & Context.UNCERTAIN else topics).update(
                        phrase.senses[position].plain for position in positions(named & ~phrase.ordinary or named)
                    )
                    doubted |= word_set("mishap") if match.stem.startswith(INJURIES) else set()
        return topics and topics | doubted

    def findings(self) -> list[Finding]:
        self._statements.sort(key=lambda statement: statement.number)
        add_external_cause(self._statements, self._reading, self._codebook)
        finisher = Finisher(self._statements, self._note, self._codebook)
        stated = [(statement, match) for statement in self._statements for match in statement.matches]
        ranks = {
            statement.number: prominence.rank(self._reading, statement.number, statement.explained)
            for statement in self._statements
            if statement.matches
        }
        ranks |= dict.fromkeys(self._orders(ranks), prominence.SEEN)
        ranks |= dict.fromkeys(self._remarks(ranks), prominence.DISCUSSED)
        asserted = {
            ranks[statement.number]
            for statement, match in stated
            if match.fit >= GOOD_FIT and not finisher.context(match) & (NOT_SO | Context.UNCERTAIN)
        }
        found: list[Finding] = []
        for statement, match in stated:
            place = ranks[statement.number]
            weight = prominence.prominence(place, asserted)
            if place == prominence.DISCUSSED and self._only_introduces(match, statement.number):
                weight = place.otherwise
            if match.stem.startswith(EXTERNAL_CAUSES):
                weight = max(weight, prominence.REPORTABLE)
            found += finisher.findings(match, statement.number, weight)
        return found

    def _only_introduces(self, match: Match, statement: int) -> bool:
        """ "A woman with a history of gout presents with a cough" does not assess her gout (IV.J)."""
        if not match.phrase.context & Context.PAST or not prominence.is_chronic(match.stem):
            return False
        is_assessment = self._reading.statements[statement].section == Section.ASSESSMENT
        return is_assessment and bool(self._assessed_now) and match.stem[:3] not in self._assessed_now

    @cached_property
    def _assessed_now(self) -> set[str]:
        """The categories that the assessment or the plan has as present."""
        return {
            match.stem[:3]
            for statement in self._statements
            if self._reading.statements[statement.number].section in (Section.ASSESSMENT, Section.PLAN)
            for match in statement.matches
            if match.fit >= GOOD_FIT and not match.phrase.context
        }

    def _remarks(self, ranks: dict[int, prominence.Rank]) -> Iterator[int]:
        """A symptom on a later line of a problem's discussion, as "- Mild nausea." is, is no further problem."""
        statements, text = self._reading.statements, self._reading.text
        for statement in self._statements:
            described = statements[statement.number]
            if ranks.get(statement.number) != prominence.LISTED or described.is_title or not described.item:
                continue
            start, _ = self._reading.span(described.first, described.end)
            line = text[max(start - _LONGEST_LINE, 0) : start].rpartition("\n")[2]
            if line.lstrip().startswith(_BULLETS) and all(match.stem[0] == "R" for match in statement.matches):
                yield statement.number

    def _orders(self, ranks: dict[int, prominence.Rank]) -> list[int]:
        """Beside an assessment, a plan's short lines are orders, unless the plan too is a list of problems."""
        assessed, planned = set(), {}
        for statement in self._statements:
            if ranks.get(statement.number) == prominence.LISTED:
                categories = {match.stem[:3] for match in statement.matches if match.fit >= GOOD_FIT}
                if self._reading.statements[statement.number].section == Section.PLAN:
                    planned[statement.number] = categories
                else:
                    assessed |= categories
        diseases = [categories for categories in planned.values() if min(categories, default="Z") < "V"]
        is_by_problem = len(diseases) > 1 or any(categories & assessed for categories in planned.values())
        return list(planned) if assessed and not is_by_problem else []
