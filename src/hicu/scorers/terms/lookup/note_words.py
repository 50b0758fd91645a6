"""A note's words as the look-up's patterns search them."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import compress

from hicu.scorers.terms.lookup.elsewhere import NOT_SO
from hicu.scorers.terms.lookup.phrases import spaced
from hicu.scorers.terms.lookup.seventh import Course, course
from hicu.text.reading import Reading, Section

_NEEDS = {
    "O": re.compile(r" (?:pregnan|gestation|gravid|trimester|(?:ante|post|intra) ?partum|labor|deliver|obstetric"
                    r"|prenatal|puerper|abortion|miscarriage|eclampsia|preeclampsia|placent|fetal|fetus|g\dp\d|ectopic"
                    r"|cesarean|lactat|breastfe|amnio|hydramnios|breech|hellp|oligohydr|polyhydr|chorio|membranes)"),
    "P": re.compile(r" (?:newborn|neonat|infant|baby|born|birth|prematur|preterm|perinatal"
                    r"|days? old|meconium|fet[au])"),
}  # fmt: skip


class NoteWords:
    def __init__(self, reading: Reading, word_of: Sequence[int]) -> None:
        """`word_of` gives each token of the batch its place in its reading."""
        self.reading = reading
        self.word_of = word_of

    def words(self, statement: int) -> str:
        first, end = self.reading.statements[statement][:2]
        return spaced(self.reading.folded[first:end])

    @cached_property
    def meant_words(self) -> str:
        """Those that the note does not deny, or say of someone else."""
        is_meant = (~self.reading.has(NOT_SO)).tolist()
        return spaced(compress(self.reading.folded, is_meant))

    def allows_chapter(self, letter: str) -> bool:
        """Codes of pregnancy and the newborn need the note to say so."""
        return letter not in _NEEDS or self._chapters_allowed[letter]

    @cached_property
    def _chapters_allowed(self) -> dict[str, bool]:
        return {letter: bool(words.search(self.meant_words)) for letter, words in _NEEDS.items()}

    @cached_property
    def course(self) -> Course:
        reading = self.reading
        is_told = ~reading.has(NOT_SO) & (reading.section != Section.PLAN) & (reading.section != Section.INSTRUCTIONS)
        return course(spaced(compress(reading.folded, is_told.tolist())), is_own_statement=False)
