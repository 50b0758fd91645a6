"""The meaningful words of a batch of texts, end to end, as arrays."""

from collections.abc import Callable, Sequence
from itertools import chain, count

import numpy as np

from hicu.text.reader import Reader
from hicu.text.reading import Context, Reading, Role


class Tokens:
    """Each array has an entry for each token, bar `lengths`. Sentences and clauses are numbered across the batch."""

    def __init__(
        self, texts: Sequence[str], reader: Reader | str, is_known: Callable[[str], bool] | None = None
    ) -> None:
        """`reader` may be the name of a language. `is_known` says whether the terminology has a word."""
        reader = Reader(reader) if isinstance(reader, str) else reader
        self.readings = [reader.read(text) for text in texts]
        meaningful = [_meaningful(reading, is_known) for reading in self.readings]
        kept = [words for words, _ in meaningful]
        self.lengths = np.array(list(map(len, kept)))
        self.text = np.repeat(np.arange(len(texts)), self.lengths)
        self.word = np.concatenate(kept)  # its place in its text's reading

        written = list(chain.from_iterable(forms for _, forms in meaningful))
        self.forms = list(dict.fromkeys(written))
        numbers = dict(zip(self.forms, count()))
        self.form = np.fromiter(map(numbers.__getitem__, written), np.int64, len(written))

        def column(name: str) -> np.ndarray:
            arrays = (getattr(reading, name) for reading in self.readings)
            return np.concatenate([array[words] for array, words in zip(arrays, kept, strict=True)])

        self.starts = column("starts")
        self.ends = column("ends")
        self.section = column("section")
        self.context = column("context")
        self.role = column("role")
        self.sentence_in_text = column("statement")
        self.sentence = self._across_batch(self.sentence_in_text)
        self.clause = self._across_batch(column("clause"))
        self.denied = self.has(Context.DENIED)
        self.family = self.has(Context.FAMILY | Context.OTHER_PERSON)

    def __len__(self) -> int:
        return len(self.text)

    def has(self, context: Context) -> np.ndarray:
        return self.context & context.value != 0

    def _across_batch(self, in_text: np.ndarray) -> np.ndarray:
        is_new = (np.diff(self.text, prepend=-1) != 0) | (np.diff(in_text, prepend=-1) != 0)
        return np.cumsum(is_new) - 1


def _meaningful(reading: Reading, is_known: Callable[[str], bool] | None) -> tuple[np.ndarray, list[str]]:
    """The words that are no fillers, with their forms.

    An abbreviation that the terminology has stands beside its long form, or in its place if that is not there.
    """
    copies, forms = (~reading.plays(Role.FILLER)).astype(np.int64), {}
    for short in reading.short_forms if is_known else ():
        if is_known and is_known(short.written):
            long = [reading.forms[word] for word in range(short.first, short.end) if copies[word]]
            if not all(map(is_known, long)):
                copies[short.first : short.end] = 0
            copies[short.first] += 1
            forms[short.first] = short.written
    words = np.arange(len(reading)).repeat(copies)
    if not forms:
        return words, [reading.forms[word] for word in words.tolist()]
    return words, [forms.pop(word, "") or reading.forms[word] for word in words.tolist()]
