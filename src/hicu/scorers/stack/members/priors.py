"""What is known before a text is matched: how common each code is, where it stands, and how long the text is."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from hicu.scorers.stack.candidates import Candidates, Columns
from hicu.scorers.stack.members.base import Opinion, Proposer, TrainingSet
from hicu.scorers.stack.observation import Observation
from hicu.scorers.stack.vocabulary import Vectors
from hicu.scorers.terms.wording import Trait


@dataclass(frozen=True, kw_only=True)
class Priors(Proposer):
    title = "code frequencies"

    label_share: np.ndarray

    @classmethod
    def fit(cls, training: TrainingSet) -> Self:
        return cls(resources=training.resources, label_share=training.label_share)

    def examine(self, seen: Observation, vectors: Vectors) -> Opinion:
        tokens = seen.tokens
        letters = np.bincount(tokens.text, tokens.ends - tokens.starts, len(seen.texts))

        def columns(candidates: Candidates) -> Columns:
            of_texts = {"letters": letters[candidates.text], "words": tokens.lengths[candidates.text]}
            return of_texts | {name: values[candidates.label] for name, values in self._of_labels.items()}

        return Opinion(columns=columns)

    @cached_property
    def _of_labels(self) -> Columns:
        matcher, ancestry = self.resources.matcher, self.resources.ancestry
        index, size = matcher.index, len(matcher.labels)
        children = np.bincount(ancestry.parent, minlength=size)

        def has_title_that_is(trait: Trait) -> np.ndarray:
            both = trait | Trait.TITLE
            return np.bincount(index.label[index.traits & both == both], minlength=size) > 0

        columns = {
            "examples": self.label_share,
            "depth": ancestry.depth,
            "children": children[:size],
            "siblings": children[ancestry.parent],
            "assignable": matcher.assignable,
            "title_length": matcher.title_length,
            "terms": np.bincount(index.label[self.resources.is_listed], minlength=size),
            "is_DEFAULT": has_title_that_is(Trait.DEFAULT),
            "is_OTHER": has_title_that_is(Trait.OTHER),
        }
        for name, group in ancestry.groups.items():
            columns[f"{name}_examples"] = np.bincount(group, self.label_share)[group]
        return columns
