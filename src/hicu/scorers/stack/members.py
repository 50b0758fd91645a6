"""The fitted members together, and how they read a batch of texts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from hicu.scorers.base import ScoredBatch, batches
from hicu.scorers.stack.blend import Blend
from hicu.scorers.stack.features import Describer
from hicu.scorers.stack.likeness import Likenesses
from hicu.scorers.stack.memory import Memory
from hicu.scorers.stack.observing import Observation
from hicu.scorers.stack.ranker import Ranker, table
from hicu.text.tokens import Span
from hicu.utils.sparse import Matrix, from_keys, stacked

_CONVINCING = 0.02  # the merit below which a mention is no evidence


@dataclass(frozen=True)
class Members:
    describer: Describer
    ranker: Ranker
    alike: Likenesses
    memory: Memory | None
    blend: Blend | None
    negation: bool
    family_history: bool

    def ranked(self, texts: Sequence[str]) -> Matrix:
        """The ranker's scores alone."""
        return stacked([self._rank(batch).scores for batch in batches(texts, len)])

    def read(self, texts: Sequence[str]) -> ScoredBatch:
        scores, evidence, *_ = self._rank(texts)
        if self.blend:
            network = self.blend.member.read(texts)
            scores, evidence = self.blend(scores, network.scores), self.blend.member.filling_in(evidence, network)
        if not self.memory:
            return ScoredBatch(scores, evidence)
        scores, remembered = self.memory.recall(texts, scores)

        def whole_phrase(row: int, labels: Sequence[int]) -> list[list[Span]]:
            whole = [Span(len(texts[row]) - len(texts[row].lstrip()), len(texts[row].rstrip()))]
            return [
                whole if (row, label) in remembered or not own else own
                for label, own in zip(labels, evidence(row, labels), strict=True)
            ]

        return ScoredBatch(scores, whole_phrase, remembered)

    def _rank(self, texts: Sequence[str]) -> ScoredBatch:
        matcher = self.describer.matcher
        seen = Observation(texts, matcher, matcher.links, self.negation, self.family_history)
        keys, columns, mentions = self.describer(seen, self.alike(seen))
        scores = from_keys(keys, expit(self.ranker.log_odds(table(columns))), (len(texts), len(matcher.labels)))
        text_of_feature = seen.tokens.text[seen.first]

        def evidence(row: int, labels: Sequence[int]) -> list[list[Span]]:
            """A mention of one of the code's terms, or else the words that went with the code most in training."""
            spans = [mentions.spans(row, label, _CONVINCING) for label in labels]
            lacking, own = [at for at, found in enumerate(spans) if not found], np.flatnonzero(text_of_feature == row)
            if lacking and len(own):
                pull = self.describer.knowledge.pull(seen.features[own], [labels[at] for at in lacking])
                for at, strength, feature in zip(lacking, pull.max(axis=0), own[pull.argmax(axis=0)], strict=True):
                    span = Span(int(seen.tokens.starts[seen.first[feature]]), int(seen.tokens.ends[seen.last[feature]]))
                    spans[at] = [span] if strength else mentions.spans(row, labels[at])
            return spans

        return ScoredBatch(scores, evidence)
