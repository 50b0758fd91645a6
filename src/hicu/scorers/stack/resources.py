"""What all of a stack's members share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hicu.hierarchy.tree import Hierarchy
from hicu.scorers.stack.ancestry import Ancestry
from hicu.scorers.stack.kinds import TextKind
from hicu.scorers.stack.vocabulary import Vocabulary
from hicu.scorers.terms.matcher import Matcher
from hicu.scorers.terms.wording import Trait


@dataclass(frozen=True, kw_only=True)
class Resources:
    kind: TextKind
    hierarchy: Hierarchy
    matcher: Matcher
    ancestry: Ancestry
    # These two depend on the training texts, so each fold has its own.
    vocabulary: Vocabulary
    term_uses: np.ndarray  # how often coders wrote or marked each term

    @property
    def labels(self) -> list[str]:
        return self.matcher.labels

    @cached_property
    def is_listed(self) -> np.ndarray:
        """For each term, whether it is the terminology's own, rather than learnt from the corpus."""
        index = self.matcher.index
        return ~index.has(Trait.LEARNT, np.arange(len(index.label)))

    @cached_property
    def is_usable(self) -> np.ndarray:
        """For each term, whether this fit may know it. A term that only the left-out fold has would be a leak."""
        return self.is_listed | (self.term_uses > 0)
