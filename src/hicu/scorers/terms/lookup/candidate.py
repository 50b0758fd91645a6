"""A code that some tokens of a phrase may name, and its merit beside the others."""

from collections.abc import Callable
from dataclasses import dataclass

from hicu.scorers.terms.lookup.entries import Entry
from hicu.scorers.terms.lookup.phrases import Phrase, stretch

# A candidate's merit is the weight of its tokens, each from 0.6 to 1, less these costs. Chosen on the dev sets.
INEXACT_COST = 0.12  # for a token that is only a variant of the entry's word, or implies it
_OPTIONAL_SHARE = 0.95
_GAP_COST = 0.3  # for each token between a candidate's words that it does not account for
_LINKED_GAP_COST = 0.15
_JOINT_COST = 0.05


@dataclass(slots=True, kw_only=True, eq=False)
class Candidate:
    code: str
    head: int  # the token of the main term
    tokens: int  # those that it needs
    covered: int  # the same, and the optional ones that it accounts for too
    source: Entry | Callable[[], str]  # a term's wording is worked out only if it is asked for
    inexact: int = 0
    doubtful: int = 0  # those of the inexact that are not listed synonyms either
    linked: int = 0  # those that name a second condition, after "with" or "due to"
    shared: int = 0  # those that belong to a neighbour as well, as "ulcers" in "gastric and duodenal ulcers"
    is_causal: bool = False  # its link is "due to", which the note must state
    cost: float = 0.0
    gaps: int = 0
    merit: float = 0.0
    manifestation: str = ""

    @property
    def wording(self) -> str:
        return self.source.path if isinstance(self.source, Entry) else self.source()

    def weigh(self, phrase: Phrase) -> "Candidate":
        tokens, covered = self.tokens, self.covered
        if not covered & covered - 1:  # a single token
            self.merit = phrase.weights[tokens.bit_length() - 1] - INEXACT_COST * bool(self.inexact) - self.cost
            return self
        within = stretch(tokens)
        self.gaps = (within & ~(covered | phrase.cues | phrase.modifiers)).bit_count()
        self.merit = (
            phrase.weight(tokens)
            + (_OPTIONAL_SHARE * phrase.weight(covered ^ tokens) if covered != tokens else 0)
            - INEXACT_COST * self.inexact.bit_count()
            - (_LINKED_GAP_COST if self.linked else _GAP_COST) * self.gaps
            - _JOINT_COST * (within & within - 1 & phrase.joined).bit_count()
            - self.cost
        )
        return self
