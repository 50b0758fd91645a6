"""The encoders by name, with the sizes and rates that suit each."""

from collections.abc import Callable
from typing import NamedTuple

from hicu.scorers.network.encoders.base import Encoder
from hicu.scorers.network.encoders.cnn import Cnn
from hicu.scorers.network.encoders.multirescnn import MultiResCnn


class EncoderKind(NamedTuple):
    build: Callable[[int, float], Encoder]  # from the word vectors' dimensions and the dropout
    dimensions: int
    word_length: float  # the norm that word vectors start with
    learning_rate: float


ENCODERS = {
    "cnn": EncoderKind(Cnn, 128, 3.0, 3e-3),
    "multirescnn": EncoderKind(MultiResCnn, 100, 1.0, 1e-3),
}
