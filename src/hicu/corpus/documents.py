"""A document and a corpus. A phrase with one code and a note with twenty are the same type."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from hicu.corpus.encounter import UNKNOWN_ENCOUNTER, Encounter
from hicu.errors import HicuError, quoted
from hicu.hierarchy.surface import Surface
from hicu.hierarchy.tree import Hierarchy

LONGEST_NOTE = 5_000_000  # characters


def length_problem(text: str) -> str:
    """Why a text is too long to learn from or to code, or nothing."""
    if len(text) <= LONGEST_NOTE:
        return ""
    return f"the note has over {LONGEST_NOTE:,} characters, which is past the limit. Split it."


class CodedSpan(NamedTuple):
    """The characters of a text that justify one of its codes."""

    code: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Document:
    """A text with its codes, each once and in the order given."""

    id: str
    text: str = field(repr=False)
    codes: tuple[str, ...] = ()
    patient: str = field(default="", kw_only=True)
    date: str = field(default="", kw_only=True)
    spans: tuple[CodedSpan, ...] = field(default=(), kw_only=True)
    encounter: Encounter = field(default=UNKNOWN_ENCOUNTER, kw_only=True, repr=False)
    cleaning: str = field(default="", kw_only=True, repr=False)  # what an importer did to the text
    origin: str = field(default="", kw_only=True, compare=False, repr=False)  # file and line

    def __post_init__(self) -> None:
        if isinstance(self.codes, str) or not all(isinstance(code, str) for code in self.codes):
            raise HicuError(f'{self.place}: codes must be a list of strings, such as ["0389"].')
        if not isinstance(self.text, str):
            raise HicuError(f"{self.place}: the text must be a string, not {type(self.text).__name__}.")
        if problem := length_problem(self.text):
            raise HicuError(f"{self.place}: {problem}")
        object.__setattr__(self, "codes", tuple(dict.fromkeys(self.codes)))
        object.__setattr__(self, "spans", tuple(CodedSpan(*span) for span in self.spans))

    @property
    def place(self) -> str:
        """Where to look for this document, for messages."""
        return self.origin or f"Document {quoted(str(self.id))}"


class Corpus:
    """Documents with distinct ids."""

    def __init__(self, documents: Iterable[Document]) -> None:
        by_id: dict[str, Document] = {}
        for document in documents:
            if document.id in by_id:
                raise HicuError(
                    f"{document.place}: the id {quoted(str(document.id))} is repeated (first at "
                    f"{by_id[document.id].place}). Give each text its own id, or say how the rows of an id are one "
                    "text: --join notes (also for a row per code), --join lines or --join pieces."
                )
            by_id[document.id] = document
        self._documents = tuple(by_id.values())

    def __len__(self) -> int:
        return len(self._documents)

    def __iter__(self) -> Iterator[Document]:
        return iter(self._documents)

    def __getitem__(self, position: int) -> Document:
        return self._documents[position]

    @property
    def texts(self) -> list[str]:
        return [document.text for document in self]

    def code_counts(self) -> Counter[str]:
        """The number of documents that have each code."""
        return Counter(code for document in self for code in document.codes)

    def subset(self, positions: Iterable[int]) -> "Corpus":
        return Corpus(self._documents[position] for position in positions)

    def on_surface(self, surface: Surface, hierarchy: Hierarchy) -> "Corpus":
        return self.recoded(lambda code: [surface.relabel(code, hierarchy)])

    def recoded(self, recode: Callable[[str], Iterable[str]]) -> "Corpus":
        """The same documents, with each code replaced by those that `recode` gives for it."""
        new = {code: tuple(recode(code)) for code in self.code_counts()}
        return Corpus(
            replace(
                document,
                codes=tuple(code for old in document.codes for code in new[old]),
                spans=tuple(span._replace(code=code) for span in document.spans for code in new.get(span.code, ())),
            )
            for document in self
        )
