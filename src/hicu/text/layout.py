"""Lay a note out in statements: the section of each, and the entry of a list that it belongs to."""

import re
from bisect import bisect_left
from dataclasses import dataclass, replace

from hicu.text.headings import Heading, Headings
from hicu.text.languages import Language
from hicu.text.lines import Block, Lines, Marker
from hicu.text.reading import Section
from hicu.text.tokens import Span
from hicu.text.words import Words

LONGEST_STATEMENT = 100  # words; a longer one is read in pieces
_IMPRESSION = "impres"  # in English and in Spanish
_LONGEST_TITLE = 16  # words
_LONGEST_UNLISTED = 6  # spaces in a heading that is not in the table
_NEXT_LINES = 80  # characters
_AFTER_NAME = re.compile(r"[,:\u2014]| -+ ")
_BY_PROBLEM = {Section.ASSESSMENT, Section.PLAN, Section.HOSPITAL_COURSE, Section.PROBLEM_LIST}
# A section that opened inside a line ends with its paragraph, unless it is one of these.
_RUNS_ON = {*_BY_PROBLEM, Section.PRESENT_ILLNESS, Section.PROCEDURE}
_LISTS = {Section.FAMILY_HISTORY, Section.SOCIAL_HISTORY, Section.MEDICATIONS, Section.ALLERGIES}
_BY_SYSTEM = {Section.REVIEW_OF_SYSTEMS, Section.EXAMINATION, Section.RESULTS}  # these, while "Lungs:" and such follow


@dataclass(slots=True, kw_only=True)
class Sentence:
    """A statement by its place in the text. An inline heading runs from `start` to `body`."""

    start: int
    body: int
    end: int
    section: Section
    heading: Span | None  # of its section
    item: int
    is_title: bool
    opens_block: bool
    lead: int | None  # the start of the sentence that introduces its list, as "Negative for:" does


@dataclass(slots=True)
class _Place:
    """A section, and how far its list of problems has come."""

    section: Section = Section.NONE
    heading: Span | None = None
    is_inline: bool = False
    marker: Marker | None = None  # that of its problems
    indent: int = 0
    number: int = 0
    item: int = 0

    def is_continued_by(self, block: Block) -> bool:
        is_next = block.marker is Marker.NUMBER and block.number == self.number + 1
        return block.marker is self.marker and (is_next or block.marker is Marker.HASH)


class Layout:
    """One pass over one note."""

    def __init__(self, words: Words, language: Language, headings: Headings) -> None:
        self._words, self._language, self._headings = words, language, headings
        self._place = _Place()
        self._problems: _Place | None = None  # a list of problems that a heading such as "Plan:" has interrupted
        self._lead: tuple[int, Block] | None = None
        self._list_marker: Marker | None = None  # of the list that the lead introduces
        self.sentences: list[Sentence] = []
        self._impressions: list[range] = []  # the sentences of each "Impression" that directly follows results
        self._impression_start: int | None = None
        lines = Lines(language, headings)
        for block in lines.blocks(words.text) if words.forms else ():
            self._read_block(block, list(lines.sentences(words.text, block)))

    def _read_block(self, block: Block, spans: list[tuple[int, int]]) -> None:
        text = self._words.text
        self._leave_finished_section(block)
        if block.after_blank and block.marker is Marker.NONE and len(spans) == 1:
            self._enter_unlisted(block)
        outside = self._place
        lead = self._lead_of(block)
        may_stand_alone = len(spans) == 1 and self._may_be_heading(block)
        for start, end in spans:
            opens_block = start == block.start
            heading = self._headings.opening(text, start, end, may_stand_alone=may_stand_alone)
            if heading and self._is_problem(heading, start):
                heading = None
            if heading:
                lead = self._lead = None
                self._enter(heading, start, is_inline=heading.end < block.end)
            elif self._place.is_inline and self._place.section not in _RUNS_ON and self._tells_of_visit(start, end):
                self._place = _Place()  # "Allergies: none. She presents with gout."
            body = heading.end if heading else start
            is_label = heading is not None and (heading.section is None or body >= end)
            is_title = not is_label and self._names_problem(block, body, end, opens_item=opens_block and not heading)
            place = self._place
            place.item += is_title
            self.sentences.append(
                Sentence(
                    start=start,
                    body=body,
                    end=end,
                    section=place.section,
                    heading=place.heading,
                    item=place.item,
                    is_title=is_title,
                    opens_block=opens_block,
                    lead=lead,
                )
            )
            if not text[body:end].rstrip().endswith(";"):
                lead = None
            elif ":" in text[body:end]:  # "Negative for: fever; chills"
                lead = start
            if heading and place.is_inline and place.section is Section.ADMINISTRATIVE:
                self._place = outside
        if spans and text[block.end - 1] == ":":
            self._lead, self._list_marker = (spans[-1][0], block), None
        elif block.marker is Marker.NONE and text[block.end - 1] == ".":
            self._lead = None
        if block.marker is not Marker.NONE and self._place.is_inline and outside.section in _BY_PROBLEM:
            self._place = outside  # "- Labs: CBC" under a problem

    def _may_be_heading(self, block: Block) -> bool:
        """The last line is none, as nothing follows it. Nor is a plain item of a list."""
        if block.end >= self._words.ends[-1]:
            return False
        if block.marker in (Marker.NONE, Marker.HASH):
            return True
        return block.after_blank and self._words.text[block.start : block.end].isupper()

    def _enter_unlisted(self, block: Block) -> None:
        """A line that is set like a heading may name its section in other words, or at least end a list."""
        text, place = self._words.text, self._place
        line = text[block.start : block.end]
        is_set_off = line.isupper() and " " in line and not text[block.end : block.end + _NEXT_LINES].isupper()
        if not (is_set_off or line.endswith(":")) or line.count(" ") > _LONGEST_UNLISTED or ":" in line[:-1]:
            return
        if not self._may_be_heading(block) or self._headings.opening(
            text, block.start, block.end, may_stand_alone=True
        ):
            return
        section = self._headings.hinted_at(line)
        is_sibling = is_set_off and place.heading is not None and text[slice(*place.heading)].isupper()
        if section is not None or (is_sibling and place.section in _LISTS):
            self._enter(Heading(section or Section.NONE, block.end), block.start, is_inline=False)

    def _tells_of_visit(self, start: int, end: int) -> bool:
        first = bisect_left(self._words.starts, start)
        last = bisect_left(self._words.starts, end, first)
        return not self._language.visit.isdisjoint(self._words.folded[first:last])

    def _is_problem(self, heading: Heading, start: int) -> bool:
        """Among problems, "PE:" and "ALL:" are diseases, and not the examination and the allergies."""
        if self._place.section not in _BY_PROBLEM or heading.section not in (Section.EXAMINATION, Section.ALLERGIES):
            return False
        return len(self._words.text[start : heading.end].strip(": ")) in (2, 3)

    def _enter(self, heading: Heading, start: int, *, is_inline: bool) -> None:
        if heading.section is None:
            return
        self._sort_impressions(heading.section, start)
        place = self._place
        has_markers = place.marker in (Marker.NUMBER, Marker.HASH)
        if place.section in _BY_PROBLEM and (has_markers or (is_inline and not place.is_inline)):
            self._problems = place
        elif not is_inline and heading.section not in _BY_PROBLEM:
            self._problems = None
        self._place = _Place(heading.section, Span(start, heading.end), is_inline)

    def _sort_impressions(self, section: Section, start: int) -> None:
        """An "Impression" after results is a radiologist's, and one of them, if the note's own assessment follows."""
        if self._impression_start is not None:
            self._impressions.append(range(self._impression_start, len(self.sentences)))
            self._impression_start = None
        if section != Section.ASSESSMENT:
            return
        if self._words.text[start : start + len(_IMPRESSION)].lower() == _IMPRESSION:
            self._impression_start = len(self.sentences) if self._place.section == Section.RESULTS else None
            return
        for number in (number for impression in self._impressions for number in impression):
            if self.sentences[number].section == Section.ASSESSMENT:
                self.sentences[number] = replace(self.sentences[number], section=Section.RESULTS)
        self._impressions.clear()

    def _leave_finished_section(self, block: Block) -> None:
        place, problems = self._place, self._problems
        if problems and problems is not place and problems.is_continued_by(block) and not place.is_continued_by(block):
            self._place = problems
        elif block.after_blank and place.is_inline and block.marker is Marker.NONE:
            if problems and not problems.is_inline and problems.marker is Marker.NONE:
                self._place = problems
            elif place.section not in _RUNS_ON:
                is_labelled = self._words.text.find(":", block.start, block.end) >= 0
                if not (is_labelled and place.section in _BY_SYSTEM):
                    self._place = _Place()

    def _lead_of(self, block: Block) -> int | None:
        """A list goes on while its items are marked alike, with no empty line among unmarked ones."""
        if self._lead is None:
            return None
        start, leading = self._lead
        is_first = self._list_marker is None
        is_sibling = block.marker is leading.marker is not Marker.NONE and block.indent <= leading.indent
        is_apart = not is_first and (block.marker is not self._list_marker or (block.after_blank and not block.number))
        if is_sibling or is_apart or self._words.text.find(":", block.start, block.end) >= 0:
            self._lead = None
            return None
        self._list_marker = block.marker
        return start

    def _names_problem(self, block: Block, start: int, end: int, *, opens_item: bool) -> bool:
        place = self._place
        if opens_item and block.marker is not Marker.NONE:
            outranks = block.marker is not Marker.BULLET and place.marker in (Marker.NONE, Marker.BULLET)
            if place.marker is None or (outranks and block.indent <= place.indent):
                place.marker, place.indent = block.marker, block.indent
            if block.marker is not place.marker or block.indent > place.indent + 1:
                return False
            place.number = block.number
            return True
        if place.marker in (Marker.NUMBER, Marker.HASH) or (block.marker is not Marker.NONE and place.marker):
            return False
        if (place.marker and block.indent > place.indent + 1) or not self._is_fragment(start, end):
            return False
        if place.marker is None:
            place.marker, place.indent = Marker.NONE, block.indent
        return True

    def _is_fragment(self, start: int, end: int) -> bool:
        """Whether a sentence opens with a name, as "Gout, stable" does, and not with prose or an order."""
        words = self._words
        first = bisect_left(words.starts, start)
        last = bisect_left(words.starts, end, first)
        mark = _AFTER_NAME.search(words.text, words.ends[first], end) if first < last else None
        opening = words.folded[first : bisect_left(words.starts, mark.end(), first, last) if mark else last]
        if not 0 < len(opening) <= _LONGEST_TITLE:
            return False
        found = self._language.prose.intersection(opening)
        return not found or (opening[0] not in found and max(map(len, found)) == 1)  # "I" may be a numeral


def cut_long(sentence: Sentence, starts: list[int]) -> list[Sentence]:
    """The sentence in pieces of at most `LONGEST_STATEMENT` words."""
    first, end = bisect_left(starts, sentence.start), bisect_left(starts, sentence.end)
    cuts = starts[first + LONGEST_STATEMENT : end : LONGEST_STATEMENT]
    if not cuts:
        return [sentence]
    rest = [
        replace(sentence, start=start, body=start, end=stop, is_title=False, opens_block=False, lead=None)
        for start, stop in zip(cuts, [*cuts[1:], sentence.end], strict=True)
    ]
    return [replace(sentence, end=cuts[0]), *rest]
