"""From a match to its findings: it takes detail from the rest of the note, its sides and its seventh character."""

from collections.abc import Iterator, Sequence

from hicu.decisions.findings import Finding
from hicu.scorers.terms import prominence
from hicu.scorers.terms.lookup.codebook import Codebook
from hicu.scorers.terms.lookup.completion import has_seventh_character
from hicu.scorers.terms.lookup.elsewhere import Elsewhere, LookedUp
from hicu.scorers.terms.lookup.entries import Entry
from hicu.scorers.terms.lookup.matches import SIDES, Match
from hicu.scorers.terms.lookup.note_words import NoteWords
from hicu.scorers.terms.lookup.phrases import positions
from hicu.scorers.terms.lookup.seventh import extended
from hicu.scorers.terms.lookup.sites import OF_NO_SITE, lend_site
from hicu.text.reading import Context, Section

_OVER = Context.PAST | Context.STATUS_POST | Context.RESOLVED
_CHRONIC_PAIN = "G89.29"
_PAINS = ("M54", "M25.5", "M79.6")


class Finisher:
    def __init__(self, statements: Sequence[LookedUp], note: NoteWords, codebook: Codebook) -> None:
        self._note = note
        self._codebook = codebook
        self._elsewhere = Elsewhere(statements, note.reading, codebook.tabular)

    def context(self, match: Match) -> Context:
        """Without what the code itself says, as a code of history does."""
        context, phrase = match.phrase.context, match.phrase
        if not context:
            return context
        if "famil" in self._codebook.tabular.detail(match.stem).stated:
            return context & ~(Context.FAMILY | _OVER)
        if match.stem.startswith(("Z", "I25.2", "R29.6")) and match.candidate.tokens & phrase.cues:
            return context & ~(_OVER | Context.HYPOTHETICAL)
        if context & _OVER and "repair" in phrase.words(phrase.segments_of(match.tokens)) and match.stem < "Z":
            return context | Context.PAST | Context.RESOLVED  # "history of aneurysm repair"
        return context

    def findings(self, match: Match, statement: int, weight: float) -> Iterator[Finding]:
        reading, phrase = self._note.reading, match.phrase
        words = tuple(self._note.word_of[phrase.members[position]] for position in positions(match.tokens))
        is_reportable = weight >= prominence.REPORTABLE
        is_assessed = is_reportable and reading.statements[statement].section == Section.ASSESSMENT
        if is_assessed and match.stem.startswith(OF_NO_SITE) and not phrase.context:
            lend_site(match, statement, reading, self._codebook)
        stem = self._elsewhere.detailed(match) if is_reportable and match.words else match.stem
        manifestation = self._manifestation(match)
        codes = [self._with_seventh(one, match, statement) for one in self._each_side(stem, match)]
        if self._is_chronic_pain(match, statement):
            codes += filter(None, [self._codebook.in_release(_CHRONIC_PAIN)])
        context = self.context(match)
        for code in [*codes, *filter(None, [manifestation])]:
            is_sequela = has_seventh_character(code) and code[-1] == "S"
            yield Finding(
                code=code,
                span=reading.span(words[0], words[-1] + 1),
                score=match.fit,
                words=words,
                statement=statement,
                section=reading.statements[statement].section,
                context=context & ~_OVER if is_sequela else context,
                prominence=weight,
                reportable=is_reportable,
                manifestation=manifestation if code != manifestation else "",
                source=_source(match, code),
            )

    def _is_chronic_pain(self, match: Match, statement: int) -> bool:
        """A site's code does not say that its pain is chronic, so an assessment of one takes both (I.C.6.b.1.b)."""
        is_assessed = self._note.reading.statements[statement].section == Section.ASSESSMENT
        return is_assessed and match.stem.startswith(_PAINS) and {"chronic", "pain"} <= match.words

    def _manifestation(self, match: Match) -> str:
        code = self._codebook.in_release(match.candidate.manifestation)
        return self._codebook.tabular.complete(code, match.words | match.phrase.places.keys()).code if code else ""

    def _each_side(self, stem: str, match: Match) -> list[str]:
        """A condition on both sides that has no bilateral code takes the code of each (I.B.13)."""
        tabular = self._codebook.tabular
        if "bilateral" not in match.words or "bilateral" in tabular.detail(stem).stated:
            return [stem]
        described = match.words - SIDES
        return list(
            dict.fromkeys(tabular.complete(match.indexed, described | {side}).code for side in ("right", "left"))
        )

    def _with_seventh(self, stem: str, match: Match, statement: int) -> str:
        tabular = self._codebook.tabular
        if not tabular.extensions(stem):
            return stem
        return extended(
            stem, tabular, words=match.words, statement=self._note.words(statement), elsewhere=self._note.course
        )


def _source(match: Match, code: str) -> str:
    wording = match.candidate.wording
    named = f"Index: {wording}" if isinstance(match.candidate.source, Entry) else f'Term: "{wording}"'
    if match.candidate.manifestation and code[:3] == match.candidate.manifestation[:3]:
        return f"{named} gives {match.indexed}, with this as its manifestation."
    if code == _CHRONIC_PAIN != match.indexed:
        return "Index: Pain > chronic."
    if code == match.indexed:
        return f"{named}."
    return f"{named} gives {match.indexed}; completed as {code}."
