"""The trained HiCu network. Titles, offsets and the correction are folded into constant vectors for each code."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from hicu.errors import HicuError
from hicu.hierarchy.tree import Hierarchy
from hicu.io.storage import read_arrays, read_json, write_arrays, write_json
from hicu.scorers.base import Run, ScoredBatch, Scorer, Task, batches
from hicu.scorers.network.attention import Tokens
from hicu.scorers.network.baselines import DECODERS
from hicu.scorers.network.building import check_settings
from hicu.scorers.network.decoder import Decoder, shortlisted
from hicu.scorers.network.fitting import fit_network
from hicu.scorers.network.hardware import chosen_device, seeded
from hicu.scorers.network.pretrained import rebuild_pretrained
from hicu.scorers.network.reader import Reader, WordReader
from hicu.scorers.network.shortlist import Shortlist
from hicu.scorers.network.vocabulary import Tokeniser, Vocabulary
from hicu.scorers.network.weights import load_weights, save_weights
from hicu.settings.schema import NETWORK_KEYS, Settings
from hicu.text.tokens import Span, heaviest_words, word_spans
from hicu.utils.sparse import SMALLEST_SCORE, Matrix, from_dense, stacked


@dataclass
class HicuScorer(Scorer):
    keys = NETWORK_KEYS

    labels: list[str]
    tokeniser: Tokeniser
    reader: Reader
    decoder: str
    constants: dict[str, Tensor]
    shortlist: Shortlist | None
    earlier_levels: list[tuple[list[str], np.ndarray]]

    @classmethod
    def fit(cls, task: Task, run: Run) -> Self:
        with seeded(run.seed):
            network, tokeniser, levels = fit_network(task, run)
        codes = ([task.tree.codes[node] for node in level.nodes] for level in levels[:-1])
        earlier = list(zip(codes, (queries.cpu().numpy() for queries in network.earlier.buffers()), strict=True))
        decoder, coarse = task.settings.decoder, network.decoder.coarse
        shortlist = coarse.shortlist if coarse else None
        return cls(task.labels, tokeniser, network.reader, decoder, network.constants(), shortlist, earlier)

    @classmethod
    def check(cls, settings: Settings) -> None:
        check_settings(settings)

    @classmethod
    def assist(cls, task: Task, run: Run) -> None:
        cls.fit(task, run)

    @torch.no_grad()
    def read(self, texts: Sequence[str]) -> ScoredBatch:
        notes = list(map(self.tokeniser.encode, texts))
        tokens = self.reader(notes)
        keys = tokens.keys.split(tokens.lengths)

        def evidence(row: int, columns: Sequence[int]) -> list[list[Span]]:
            attention = (self.constants["queries"][list(columns)] @ keys[row].T).softmax(dim=1).cpu().numpy()
            words = word_spans(texts[row])
            return [
                heaviest_words(texts[row], words, own) for own in self.tokeniser.by_word(texts[row], words, attention)
            ]

        return ScoredBatch(
            self._shortlisted(notes, tokens, self.shortlist) if self.shortlist else self._all(tokens), evidence
        )

    def _all(self, tokens: Tokens) -> Matrix:
        return from_dense(DECODERS.get(self.decoder, Decoder).logits(tokens, self.constants).sigmoid().cpu().numpy())

    def _shortlisted(self, notes: list[np.ndarray], tokens: Tokens, shortlist: Shortlist) -> Matrix:
        chosen, logits, _ = shortlisted(notes, tokens, self.constants, shortlist)
        scores, starts = logits.sigmoid().clamp(min=SMALLEST_SCORE).cpu().numpy(), np.cumsum([0, *map(len, chosen)])
        return Matrix((scores, np.concatenate(chosen), starts), shape=(len(notes), len(self.labels)))

    @torch.no_grad()
    def every_score(self, texts: Sequence[str]) -> Matrix | None:
        if self.shortlist is None:
            return None
        return stacked([self._all(self.reader(list(map(self.tokeniser.encode, own)))) for own in batches(texts, len)])

    def queries_by_level(self) -> list[tuple[list[str], np.ndarray]]:
        return [*self.earlier_levels, (self.labels, self.constants["queries"].cpu().numpy())]

    def save(self, folder: Path) -> None:
        own = {"labels": self.labels, "decoder": self.decoder, "levels": [codes for codes, _ in self.earlier_levels]}
        write_json(folder / "network.json", own | self.reader.store(folder) | self.tokeniser.store(folder))
        save_weights(folder / "encoder.safetensors", self.reader.state_dict())
        save_weights(folder / "decoder.safetensors", self.constants)
        write_arrays(folder / "levels.safetensors", {str(at): own for at, (_, own) in enumerate(self.earlier_levels)})
        if self.shortlist:
            write_arrays(folder / "shortlist.safetensors", self.shortlist._asdict())

    @classmethod
    def load(cls, folder: Path, hierarchy: Hierarchy, version: int) -> Self:
        stored, device = read_json(folder / "network.json"), chosen_device()
        weights = load_weights(folder / "encoder.safetensors", device)
        with seeded(0):
            reader, tokeniser = _rebuilt(folder, stored, weights)
        try:
            reader.to(device).eval().load_state_dict(weights)
        except RuntimeError:
            raise HicuError(
                f'{folder.parent}: the weights do not fit the encoder "{stored["encoder"]}" as it is installed. '
                "Install the version of its package that trained this model."
            ) from None
        constants, queries = (
            load_weights(folder / "decoder.safetensors", device),
            read_arrays(folder / "levels.safetensors"),
        )
        shortlist = Shortlist(**read_arrays(folder / "shortlist.safetensors")) if "coarse.bias" in constants else None
        earlier = [(codes, queries[str(at)]) for at, codes in enumerate(stored["levels"])]
        return cls(stored["labels"], tokeniser, reader, stored["decoder"], constants, shortlist, earlier)


def _rebuilt(folder: Path, stored: dict[str, Any], weights: dict[str, Tensor]) -> tuple[Reader, Tokeniser]:
    if stored["encoder"] == "pretrained":
        return rebuild_pretrained(folder, stored["chunk"], stored["attention"])
    vectors = weights["words.weight"].cpu().numpy()
    reader = WordReader(vectors, stored["encoder"], hidden=stored["hidden"], attention=stored["attention"])
    return reader, Vocabulary(stored["words"], stored["language"])
