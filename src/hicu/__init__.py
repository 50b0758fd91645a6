"""Assign codes from a medical hierarchy to text. Only the names in `__all__` are public."""

import importlib
from typing import TYPE_CHECKING, Any

from hicu.utils.threads import shorten_spinning

if TYPE_CHECKING:
    from hicu.coder.coder import Coder
    from hicu.coder.predictions import Prediction, Suggestion
    from hicu.corpus.documents import Corpus, Document
    from hicu.corpus.readers import read_corpus
    from hicu.errors import HicuError
    from hicu.guidelines import Problem
    from hicu.hierarchy.load import load_hierarchy
    from hicu.hierarchy.surface import Surface
    from hicu.hierarchy.tree import Hierarchy
    from hicu.integrations.estimator import Estimator
    from hicu.scorers.network.plugin_protocol import Encoder
    from hicu.tasks.certify import certify
    from hicu.tasks.check import check
    from hicu.tasks.collapse.search import find_surface
    from hicu.tasks.evaluate.assess import evaluate
    from hicu.tasks.train.job import train
    from hicu.tasks.update import update

__all__ = [
    "Coder",
    "Corpus",
    "Document",
    "Encoder",
    "Estimator",
    "HicuError",
    "Hierarchy",
    "Prediction",
    "Problem",
    "Suggestion",
    "Surface",
    "certify",
    "check",
    "evaluate",
    "find_surface",
    "load_hierarchy",
    "read_corpus",
    "train",
    "update",
]

shorten_spinning()  # before PyTorch or LightGBM is loaded

# Names load on first use, so that `hicu --help` does not wait for SciPy.
_HOMES = {
    "Coder": "coder.coder",
    "Corpus": "corpus.documents",
    "Document": "corpus.documents",
    "Encoder": "scorers.network.plugin_protocol",
    "Estimator": "integrations.estimator",
    "HicuError": "errors",
    "Hierarchy": "hierarchy.tree",
    "Prediction": "coder.predictions",
    "Problem": "guidelines",
    "Suggestion": "coder.predictions",
    "Surface": "hierarchy.surface",
    "certify": "tasks.certify",
    "check": "tasks.check",
    "evaluate": "tasks.evaluate.assess",
    "find_surface": "tasks.collapse.search",
    "load_hierarchy": "hierarchy.load",
    "read_corpus": "corpus.readers",
    "train": "tasks.train.job",
    "update": "tasks.update",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "spark":
            return importlib.import_module("hicu.spark")
        if name not in _HOMES:
            raise AttributeError(f"module 'hicu' has no attribute {name!r}")
        return getattr(importlib.import_module(f"hicu.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
