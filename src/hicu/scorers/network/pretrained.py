"""A Hugging Face encoder over a long note, as in PLM-ICD: chunks are encoded apart, and their states joined."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hicu.errors import HicuError, import_extra
from hicu.scorers.network.hardware import to_device
from hicu.scorers.network.padded import cells_of
from hicu.scorers.network.projection import Projection
from hicu.scorers.network.reader import Reader
from hicu.scorers.network.vocabulary import Tokeniser

_SURROGATES = re.compile("[\ud800-\udfff]")
_PIECE = re.compile(r".{1,200000}(?:(?<=\S)(?= )|\Z)|.{1,200000}", re.DOTALL)  # up to a space, if there is one
_TOKENS_AT_ONCE = 8192


class SubWords(Tokeniser):
    def __init__(self, tokeniser: Any) -> None:
        self._tokeniser = tokeniser
        tokeniser.no_truncation()
        tokeniser.no_padding()
        tokeniser.encode_special_tokens = True  # "[SEP]" in a note is text
        marked = tokeniser.encode("a")
        unmarked = np.flatnonzero(np.array(marked.special_tokens_mask) == 0)
        self.before, self.after = marked.ids[: unmarked[0]], marked.ids[unmarked[-1] + 1 :]

    def __len__(self) -> int:
        return int(self._tokeniser.get_vocab_size())

    def _split(self, text: str) -> Iterator[tuple[int, Any]]:
        """Each piece's start and encoding. The tokeniser takes hundreds of bytes for a character, hence the pieces."""
        for piece in _PIECE.finditer(text):
            yield piece.start(), self._tokeniser.encode(_SURROGATES.sub(" ", piece[0]), add_special_tokens=False)

    def encode(self, text: str) -> np.ndarray:
        return np.array([number for _, piece in self._split(text) for number in piece.ids] or [0], np.int32)

    def word_of_each_token(self, text: str, words: np.ndarray) -> np.ndarray:
        """A sub-word belongs to the word that it ends in, and punctuation to none."""
        ends = np.fromiter((start + end for start, piece in self._split(text) for _, end in piece.offsets), np.int64)
        word = np.searchsorted(words[:, 0], ends) - 1
        return np.where(ends <= np.append(words[:, 1], 0)[word], word, -1)

    def store(self, folder: Path) -> dict[str, Any]:
        (folder / "tokenizer.json").write_text(self._tokeniser.to_str(), "utf-8")
        return {}


class PretrainedReader(Reader):
    def __init__(self, model: Any, words: SubWords, chunk: int, attention: str) -> None:
        super().__init__()
        self._config, self._words, self._chunk = model.config, words, chunk
        self._stored = {"encoder": "pretrained", "chunk": chunk, "attention": attention}
        self.model = model.get_encoder() if model.config.is_encoder_decoder else model
        self.model.eval()
        with torch.no_grad():
            width = self.states([np.zeros(1, np.int32)]).shape[1]
        self.projection = Projection(attention, width, width)

    @property
    def word_vectors(self) -> Tensor:
        return self.model.get_input_embeddings().weight

    @property
    def _room(self) -> int:
        """For a note's tokens, in a chunk."""
        return self._chunk - len(self._words.before) - len(self._words.after)

    def states(self, notes: Sequence[np.ndarray]) -> Tensor:
        chunks = [note[start : start + self._room] for note in notes for start in range(0, len(note), self._room)]
        at_once = max(1, _TOKENS_AT_ONCE // self._chunk)
        return torch.cat([self._encode(chunks[start : start + at_once]) for start in range(0, len(chunks), at_once)])

    def states_in_windows(self, note: np.ndarray) -> Iterator[Tensor]:
        """A window is a whole number of chunks, which see nothing of each other."""
        window = max(1, _TOKENS_AT_ONCE // self._chunk) * self._room
        return (self.states([note[start : start + window]]) for start in range(0, len(note), window))

    def _encode(self, chunks: Sequence[np.ndarray]) -> Tensor:
        before, after = self._words.before, self._words.after
        lengths = [len(chunk) for chunk in chunks]
        marks = len(before) + len(after)
        columns = max(lengths) + marks
        is_token = np.arange(columns) < np.add(lengths, marks)[:, None]
        words = np.zeros(is_token.shape, np.int64)
        words[is_token] = np.concatenate([part for chunk in chunks for part in (before, chunk, after)])
        encoded = self.model(
            input_ids=to_device(words, self.device), attention_mask=to_device(is_token.astype(np.int64), self.device)
        )
        of_notes = to_device(cells_of(lengths, columns) + len(before), self.device)
        return encoded.last_hidden_state.flatten(0, 1).index_select(0, of_notes)

    def store(self, folder: Path) -> dict[str, Any]:
        self._config.to_json_file(folder / "config.json")
        return self._stored


def _library() -> Any:
    """The package imports its parts on first use. They are imported here, so that no model is blamed for a failure."""
    for part in ("modeling_utils", "models.auto.modeling_auto", "models.auto.tokenization_auto"):
        import_extra(f"transformers.{part}", "transformers")
    library = import_extra("transformers", "transformers")
    library.utils.logging.disable_progress_bar()
    return library


def open_pretrained(source: str, download: bool, chunk: int, attention: str) -> tuple[PretrainedReader, SubWords]:
    """`source` is a folder, or the name of a model on the Hugging Face hub. Code that comes with one is never run."""
    library, safely = _library(), {"local_files_only": not download, "trust_remote_code": False}
    try:
        tokeniser = library.AutoTokenizer.from_pretrained(source, **safely)
        model = library.AutoModel.from_pretrained(source, dtype=torch.float32, use_safetensors=True, **safely)
        words = SubWords(tokeniser.backend_tokenizer)
    except (OSError, ValueError, AttributeError, IndexError):
        remedy = "Check its name." if download else "Give its folder, or allow the download with --set download=true."
        raise HicuError(
            f"pretrained={source}: no such model with safetensors weights and a tokenizer could be opened. {remedy}"
        ) from None
    if chunk > (most := min(tokeniser.model_max_length, getattr(model.config, "max_position_embeddings", chunk))):
        raise HicuError(f"chunk={chunk}, but {source} reads at most {most} tokens at once. Set a smaller chunk.")
    for weight in model.parameters():  # so that no file stays mapped
        weight.data = weight.data.clone()
    return PretrainedReader(model, words, chunk, attention), words


def rebuild_pretrained(folder: Path, chunk: int, attention: str) -> tuple[PretrainedReader, SubWords]:
    """The stored architecture, ready for its weights."""
    library = _library()
    config = library.AutoConfig.from_pretrained(folder, local_files_only=True, trust_remote_code=False)
    model = library.AutoModel.from_config(config, dtype=torch.float32, trust_remote_code=False)
    tokeniser = import_extra("tokenizers", "transformers").Tokenizer
    words = SubWords(tokeniser.from_str((folder / "tokenizer.json").read_text("utf-8")))
    return PretrainedReader(model, words, chunk, attention), words
