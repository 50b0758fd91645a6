"""The inside of a coder."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from hicu.coder.card import ModelCard
from hicu.coder.certificate import Certificate
from hicu.coder.decide import Decider
from hicu.coder.term_match import KnownTerms
from hicu.coder.training_record import TrainingRecord
from hicu.decisions.answers import ScoredCode
from hicu.decisions.rule import Choice, DecisionRule
from hicu.guidelines import guidelines_for
from hicu.hierarchy.standards import system_name
from hicu.hierarchy.surface import Surface
from hicu.hierarchy.system import Node
from hicu.hierarchy.tree import Hierarchy
from hicu.scorers.base import BATCH_TEXTS, ScoredBatch, Scorer, batches
from hicu.scorers.carried import CarriedPicker, CarriedScorer, CarriedSurface
from hicu.scorers.local import LeafPicker
from hicu.text.tokens import has_words
from hicu.utils.sparse import Matrix, kept, row_of_entries, stacked

_MOST_BATCH_TEXTS = 1024
_MOST_BATCH_SCORES = 2**22  # a scorer may give every label a score


class Place(NamedTuple):
    """Where a code stands in the hierarchy."""

    code: str
    title: str
    path: tuple[str, ...]
    assignable: bool
    is_collapsed: bool  # as a label, it stands for the codes beneath it
    grouping: list[Node]  # the steps of its path, itself included, that are of a named kind
    system: str


@dataclass(frozen=True, kw_only=True)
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
    follows_guidelines: bool = False
    cleaning: str = ""  # what an importer did to the training texts, and so is done to every note
    training_record: TrainingRecord | None = None  # a folder of format 1 has none
    certificate: Certificate | None = None
    before_updates: "FittedModel | None" = None
    renamed: Mapping[str, str] = field(default_factory=dict)  # the latest name of a trained code, where it differs

    @property
    def trained(self) -> "FittedModel":
        return self.before_updates or self

    @property
    def calibrated(self) -> bool:
        return self.rule.labels is not None

    @property
    def language(self) -> str:
        return self.card.settings["language"]

    @cached_property
    def codes_verbatims(self) -> bool:
        """Whether its texts are reports of one event each: it gives one code, or its codes are MedDRA's."""
        return self.rule.single_label or any(system.name == "meddra" for system in self.hierarchy.systems)

    def reads_verbatims(self, split: bool) -> bool:
        """Asking to split says that the texts are verbatims. Guidelines, though, code a text as a whole."""
        return self.codes_verbatims or (split and not self.follows_guidelines)

    @property
    def codes(self) -> set[str]:
        """The codes that the model can give, or has learnt from."""
        return {*self.scorer.labels, *self.counts, *(entry.code for entry in (self.surface or Surface([])).entries)}

    def on_release(self, hierarchy: Hierarchy, renamed: Mapping[str, str]) -> "FittedModel":
        """The same model on another hierarchy. A code whose name is not in it is no longer given."""
        trained = self.trained
        counts = Counter[str]()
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
            certificate=None,
        )

    @cached_property
    def place_of(self) -> Callable[[str], Place]:
        """Cached, since the same codes are suggested again and again."""
        hierarchy = self.hierarchy
        collapsed = self.collapsed

        @cache
        def place_of(code: str) -> Place:
            path = hierarchy.path(code)
            return Place(
                code=code,
                title=hierarchy[code].title,
                path=path,
                assignable=hierarchy[code].assignable,
                is_collapsed=code in collapsed,
                grouping=[hierarchy[step] for step in (*path, code) if hierarchy[step].kind],
                system=system_name(hierarchy, code),
            )

        return place_of

    @cached_property
    def known_terms(self) -> KnownTerms:
        return KnownTerms(self.scorer.labels, self.hierarchy, self.language)

    @property
    def batch_texts(self) -> int:
        """How many short texts to score at once. A call of a scorer costs as much as some twenty phrases."""
        return max(BATCH_TEXTS, min(_MOST_BATCH_TEXTS, _MOST_BATCH_SCORES // max(len(self.scorer.labels), 1)))

    def strength(self, choice: Choice | ScoredCode) -> float:
        """What triage judges a code by: its probability, or with no corpus the score itself.

        Such a model is calibrated on its audit, after the audited answers were judged, and must judge others alike.
        """
        return choice.probability if self.counts else choice.score

    @cached_property
    def decider(self) -> Decider:
        omit = self.card.settings.get("omit", ())
        return Decider(
            rule=self.rule,
            labels=self.scorer.labels,
            hierarchy=self.hierarchy,
            picker=self.picker,
            language=self.language,
            guidelines=guidelines_for(self.hierarchy, omit) if omit or self.follows_guidelines else None,
            follows_guidelines=self.follows_guidelines,
        )

    @cached_property
    def code_systems(self) -> tuple[dict[str, str], ...]:
        return tuple({"name": system.name, "release": system.release} for system in self.hierarchy.systems)

    @cached_property
    def collapsed(self) -> set[str]:
        """The labels that stand for other codes beneath them."""
        if not self.surface:
            return set()
        return {node for code in self.counts if (node := self.surface.relabel(code, self.hierarchy)) != code}

    def read(self, texts: Sequence[str]) -> ScoredBatch:
        """Score one batch. A text with no words has no scores."""
        batch = self.scorer.read(texts)
        is_readable = np.array([has_words(text) for text in texts])
        return batch._replace(scores=kept(batch.scores, is_readable[row_of_entries(batch.scores)]))

    def scores(self, texts: Sequence[str]) -> Matrix:
        return stacked([self.read(batch).scores for batch in batches(texts, len)])
