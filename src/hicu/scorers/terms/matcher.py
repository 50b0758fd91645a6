"""A terminology made ready to match, and the best mention of each code in each text."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hicu.errors import HicuError
from hicu.hierarchy.cells import code_in
from hicu.hierarchy.tree import Hierarchy
from hicu.io.storage import read_arrays, read_json, write_arrays, write_json
from hicu.io.tables import read_rows
from hicu.scorers.base import Task
from hicu.scorers.terms.index import Sources, TermIndex, terminology
from hicu.scorers.terms.lexicon import Lexicon
from hicu.scorers.terms.links import word_links
from hicu.scorers.terms.mentions import Mentions, Tokens
from hicu.scorers.terms.wording import Wording
from hicu.text.tokens import Span
from hicu.utils.sparse import Matrix

_SPANS_SHOWN = 3


class Matcher:
    """Its labels are all the codes that can be an answer, whether or not any corpus uses them."""

    def __init__(self, labels: list[str], hierarchy: Hierarchy, index: TermIndex, links: Matrix) -> None:
        self.labels, self.index, self.links, self.lexicon = labels, index, links, Lexicon(index)
        self.assignable = np.array([hierarchy[code].assignable for code in labels])
        self.title_length = np.array([len(hierarchy[code].title) for code in labels])

    @classmethod
    def build(cls, task: Task, learnt: Sequence[tuple[str, Wording]] = ()) -> tuple["Matcher", Sources]:
        """`learnt` holds further wordings of labels, from the corpus."""
        hierarchy, language = task.hierarchy, task.settings.language
        # In MedDRA an answer needs a PT, so the levels above are answers only where the corpus or a surface has them.
        above = {step for code in hierarchy if hierarchy[code].kind == "pt" for step in hierarchy.ancestors(code)}
        unwanted = {*above, hierarchy.sole_root}.difference(task.labels)
        codes = [code for code in hierarchy if code not in unwanted]
        standing = {code: hierarchy.current(code) for code in codes}
        if task.surface:
            standing = {code: task.surface.relabel(current, hierarchy) for code, current in standing.items()}
        labels = sorted({*standing.values(), *task.labels})
        number = {label: at for at, label in enumerate(labels)}
        synonyms = read_synonyms(Path(task.settings.synonyms), hierarchy) if task.settings.synonyms else {}
        known = terminology(hierarchy, {code: number[label] for code, label in standing.items()}, synonyms, language)
        index, sources = TermIndex.build(known, [(number[label], wording) for label, wording in learnt], language)
        return cls(labels, hierarchy, index, word_links(index, np.ones(len(index.label), bool))), sources

    def save(self, folder: Path) -> None:
        self.index.save(folder)
        write_json(folder / "labels.json", self.labels)
        write_arrays(folder / "links.safetensors", {"links": self.links})

    @classmethod
    def load(cls, folder: Path, hierarchy: Hierarchy) -> "Matcher":
        links = read_arrays(folder / "links.safetensors")["links"]
        return cls(read_json(folder / "labels.json"), hierarchy, TermIndex.load(folder), links)


def read_synonyms(path: Path, hierarchy: Hierarchy) -> dict[str, list[str]]:
    """A table of `code` and `synonym`, with a row for each synonym or several joined by `|`."""
    synonyms: dict[str, list[str]] = defaultdict(list)
    for row in read_rows(path, ["code"]):
        column = next(filter(row.has, ("synonym", "synonyms", "term")), None)
        code = code_in(row, "code", hierarchy)
        if column is None:
            raise HicuError(f'{path}: no column named "synonym". Rename the column in the header.')
        synonyms[code] += row.texts(column)
    return synonyms


class ByCode:
    """Mentions grouped by text and label, each group in order of merit. A key is text x labels + label."""

    def __init__(self, mentions: Mentions, tokens: Tokens, matcher: Matcher, merit: np.ndarray) -> None:
        """A mention with no merit is left out."""
        self._mentions, self._tokens, self._merit, self._width = mentions, tokens, merit, len(matcher.labels)
        keys = tokens.text[mentions.first] * self._width + matcher.index.label[mentions.term]
        some = np.flatnonzero(merit > 0)
        self.order = some[np.lexsort((-merit[some], keys[some]))]
        self.keys, self._starts, self.group = np.unique(keys[self.order], return_index=True, return_inverse=True)
        self.best = self.order[self._starts]

    def most(self, values: np.ndarray) -> np.ndarray:
        """The largest of a value over each group's mentions."""
        return np.maximum.reduceat(values[self.order], self._starts) if len(self.keys) else values[:0]

    def sentences(self, counted: np.ndarray) -> np.ndarray:
        """In how many sentences each group has one of the mentions marked."""
        marked, size = counted[self.order], len(self._tokens) + 1
        pairs = self.group[marked] * size + self._tokens.sentence[self._mentions.first[self.order[marked]]]
        return np.bincount(np.unique(pairs) // size, minlength=len(self.keys))

    def spans(self, text: int, label: int, least: float = 0.0) -> list[Span]:
        """The label's best mentions in the text, without overlaps, among those with the least merit given."""
        group = np.searchsorted(self.keys, text * self._width + label)
        if group == len(self.keys) or self.keys[group] != text * self._width + label:
            return []
        own = self.order[self._starts[group] : self._starts[group + 1] if group + 1 < len(self.keys) else None]
        spans: list[Span] = []
        for mention in own[self._merit[own] >= max(self._merit[own[0]] / 2, least)][:20].tolist():
            start, end = (
                self._tokens.starts[self._mentions.first[mention]],
                self._tokens.ends[self._mentions.last[mention]],
            )
            if all(end <= other.start or other.end <= start for other in spans):
                spans.append(Span(int(start), int(end)))
        return spans[:_SPANS_SHOWN]
