"""What a scorer found in a note, in the form that a code system's guidelines work on."""

from dataclasses import dataclass

from hicu.text.reading import Context, Section
from hicu.text.tokens import Span


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """One mention of a code, whether or not the note asserts it."""

    code: str
    span: Span
    score: float  # from 0 to 1: how well the words fit the code, whatever their context
    words: tuple[int, ...] = ()  # those that name it, as places in the note's reading
    statement: int = 0  # a place in the reading's statements
    section: Section = Section.NONE
    context: Context = Context.PRESENT  # without the flags that the code itself accounts for, as a history code does
    prominence: float = 1.0  # from 0 to 1: how far its place in the note shows that it was assessed or treated
    reportable: bool = True  # were it present, it would be in the answer
    manifestation: str = ""  # the code that the index puts after it, which is also a finding of its own
    source: str = ""  # a sentence that names the index entry or the term that it matched
