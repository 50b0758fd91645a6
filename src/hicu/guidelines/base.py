"""What the guidelines of any code system offer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from hicu.corpus.notes import Note
from hicu.decisions.answers import Answer
from hicu.decisions.findings import Finding
from hicu.text.reading import Reading

OPTIONAL_CODES = ("external_causes", "long_term_drugs", "family_history")  # what a site may choose to omit


@dataclass(frozen=True, slots=True)
class Problem:
    """Something wrong with a set of codes (an `error`), or worth a second look (`advice`)."""

    rule: str
    severity: Literal["error", "advice"]
    codes: tuple[str, ...]
    message: str

    def to_json(self) -> dict[str, Any]:
        return {"rule": self.rule, "severity": self.severity, "codes": list(self.codes), "message": self.message}


class Guidelines(ABC):
    """The rules between the codes of one system. Codes of other systems pass through them."""

    limits: str = ""  # what `problems` cannot find with the release that was loaded, as a sentence

    @abstractmethod
    def apply(
        self,
        note: Note,
        answer: Answer,
        findings: Sequence[Finding] = (),
        *,
        reading: Reading | None = None,
    ) -> Answer:
        """A valid set of codes, in reporting order. Applying the rules to their own result changes nothing.

        Without the note's `reading`, only the rules between codes apply.
        """

    @abstractmethod
    def omitting(self, answer: Answer) -> Answer:
        """The answer without the optional codes that the site omits. `apply` does this too."""

    @abstractmethod
    def problems(self, codes: Sequence[str]) -> list[Problem]:
        """What is wrong between these codes of the hierarchy, which are in reporting order."""
