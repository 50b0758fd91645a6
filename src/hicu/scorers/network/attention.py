"""Label attention: each code reads the note with a query of its own.

    logit[l] = outputs[l] . (softmax(states @ queries[l]) @ states)

Shapes: B notes, T tokens in all, D features, L codes.
    states   (T, D)  the notes end to end, so there is no padding to mask
    queries  (L, D)
    outputs  (L, D)

Nothing of the size notes x codes x tokens is ever held. The forward pass keeps no graph. The backward pass works the
attention out again, a block at a time, for just the pairs of note and code whose logit has a gradient: under the
asymmetric loss that is a small share of them, and the result is exact under any loss.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

_BLOCK = 2**19  # codes x tokens worked on at once on a CPU, sized for its cache
_GPU_BLOCK = 2**26


def attend(states: Tensor, lengths: Sequence[int], queries: Tensor, outputs: Tensor) -> Tensor:
    """The logits, (B, L), in the precision of the queries."""
    with torch.autocast(states.device.type, enabled=False):
        return _LabelAttention.apply(states.to(queries.dtype), list(lengths), queries, outputs)


class _LabelAttention(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, states: Tensor, lengths: list[int], queries: Tensor, outputs: Tensor) -> Tensor:
        # Fused kernels on a GPU need a width that is a multiple of 8; zeros change no dot product.
        spare = (0, -states.shape[1] % 8 if states.is_cuda else 0)
        tokens, asking, weighing = (torch.nn.functional.pad(part, spare) for part in (states, queries, outputs))
        logits = states.new_empty(len(lengths), len(queries))
        for row, note in enumerate(tokens.split(lengths)):
            read = note[None, None]
            summaries = scaled_dot_product_attention(asking[None, None], read, read, scale=1.0)[0, 0]
            torch.sum(summaries.mul_(weighing), dim=1, out=logits[row])
        ctx.save_for_backward(states, queries, outputs, logits)
        ctx.lengths = lengths
        return logits

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, Tensor, Tensor]:
        states, queries, outputs, logits = ctx.saved_tensors
        d_states, d_queries, d_outputs = map(torch.zeros_like, (states, queries, outputs))
        block = _GPU_BLOCK if states.is_cuda else _BLOCK
        for row, (note, d_note) in enumerate(zip(states.split(ctx.lengths), d_states.split(ctx.lengths), strict=True)):
            for codes in gradient[row].nonzero()[:, 0].split(max(16, block // len(note))):
                query, output = queries[codes], outputs[codes]
                # A logit is the attention-weighted mean of the tokens' votes, output . state.
                d_votes = (query @ note.T).softmax(dim=1).mul_(gradient[row, codes, None])
                d_matches = (output @ note.T).sub_(logits[row, codes, None]).mul_(d_votes)
                d_note.addmm_(d_matches.T, query).addmm_(d_votes.T, output)
                d_queries.index_add_(0, codes, d_matches @ note)
                d_outputs.index_add_(0, codes, d_votes @ note)
        return d_states, None, d_queries, d_outputs
