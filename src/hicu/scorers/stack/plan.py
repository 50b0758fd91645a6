"""Choose the stack's members from the shape and size of the corpus."""

from dataclasses import dataclass

from hicu.scorers.base import Task
from hicu.text.tokens import are_phrases
from hicu.utils.progress import duration

FOLDS = 10
NETWORK_LABELS = 2500
_MOST_CHARACTERS = 80_000_000  # of the texts that the counting and linear members learn from
_LINEAR_BUDGET = 1.2e10  # labels x characters


@dataclass(frozen=True)
class Plan:
    phrases: bool
    linear_labels: int  # how many of the commonest labels get a linear classifier
    neighbours: bool
    network: bool
    sample: float  # the share of the corpus that members other than the network learn from
    ranked_texts: int  # the most that the ranker learns from
    seed: int
    embeddings: bool
    seconds: float  # a rough forecast, for two cores

    @classmethod
    def choose(cls, task: Task, seed: int) -> "Plan":
        settings, texts = task.settings, task.everything.texts
        phrases, characters = are_phrases(texts), sum(map(len, texts))
        sample = min(1.0, _MOST_CHARACTERS / characters)

        def wanted(setting: bool | None, default: bool) -> bool:
            return default if setting is None else setting

        linear = max(200, int(_LINEAR_BUDGET / (characters * sample))) if wanted(settings.linear, not phrases) else 0
        network, ranked = wanted(settings.network, not phrases), 15_000 if phrases else 4000
        fits = 1 + min(FOLDS, FOLDS * ranked / (len(texts) * sample))
        seconds = (
            5
            + 1e-4 * len(task.hierarchy)
            + 2e-6 * characters * sample
            + (0.002 if phrases else 0.02) * min(len(texts), ranked)
        )
        seconds += fits * characters * sample * (5e-7 + 2e-9 * min(linear, len(task.labels) / 3))
        seconds += network * (15 + characters * (1.5e-5 + 1e-8 * min(len(task.labels), NETWORK_LABELS)))
        seconds += bool(settings.embeddings) * (
            0.005 * len(task.hierarchy) + 2e-4 * characters * sample / len(texts) * ranked
        )
        neighbours = wanted(settings.neighbours, not phrases)
        return cls(phrases, linear, neighbours, network, sample, ranked, seed, bool(settings.embeddings), seconds)

    @property
    def members(self) -> list[str]:
        chosen = {
            "terminology": True,
            "word associations": True,
            "character likeness": self.phrases,
            "past codings": self.phrases,
            "linear model": self.linear_labels,
            "similar notes": self.neighbours,
            "sentence embeddings": self.embeddings,
            "HiCu network": self.network,
        }
        return [name for name, used in chosen.items() if used]

    def announcement(self) -> str:
        words = f"For {'short phrases' if self.phrases else 'notes'}, the stack uses: {', '.join(self.members)}."
        if self.sample < 1:
            words += (
                f" Its word associations, linear model and similar notes use a random {self.sample:.0%} of the texts."
            )
        quicker = " --set network=false is quicker." if self.network and self.seconds > 600 else ""
        return f"{words} Expect roughly {duration(self.seconds)} on two cores.{quicker}"
