"""Score a very long note in parts, so that memory is bounded. Each code gets its score in the part where it is best."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from hicu.scorers.base import ScoredBatch
from hicu.text.tokens import Span
from hicu.utils.sparse import from_rows

LONGEST_PART = 100_000  # characters, which is over 30 pages
_BREAKS = ("\n\n", "\n", ". ", " ")  # the best first

Read = Callable[[Sequence[str]], ScoredBatch]


class _Best(NamedTuple):
    score: float
    part: Span


class _Explanation(NamedTuple):
    evidence: list[Span]
    reasons: list[str]


def read_in_parts(read: Read, texts: Sequence[str]) -> ScoredBatch:
    """Nothing of a part is kept but its scores. It is read again if its evidence is asked for."""
    best: list[dict[int, _Best]] = [{} for _ in texts]
    remembered = set()
    for row, text in enumerate(texts):
        for part in _parts(text):
            batch = read([text[part.start : part.end]])
            remembered |= {(row, label) for _, label in batch.remembered}
            for label, score in zip(batch.scores.indices.tolist(), batch.scores.data.tolist(), strict=True):
                if label not in best[row] or score > best[row][label].score:
                    best[row][label] = _Best(score, part)

    @lru_cache(maxsize=1)
    def explain(row: int, labels: tuple[int, ...]) -> list[_Explanation]:
        by_part = defaultdict(list)
        for label in labels:
            if label in best[row]:
                by_part[best[row][label].part].append(label)
        explained = {}
        for (start, end), in_part in by_part.items():
            again = read([texts[row][start:end]])
            for label, spans, reasons in zip(
                in_part, again.evidence(0, in_part), again.reasons(0, in_part), strict=True
            ):
                explained[label] = _Explanation([Span(start + span.start, start + span.end) for span in spans], reasons)
        return [explained.get(label, _Explanation([], [])) for label in labels]

    rows = [{label: found.score for label, found in by_label.items()} for by_label in best]
    return ScoredBatch(
        scores=from_rows(rows, batch.scores.shape[1]),
        evidence=lambda row, labels: [found.evidence for found in explain(row, tuple(labels))],
        remembered=remembered,
        reasons=lambda row, labels: [found.reasons for found in explain(row, tuple(labels))],
    )


def _parts(text: str) -> Iterator[Span]:
    start = 0
    while len(text) - start > LONGEST_PART:
        limit = start + LONGEST_PART
        places = (text.rfind(mark, start + LONGEST_PART // 2, limit) + 1 for mark in _BREAKS)
        end = next(filter(None, places), limit)
        yield Span(start, end)
        start = end
    yield Span(start, len(text))
