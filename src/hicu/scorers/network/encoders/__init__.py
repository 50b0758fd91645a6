"""The encoders of word vectors by name, with the sizes and rates that suit each."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from hicu.errors import HicuError
from hicu.scorers.network.encoders.base import PackedEncoder, Sizes
from hicu.scorers.network.encoders.bilstm import BiLstm
from hicu.scorers.network.encoders.cnn import Caml, Cnn
from hicu.scorers.network.encoders.dense import DenseCnn
from hicu.scorers.network.encoders.multirescnn import MultiResCnn
from hicu.scorers.network.encoders.plugins import PlugIn
from hicu.scorers.network.encoders.rac import Rac
from hicu.scorers.network.plugin_protocol import installed_encoders


class EncoderKind(NamedTuple):
    build: Callable[[Sizes], PackedEncoder]
    dimensions: int = 100
    hidden: int = 128
    attention: str = "dot"
    word_length: float = 1.0  # the norm that word vectors start with
    learning_rate: float = 1e-3
    # Large where states keep their word's vector, so that a title's words stand out from the first step. Against
    # wide states that do not, the same gain saturates the attention and training stalls.
    title_gain: float = 0.3


ENCODERS = {
    "cnn": EncoderKind(Cnn, dimensions=128, word_length=3.0, learning_rate=3e-3, title_gain=3.0),
    "multirescnn": EncoderKind(MultiResCnn, hidden=50),
    "bilstm": EncoderKind(BiLstm, hidden=512, attention="laat", word_length=5.0, learning_rate=2e-3),
    "rac": EncoderKind(Rac, dimensions=300, hidden=1024, word_length=5.0, learning_rate=5e-4),
    "caml": EncoderKind(Caml, hidden=50, learning_rate=5e-3),
    "dense": EncoderKind(DenseCnn, hidden=100, learning_rate=2e-3),
}


def encoder_kind(name: str) -> EncoderKind:
    """A built-in encoder, or one that an installed package offers."""
    if name in ENCODERS:
        return ENCODERS[name]
    plug_ins = installed_encoders()
    if name not in plug_ins:
        raise HicuError(
            f'There is no encoder "{name}". Choose one of {", ".join([*ENCODERS, "pretrained", *plug_ins])}, or '
            'install the package that offers it as an entry point in the group "hicu.encoders".'
        )
    return EncoderKind(partial(PlugIn, plug_ins[name]), word_length=3.0)
