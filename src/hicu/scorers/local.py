"""Pick a code beneath a collapsed node, with a dictionary or a small classifier for that node alone."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from hicu.corpus.documents import Corpus
from hicu.hierarchy.surface import Surface
from hicu.hierarchy.tree import Hierarchy
from hicu.io.storage import read_arrays, read_json, write_arrays, write_json
from hicu.scorers.base import Run
from hicu.scorers.linear.features import Features
from hicu.scorers.linear.svc import fit_svc
from hicu.settings.schema import Settings
from hicu.text.tokens import PHRASE_WORDS, stems
from hicu.utils.sparse import indicator


class LeafPicker(ABC):
    method: str

    @abstractmethod
    def pick(self, text: str, nodes: Iterable[str]) -> dict[str, str]:
        """A code for each of the nodes that is collapsed, where one can be picked."""

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    @staticmethod
    def fit(corpus: Corpus, surface: Surface, hierarchy: Hierarchy, settings: Settings, run: Run) -> "LeafPicker":
        beneath = defaultdict(list)
        for code in sorted(corpus.code_counts()):
            beneath[surface.relabel(code, hierarchy)].append(code)
        collapsed = {node: codes for node, codes in beneath.items() if codes != [node]}
        if settings.beneath == "dictionary":
            return Dictionary.learn(corpus, collapsed, hierarchy, settings.language)
        return Classifiers.learn(corpus, collapsed, settings, run)

    @staticmethod
    def load(folder: Path) -> "LeafPicker":
        stored = read_json(folder / "picker.json")
        if stored.pop("method") == Dictionary.method:
            return Dictionary(**stored)
        return Classifiers(**stored, features=Features.load(folder), **read_arrays(folder / "picker.safetensors"))


class Dictionary(LeafPicker):
    """The longest known wording in the text: a title, a synonym, a coded phrase or an evidence span."""

    method = "dictionary"

    def __init__(self, wordings: dict[str, dict[str, str]], language: str) -> None:
        self.wordings, self.language = wordings, language

    @classmethod
    def learn(cls, corpus: Corpus, beneath: dict[str, list[str]], hierarchy: Hierarchy, language: str) -> "Dictionary":
        said = defaultdict(list)
        for document in corpus:
            for code, start, end in document.spans:
                said[code].append(document.text[start:end])
            if len(document.codes) == 1 and len(document.text.split()) <= PHRASE_WORDS:
                said[document.codes[0]].append(document.text)
        wordings = {}
        for node, codes in beneath.items():
            uses = Counter(
                (" ".join(stems(term, language)), code)
                for code in codes
                for term in (hierarchy[code].title, *hierarchy[code].synonyms, *said[code])
            )
            wordings[node] = {wording: code for (wording, code), _ in reversed(uses.most_common()) if wording}
        return cls(wordings, language)

    def pick(self, text: str, nodes: Iterable[str]) -> dict[str, str]:
        words = f" {' '.join(stems(text, self.language))} "
        found = {node: [known for known in self.wordings.get(node, ()) if f" {known} " in words] for node in nodes}
        return {node: self.wordings[node][max(known, key=len)] for node, known in found.items() if known}

    def save(self, folder: Path) -> None:
        write_json(
            folder / "picker.json", {"method": self.method, "wordings": self.wordings, "language": self.language}
        )


class Classifiers(LeafPicker):
    """For each node, support vector classifiers fitted on the documents beneath it."""

    method = "classifier"

    def __init__(self, beneath: dict[str, list[str]], features: Features, weights: Any, bias: np.ndarray) -> None:
        """`weights` has a column for each code of `beneath`, in order."""
        self.beneath, self.features, self.weights, self.bias = beneath, features, weights, bias
        self._starts = dict(zip(beneath, np.cumsum([0, *map(len, beneath.values())]).tolist(), strict=False))

    @classmethod
    def learn(cls, corpus: Corpus, beneath: dict[str, list[str]], settings: Settings, run: Run) -> "Classifiers":
        features = Features.learn(corpus.texts, settings.language)
        vectors = features(corpus.texts)
        weights, bias = [sparse.csr_array((vectors.shape[1], 0), dtype=np.float32)], [np.zeros(0, np.float32)]
        for codes in beneath.values():
            truth = indicator((document.codes for document in corpus), codes)
            rows = np.flatnonzero(np.diff(truth.indptr))
            fitted = fit_svc(vectors[rows], truth[rows], settings.svc_cost, run.seed)
            weights.append(fitted.per_label)
            bias.append(fitted.bias)
        return cls(beneath, features, sparse.hstack(weights, format="csr"), np.concatenate(bias))

    def pick(self, text: str, nodes: Iterable[str]) -> dict[str, str]:
        margins = (self.features([text]) @ self.weights).toarray()[0] + self.bias
        return {
            node: codes[margins[self._starts[node] :][: len(codes)].argmax()]
            for node in nodes
            if (codes := self.beneath.get(node))
        }

    def save(self, folder: Path) -> None:
        self.features.save(folder)
        write_json(folder / "picker.json", {"method": self.method, "beneath": self.beneath})
        write_arrays(folder / "picker.safetensors", {"weights": self.weights, "bias": self.bias})
