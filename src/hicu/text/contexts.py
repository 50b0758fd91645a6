"""Give each word its context, from the cues and signs of its statement, its section and the list that it is in."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence

from hicu.text.checklists import find_signs, scopes_of_signs
from hicu.text.cues import Cue, Cues, Found
from hicu.text.languages import Language
from hicu.text.layout import Sentence
from hicu.text.reading import Context, Scope, Section
from hicu.text.scopes import Reach, Scopes
from hicu.text.tokens import Span
from hicu.text.words import Words

_OF_SECTION = {
    Section.PAST_HISTORY: Cue(Context.PAST.value),
    Section.SURGICAL_HISTORY: Cue((Context.PAST | Context.STATUS_POST).value),
    Section.FAMILY_HISTORY: Cue(Context.FAMILY.value),
    Section.DIFFERENTIAL: Cue(Context.UNCERTAIN.value),
}
_WARNING = Cue(Context.HYPOTHETICAL.value)
_VERDICTS = (Context.RESOLVED | Context.RULED_OUT).value  # may follow as a sentence: "Sepsis. Resolved."
_PERSON = (Context.FAMILY | Context.OTHER_PERSON).value


class Contexts:
    """One pass over one note. `bodies` has the words of each sentence, less its heading."""

    def __init__(
        self,
        words: Words,
        sentences: Sequence[Sentence],
        bodies: Sequence[range],
        clause: list[int],
        *,
        cues: Cues,
        language: Language,
    ) -> None:
        self._words, self._sentences, self._bodies = words, sentences, bodies
        self._clause, self._language = clause, language
        self._leads: dict[int, list[tuple[Cue, Span]]] = defaultdict(list)  # by the start of the sentence
        self._warnings: set[Span] = set()  # headings such as "Return precautions"
        self.scopes: dict[int, list[Scope]] = {}
        self.cue_words: list[int] = []
        signs = self._signs()
        for number, (sentence, body) in enumerate(zip(sentences, bodies, strict=True)):
            if sentence.section is Section.INSTRUCTIONS and sentence.heading and sentence.body > sentence.start:
                heading = range(bodies[number - 1].stop if number else 0, body.start)
                if any(one.cue.context == _WARNING.context for one in cues.find(words.folded, clause, heading)):
                    self._warnings.add(sentence.heading)
            of_section = _WARNING if sentence.heading in self._warnings else _OF_SECTION.get(sentence.section)
            is_marked = number in signs or of_section or sentence.lead in self._leads
            if is_marked or cues.may_set_context(words.folded[body.start : body.stop]):
                self._read(number, cues.find(words.folded, clause, body), signs.get(number, []), of_section)

    def _signs(self) -> dict[int, list[re.Match[str]]]:
        by_statement: dict[int, list[re.Match[str]]] = defaultdict(list)
        for sign in find_signs(self._words.text):
            number = bisect_right(self._sentences, sign.start(), key=lambda sentence: sentence.start) - 1
            if number >= 0 and sign.start() < self._sentences[number].end:
                by_statement[number].append(sign)
        return by_statement

    def _read(self, number: int, found: list[Found], signs: list[re.Match[str]], of_section: Cue | None) -> None:
        sentence, body, words = self._sentences[number], self._bodies[number], self._words
        cues = [one for one in found if one.cue.context]
        if not body or not (cues or signs or of_section or sentence.lead in self._leads):
            return
        scopes = Scopes(
            words=words,
            clause=self._clause,
            language=self._language,
            section=sentence.section,
            first=body.start,
            end=body.stop,
            found=found,
        )
        for one in cues:
            is_boxed = any(
                0 <= words.starts[one.first] - sign.end() <= 1 and (sign["no"] or sign["yes"]) for sign in signs
            )
            if not (is_boxed and words.folded[one.first] in self._language.no):
                self._apply(number, one, scopes)
        if signs:
            for scope in scopes_of_signs(signs, words, body, self._clause, self._language):
                self._add(number, scope)
        inherited = list(self._leads.get(sentence.lead, ())) if sentence.lead is not None else []
        is_of_person = any(scope.context & _PERSON for scope in self.scopes.get(number, ()))
        if of_section and sentence.heading:
            is_other = sentence.section is Section.FAMILY_HISTORY and is_of_person
            if not (is_other and all(scope.context != Context.FAMILY for scope in self.scopes[number])):
                inherited.append((of_section, sentence.heading))
        for cue, span in inherited:
            for first, end in scopes.forward(body.start, cue, is_heading=True):
                self._add(number, Scope(first, end, cue.context, span))

    def _apply(self, number: int, found: Found, scopes: Scopes) -> None:
        words, sentence, cue = self._words, self._sentences[number], found.cue
        span = Span(words.starts[found.first], words.ends[found.end - 1])
        reaches = [(first, end) for first, end in scopes.of(found) if first < end]
        for first, end in reaches:
            self._add(number, Scope(first, end, cue.context, span))
        if self._introduces_list(found, reaches):
            self._leads[sentence.start].append((cue, span))
        elif not reaches and number and sentence.body == sentence.start and self._is_verdict(number, found):
            before = self._bodies[number - 1]
            self._add(number - 1, Scope(before.start, before.stop, cue.context, span))
        elif not reaches:
            return
        if cue.direction != "itself":
            self.cue_words.extend(range(found.first, found.end))

    def _introduces_list(self, found: Found, reaches: list[Reach]) -> bool:
        """ "Negative for:" and "Call if you have:" do. "Diabetes without complications:" does not."""
        if found.cue.direction not in ("forward", "clause", "either", "person"):
            return False
        if any(first < found.first for first, _ in reaches):
            return False
        for word in range(found.end, max([found.end, *(end for _, end in reaches)]) + 1):
            if ":" in self._words.gap(word):
                return word == found.end or self._words.folded[word - 1] in self._language.lead_ins
        return False

    def _is_verdict(self, number: int, found: Found) -> bool:
        """Whether a statement opens with the cue, and follows a short one that names a problem."""
        sentence, previous = self._sentences[number], self._sentences[number - 1]
        is_reply = len(self._bodies[number]) == 1 and self._words.folded[found.first] in self._language.no
        if not (is_reply or found.cue.context & _VERDICTS):
            return False
        opening = self._words.folded[self._bodies[number].start : found.first]
        is_about_previous = (
            is_reply or not sentence.opens_block or (previous.is_title and previous.item == sentence.item)
        )
        return is_about_previous and previous.is_title and self._language.auxiliaries.issuperset(opening)

    def _add(self, number: int, scope: Scope) -> None:
        if scope.first < scope.end:
            self.scopes.setdefault(number, []).append(scope)
