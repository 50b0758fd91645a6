"""A learner's answers for documents that it was not fitted on."""

from dataclasses import replace

import numpy as np

from hicu.coder.decide import Decider
from hicu.collapse.objective import Answers
from hicu.corpus.documents import Corpus
from hicu.corpus.notes import Note
from hicu.corpus.splits import folds, hold_out
from hicu.decisions.rule import DecisionRule
from hicu.decisions.thresholds import best_threshold
from hicu.errors import HicuError
from hicu.hierarchy.surface import Surface
from hicu.hierarchy.tree import Hierarchy
from hicu.scorers import checked_class
from hicu.scorers.base import Run, ScoredBatch, Task
from hicu.settings.schema import Settings
from hicu.utils.sparse import best, in_columns, indicator, stacked

_ONE_HOLD_OUT_ABOVE = 20_000  # documents
_HOLD_OUT_SHARE = 0.2


class HeldOut:
    """The same splits for every surface: several folds for a cheap learner on a small corpus, else one hold-out."""

    def __init__(
        self, corpus: Corpus, hierarchy: Hierarchy, model: str, settings: Settings, number: int | None, run: Run
    ) -> None:
        self.corpus, self.hierarchy, self.settings = corpus, hierarchy, settings
        self.kind = checked_class(model, settings)
        latest = settings.holdout == "latest"
        number = number or (5 if self.kind.cheap and len(corpus) <= _ONE_HOLD_OUT_ABOVE and not latest else 1)
        if number > 1:
            self.splits = folds(corpus, number, run.seed)
            self.method = f"in {len(self.splits)} folds"
        else:
            self.splits = [hold_out(corpus, _HOLD_OUT_SHARE, run.seed, latest=latest)]
            self.method = f"on {_HOLD_OUT_SHARE:.0%} held out"

    def answers(self, surface: Surface | None, run: Run) -> Answers:
        """The gold codes and the answers on a surface, with a column for each of its labels in sorted order."""
        corpus = self.corpus.on_surface(surface, self.hierarchy) if surface else self.corpus
        labels, batches = sorted(corpus.code_counts()), []
        columns = list(labels)
        for fit_on, score in self.splits:
            train, dev = corpus.subset(fit_on), Corpus([])
            if not train.code_counts():
                raise HicuError("Too few documents have codes for any to be held out. Give a larger corpus.")
            task = Task(train, dev, sorted(train.code_counts()), self.hierarchy, self.settings, surface)
            if not self.kind.cheap:
                rest, held = hold_out(train, self.settings.holdout_share, run.seed)
                task = replace(task, train=train.subset(rest), dev=train.subset(held), may_refit=True)
            scorer = self.kind.fit(task, run)
            scores = best(scorer.score(corpus.subset(score).texts), 200)
            others = sorted({scorer.labels[column] for column in np.unique(scores.indices)}.difference(columns))
            columns += others
            batches.append(in_columns(scores, scorer.labels, columns))
        for batch in batches:
            batch.resize(batch.shape[0], len(columns))
        scores = stacked(batches)
        held_out = [corpus[position] for _, positions in self.splits for position in positions]
        truth = indicator((document.codes for document in held_out), columns)
        rule = DecisionRule(bool(self.settings.single_label), best_threshold(truth, scores, truth.nnz)[0])
        decider = Decider(rule=rule, labels=columns, hierarchy=self.hierarchy)
        answers = indicator(decider.answers([Note.of(document) for document in held_out], ScoredBatch(scores)), columns)
        return Answers(truth[:, : len(labels)], answers[:, : len(labels)], answers[:, len(labels) :].nnz)
