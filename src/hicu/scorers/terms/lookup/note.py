"""From a note's matches to its findings: each takes detail from the rest of the note, and is weighed by its place."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, reduce
from itertools import compress
from operator import or_

from hicu.decisions.findings import Finding
from hicu.scorers.terms import prominence
from hicu.scorers.terms.lookup.candidate import Candidate
from hicu.scorers.terms.lookup.codebook import Codebook
from hicu.scorers.terms.lookup.completion import has_seventh_character
from hicu.scorers.terms.lookup.drugs import DRUG_CODES, drug_findings
from hicu.scorers.terms.lookup.elsewhere import GOOD_FIT, NOT_SO, Elsewhere, LookedUp
from hicu.scorers.terms.lookup.entries import Entry
from hicu.scorers.terms.lookup.matches import BEST_FIT, SIDES, Match, is_weak, matches
from hicu.scorers.terms.lookup.phrases import Phrase, positions, spaced
from hicu.scorers.terms.lookup.plausibility import plausible, rightly_linked
from hicu.scorers.terms.lookup.seventh import Course, course, extended
from hicu.scorers.terms.lookup.sites import OF_NO_SITE, lend_site
from hicu.scorers.terms.related import plain_words, word_set
from hicu.text.reading import Context, Reading, Section

_IN_A_SENTENCE = 0.45  # an ordinary word in a sentence with a verb
_ACCOUNT_GAP_COST = 0.1
_LONGEST_LINE = 1000  # characters
_BULLETS = ("- ", "• ", "* ")
_SURE_FIT = 0.9
_FALLBACK_FIT = 0.55
_ONE_WORD_FALLBACK_FIT = 0.4  # a guess from one word is a suggestion, and never an answer
_OVER = Context.PAST | Context.STATUS_POST | Context.RESOLVED
_OF_THE_FUTURE = (Section.PLAN, Section.INSTRUCTIONS)
_INJURIES = ("S", "T0", "T1", "T2", "T30", "T31", "T33", "T34", "T6", "T7")
_EXTERNAL_CAUSES = ("V", "W", "X", "Y")
_BY_A_NUMBER = ("Z68", "Z3A")  # the guidelines read these from a body mass index or the weeks of a pregnancy
_UNSTATED_CAUSE = "X58"
_CHRONIC_PAIN = "G89.29"
_PAINS = ("M54", "M25.5", "M79.6")
_OF_A_TITLE = frozenset(plain_words("other unspecified specified without encounter classified sequela"))
_NEEDS = {
    "O": re.compile(r" (?:pregnan|gestation|gravid|trimester|(?:ante|post|intra) ?partum|labor|deliver|obstetric"
                    r"|prenatal|puerper|abortion|miscarriage|eclampsia|preeclampsia|placent|fetal|fetus|g\dp\d|ectopic"
                    r"|cesarean|lactat|breastfe|amnio|hydramnios|breech|hellp|oligohydr|polyhydr|chorio|membranes)"),
    "P": re.compile(r" (?:newborn|neonat|infant|baby|born|birth|prematur|preterm|perinatal"
                    r"|days? old|meconium|fet[au])"),
}  # fmt: skip


class NoteLookup:
    """`word_of` gives each token of the batch its place in its reading."""

    def __init__(self, reading: Reading, word_of: Sequence[int], codebook: Codebook) -> None:
        self._reading = reading
        self._word_of = word_of
        self._codebook = codebook
        self._statements: list[LookedUp] = []

    def add(self, phrases: list[Phrase], terms: Sequence[list[Candidate]], guesses: Sequence[list[Candidate]]) -> None:
        """Look a statement up. For each phrase, `terms` are the whole terms in it and `guesses` the partial ones."""
        number = int(self._reading.statement[self._word_of[phrases[0].members[0]]])
        statement = LookedUp(number, phrases)
        self._statements.append(statement)
        if titled := self._whole_title(phrases):
            statement.matches.append(titled)
            statement.explained = 1.0
            return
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
            possible = rightly_linked(possible, phrase, lambda: self._words(number))
            found = matches(possible, phrase, self._codebook)
            if partial and not drugs and all(is_weak(match.candidate, phrase) for match in found):
                found += self._guessed(partial, phrase)
            statement.matches += found
        if statement.matches:
            self._discount_ordinary_words(statement)

    def _whole_title(self, phrases: list[Phrase]) -> Match | None:
        """A statement that is a code's title, word for word, has that code."""
        if all(_OF_A_TITLE.isdisjoint(phrase.places) for phrase in phrases):
            return None
        last = max(phrase.members[-1] for phrase in phrases)
        start, end = self._reading.span(self._word_of[phrases[0].members[0]], self._word_of[last] + 1)
        code = self._codebook.tabular.titled(self._reading.text[start:end])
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
                    doubted |= word_set("mishap") if match.stem.startswith(_INJURIES) else set()
        return topics and topics | doubted

    def findings(self) -> list[Finding]:
        self._statements.sort(key=lambda statement: statement.number)
        self._add_external_causes()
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
            if match.fit >= GOOD_FIT and not self._context(match) & (NOT_SO | Context.UNCERTAIN)
        }
        elsewhere = Elsewhere(self._statements, self._reading, self._codebook.tabular)
        found: list[Finding] = []
        for statement, match in stated:
            place = ranks[statement.number]
            weight = prominence.prominence(place, asserted)
            if place == prominence.DISCUSSED and self._only_introduces(match, statement.number):
                weight = place.otherwise
            if match.stem.startswith(_EXTERNAL_CAUSES):
                weight = max(weight, prominence.REPORTABLE)
            found += self._findings_of(match, statement.number, weight, elsewhere)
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

    def _words(self, statement: int) -> str:
        first, end = self._reading.statements[statement][:2]
        return spaced(self._reading.folded[first:end])

    @cached_property
    def _all_words(self) -> str:
        """Those that the note does not deny, or say of someone else."""
        is_meant = (~self._reading.has(NOT_SO)).tolist()
        return spaced(compress(self._reading.folded, is_meant))

    @cached_property
    def _chapters_allowed(self) -> dict[str, bool]:
        return {letter: bool(words.search(self._all_words)) for letter, words in _NEEDS.items()}

    def _is_possible(self, candidate: Candidate) -> bool:
        """External causes have their own index, and codes of pregnancy and the newborn need the note to say so."""
        letter = candidate.code[0]
        if candidate.code.startswith(_BY_A_NUMBER):
            return False
        return self._chapters_allowed[letter] if letter in _NEEDS else letter not in _EXTERNAL_CAUSES

    def _drugs(self, phrase: Phrase, statement: int) -> list[Candidate]:
        first = self._reading.statements[statement].first
        return drug_findings(
            phrase,
            self._codebook,
            statement=self._words(statement),
            note=lambda: self._all_words,
            word_of=lambda position: self._word_of[phrase.members[position]] - first,
        )

    def _guessed(self, partial: list[Candidate], phrase: Phrase) -> list[Match]:
        """The term that is most nearly there, for words that name nothing whole."""
        found = matches(
            [candidate for candidate in partial if self._is_possible(candidate)][:1], phrase, self._codebook
        )
        for match in found:
            is_one_word = (match.tokens & ~phrase.modifiers & ~phrase.cues).bit_count() <= 1
            match.fit = _ONE_WORD_FALLBACK_FIT if is_one_word else _FALLBACK_FIT
            match.fit *= (phrase.weight(match.tokens) / phrase.weight(phrase.everything)) ** 0.25
        return found

    def _discount_ordinary_words(self, statement: LookedUp) -> None:
        """A word such as "stress" or "fall" is a diagnosis only where it is all that its statement says."""
        is_fragment = self._reading.statements[statement.number].is_title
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

    def _add_external_causes(self) -> None:
        """How an injury happened: the best account of it, wherever the note gives it (I.C.20)."""
        stated = (match for statement in self._statements for match in statement.matches)
        if not any(
            m.stem.startswith(_INJURIES) and m.fit >= GOOD_FIT and not m.phrase.context & NOT_SO for m in stated
        ):
            return
        options = [
            (candidate, phrase, statement)
            for statement in self._statements
            if self._reading.statements[statement.number].section not in _OF_THE_FUTURE
            for phrase in statement.phrases
            if not phrase.context & NOT_SO and not word_set("mishap").isdisjoint(phrase.places)
            for candidate in self._codebook.external_causes.candidates(phrase)
            if names_a_mishap(candidate, phrase) and self._codebook.in_release(candidate.code)
        ]
        if options:
            candidate, phrase, statement = max(options, key=lambda option: _merit_of_account(*option[:2]))
            candidate.gaps = 0
            statement.matches += matches([candidate], phrase, self._codebook)

    def _context(self, match: Match) -> Context:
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

    def _findings_of(self, match: Match, statement: int, weight: float, elsewhere: Elsewhere) -> Iterator[Finding]:
        reading, phrase = self._reading, match.phrase
        words = tuple(self._word_of[phrase.members[position]] for position in positions(match.tokens))
        is_reportable = weight >= prominence.REPORTABLE
        is_assessed = is_reportable and reading.statements[statement].section == Section.ASSESSMENT
        if is_assessed and match.stem.startswith(OF_NO_SITE) and not phrase.context:
            lend_site(match, statement, reading, self._codebook)
        stem = elsewhere.detailed(match) if is_reportable and match.words else match.stem
        manifestation = self._manifestation(match)
        codes = [self._with_seventh(one, match, statement) for one in self._each_side(stem, match)]
        if self._is_chronic_pain(match, statement):
            codes += filter(None, [self._codebook.in_release(_CHRONIC_PAIN)])
        for code in [*codes, *filter(None, [manifestation])]:
            yield Finding(
                code=code,
                span=reading.span(words[0], words[-1] + 1),
                score=match.fit,
                words=words,
                statement=statement,
                section=reading.statements[statement].section,
                context=self._context(match) & ~_OVER
                if has_seventh_character(code) and code[-1] == "S"
                else self._context(match),
                prominence=weight,
                reportable=is_reportable,
                manifestation=manifestation if code != manifestation else "",
                source=_source(match, code),
            )

    def _is_chronic_pain(self, match: Match, statement: int) -> bool:
        """A site's code does not say that its pain is chronic, so an assessment of one takes both (I.C.6.b.1.b)."""
        is_assessed = self._reading.statements[statement].section == Section.ASSESSMENT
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
        return extended(stem, tabular, words=match.words, statement=self._words(statement), elsewhere=self._course)

    @cached_property
    def _course(self) -> Course:
        reading = self._reading
        is_told = ~reading.has(NOT_SO) & (reading.section != Section.PLAN) & (reading.section != Section.INSTRUCTIONS)
        return course(spaced(compress(reading.folded, is_told.tolist())), is_own_statement=False)


def _tokens(found: Iterable[Match]) -> int:
    return reduce(or_, (match.tokens for match in found), 0)


def _merit_of_account(candidate: Candidate, phrase: Phrase) -> float:
    """The words that tell how an injury happened may stand far apart."""
    return phrase.weight(candidate.covered) - candidate.cost - _ACCOUNT_GAP_COST * candidate.gaps


def names_a_mishap(candidate: Candidate, phrase: Phrase) -> bool:
    """The index of external causes also lists places, activities and words such as "pressure"."""
    is_named = bool(candidate.tokens & phrase.having(word_set("mishap")))
    return is_named and candidate.code < "Y62" and candidate.code != _UNSTATED_CAUSE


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
