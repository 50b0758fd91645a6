"""Detail that the rest of a note lends to a finding: a more specific form of it, a qualifier, or its side."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from hicu.scorers.terms.lookup.completion import TabularList
from hicu.scorers.terms.lookup.matches import SIDES, Match
from hicu.scorers.terms.lookup.phrases import Phrase, positions
from hicu.scorers.terms.related import word_set
from hicu.text.reading import Context, Reading, Section

_DIABETES_BY_DEFAULT = "E11.9"  # type 2 is assumed only if the note gives no type (I.C.4.a.2)
_TYPE_1_DIABETES = "E10.9"
_SIDE_REACH = 3  # tokens after "left" that it may describe
_SIDE_MAJORITY = 2  # a side must be given for a site this many times as often as the other
_OF_A_SIDE = frozenset({"side", "lateralit"})
_ANY_SITE = ""  # a form's "Side: right" is said of whatever the note is about
NOT_SO = Context.DENIED | Context.HYPOTHETICAL | Context.FAMILY | Context.OTHER_PERSON
_NO_DETAIL = NOT_SO | Context.UNCERTAIN | Context.PAST
GOOD_FIT = 0.5


@dataclass(slots=True)
class LookedUp:
    """A statement, with what was found in it."""

    number: int
    phrases: list[Phrase]
    matches: list[Match] = field(default_factory=list)
    explained: float = 0.0  # the share of its words that name findings


def _naming(match: Match) -> set[str]:
    return {match.phrase.senses[position].plain for position in positions(match.candidate.tokens)} - SIDES


class Elsewhere:
    def __init__(self, statements: Sequence[LookedUp], reading: Reading, tabular: TabularList) -> None:
        self._statements = statements
        self._reading = reading
        self._tabular = tabular

    @cached_property
    def _stated(self) -> dict[str, dict[str, set[str]]]:
        """The stems that the note asserts, by category, each with the words that named it."""
        stems: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for match in (match for statement in self._statements for match in statement.matches):
            if match.fit >= GOOD_FIT and not match.phrase.context & _NO_DETAIL:
                stems[match.stem[:3]][match.stem] |= _naming(match)
        return stems

    def detailed(self, match: Match) -> str:
        """The one more specific form of it that the note also states, and the side that the note gives its site."""
        tabular = self._tabular
        stem = match.stem
        stated = self._stated.get(stem[:3], {})
        is_untyped = stem == _DIABETES_BY_DEFAULT and not any("2" in words for words in stated.values())
        if is_untyped and _TYPE_1_DIABETES[:3] in self._stated:
            return _TYPE_1_DIABETES
        others = sorted(stated.keys() - {stem})
        finer = [other for other in others if tabular.is_refinement(other, stem)]
        if others and not finer and tabular.nodes[stem].title.endswith(", unspecified"):
            finer = [other for other in others if _naming(match) < stated[other]]  # "back pain", "low back pain"
            finer = [other for other in finer if not tabular.nodes[other].title.startswith("Other")]
        finer = [other for other in finer if " with " not in tabular.nodes[other].title]  # a complication is no detail
        finest = [one for one in finer if not any(tabular.is_refinement(other, one) for other in finer)]
        if len(finest) == 1 and not match.words & SIDES - tabular.detail(finest[0]).stated:
            stem = finest[0]
        stem = self._with_qualifiers(stem, match)
        if not match.words & SIDES and tabular.complete(stem, match.words | {"left"}).code != stem:
            detail = tabular.detail(stem)
            side = self._side_of(
                (match.words | detail.vague) & word_set("site") or match.phrase.words(match.candidate.head)
            )
            if side:
                match.words.add(side)
                stem = tabular.complete(stem, match.words).code
        return stem

    def _with_qualifiers(self, stem: str, match: Match) -> str:
        """The "fracture" that an X-ray calls nondisplaced is the one in the assessment."""
        name = match.phrase.senses[match.candidate.head.bit_length() - 1].form
        qualifiers = self._qualifiers.get(name, set()) - match.words
        if not qualifiers or match.words & word_set("detail") or self._namesakes[name] > 1:
            return stem
        match.words |= qualifiers
        return self._tabular.complete(stem, match.words).code

    @cached_property
    def _namesakes(self) -> Counter[str]:
        """For each word, how many categories of the assessment's findings it is the main term of."""
        named = {
            (match.phrase.senses[match.candidate.head.bit_length() - 1].form, match.stem[:3])
            for statement in self._statements
            if self._reading.statements[statement.number].is_title
            for match in statement.matches
        }
        return Counter(name for name, _ in named)

    @cached_property
    def _qualifiers(self) -> dict[str, set[str]]:
        """For each word, the words of detail that stand in a segment with it."""
        qualifiers: dict[str, set[str]] = defaultdict(set)
        for phrase in (phrase for statement in self._statements for phrase in statement.phrases):
            for word in word_set("detail") & phrase.places.keys() if not phrase.context & _NO_DETAIL else ():
                for position in positions(phrase.segments_of(phrase.places[word][0].tokens)):
                    qualifiers[phrase.senses[position].form].add(word)
        return qualifiers

    @cached_property
    def _sides(self) -> dict[str, Counter[str]]:
        """For each word, how often each side is said of it."""
        sides: dict[str, Counter[str]] = defaultdict(Counter)
        for statement in self._statements:
            section = self._reading.statements[statement.number].section
            votes = 1 if section in (Section.EXAMINATION, Section.RESULTS) else _SIDE_MAJORITY + 1
            for phrase in statement.phrases:
                for side in SIDES & phrase.places.keys() if not phrase.context & NOT_SO else ():
                    for place in phrase.places[side]:
                        if phrase.everything == place.tokens or (
                            len(phrase.members) == 2 and phrase.having(_OF_A_SIDE)
                        ):
                            sides[_ANY_SITE][side] += 1
                        following = (place.tokens << _SIDE_REACH + 1) - (place.tokens << 1)
                        for word in phrase.words(following & phrase.segments_of(place.tokens)):
                            sides[word][side] += votes
        return sides

    def _side_of(self, sites: set[str]) -> str:
        votes = sum((self._sides[site] for site in (*sites, _ANY_SITE) if site in self._sides), Counter())
        (side, most), (_, next_most) = [*votes.most_common(2), ("", 0), ("", 0)][:2]
        return side if most >= _SIDE_MAJORITY * next_most else ""
