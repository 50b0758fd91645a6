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
    # Large where states keep their word's vector, so that a title's words stand out from the first step. Against
    # wide states that do not, the same gain saturates the attention and training stalls.
    title_gain: float


ENCODERS = {
    "cnn": EncoderKind(Cnn, 128, 3.0, 3e-3, 3.0),
    "multirescnn": EncoderKind(MultiResCnn, 100, 1.0, 1e-3, 0.3),
}
