"""What users load: raw text in, suggestions out."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from hicu.coder.card import ModelCard
from hicu.coder.folder import CARD, reading_model, writing_model
from hicu.coder.model import FittedModel
from hicu.coder.predictions import Prediction
from hicu.coder.suggest import predict
from hicu.corpus.documents import Corpus
from hicu.corpus.notes import Note
from hicu.decisions.rule import DecisionRule
from hicu.errors import HicuError, check_kind
from hicu.hierarchy.surface import Surface
from hicu.hierarchy.system import CodeSystem
from hicu.hierarchy.tree import Hierarchy
from hicu.io.storage import read_json, write_json
from hicu.scorers import scorer_class
from hicu.scorers.local import LeafPicker


class Coder:
    """A trained model. Get one from `hicu.train` or `Coder.load`."""

    def __init__(self, fitted: FittedModel) -> None:
        if not isinstance(fitted, FittedModel):
            raise HicuError("To open a model folder, call Coder.load(folder).")
        self._fitted = fitted

    @property
    def id(self) -> str:
        """The id that predictions carry and the model card explains."""
        return self._fitted.card.id

    @property
    def hierarchy(self) -> Hierarchy:
        return self._fitted.hierarchy

    @property
    def calibrated(self) -> bool:
        """Whether scores are probabilities. Only a model made without a corpus has others."""
        return self._fitted.rule.labels is not None

    def suggest(
        self,
        texts: Iterable[str],
        *,
        top: int = 10,
        min_confidence: float | Sequence[float] | None = None,
        assignable_only: bool | None = None,
    ) -> list[Prediction]:
        """A prediction for each text, in order, with its position as its id. `stream` explains the options."""
        return list(self.stream(texts, top=top, min_confidence=min_confidence, assignable_only=assignable_only))

    def stream(
        self,
        texts: Iterable[str],
        *,
        top: int = 10,
        min_confidence: float | Sequence[float] | None = None,
        assignable_only: bool | None = None,
    ) -> Iterator[Prediction]:
        """Predictions one by one, holding only a batch of texts at a time.

        `top` is the length of each ranking. With `min_confidence`, the answer is the deepest codes that reach it; with
        several levels, the highest gives the answer and `tiers` says what each lower one adds. `assignable_only` takes
        the codes that are not assignable out of the answer, and leaves them in the ranking. None is the model's own
        default.
        """
        if isinstance(texts, str):
            raise HicuError("Give a list of texts, such as [text], not a single string.")
        if isinstance(texts, Mapping | Corpus | os.PathLike) or hasattr(texts, "columns"):
            raise HicuError(f'Give the texts, such as frame["text"] or corpus.texts, not a {type(texts).__name__}.')
        notes = (
            Note(str(at), text) if isinstance(text, str) else Note(str(at), error="The text is not a string.")
            for at, text in enumerate(texts)
        )
        return (prediction for _, prediction in predict(self._fitted, notes, top, min_confidence, assignable_only))

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the model folder. A model that is there already stays until the new one is whole."""
        fitted, trained = self._fitted, self._fitted.trained
        with writing_model(Path(folder), asdict(fitted.card)) as draft:
            write_json(draft / "hierarchy.json", _stored(fitted.hierarchy))
            decisions = {"rule": asdict(fitted.rule), "surface": trained.surface and trained.surface.entries}
            write_json(
                draft / "decisions.json",
                decisions | {"counts": trained.counts, "assignable_only": fitted.assignable_only},
            )
            if fitted.before_updates:
                write_json(draft / "update.json", {"renamed": fitted.renamed, "trained_on": _stored(trained.hierarchy)})
            (draft / CARD).write_text(fitted.card.markdown(fitted.hierarchy), "utf-8")
            for name, part in {"scorer": fitted.scorer, "beneath": fitted.picker}.items():
                if part:
                    (draft / name).mkdir()
                    part.save(draft / name)

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> "Coder":
        """Read a model folder. Nothing in it is run as code, and no file stays open."""
        with reading_model(Path(folder)) as (path, manifest):
            card = ModelCard(**{part.name: manifest[part.name] for part in fields(ModelCard) if part.name in manifest})
            release = _hierarchy(read_json(path / "hierarchy.json"))
            update = read_json(path / "update.json") if "update.json" in manifest["files"] else None
            hierarchy = _hierarchy(update["trained_on"]) if update else release
            stored = read_json(path / "decisions.json")
            surface = stored["surface"] and Surface(stored["surface"])
            scorer = scorer_class(card.model).load(path / "scorer", hierarchy, manifest["hicu_format"])
            picker = LeafPicker.load(path / "beneath") if (path / "beneath").is_dir() else None
            rule = DecisionRule.from_json(stored["rule"])
            fitted = FittedModel(
                card, hierarchy, scorer, rule, stored["counts"], surface, picker, stored.get("assignable_only", False)
            )
            return cls(fitted.on_release(release, update["renamed"]) if update else fitted)

    def __reduce__(self) -> tuple[Callable[..., "Coder"], tuple[dict[str, bytes]]]:
        """A pickle or a copy is made from the files of the folder, so no scorer has to be fit for either."""
        with tempfile.TemporaryDirectory() as private:
            self.save(folder := Path(private, "model"))
            files = {f.relative_to(folder).as_posix(): f.read_bytes() for f in folder.rglob("*") if f.is_file()}
        return _from_files, (files,)


def _from_files(files: Mapping[str, bytes]) -> Coder:
    with tempfile.TemporaryDirectory() as private:
        for name, content in files.items():
            Path(private, name).parent.mkdir(parents=True, exist_ok=True)
            Path(private, name).write_bytes(content)
        return Coder.load(private)


def _stored(hierarchy: Hierarchy) -> list[dict[str, Any]]:
    return [system.to_json() for system in hierarchy.systems]


def _hierarchy(stored: list[dict[str, Any]]) -> Hierarchy:
    return Hierarchy([CodeSystem.from_json(system) for system in stored])


def model_of(coder: Coder) -> FittedModel:
    """The inside of a coder, for the rest of this package."""
    check_kind("coder", coder, Coder, "hicu.train or hicu.Coder.load")
    return coder._fitted
