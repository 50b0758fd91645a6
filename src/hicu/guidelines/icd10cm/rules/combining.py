"""Codes that call for another: combinations (I.B.9), causes of manifestations (I.A.13), additional codes (I.B.7)."""

from hicu.decisions.findings import Finding
from hicu.guidelines.icd10cm.code_sets import code_set
from hicu.guidelines.icd10cm.coding import Coding
from hicu.guidelines.icd10cm.combinations import Combination, combinations
from hicu.guidelines.icd10cm.phrases import NoteText, Place
from hicu.guidelines.icd10cm.relations import ROUTINE, causes_of
from hicu.guidelines.icd10cm.tables import filled, rows_for

# Either may cause kidney or heart disease beside the other, so naming one does not rule the other out.
_SHARED_CAUSES = code_set("E08-E13, I10-I13")
_SHARED_CAUSE_WORDS = ("diabet", "hypertens")
_DRUGS = code_set("T36-T65")
_CAUSE_REACH = 4  # words from a condition to "due to"


def combination_codes(coding: Coding) -> None:
    while step := next((s for s in combinations(coding.codes, coding.tabular) if _is_linked(s, coding)), None):
        parts = (step.first, step.second)
        source = step.row.source
        if step.gives:
            reason = f"Added: the code for {step.first} with {step.second} ({source})."
            evidence = dict.fromkeys(span for part in parts for span in coding.spans(part))
            coding.add(step.gives, reason, evidence, min(coding.codes[part].score for part in parts))
        covering = step.gives or next(part for part in parts if part not in step.replaced)
        for code in step.replaced:
            coding.drop(code, f"{covering} includes it ({source}).", is_replaced=True)


def _is_linked(step: Combination, coding: Coding) -> bool:
    row = step.row
    text = coding.text
    if not step.gives:
        return True
    if step.gives not in coding.codes and not coding.may_add(step.gives):
        return False
    if text is None:
        return not row.needs_text
    places = coding.places(step.second)
    if row.words and not any(row.words.intersection(text.words[max(p.first - 1, 0) : p.end]) for p in places):
        return False
    if row.link:
        shared = coding.statements(step.first) & coding.statements(step.second)
        if not any(row.link == "stated" or text.cues("cause", statement) for statement in shared):
            return False
    effect, cause = (step.first, step.second) if row.second_is_cause else (step.second, step.first)
    has_another_cause = any(_has_another_cause(place, cause, coding, text) for place in coding.places(effect))
    if has_another_cause or are_said_to_be_unrelated(effect, cause, coding):
        coding.keep_apart(effect, cause, "the note gives it another cause, or calls them unrelated (I.A.15).")
        return False
    return True


def are_said_to_be_unrelated(one: str, other: str, coding: Coding) -> bool:
    """Whether a statement of either says "unrelated", and does not say so of some third condition."""
    text = coding.text
    if text is None or not text.found("unrelated"):
        return False
    ones, others = coding.statements(one), coding.statements(other)
    for cue in text.found("unrelated"):
        rest = " ".join(text.words[cue.first : text.reading.statements[cue.statement].end])
        named = [word for word in _SHARED_CAUSE_WORDS if word in rest]
        if named and any(code in _SHARED_CAUSES for code in (one, other)):
            titles = f"{coding.tabular.title(one)} {coding.tabular.title(other)}".lower()
            is_of_these = any(word in titles for word in named)
            if is_of_these and {cue.statement, cue.statement - 1} & (ones | others):
                return True
        elif {cue.statement, cue.statement - 1} & ones and {cue.statement, cue.statement - 1} & others:
            return True
    return False


def _has_another_cause(effect: Place, presumed: str, coding: Coding, text: NoteText) -> bool:
    """Whether "due to" follows the effect, and leads to a disease or a drug other than the presumed cause."""
    cues = [cue for cue in text.cues("cause", effect.statement) if 0 <= cue.first - effect.end <= _CAUSE_REACH]
    if not cues:
        return False
    rest = " ".join(text.words[cues[0].end : text.reading.statements[effect.statement].end])
    if presumed in _SHARED_CAUSES and any(word in rest for word in _SHARED_CAUSE_WORDS):
        return False
    if any(place.statement == effect.statement and place.end > cues[0].end for place in coding.places(presumed)):
        return False
    return text.words[cues[0].first] != "from" or any(
        finding.statement == effect.statement and finding.span.start >= text.span(cues[0]).end
        for finding in coding.findings
    )


def both_sides(coding: Coding) -> None:
    """The right and the left of one condition are its bilateral code, if it has one (I.B.13)."""
    titles = {code: coding.tabular.title(code) for code in coding.codes}
    for right in [code for code, title in titles.items() if "right" in title]:
        wanted = titles[right].replace("right", "left")
        left = next((code for code, title in titles.items() if title == wanted), None)
        both = right[:-1] + "3"
        if left and coding.may_add(both) and "bilateral" in coding.tabular.title(both) and left[:-1] == right[:-1]:
            for code in sorted((right, left), key=lambda code: coding.codes[code].score):
                coding.replace(code, both, "the condition is on both sides (I.B.13).")


def additional_codes(coding: Coding) -> None:
    """What a "use additional code" note asks for, if the note has it anywhere."""
    stated = [finding for finding in coding.present if finding.code not in coding.codes]
    by_code = {finding.code: finding for finding in sorted(stated, key=lambda finding: finding.score)}
    for code in list(coding.codes):
        for finding in map(by_code.__getitem__, coding.tabular[code].use_additional.codes.among(by_code)):
            if _adds_to(code, finding, coding):
                coding.add_finding(finding, f'Added: {code} has a "use additional code" note for it (I.B.7).')


def implied_codes(coding: Coding) -> None:
    """What a code says is there, though the note has no words for it: `knowledge/implied.tsv`."""
    for code in list(coding.codes):
        for row in rows_for("implied", code):
            if not coding.among(row["unless"]) and coding.has_words(code, row["words"]):
                reason = f"Added: {code} needs it, and the note says no more (I.A.13)."
                coding.add(filled(row["gives"], code), reason, coding.spans(code), coding.codes[code].score)


def _adds_to(code: str, finding: Finding, coding: Coding) -> bool:
    if any(other[:3] == finding.code[:3] for other in coding.codes):
        return False
    if finding.code in _DRUGS:  # the note must tie the drug to this condition
        return finding.statement in coding.statements(code)
    return finding.code not in ROUTINE or (coding.is_inpatient and finding.code.startswith("F17"))


def causes_of_manifestations(coding: Coding) -> None:
    tabular = coding.tabular
    for code in [code for code in coding.codes if tabular[code].is_manifestation]:
        if causes_of(code, coding.codes, tabular):
            continue
        named = tabular[code].code_first.codes
        causes = (f for f in coding.present if f.code in named and not tabular[f.code].is_manifestation)
        if not any(coding.add_finding(cause, f"Added: the cause of {code} (I.A.13).") for cause in causes):
            coding.drop(code, "it is a manifestation, and no code for its cause was found (I.A.13).")
