"""The candidates of a batch of texts, and what the ranker knows of each. No feature names a code.

A candidate's key is text x labels + label.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hicu.hierarchy.tree import Hierarchy
from hicu.scorers.stack.coverage import Coverage
from hicu.scorers.stack.knowledge import Knowledge
from hicu.scorers.stack.observing import Observation
from hicu.scorers.terms.matcher import ByCode, Matcher
from hicu.scorers.terms.support import support
from hicu.scorers.terms.wording import Trait
from hicu.utils.sparse import (
    Matrix,
    at_entries,
    best,
    from_keys,
    group_max,
    kept,
    positions,
    ranks_within,
    row_of_entries,
)

Columns = dict[str, np.ndarray]
_PROPOSED = {
    "association": 60,
    "associations": 60,
    "linear": 40,
    "wider_neighbours": 70,
    "characters": 25,
    "initials": 30,
    "initials_used": 20,
    "meaning": 25,
}
_CATEGORY_DEPTH = 3
_WITH_PARENTS = 5  # of a phrase's best matches, whose parents are proposed too


class Shape:
    """Each label's place in the tree. A group is a number shared by the labels under one node."""

    def __init__(self, matcher: Matcher, hierarchy: Hierarchy) -> None:
        labels, index = matcher.labels, matcher.index
        number = {label: at for at, label in enumerate(labels)}
        paths = [(*hierarchy.path(label), label) for label in labels]
        top = hierarchy.sole_root is not None

        def groups(codes: list[str]) -> np.ndarray:
            return np.array([number.setdefault(code, len(number)) for code in codes])

        self.parent = groups([path[-2] if len(path) > 1 else f" above {path[0]}" for path in paths])
        self.category = groups([path[: _CATEGORY_DEPTH + top][-1] for path in paths])
        self.chapter = groups([path[: 1 + top][-1] for path in paths])
        self.groups = len(number)
        listed = ~index.has(Trait.LEARNT, np.arange(len(index.label)))
        self.columns = {
            "depth": np.array(list(map(len, paths))),
            "children": np.bincount(self.parent, minlength=len(labels))[: len(labels)],
            "siblings": np.bincount(self.parent)[self.parent],
            "assignable": matcher.assignable,
            "title_length": matcher.title_length,
            "terms": np.bincount(index.label[listed], minlength=len(labels)),
        }
        for trait in (Trait.DEFAULT, Trait.OTHER):
            self.columns[f"is_{trait.name}"] = np.isin(
                np.arange(len(labels)), index.label[index.traits & (trait | Trait.TITLE) == trait | Trait.TITLE]
            )


class Candidates(NamedTuple):
    keys: np.ndarray
    columns: Columns
    mentions: ByCode


class Describer:
    """Describes candidates in the light of one fit's knowledge."""

    def __init__(self, matcher: Matcher, shape: Shape, knowledge: Knowledge) -> None:
        self.matcher, self.shape, self.knowledge = matcher, shape, knowledge
        index, (strong, strong_right, weak, weak_right) = matcher.index, knowledge.label_record
        self.usable = ~index.has(Trait.LEARNT, np.arange(len(index.label))) | (knowledge.term_uses > 0)
        self.term_precision = (knowledge.term_record[1] + 0.3) / (knowledge.term_record[0] + 1)
        self.of_label = shape.columns | {
            "examples": knowledge.examples,
            "strong_seen": strong,
            "strong_precision": (strong_right + 0.3) / (strong + 1),
            "weak_precision": (weak_right + 0.05) / (weak + 1),
            "found_by_terms": (strong_right + weak_right / 2 + 0.5) / (knowledge.examples * knowledge.texts + 1),
        }
        for name, group in {"parent": shape.parent, "category": shape.category, "chapter": shape.chapter}.items():
            examples, seen, right = (
                np.bincount(group, own)[group] for own in (knowledge.examples, strong, strong_right)
            )
            self.of_label |= {f"{name}_examples": examples, f"{name}_precision": (right + 0.3) / (seen + 1)}

    def __call__(self, seen: Observation, alike: Mapping[str, Matrix]) -> Candidates:
        """`alike` holds likenesses of texts to terms."""
        width, size = len(self.matcher.labels), (len(seen.texts), len(self.matcher.labels))
        codes, of_mentions = self._mentions(seen)
        votes = self.knowledge.votes(seen.summary.bag)
        for name, cosines in alike.items():
            votes |= self._likeness(name, cosines)
        text = codes.keys // width
        room = np.minimum(25 + seen.tokens.lengths // 2, 400)[text]
        ranks, is_phrase = ranks_within(text, of_mentions["merit"]), "characters" in alike
        proposals = [codes.keys[ranks < room]]
        proposals += [_best_keys(votes[name], number) for name, number in _PROPOSED.items() if name in votes]
        if is_phrase:
            nearest = np.append(codes.keys[ranks < _WITH_PARENTS], _best_keys(votes["characters"], _WITH_PARENTS))
            parent = self.shape.parent[nearest % width]
            proposals.append((nearest // width * width + parent)[parent < width])
        keys = np.unique(np.concatenate(proposals))
        text, label = np.divmod(keys, width)
        at = positions(codes.keys, keys)
        columns = {name: np.append(values, 0)[at] for name, values in of_mentions.items()}
        entries = from_keys(keys, np.ones(len(keys)), size)
        columns |= {name: at_entries(scores, entries) for name, scores in votes.items()}
        columns |= {name: values[label] for name, values in self.of_label.items()}
        columns["letters"] = np.bincount(seen.tokens.text, seen.tokens.ends - seen.tokens.starts, size[0])[text]
        columns["words"] = seen.tokens.lengths[text]
        for name in ("merit", "association", "linear", *alike):
            columns |= self._rivals(name, columns[name], text, label)
        if is_phrase:
            covered = self._coverage(seen, text, label)
            columns |= covered | {f"{n}_lead": _lead(text, own) for n, own in covered.items() if n.endswith("coverage")}
            # Of the codes that an acronym fits, the one in most use.
            use = columns["examples"] + columns["parent_examples"] / 10 + 1e-5 * columns["terms"]
            columns["initials_use_lead"] = _lead(text, np.sign(columns["initials"]) * use)
        return Candidates(keys, columns, codes)

    @cached_property
    def _coverage(self) -> Coverage:
        return Coverage(self.matcher, self.usable, self.shape.parent)

    def _mentions(self, seen: Observation) -> tuple[ByCode, Columns]:
        mentions, tokens, index, term = seen.mentions, seen.tokens, self.matcher.index, seen.mentions.term
        raw, dominance = support(mentions, self.matcher, self.usable[term])
        score, precision, uses = raw * seen.meant, self.term_precision[term], self.knowledge.term_uses[term]
        trusted = mentions.near**4 * precision * seen.meant * self.usable[term]
        merit = score * (0.3 + precision) + 0.3 * trusted
        codes = ByCode(mentions, tokens, self.matcher, merit)
        length = np.diff(index.terms.indptr)[term]
        of_best = {name: getattr(mentions, name) for name in ("found", "near", "exact", "missing", "explains")} | {
            "merit": merit,
            "dominance": dominance,
            "denied": seen.denied,
            "family": seen.family,
            "term_weight": index.weight[term],
            "term_length": length,
            "term_seen": self.knowledge.term_record[0][term],
            "term_precision": precision,
            "term_uses": uses,
            "spread": mentions.last - mentions.first + 1 - length,
            **{
                trait.name or "": index.has(trait, term)
                for trait in (Trait.TITLE, Trait.LEARNT, Trait.LOOSE, Trait.INHERITED)
            },
        }
        place = (mentions.first - np.searchsorted(tokens.text, tokens.text[mentions.first])) / tokens.lengths[
            tokens.text[mentions.first]
        ]
        good = score >= 0.25
        of_any = {
            "score": score,
            "raw_score": raw,
            "listed_score": seen.listed_score,
            "used_score": score * (uses > 0),
            "trusted": trusted,
            "most_near": mentions.near,
            "most_weight": mentions.near**2 * index.weight[term],
            "most_explained": mentions.near * mentions.explains,
            "earliest": good * (1 - place),
            "latest": good * place,
        }
        columns = {name: values[codes.best] for name, values in of_best.items()}
        columns |= {name: codes.most(values) for name, values in of_any.items()}
        whole = mentions.near >= 0.75
        counted = {"good": good, "whole": whole, "whole_meant": whole & (seen.meant == 1), "any": merit > 0}
        return codes, columns | {f"{name}_sentences": codes.sentences(marks) for name, marks in counted.items()}

    def _likeness(self, name: str, cosines: Matrix) -> dict[str, Matrix]:
        """From terms to labels: the best of all terms, of the terminology's own, and of those that coders used."""
        index, width = self.matcher.index, len(self.matcher.labels)
        cosines = best(kept(cosines, self.usable[cosines.indices]), 200)
        term, size = cosines.indices, (cosines.shape[0], width)
        keys, which = np.unique(
            row_of_entries(cosines).astype(np.int64) * width + index.label[term], return_inverse=True
        )
        used = self.knowledge.term_uses[term] > 0
        values = {
            name: group_max(which, cosines.data, len(keys)),
            f"{name}_listed": group_max(which, cosines.data * ~index.has(Trait.LEARNT, term), len(keys)),
            f"{name}_used": group_max(which, cosines.data * used, len(keys)),
            f"{name}_votes": np.bincount(which, cosines.data**4 * used, len(keys)),
        }
        return {key: from_keys(keys, value, size) for key, value in values.items()}

    def _rivals(self, name: str, values: np.ndarray, text: np.ndarray, label: np.ndarray) -> Columns:
        """How a candidate stands among the text's others, and how its relatives do."""
        size, values = self.shape.groups, values.astype(np.float32)
        columns = {f"{name}_rank": ranks_within(text, values), f"{name}_lead": _lead(text, values)}
        columns[f"{name}_lead_in_category"] = _lead(text * size + self.shape.category[label], values)
        own, parents = text * size + label, text * size + self.shape.parent[label]
        families, which = np.unique(parents, return_inverse=True)
        columns[f"{name}_of_parent"] = np.append(values, 0)[positions(own, parents)]
        columns[f"{name}_of_children"] = np.append(group_max(which, values, len(families)), 0)[positions(families, own)]
        return columns


def _best_keys(scores: Matrix, number: int) -> np.ndarray:
    top = best(scores, number)
    return row_of_entries(top).astype(np.int64) * scores.shape[1] + top.indices


def _lead(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each value less the best of the others in its group."""
    names, which = np.unique(groups, return_inverse=True)
    is_best = ranks_within(which, values) == 0
    first, second = group_max(which, values, len(names)), group_max(which, values * ~is_best, len(names))
    return values - np.where(is_best, second[which], first[which])
