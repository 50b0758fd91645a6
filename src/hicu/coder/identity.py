"""A model's id: a digest of everything that decides its answers."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from hicu.coder.model import FittedModel
from hicu.coder.saving import write_fitted_parts
from hicu.hierarchy.tree import Hierarchy
from hicu.io.storage import digest, digest_of, writing

_ID_LENGTH = 12
_PLACES = {"synonyms", "reading_lists", "word_vectors", "pretrained", "embeddings", "tensorboard"}


def short_id(*values: Any) -> str:
    return digest_of(values)[:_ID_LENGTH]


def hierarchy_digest(hierarchy: Hierarchy) -> str:
    """The same whatever the order of the rows that it was read from."""

    def contents() -> Iterator[Any]:
        yield from (hierarchy[code] for code in sorted(hierarchy))
        yield from ([system.release, system.annexes] for system in hierarchy.systems)

    return digest_of(contents())


def with_id(fitted: FittedModel) -> FittedModel:
    """The id is taken from the files that the model saves, so whatever went into them counts, wherever it lay."""
    with writing(Path(tempfile.gettempdir())), tempfile.TemporaryDirectory() as private:
        write_fitted_parts(fitted, Path(private))
        paths = sorted(path for path in Path(private).rglob("*") if path.is_file())
        files = {path.relative_to(private).as_posix(): digest(path) for path in paths}
    card = fitted.card
    settings = {key: value for key, value in card.settings.items() if key not in _PLACES}
    name = short_id(version("hicu"), card.model, card.seed, settings, files, hierarchy_digest(fitted.hierarchy))
    return replace(fitted, card=replace(card, id=name))
