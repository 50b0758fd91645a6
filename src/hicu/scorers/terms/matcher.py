"""A terminology made ready to match, and the best mention of each code in each text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from hicu.hierarchy.alphabetic_index import has_indexes
from hicu.hierarchy.system import CodeSystem, Node
from hicu.hierarchy.tree import Hierarchy
from hicu.io.storage import read_arrays, read_json, write_arrays, write_json
from hicu.scorers.base import Task
from hicu.scorers.terms.index import Sources, TermIndex
from hicu.scorers.terms.lexicon import Lexicon
from hicu.scorers.terms.links import word_links
from hicu.scorers.terms.lookup.codebook import Codebook, codebook_words
from hicu.scorers.terms.lookup.completion import has_seventh_character
from hicu.scorers.terms.lookup.prepared import Prepared
from hicu.scorers.terms.mentions import Mentions
from hicu.scorers.terms.terminology import read_synonyms, terminology
from hicu.scorers.terms.tokens import Tokens
from hicu.scorers.terms.wording import Wording
from hicu.text.reader import Reader
from hicu.text.tokens import Span, find_words
from hicu.utils.sparse import Matrix, distinct, order_within

SPANS_SHOWN = 3
_MENTIONS_CONSIDERED = 20  # for the spans to show
_SIDE = re.compile(r"\b(?:right|left|bilateral)\b", re.IGNORECASE)
_USES_INDEXES = "indexes.json"


class Matcher:
    """Its labels are all the codes that can be an answer, whether or not any corpus uses them."""

    def __init__(
        self,
        labels: list[str],
        hierarchy: Hierarchy,
        index: TermIndex,
        links: Matrix,
        *,
        reader: Reader,
        uses_indexes: bool,
        prepared: Prepared | None = None,
    ) -> None:
        self.labels = labels
        self.hierarchy = hierarchy
        self.index = index
        self.links = links
        self.reader = reader
        self.uses_indexes = uses_indexes
        self.lexicon = Lexicon(index, knows_related=uses_indexes)
        self._wordings: dict[int, str] = {}
        self._prepared = prepared

    @classmethod
    def build(
        cls, task: Task, learnt: Sequence[tuple[str, Wording]] = (), *, every_title: bool = True
    ) -> tuple["Matcher", Sources]:
        """`learnt` holds further wordings of labels, from the corpus.

        Without `every_title`, a code that the look-up reaches by completion or by another index has no terms.
        """
        hierarchy, settings = task.hierarchy, task.settings
        reader = Reader(settings.language, settings.reading_lists)
        system = indexed_system(hierarchy) if settings.language == "english" else None
        standing = _standing_labels(task)
        labels = sorted({*standing.values(), *task.labels})
        number = {label: place for place, label in enumerate(labels)}
        synonyms = read_synonyms(Path(settings.synonyms), hierarchy) if settings.synonyms else {}
        synonyms = {code: _also_written_out(wordings, reader) for code, wordings in synonyms.items()}
        named = {code: number[label] for code, label in standing.items()}
        if system and not every_title:
            extended = {code for code, node in system.nodes.items() if _is_reached_otherwise(node)}.difference(synonyms)
            named = {code: label for code, label in named.items() if code not in extended}
        index, sources = TermIndex.build(
            terminology(hierarchy, named, synonyms, settings.language),
            [(number[label], wording) for label, wording in learnt],
            settings.language,
            vocabulary=codebook_words(system) if system else (),
        )
        links = word_links(index, np.ones(len(index.label), bool))
        return cls(labels, hierarchy, index, links, reader=reader, uses_indexes=bool(system)), sources

    @classmethod
    def of_indexes(cls, hierarchy: Hierarchy) -> "Matcher":
        """Quick to build: it has the alphabetic indexes, and of the tabular list only the categories' terms."""
        system = indexed_system(hierarchy)
        assert system
        labels = list(hierarchy)
        categories = {hierarchy.name_of(system, code) for code in system.nodes if code.isalnum()}
        named = {code: label for label, code in enumerate(labels) if code in categories}
        index, _ = TermIndex.build(terminology(hierarchy, named, {}, "english"), [], "english", codebook_words(system))
        no_links = Matrix((len(index.words), len(index.words)), dtype=np.float32)
        return cls(labels, hierarchy, index, no_links, reader=Reader("english"), uses_indexes=True)

    @cached_property
    def assignable(self) -> np.ndarray:
        return np.array([self.hierarchy[code].assignable for code in self.labels])

    @cached_property
    def title_length(self) -> np.ndarray:
        return np.array([len(self.hierarchy[code].title) for code in self.labels])

    def tokens(self, texts: Sequence[str]) -> Tokens:
        return Tokens(texts, self.reader, None if self.uses_indexes else self.lexicon.has)

    def wording(self, term: int) -> str:
        """A term as the terminology writes it: the title or synonym of its code that is nearest to its words."""
        if term not in self._wordings:
            index = self.index
            words = {
                index.words[word].lower() for word in index.terms.indices[slice(*index.terms.indptr[term : term + 2])]
            }
            node = self.hierarchy[self.labels[index.label[term]]]

            def distance(text: str) -> tuple[int, int]:
                return len(words.difference(map(self.lexicon.plain, find_words(text)))), len(text)

            self._wordings[term] = min((node.title, *node.synonyms), key=distance)
        return self._wordings[term]

    @cached_property
    def codebook(self) -> Codebook | None:
        """The alphabetic indexes and the tabular list, of a code system that has them."""
        system = indexed_system(self.hierarchy) if self.uses_indexes else None
        return Codebook(system, self._prepared) if system else None

    def save(self, folder: Path) -> None:
        self.index.save(folder)
        self.reader.save(folder)
        if self.codebook:
            self.codebook.prepared.save(folder)
        write_json(folder / "labels.json", self.labels)
        write_json(folder / _USES_INDEXES, self.uses_indexes)
        self.lexicon.save(folder)
        arrays = {"assignable": self.assignable, "title_length": self.title_length}
        write_arrays(folder / "links.safetensors", {"links": self.links, **arrays})

    @classmethod
    def load(cls, folder: Path, hierarchy: Hierarchy) -> "Matcher":
        """A matcher of format 1 keeps to its titles, since its thresholds and rankers were fitted to their scores."""
        index = TermIndex.load(folder)
        arrays = read_arrays(folder / "links.safetensors")
        matcher = cls(
            read_json(folder / "labels.json"),
            hierarchy,
            index,
            arrays["links"],
            reader=Reader.load(folder, index.language),
            uses_indexes=(folder / _USES_INDEXES).exists() and read_json(folder / _USES_INDEXES),
            prepared=Prepared.load(folder),
        )
        matcher.lexicon.restore(folder)
        if "assignable" in arrays:  # format 1 works them out again
            matcher.assignable = arrays["assignable"]
            matcher.title_length = arrays["title_length"]
        return matcher


def indexed_system(hierarchy: Hierarchy) -> CodeSystem | None:
    return next(filter(has_indexes, hierarchy.systems), None)


def _is_reached_otherwise(node: Node) -> bool:
    """A seventh character, the side of a limb or an eye, or an external cause."""
    is_sided = node.code[0] in "HLMST" and not node.synonyms and _SIDE.search(node.title)
    return has_seventh_character(node.code) or bool(is_sided) or node.code[0] in "VWXY"


def _standing_labels(task: Task) -> dict[str, str]:
    """Each code that can be matched, with the label that stands for it."""
    hierarchy = task.hierarchy
    # In MedDRA an answer needs a PT, so the levels above are answers only where the corpus or a surface has them.
    above = {step for code in hierarchy if hierarchy[code].kind == "pt" for step in hierarchy.ancestors(code)}
    unwanted = {*above, hierarchy.sole_root}.difference(task.labels)
    standing = {code: hierarchy.current(code) for code in hierarchy if code not in unwanted}
    if task.surface:
        return {code: task.surface.relabel(current, hierarchy) for code, current in standing.items()}
    return standing


def _also_written_out(synonyms: list[str], reader: Reader) -> list[str]:
    """A note's abbreviations are written out before it is matched, so a synonym's must be too."""
    readings = map(reader.read, synonyms)
    return [*synonyms, *(" ".join(reading.forms) for reading in readings if reading.short_forms)]


class ByCode:
    """Mentions grouped by text and label, each group in order of merit. A key is text x labels + label."""

    def __init__(self, mentions: Mentions, tokens: Tokens, matcher: Matcher, merit: np.ndarray) -> None:
        """A mention with no merit is left out."""
        self._mentions = mentions
        self._tokens = tokens
        self._merit = merit
        self._width = len(matcher.labels)
        keys = tokens.text[mentions.first] * self._width + matcher.index.label[mentions.term]
        deserving = np.flatnonzero(merit > 0)
        self.order = deserving[order_within(keys[deserving], merit[deserving])]
        self.keys, self._starts, self.group = np.unique(keys[self.order], return_index=True, return_inverse=True)
        self.best = self.order[self._starts]

    def most(self, values: np.ndarray) -> np.ndarray:
        """The largest of a value over each group's mentions."""
        return np.maximum.reduceat(values[self.order], self._starts) if len(self.keys) else values[:0]

    def sentences(self, counted: np.ndarray) -> np.ndarray:
        """In how many sentences each group has one of the mentions marked."""
        marked = counted[self.order]
        size = len(self._tokens) + 1
        pairs = self.group[marked] * size + self._tokens.sentence[self._mentions.first[self.order[marked]]]
        return np.bincount(distinct(pairs) // size, minlength=len(self.keys))

    def mentions_of(self, text: int, label: int) -> np.ndarray:
        """The label's mentions in the text, best first."""
        key = text * self._width + label
        group = np.searchsorted(self.keys, key)
        if group == len(self.keys) or self.keys[group] != key:
            return self.order[:0]
        end = self._starts[group + 1] if group + 1 < len(self.keys) else None
        return self.order[self._starts[group] : end]

    def span(self, mention: int) -> Span:
        start = self._tokens.starts[self._mentions.first[mention]]
        return Span(int(start), int(self._tokens.ends[self._mentions.last[mention]]))

    def spans(self, text: int, label: int, least: float = 0.0) -> list[Span]:
        """The label's best mentions in the text, without overlaps, among those with the least merit given."""
        keys, merits, starts, ends = self._shown
        key = text * self._width + label
        found = range(bisect_left(keys, key), bisect_right(keys, key))
        return apart([Span(starts[place], ends[place]) for place in found if merits[place] >= least])

    @cached_property
    def _shown(self) -> tuple[list[int], list[float], list[int], list[int]]:
        """The mentions that may be shown, as plain lists, which are far quicker to index one by one than arrays."""
        merit = self._merit[self.order]
        rank = np.arange(len(self.order)) - self._starts[self.group]
        is_good = (merit >= self._merit[self.best][self.group] / 2) & (rank < _MENTIONS_CONSIDERED)
        good = self.order[is_good]
        keys = self.keys[self.group[is_good]].tolist()
        starts = self._tokens.starts[self._mentions.first[good]]
        return keys, merit[is_good].tolist(), starts.tolist(), self._tokens.ends[self._mentions.last[good]].tolist()


def apart(spans: Sequence[Span]) -> list[Span]:
    """The first few of the spans that overlap no earlier one."""
    shown = list(spans[:1])
    for span in spans[1:]:
        if len(shown) < SPANS_SHOWN and all(span.end <= other.start or other.end <= span.start for other in shown):
            shown.append(span)
    return shown
