import itertools

import numpy as np
import pytest
import torch
from helpers import PARENTS, TREE, random_trees
from hypothesis import given, strategies
from scipy import sparse

from hicu import Hierarchy
from hicu.hierarchy.label_tree import LabelTree
from hicu.scorers.base import Run
from hicu.scorers.network import poincare
from hicu.scorers.network.codes import Correction, FreeVectors, TitleVectors
from hicu.scorers.network.curriculum import plan_levels
from hicu.scorers.network.decoder import Decoder
from hicu.scorers.network.loop import Loop, Recipe
from hicu.scorers.network.losses import cross_entropy
from hicu.scorers.network.model import HicuNetwork
from hicu.scorers.network.reader import WordReader
from hicu.scorers.network.word_vectors import random_vectors
from hicu.settings.schema import Settings

LABEL_TREE = LabelTree(TREE, list(reversed(PARENTS)))


@given(random_trees(most=25), strategies.integers(1, 5))
def test_levels_nest_grow_and_end_on_the_labels(drawn, most):
    tree = LabelTree(*drawn)
    levels = plan_levels(tree, most)
    assert len(levels) <= most
    assert [tree.codes[node] for node in levels[-1].nodes] == tree.labels
    for upper, lower in itertools.pairwise(levels):
        assert len(lower.nodes) > len(upper.nodes) > 1
        assert tree.lineage[lower.nodes, upper.nodes[lower.parents]].all()


def test_a_flat_hierarchy_trains_with_one_level():
    assert len(plan_levels(LabelTree(Hierarchy.from_parents(dict.fromkeys("abc")), list("abc")), 5)) == 1


@pytest.mark.parametrize("titles", [False, True])
def test_a_child_starts_from_its_parent_and_one_step_later_siblings_differ(titles):
    torch.manual_seed(0)
    same_title = sparse.csr_array(np.ones((len(LABEL_TREE), 5), np.float32))
    codes = TitleVectors(LABEL_TREE, same_title, 4, 4, 4, 1.0) if titles else FreeVectors(4, 4)
    network = HicuNetwork(WordReader(random_vectors(5, 4, 0), "cnn"), Decoder(codes, None))
    loop = Loop(network, cross_entropy, Settings(precision="fp32"), Run(), Recipe(0.1, 1))

    def vectors(level):
        both = torch.cat([network.constants()[name] for name in ("queries", "outputs")], dim=1)
        return dict(zip((LABEL_TREE.codes[node] for node in level.nodes), both, strict=True))

    def step(level):
        truth = np.array([[LABEL_TREE.codes[node] in ("L", "L1") for node in level.nodes]], np.float32)
        loop.step(loop.gradients(), loop.optimiser(), [np.array([1, 2, 3])], sparse.csr_array(truth))

    top, middle, _ = plan_levels(LABEL_TREE, 5)
    network.enter(top, sparse.csr_array(np.eye(10, 3)))
    step(top)
    parents = vectors(top)
    network.enter(middle, sparse.csr_array(np.triu(np.ones((9, 5)), 1)))
    assert not torch.equal(parents["H"], parents["L"])
    for code, vector in vectors(middle).items():
        torch.testing.assert_close(vector, parents[code[0]])
    torch.testing.assert_close(network.decoder.bias.sigmoid(), (torch.arange(5) + 0.5) / 10)
    step(middle)
    assert not torch.allclose(vectors(middle)["L1"], vectors(middle)["L2"])


@pytest.mark.parametrize("concatenate", [False, True])
def test_the_corrections_are_equations_10_and_11_and_start_by_changing_nothing(concatenate):
    level, points = plan_levels(LABEL_TREE, 1)[0], torch.randn(len(LABEL_TREE), 3)
    correction, queries = Correction(points, 4, concatenate=concatenate), torch.randn(7, 4)
    correction.enter(level)
    torch.testing.assert_close(correction(queries), queries)
    weight, own = torch.nn.init.normal_(correction.project.weight), points[level.nodes]
    expected = torch.cat([queries, own], 1) @ weight.T if concatenate else queries + own @ weight.T
    torch.testing.assert_close(correction(queries), expected)


def test_poincare_distance_recovers_each_nodes_ancestors():
    codes = ["".join(path) for depth in (1, 2, 3, 4) for path in itertools.product("abcd", repeat=depth)]
    tree = LabelTree(Hierarchy.from_parents({code: code[:-1] or None for code in codes}), codes[-256:])
    points, lineage = poincare.embed(tree, 0), tree.lineage.toarray() > 0
    distances = poincare.distance(points[:, None], points[None]).numpy()
    nearer = [
        (distances[node, above] < distances[node, ~lineage[node] & ~lineage[:, node]]).mean()
        for node, above in zip(*np.nonzero(lineage & ~np.eye(len(tree), dtype=bool)), strict=True)
    ]
    assert points.norm(dim=1).max() < 1
    assert np.mean(nearer) > 0.97
