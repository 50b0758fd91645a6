"""The trained HiCu network. Titles, offsets and the correction are folded into constant vectors for each code."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import torch
from torch import Tensor

from hicu.hierarchy.tree import Hierarchy
from hicu.matrices import from_dense
from hicu.scorers.base import Reading, Run, Scorer, Task
from hicu.scorers.network.attention import attend
from hicu.scorers.network.encoders import ENCODERS
from hicu.scorers.network.fitting import fit_network
from hicu.scorers.network.hardware import chosen_device, seeded
from hicu.scorers.network.model import Reader
from hicu.scorers.network.vocabulary import Vocabulary
from hicu.scorers.network.weights import load_weights, save_weights
from hicu.storage import read_json, write_json
from hicu.text.tokens import Span, heaviest_words, word_spans


class HicuScorer(Scorer):
    def __init__(
        self, labels: list[str], vocabulary: Vocabulary, encoder: str, reader: Reader, decoder: dict[str, Tensor]
    ) -> None:
        self.labels, self.vocabulary, self.encoder = labels, vocabulary, encoder
        self.reader, self.decoder = reader.eval(), decoder

    @classmethod
    def fit(cls, task: Task, run: Run) -> Self:
        with seeded(run.seed):
            network, vocabulary = fit_network(task, run)
        queries, outputs = network.code_vectors()
        decoder = {"queries": queries, "outputs": outputs, "bias": network.bias}
        constants = {name: tensor.detach().contiguous() for name, tensor in decoder.items()}
        return cls(task.labels, vocabulary, task.settings.encoder, network.reader, constants)

    @torch.no_grad()
    def read(self, texts: Sequence[str]) -> Reading:
        queries = self.decoder["queries"]
        states, lengths = self.reader([self.vocabulary.encode(text) for text in texts])
        logits = attend(states, lengths, queries, self.decoder["outputs"]) + self.decoder["bias"]
        notes = states.split(lengths)

        def evidence(row: int, columns: Sequence[int]) -> list[list[Span]]:
            attention = (queries[list(columns)] @ notes[row].T).softmax(dim=1).cpu().numpy()
            words = word_spans(texts[row])
            return [heaviest_words(texts[row], words, weights) for weights in attention]

        return Reading(from_dense(logits.sigmoid().cpu().numpy()), evidence)

    def save(self, folder: Path) -> None:
        write_json(folder / "network.json", {"labels": self.labels, "encoder": self.encoder} | self.vocabulary.stored())
        save_weights(folder / "encoder.safetensors", self.reader.state_dict())
        save_weights(folder / "decoder.safetensors", self.decoder)

    @classmethod
    def load(cls, folder: Path, hierarchy: Hierarchy) -> Self:
        stored, device = read_json(folder / "network.json"), chosen_device()
        weights = load_weights(folder / "encoder.safetensors", device)
        vectors = weights["words.weight"].cpu().numpy()
        with seeded(0):
            reader = Reader(vectors, ENCODERS[stored["encoder"]].build(vectors.shape[1], 0.0), 0.0).to(device)
        reader.load_state_dict(weights)
        decoder = load_weights(folder / "decoder.safetensors", device)
        return cls(
            stored["labels"], Vocabulary(stored["words"], stored["language"]), stored["encoder"], reader, decoder
        )
