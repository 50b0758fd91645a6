"""The model that needs no corpus, and the copy of it that is kept for each built-in code system."""

import logging
from contextlib import suppress
from pathlib import Path

from hicu.coder.card import ModelCard, decision_facts
from hicu.coder.folder import is_model_folder
from hicu.coder.identity import with_id
from hicu.coder.model import FittedModel
from hicu.coder.saving import load_model, save_model
from hicu.corpus.documents import Corpus
from hicu.decisions.rule import DecisionRule
from hicu.errors import HicuError
from hicu.guidelines import guidelines_for
from hicu.hierarchy.built_in import BUILT_IN, built_in_named
from hicu.hierarchy.cache import cached
from hicu.hierarchy.tree import Hierarchy
from hicu.scorers import scorer_class
from hicu.scorers.base import Run, Task
from hicu.settings.schema import Settings

logger = logging.getLogger(__name__)

_PACKAGE = Path(__file__).parents[1]


def untrained_model(model: str, hierarchy: Hierarchy, settings: Settings, run: Run) -> FittedModel:
    kind = scorer_class(model)
    if kind.untrained_threshold is None:
        raise HicuError(f'The model "{model}" learns from coded text. Give a corpus, or choose the model "terms".')
    no_texts = Corpus([])
    scorer = kind.fit(Task(no_texts, no_texts, [], hierarchy, settings), run)
    rule = DecisionRule(bool(settings.single_label), settings.threshold or kind.untrained_threshold)
    run.say("With no corpus, the model matches the terminology alone. Its scores are not calibrated probabilities.")
    facts = decision_facts(scorer.labels, rule) | run.facts
    facts |= {"training texts": 0, "scores": "not calibrated: they only rank the codes"}
    follows_guidelines = False
    if guidelines_for(hierarchy):
        follows_guidelines = not rule.single_label if settings.guidelines is None else settings.guidelines
        facts["guidelines"] = "applied" if follows_guidelines else "not applied"
    fitted = FittedModel(
        card=ModelCard(id="", model=model, seed=run.seed, settings=settings.model_dump(), facts=facts),
        hierarchy=hierarchy,
        scorer=scorer,
        rule=rule,
        counts={},
        follows_guidelines=follows_guidelines,
    )
    return with_id(fitted)


def built_in_name(path: Path) -> str | None:
    """The code system that a model's name stands for, unless a folder has that name."""
    name = built_in_named(str(path))
    return name if name and not path.is_dir() else None


def built_in_model(name: str) -> FittedModel:
    """It is built on first use, and again once the package or the cached copy has changed."""
    return cached(
        f"{name}-model",
        sources=_PACKAGE,
        build=lambda: untrained_model("terms", Hierarchy([BUILT_IN[name]()]), Settings(), Run()),
        save=_save_or_warn,
        load=load_model,
    )


def _save_or_warn(fitted: FittedModel, folder: Path) -> None:
    with suppress(HicuError):
        if not is_model_folder(folder):  # another process may have built it meanwhile
            save_model(fitted, folder)
    if not is_model_folder(folder):
        logger.warning("%s cannot be written, so the model will be built again next time.", folder)
