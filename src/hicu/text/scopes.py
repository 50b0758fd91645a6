"""What each cue of a statement reaches, after NegEx and ConText (Chapman et al. 2001, Harkema et al. 2009)."""

from collections.abc import Iterator
from dataclasses import dataclass

from hicu.text.cues import Cue, Found, Stop
from hicu.text.languages import Language
from hicu.text.reading import Context, Section
from hicu.text.words import Words

Reach = tuple[int, int]  # the first word and the end

_DENIED, _UNCERTAIN, _HYPOTHETICAL, _PAST = (
    flag.value for flag in (Context.DENIED, Context.UNCERTAIN, Context.HYPOTHETICAL, Context.PAST)
)
_RESOLVED = Context.RESOLVED.value
_PERSON = (Context.FAMILY | Context.OTHER_PERSON).value
_TURN, _NEW_CLAUSE, _PATIENT, _NOW, _ASIDE, _ONSET = (stop.value for stop in Stop)
_REACH = 8  # words without a comma, beyond which a cue no longer holds
_LONG_REACH = 16  # the same, for a condition, a history or a person
_PHRASE = 4  # words
_LONGEST_ITEM = 6  # words in an item of a list
_LONGEST_LIST_BEFORE = 20  # words
_DIAGNOSES = {Section.PRINCIPAL_DIAGNOSIS, Section.ASSESSMENT, Section.PROBLEM_LIST, Section.PAST_HISTORY}
_BEFORE_A_REPLY = frozenset(":=?|\t\n-\u2014")


@dataclass(slots=True, kw_only=True)
class Scopes:
    """The body of one statement, from word `first` to `end`, with the cues that were found in it."""

    words: Words
    clause: list[int]
    language: Language
    section: Section
    first: int
    end: int
    found: list[Found]

    def of(self, found: Found) -> list[Reach]:
        direction = found.cue.direction
        if direction == "itself":
            return [(found.first, found.end)]
        if direction == "person":
            return self._of_person(found)
        if found.cue.context & _DENIED and self._is_reply(found):
            return [self._label_before(found.first)]
        if direction == "reply":
            return []
        if direction == "either":
            opens_list = found.end < self.end and ":" in self.words.gap(found.end)
            direction = "backward" if self._looks_back(found) else "forward" if opens_list else "clause"
        if direction == "previous" and found.cue.context & _DENIED and not self._looks_back(found):
            return []  # "pain free", but "the right free edge"
        if direction in ("backward", "previous"):
            return [self._backward(found)]
        if direction == "both":
            return [self._backward(found), *self.forward(found.end, found.cue._replace(direction="clause"))]
        if found.end < self.end and self.words.gap(found.end).strip() in (",", ")"):
            return []  # "No, she has asthma"
        cue = Cue(found.cue.context, direction)
        is_aside = self.section in _DIAGNOSES and cue.context & _DENIED and found.first > self.first
        if is_aside and direction == "forward" and self._is_edge(found.first) and found.end == found.first + 1:
            cue = cue._replace(direction="clause")  # "Gallstones, no obstruction, gout"
        return list(self.forward(found.end, cue))

    def forward(self, start: int, cue: Cue, *, is_heading: bool = False) -> Iterator[Reach]:
        """A cue that ends at `start` reaches to the end of its clause, and further while a list goes on."""
        stop = self._next_stop(start, cue.context, is_heading=is_heading)
        if is_heading:
            yield start, stop
            return
        if cue.direction == "phrase":
            yield start, self._phrase_end(start, stop)
            return
        stop = self._list_end(start, stop, cue)
        if cue.context & _UNCERTAIN:  # "suspected stroke with weakness": the weakness is certain
            stop = self._before_cause(start + 1, stop)
        if cue.context & _DENIED:
            for aside in self.found:
                if aside.cue.stops & _ASIDE and start < aside.first < stop:
                    yield start, aside.first
                    start = self._aside_end(aside.end, stop)
        yield start, stop

    def _next_stop(self, start: int, context: int, *, is_heading: bool) -> int:
        if context & _PERSON:
            stops = _PATIENT
        elif is_heading:
            stops = _NOW if context & _PAST else 0
        else:
            stops = _TURN | _NOW if context & _PAST else _TURN
        for other in self.found:
            if other.first < start:
                continue
            if is_heading and other.end == other.first + 1 and not other.cue.stops & _NOW:
                continue  # "Family history: reports gout"
            if other.cue.stops & stops and (other.first > start or is_heading or context & _PERSON):
                if not (context & _HYPOTHETICAL and self._stays_hypothetical(start, other)):
                    return other.first
            elif other.first > start and not is_heading and self._starts_anew(other, context):
                return other.first
        return self.end

    def _stays_hypothetical(self, start: int, stop: Found) -> bool:
        """In "if she has fever or reports pain", a new subject or verb is part of the condition."""
        return not self._is_edge(stop.first) and self.words.folded[stop.first] not in self.language.contrast

    def _starts_anew(self, other: Found, context: int) -> bool:
        """Whether a clause opens with another's cue, or with a word that cannot continue a list."""
        if other.cue.context & _PERSON and context & _PERSON:
            return True
        if context & _PERSON or not self._is_edge(other.first):
            return False
        if other.cue.stops & _NEW_CLAUSE:
            is_item = context & _PAST or self.language.last_item.intersection(self.words.folded[other.end : self.end])
            return not is_item or self.words.folded[other.first] in self.language.prose
        is_rival = other.cue.context and other.cue.direction in ("forward", "clause", "either")
        return bool(is_rival and not (context & other.cue.context & _PAST))

    def _list_end(self, start: int, stop: int, cue: Cue) -> int:
        """The end of the clause at `start`, or of the list that it opens."""
        folded, language = self.words.folded, self.language
        is_long = cue.context & (_HYPOTHETICAL | _PAST | _PERSON) and cue.direction != "clause"
        reach = _LONG_REACH if is_long else _REACH
        is_closed = not language.last_item.isdisjoint(folded[start:stop])
        end = self._clause_end(start, stop)
        if end - start > reach + (_LONGEST_ITEM if is_closed else 0):
            return start + reach
        depth = 0
        while end < stop:
            gap = self.words.gap(end)
            depth += gap.count("(") - gap.count(")")
            following = self._clause_end(end, stop)
            if depth < 0 or (cue.direction == "clause" and not depth and not self._is_closed_after(end, stop)):
                break
            if not depth and not cue.context & _PERSON:
                is_item = following - end <= _LONGEST_ITEM * (2 if is_closed or is_long else 1)
                is_listed = "," in gap or ")" in gap or (":" in gap and (is_long or end - start <= _PHRASE))
                is_label = following < self.end and ":" in self.words.gap(following) and not is_long
                if not is_item or not is_listed or is_label or self._is_remark(end, following, cue):
                    break
            end = following
        return end

    def _before_cause(self, start: int, stop: int) -> int:
        for word in range(start, self._clause_end(start - 1, stop)):
            if self.words.folded[word] in self.language.cause:
                return word
        return stop

    def _is_closed_after(self, start: int, stop: int) -> bool:
        return not self.language.last_item.isdisjoint(self.words.folded[start:stop])

    def _is_remark(self, first: int, end: int, cue: Cue) -> bool:
        """Whether a clause says something of its own, as in "no fever, cough is better"."""
        folded = self.words.folded
        if cue.context & _PAST or self._is_closed_after(first, self.end):
            return False
        return not self.language.prose.isdisjoint(folded[first:end]) or "+" in self.words.gap(first)

    def _aside_end(self, start: int, stop: int) -> int:
        """In "no pain from her gout, fever or rash" the denial takes up again after "gout"."""
        end = self._clause_end(start - 1, stop)
        return end if self._is_closed_after(end, stop) else stop

    def _phrase_end(self, start: int, stop: int) -> int:
        end = min(self._clause_end(start, stop), start + _PHRASE)
        for word in range(start + 1, end):
            if self.words.folded[word] in self.language.after_phrase:
                return word
        return end

    def _clause_end(self, word: int, stop: int) -> int:
        end = word
        while end < stop and self.clause[end] == self.clause[word]:
            end += 1
        return end

    def _clause_start(self, word: int) -> int:
        while word > self.first and self.clause[word - 1] == self.clause[word]:
            word -= 1
        return word

    def _is_edge(self, word: int) -> bool:
        """Whether a clause starts at this word, or the statement ends."""
        return not self.first < word < self.end or self.clause[word] != self.clause[word - 1]

    def _is_reply(self, found: Found) -> bool:
        """ "Fever: no", "Fever - N", "fever=false", also with the next question on the same line."""
        words = self.words
        if found.first == self.first or words.folded[found.first] not in self.language.no:
            return False
        gap = words.gap(found.first)
        is_set_apart = (not _BEFORE_A_REPLY.isdisjoint(gap) and gap != "-") or "  " in gap or ".." in gap
        if is_set_apart and self.language.after_no.issuperset(words.folded[found.first + 1 : self.end]):
            return True
        if found.end > found.first + 1:
            return False
        if not is_set_apart and (found.end == self.end or "," in words.gap(found.end)):
            return found.cue.direction == "forward" and not self._is_edge(found.first)  # "Fever denied"
        if not is_set_apart or self._is_edge(found.end):
            return is_set_apart and ":" not in words.gap(found.end)
        reply = self._clause_end(found.end, self.end)
        replies = self.language.no | self.language.yes
        return reply < self.end and words.folded[reply] in replies and words.gap(reply).strip() == gap.strip()

    def _label_before(self, reply: int) -> Reach:
        first = self._clause_start(reply - 1)
        if first > self.first and "(" in self.words.gap(first):
            first = self._clause_start(first - 1)
        if self._is_closed_after(first, reply):
            first = self.first
        for word in range(reply - 2, first - 1, -1):
            if self.words.folded[word] in self.language.no or self.words.folded[word] in self.language.yes:
                return word + 1, reply
        return first, reply

    def _looks_back(self, found: Found) -> bool:
        """ "Sepsis is unlikely" and "sepsis, ruled out by culture", but "likely sepsis" and "we ruled out sepsis"."""
        folded, language = self.words.folded, self.language
        if found.end == self.end or (self._is_edge(found.end) and ":" not in self.words.gap(found.end)):
            return True
        if folded[found.end].rstrip("0123456789") in language.after_verdict:  # also "x2"
            return True
        if self._is_edge(found.first) or found.cue.context & _UNCERTAIN:
            return False
        before = folded[found.first - 1]
        if found.cue.context & _RESOLVED:  # "a resolved ulcer", but "the ulcer resolved overnight"
            return before in language.auxiliaries or before not in language.fillers
        return before in language.is_ or before in language.are or self.words.gap(found.first) == "-"

    def _backward(self, found: Found) -> Reach:
        """To the start of the clause, or of the one before if the cue is all of its own, or of a list."""
        folded, language, end = self.words.folded, self.language, found.first
        if end == self.first:
            return end, end
        is_brief = found.cue.direction == "previous" or self.words.gap(end) == "-"
        if is_brief and self._is_edge(end):
            return end, end
        subject_end = end
        while not is_brief and not self._is_edge(subject_end) and folded[subject_end - 1] in language.auxiliaries:
            subject_end -= 1
        if subject_end == self.first:
            return end, end
        is_list = not language.are.isdisjoint(folded[subject_end:end])
        if folded[subject_end - 1] in language.tests:
            is_list = is_list or not language.and_.isdisjoint(folded[self._clause_start(subject_end - 1) : end])
        if found.cue.context & _HYPOTHETICAL and not is_brief:  # "Bleeding and infection were discussed as risks"
            is_list = True
        first = max(self.first, end - _LONGEST_LIST_BEFORE) if is_list else self._clause_start(subject_end - 1)
        if not is_list and first > self.first and "(" in self.words.gap(first) and ")" in self.words.gap(subject_end):
            first = self._clause_start(first - 1)
        first = max(first, subject_end - (_PHRASE - 1 if is_brief else _LONGEST_LIST_BEFORE if is_list else _REACH))
        for other in self.found:
            if other.cue.stops & _ONSET and found.cue.context & _PAST and first <= other.first < end:
                return end, end
        if found.cue.context & _RESOLVED and self._is_edge(subject_end):
            return first, subject_end  # "Kidney injury due to dehydration, resolved"
        first = self._after_last_stop(first, subject_end)
        ends_one_thing = not is_list and not language.is_.isdisjoint(folded[subject_end:end])
        for word in range(first, subject_end - 1):
            ends_phrase = is_brief and (folded[word] in language.after_phrase or folded[word] in language.prose)
            is_parted = ends_one_thing and folded[word] in language.and_  # "has gout and sepsis was ruled out"
            if ends_phrase or is_parted or folded[word] in language.cause:
                first = word + 1
        return first, subject_end

    def _after_last_stop(self, first: int, end: int) -> int:
        """The word after the last turn, verb or verdict among these."""
        for other in self.found:
            is_verb = other.cue.stops & _NEW_CLAUSE and self.words.folded[other.first] in self.language.prose
            is_stop = other.cue.stops & _TURN or is_verb or other.cue.direction in ("backward", "either")
            if is_stop and first <= other.first and other.end <= end:
                first = other.end
        return first

    def _of_person(self, found: Found) -> list[Reach]:
        """ "Mother has gout", "gout in her mother", "gout (mother)", but not "lives with her mother"."""
        folded, language = self.words.folded, self.language
        clause_start = self._clause_start(found.first)
        before = found.first
        while before > clause_start and folded[before - 1] in language.before_person:
            before -= 1
        preposition = folded[before - 1] if before > clause_start else ""
        is_bracketed = before == clause_start > self.first and self.words.gap(before).strip() in (
            "(",
            "-",
            ":",
            "\u2014",
        )
        is_last = found.end == self.end or self.words.gap(found.end).strip()[:1] in (")", ",")
        if preposition in language.in_ and before - 1 > self.first:
            return [(self._clause_start(before - 2), before - 1)]
        if is_bracketed and is_last:
            return [(self._clause_start(before - 1), before)]
        start = found.end
        if start < self.end and self.words.gap(start) == "'" and preposition:
            return [(start, self._phrase_end(start, self.end))]  # "swallowed his mother's pills and vomited"
        if start < self.end and folded[start] in language.to:
            return []  # "Parents to watch for fever"
        if start < self.end and folded[start] in language.who:
            start += 1
            following = self._clause_end(start, self.end)
            if preposition in language.beside or ("," in self.words.gap(found.end) and before > self.first):
                return [(start, min(following, self._next_stop(start + 1, found.cue.context, is_heading=False)))]
        elif preposition in language.beside:
            is_described = start < self.end and folded[start] in language.cause and preposition in language.to
            if not is_described:  # as in "born to a mother with gout"
                return []
        return list(self.forward(start, found.cue))
