"""Code one batch of notes, as far as the bytes that it adds to the output. This is all that a worker does."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from hicu.coder.coder import Coder, model_of
from hicu.coder.drift import DriftMonitor, is_watched
from hicu.coder.predictions import Prediction
from hicu.coder.suggest import predict, voids_certificate
from hicu.coder.synonyms import SynonymList
from hicu.corpus.notes import Note
from hicu.hierarchy.standards import system_name
from hicu.io.writers import Writer
from hicu.tasks.predict.formats.base import FIRST_COLUMNS, Format, Line
from hicu.utils.memory import collector_paused

UNLIKELY = 0.1  # a probability


@dataclass(frozen=True, kw_only=True)
class PredictOptions:
    model: Path
    top: int
    min_confidence: Sequence[float] | None
    assignable_only: bool | None
    split: bool
    synonyms: Path | None
    ancestors: bool
    format: Format
    writer: Writer


class ModelFacts(NamedTuple):
    """What the process that reads and writes needs to know of the model, which it need not load."""

    id: str
    synonyms: str | None  # a digest of the list
    calibrated: bool
    code_systems: Sequence[dict[str, str]]
    drift: DriftMonitor
    voids_certificate: bool


class CodedBatch(NamedTuple):
    notes: str  # their digest
    size: int
    output: bytes
    counts: dict[str, int]  # of each status, and whatever else the summary tells
    errors: list[str]  # the first, or all of them if the format cannot hold them
    passes: list[tuple[bool, list[str]]]  # `auto` and `flags` of each certified answer that may show drift


class BatchCoder:
    def __init__(self, options: PredictOptions) -> None:
        """Load the model, and check the options against it."""
        self._options = options
        self._model = model_of(Coder.load(options.model))
        hierarchy = self._model.hierarchy
        options.format.check_hierarchy(hierarchy)
        self._synonyms = SynonymList.read(options.synonyms, hierarchy) if options.synonyms else None
        self._predict([])
        self.identity = (self._model.card.id, self._synonyms.digest if self._synonyms else None)

    def facts(self) -> ModelFacts:
        model = self._model
        return ModelFacts(
            *self.identity,
            calibrated=model.calibrated,
            code_systems=model.code_systems,
            drift=DriftMonitor(model),
            voids_certificate=voids_certificate(model, self._options.min_confidence, self._options.assignable_only),
        )

    @collector_paused()
    def code(self, notes: Sequence[Note]) -> CodedBatch:
        predictions = self._predict(notes)
        passes = [(one.auto, list(one.flags)) for one in predictions if one.auto is not None and is_watched(one)]
        return self._encoded(notes, [prediction.to_dict() for prediction in predictions])._replace(passes=passes)

    def restore(self, notes: Sequence[Note], lines: Sequence[Line]) -> CodedBatch:
        """A batch from a checkpoint of format 1, whose lines have carried cells and lack the later fields."""
        hierarchy = self._model.hierarchy
        restored = []
        for stored in lines:
            line = {field: value for field, value in stored.items() if field in FIRST_COLUMNS}
            line["suggestions"] = [
                suggestion | {"reasons": [], "system": system_name(hierarchy, suggestion["code"])}
                for suggestion in line["suggestions"]
            ]
            restored.append(line | {"code_systems": list(self._model.code_systems), "flags": []})
        return self._encoded(notes, restored)

    def _predict(self, notes: Sequence[Note]) -> list[Prediction]:
        options = self._options
        pairs = predict(
            self._model,
            notes,
            options.top,
            options.min_confidence,
            options.assignable_only,
            split=options.split,
            synonyms=self._synonyms,
            ancestors=options.ancestors,
        )
        return [prediction for _, prediction in pairs]

    def _encoded(self, notes: Sequence[Note], lines: Sequence[Line]) -> CodedBatch:
        output = self._options.format
        counts = Counter(line["status"] for line in lines)
        counts["unlikely"] = sum(
            line["status"] == "coded" and line["suggestions"][0]["score"] < UNLIKELY for line in lines
        )
        records = [
            record
            for note, line in zip(notes, lines, strict=True)
            for record in output.records(note, line, self._model.hierarchy, counts)
        ]
        errors = [_located_error(note, line) for note, line in zip(notes, lines, strict=True) if "error" in line]
        return CodedBatch(
            notes=digest_of_notes(notes),
            size=len(notes),
            output=self._options.writer.encode(records),
            counts=dict(+counts),
            errors=errors[:1] if output.holds_errors else errors,
            passes=[],
        )


def _located_error(note: Note, line: Line) -> str:
    """An error in reading has its file and line already."""
    return note.error or f"{note.id}: {line['error']}"


def digest_of_notes(notes: Sequence[Note]) -> str:
    """Of all that the output depends on."""
    hashed = hashlib.sha256()
    for note in notes:
        details = (note.id, note.error, note.carried, *note.encounter, note.patient, note.encounter_id, len(note.text))
        hashed.update(ascii(details).encode())
        hashed.update(note.text.encode(errors="surrogatepass"))
    return hashed.hexdigest()[:32]
