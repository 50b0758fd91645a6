"""A pretrained sentence-embedding model, and the vectors that it gives the terms."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hicu.errors import HicuError, import_extra
from hicu.io.storage import read_arrays, write_arrays

_AT_ONCE = 2000


class Embeddings:
    def __init__(self, model: Any, terms: np.ndarray) -> None:
        self._model, self.terms = model, terms

    @classmethod
    def build(cls, source: str, download: bool, terms: Sequence[str], report: Callable[[float], None]) -> "Embeddings":
        """`source` is a folder, or the name of a model on the Hugging Face hub."""
        blank, parts = cls(_open(source, download), np.zeros(0)), []
        for start in range(0, len(terms), _AT_ONCE):
            parts.append(blank.encode(terms[start : start + _AT_ONCE]).astype(np.float16))
            report((start + _AT_ONCE) / len(terms))
        return cls(blank._model, np.concatenate(parts).astype(np.float32))

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors."""
        return self._model.encode(list(texts), batch_size=64, normalize_embeddings=True, show_progress_bar=False)

    def save(self, folder: Path) -> None:
        self._model.save(str(folder), create_model_card=False, safe_serialization=True)
        for file in folder.rglob("*.safetensors"):  # written for their owner alone, whatever the umask
            file.chmod(folder.stat().st_mode & 0o666)
        write_arrays(folder / "term_vectors.safetensors", {"terms": self.terms.astype(np.float16)})

    @classmethod
    def load(cls, folder: Path) -> "Embeddings":
        terms = read_arrays(folder / "term_vectors.safetensors")["terms"]
        return cls(_open(str(folder), download=False), terms.astype(np.float32))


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
