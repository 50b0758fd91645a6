"""The inside of a coder."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from hicu.coder.card import ModelCard
from hicu.decisions.rule import Choice, DecisionRule
from hicu.hierarchy.label_tree import LabelTree
from hicu.hierarchy.surface import Surface
from hicu.hierarchy.tree import Hierarchy
from hicu.scorers.base import Scorer
from hicu.scorers.carried import CarriedPicker, CarriedScorer, CarriedSurface
from hicu.scorers.local import LeafPicker
from hicu.text.tokens import has_words
from hicu.utils.sparse import Matrix, kept, row_of_entries


@dataclass(frozen=True)
class FittedModel:
    """Everything that training produces. After an update, all of it speaks the codes of the new release."""

    card: ModelCard
    hierarchy: Hierarchy
    scorer: Scorer
    rule: DecisionRule
    counts: Mapping[str, int]  # training documents for each original code
    surface: Surface | None = None
    picker: LeafPicker | None = None
    assignable_only: bool = False
    before_updates: "FittedModel | None" = None
    renamed: Mapping[str, str] = field(default_factory=dict)  # the latest name of a trained code, where it differs

    @property
    def trained(self) -> "FittedModel":
        return self.before_updates or self

    @property
    def codes(self) -> set[str]:
        """The codes that the model can give, or has learnt from."""
        return {*self.scorer.labels, *self.counts, *(entry.code for entry in (self.surface or Surface([])).entries)}

    def on_release(self, hierarchy: Hierarchy, renamed: Mapping[str, str]) -> "FittedModel":
        """The same model on another hierarchy. A code whose name is not in it is no longer given."""
        trained, counts = self.trained, Counter[str]()
        names = {code: name for code in trained.codes if (name := renamed.get(code, code)) in hierarchy}
        for code in filter(names.__contains__, trained.counts):
            counts[names[code]] += trained.counts[code]
        scorer = CarriedScorer(trained.scorer, names)
        return replace(
            self,
            hierarchy=hierarchy,
            scorer=scorer,
            counts=dict(counts),
            surface=CarriedSurface(trained.surface, names) if trained.surface else None,
            picker=CarriedPicker(trained.picker, scorer, names) if trained.picker else None,
            before_updates=trained,
            renamed=renamed,
        )

    @cached_property
    def tree(self) -> LabelTree:
        return LabelTree(self.hierarchy, self.scorer.labels)

    @cached_property
    def collapsed(self) -> set[str]:
        """The labels that stand for other codes beneath them."""
        surface = self.surface or Surface([])
        return {node for code in self.counts if (node := surface.relabel(code, self.hierarchy)) != code}

    def code(self, choice: Choice) -> str:
        return self.scorer.labels[choice.label] if choice.ancestor is None else self.tree.codes[choice.ancestor]

    def scores(self, texts: Sequence[str]) -> Matrix:
        """A text with no words has none."""
        scores = self.scorer.score(texts)
        return kept(scores, np.array(list(map(has_words, texts)))[row_of_entries(scores)])

    def allowed(self, answer: Iterable[str], assignable_only: bool | None = None) -> list[str]:
        """The codes of an answer that may be given, by the option or else by the model's default."""
        only = self.assignable_only if assignable_only is None else assignable_only
        return [code for code in answer if not only or self.hierarchy[code].assignable]
