"""Corpus + hierarchy + a goal -> Surface. This hands the searches of `collapse` a learner and held-out data."""

import logging
import math
import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from hicu.collapse.cuts import greedy, highest, min_count_cut, top_cut
from hicu.collapse.exact import ExactSearch
from hicu.collapse.objective import DEPTH, LEAVES, MEASURES, Measure, Objective
from hicu.corpus.documents import Corpus
from hicu.errors import HicuError, counted
from hicu.hierarchy.label_tree import LabelTree
from hicu.hierarchy.surface import Surface
from hicu.hierarchy.surface_file import read_surface, write_surface
from hicu.hierarchy.tree import Hierarchy
from hicu.metrics.specificity import specificity
from hicu.settings.schema import parse_settings
from hicu.tasks.collapse.held_out import HeldOut
from hicu.tasks.train.job import start_run
from hicu.tasks.train.preparing import prepare
from hicu.utils.sparse import indicator

logger = logging.getLogger(__name__)

DEFAULT_DEPTH_WEIGHT = 0.25


@dataclass(frozen=True)
class FoundSurface:
    """A surface, and the report that `hicu collapse --json` prints."""

    surface: Surface
    report: dict[str, Any]
    _hierarchy: Hierarchy
    _counts: Mapping[str, int]

    def save(self, path: str | os.PathLike[str]) -> None:
        write_surface(self.surface, Path(path), self._hierarchy, self._counts)


def tree_and_cut(found: FoundSurface) -> tuple[LabelTree, np.ndarray]:
    tree = LabelTree(found._hierarchy, sorted(found._counts))
    return tree, _starting_cut(found.surface, tree, found._hierarchy)


def find_surface(
    corpus: Corpus,
    hierarchy: Hierarchy,
    *,
    model: str = "svc",
    depth_weight: float | None = None,
    min_score: float | None = None,
    min_leaves: int | None = None,
    min_count: int | None = None,
    level: int | None = None,
    measure: Measure = "f1",
    level_weights: Sequence[float] = (),
    term: Callable[[Surface], float] | None = None,
    search: Literal["exact", "greedy"] = "exact",
    start: Surface | str | os.PathLike[str] = "top",
    tolerance: float = 1e-4,
    folds: int | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    progress: Callable[[str], None] | None = None,
) -> FoundSurface:
    """Find the cut through the label tree that meets one goal.

    The goal is a `depth_weight`, a `min_score` or `min_leaves` or both, or a fixed `min_count` or `level`. `term` adds
    a value of the caller's to the objective. The greedy search refits `model` for every neighbour, beginning at
    `start`: "top", "leaves", or a surface or its file.
    """
    aims = min_score is not None or min_leaves is not None
    weighs = not aims and min_count is None and level is None
    goals = sum([depth_weight is not None, aims, min_count is not None, level is not None])
    _check_choices(goals, weighs, bool(term), measure, search, start != "top")
    _check_range("min_score", 0, 1, min_score)
    _check_range("min_leaves, min_count, level and folds", 1, math.inf, min_leaves, min_count, level, folds)
    _check_range("Weights and the tolerance", 0, math.inf, depth_weight, tolerance, *level_weights)

    run = start_run(seed, progress)
    corpus, _, hierarchy, chosen = prepare(corpus, None, hierarchy, parse_settings(settings or {}))
    counts = corpus.code_counts()
    tree = LabelTree(hierarchy, sorted(counts))
    first = _starting_cut(start, tree, hierarchy)
    held_out = HeldOut(corpus, hierarchy, model, chosen, folds, run)
    run.say(f"Scoring {counted(len(tree.labels), 'label')} with {model}, {held_out.method}")
    clock = [time.perf_counter()]
    objective = Objective(tree, held_out.answers(None, run), measure, level_weights)
    clock.append(time.perf_counter())
    exact, weight = ExactSearch(objective), DEFAULT_DEPTH_WEIGHT if depth_weight is None else depth_weight
    refitted = {np.sort(tree.leaf).tobytes(): float(objective.score(objective.totals(tree.leaf)))}

    def refit(cut: np.ndarray) -> float:
        if (key := np.sort(cut).tobytes()) not in refitted:
            quiet = start_run(seed, None) if search == "greedy" else run
            refitted[key] = held_out.answers(tree.surface(cut), quiet).score(measure)
            run.say(f"Refit {len(refitted) - 1}: {measure} {refitted[key]:.3f} on {counted(len(cut), 'node')}")
        return refitted[key]

    def value(cut: np.ndarray) -> float:
        totals = objective.totals(cut)
        score = refit(cut) if search == "greedy" else float(objective.score(totals))
        return score + weight * totals[DEPTH] + (term(tree.surface(cut)) if term else 0.0)

    shortfall = ""
    if level is not None:
        cut = tree.level(level)
    elif min_count is not None:
        cut = min_count_cut(tree, indicator((document.codes for document in corpus), tree.labels), min_count)
    elif aims:
        cut, shortfall = _aimed(exact, min_score, min_leaves or 0)
    elif search == "greedy":
        cut = greedy(tree, first, value, tolerance)
    else:
        cut = greedy(tree, exact.at_weight(weight), value, 0.0) if term else exact.at_weight(weight)
    frontier = exact.frontier
    clock.append(time.perf_counter())

    def described(cut: np.ndarray) -> dict[str, float]:
        totals = objective.totals(cut)
        figures = {"lifted_score": float(objective.score(totals)), "specificity": float(totals[DEPTH])}
        return figures | specificity(tree.surface(cut), counts, hierarchy)

    report: dict[str, Any] = described(cut) | {"refit_score": refit(cut)}
    if shortfall:
        logger.warning("%s", shortfall)
    elif min_score is not None and report["refit_score"] < min_score:
        logger.warning(
            "The lifted score reaches %g, but a refit on this surface scored %.3f. Ask for a little more to be safe.",
            min_score,
            report["refit_score"],
        )
    report |= {
        "measure": measure,
        "model": model,
        "held_out": held_out.method,
        "search": search if weighs or aims else "fixed",
        "goal_met": not shortfall,
        "shortfall": shortfall,
        "frontier": list(map(described, frontier)),
        "collapsed": _branches(tree, cut, hierarchy, counts),
        "seconds": dict(zip(("scoring", "search"), np.diff(clock).round(3).tolist(), strict=True)),
    }
    return FoundSurface(tree.surface(cut), report, hierarchy, counts)


def _check_choices(goals: int, weighs: bool, has_term: bool, measure: str, search: str, has_start: bool) -> None:
    if goals > 1:
        raise HicuError("Give one goal: a depth weight, a score or leaves or both, a minimum count, or a level.")
    if (has_term or search == "greedy") and not weighs:
        raise HicuError("The greedy search and a further term work with a depth weight, and with no other goal.")
    if has_start and search != "greedy":
        raise HicuError("Only the greedy search has a start. Choose that search, or leave the start out.")
    if measure not in MEASURES or search not in ("exact", "greedy"):
        raise HicuError(f"The measure is one of {', '.join(MEASURES)}, and the search is exact or greedy.")


def _check_range(name: str, least: float, most: float, *values: float | None) -> None:
    if wrong := [value for value in values if value is not None and not (least <= value <= most and value < math.inf)]:
        bounds = f"at least {least}" if most == math.inf else f"between {least} and {most}"
        raise HicuError(f"{name} must be {bounds}, not {wrong[0]}.")


def _starting_cut(start: Surface | str | os.PathLike[str], tree: LabelTree, hierarchy: Hierarchy) -> np.ndarray:
    if start in ("top", "leaves"):
        return top_cut(tree) if start == "top" else tree.leaf
    surface = start if isinstance(start, Surface) else read_surface(Path(start), hierarchy)
    surface.check(tree.labels, hierarchy)
    subtrees = {entry.code for entry in surface.entries if entry.scope == "subtree"}
    return highest(tree, np.array([code in subtrees for code in tree.codes]))


def _aimed(exact: ExactSearch, min_score: float | None, min_leaves: int) -> tuple[np.ndarray, str]:
    """The cut for a score, a number of leaves or both. If there is none: the nearest, and words that say so."""
    leaves, words = min(min_leaves, len(exact.tree.labels)), []
    if leaves < min_leaves:
        words.append(f"The goal of {min_leaves:,} leaves cannot be met: the corpus has {counted(leaves, 'label')}.")
    cut = None if min_score is None else exact.with_score(min_score, leaves)
    if cut is None:
        cut = exact.with_leaves(leaves)
        if min_score is not None:
            totals = exact.objective.totals(cut)
            words.append(
                f"The goal of a score of {min_score:g}{f' with {leaves:,} leaves' if leaves else ''} cannot be met. "
                f"The nearest, which is the surface given, has a lifted score of {exact.objective.score(totals):.3f} "
                f"and keeps {counted(round(totals[LEAVES]), 'code')} unmerged."
            )
            if leaves and (other := exact.with_score(min_score)) is not None:
                words.append(f"That score can be had with {exact.objective.totals(other)[LEAVES]:,.0f} leaves.")
    return cut, " ".join(words)


def _branches(
    tree: LabelTree, cut: np.ndarray, hierarchy: Hierarchy, counts: Mapping[str, int]
) -> list[dict[str, Any]]:
    """The collapsed nodes, those with the most labels first."""
    examples = np.array([counts[label] for label in tree.labels]) @ tree.lineage[tree.leaf]
    return [
        {
            "code": tree.codes[node],
            "title": hierarchy[tree.codes[node]].title,
            "labels": int(tree.labels_beneath[node]),
            "examples": int(examples[node]),
        }
        for node in sorted(cut[~tree.is_leaf[cut]], key=lambda node: -tree.labels_beneath[node])
    ]
