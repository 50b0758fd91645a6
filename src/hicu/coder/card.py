"""The model card: what a model is, what it learnt from, and what to keep in mind."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

from hicu.decisions.rule import DecisionRule
from hicu.hierarchy.tree import Hierarchy
from hicu.metrics.report import labels_digest

CHANGES = {
    "removed": "no longer given",
    "replaced": "the successor is given instead",
    "split": "the model cannot choose among the successors",
    "withdrawn": "still given, but no longer assignable",
    "moved": "under another parent",
}
_CAUTIONS = """\
- Suggestions are for a qualified person to review.
- This folder holds words from the training notes, which may include names, and the terminology, which may be
  licensed. Guard it as you guard them.
- The model learns the habits of the codes that it was given. Billing codes reflect billing rules as well as
  medicine.
- Dev scores also chose the threshold and when to stop, so they flatter. Run `hicu evaluate` on notes kept apart.
"""
_UPDATED = """, and of each update below.

The model was carried to this release without training. Its dev scores and calibration date from the release that it
was trained on, and it has not learnt the codes that were added since."""


@dataclass(frozen=True)
class ModelCard:
    id: str
    model: str
    seed: int
    settings: dict[str, Any]
    facts: dict[str, Any]
    updates: list[dict[str, Any]] = field(default_factory=list)  # the report of each, oldest first

    def markdown(self, hierarchy: Hierarchy, certificate: dict[str, Any] | None) -> str:
        facts = {"model": self.model, "code systems": releases(hierarchy), "seed": self.seed} | self.facts
        settings = {key: "auto" if value is None else value for key, value in self.settings.items()}
        return (
            (
                f"# hicu model {self.id}\n\n"
                f"Each prediction carries the id `{self.id}`: a digest of all that decides its answers"
                f"{_UPDATED if self.updates else '.'}\n\n"
                f"{_table('Fact', facts)}\n## Keep in mind\n\n{_CAUTIONS}\n## Settings\n\n{_table('Key', settings)}"
            )
            + _certificate(certificate)
            + "".join(_update(number, report) for number, report in enumerate(self.updates, 1))
        )


def decision_facts(labels: Sequence[str], rule: DecisionRule) -> dict[str, Any]:
    return {
        "labels": len(labels),
        "labels digest": labels_digest(labels),
        "answer": "the best code" if rule.single_label else f"codes scored {rule.stated_threshold:.3f} or more",
        "versions": ", ".join(f"{name} {version(name)}" for name in ("hicu", "PyStemmer")),
    }


def releases(hierarchy: Hierarchy) -> str:
    return ", ".join(f"{system.name} {system.release}".strip() for system in hierarchy.systems)


def _certificate(report: dict[str, Any] | None) -> str:
    if report is None:
        return ""
    facts = {key.replace("_", " "): value for key, value in report.items() if key != "summary" and value is not None}
    return f"\n## Certificate\n\n{report['summary']}\n\n{_table('Fact', facts)}"


def _update(number: int, report: dict[str, Any]) -> str:
    summary = {key.replace("_", " "): len(value) if key in CHANGES else value for key, value in report.items()}
    rows = "".join(
        f"| {kind} | {_cell(row['code'])} | {_cell(', '.join(row['now']) or '-')} | {_cell(row['answer'] or '-')} |\n"
        for kind in CHANGES
        for row in report[kind]
    )
    changes = rows and f"\n| Change | Code | Now | Answered as |\n| --- | --- | --- | --- |\n{rows}"
    return f"\n## Update {number}\n\n{_table('Fact', summary)}{changes}"


def _cell(value: Any) -> str:
    words = str(value).lower() if isinstance(value, bool) else str(value)
    return "`" + " ".join(words.replace("`", "'").replace("|", "\\|").split()) + "`"


def _table(heading: str, values: dict[str, Any]) -> str:
    return f"| {heading} | Value |\n| --- | --- |\n" + "".join(f"| {k} | {_cell(v)} |\n" for k, v in values.items())
