"""A pretrained sentence-embedding model, and the vectors that it gives the terms."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hicu.errors import HicuError, import_extra
from hicu.io.storage import read_arrays, read_json, write_arrays, write_json

_AT_ONCE = 2000


class Embeddings:
    """Some models ask for a prompt before a query, and another before a document. Here the terms are the documents."""

    def __init__(self, model: Any, terms: np.ndarray, query_prompt: str | None) -> None:
        self._model, self.terms, self._query_prompt = model, terms, query_prompt

    @classmethod
    def build(cls, source: str, download: bool, terms: Sequence[str], report: Callable[[float], None]) -> "Embeddings":
        """`source` is a folder, or the name of a model on the Hugging Face hub."""
        model, parts = _open(source, download), []
        prompt = _prompt(model, "document", "passage", "corpus")
        for start in range(0, len(terms), _AT_ONCE):
            parts.append(_encode(model, terms[start : start + _AT_ONCE], prompt).astype(np.float16))
            report((start + _AT_ONCE) / len(terms))
        return cls(model, np.concatenate(parts).astype(np.float32), _prompt(model, "query"))

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors, to set beside those of the terms."""
        return _encode(self._model, texts, self._query_prompt)

    def save(self, folder: Path) -> None:
        self._model.save(str(folder), create_model_card=False, safe_serialization=True)
        for file in folder.rglob("*.safetensors"):  # written for their owner alone, whatever the umask
            file.chmod(folder.stat().st_mode & 0o666)
        write_arrays(folder / "term_vectors.safetensors", {"terms": self.terms.astype(np.float16)})
        write_json(folder / "query_prompt.json", self._query_prompt)

    @classmethod
    def load(cls, folder: Path, version: int) -> "Embeddings":
        """A ranker of format 1 learnt from vectors that were made without prompts, so it goes on without."""
        terms = read_arrays(folder / "term_vectors.safetensors")["terms"]
        prompt = read_json(folder / "query_prompt.json") if version > 1 else None
        return cls(_open(str(folder), download=False), terms.astype(np.float32), prompt)


def _prompt(model: Any, *names: str) -> str | None:
    """The first prompt that the model has under one of these names. `None` leaves it to the model's default."""
    return next((model.prompts[name] for name in names if model.prompts.get(name)), None)


def _encode(model: Any, texts: Sequence[str], prompt: str | None) -> np.ndarray:
    return model.encode(list(texts), prompt=prompt, batch_size=64, normalize_embeddings=True, show_progress_bar=False)


def _open(source: str, download: bool) -> Any:
    library = import_extra("sentence_transformers", "embeddings")
    import_extra("transformers.utils.logging", "embeddings").disable_progress_bar()
    try:
        model = library.SentenceTransformer(
            source, local_files_only=not download, model_kwargs={"use_safetensors": True}
        )
    except ImportError:
        raise HicuError(f"{source}: this model needs a later sentence-transformers. Upgrade that package.") from None
    except (OSError, ValueError):
        remedy = "Check its name." if download else "Give its folder, or allow the download with --set download=true."
        raise HicuError(
            f"embeddings={source}: no such model with safetensors weights could be opened. {remedy}"
        ) from None
    for weight in model.parameters():  # so that no file stays mapped
        weight.data = weight.data.clone()
    return model
