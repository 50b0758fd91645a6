"""From the phrases of a statement to its matches: the candidates that won, each completed as far as its words go."""

from collections.abc import Sequence
from dataclasses import dataclass

from hicu.scorers.terms.lexicon import Fit
from hicu.scorers.terms.lookup.candidate import Candidate
from hicu.scorers.terms.lookup.choice import winners
from hicu.scorers.terms.lookup.codebook import Codebook
from hicu.scorers.terms.lookup.entries import Entry
from hicu.scorers.terms.lookup.phrases import Joint, Phrase, positions

SIDES = frozenset({"left", "right", "bilateral"})
_REASONS_FOR_A_VISIT = ("Z0", "Z4", "Z5", "Z71", "Z76")
_BY_DOMINANCE = ("G81", "G83", "I69")
_DOMINANCE = frozenset({"dominant", "nondominant"})
_OF_CARE = ("Z", "T8")

# A match's fit, from 0 to 1. Chosen on the dev sets.
BEST_FIT = 0.96
_GAP_COST = 0.15
_INEXACT_COST = 0.03
_GUESS_COST = 0.25
_UNEXPLAINED_COST = 0.12  # if it accounts for none of its segments' words
_COSTLY_SHARE = 0.5  # of what its candidate was charged for being a loose or residual term
_LEAST_FIT = 0.05


@dataclass(slots=True, kw_only=True, eq=False)
class Match:
    candidate: Candidate
    phrase: Phrase
    indexed: str  # the code that the index or the term gave
    stem: str
    words: set[str]  # all that describe it
    tokens: int  # those that it accounts for
    fit: float


def matches(candidates: Sequence[Candidate], phrase: Phrase, codebook: Codebook) -> list[Match]:
    known = [candidate for candidate in candidates if codebook.in_release(candidate.code)]
    chosen = winners(known, phrase) if len(known) > 1 else known
    named = 0
    for candidate in chosen:
        if not is_weak(candidate, phrase):
            named |= candidate.covered
    found: list[Match] = []
    used = 0
    for candidate in chosen:
        if candidate.tokens & ~used:
            found.append(_completed(candidate, phrase, codebook, named))
            used |= found[-1].tokens & ~candidate.covered
    return found


def is_weak(candidate: Candidate, phrase: Phrase) -> bool:
    """Whether its words are often used with no diagnosis in mind, as "exercise" and "follow up" are."""
    named = candidate.tokens & ~phrase.modifiers
    telling = named & ~phrase.ordinary
    if candidate.code.startswith(_REASONS_FOR_A_VISIT) and candidate.tokens.bit_count() <= 2:
        return True
    if not telling:
        count = named.bit_count()
        return count <= 1 or (count == 2 and bool(candidate.inexact or candidate.code.startswith(_OF_CARE)))
    return not telling & ~candidate.doubtful and telling.bit_count() == 1 and (named == telling or candidate.gaps > 0)


def _completed(candidate: Candidate, phrase: Phrase, codebook: Codebook, named: int) -> Match:
    indexed = codebook.in_release(candidate.code)
    assert indexed
    describing = _describing(candidate, phrase, named)
    words = phrase.words(describing)
    if "leg" in words and all(place.fit == Fit.IMPLIED for place in phrase.places.get("lower", ())):
        words.discard("lower")  # a leg is a lower limb, but not a lower leg
    if isinstance(candidate.source, Entry):
        words |= candidate.source.words - SIDES
    if len(words & SIDES) > 1 or (not words & SIDES and phrase.places.keys() & SIDES):
        words = words - SIDES | _side(candidate, phrase, describing, named)
    if indexed.startswith(_BY_DOMINANCE) and not words & _DOMINANCE:
        words.add("nondominant" if "left" in words else "dominant")  # I.C.6.a
    completed = codebook.tabular.complete(indexed, words)
    tokens = candidate.covered | phrase.having(completed.words) & describing
    around = phrase.segments_of(candidate.tokens) & ~phrase.cues & ~phrase.modifiers | tokens
    explained = phrase.weight(tokens | around & named) / phrase.weight(around)
    fit = (
        BEST_FIT
        - _GAP_COST * candidate.gaps
        - _INEXACT_COST * candidate.inexact.bit_count()
        - _GUESS_COST * completed.is_guess
        - _UNEXPLAINED_COST * (1 - explained)
        - _COSTLY_SHARE * max(candidate.cost, 0)
    )
    return Match(
        candidate=candidate,
        phrase=phrase,
        indexed=indexed,
        stem=completed.code,
        words=words,
        tokens=tokens,
        fit=max(fit, _LEAST_FIT),
    )


def _describing(candidate: Candidate, phrase: Phrase, named: int) -> int:
    """Its tokens, and the free ones of its segments and of those after it that name nothing else."""
    tokens = phrase.segments_of(candidate.tokens)
    if candidate.shared:  # the neighbour's own words do not describe it
        return phrase.segments_of(candidate.tokens & ~candidate.shared) & ~named | candidate.covered
    for segment in phrase.segments:
        if segment > tokens:
            if segment & named & ~candidate.covered:
                break
            tokens |= segment
    leading = phrase.segments[0]
    if not leading & named and phrase.segments_of(leading << 1) & candidate.tokens:
        tokens |= leading
    return tokens & ~named | candidate.covered


def _side(candidate: Candidate, phrase: Phrase, describing: int, named: int) -> set[str]:
    """Side belongs to its own finding: the nearest one before it, unless the finding has both."""
    sides = phrase.having(SIDES)
    if within := sides & describing:
        said = phrase.words(within) & SIDES
        differing = candidate.tokens & ~candidate.shared
        if "bilateral" in said:
            return {"bilateral"}
        if len(near := phrase.words(within & phrase.segments_of(differing)) & SIDES) == 1 and candidate.shared:
            return near
        is_comparison = "greater" in phrase.places or "than" in phrase.places
        return (
            {"bilateral"}
            if is_comparison or Joint.AND in phrase.joints_within(within)
            else _nearest(within, candidate, phrase)
        )
    if candidate.shared and (within := sides & phrase.segments_of(candidate.tokens)):
        return _nearest(within, candidate, phrase)  # "right hip and knee"
    earlier = sides & (candidate.tokens & -candidate.tokens) - 1
    if earlier and set(phrase.joints_within(1 << earlier.bit_length() - 1 | candidate.head)) == {Joint.LINK}:
        return phrase.words(1 << earlier.bit_length() - 1) & SIDES  # "left knee pain due to osteoarthritis"
    return set()


def _nearest(sides: int, candidate: Candidate, phrase: Phrase) -> set[str]:
    places = list(positions(candidate.tokens & ~candidate.shared))
    nearest = min(positions(sides), key=lambda side: min(abs(side + 0.25 - place) for place in places))
    return phrase.words(1 << nearest) & SIDES
