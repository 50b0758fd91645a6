"""One set of predictions beside its gold codes, and all the metrics of it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from hicu.hierarchy.tree import Hierarchy
from hicu.metrics.bootstrap import Terms
from hicu.metrics.flat import Counts, Ranks, code_aucs, defined_mean, micro_auc, ratio
from hicu.metrics.report import CodeSets, hierarchical, labels_digest
from hicu.utils.sparse import Matrix, in_columns, indicator

FREQUENCY_BANDS = {"0": (0, 0), "1-4": (1, 4), "5-19": (5, 19), "20-99": (20, 99), "100+": (100, np.inf)}
_CUTS = (1, 5, 8, 15)


@dataclass(frozen=True)
class Scored:
    """`labels` names the columns of `scores`. A gold code outside them is a miss that no ranking reaches."""

    gold: CodeSets
    answers: CodeSets
    scores: Matrix
    labels: Sequence[str]
    hierarchy: Hierarchy | None = None
    training_counts: Mapping[str, int] | None = None
    every_score: Matrix | None = None  # for the AUCs, where `scores` came from a shortlist
    auc_codes: Collection[str] | None = None  # the labels that the AUCs are over, if not all

    def on_codes(self, codes: Collection[str], *, only: bool) -> "Scored":
        """With AUCs over just these codes, as every system's must be to be compared. `only` drops all others."""
        labels = sorted(codes) if only else [*self.labels, *sorted(set(codes).difference(self.labels))]
        scores, every = (
            matrix if matrix is None else in_columns(matrix, self.labels, labels)
            for matrix in (self.scores, self.every_score)
        )
        answers = [[code for code in answer if not only or code in codes] for answer in self.answers]
        return replace(self, answers=answers, scores=scores, labels=labels, every_score=every, auc_codes=codes)

    @cached_property
    def columns(self) -> list[str]:
        """The labels, then the other codes that are gold or given."""
        used = {code for side in (self.gold, self.answers) for codes in side for code in codes}
        return [*self.labels, *sorted(used.difference(self.labels))]

    @cached_property
    def _truth(self) -> Matrix:
        return indicator(self.gold, self.columns)

    @cached_property
    def _given(self) -> Matrix:
        return indicator(self.answers, self.columns)

    @cached_property
    def counts(self) -> Counts:
        return Counts.of(self._truth, self._given)

    @cached_property
    def _ranks(self) -> Ranks:
        return Ranks(self._truth, self.scores)

    @property
    def _for_auc(self) -> tuple[Matrix, Matrix]:
        return self._truth[:, : len(self.labels)], self.scores if self.every_score is None else self.every_score

    @cached_property
    def aucs(self) -> np.ndarray:
        """For each column. NaN outside the codes that AUCs are over."""
        aucs = np.append(code_aucs(*self._for_auc), np.full(len(self.columns) - len(self.labels), np.nan))
        return np.where(self._has_auc, aucs, np.nan)

    @cached_property
    def _has_auc(self) -> np.ndarray:
        codes = set(self.labels if self.auc_codes is None else self.auc_codes)
        return np.array([code in codes for code in self.columns], bool)

    def metrics(self) -> dict[str, Any]:
        """The AUCs are over the labels, as published figures are; `macro_auc_all` adds the other gold codes at 0.5."""
        counts, size, seen = self.counts, len(self.labels), self.training_counts
        outside, (known, scores) = counts.due[size:], self._for_auc
        aucs = np.where(~self._has_auc & (counts.due > 0), 0.5, self.aucs)
        # A model that can give any of 98,000 codes is judged on those in play, as one with a fixed list of labels is.
        trained = np.array([seen is None or code in seen for code in self.columns], bool)
        in_play = np.flatnonzero(trained | (counts.due + counts.given > 0))
        listed = in_play[self._has_auc[in_play]]
        results: dict[str, Any] = {
            "micro_f1": counts.micro_f1,
            "micro_precision": counts.precision,
            "micro_recall": counts.recall,
            "wholly_right": float(np.mean([set(a) == set(b) for a, b in zip(self.gold, self.answers, strict=True)])),
            "macro_f1": counts.macro_f1,
            "macro_f1_caml": counts.among(in_play).macro_f1_caml,
            "micro_auc": micro_auc(known[:, listed], scores[:, listed]),
            "macro_auc": defined_mean(self.aucs),
            "macro_auc_all": defined_mean(aucs),
            "auc_scores": self._auc_scores(),
            "map": self._ranks.mean_average_precision(),
            **{f"p_at_{k}": self._ranks.precision_at(k) for k in _CUTS},
            **(hierarchical(self.gold, self.answers, self.hierarchy) if self.hierarchy else {}),
            "texts": len(self.gold),
            "texts_answered": sum(map(bool, self.answers)),
            "gold_assignments": int(counts.due.sum()),
            "gold_assignments_outside_labels": int(outside.sum()),
            "gold_codes_outside_labels": int(np.count_nonzero(outside)),
            "macro_auc_codes": int(np.isfinite(self.aucs).sum()),
            "labels": size,
            "labels_digest": labels_digest(self.labels),
        }
        if seen is not None:
            examples = np.array([seen.get(code, 0) for code in self.columns])
            bands = {name: (examples >= low) & (examples <= high) for name, (low, high) in FREQUENCY_BANDS.items()}
            results["by_frequency"] = [
                _band(name, counts.among(members), aucs[members]) for name, members in bands.items()
            ]
        return results

    def _auc_scores(self) -> str:
        if self.every_score is not None:
            return "every code, scored apart from the shortlist that the other metrics use"
        sizes = np.diff(self.scores.indptr)
        if np.isin(sizes, (0, len(self.labels))).all():
            return "every code"
        return f"about {sizes.mean():,.0f} candidates for each text; the other codes tie for last"

    def terms(self) -> dict[str, Terms]:
        """For the bootstrap. The units of a macro average are the gold codes in sorted order, in every system."""
        due = np.array(sorted(np.flatnonzero(self.counts.due), key=self.columns.__getitem__))
        by_text, by_code = Counts.of(self._truth.T.tocsr(), self._given.T.tocsr()), self.counts.among(due)
        means = {
            "macro_f1": ratio(2 * by_code.hits, by_code.given + by_code.due),
            "macro_auc": self.aucs[due],
            "map": self._ranks.average_precisions(),
            **{f"p_at_{k}": self._ranks.precisions_at(k) for k in _CUTS},
        }
        terms = {name: np.stack([np.nan_to_num(values), np.isfinite(values)]) for name, values in means.items()}
        return terms | {"micro_f1": np.stack([2 * by_text.hits, by_text.given + by_text.due])}


def _band(name: str, counts: Counts, aucs: np.ndarray) -> dict[str, Any]:
    return {
        "training_examples": name,
        "gold_codes": int(np.count_nonzero(counts.due)),
        "gold_assignments": int(counts.due.sum()),
        "micro_f1": counts.micro_f1,
        "macro_f1": counts.macro_f1,
        "macro_auc": defined_mean(aucs),
    }
