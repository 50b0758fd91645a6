"""What a coder says about one text."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, make_dataclass
from typing import Any, Literal, NamedTuple

from hicu.text.tokens import Span


@dataclass(frozen=True, slots=True, kw_only=True)
class Suggestion:
    """A code for a text, with its evidence as offsets into the raw text."""

    code: str
    title: str
    path: tuple[str, ...]  # the primary ancestors, from the top down
    score: float
    assignable: bool
    backed_off: bool = False  # an ancestor, given because nothing beneath it was sure enough
    evidence: tuple[Span, ...] = ()
    collapsed: bool = False  # a node of the model's surface that stands for the codes beneath it
    picked_by: str = ""  # "classifier" or "dictionary" beneath a collapsed node; "memory" for a phrase always so coded
    groups: dict[str, dict[str, str]] = field(default_factory=dict)  # in MedDRA, the PT and the primary SOC
    reasons: tuple[str, ...] = ()  # what stands behind it, or why it was left out of the answer
    system: str = ""  # the name of its code system
    path_scores: tuple[float, ...] | None = None  # of each ancestor in `path`, if they were asked for

    def to_dict(self) -> dict[str, Any]:
        line: dict[str, Any] = {
            "code": self.code,
            "title": self.title,
            "path": list(self.path),
            "score": self.score,
            "assignable": self.assignable,
            "backed_off": self.backed_off,
            "evidence": [{"start": start, "end": end} for start, end in self.evidence],
            "reasons": list(self.reasons),
            "system": self.system,
        }
        if self.path_scores is not None:
            line["path_scores"] = list(self.path_scores)
        if self.collapsed:
            line["collapsed"] = self.collapsed
        if self.picked_by:
            line["picked_by"] = self.picked_by
        line.update(self.groups)
        return line


# Takes every field of a `Suggestion`, in order, and makes one in a seventh of the time. A frozen dataclass sets each
# field through `object.__setattr__`. This one is filled as a plain dataclass with the same slots, then changes class.
quick_suggestion: Callable[..., Suggestion] = make_dataclass(
    "UnfinishedSuggestion",
    [part.name for part in fields(Suggestion)],
    slots=True,
    namespace={"__post_init__": lambda self: setattr(self, "__class__", Suggestion)},
)


class Tier(NamedTuple):
    """The codes that reach one level of confidence and no higher one."""

    min_confidence: float
    codes: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Prediction:
    """`codes` is the answer. `suggestions` is the ranking, best first, and holds every code of the answer."""

    id: str
    status: Literal["coded", "abstained", "error"]
    model: str
    codes: tuple[str, ...] = ()
    suggestions: tuple[Suggestion, ...] = ()
    tiers: tuple[Tier, ...] = ()  # only when several levels of confidence were asked for
    error: str = ""
    code_systems: tuple[dict[str, str], ...] = ()  # the `name` and `release` of each
    auto: bool | None = None  # from a certified model: whether the answer may pass unreviewed
    flags: tuple[str, ...] = ()  # why a person should look

    def to_dict(self) -> dict[str, Any]:
        """One line of a predictions file."""
        tiers = [{"min_confidence": tier.min_confidence, "codes": list(tier.codes)} for tier in self.tiers]
        line: dict[str, Any] = {
            "id": self.id,
            "status": self.status,
            "model": self.model,
            "codes": list(self.codes),
            "suggestions": [suggestion.to_dict() for suggestion in self.suggestions],
            "code_systems": [dict(system) for system in self.code_systems],
            "flags": list(self.flags),
        }
        if self.auto is not None:
            line["auto"] = self.auto
        return line | {name: value for name, value in {"tiers": tiers, "error": self.error}.items() if value}
