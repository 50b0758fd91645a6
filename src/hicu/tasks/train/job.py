"""From a corpus, a hierarchy and settings to a `Coder`."""

import logging
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from hicu.coder.card import ModelCard, decision_facts
from hicu.coder.coder import Coder
from hicu.coder.identity import with_id
from hicu.coder.model import FittedModel
from hicu.coder.training_record import TrainingRecord
from hicu.coder.untrained import untrained_model
from hicu.corpus.cleaning import cleaning_of
from hicu.corpus.documents import Corpus
from hicu.errors import HicuError, check_kind, counted
from hicu.guidelines import guidelines_for
from hicu.hierarchy.former_wording import in_former_wording
from hicu.hierarchy.releases import ReleaseCheck
from hicu.hierarchy.surface import Surface
from hicu.hierarchy.surface_file import read_surface
from hicu.hierarchy.tree import Hierarchy
from hicu.io.checkpoints import Checkpoint, stored_run
from hicu.io.storage import digest, digest_of
from hicu.scorers import checked_class, usual_model
from hicu.scorers.base import Run, Task
from hicu.scorers.local import LeafPicker
from hicu.settings.schema import Settings, parse_settings
from hicu.tasks.train.preparing import make_task, prepare
from hicu.tasks.train.tuning import fit_decisions

logger = logging.getLogger(__name__)


def train(
    corpus: Corpus | None,
    hierarchy: Hierarchy,
    *,
    dev: Corpus | None = None,
    model: str | None = None,
    surface: Surface | str | os.PathLike[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    progress: Callable[[str], None] | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
) -> Coder:
    """Train a model.

    The default model is the stack; with a preset, `hicu`; and with no corpus, `terms`.

    Stopping, the threshold and calibration come from `dev`, or from a part of the corpus that is held out. `surface`
    is a cut through the hierarchy, or its file. `progress` receives a line of text now and then. A network keeps its
    state in the file `checkpoint`, and continues from it if it exists. Delete it once the model is saved.
    """
    job = Job(corpus, hierarchy, dev, model, surface, parse_settings(settings or {}))
    return job.lead(start_run(seed, progress), Path(checkpoint) if checkpoint else None, resume=True)


class Job:
    """What to train, checked. Of several processes, one leads and gets the coder, and the others assist."""

    def __init__(
        self,
        corpus: Corpus | None,
        hierarchy: Hierarchy,
        dev: Corpus | None,
        model: str | None,
        surface: Surface | str | os.PathLike[str] | None,
        settings: Settings,
    ) -> None:
        self.model = model or ("terms" if corpus is None else usual_model(settings.preset))
        self.kind = checked_class(self.model, settings)
        self.surface = None
        if corpus is not None:
            corpus, dev, hierarchy, settings = prepare(corpus, dev, hierarchy, settings)
            self.surface = surface if isinstance(surface, Surface | None) else read_surface(Path(surface), hierarchy)
            if self.surface:
                self.surface.check(dict(sorted(corpus.code_counts().items())), hierarchy)
            elif settings.beneath != "none":
                raise HicuError(f"beneath={settings.beneath} picks codes beneath a surface. Give one with --surface.")
        elif dev is not None or surface is not None:
            raise HicuError("A dev set or a surface goes with a corpus. Give the coded text as the corpus.")
        check_kind("hierarchy", hierarchy, Hierarchy, "hicu.load_hierarchy")
        if (settings.guidelines or settings.omit) and guidelines_for(hierarchy) is None:
            logger.warning("%s has no guidelines, so the settings guidelines and omit do nothing.", hierarchy.name)
        self.corpus, self.dev, self.hierarchy, self.settings = corpus, dev, hierarchy, settings

    def _task(self, corpus: Corpus, run: Run) -> Task:
        return make_task(corpus, self.dev, self.hierarchy, self.settings, run.seed, self.surface)

    def assist(self, run: Run) -> None:
        if self.corpus is not None:
            self.kind.assist(self._task(self.corpus, run), run)

    def lead(self, run: Run, checkpoint: Path | None, *, resume: bool) -> Coder:
        corpus, hierarchy, settings = self.corpus, self.hierarchy, self.settings
        if corpus is None:
            ReleaseCheck(hierarchy).check()
            return Coder(untrained_model(self.model, hierarchy, settings, run))
        release_check = ReleaseCheck(hierarchy)
        for document in corpus:
            release_check.check(document.date)
        task = self._task(corpus, run)
        if checkpoint and resume and checkpoint.exists():
            task = _worded_as_it_began(task, stored_run(checkpoint))
            hierarchy = task.hierarchy
        if checkpoint:
            run = replace(run, checkpoint=Checkpoint.open(checkpoint, _deciding(self.model, task, run.seed), resume))
        run.say(f"Training {self.model} on {counted(len(task.train), 'text')} with {counted(len(task.labels), 'code')}")
        scorer, held_out, scores = self.kind.fit_and_hold_out(task, run)
        decisions = fit_decisions(task, scorer, held_out, scores)
        facts = {
            "training texts": len(corpus),
            "dev texts": len(held_out),
            "scores": "probabilities, calibrated on dev",
        }
        facts |= decisions.facts | decision_facts(scorer.labels, decisions.rule) | run.facts
        run.say(f"Dev micro-F1 {facts['dev micro-F1']:.3f}, answering with {facts['answer']}")
        if "guidelines" in facts:
            run.say(f"The guidelines' rules between codes are {facts['guidelines']}")
        if cleaning := cleaning_of(corpus):
            facts["text cleaning"] = f"{cleaning}, which every note is given before it is coded"
        picker = None
        if self.surface and settings.beneath != "none":
            picker = LeafPicker.fit(corpus, self.surface, hierarchy, settings, run)
        fitted = FittedModel(
            card=ModelCard(id="", model=self.model, seed=run.seed, settings=settings.model_dump(), facts=facts),
            hierarchy=hierarchy,
            scorer=scorer,
            rule=decisions.rule,
            counts=dict(sorted(corpus.code_counts().items())),
            surface=self.surface,
            picker=picker,
            follows_guidelines=decisions.follows_guidelines,
            cleaning=cleaning,
            training_record=TrainingRecord.of([*corpus, *(self.dev or ())]),
        )
        return Coder(with_id(fitted))


def _deciding(model: str, task: Task, seed: int) -> dict[str, Any]:
    """All that decides the model, by the names that a refusal to resume gives."""
    return {
        "model": model,
        "seed": seed,
        "training data": digest_of([document.text, document.codes] for document in task.train),
        "word vectors": digest(vectors) if (vectors := Path(task.settings.word_vectors)).is_file() else None,
        "dev data": digest_of([document.text, document.codes] for document in task.dev),
        "hierarchy": _hierarchy_digest(task),
    } | task.settings.model_dump(exclude={"device", "download", "tensorboard"})


def _hierarchy_digest(task: Task) -> str:
    nodes = map(task.hierarchy.__getitem__, task.tree.codes)
    return digest_of([node.code, node.parents, node.title, node.synonyms] for node in nodes)


def _worded_as_it_began(task: Task, begun: Mapping[str, Any]) -> Task:
    """A run that hicu 0.1 began continues with the titles and synonyms that it had."""
    if begun.get("hierarchy") == _hierarchy_digest(task):
        return task
    former = replace(task, hierarchy=in_former_wording(task.hierarchy))
    if begun.get("hierarchy") != _hierarchy_digest(former):
        return task
    logger.warning("This run began with the titles of hicu 0.1, and keeps them. hicu update gives a model today's.")
    return former


def start_run(seed: int, progress: Callable[[str], None] | None) -> Run:
    if not 0 <= seed < 2**31:
        raise HicuError(f"The seed must be between 0 and {2**31 - 1}, not {seed}.")
    if progress and not callable(progress):
        raise HicuError("progress is a function that takes a line of text, such as print.")
    return Run(seed, progress) if progress else Run(seed)
