"""The encoder's states to the keys and values of label attention."""

from torch import Tensor, nn


class Projection(nn.Module):
    """States serve as they are (`dot`), or are projected as in LAAT (`laat`) or PLM-CA (`cross`)."""

    def __init__(self, kind: str, width: int, hidden: int) -> None:
        super().__init__()
        self.key_width = hidden if kind == "laat" else width
        self.value_width = width
        self.normalised = kind == "cross"  # each code's summary of a note is scaled to a mean square of 1
        self.keys = None if kind == "dot" else nn.Linear(width, self.key_width, bias=False)
        self.values = nn.Linear(width, width) if kind == "cross" else None
        for layer in filter(None, (self.keys, self.values)):
            nn.init.normal_(layer.weight, std=width**-0.5)  # the papers' 0.03, at their widths

    def forward(self, states: Tensor) -> tuple[Tensor, Tensor]:
        if self.keys is None:
            return states, states
        if self.values is None:
            return self.keys(states).tanh(), states
        # Layer norm of a summary: its centring can be done beforehand, and its weights merge with the outputs.
        values = self.values(states)
        return self.keys(states), values - values.mean(dim=1, keepdim=True)
