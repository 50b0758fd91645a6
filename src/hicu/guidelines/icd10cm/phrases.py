"""Find the phrases of the rules' tables in a note that has been read: drugs, devices, organisms and cues."""

from collections.abc import Sequence
from functools import cache, cached_property
from itertools import compress
from typing import NamedTuple

from hicu.guidelines.icd10cm.tables import TableRow, table
from hicu.text.reading import Context, Reading, Section
from hicu.text.tokens import Span

NEAR = 5  # words between a cue and what it speaks of

_TABLES = ("drugs", "statuses", "organisms", "circumstances")
_LONGEST_WITHOUT_PLURAL = 2  # letters
_NO_ROW: TableRow = {}

# Plain numbers, since arithmetic on flags is slow.
PAST = Context.PAST.value
ABSENT = (Context.DENIED | Context.HYPOTHETICAL | Context.FAMILY | Context.OTHER_PERSON).value
NOT_ESTABLISHED = ABSENT | Context.UNCERTAIN.value

_ASSESSED = (Section.PRINCIPAL_DIAGNOSIS, Section.ASSESSMENT, Section.PLAN, Section.HOSPITAL_COURSE)
_LONG_STORY = 100  # words
_OF_A_FULL_VISIT = {Section.PRESENT_ILLNESS, Section.REVIEW_OF_SYSTEMS, Section.EXAMINATION}


class Place(NamedTuple):
    """The words from `first` to `end` (excluded), and for a table's phrase, its row."""

    first: int
    end: int
    statement: int
    row: TableRow = _NO_ROW

    def overlaps(self, other: "Place") -> bool:
        return self.first < other.end and other.first < self.end


class _Phrase(NamedTuple):
    words: list[str]
    kind: str  # the table, or the kind of cue
    row: TableRow


# By first word, and then by second. A phrase of one word stands under "", and after the phrases of each second word.
_Index = dict[str, dict[str, list[_Phrase]]]


def _indexed(rows: Sequence[tuple[str, TableRow]]) -> _Index:
    """Longest first. Each phrase may end in a plural."""
    phrases: list[_Phrase] = []
    for kind, row in rows:
        for name in row["names"].split(", "):
            forms = [name, f"{name}s"] if len(name) > _LONGEST_WITHOUT_PLURAL else [name]
            phrases += (_Phrase(form.split(), kind, row) for form in forms)
    index: _Index = {}
    for phrase in sorted(phrases, key=lambda phrase: -len(phrase.words)):
        by_second = index.setdefault(phrase.words[0], {"": []})
        if len(phrase.words) > 1:
            by_second.setdefault(phrase.words[1], []).append(phrase)
        else:
            for listed in by_second.values():
                listed.append(phrase)
    return index


@cache
def _subjects() -> _Index:
    """What is sought in the whole note."""
    cues = [(row["cue"], row) for row in table("cues") if row["sought"] == "everywhere"]
    return _indexed([*((name, row) for name in _TABLES for row in table(name)), *cues])


@cache
def _cues() -> _Index:
    """What is sought only in a statement that a rule asks about."""
    return _indexed([(row["cue"], row) for row in table("cues") if row["sought"] != "everywhere"])


class NoteText:
    """A note's reading, with the phrases in it."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.words = reading.folded
        self._subjects = self._find(_subjects(), 0, len(self.words))
        self._cues: dict[int, dict[str, list[Place]]] = {}
        self._places: dict[Span, Place | None] = {}

    def _find(self, phrases: _Index, first: int, end: int) -> dict[str, list[Place]]:
        """At each word the longest phrase wins, and takes its words from all others."""
        found: dict[str, list[Place]] = {}
        words = self.words
        statement_of = self.reading.statement
        taken = 0
        for start in compress(range(first, end), map(phrases.__contains__, words[first:end])):
            if start < taken:
                continue
            by_second = phrases[words[start]]
            for phrase in by_second.get(words[start + 1] if start + 1 < end else "", by_second[""]):
                stop = start + len(phrase.words)
                if stop < taken or words[start:stop] != phrase.words:
                    continue
                if (statement := int(statement_of[start])) == statement_of[stop - 1]:
                    found.setdefault(phrase.kind, []).append(Place(start, stop, statement, phrase.row))
                    taken = stop
        return found

    def found(self, kind: str) -> list[Place]:
        """The phrases of a table, or the cues of a kind that is sought everywhere."""
        return self._subjects.get(kind, [])

    def asserted(self, kind: str) -> list[Place]:
        """Those that the note states of the patient, now or in the past."""
        return [place for place in self.found(kind) if self.is_asserted(place)]

    def is_asserted(self, place: Place) -> bool:
        return not self.context(place) & NOT_ESTABLISHED

    def is_background(self, place: Place) -> bool:
        """Whether it is in the history or the findings of a full visit note, and so may not have been assessed."""
        is_a_full_visit = Section.ASSESSMENT in self._sections and not self._sections.isdisjoint(_OF_A_FULL_VISIT)
        return is_a_full_visit and self.section(place) not in _ASSESSED

    @cached_property
    def has_assessment(self) -> bool:
        """A short text is all assessment."""
        return len(self.words) < _LONG_STORY or not self._sections.isdisjoint(_ASSESSED)

    @cached_property
    def _sections(self) -> set[Section]:
        return {statement.section for statement in self.reading.statements}

    def cues(self, kind: str, statement: int) -> list[Place]:
        """The phrases of a kind in one statement."""
        if statement not in self._cues:
            first, end, *_ = self.reading.statements[statement]
            self._cues[statement] = self._find(_cues(), first, end) | self._subjects_by_statement.get(statement, {})
        return self._cues[statement].get(kind, [])

    @cached_property
    def _subjects_by_statement(self) -> dict[int, dict[str, list[Place]]]:
        found: dict[int, dict[str, list[Place]]] = {}
        for kind, places in self._subjects.items():
            for place in places:
                found.setdefault(place.statement, {}).setdefault(kind, []).append(place)
        return found

    def states(self, words: Sequence[str], statement: int) -> bool:
        """Whether a statement has any of these words, and does not deny it."""
        first, end, *_ = self.reading.statements[statement]
        places = (Place(word, word + 1, statement) for word in range(first, end) if self.words[word] in words)
        return any(map(self.is_asserted, places))

    def statement_words(self, statement: int) -> list[str]:
        first, end, *_ = self.reading.statements[statement]
        return self.words[first:end]

    def context(self, place: Place) -> int:
        """A phrase may hold a cue of its own, as "do not resuscitate" and "former smoker" do."""
        contexts = self.reading.context
        return int(contexts[place.first]) | int(contexts[place.end - 1]) & PAST

    def section(self, place: Place) -> Section:
        return self.reading.statements[place.statement].section

    def last_cue_before(self, place: Place, *kinds: str) -> str:
        """The kind of the last of these cues that comes earlier in the statement, or ""."""
        cues = [(cue.first, kind) for kind in kinds for cue in self.cues(kind, place.statement)]
        return max((cue for cue in cues if cue[0] < place.first), default=(0, ""))[1]

    def has_cue_after(self, place: Place, kind: str) -> bool:
        """Whether one follows closely, in the same clause."""
        clause = self.reading.clause
        near = (cue for cue in self.cues(kind, place.statement) if 0 <= cue.first - place.end <= NEAR)
        return any(clause[cue.first] == clause[place.first] for cue in near)

    def span(self, place: Place) -> Span:
        return self.reading.span(place.first, place.end)

    def place(self, span: Span) -> Place | None:
        """The words that a span of the text touches."""
        if span not in self._places:
            first = int(self.reading.ends.searchsorted(span.start + 1))
            end = int(self.reading.starts.searchsorted(span.end))
            self._places[span] = Place(first, end, int(self.reading.statement[first])) if first < end else None
        return self._places[span]
