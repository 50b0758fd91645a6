"""The one decoder: label attention over the codes of the current level.

All that it learns comes down to a few constant tensors by name, which are what a trained model keeps.
Shapes: B notes, L codes, G groups of codes.
"""

from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from hicu.scorers.network.codes import Bags, CodeVectors, Correction
from hicu.scorers.network.curriculum import Level
from hicu.scorers.network.padded import PaddedTokens
from hicu.scorers.network.shortlist import Shortlist
from hicu.scorers.network.tokens import Tokens
from hicu.utils.sparse import Matrix

Constants = Mapping[str, Tensor]
UNSCORED = -60.0  # the logit of a code outside a note's shortlist
_RANDOM_CODES = 64  # join each shortlist in training, so that every code meets all kinds of note


class Outputs(NamedTuple):
    """The logits (B, L), and in training any others that the loss applies to, with their targets."""

    logits: Tensor
    others: Sequence[tuple[Tensor, Tensor]] = ()
    penalty: Tensor | float = 0.0  # for each note


def log_odds(truth: Matrix) -> nn.Parameter:
    """Of a note's having an entry in each column."""
    return nn.Parameter(torch.from_numpy(((truth > 0).sum(axis=0) + 0.5) / (truth.shape[0] + 1)).float().logit())


class CoarseHead(nn.Module):
    """Says whether a note has any code of a group. A group's vectors start as the mean of its codes'."""

    def __init__(self, shortlist: Shortlist, truth: Matrix, queries: Tensor, outputs: Tensor) -> None:
        super().__init__()
        self.shortlist, groups = shortlist, shortlist.groups
        self.members, sizes = Bags(groups).to(queries.device), queries.new_tensor(np.diff(groups.indptr))[:, None]
        self.queries, self.outputs = (nn.Parameter(self.members(rows.detach()) / sizes) for rows in (queries, outputs))
        self.bias = log_odds(truth @ groups.T)


class Decoder(nn.Module):
    takes_shortlist: ClassVar[bool] = True
    uses_host: ClassVar[bool] = False  # in a step of training, which no CUDA graph can then hold

    def __init__(self, codes: CodeVectors, correction: Correction | None) -> None:
        super().__init__()
        self.codes, self.correction = codes, correction
        self.bias = nn.Parameter(torch.empty(0))
        self.coarse: CoarseHead | None = None

    def enter(self, level: Level, truth: Matrix) -> None:
        """Hand over to a level, whose codes the training notes have as in `truth`. Biases start at the log-odds."""
        self.codes.enter(level)
        if self.correction:
            self.correction.enter(level)
        self.bias, self.coarse = log_odds(truth), None

    def use_shortlist(self, shortlist: Shortlist, truth: Matrix, words: Tensor) -> None:
        constants = self.constants(words)
        self.coarse = CoarseHead(shortlist, truth, constants["queries"], constants["outputs"])

    def constants(self, words: Tensor) -> dict[str, Tensor]:
        """`words` is the table of word vectors."""
        queries, outputs = self.codes(words)
        queries = self.correction(queries) if self.correction else queries
        coarse = self.coarse.named_parameters(prefix="coarse") if self.coarse else ()
        return {"queries": queries, "outputs": outputs, "bias": self.bias, **dict(coarse)}

    @staticmethod
    def logits(tokens: Tokens, constants: Constants) -> Tensor:
        """Of every code."""
        return tokens.attend(constants["queries"], constants["outputs"]) + constants["bias"]

    def forward(self, notes: Sequence[np.ndarray], tokens: Tokens, words: Tensor, targets: Tensor | None) -> Outputs:
        constants = self.constants(words)
        if self.coarse is None:
            return self.outputs(tokens, constants, targets)
        if isinstance(tokens, PaddedTokens):  # a GPU scores every code sooner than the host could choose among them
            logits, coarse = self.logits(tokens, constants), coarse_logits(tokens, constants)
        else:
            also = None if targets is None else _gold_and_random(targets)
            chosen, some_logits, coarse = shortlisted(notes, tokens, constants, self.coarse.shortlist, also)
            rows = np.repeat(np.arange(len(notes)), list(map(len, chosen)))
            places = torch.from_numpy(rows * len(self.bias) + np.concatenate(chosen))
            unscored = some_logits.new_full((len(notes) * len(self.bias),), UNSCORED)
            logits = unscored.index_copy(0, places, some_logits).view(len(notes), -1)
        return Outputs(logits, [] if targets is None else [(coarse, self.coarse.members.any_of(targets))])

    def outputs(self, tokens: Tokens, constants: Constants, targets: Tensor | None) -> Outputs:
        return Outputs(self.logits(tokens, constants))


def _gold_and_random(targets: Tensor) -> list[np.ndarray]:
    drawn = torch.randint(targets.shape[1], (len(targets), _RANDOM_CODES)).numpy()
    return [np.append(np.flatnonzero(gold), random) for gold, random in zip(targets.numpy(), drawn, strict=True)]


def coarse_logits(tokens: Tokens, constants: Constants) -> Tensor:
    """Of the shortlist's groups, (B, G)."""
    return tokens.attend(constants["coarse.queries"], constants["coarse.outputs"]) + constants["coarse.bias"]


def shortlisted(
    notes: Sequence[np.ndarray],
    tokens: Tokens,
    constants: Constants,
    shortlist: Shortlist,
    also: Sequence[np.ndarray] | None = None,
) -> tuple[list[np.ndarray], Tensor, Tensor]:
    """Each note's shortlist with its codes in `also`, their logits end to end, and the groups' logits (B, G)."""
    coarse = coarse_logits(tokens, constants)
    chosen = shortlist.choose(notes, coarse.detach().cpu().numpy())
    if also is not None:
        chosen = [np.union1d(codes, more) for codes, more in zip(chosen, also, strict=True)]
    codes = torch.from_numpy(np.concatenate(chosen)).to(coarse.device)
    logits = tokens.attend_chosen(constants["queries"], constants["outputs"], codes.split(list(map(len, chosen))))
    return chosen, logits + constants["bias"].index_select(0, codes), coarse
