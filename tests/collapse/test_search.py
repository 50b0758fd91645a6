import itertools

import numpy as np
import pytest
from helpers import PARENTS, TREE, random_trees
from hypothesis import given, settings, strategies

from hicu import Hierarchy
from hicu.collapse.cuts import greedy, min_count_cut, moved, moves, top_cut
from hicu.collapse.exact import ExactSearch
from hicu.collapse.objective import DEPTH, LEAVES, Answers, Objective, depth_shares
from hicu.hierarchy.label_tree import LabelTree
from hicu.utils.sparse import indicator

seeds, weights = strategies.integers(0, 999), strategies.floats(0, 2)


def every_cut(tree, nodes=None):
    options = [
        [[node], *(every_cut(tree, tree.children[node]) if tree.children[node] else [])]
        for node in nodes or tree.children[-1]
    ]
    return [list(itertools.chain(*choice)) for choice in itertools.product(*options)]


class Case:
    """Random answers, and their scores worked out by relabelling them on each surface."""

    def __init__(self, drawn, seed, single=True, measure="f1"):
        self.hierarchy, labels = drawn
        self.tree, self.measure, random = LabelTree(*drawn), measure, np.random.default_rng(seed)
        self.gold = [random.choice(labels, 1 if single else random.integers(1, 4)).tolist() for _ in range(30)]
        self.answers = [
            [
                code if random.random() < 0.5 else random.choice(labels)
                for code in codes
                if single or random.random() < 0.8
            ]
            for codes in self.gold
        ]
        self.objective = Objective(
            self.tree, Answers(indicator(self.gold, labels), indicator(self.answers, labels)), measure
        )
        self.search = ExactSearch(self.objective)
        self.all = [self.measured(cut) for cut in every_cut(self.tree)]

    def measured(self, cut):
        """Score, specificity, leaves."""
        surface = self.tree.surface(np.array(cut))
        surface.check(self.tree.labels, self.hierarchy)
        due, given = (
            {(at, surface.relabel(c, self.hierarchy)) for at, codes in enumerate(side) for c in codes}
            for side in (self.gold, self.answers)
        )
        precision, recall = len(due & given) / len(given), len(due & given) / len(due)
        scores = {
            "f1": 2 * len(due & given) / (len(due) + len(given)),
            "precision": precision,
            "g": (precision * recall) ** 0.5,
        }
        depth, full = (
            sum(len(self.hierarchy.path(c)) + 1 for c in codes)
            for codes in ([e.code for e in surface.entries], self.tree.labels)
        )
        return scores[self.measure], depth / full, int(self.tree.is_leaf[cut].sum())


@given(random_trees(12), seeds, weights)
def test_for_accuracy_the_search_equals_brute_force_and_greedy_is_never_better(drawn, seed, weight):
    case = Case(drawn, seed)

    def value(cut):
        return np.dot(case.measured(cut), (1, weight, 0))

    found = value(case.search.at_weight(weight))
    assert found == pytest.approx(max(score + weight * depth for score, depth, _ in case.all))
    assert value(greedy(case.tree, top_cut(case.tree), value, 0)) <= found + 1e-8


@settings(max_examples=120)
@given(random_trees(12), seeds, weights, strategies.sampled_from(["f1", "precision", "g"]))
def test_for_a_ratio_the_search_is_within_a_stated_gap_of_brute_force(drawn, seed, weight, measure):
    case = Case(drawn, seed, single=False, measure=measure)
    score, depth, _ = case.measured(case.search.at_weight(weight))
    assert score + weight * depth >= max(score + weight * depth for score, depth, _ in case.all) - 0.005


@given(random_trees(12), seeds, strategies.floats(0, 1))
def test_a_goal_of_leaves_gets_the_best_accuracy_that_keeps_them(drawn, seed, share):
    case, goal = Case(drawn, seed), round(share * len(drawn[1]))
    score, _, leaves = case.measured(case.search.with_leaves(goal))
    assert leaves >= goal
    assert score == pytest.approx(max(score for score, _, leaves in case.all if leaves >= goal))


@given(random_trees(12), seeds, strategies.floats(0.5, 1), strategies.booleans())
def test_a_goal_of_a_score_gets_the_deepest_surface_that_reaches_it(drawn, seed, goal, single):
    case = Case(drawn, seed, single)
    cut, depths = case.search.with_score(goal), [depth for score, depth, _ in case.all if score >= goal - 1e-12]
    assert (cut is None) == (not depths)
    if depths:
        score, depth, _ = case.measured(cut)
        assert score >= goal - 1e-12
        assert not single or depth == pytest.approx(max(depths))


@given(random_trees(12), seeds, strategies.floats(0.5, 1), strategies.integers(0, 2))
def test_both_goals_are_met_whenever_some_surface_meets_them(drawn, seed, goal, leaves):
    case = Case(drawn, seed)
    cut = case.search.with_score(goal, leaves)
    assert (cut is not None) == any(score >= goal - 1e-12 and kept >= leaves for score, _, kept in case.all)
    assert cut is None or (case.measured(cut)[0] >= goal - 1e-12 and case.measured(cut)[2] >= leaves)


@given(random_trees(12), seeds)
def test_no_surface_beats_a_point_of_the_frontier_on_both_counts(drawn, seed):
    case = Case(drawn, seed)
    points = [case.measured(cut) for cut in case.search.frontier]
    assert points[-1][1] == pytest.approx(1)
    assert not any(s > score + 1e-9 and d > depth - 1e-9 for score, depth, _ in points for s, d, _ in case.all)


@given(random_trees(9), seeds)
def test_neighbours_are_surfaces_one_step_away_and_their_totals_follow_from_the_counts(drawn, seed):
    case = Case(drawn, seed, single=False)
    cuts = every_cut(case.tree)
    cut = np.sort(cuts[seed % len(cuts)])
    for sign, nodes in zip((1, -1), moves(case.tree, cut), strict=True):
        for node in nodes:
            totals = case.objective.totals(cut) + sign * case.objective.expansions[node]
            expected = case.measured(moved(case.tree, cut, node))
            assert (case.objective.score(totals), totals[DEPTH], totals[LEAVES]) == pytest.approx(expected)


def test_depth_is_the_papers_weight_and_levels_can_weigh_differently():
    paper = Hierarchy.from_parents({"C1": "P1", "C2": "P1", "C3": "P1", "C4": "P2", "C5": "P2"})
    tree = LabelTree(paper, ["C1", "C2", "C3", "C4", "C5"])
    cut = [tree.codes.index(code) for code in ("C1", "C2", "C3", "P2")]
    assert depth_shares(tree)[cut].sum() == pytest.approx(7 / 10)
    assert depth_shares(tree, [1, 0.5])[cut].sum() == pytest.approx(5.5 / 7.5)


def test_a_parent_with_too_few_examples_replaces_its_leaves():
    tree = LabelTree(TREE, list(PARENTS))
    truth = indicator([[code] for code in [*PARENTS, "L1", "L1", "L1"]], tree.labels)
    assert sorted(tree.codes[node] for node in min_count_cut(tree, truth, 4)) == ["H1", "H2", "L1", "L2", "S"]
    assert sorted(tree.codes[node] for node in min_count_cut(tree, truth, 5)) == ["H", "L1", "L2", "S"]


def test_a_sole_root_is_never_the_surface():
    case = Case((Hierarchy.from_parents({"a": "root", "b": "root"}), ["a", "b"]), 0)
    assert len(case.search.at_weight(0)) == len(case.search.with_leaves(0)) == 2
    assert case.search.with_score(1.0) is None
