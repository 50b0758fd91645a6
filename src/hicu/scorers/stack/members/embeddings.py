"""The terms nearest in meaning to any sentence of a text, by a pretrained model."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from hicu.scorers.stack.candidates import best_keys
from hicu.scorers.stack.members.base import Opinion, Proposer, TrainingSet
from hicu.scorers.stack.observation import Observation
from hicu.scorers.stack.plan import Plan
from hicu.scorers.stack.resources import Resources
from hicu.scorers.stack.similarity import NEAREST_TERMS, LabelSimilarity
from hicu.scorers.stack.vocabulary import Vectors
from hicu.utils.progress import reporter
from hicu.utils.sparse import Matrix, from_rows

if TYPE_CHECKING:
    from hicu.scorers.network.embeddings import Embeddings

_PROPOSED = 25
_SENTENCES_AT_ONCE = 64


@dataclass(frozen=True, kw_only=True)
class SentenceEmbeddings(Proposer):
    title = "sentence embeddings"

    embeddings: "Embeddings"

    @classmethod
    def suits(cls, plan: Plan) -> bool:
        return bool(plan.settings.embeddings)

    @classmethod
    def fit(cls, training: TrainingSet) -> Self:
        return cls(resources=training.resources, embeddings=training.once(_embed_terms))

    def examine(self, seen: Observation, vectors: Vectors) -> Opinion:
        similarity = LabelSimilarity("meaning", self._cosines(seen), self.resources)
        return Opinion(columns=similarity.columns, proposals=[best_keys(similarity.of_any_term, _PROPOSED)])

    def _cosines(self, seen: Observation) -> Matrix:
        """Texts by terms: for the nearest terms, the best cosine with a sentence of the text."""
        tokens, terms = seen.tokens, self.embeddings.terms
        if not len(self.resources.term_uses):  # a hierarchy with no titles
            return Matrix((len(seen.texts), 0), dtype=np.float32)
        firsts = np.flatnonzero(np.diff(tokens.sentence, prepend=-1))
        lasts = np.flatnonzero(np.diff(tokens.sentence, append=-1))
        sentences = [
            seen.texts[tokens.text[first]][tokens.starts[first] : tokens.ends[last]]
            for first, last in zip(firsts, lasts, strict=True)
        ]
        vectors = self.embeddings.encode(sentences or [""])
        rows = []
        for text in range(len(seen.texts)):
            cosines = np.zeros(len(terms), np.float32)
            in_text = np.flatnonzero(tokens.text[firsts] == text)
            for start in range(0, len(in_text), _SENTENCES_AT_ONCE):
                some = vectors[in_text[start : start + _SENTENCES_AT_ONCE]]
                np.maximum(cosines, (some @ terms.T).max(axis=0), out=cosines)
            nearest = np.argpartition(-cosines, min(NEAREST_TERMS, len(cosines) - 1))[:NEAREST_TERMS]
            rows.append({term: cosines[term] for term in nearest.tolist() if cosines[term] > 0})
        return from_rows(rows, len(terms))

    def save(self, folder: Path) -> None:
        self.embeddings.save(folder)

    @classmethod
    def load(cls, folder: Path, resources: Resources, version: int) -> Self:
        from hicu.scorers.network.embeddings import Embeddings

        return cls(resources=resources, embeddings=Embeddings.load(folder, version))


def _embed_terms(training: TrainingSet) -> "Embeddings":
    from hicu.scorers.network.embeddings import Embeddings

    settings, report = training.plan.settings, reporter(training.run.say, "Embedding terms")
    return Embeddings.build(settings.embeddings, settings.download, training.term_texts or [""], report)
