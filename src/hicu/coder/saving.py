"""A fitted model to the files of its folder, and back."""

import logging
from dataclasses import asdict, fields, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from hicu.coder import certificate, training_record
from hicu.coder.card import ModelCard
from hicu.coder.certificate import Certificate
from hicu.coder.folder import CARD, reading_model, writing_model
from hicu.coder.model import FittedModel
from hicu.coder.training_record import TrainingRecord
from hicu.decisions.rule import DecisionRule
from hicu.hierarchy.surface import Surface
from hicu.hierarchy.system import CodeSystem
from hicu.hierarchy.tree import Hierarchy
from hicu.io.storage import read_json, write_json
from hicu.scorers import scorer_class
from hicu.scorers.local import LeafPicker
from hicu.utils.memory import old_objects

logger = logging.getLogger(__name__)


def save_model(fitted: FittedModel, folder: Path) -> None:
    with writing_model(folder, asdict(fitted.card)) as draft:
        write_json(draft / "hierarchy.json", _stored(fitted.hierarchy))
        if fitted.before_updates:
            update = {"renamed": fitted.renamed, "trained_on": _stored(fitted.trained.hierarchy)}
            write_json(draft / "update.json", update)
        report = fitted.certificate.report if fitted.certificate else None
        (draft / CARD).write_text(fitted.card.markdown(fitted.hierarchy, report), "utf-8")
        write_fitted_parts(fitted, draft)


def write_fitted_parts(fitted: FittedModel, folder: Path) -> None:
    """All that training made, which is everything but the hierarchy and the card."""
    trained = fitted.trained
    decisions = {
        "rule": asdict(fitted.rule),
        "surface": trained.surface and trained.surface.entries,
        "counts": trained.counts,
        "cleaning": fitted.cleaning,
        "assignable_only": fitted.assignable_only,
        "guidelines": fitted.follows_guidelines,
    }
    write_json(folder / "decisions.json", decisions)
    for name, part in {"scorer": fitted.scorer, "beneath": fitted.picker}.items():
        if part:
            (folder / name).mkdir()
            part.save(folder / name)
    if fitted.training_record:
        fitted.training_record.save(folder)
    if fitted.certificate:
        fitted.certificate.save(folder / certificate.FOLDER)


@old_objects()
def load_model(folder: Path) -> FittedModel:
    with reading_model(folder) as (path, manifest):
        files = manifest["files"]
        card = ModelCard(**{part.name: manifest[part.name] for part in fields(ModelCard) if part.name in manifest})
        release = _hierarchy(read_json(path / "hierarchy.json"))
        update = read_json(path / "update.json") if "update.json" in files else None
        hierarchy = _hierarchy(update["trained_on"]) if update else release
        decisions = read_json(path / "decisions.json")
        fitted = FittedModel(
            card=card,
            hierarchy=hierarchy,
            scorer=scorer_class(card.model).load(path / "scorer", hierarchy, manifest["hicu_format"]),
            rule=DecisionRule.from_json(decisions["rule"]),
            counts=decisions["counts"],
            cleaning=decisions.get("cleaning", ""),
            surface=Surface(decisions["surface"]) if decisions["surface"] else None,
            picker=LeafPicker.load(path / "beneath") if (path / "beneath").is_dir() else None,
            assignable_only=decisions.get("assignable_only", False),
            follows_guidelines=decisions.get("guidelines", False),
            training_record=TrainingRecord.load(path) if training_record.FILE in files else None,
        )
        if update:
            fitted = fitted.on_release(release, update["renamed"])
        if f"{certificate.FOLDER}/certificate.json" in files:
            fitted = replace(fitted, certificate=_standing(Certificate.load(path / certificate.FOLDER), folder))
        return fitted


def _standing(stored: Certificate, folder: Path) -> Certificate:
    if stored.issued_by == version("hicu"):
        return stored
    logger.warning(
        "%s was certified with hicu %s, whose answers may differ. Nothing passes unreviewed now: certify it again.",
        folder,
        stored.issued_by,
    )
    return replace(stored, threshold=None, coverage=0.0)


def _stored(hierarchy: Hierarchy) -> list[dict[str, Any]]:
    return [system.to_json() for system in hierarchy.systems]


def _hierarchy(stored: list[dict[str, Any]]) -> Hierarchy:
    return Hierarchy([CodeSystem.from_json(system) for system in stored])
