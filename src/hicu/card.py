"""The model card: what a model is, what it learnt from, and what to keep in mind."""

from dataclasses import dataclass
from typing import Any

from hicu.hierarchy.tree import Hierarchy

_CAUTIONS = """\
- Suggestions are for a qualified person to review.
- This folder holds words from the training notes, which may include names, and the terminology, which may be
  licensed. Guard it as you guard them.
- The model learns the habits of the codes that it was given. Billing codes reflect billing rules as well as
  medicine.
- Dev scores also chose the threshold and when to stop, so they flatter. Run `hicu evaluate` on notes kept apart.
"""


@dataclass(frozen=True)
class Card:
    id: str
    model: str
    seed: int
    settings: dict[str, Any]
    facts: dict[str, Any]

    def markdown(self, hierarchy: Hierarchy) -> str:
        systems = ", ".join(f"{system.name} {system.release}".strip() for system in hierarchy.systems)
        facts = {"model": self.model, "code systems": systems, "seed": self.seed} | self.facts
        settings = {key: "auto" if value is None else value for key, value in self.settings.items()}
        return (
            f"# hicu model {self.id}\n\n"
            f"Each prediction carries the id `{self.id}`: a digest of the training data, the settings and the fitted "
            "decision rule.\n\n"
            f"{_table('Fact', facts)}\n## Keep in mind\n\n{_CAUTIONS}\n## Settings\n\n{_table('Key', settings)}"
        )


def _table(heading: str, values: dict[str, Any]) -> str:
    def cell(value: Any) -> str:
        words = str(value).lower() if isinstance(value, bool) else str(value)
        return "`" + " ".join(words.replace("`", "'").replace("|", "\\|").split()) + "`"

    return f"| {heading} | Value |\n| --- | --- |\n" + "".join(f"| {k} | {cell(v)} |\n" for k, v in values.items())
