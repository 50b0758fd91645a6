"""The shape and size of a corpus, by which each member says whether it suits."""

from dataclasses import dataclass

from hicu.scorers.base import Task
from hicu.scorers.stack.kinds import TextKind, kind_of
from hicu.settings.schema import Settings

_MOST_CHARACTERS = 80_000_000  # of the texts that are counted and fitted fold by fold


@dataclass(frozen=True, kw_only=True)
class Plan:
    task: Task
    kind: TextKind
    characters: int
    seed: int

    @classmethod
    def of(cls, task: Task, seed: int) -> "Plan":
        texts = task.everything.texts
        return cls(task=task, kind=kind_of(texts), characters=sum(map(len, texts)), seed=seed)

    @property
    def settings(self) -> Settings:
        return self.task.settings

    @property
    def sample(self) -> float:
        """The share of the corpus that proposers learn from."""
        return min(1.0, _MOST_CHARACTERS / self.characters)

    def announcement(self, members: str) -> str:
        words = f"For {self.kind.name}, the stack uses: {members}."
        if self.sample < 1:
            words += f" Those that are fitted fold by fold use a random {self.sample:.0%} of the texts."
        return words


def wanted(setting: bool | None, default: bool) -> bool:
    """A member's setting, where the user gave one."""
    return default if setting is None else setting
