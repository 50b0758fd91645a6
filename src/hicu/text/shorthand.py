"""Write out a note's abbreviations, numerals and British spellings. The words around choose among senses."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

from hicu.text.abbreviations import definitions, singular_acronym
from hicu.text.languages import word_set
from hicu.text.layout import Sentence
from hicu.text.numerals import arabic, may_be_numeral
from hicu.text.reading import ShortForm
from hicu.text.spelling import american
from hicu.text.tokens import WORD, fold
from hicu.text.words import Words, cached_fold, split_words

_ANY_CASE_FROM = 3  # characters; "ms" and "Ms" are not MS, but "copd" is COPD
_CLUE_LETTERS = 6  # a clue fits any word that starts as it does
_NEAR, _FAR = 10, 40  # words either side
_ADJACENT_WORTH = 3  # in clues that are merely near
_OTHERWISE = "else"
_PARTS = re.compile(r"[,;:()\[\]\n.]| -+ ")
_UNITS_OF_TIME = word_set("day days week weeks wk wks month months mo mos year years yr yrs times")


class Sense(NamedTuple):
    written: str
    words: tuple[str, ...]  # none, if the form is to stay as it is
    adjacent: frozenset[str]
    near: frozenset[str]
    is_default: bool
    is_ordinary: bool  # the form is also an ordinary word


class Spelling(NamedTuple):
    """The words of an abbreviation, and the sign that joins each to the one before."""

    words: tuple[str, ...]
    joints: tuple[str, ...]


Table = dict[str, dict[Spelling, list[Sense]]]  # by first word, the longest spelling first


class Shorthand:
    def __init__(self, lists: Sequence[Iterable[Mapping[str, str]]], *, is_english: bool) -> None:
        """The senses of a later list go before those of an earlier one."""
        self._table = _table(entry for entries in reversed(lists) for entry in entries)
        self._is_english = is_english
        self._may_change = lru_cache(maxsize=200_000)(self._is_candidate)

    def write_out(self, words: Words, sentences: Sequence[Sentence]) -> tuple[Words, list[ShortForm]]:
        changes = list(self._changes(words, sentences))
        if not changes:
            return words, []
        out = Words(words.text, [], [], [], [])
        short_forms, done = [], 0
        for first, end, long in [*changes, (len(words.forms), len(words.forms), ())]:
            out.forms.extend(words.forms[done:first])
            out.folded.extend(words.folded[done:first])
            out.starts.extend(words.starts[done:first])
            out.ends.extend(words.ends[done:first])
            if long:
                start, stop = words.starts[first], words.ends[end - 1]
                written = words.forms[first] if end == first + 1 else words.text[start:stop]
                short_forms.append(ShortForm(len(out.forms), len(out.forms) + len(long), written))
                out.forms.extend(long)
                out.folded.extend(map(cached_fold, long))
                out.starts.extend([start] * len(long))
                out.ends.extend([stop] * len(long))
            done = end
        return out, short_forms

    def senses(self, abbreviation: str) -> list[str]:
        """Every meaning that is listed for an abbreviation, in any letter case."""
        spelling = _spelling(abbreviation)
        listed = self._table.get(spelling.words[0], {}).get(spelling, []) if spelling.words else []
        return [" ".join(sense.words) for sense in listed if sense.words]

    def _is_candidate(self, form: str) -> bool:
        """Whether a word may change, or start an abbreviation, judged by itself."""
        for written in {form, singular_acronym(form)}:
            for spelling, senses in self._table.get(fold(written), {}).items():
                if len(spelling.words) > 1 or any(_fits_case(sense, written) for sense in senses):
                    return True
        folded = fold(form)
        return self._is_english and (may_be_numeral(folded) or american(folded) != folded)

    def _changes(self, words: Words, sentences: Sequence[Sentence]) -> Iterator[tuple[int, int, Sequence[str]]]:
        """The first word and the end of each stretch to replace, and its new words."""
        defined = _defined(words.text)
        candidates: Iterable[int] = compress(range(len(words.forms)), map(self._may_change, words.forms))
        if defined:
            first_words = {*defined, *(f"{first}s" for first in defined)}
            uses = compress(range(len(words.forms)), map(first_words.__contains__, words.folded))
            candidates = sorted({*candidates, *uses})
        sentence_starts = [sentence.start for sentence in sentences]
        done = 0
        for word in candidates:
            sentence = sentences[bisect_right(sentence_starts, words.starts[word]) - 1]
            if word < done or words.starts[word] < sentence.body:
                continue
            found = (defined and _listed(defined, words, word, sentence)) or _listed(self._table, words, word, sentence)
            end, long = found or (word + 1, self._respelled(words, word))
            if long:
                yield word, end, long
            done = end

    def _respelled(self, words: Words, word: int) -> tuple[str, ...]:
        form, folded = words.forms[word], words.folded[word]
        if not self._is_english:
            return ()
        if may_be_numeral(folded):
            before = words.folded[word - 1] if word and words.gap(word).strip() in ("", "-") else ""
            number = arabic(form, before)
            return (number,) if number != form else ()
        respelled = american(folded)
        return (respelled,) if respelled != folded else ()


def _spelling(written: str) -> Spelling:
    if written.isalnum():
        return Spelling((fold(written),), ())
    words = split_words(written)
    joints = tuple(_joint(words.gap(word)) for word in range(1, len(words.forms)))
    return Spelling(tuple(words.folded), joints)


def _joint(gap: str) -> str:
    """A space, a hyphen and a stop are alike: "C diff", "C-diff", "C. diff"."""
    return gap.strip(" \t\r\n.-")


def _table(entries: Iterable[Mapping[str, str]]) -> Table:
    table: Table = {}
    for entry in entries:
        spelling = _spelling(entry["abbreviation"])
        clues = set(fold(entry["when"]).split())
        adjacent = {clue for clue in clues if "_" in clue and clue[0] != "@"}
        sense = Sense(
            written="".join(WORD.findall(entry["abbreviation"])),
            words=tuple(WORD.findall(entry["meaning"])),
            adjacent=frozenset(map(_adjacent_clue, adjacent)),
            near=frozenset(clue if clue[0] == "@" else _clue(clue) for clue in clues - adjacent - {_OTHERWISE}),
            is_default=not clues or _OTHERWISE in clues,
            is_ordinary=entry["ordinary"] == "yes",
        )
        table.setdefault(spelling.words[0], {}).setdefault(spelling, []).append(sense)
    return {
        first: dict(sorted(spellings.items(), key=lambda item: -len(item[0].words)))
        for first, spellings in table.items()
    }


def _defined(text: str) -> Table:
    """What a text defines holds only as it is written there."""
    return _table(
        {"abbreviation": short, "meaning": long, "when": "", "ordinary": "yes"}
        for short, long in definitions(text).items()
    )


def _listed(table: Table, words: Words, first: int, sentence: Sentence) -> tuple[int, Sequence[str]] | None:
    """The end and the meaning of the longest abbreviation that starts at a word."""
    folded = words.folded
    for spelling, senses in table.get(folded[first], {}).items():
        end = first + len(spelling.words)
        if end > first + 1 and (end > len(folded) or folded[first + 1] != spelling.words[1]):
            continue
        if end > first + 1 and not _stands_at(spelling, words, first, sentence):
            continue
        if sense := _choose(senses, "".join(words.forms[first:end]), words, first, end, sentence):
            return end, sense.words
    singular = singular_acronym(words.forms[first])
    if 1 < len(singular) < len(words.forms[first]):
        senses = table.get(folded[first][:-1], {}).get(Spelling((folded[first][:-1],), ()), [])
        if sense := _choose(senses, singular, words, first, first + 1, sentence):
            return first + 1, sense.words
    return None


def _stands_at(spelling: Spelling, words: Words, first: int, sentence: Sentence) -> bool:
    end = first + len(spelling.words)
    if tuple(words.folded[first:end]) != spelling.words or words.starts[end - 1] >= sentence.end:
        return False
    if spelling.joints != tuple(_joint(words.gap(word)) for word in range(first + 1, end)):
        return False
    if spelling.words[-1].isdigit() and end < len(words.forms):  # not "CKD 2/2 diabetes", "DM 2 years" or a date
        is_longer = words.gap(end) in ("/", ".") and words.folded[end].isdigit()
        return not is_longer and not (words.gap(end) == " " and words.folded[end] in _UNITS_OF_TIME)
    return True


def _choose(senses: list[Sense], written: str, words: Words, first: int, end: int, sentence: Sentence) -> Sense | None:
    senses = [sense for sense in senses if _fits_case(sense, written)]
    if not senses:
        return None
    default = next((sense for sense in senses if sense.is_default), None)
    if default and default.is_ordinary and _is_shouted(words, first, end):
        default = None
    if not any(sense.near or sense.adjacent for sense in senses):
        return default
    low = bisect_left(words.starts, sentence.body, max(first - _NEAR, 0), first)
    high = bisect_left(words.starts, sentence.end, end, min(end + _NEAR, len(words.starts)))
    adjacent = _adjacent_clues(words, first, end, range(low, high))
    near = {*map(_clue, words.folded[low:first] + words.folded[end:high]), f"@{sentence.section.name.lower()}"}
    if _is_alone(words, first, end):
        near.add("@alone")
    if words.gap(end) == ". " and end < len(words.forms) and "".join(words.forms[low : end + 1]).isupper():
        near.add("@title")  # "MS. GRAY"
    scores = [_ADJACENT_WORTH * len(sense.adjacent & adjacent) + len(sense.near & near) for sense in senses]
    if not max(scores) and not default and not senses[0].is_ordinary:
        far = set(map(_clue, words.folded[max(first - _FAR, 0) : first] + words.folded[end : end + _FAR]))
        scores = [len(sense.near & far) for sense in senses]
    return senses[scores.index(max(scores))] if max(scores) else default


def _fits_case(sense: Sense, written: str) -> bool:
    if written == sense.written:
        return True
    return not sense.is_ordinary and (
        len(written) >= _ANY_CASE_FROM or sense.written.islower() or written[-1].isdigit()
    )


def _is_shouted(words: Words, first: int, end: int) -> bool:
    """Whether capitals say nothing here, as a longer neighbour has them too. An item of a list is no sentence."""
    before = words.forms[first - 1] if first and not _PARTS.search(words.gap(first)) else ""
    after = words.forms[end] if end < len(words.forms) and not _PARTS.search(words.gap(end)) else ""
    neighbours = words.forms[max(first - 2, 0) : end + 2]
    return (before.isupper() or after.isupper()) and "".join(neighbours).isupper()


def _is_alone(words: Words, first: int, end: int) -> bool:
    """Whether it is a whole item of a list."""
    opens = (
        not first
        or bool(_PARTS.search(words.gap(first)))
        or (words.forms[first - 1].isdigit() and "." in words.gap(first))
    )
    return opens and (end == len(words.forms) or bool(_PARTS.search(words.gap(end))))


def _adjacent_clues(words: Words, first: int, end: int, statement: range) -> set[str]:
    """`on_` if "on" stands just before, `_#` if a number comes next, `_/` if a slash does."""
    before, after = words.gap(first).strip()[-1:], words.gap(end).strip()[:1]
    clues = {f"{before}_", f"_{after}"}
    if first - 1 in statement and before in ("", "-", "/", "%", "'"):
        clues.add(f"{_clue(words.folded[first - 1])}_")
    if end in statement and after not in (",", ")", ";"):
        clues.add(f"_{_clue(words.folded[end])}")
    return clues


def _adjacent_clue(clue: str) -> str:
    return f"_{_clue(clue[1:])}" if clue.startswith("_") else f"{_clue(clue[:-1])}_"


@lru_cache(maxsize=200_000)
def _clue(folded: str) -> str:
    """Any number is `#`, and a word is its first letters, in the singular."""
    if folded[:1].isdigit():
        return "#"
    return (folded.removesuffix("s") if len(folded) > 3 else folded)[:_CLUE_LETTERS]
