"""The node collapse paper's CNN: convolutions over words, the maximum over the text, and one linear layer (Kim 2014).

In short phrases a word's vector also draws on its runs of characters, so a word that training lacked still has one.
Shapes: B texts, T tokens in all, K pieces of a word, F filters, L labels.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self, cast

import numpy as np
import torch
from torch import Tensor, nn

from hicu.errors import counted
from hicu.hierarchy.tree import Hierarchy
from hicu.io.storage import read_json, write_json
from hicu.scorers.base import Run, ScoredBatch, Scorer, Task
from hicu.scorers.network.decoder import Outputs, log_odds
from hicu.scorers.network.hardware import chosen_device, seeded
from hicu.scorers.network.loop import Examples, Loop, Recipe
from hicu.scorers.network.losses import chosen_loss, softmax_cross_entropy
from hicu.scorers.network.packing import Packed
from hicu.scorers.network.weights import load_weights, save_weights
from hicu.settings.schema import TRAINING_KEYS
from hicu.text.tokens import WORD, Span, are_phrases, character_runs, heaviest_words, stemmer, word_spans
from hicu.utils.sparse import from_dense

_KERNELS = (1, 2, 3)
_FILTERS = 128
_MOST_PIECES = 100_000
_PIECES_OF_A_WORD = 32


class Pieces:
    """Numbers the stems and runs of characters of the training texts. Number 0 is no piece."""

    def __init__(self, pieces: list[str], language: str, phrases: bool) -> None:
        self.pieces, self.language, self.phrases = pieces, language, phrases
        self._numbers = {piece: number for number, piece in enumerate(pieces, 1)}

    @classmethod
    def learn(cls, texts: Sequence[str], language: str) -> "Pieces":
        blank = cls([], language, are_phrases(texts))
        counts = Counter(piece for text in texts for word in WORD.findall(text) for piece in blank._of(word))
        return cls(sorted(piece for piece, _ in counts.most_common(_MOST_PIECES)), language, blank.phrases)

    def _of(self, word: str) -> list[str]:
        return [stemmer(self.language)(word), *(f"#{run}" for run in character_runs(word, (4,)) if self.phrases)]

    def encode(self, text: str) -> np.ndarray:
        """(T, K)"""
        width = _PIECES_OF_A_WORD if self.phrases else 1
        rows = [[self._numbers.get(piece, 0) for piece in self._of(word)] for word in WORD.findall(text)] or [[]]
        return np.array([(row + [0] * width)[:width] for row in rows], np.int32)


class TextCnn(nn.Module):
    def __init__(self, pieces: int, dimensions: int, labels: int, dropout: float) -> None:
        super().__init__()
        self.pieces = nn.EmbeddingBag(pieces, dimensions, mode="sum", padding_idx=0)
        self.convolutions = nn.ModuleList(nn.Conv1d(dimensions, _FILTERS, kernel) for kernel in _KERNELS)
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(_FILTERS * len(_KERNELS), labels)
        nn.init.normal_(self.pieces.weight, std=0.1)

    def filters(self, texts: Sequence[np.ndarray]) -> tuple[Tensor, Tensor]:
        """Each filter's response at each token, (T, F), and its maximum over each text, (B, F)."""
        device = self.output.weight.device
        batch = Packed.of(texts, max(_KERNELS) // 2, device)
        spread = batch.spread(self.dropout(self.pieces(batch.words)))
        layers = cast(Iterable[nn.Conv1d], self.convolutions)
        responses = torch.cat([batch.convolve(layer, spread) for layer in layers], dim=1).relu()
        return responses, batch.maxima(responses)

    def forward(self, texts: Sequence[np.ndarray], targets: Tensor | None = None) -> Outputs:
        return Outputs(self.output(self.dropout(self.filters(texts)[1])))


class TextCnnScorer(Scorer):
    keys = TRAINING_KEYS

    def __init__(self, labels: list[str], single_label: bool, pieces: Pieces, network: TextCnn) -> None:
        self.labels, self.single_label, self.pieces, self.network = labels, single_label, pieces, network

    @classmethod
    def fit(cls, task: Task, run: Run) -> Self:
        settings, pieces = task.settings, Pieces.learn(task.train.texts, task.settings.language)
        train, dev = (Examples(list(map(pieces.encode, c.texts)), task.truth(c)) for c in (task.train, task.dev))
        with seeded(run.seed):
            network = TextCnn(len(pieces.pieces) + 1, settings.dimensions or 128, len(task.labels), settings.dropout)
            network.output.bias = log_odds(train.truth)
            scorer = cls(task.labels, bool(settings.single_label), pieces, network)
            loss = softmax_cross_entropy if scorer.single_label else chosen_loss(settings)
            loop = Loop(network, loss, settings, run, Recipe(2e-3, 64, to_scores=scorer._to_scores))
            loop.fit(train, dev, f"CNN ({counted(len(task.labels), 'code')})", epochs=settings.epochs)
        network.eval()
        return scorer

    @classmethod
    def assist(cls, task: Task, run: Run) -> None:
        cls.fit(task, run)

    def _to_scores(self, logits: Tensor) -> Tensor:
        return logits.softmax(dim=1) if self.single_label else logits.sigmoid()

    @torch.no_grad()
    def read(self, texts: Sequence[str]) -> ScoredBatch:
        encoded = list(map(self.pieces.encode, texts))
        responses, pooled = self.network.filters(encoded)
        by_text = responses.split(list(map(len, encoded)))

        def evidence(row: int, columns: Sequence[int]) -> list[list[Span]]:
            """Each filter's part in a logit goes to the word where it responded most."""
            parts = self.network.output.weight.detach()[list(columns)] * pooled[row]
            weights = parts.new_zeros(len(parts), len(by_text[row])).index_add_(1, by_text[row].argmax(dim=0), parts)
            words = word_spans(texts[row])
            return [heaviest_words(texts[row], words, by_word) for by_word in weights.cpu().numpy()]

        return ScoredBatch(from_dense(self._to_scores(self.network.output(pooled)).cpu().numpy()), evidence)

    def save(self, folder: Path) -> None:
        pieces = {"pieces": self.pieces.pieces, "language": self.pieces.language, "phrases": self.pieces.phrases}
        write_json(folder / "cnn.json", {"labels": self.labels, "single_label": self.single_label, "pieces": pieces})
        save_weights(folder / "cnn.safetensors", self.network.state_dict())

    @classmethod
    def load(cls, folder: Path, hierarchy: Hierarchy, version: int) -> Self:
        stored, device = read_json(folder / "cnn.json"), chosen_device()
        weights = load_weights(folder / "cnn.safetensors", device)
        pieces, dimensions = weights["pieces.weight"].shape
        with seeded(0):
            network = TextCnn(pieces, dimensions, len(stored["labels"]), 0.0).to(device)
        network.load_state_dict(weights)
        return cls(stored["labels"], stored["single_label"], Pieces(**stored["pieces"]), network.eval())
