"""Look a statement up: the matches of its phrases, each with how well its words fit."""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import or_

from hicu.scorers.terms.lookup.candidate import Candidate
from hicu.scorers.terms.lookup.causes import EXTERNAL_CAUSES
from hicu.scorers.terms.lookup.codebook import Codebook
from hicu.scorers.terms.lookup.drugs import DRUG_CODES, drug_findings
from hicu.scorers.terms.lookup.elsewhere import GOOD_FIT, LookedUp
from hicu.scorers.terms.lookup.matches import BEST_FIT, Match, is_weak, matches
from hicu.scorers.terms.lookup.note_words import NoteWords
from hicu.scorers.terms.lookup.phrases import Phrase
from hicu.scorers.terms.lookup.plausibility import plausible, rightly_linked
from hicu.scorers.terms.related import plain_words, word_set

_IN_A_SENTENCE = 0.45  # an ordinary word in a sentence with a verb
_SURE_FIT = 0.9
_FALLBACK_FIT = 0.55
_DOUBTFUL_FALLBACK_FIT = 0.4  # a suggestion, and never an answer
_KINDS = frozenset(plain_words("injury screening encounter malignant congenital"))
_BY_A_NUMBER = ("Z68", "Z3A")  # the guidelines read these from a body mass index or the weeks of a pregnancy
_NOT_BY_NAME = (*_BY_A_NUMBER, *EXTERNAL_CAUSES)
_OF_A_TITLE = frozenset(plain_words("other unspecified specified without encounter classified sequela"))


class StatementLookup:
    def __init__(self, note: NoteWords, codebook: Codebook) -> None:
        self._note = note
        self._codebook = codebook

    def look_up(
        self, phrases: list[Phrase], terms: Sequence[list[Candidate]], guesses: Sequence[list[Candidate]]
    ) -> LookedUp:
        """For each phrase, `terms` are the whole terms in it and `guesses` the partial ones."""
        number = int(self._note.reading.statement[self._note.word_of[phrases[0].members[0]]])
        statement = LookedUp(number, phrases)
        if titled := self._whole_title(phrases):
            statement.matches.append(titled)
            statement.explained = 1.0
            return statement
        for phrase, whole, partial in zip(phrases, terms, guesses, strict=True):
            may_name_a_drug = phrase.has_link or not word_set("drug cue").isdisjoint(phrase.places)
            drugs = self._drugs(phrase, number) if may_name_a_drug else []
            candidates = [*self._codebook.diseases.candidates(phrase), *whole]
            if not (candidates or drugs or partial):
                continue
            if drugs:
                candidates = [other for other in candidates if not DRUG_CODES[0] <= other.code < DRUG_CODES[1]]
                statement.matches += matches(drugs, phrase, self._codebook)
            possible = [other for other in plausible(candidates, phrase) if self._is_possible(other)]
            possible = rightly_linked(possible, phrase, lambda: self._note.words(number))
            found = matches(possible, phrase, self._codebook)
            if partial and not drugs and all(is_weak(match.candidate, phrase) for match in found):
                found += self._guessed(partial, phrase)
            statement.matches += found
        if statement.matches:
            self._discount_ordinary_words(statement)
        return statement

    def _whole_title(self, phrases: list[Phrase]) -> Match | None:
        """A statement that is a code's title, word for word, has that code."""
        if all(_OF_A_TITLE.isdisjoint(phrase.places) for phrase in phrases):
            return None
        last = max(phrase.members[-1] for phrase in phrases)
        start, end = self._note.reading.span(self._note.word_of[phrases[0].members[0]], self._note.word_of[last] + 1)
        code = self._codebook.tabular.titled(self._note.reading.text[start:end])
        if code is None:
            return None
        phrase = phrases[0]
        title = self._codebook.tabular.nodes[code].title
        candidate = Candidate(
            code=code, head=1, tokens=phrase.everything, covered=phrase.everything, source=lambda: title
        )
        return Match(
            candidate=candidate,
            phrase=phrase,
            indexed=code,
            stem=code,
            words=set(),
            tokens=phrase.everything,
            fit=BEST_FIT,
        )

    def _is_possible(self, candidate: Candidate) -> bool:
        """External causes have their own index."""
        return not candidate.code.startswith(_NOT_BY_NAME) and self._note.allows_chapter(candidate.code[0])

    def _drugs(self, phrase: Phrase, statement: int) -> list[Candidate]:
        first = self._note.reading.statements[statement].first
        return drug_findings(
            phrase,
            self._codebook,
            statement=self._note.words(statement),
            note=lambda: self._note.meant_words,
            word_of=lambda position: self._note.word_of[phrase.members[position]] - first,
        )

    def _guessed(self, partial: list[Candidate], phrase: Phrase) -> list[Match]:
        """The term that is most nearly there, for words that name nothing whole."""
        found = matches(
            [candidate for candidate in partial if self._is_possible(candidate)][:1], phrase, self._codebook
        )
        for match in found:
            is_one_word = (match.tokens & ~phrase.modifiers & ~phrase.cues).bit_count() <= 1
            unsaid_kinds = self._codebook.tabular.detail(match.stem).stated & _KINDS - phrase.places.keys()
            match.fit = _DOUBTFUL_FALLBACK_FIT if is_one_word or unsaid_kinds else _FALLBACK_FIT
            match.fit *= (phrase.weight(match.tokens) / phrase.weight(phrase.everything)) ** 0.25
        return found

    def _discount_ordinary_words(self, statement: LookedUp) -> None:
        """A word such as "stress" or "fall" is a diagnosis only where it is all that its statement says."""
        is_fragment = self._note.reading.statements[statement.number].is_title
        total = named = 0.0
        for phrase in statement.phrases:
            found = [match for match in statement.matches if match.phrase is phrase]
            weak = [match for match in found if is_weak(match.candidate, phrase)]
            telling = _tokens(match for match in found if match not in weak)
            unexplained = phrase.everything & ~phrase.cues & ~phrase.modifiers & ~telling
            for match in weak:
                is_slip = phrase.senses[match.candidate.head.bit_length() - 1].is_unlisted
                is_judged_alone = is_slip or match.candidate.tokens.bit_count() > 1
                around = unexplained & phrase.segments_of(match.tokens) if is_judged_alone else unexplained
                match.fit *= 1.0 if is_fragment or is_slip or match.stem.startswith(("R", "Z")) else _IN_A_SENTENCE
                match.fit *= (phrase.weight(match.tokens) / phrase.weight(around | match.tokens)) ** 2
            for match in () if is_fragment else found:
                match.fit *= min(match.fit / _SURE_FIT, 1) ** 2  # in a sentence, a loose fit is usually chance
            good = _tokens(match for match in found if match.fit >= GOOD_FIT)
            total += phrase.weight(unexplained | good | telling)
            named += phrase.weight(good)
        statement.explained = named / total if named else 0.0


def _tokens(found: Iterable[Match]) -> int:
    return reduce(or_, (match.tokens for match in found), 0)
