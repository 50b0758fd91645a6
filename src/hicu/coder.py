"""What users load: raw text in, suggestions out."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

from hicu.card import Card
from hicu.corpus.readers import Note
from hicu.decisions.rule import Choice, Rule
from hicu.errors import HicuError
from hicu.hierarchy.label_tree import LabelTree
from hicu.hierarchy.surface import Entry, Surface
from hicu.hierarchy.system import CodeSystem
from hicu.hierarchy.tree import Hierarchy
from hicu.model_folder import CARD, reading_model, writing_model
from hicu.predictions import Prediction, Suggestion, Tier
from hicu.scorers import scorer_class
from hicu.scorers.base import Scorer, batches
from hicu.scorers.local import LeafPicker
from hicu.storage import read_json, write_json
from hicu.text.tokens import Span, has_words


@dataclass(frozen=True)
class Parts:
    """Everything that training produces."""

    card: Card
    hierarchy: Hierarchy
    scorer: Scorer
    rule: Rule
    counts: Mapping[str, int]  # training documents for each original code
    surface: Surface | None = None
    picker: LeafPicker | None = None

    @cached_property
    def tree(self) -> LabelTree:
        return LabelTree(self.hierarchy, self.scorer.labels)

    @cached_property
    def collapsed(self) -> set[str]:
        """The labels that stand for other codes beneath them."""
        surface = self.surface or Surface([])
        return {node for code in self.counts if (node := surface.relabel(code, self.hierarchy)) != code}

    def code(self, choice: Choice) -> str:
        return self.scorer.labels[choice.label] if choice.ancestor is None else self.tree.codes[choice.ancestor]


class Coder:
    """A trained model. Get one from `hicu.train` or `Coder.load`."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    @property
    def id(self) -> str:
        """The id that predictions carry and the model card explains."""
        return self._parts.card.id

    @property
    def hierarchy(self) -> Hierarchy:
        return self._parts.hierarchy

    @property
    def calibrated(self) -> bool:
        """Whether scores are probabilities. Only a model made without a corpus has others."""
        return self._parts.rule.labels is not None

    def suggest(
        self, texts: Iterable[str], *, top: int = 10, min_confidence: float | Sequence[float] | None = None
    ) -> list[Prediction]:
        """A prediction for each text, in order, with its position as its id. `stream` explains the options."""
        return list(self.stream(texts, top=top, min_confidence=min_confidence))

    def stream(
        self, texts: Iterable[str], *, top: int = 10, min_confidence: float | Sequence[float] | None = None
    ) -> Iterator[Prediction]:
        """Predictions one by one, holding only a batch of texts at a time.

        `top` is the length of each ranking. With `min_confidence`, the answer is the deepest codes that reach it; with
        several levels, the highest gives the answer and `tiers` says what each lower one adds.
        """
        if isinstance(texts, str):
            raise HicuError("Give a list of texts, such as [text], not a single string.")
        notes = (
            Note(str(at), text) if isinstance(text, str) else Note(str(at), error="The text is not a string.")
            for at, text in enumerate(texts)
        )
        return (prediction for _, prediction in predict(self._parts, notes, top, min_confidence))

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the model folder. A model that is there already stays until the new one is whole."""
        parts = self._parts
        with writing_model(Path(folder), asdict(parts.card)) as draft:
            write_json(draft / "hierarchy.json", [system.to_json() for system in parts.hierarchy.systems])
            decisions = {"rule": asdict(parts.rule), "surface": parts.surface and parts.surface.entries}
            write_json(draft / "decisions.json", decisions | {"counts": parts.counts})
            (draft / CARD).write_text(parts.card.markdown(parts.hierarchy), "utf-8")
            for name, part in {"scorer": parts.scorer, "beneath": parts.picker}.items():
                if part:
                    (draft / name).mkdir()
                    part.save(draft / name)

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> "Coder":
        """Read a model folder. Nothing in it is run as code, and no file stays open."""
        with reading_model(Path(folder)) as (path, manifest):
            card = Card(*(manifest[key] for key in ("id", "model", "seed", "settings", "facts")))
            hierarchy = Hierarchy([CodeSystem.from_json(system) for system in read_json(path / "hierarchy.json")])
            stored = read_json(path / "decisions.json")
            surface = stored["surface"] and Surface(Entry(*entry) for entry in stored["surface"])
            scorer = scorer_class(card.model).load(path / "scorer", hierarchy)
            picker = LeafPicker.load(path / "beneath") if (path / "beneath").is_dir() else None
            rule = Rule.from_json(stored["rule"])
        return cls(Parts(card, hierarchy, scorer, rule, stored["counts"], surface, picker))


def parts_of(coder: Coder) -> Parts:
    """The inside of a coder, for the rest of this package."""
    return coder._parts


def confidence_levels(parts: Parts, asked: float | Sequence[float] | None) -> list[float]:
    """The levels that were asked for, highest first."""
    levels = [] if asked is None else list(asked) if isinstance(asked, Iterable) else [asked]
    if wrong := [level for level in levels if not 0 < level <= 1]:
        raise HicuError(f"A confidence is a probability above 0 and at most 1, such as 0.9, not {wrong[0]}.")
    if levels and parts.rule.ancestors is None:
        raise HicuError(
            "This model was made without a corpus, so its scores are not calibrated and cannot promise a confidence. "
            "Train it with some coded notes, or leave the confidence out."
        )
    return sorted(set(map(float, levels)), reverse=True)


def predict(
    parts: Parts, notes: Iterable[Note], top: int, min_confidence: float | Sequence[float] | None
) -> Iterator[tuple[Note, Prediction]]:
    """Each note with its prediction. The options are checked at once, and the notes are read as needed."""
    if top < 0:
        raise HicuError(f"top is the number of suggestions, so it cannot be {top}.")
    levels = confidence_levels(parts, min_confidence)
    in_batches = batches(notes, lambda note: len(note.text))
    return (pair for batch in in_batches for pair in zip(batch, _predict(parts, batch, top, levels), strict=True))


def _predict(parts: Parts, notes: list[Note], top: int, levels: list[float]) -> list[Prediction]:
    predictions = [
        Prediction(id=note.id, status="error" if note.error else "abstained", model=parts.card.id, error=note.error)
        for note in notes
    ]
    readable = [at for at, note in enumerate(notes) if has_words(note.text)]
    if not readable:
        return predictions
    scores, evidence, remembered = parts.scorer.read([notes[at].text for at in readable])
    by_level = parts.rule.confident_answers(scores, parts.tree, levels) if levels else [parts.rule.answers(scores)]
    for row, at in enumerate(readable):
        answers = [answer[row] for answer in by_level]
        # A code is listed once, and an answer's form of it goes before the ranking's.
        choices: dict[str, Choice] = {}
        for choice in [*(choice for answer in answers for choice in answer), *parts.rule.ranking(scores, row, top)]:
            choices.setdefault(parts.code(choice), choice)
        spans = evidence(row, [choice.label for choice in choices.values()])
        shown = {code: _suggestion(parts, choices[code], own) for code, own in zip(choices, spans, strict=True)}
        for code, choice in choices.items():
            if (row, choice.label) in remembered and choice.ancestor is None:
                shown[code] = replace(shown[code], picked_by="memory")
        if parts.picker and not levels:  # a picked code has no probability of its own, so it meets no confidence
            for node, code in parts.picker.pick(notes[at].text, map(parts.code, answers[0])).items():
                picked = _described(parts.hierarchy, code, shown[node].score)
                shown[node] = replace(picked, evidence=shown[node].evidence, picked_by=parts.picker.method)
        codes = [tuple(dict.fromkeys(shown[parts.code(choice)].code for choice in answer)) for answer in answers]
        predictions[at] = replace(
            predictions[at],
            status="coded" if codes[0] else "abstained",
            codes=codes[0],
            suggestions=tuple(sorted(shown.values(), key=lambda suggestion: -suggestion.score)),
            tiers=_tiers(levels, codes) if len(levels) > 1 else (),
        )
    return predictions


def _tiers(levels: list[float], codes: list[tuple[str, ...]]) -> tuple[Tier, ...]:
    return tuple(
        Tier(level, tuple(code for code in codes[at] if not any(code in higher for higher in codes[:at])))
        for at, level in enumerate(levels)
    )


def _suggestion(parts: Parts, choice: Choice, evidence: list[Span]) -> Suggestion:
    code, backed_off = parts.code(choice), choice.ancestor is not None
    described = _described(parts.hierarchy, code, float(f"{choice.probability:.7g}"))
    collapsed = not backed_off and code in parts.collapsed
    return replace(described, backed_off=backed_off, collapsed=collapsed, evidence=tuple(evidence))


def _described(hierarchy: Hierarchy, code: str, score: float) -> Suggestion:
    node, path = hierarchy[code], hierarchy.path(code)
    groups = {n.kind: {"code": n.code, "title": n.title} for step in (*path, code) if (n := hierarchy[step]).kind}
    return Suggestion(code=code, title=node.title, path=path, score=score, assignable=node.assignable, groups=groups)
