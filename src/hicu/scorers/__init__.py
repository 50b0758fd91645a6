"""The model families, imported on demand so that only a network loads torch."""

import importlib
from typing import TYPE_CHECKING

from hicu.errors import HicuError

if TYPE_CHECKING:
    from hicu.scorers.base import Scorer
    from hicu.settings.schema import Settings

DEFAULT_MODEL = "stack"
MODELS = {
    "stack": ("stack.scorer", "StackScorer"),
    "terms": ("terms.scorer", "TermsScorer"),
    "hicu": ("network.scorer", "HicuScorer"),
    "svc": ("linear.scorer", "SvcScorer"),
    "nb": ("linear.scorer", "NaiveBayesScorer"),
    "cnn": ("network.text_cnn", "TextCnnScorer"),
}


def usual_model(preset: str) -> str:
    return "hicu" if preset else DEFAULT_MODEL


def scorer_class(name: str) -> "type[Scorer]":
    if name not in MODELS:
        raise HicuError(f'There is no model "{name}". Choose one of {", ".join(MODELS)}.')
    module, attribute = MODELS[name]
    return getattr(importlib.import_module(f"{__name__}.{module}"), attribute)


def checked_class(name: str, settings: "Settings") -> "type[Scorer]":
    """Refuse the settings that its fit would, and warn of those that it ignores."""
    from hicu.settings.schema import warn_of_unread

    kind = scorer_class(name)
    kind.check(settings)
    warn_of_unread(settings, kind.keys, f'The model "{name}"')
    return kind
