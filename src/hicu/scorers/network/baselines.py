"""What the HiCu paper's baselines add to the decoder. MSATT-KG and HyperCore follow outlines of their papers.

Shapes: B notes, L codes, C categories, N nodes, E word dimensions, K and D the widths of keys and values.
"""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from hicu.hierarchy.label_tree import LabelTree
from hicu.scorers.network import poincare
from hicu.scorers.network.codes import Bags, CodeVectors, Correction, handed_over
from hicu.scorers.network.curriculum import Level
from hicu.scorers.network.decoder import Constants, Decoder, Outputs, log_odds
from hicu.scorers.network.hardware import to_device
from hicu.scorers.network.packing import Packed
from hicu.scorers.network.titles import Titles
from hicu.scorers.network.tokens import Tokens
from hicu.utils.sparse import Matrix, best, with_data

_CATEGORY_DEPTH = 3  # in ICD, the code up to its dot
_JOINT_WIDTH = 128
_COMPANIONS = 32  # the codes that most often stand beside a code, and are its neighbours in HyperCore's graph


class TitleFilter(nn.Module):
    """A convolution over each title's words, and its maximum."""

    def __init__(self, dimensions: int, width: int, kernel: int) -> None:
        super().__init__()
        self.convolution = nn.Conv1d(dimensions, width, kernel)
        nn.init.xavier_uniform_(self.convolution.weight)

    def forward(self, titles: list[np.ndarray], words: Tensor) -> Tensor:
        batch = Packed.of(titles, self.convolution.kernel_size[0] // 2, words.device)
        spread = batch.spread(functional.embedding(batch.words, words))
        return batch.maxima(batch.convolve(self.convolution, spread)).tanh()


class ComputedQueries(CodeVectors):
    """Free output vectors, beside queries that a subclass works out from the titles."""

    uses_host = True

    def __init__(self, titles: Titles, values: int) -> None:
        super().__init__()
        self._titles, self.outputs = titles, nn.Parameter(torch.empty(0, values))

    def enter(self, level: Level) -> None:
        self.nodes, self.titles = level.nodes, self._titles.of(level.nodes)
        self.outputs = handed_over(self.outputs, level)


class RacQueries(ComputedQueries):
    def __init__(self, titles: Titles, dimensions: int, keys: int, values: int) -> None:
        super().__init__(titles, values)
        self.filter = TitleFilter(dimensions, keys, 9)

    def forward(self, words: Tensor) -> tuple[Tensor, Tensor]:
        queries = self.filter(self.titles, words)
        return queries * queries.shape[1] ** -0.5, self.outputs


class RecurrentQueries(ComputedQueries):
    """HyperCore: a GRU's last state over each title."""

    def __init__(self, titles: Titles, dimensions: int, keys: int, values: int) -> None:
        super().__init__(titles, values)
        self.gru = nn.GRU(dimensions, keys)

    def forward(self, words: Tensor) -> tuple[Tensor, Tensor]:
        packed = nn.utils.rnn.pack_sequence(list(map(torch.from_numpy, self.titles)), enforce_sorted=False)
        vectors = functional.embedding(to_device(packed.data.numpy(), words.device), words)
        _, last_states = self.gru(nn.utils.rnn.PackedSequence(vectors, packed.batch_sizes))
        return last_states[0].index_select(
            0, to_device(np.asarray(packed.unsorted_indices), words.device)
        ), self.outputs


class GraphQueries(ComputedQueries):
    """MSATT-KG: each node's title, after two graph convolutions over its parent and its children."""

    def __init__(self, tree: LabelTree, titles: Titles, dimensions: int, keys: int, values: int) -> None:
        super().__init__(titles, values)
        below = np.flatnonzero(tree.parent >= 0)
        parents = Matrix((np.ones(len(below), np.float32), (below, tree.parent[below])), shape=(len(tree), len(tree)))
        self.words, self.parents, self.offspring = Bags(titles.weights), Bags(parents), Bags(_means(parents.T.tocsr()))
        self.layers = nn.ModuleList([nn.Linear(3 * dimensions, keys), nn.Linear(3 * keys, keys)])

    def forward(self, words: Tensor) -> tuple[Tensor, Tensor]:
        nodes = functional.normalize(self.words(words))
        for layer in self.layers:
            nodes = layer(torch.cat([nodes, self.parents(nodes), self.offspring(nodes)], dim=1)).tanh()
        return nodes.index_select(0, to_device(self.nodes, words.device)), self.outputs


class DrCaml(Decoder):
    """In training, a gold code's output vector is drawn to its title, as a convolution with its own words reads it."""

    takes_shortlist = False
    uses_host = True

    def __init__(
        self,
        codes: CodeVectors,
        correction: Correction | None,
        titles: Titles,
        words: Tensor,
        values: int,
        weight: float,
    ) -> None:
        super().__init__(codes, correction)
        self._titles, self._weight = titles, weight
        self.words = nn.Parameter(words.detach().clone())
        self.filter, self.described = TitleFilter(words.shape[1], values, 10), nn.Linear(values, values)

    def enter(self, level: Level, truth: Matrix) -> None:
        super().enter(level, truth)
        self.titles = self._titles.of(level.nodes)

    def outputs(self, tokens: Tokens, constants: Constants, targets: Tensor | None) -> Outputs:
        logits = self.logits(tokens, constants)
        if targets is None:
            return Outputs(logits)
        uses = targets.sum(dim=0)
        gold = uses.nonzero()[:, 0].tolist() or [0]
        described = self.described(self.filter([self.titles[code] for code in gold], self.words))
        gaps = (constants["outputs"][gold] - described).square().mean(dim=1)
        # The paper's weight is against a loss that is a mean over the codes, where ours is a sum.
        return Outputs(logits, penalty=self._weight * len(uses) * (uses[gold] @ gaps) / len(targets))


class JointLaat(Decoder):
    """A first head predicts the categories, and a projection of its probabilities joins every code's summary."""

    takes_shortlist = False

    def __init__(
        self, codes: CodeVectors, correction: Correction | None, tree: LabelTree, keys: int, values: int
    ) -> None:
        super().__init__(codes, correction)
        self._tree, self._widths = tree, {"queries": keys, "outputs": values, "projection": _JOINT_WIDTH}

    def enter(self, level: Level, truth: Matrix) -> None:
        super().enter(level, truth)
        tree, cut = self._tree, self._tree.level(_CATEGORY_DEPTH)
        members = tree.lineage[level.nodes][:, cut if len(cut) < len(level.nodes) else level.nodes].T.tocsr()
        self.members = Bags(members)
        fresh = {name: torch.empty(members.shape[0], width) for name, width in self._widths.items()}
        fresh["joint"] = torch.empty(len(level.nodes), _JOINT_WIDTH)
        self.categories = nn.ParameterDict({name: nn.init.normal_(rows, std=0.03) for name, rows in fresh.items()})
        self.categories["bias"] = log_odds(truth @ members.T)

    def constants(self, words: Tensor) -> dict[str, Tensor]:
        return super().constants(words) | dict(self.categories.named_parameters(prefix="categories"))

    @staticmethod
    def _both(tokens: Tokens, constants: Constants) -> tuple[Tensor, Tensor]:
        head = {name.partition(".")[2]: tensor for name, tensor in constants.items() if name.startswith("categories.")}
        categories = Decoder.logits(tokens, head)
        joint = (categories.sigmoid() @ head["projection"]).sigmoid()
        return Decoder.logits(tokens, constants) + joint @ head["joint"].T, categories

    @staticmethod
    def logits(tokens: Tokens, constants: Constants) -> Tensor:
        return JointLaat._both(tokens, constants)[0]

    def outputs(self, tokens: Tokens, constants: Constants, targets: Tensor | None) -> Outputs:
        logits, categories = self._both(tokens, constants)
        return Outputs(logits, [] if targets is None else [(categories, self.members.any_of(targets))])


class HyperCore(Decoder):
    """A learnt mix of two scores.

    One is the distance in the Poincaré ball from a code's summary of the note to the code. The other is label
    attention with queries that a graph convolution has mixed with those of the codes that often stand beside it.
    """

    takes_shortlist = False
    points: Tensor

    def __init__(
        self, codes: CodeVectors, correction: Correction | None, points: Tensor, keys: int, values: int
    ) -> None:
        super().__init__(codes, correction)
        self._points, self.graph = points, nn.Linear(2 * keys, keys)
        self.to_ball = nn.Parameter(nn.init.xavier_uniform_(torch.empty(values, points.shape[1] + 1)))
        self.mix = nn.Parameter(torch.tensor([1.0, 0.1]))

    def enter(self, level: Level, truth: Matrix) -> None:
        super().enter(level, truth)
        together = truth.T @ truth
        beside = (together - sparse.diags_array(together.diagonal())).tocsr()
        beside.eliminate_zeros()
        self.companions = Bags(_means(best(beside, _COMPANIONS)))
        self.register_buffer("points", self._points[level.nodes], persistent=False)

    def constants(self, words: Tensor) -> dict[str, Tensor]:
        constants = super().constants(words)
        first = constants["queries"]
        refined = first + self.graph(torch.cat([first, self.companions(first)], dim=1))
        return constants | {
            "queries": refined,
            "first": first,
            "points": self.points,
            "to_ball": self.to_ball,
            "mix": self.mix,
        }

    @staticmethod
    def logits(tokens: Tokens, constants: Constants) -> Tensor:
        read = tokens.projected_summaries(constants["first"], constants["to_ball"])
        direction, length = read.split([poincare.DIMENSIONS, 1], dim=2)
        placed = functional.normalize(direction, dim=2) * 0.999 * length.sigmoid()
        # Less the distance from the centre, which the bias would otherwise have to learn.
        points = constants["points"]
        nearness = poincare.distance(torch.zeros_like(points), points) - poincare.distance(placed, points)
        attended = tokens.attend(constants["queries"], constants["outputs"])
        return constants["mix"][0] * attended + constants["mix"][1] * nearness + constants["bias"]


def _means(matrix: Matrix) -> Matrix:
    """Each row scaled to a sum of 1."""
    return with_data(matrix, matrix.data / np.repeat(matrix.sum(axis=1), np.diff(matrix.indptr)))


DECODERS: dict[str, type[Decoder]] = {"dr-caml": DrCaml, "jointlaat": JointLaat, "hypercore": HyperCore}
