"""The trained HiCu network. Titles, offsets and the correction are folded into constant vectors for each code."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from hicu.errors import HicuError
from hicu.hierarchy.tree import Hierarchy
from hicu.io.storage import read_arrays, read_json, write_arrays, write_json
from hicu.scorers.base import Run, ScoredBatch, Scorer, Task, batches
from hicu.scorers.network.baselines import DECODERS
from hicu.scorers.network.building import check_settings
from hicu.scorers.network.decoder import Decoder
from hicu.scorers.network.evidence import attended_words
from hicu.scorers.network.fitting import fit_network
from hicu.scorers.network.hardware import chosen_device, seeded, uses_bf16
from hicu.scorers.network.inference import Inference
from hicu.scorers.network.pretrained import rebuild_pretrained
from hicu.scorers.network.reader import Reader, WordReader
from hicu.scorers.network.shortlist import Shortlist
from hicu.scorers.network.vocabulary import Tokeniser, Vocabulary
from hicu.scorers.network.weights import load_weights, save_weights
from hicu.settings.schema import NETWORK_KEYS, Settings
from hicu.text.tokens import Span
from hicu.utils.sparse import Matrix, stacked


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
    trained_in_bf16: bool = False  # only then does a GPU predict in it

    @classmethod
    def fit(cls, task: Task, run: Run) -> Self:
        with seeded(run.seed):
            network, tokeniser, levels = fit_network(task, run)
        codes = ([task.tree.codes[node] for node in level.nodes] for level in levels[:-1])
        queries = (buffer.cpu().numpy() for buffer in network.earlier.buffers())
        coarse = network.decoder.coarse
        return cls(
            labels=task.labels,
            tokeniser=tokeniser,
            reader=network.reader,
            decoder=task.settings.decoder,
            constants=network.constants(),
            shortlist=coarse.shortlist if coarse else None,
            earlier_levels=list(zip(codes, queries, strict=True)),
            trained_in_bf16=uses_bf16(task.settings.precision, network.reader.device),
        )

    @classmethod
    def check(cls, settings: Settings) -> None:
        check_settings(settings)

    @classmethod
    def assist(cls, task: Task, run: Run) -> None:
        cls.fit(task, run)

    @cached_property
    def inference(self) -> Inference:
        logits = DECODERS.get(self.decoder, Decoder).logits
        bf16 = self.trained_in_bf16 and uses_bf16("auto", self.reader.device)
        return Inference(self.reader, logits, self.constants, bf16=bf16)

    def read(self, texts: Sequence[str]) -> ScoredBatch:
        scores, keys_of = self.inference.score(list(map(self.tokeniser.encode, texts)), self.shortlist)

        @torch.no_grad()
        def evidence(row: int, columns: Sequence[int]) -> list[list[Span]]:
            return attended_words(texts[row], self.tokeniser, self.constants["queries"][list(columns)], keys_of(row))

        return ScoredBatch(scores, evidence)

    def every_score(self, texts: Sequence[str]) -> Matrix | None:
        if self.shortlist is None:
            return None
        encoded = (list(map(self.tokeniser.encode, batch)) for batch in batches(texts, len))
        return stacked([self.inference.score(notes, None).scores for notes in encoded])

    def queries_by_level(self) -> list[tuple[list[str], np.ndarray]]:
        return [*self.earlier_levels, (self.labels, self.constants["queries"].cpu().numpy())]

    def save(self, folder: Path) -> None:
        stored = {
            "labels": self.labels,
            "decoder": self.decoder,
            "levels": [codes for codes, _ in self.earlier_levels],
            "trained_in_bf16": self.trained_in_bf16,
        }
        write_json(folder / "network.json", stored | self.reader.store(folder) | self.tokeniser.store(folder))
        save_weights(folder / "encoder.safetensors", self.reader.state_dict())
        save_weights(folder / "decoder.safetensors", self.constants)
        earlier_queries = {str(level): queries for level, (_, queries) in enumerate(self.earlier_levels)}
        write_arrays(folder / "levels.safetensors", earlier_queries)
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
        constants = load_weights(folder / "decoder.safetensors", device)
        earlier_queries = read_arrays(folder / "levels.safetensors")
        return cls(
            labels=stored["labels"],
            tokeniser=tokeniser,
            reader=reader,
            decoder=stored["decoder"],
            constants=constants,
            shortlist=Shortlist(**read_arrays(folder / "shortlist.safetensors"))
            if "coarse.bias" in constants
            else None,
            earlier_levels=[(codes, earlier_queries[str(level)]) for level, codes in enumerate(stored["levels"])],
            trained_in_bf16=stored.get("trained_in_bf16", False),
        )


def _rebuilt(folder: Path, stored: dict[str, Any], weights: dict[str, Tensor]) -> tuple[Reader, Tokeniser]:
    if stored["encoder"] == "pretrained":
        return rebuild_pretrained(folder, stored["chunk"], stored["attention"])
    vectors = weights["words.weight"].cpu().numpy()
    reader = WordReader(vectors, stored["encoder"], hidden=stored["hidden"], attention=stored["attention"])
    return reader, Vocabulary(stored["words"], stored["language"])
