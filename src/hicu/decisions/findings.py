"""What a scorer found in a note, in the form that a code system's guidelines work on."""

from dataclasses import dataclass

from hicu.text.tokens import Span


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """One mention of a code, whether or not the note asserts it."""

    code: str
    span: Span
    score: float  # from 0 to 1: how well the words fit the code, whatever their context
