"""Describe training texts with members fitted without them, so that the ranker never learns to trust a leak."""

import random
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from hicu.corpus.documents import Corpus
from hicu.scorers.base import Run, batches
from hicu.scorers.stack.ancestry import Ancestry
from hicu.scorers.stack.features import extract_features
from hicu.scorers.stack.members.base import Proposer, TrainingSet
from hicu.scorers.stack.observation import Observation, Summary
from hicu.scorers.stack.plan import Plan
from hicu.scorers.stack.ranker import table
from hicu.scorers.stack.resources import Resources
from hicu.scorers.stack.vocabulary import Vocabulary
from hicu.scorers.stack.whole_mentions import WholeMentions
from hicu.scorers.terms.coding import NoteCoder
from hicu.scorers.terms.links import word_links
from hicu.scorers.terms.matcher import Matcher
from hicu.scorers.terms.wording import Phrasing, Trait, Wording
from hicu.text.reader import Reader
from hicu.utils.progress import reporter
from hicu.utils.sparse import indicator

_LONGEST_TERM = 10  # words
_MOST_MENTIONS = 1_000_000  # that are kept to learn from
_NO_FOLD = -1


class Rows(NamedTuple):
    """The candidates of some texts. `text` is a position in the corpus, and `columns` names the features."""

    text: np.ndarray
    label: np.ndarray
    features: np.ndarray
    right: np.ndarray
    columns: list[str]


class Folds:
    """`fold` gives each document's fold. The ranker's texts come from the first folds."""

    def __init__(self, corpus: Corpus, fold: np.ndarray, plan: Plan, run: Run) -> None:
        self.corpus, self.fold, self.plan, self.run = corpus, fold, plan, run
        learnt = list(self._learnt_wordings())
        wordings = [(code, wording) for _, code, wording in learnt]
        self.matcher, self._sources = Matcher.build(plan.task, wordings, every_title=False)
        self._source_fold = fold[[row for row, _, _ in learnt]]
        self._ancestry = Ancestry.of(self.matcher.labels, plan.task.hierarchy)
        self._truth = indicator((document.codes for document in corpus), self.matcher.labels)
        self._built: dict[Any, Any] = {}
        self._to_rank: dict[int, list[tuple[list[int], Observation]]] = {}
        self._observe()

    def _learnt_wordings(self) -> Iterator[tuple[int, str, Wording]]:
        """The terms that the corpus adds, each with its document's position and its code."""
        settings = self.plan.settings
        phrasing, reader = Phrasing(settings.language), Reader(settings.language, settings.reading_lists)
        for row, document in enumerate(self.corpus):
            for code, text in dict.fromkeys(self.plan.kind.terms_in(document)):
                wording = phrasing.as_written(" ".join(reader.read(text).forms))  # written out, as any text will be
                if 0 < len(wording.words) <= _LONGEST_TERM:
                    yield row, code, wording

    def _term_uses(self, without: int) -> np.ndarray:
        used = self._sources.learnt[self._source_fold != without]
        return np.bincount(used, minlength=len(self.matcher.index.label)).astype(np.float32)

    def _observe(self) -> None:
        """Read each sampled text once. All are summarised, and those that the ranker will learn from are kept."""
        matcher, plan, texts = self.matcher, self.plan, self.corpus.texts
        is_listed = ~matcher.index.has(Trait.LEARNT, np.arange(len(matcher.index.label)))
        report = reporter(self.run.say, "Matching terms")
        coder = NoteCoder(matcher, negation=plan.settings.negation, family_history=plan.settings.family_history)
        chance = random.Random(plan.seed)
        room = plan.kind.most_ranked
        observed: list[int] = []
        summaries = []
        mentions: list[WholeMentions] = []
        for fold in np.unique(self.fold).tolist():
            links = matcher.links
            if not is_listed.all():
                links = word_links(matcher.index, is_listed | (self._term_uses(fold) > 0))
            rows = [row for row in np.flatnonzero(self.fold == fold).tolist() if chance.random() < plan.sample]
            is_ranked = room > len(rows) / 4 or not self._to_rank  # a fit is not worth a few more texts
            for batch in batches(rows, lambda row: len(texts[row])):
                seen = Observation([texts[row] for row in batch], coder, links)
                if sum(len(part.text) for part in mentions) < _MOST_MENTIONS:
                    whole = WholeMentions.of(seen, matcher.index, self._ancestry)
                    mentions.append(whole._replace(text=whole.text + len(observed)))
                observed += batch
                summaries.append(seen.summary)
                if is_ranked and room > 0:
                    self._to_rank.setdefault(fold, []).append((batch, seen))
                    room -= len(batch)
                report(len(observed) / (len(texts) * plan.sample))
        self._observed = np.array(observed)
        self._summary = Summary.joined(summaries)
        self._mentions = WholeMentions.joined(mentions)

    def training_set(self, without: int = _NO_FOLD) -> TrainingSet:
        rows = np.flatnonzero(self.fold[self._observed] != without)
        summary = self._summary.subset(rows)
        unsampled = np.flatnonzero(self.fold != without)
        label_share = self._truth[unsampled].sum(axis=0) / max(len(unsampled), 1)
        resources = Resources(
            kind=self.plan.kind,
            hierarchy=self.plan.task.hierarchy,
            matcher=self.matcher,
            ancestry=self._ancestry,
            vocabulary=Vocabulary.fit(summary.bag),
            term_uses=self._term_uses(without),
        )
        return TrainingSet(
            plan=self.plan,
            run=self.run,
            resources=resources,
            summary=summary,
            vectors=resources.vocabulary.vectors(summary.bag),
            mentions=self._mentions.of_texts(rows),
            truth=self._truth[self._observed[rows]],
            label_share=label_share.astype(np.float32),
            term_texts=self._sources.texts,
            built=self._built,
        )

    def rows(self, proposers: Mapping[str, type[Proposer]]) -> Rows:
        report = reporter(self.run.say, "Fitting members fold by fold")
        first = next(member.starting_column for member in proposers.values() if member.starting_column)
        parts = []
        for done, (fold, observed) in enumerate(self._to_rank.items(), 1):
            training = self.training_set(without=fold)
            fitted = [member.fit(training) for member in proposers.values()]
            for batch, seen in observed:
                candidates, _ = extract_features(seen, fitted, training.resources)
                columns = [first, *sorted(candidates.columns.keys() - {first})]
                text = np.array(batch)[candidates.text]
                right = candidates.values(self._truth[batch])
                parts.append((text, candidates.label, table(candidates.columns, columns), right))
            report(done / (len(self._to_rank) + 1))
        text, label, features, right = map(np.concatenate, zip(*parts, strict=True))
        return Rows(text=text, label=label, features=features, right=right, columns=columns)

    @property
    def ranked(self) -> list[int]:
        """The positions of the texts that `rows` describes."""
        return sorted(row for observed in self._to_rank.values() for batch, _ in observed for row in batch)
