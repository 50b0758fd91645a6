"""The answer with no training: from a batch's mentions to scores, findings, evidence and reasons."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import count

import numpy as np

from hicu.decisions.findings import Finding
from hicu.scorers.base import ScoredBatch
from hicu.scorers.terms.lookup.batch import look_up_batch
from hicu.scorers.terms.matcher import ByCode, Matcher, apart
from hicu.scorers.terms.mentions import LEAST_SHARE, Mentions, find_mentions, look_up
from hicu.scorers.terms.prominence import NOT_MEANT, REPORTABLE, Switches, section_weights
from hicu.scorers.terms.reasons import reasons
from hicu.scorers.terms.support import support
from hicu.scorers.terms.tokens import Tokens
from hicu.scorers.terms.wording import Trait
from hicu.text.reading import Context, Section
from hicu.text.tokens import Span
from hicu.utils.memory import collector_paused
from hicu.utils.sparse import from_keys, from_rows, kept

# Chosen on the dev sets of CodiEsp, BC5CDR and ACI-Bench.
_REPEATED_FROM = 0.3  # the merit at which a mention counts as a repetition
_REPETITION_GAIN = 0.6
_BESIDE_THE_INDEX = 0.25  # where there is an index, a term that it did not choose is only a suggestion
_LEAST_SHARE_BESIDE_THE_INDEX = 0.85  # and only nearly whole terms are worth the time
_LEAST_STRENGTH_BESIDE_THE_INDEX = 0.8
_LEAST_FINDING = 0.2  # the fit from which a mention is a finding


class NoteCoder:
    def __init__(self, matcher: Matcher, *, negation: bool, family_history: bool) -> None:
        self.matcher = matcher
        self.switches = Switches(negation, family_history)
        self.column_of = cache(self._find_column)

    @collector_paused()
    def read(self, texts: Sequence[str]) -> ScoredBatch:
        matcher = self.matcher
        tokens = matcher.tokens(texts)
        meanings = look_up(tokens, matcher.lexicon, matcher.links)
        least_share = LEAST_SHARE
        if self.is_indexed.all():
            meanings = meanings._replace(
                words=kept(meanings.words, meanings.words.data >= _LEAST_STRENGTH_BESIDE_THE_INDEX)
            )
            least_share = _LEAST_SHARE_BESIDE_THE_INDEX
        return self.code(tokens, find_mentions(tokens, meanings, matcher.index, least_share))

    @collector_paused()
    def code(self, tokens: Tokens, mentions: Mentions) -> ScoredBatch:
        """Terms that were learnt from a corpus take no part."""
        batch = _Batch(self, tokens, mentions)
        return ScoredBatch(
            batch.scores,
            batch.evidence,
            reasons=batch.reasons,
            findings=batch.findings,
            readings=tokens.readings,
        )

    @cached_property
    def _columns(self) -> dict[str, int]:
        return dict(zip(self.matcher.labels, count()))

    @cached_property
    def is_indexed(self) -> np.ndarray:
        """For each label, whether it is of the code system that has the indexes."""
        codebook, hierarchy = self.matcher.codebook, self.matcher.hierarchy
        if codebook is None or len(hierarchy.systems) == 1:
            return np.full(len(self.matcher.labels), codebook is not None)
        return np.array([hierarchy.system_of(label) is codebook.system for label in self.matcher.labels])

    def _find_column(self, code: str) -> int | None:
        """The label that stands for a code: itself, or on a surface the node above it."""
        lineage = (*self.matcher.hierarchy.path(code), code)
        return next((self._columns[step] for step in reversed(lineage) if step in self._columns), None)


class _Batch:
    def __init__(self, coder: NoteCoder, tokens: Tokens, mentions: Mentions) -> None:
        self._coder = coder
        self._tokens = tokens
        self._mentions = mentions
        matcher, switches = coder.matcher, coder.switches
        self._fit = support(mentions, matcher, ~matcher.index.has(Trait.LEARNT, mentions.term)).score
        self._prominence = section_weights(tokens)[mentions.first]
        is_unmeant = (mentions.denied & switches.negation) | (mentions.family & switches.family_history)
        self._is_asserted = ~is_unmeant
        merit = self._fit * self._prominence * np.where(is_unmeant, NOT_MEANT, 1.0)
        self._by_code = ByCode(mentions, tokens, matcher, merit)
        repeats = np.maximum(self._by_code.sentences(merit > _REPEATED_FROM), 1)
        scores = merit[self._by_code.best] ** (1 / (1 + _REPETITION_GAIN * np.log(repeats)))
        width = len(matcher.labels)
        scores *= np.where(coder.is_indexed[self._by_code.keys % width], _BESIDE_THE_INDEX, 1.0)
        self.scores = from_keys(self._by_code.keys, scores, (len(tokens.readings), width))

        self._looked_up: list[list[Finding]] = [[] for _ in tokens.readings]
        if matcher.codebook:
            self._looked_up = look_up_batch(tokens, mentions, self._fit, matcher, coder.is_indexed)
        self._by_column = [self._ranked(findings) for findings in self._looked_up]
        if matcher.codebook:
            rows = [{column: ranked[0][0] for column, ranked in row.items()} for row in self._by_column]
            self.scores = self.scores.maximum(from_rows(rows, width)).tocsr()
            self.scores.sort_indices()

    def _ranked(self, findings: list[Finding]) -> dict[int, list[tuple[float, Finding]]]:
        """The findings of each label, with their scores, best first."""
        by_column = defaultdict(list)
        for finding in findings:
            if (column := self._coder.column_of(finding.code)) is not None:
                by_column[column].append((finding.score * finding.prominence * self._assertion(finding), finding))
        return {column: sorted(scored, key=lambda pair: -pair[0]) for column, scored in by_column.items()}

    def _assertion(self, finding: Finding) -> float:
        return self._coder.switches.weight(finding.context, finding.code, finding.section)

    def evidence(self, row: int, columns: Sequence[int]) -> list[list[Span]]:
        def spans(column: int) -> list[Span]:
            if scored := self._by_column[row].get(column):
                return apart([finding.span for score, finding in scored if score >= scored[0][0] / 4])
            return self._by_code.spans(row, column)

        return list(map(spans, columns))

    def reasons(self, row: int, columns: Sequence[int]) -> list[list[str]]:
        reading = self._tokens.readings[row]

        def explained(column: int) -> list[str]:
            if scored := self._by_column[row].get(column):
                return reasons(scored[0][1], reading, is_asserted=self._assertion(scored[0][1]) == 1)
            best = self._by_code.mentions_of(row, column)[:1].tolist()
            return reasons(self._finding(best[0]), reading, is_asserted=self._is_asserted[best[0]]) if best else []

        return list(map(explained, columns))

    def findings(self, row: int) -> list[Finding]:
        if self._coder.is_indexed.all():
            return self._looked_up[row]
        mentions = self._mentions
        start, end = np.searchsorted(self._text_of_mention, [row, row + 1])
        labels = self._coder.matcher.index.label[mentions.term[start:end]]
        others = start + np.flatnonzero((self._fit[start:end] >= _LEAST_FINDING) & ~self._coder.is_indexed[labels])
        return [*self._looked_up[row], *map(self._finding, others.tolist())]

    @cached_property
    def _text_of_mention(self) -> np.ndarray:
        return self._tokens.text[self._mentions.first]

    def _finding(self, mention: int) -> Finding:
        tokens, mentions, matcher = self._tokens, self._mentions, self._coder.matcher
        first, term = int(mentions.first[mention]), int(mentions.term[mention])
        code = matcher.labels[matcher.index.label[term]]
        context = int(mentions.context[mention]) & ~Context.DENIED.value | int(mentions.denied[mention])
        weight = float(self._prominence[mention])
        kind = "Term" if mentions.missing[mention] == 0 else "Part of the term"
        return Finding(
            code=code,
            span=self._by_code.span(mention),
            score=float(self._fit[mention]),
            words=tuple(tokens.word[first : mentions.last[mention] + 1].tolist()),
            statement=int(tokens.sentence_in_text[first]),
            section=Section(int(tokens.section[first])),
            context=Context(context),
            prominence=weight,
            reportable=weight >= REPORTABLE,
            source=f'{kind}: "{matcher.wording(term)}".',
        )
