"""The one decoder: label attention over the codes of the current level.

All that it learns comes down to a few constant tensors by name, which are what a trained model keeps.
Shapes: B notes, L codes, G groups of codes.
"""

from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from hicu.scorers.network.attention import Tokens
from hicu.scorers.network.codes import Bags, CodeVectors, Correction
from hicu.scorers.network.curriculum import Level
from hicu.scorers.network.shortlist import Shortlist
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
        self.queries, self.outputs = (nn.Parameter(self.members(own.detach()) / sizes) for own in (queries, outputs))
        self.bias = log_odds(truth @ groups.T)


class Decoder(nn.Module):
    takes_shortlist: ClassVar[bool] = True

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
        also = None
        if targets is not None:
            random = torch.randint(targets.shape[1], (len(notes), _RANDOM_CODES)).numpy()
            also = [
                np.append(np.flatnonzero(gold), own) for gold, own in zip(targets.cpu().numpy(), random, strict=True)
            ]
        chosen, logits, coarse = shortlisted(notes, tokens, constants, self.coarse.shortlist, also)
        rows = np.repeat(np.arange(len(notes)), list(map(len, chosen)))
        places = torch.from_numpy(rows * len(self.bias) + np.concatenate(chosen)).to(logits.device)
        spread = logits.new_full((len(notes) * len(self.bias),), UNSCORED).index_copy(0, places, logits)
        return Outputs(
            spread.view(len(notes), -1), [] if targets is None else [(coarse, self.coarse.members.any_of(targets))]
        )

    def outputs(self, tokens: Tokens, constants: Constants, targets: Tensor | None) -> Outputs:
        return Outputs(self.logits(tokens, constants))


def shortlisted(
    notes: Sequence[np.ndarray],
    tokens: Tokens,
    constants: Constants,
    shortlist: Shortlist,
    also: Sequence[np.ndarray] | None = None,
) -> tuple[list[np.ndarray], Tensor, Tensor]:
    """Each note's shortlist with its codes in `also`, their logits end to end, and the groups' logits (B, G)."""
    coarse = tokens.attend(constants["coarse.queries"], constants["coarse.outputs"]) + constants["coarse.bias"]
    chosen = shortlist.choose(notes, coarse.detach().cpu().numpy())
    if also is not None:
        chosen = [np.union1d(own, more) for own, more in zip(chosen, also, strict=True)]
    codes = torch.from_numpy(np.concatenate(chosen)).to(coarse.device)
    logits = tokens.attend(constants["queries"], constants["outputs"], codes.split(list(map(len, chosen))))
    return chosen, logits + constants["bias"].index_select(0, codes), coarse
