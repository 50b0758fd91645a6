"""What an audit has shown of a model: which of its answers may pass unreviewed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hicu.coder.familiarity import Familiarity
from hicu.coder.training_record import TrainingRecord
from hicu.io.storage import read_json, write_json

FOLDER = "certificate"


@dataclass(frozen=True, kw_only=True)
class Certificate:
    precision: float  # the least share of passed texts whose whole answer is right
    threshold: float | None  # the confidence that an answer must reach; None passes nothing
    coverage: float  # the share of the audited texts that passed
    unlike_share: float  # the share of them that were unlike the rest
    audited: int
    issued_by: str  # a later release may read text otherwise, so a certificate stands for this one alone
    familiarity: Familiarity
    audit: TrainingRecord
    report: dict[str, Any]  # for the model card

    def passes(self, confidence: float) -> bool:
        return self.threshold is not None and confidence >= self.threshold

    def save(self, folder: Path) -> None:
        folder.mkdir()
        stored: dict[str, Any] = vars(self) | {"familiarity": self.familiarity.to_json()}
        stored.pop("audit").save(folder)
        write_json(folder / "certificate.json", stored)

    @classmethod
    def load(cls, folder: Path) -> "Certificate":
        stored = read_json(folder / "certificate.json")
        stored["familiarity"] = Familiarity.from_json(stored["familiarity"])
        return cls(**stored, audit=TrainingRecord.load(folder))
