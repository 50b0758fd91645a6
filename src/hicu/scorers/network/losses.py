"""Losses over logits (notes x codes): summed over the codes, averaged over the notes, and computed in fp32."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from hicu.settings.schema import Settings

Loss = Callable[[Tensor, Tensor], Tensor]


def cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits.float(), targets, reduction="sum") / len(logits)


def softmax_cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """For one code per text. The odd text with several shares its target among them."""
    return functional.cross_entropy(logits.float(), targets / targets.sum(dim=1, keepdim=True).clamp(min=1))


def asymmetric(
    logits: Tensor, targets: Tensor, *, margin: float, gamma_negative: float, gamma_positive: float, capped: bool = True
) -> Tensor:
    """Equation 12 of the HiCu paper. A negative scored below the margin has a gradient of exactly zero.

    The equation also caps a negative's loss, so that one scored near 1 is taken for a missing label and has next to no
    gradient. A code that inherits its parent's confidence can then never unlearn its sibling's cue. Without `capped`,
    such a negative has the gradient of cross-entropy.
    """
    logits = logits.float()
    probability = logits.detach().sigmoid()  # no gradient flows through the focusing weights
    positive = (1 - probability) ** gamma_positive * functional.logsigmoid(logits)
    log_rest = functional.logsigmoid(-logits)
    if capped:
        log_rest = torch.logaddexp(log_rest, logits.new_full((), margin).log())  # log(1 - p + margin)
    weight = torch.where(probability > margin, (probability - margin).clamp(min=0) ** gamma_negative, 0.0)
    return -torch.where(targets > 0, positive, weight * log_rest).sum() / len(logits)


def chosen_loss(settings: Settings) -> Loss:
    if settings.loss == "bce":
        return cross_entropy
    return partial(
        asymmetric,
        margin=settings.asl_margin,
        gamma_negative=settings.asl_gamma_negative,
        gamma_positive=settings.asl_gamma_positive,
        capped=settings.asl_cap,
    )
