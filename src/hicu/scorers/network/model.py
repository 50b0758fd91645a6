"""The HiCu network: a reader, and a decoder that moves down the tree."""

import torch
from torch import Tensor, nn

from hicu.scorers.network.curriculum import Level
from hicu.scorers.network.decoder import Decoder, Outputs
from hicu.scorers.network.reader import Notes, Reader
from hicu.scorers.network.shortlist import Shortlist
from hicu.utils.sparse import Matrix


class HicuNetwork(nn.Module):
    def __init__(self, reader: Reader, decoder: Decoder, *, dense: bool = False) -> None:
        """`dense` says that the loss gives every logit a gradient."""
        super().__init__()
        self.reader, self.decoder, self.dense = reader, decoder, dense
        self.earlier = nn.Module()  # its buffers are the queries that each earlier level ended with, for reports

    @torch.no_grad()
    def enter(self, level: Level, truth: Matrix, shortlist: Shortlist | None = None) -> None:
        words = self.reader.word_vectors
        if level.parents is not None:
            self.earlier.register_buffer(str(len(list(self.earlier.buffers()))), self.constants()["queries"].half())
        self.decoder.enter(level, truth)
        self.to(words.device)
        if shortlist:
            self.decoder.use_shortlist(shortlist, truth, words)
            self.to(words.device)

    def constants(self) -> dict[str, Tensor]:
        constants = self.decoder.constants(self.reader.word_vectors)
        return {name: tensor.detach().contiguous() for name, tensor in constants.items()}

    @property
    def rounding_reader(self) -> Reader | None:
        """The reader, if a step's work depends on nothing but the shape of the batches that it rounds."""
        uses_host = self.decoder.uses_host or self.decoder.codes.uses_host
        return self.reader if self.reader.rounds_batches and not uses_host else None

    def forward(self, notes: Notes, targets: Tensor | None = None) -> Outputs:
        tokens = self.reader(notes, dense=self.dense)
        with torch.autocast(self.reader.device.type, enabled=False):
            return self.decoder(notes, tokens, self.reader.word_vectors, targets)
