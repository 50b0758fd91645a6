"""Label attention for a CPU: one note at a time, with no padding.

Shapes: B notes, T tokens in all, K and D features, L codes.
    keys     (T, K)  the notes end to end
    values   (T, D)  in the HiCu paper, keys and values are both the encoder's states
    queries  (L, K)
    outputs  (L, D)

Nothing of the size notes x codes x tokens is ever held. The forward pass keeps no graph. The backward pass works the
attention out again, a block at a time, for just the pairs of note and code whose logit has a gradient: under the
asymmetric loss that is a small share of them, and the result is exact under any loss. Where every pair has a gradient,
the fused kernel's own backward pass is quicker, and holds no more.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from hicu.scorers.network.tokens import Tokens, unit_scale

_BLOCK = 2**19  # codes x tokens worked on at once, sized for a CPU's cache
_FEWEST_CODES = 16  # in a block, however long the note


@dataclass(frozen=True)
class PackedTokens(Tokens):
    keys: Tensor
    values: Tensor
    lengths: list[int]
    normalised: bool = False  # each code's summary of the note is scaled to a mean square of 1
    dense: bool = False  # the loss gives every logit a gradient

    def attend(self, queries: Tensor, outputs: Tensor) -> Tensor:
        if self.dense:
            return torch.stack([self.note_logits(queries, outputs, *note) for note in self.notes()])
        logits = _LabelAttention.apply(self.keys, self.values, queries, outputs, self, None)
        return logits.view(len(self.lengths), -1)

    def attend_chosen(self, queries: Tensor, outputs: Tensor, chosen: Sequence[Tensor]) -> Tensor:
        return _LabelAttention.apply(self.keys, self.values, queries, outputs, self, chosen)

    def projected_summaries(self, queries: Tensor, projection: Tensor) -> Tensor:
        return torch.stack([summaries(queries, keys, values) @ projection for keys, values in self.notes()])

    def keys_of(self, row: int) -> Iterator[Tensor]:
        yield self.keys.narrow(0, sum(self.lengths[:row]), self.lengths[row])

    def note_logits(self, queries: Tensor, outputs: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        summary = summaries(queries, keys, values)
        return torch.linalg.vecdot(summary * unit_scale(summary) if self.normalised else summary, outputs)

    def notes(self) -> Iterator[tuple[Tensor, Tensor]]:
        """Each note's keys and values."""
        return zip(self.keys.split(self.lengths), self.values.split(self.lengths), strict=True)


def summaries(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """What each query reads in one note, (L, D)."""
    # The fused kernels need one width, and on a GPU a multiple of 8. Zeros change no dot product.
    width = max(keys.shape[1], values.shape[1])
    width += -width % 8 if keys.is_cuda else 0
    parts = (functional.pad(p, (0, width - p.shape[1])) if p.shape[1] < width else p for p in (queries, keys, values))
    asking, matching, read = (part[None, None] for part in parts)
    summary = functional.scaled_dot_product_attention(asking, matching, read, scale=1.0).squeeze((0, 1))
    return summary if width == values.shape[1] else summary[:, : values.shape[1]]


class _LabelAttention(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        keys: Tensor,
        values: Tensor,
        queries: Tensor,
        outputs: Tensor,
        tokens: PackedTokens,
        chosen: Sequence[Tensor] | None,
    ) -> Tensor:
        rows = []
        for row, note in enumerate(tokens.notes()):
            query, output = (
                part if chosen is None else part.index_select(0, chosen[row]) for part in (queries, outputs)
            )
            rows.append(tokens.note_logits(query, output, *note))
        logits = torch.cat(rows)
        ctx.save_for_backward(keys, values, queries, outputs, logits)
        ctx.lengths = tokens.lengths
        ctx.normalised = tokens.normalised
        ctx.chosen = chosen
        ctx.sizes = list(map(len, rows))
        return logits

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        keys, values, queries, outputs, logits = ctx.saved_tensors
        d_keys, d_values, d_queries, d_outputs = map(torch.zeros_like, (keys, values, queries, outputs))
        by_note = (part.split(ctx.lengths) for part in (keys, values, d_keys, d_values))
        rows = zip(*by_note, logits.split(ctx.sizes), gradient.split(ctx.sizes), strict=True)
        for row, (key, value, d_key, d_value, note_logits, d_note_logits) in enumerate(rows):
            for block in d_note_logits.nonzero()[:, 0].split(max(_FEWEST_CODES, _BLOCK // len(key))):
                codes = block if ctx.chosen is None else ctx.chosen[row][block]
                query, output = queries.index_select(0, codes), outputs.index_select(0, codes)
                # A logit is the attention-weighted mean of the tokens' votes, output . value.
                mean_vote = note_logits[block, None]
                d_logit = d_note_logits[block, None]
                weights = (query @ key.T).softmax(dim=1)
                summary = weights @ value
                if ctx.normalised:
                    scale = unit_scale(summary)
                    summary *= scale
                    output = scale * (output - mean_vote * summary / summary.shape[1])
                    mean_vote = (output * summary).sum(dim=1, keepdim=True) / scale
                d_votes = weights.mul_(d_logit)
                d_matches = (output @ value.T).sub_(mean_vote).mul_(d_votes)
                d_key.addmm_(d_matches.T, query)
                d_value.addmm_(d_votes.T, output)
                d_queries.index_add_(0, codes, d_matches @ key)
                d_outputs.index_add_(0, codes, summary.mul_(d_logit))
        return d_keys, d_values, d_queries, d_outputs, None, None
