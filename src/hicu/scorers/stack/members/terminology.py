"""The mentions of each code's terms, and how often such mentions were right in training.

Shapes: M terms, L labels.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Self

import numpy as np

from hicu.scorers.stack.candidates import Candidates, Columns
from hicu.scorers.stack.members.base import Opinion, Proposer, TrainingSet
from hicu.scorers.stack.observation import WHOLE, Observation, with_context
from hicu.scorers.stack.vocabulary import Vectors
from hicu.scorers.terms.matcher import ByCode
from hicu.scorers.terms.prominence import section_weights
from hicu.scorers.terms.support import support
from hicu.scorers.terms.wording import Trait
from hicu.text.tokens import Span
from hicu.utils.sparse import ranks_within, row_of_entries, values_at

# The precision that a match is given before any has been counted; it weighs as much as one match.
_STRONG_PRIOR, _WEAK_PRIOR = 0.3, 0.05
_LEAST_PROPOSED, _MOST_PROPOSED = 25, 400  # between them, a text gets one more for every two words
_GOOD = 0.25  # the score from which a mention counts as a place where the code is discussed
_CONVINCING = 0.02  # the merit below which a mention is weak evidence


@dataclass(frozen=True, kw_only=True)
class Terminology(Proposer):
    title = "terminology"
    starting_column = "score"

    term_record: np.ndarray  # (2, M) how often a term was there, and how often its code was then right
    label_record: np.ndarray  # (4, L) the same for a label's strong matches, then for its weak ones
    label_count: np.ndarray  # (L,) how many of the same texts have the label

    @classmethod
    def fit(cls, training: TrainingSet) -> Self:
        summary, truth = training.summary, training.truth
        term_label = training.resources.matcher.index.label
        terms = summary.terms.indices
        right = values_at(truth, row_of_entries(summary.terms), term_label[terms])
        term_record = [np.bincount(terms, weights, len(term_label)) for weights in (None, right)]
        label_record = [
            counted.sum(axis=0)
            for matches in (summary.strong, summary.weak)
            for counted in (matches, matches.multiply(truth))
        ]
        return cls(
            resources=training.resources,
            term_record=np.array(term_record, np.float32),
            label_record=np.array(label_record, np.float32).reshape(4, truth.shape[1]),
            label_count=training.label_share * np.array(truth.shape[0]),
        )

    def examine(self, seen: Observation, vectors: Vectors) -> Opinion:
        codes, of_codes = self._describe_mentions(seen)
        text = codes.keys // seen.shape[1]
        ranks = ranks_within(text, of_codes["merit"])
        room = np.minimum(_LEAST_PROPOSED + seen.tokens.lengths // 2, _MOST_PROPOSED)
        parents = self.resources.ancestry.parents_of(codes.keys[ranks < self.resources.kind.parents_proposed])

        def columns(candidates: Candidates) -> Columns:
            found = candidates.values_by_key(codes.keys, of_codes)
            found |= candidates.standing("merit", found["merit"])
            return found | {name: values[candidates.label] for name, values in self._of_labels.items()}

        @cache
        def merits() -> dict[int, float]:
            return dict(zip(codes.keys.tolist(), of_codes["merit"].tolist(), strict=True))

        def evidence(row: int, labels: Sequence[int], least: float = _CONVINCING) -> list[list[Span]]:
            merit, first_key = merits(), row * seen.shape[1]
            return [
                codes.spans(row, label, least) if merit.get(first_key + label, -1) >= least else [] for label in labels
            ]

        @cache
        def best_mentions() -> dict[int, tuple[int, bool, bool, bool]]:
            best = codes.best
            parts = (seen.mentions.term[best], seen.mentions.missing[best] == 0, seen.denied[best], seen.family[best])
            return dict(zip(codes.keys.tolist(), zip(*(part.tolist() for part in parts), strict=True), strict=True))

        worded = cache(self._reasons)

        def reasons(row: int, labels: Sequence[int]) -> list[list[str]]:
            best, first_key = best_mentions(), row * seen.shape[1]
            return [[*worded(*mention)] if (mention := best.get(first_key + label)) else [] for label in labels]

        proposals = [codes.keys[ranks < room[text]], parents]
        return Opinion(
            columns=columns,
            proposals=proposals,
            evidence=evidence,
            weak_evidence=partial(evidence, least=0.0),
            reasons=reasons,
        )

    def _reasons(self, term: int, is_whole: bool, is_denied: bool, is_family: bool) -> list[str]:
        """A learnt term is note text, so it is not quoted."""
        if self.resources.is_listed[term]:
            reason = f'{"Term" if is_whole else "Part of the term"}: "{self.resources.matcher.wording(term)}".'
        else:
            reason = f"Past coding: {'these' if is_whole else 'similar'} words were given this code in training."
        return with_context(reason, is_denied, is_family)

    @cached_property
    def _of_labels(self) -> Columns:
        strong, strong_right, weak, weak_right = self.label_record
        columns = {
            "strong_seen": strong,
            "strong_precision": _precision(strong_right, strong),
            "weak_precision": _precision(weak_right, weak, _WEAK_PRIOR),
            "found_by_terms": (strong_right + weak_right / 2 + 0.5) / (self.label_count + 1),
        }
        for name, group in self.resources.ancestry.groups.items():
            columns[f"{name}_precision"] = _precision(np.bincount(group, strong_right), np.bincount(group, strong))[
                group
            ]
        return columns

    def _describe_mentions(self, seen: Observation) -> tuple[ByCode, Columns]:
        """The mentions by text and label, and the features of each such group."""
        matcher, mentions, tokens = self.resources.matcher, seen.mentions, seen.tokens
        index, term = matcher.index, mentions.term
        usable, uses = self.resources.is_usable[term], self.resources.term_uses[term]
        raw_score, dominance = support(mentions, matcher, usable)
        score = raw_score * seen.meant
        precision = _precision(self.term_record[1][term], self.term_record[0][term])
        # A whole term that has been right before keeps some merit, even where a longer term takes its words.
        trusted = mentions.near**4 * precision * seen.meant * usable
        merit = score * (_STRONG_PRIOR + precision) + _STRONG_PRIOR * trusted
        codes = ByCode(mentions, tokens, matcher, merit)

        best, best_term = codes.best, term[codes.best]
        length = index.terms.indptr[best_term + 1] - index.terms.indptr[best_term]
        columns = {name: getattr(mentions, name)[best] for name in ("found", "near", "exact", "missing", "explains")}
        columns |= {
            "merit": merit[best],
            "dominance": dominance[best],
            "denied": seen.denied[best],
            "family": seen.family[best],
            "term_weight": index.weight[best_term],
            "term_length": length,
            "term_seen": self.term_record[0][best_term],
            "term_precision": precision[best],
            "term_uses": uses[best],
            "section": tokens.section[mentions.first[best]],
            "context": mentions.context[best],
            "spread": mentions.last[best] - mentions.first[best] + 1 - length,
            "TITLE": index.has(Trait.TITLE, best_term),
            "LEARNT": index.has(Trait.LEARNT, best_term),
            "LOOSE": index.has(Trait.LOOSE, best_term),
            "INHERITED": index.has(Trait.INHERITED, best_term),
        }

        text = tokens.text[mentions.first]
        first_token = np.cumsum(tokens.lengths) - tokens.lengths
        place = (mentions.first - first_token[text]) / tokens.lengths[text]
        good = score >= _GOOD
        largest = {
            "score": score,
            "raw_score": raw_score,
            "listed_score": seen.listed_score,
            "used_score": score * (uses > 0),
            "trusted": trusted,
            "most_near": mentions.near,
            "most_weight": mentions.near**2 * index.weight[term],
            "most_explained": mentions.near * mentions.explains,
            "assessed_score": score * section_weights(tokens)[mentions.first],
            "present_score": score * (mentions.context == 0),
            "opening_score": score * (tokens.sentence_in_text[mentions.first] == 0),
            "earliest": good * (1 - place),
            "latest": good * place,
        }
        columns |= {name: codes.most(values) for name, values in largest.items()}

        whole = mentions.near >= WHOLE
        counted = {"good": good, "whole": whole, "whole_meant": whole & (seen.meant == 1), "any": merit > 0}
        columns |= {f"{name}_sentences": codes.sentences(marks) for name, marks in counted.items()}
        sentences = np.bincount(tokens.text, np.diff(tokens.sentence, prepend=-1), len(seen.texts))
        return codes, columns | {"good_share": columns["good_sentences"] / sentences[text[best]]}


def _precision(right: np.ndarray, matched: np.ndarray, prior: float = _STRONG_PRIOR) -> np.ndarray:
    return (right + prior) / (matched + 1)
