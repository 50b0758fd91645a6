"""Signs that do the work of cues: boxes, plus and minus, question marks and a year in brackets."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from hicu.text.languages import Language
from hicu.text.reading import Context, Scope
from hicu.text.tokens import Span
from hicu.text.words import Words

_NO = r"[☐□❑◻○⊖∅]|\[[ _-]{0,3}\]|\( {0,2}[-\u2014]? {0,2}\)|(?<![^\s,;:])-(?=[^\W\d])"
_YES = r"[☒☑✓✔✗✘■⊕]|\[ ?[xX+*✓✔] ?\]|\( ?[xX+] ?\)|(?<![^\s,;:])\+(?= ?[^\W\d])"
_MAY_BE_SIGN = re.compile(r"[-+?(\[☐□❑◻○⊖∅☒☑✓✔✗✘■⊕]")
_SIGN = re.compile(rf"(?:(?P<no>{_NO})|(?P<yes>{_YES})|(?P<query>\?)|(?P<year>\((?:19|20)\d\d\)))")
_QUERIED = 5  # words


def find_signs(text: str) -> Iterator[re.Match[str]]:
    done = 0
    for candidate in _MAY_BE_SIGN.finditer(text):
        if candidate.start() >= done and (sign := _SIGN.match(text, candidate.start())):
            done = sign.end()
            yield sign


def scopes_of_signs(
    signs: list[re.Match[str]], words: Words, statement: range, clause: list[int], language: Language
) -> Iterator[Scope]:
    """A sign marks the words after it, or those before it if the line ends with a sign and opens with none."""

    def word_after(sign: re.Match[str]) -> int:
        return bisect_left(words.starts, sign.end(), statement.start, statement.stop)

    marks = [sign for sign in signs if sign["no"] or sign["yes"]]
    if not any(sign["yes"] for sign in marks):  # a lone hyphen is a dash
        marks = [sign for sign in marks if sign[0] != "-"]
    places = [statement.start, *map(word_after, marks), statement.stop]
    are_behind = places[-2] == statement.stop and places[1] > statement.start
    for number, sign in enumerate(marks, start=1):
        word = places[number]
        if word < statement.stop and words.folded[word] in language.no | language.yes:
            if sign["yes"] and words.folded[word] in language.no:
                yield Scope(statement.start, places[1], Context.DENIED.value, Span(sign.start(), words.ends[word]))
        elif sign["no"]:
            is_behind = are_behind or "," in words.text[sign.end() : sign.end() + 1]
            first, end = (places[number - 1], word) if is_behind else (word, places[number + 1])
            if "-" in sign[0] and (is_behind or (len(marks) > 1 and sign[0] == "-")):
                first, end = _one_clause(first, end, clause, is_behind=is_behind)
            yield Scope(first, end, Context.DENIED.value, Span(*sign.span()))
    for sign in signs:
        if sign["year"]:
            first, end = _one_clause(statement.start, word_after(sign) - 1, clause, is_behind=True)
            yield Scope(first, end, Context.PAST.value, Span(*sign.span()))
        elif sign["query"]:
            word = word_after(sign)
            if word < statement.stop and words.folded[word] in language.no | language.yes:
                continue
            is_behind = word == statement.stop or words.text[sign.start() - 1 : sign.start()].isalnum()
            first, end = (statement.start, word) if is_behind else (word, min(word + _QUERIED, statement.stop))
            first, end = _one_clause(first, end, clause, is_behind=is_behind)
            yield Scope(first, end, Context.UNCERTAIN.value, Span(*sign.span()))


def _one_clause(first: int, end: int, clause: list[int], *, is_behind: bool) -> tuple[int, int]:
    if first >= end:
        return first, end
    if is_behind:
        return bisect_left(clause, clause[end - 1], first, end), end
    return first, bisect_left(clause, clause[first] + 1, first, end)
