"""The answer with no training, where the code system has an alphabetic index, and how often it was right."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from hicu.scorers.stack.candidates import Candidates, Columns, best_keys
from hicu.scorers.stack.members.base import Opinion, Proposer, TrainingSet
from hicu.scorers.stack.observation import Observation
from hicu.scorers.stack.plan import Plan
from hicu.scorers.stack.vocabulary import Vectors
from hicu.scorers.terms.matcher import indexed_system
from hicu.utils.sparse import group_max, order_within, positions

_PROPOSED = 20  # of the best scores, beside every finding
_LEVELS_ABOVE = 3  # a team may code less deeply than the index does, as without the seventh character
_PRIOR = 0.4  # the precision of a finding before any has been counted; it weighs as much as one
_NOT_PRESENT = 0.5  # in choosing a code's best finding, the weight of one that is denied, past or the like


@dataclass(frozen=True, kw_only=True)
class AlphabeticIndex(Proposer):
    title = "alphabetic index"
    starting_column = "untrained"

    found: np.ndarray  # for each label, in how many texts the index gave it
    right: np.ndarray  # and in how many of those it was right

    @classmethod
    def suits(cls, plan: Plan) -> bool:
        return plan.settings.language == "english" and indexed_system(plan.task.hierarchy) is not None

    @classmethod
    def fit(cls, training: TrainingSet) -> Self:
        indexed = training.summary.indexed
        right = indexed.multiply(training.truth).sum(axis=0)
        return cls(resources=training.resources, found=indexed.sum(axis=0), right=right)

    def examine(self, seen: Observation, vectors: Vectors) -> Opinion:
        untrained, width = seen.untrained, seen.shape[1]
        assert untrained
        keys, of_codes = _describe_findings(seen)
        above, levels_above, beneath = self._ancestors(keys)

        def columns(candidates: Candidates) -> Columns:
            found = candidates.values_by_key(keys, of_codes)
            found["untrained"] = candidates.values(untrained.scores)
            found |= candidates.standing("untrained", found["untrained"])
            of_ancestors = {"index_fit_beneath": of_codes["index_fit"][beneath], "index_levels_above": levels_above}
            found |= candidates.values_by_key(above, of_ancestors)
            found |= self._of_relatives(seen, candidates)
            return found | {name: values[candidates.label] for name, values in self._of_labels.items()}

        source = dict(zip(above.tolist(), (keys[beneath] % width).tolist(), strict=True))
        source |= dict(zip(keys.tolist(), (keys % width).tolist(), strict=True))

        def explained(explain: Callable[..., list[list[Any]]], row: int, labels: Sequence[int]) -> list[list[Any]]:
            """An ancestor is explained by the finding beneath it."""
            known = {label: source[key] for label in labels if (key := row * width + label) in source}
            by_label = dict(zip(known, explain(row, list(known.values())), strict=True))
            return [by_label.get(label, []) for label in labels]

        return Opinion(
            columns=columns,
            proposals=[keys, above, best_keys(untrained.scores, _PROPOSED)],
            evidence=partial(explained, untrained.evidence),
            reasons=partial(explained, untrained.reasons),
        )

    def _ancestors(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rising keys of the findings' ancestors, with the distance to the nearest finding and its place."""
        ancestry = self.resources.ancestry
        width = len(ancestry.parent)
        text, label = np.divmod(keys, width)
        place = np.arange(len(keys))
        found = []
        for level in range(1, _LEVELS_ABOVE + 1):
            climbs = (ancestry.parent[label] < width) & (ancestry.category[label] != label)
            text, label, place = text[climbs], ancestry.parent[label[climbs]], place[climbs]
            found.append((text * width + label, np.full(len(place), level), place))
        above, levels, places = map(np.concatenate, zip(*found, strict=True))
        above, nearest = np.unique(above, return_index=True)
        return above, levels[nearest], places[nearest]

    def _of_relatives(self, seen: Observation, candidates: Candidates) -> Columns:
        """The best finding under the same parent, and in the same category."""
        ancestry, findings = self.resources.ancestry, seen.findings
        columns = {}
        for name, node in (("family", ancestry.parent), ("category", ancestry.category)):
            keys, group = np.unique(findings.text * ancestry.nodes + node[findings.label], return_inverse=True)
            place = positions(keys, candidates.text * ancestry.nodes + node[candidates.label])
            columns[f"index_fit_in_{name}"] = group_max(group, findings.fit, len(keys) + 1)[place]
        return columns

    @cached_property
    def _of_labels(self) -> Columns:
        columns = {"index_seen": self.found, "index_precision": (self.right + _PRIOR) / (self.found + 1)}
        for name, group in self.resources.ancestry.groups.items():
            precision = (np.bincount(group, self.right) + _PRIOR) / (np.bincount(group, self.found) + 1)
            columns[f"index_{name}_precision"] = precision[group]
        return columns


def _describe_findings(seen: Observation) -> tuple[np.ndarray, Columns]:
    """The rising keys of the codes that were found, and their features."""
    findings = seen.findings
    keys = findings.text * seen.shape[1] + findings.label
    order = order_within(keys, findings.fit * findings.prominence * np.where(findings.context, _NOT_PRESENT, 1))
    keys, firsts, counts = np.unique(keys[order], return_index=True, return_counts=True)
    best = order[firsts]
    return keys, {
        "index_fit": findings.fit[best],
        "index_prominence": findings.prominence[best],
        "index_section": findings.section[best],
        "index_context": findings.context[best],
        "index_words": findings.words[best],
        "index_findings": counts,
    }
