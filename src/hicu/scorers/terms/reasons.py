"""Short sentences that say why a code was suggested, and why one was left out."""

from hicu.decisions.findings import Finding
from hicu.text.reading import Context, Reading

_LEFT_OUT = {
    Context.DENIED: "Denied",
    Context.FAMILY: "Family history",
    Context.OTHER_PERSON: "Another person",
    Context.HYPOTHETICAL: "Hypothetical",
    Context.UNCERTAIN: "Uncertain",
    Context.RESOLVED: "Resolved",
    Context.PAST: "Past",
}
_LONGEST_CUE = 40  # characters


def reasons(finding: Finding, reading: Reading, *, is_asserted: bool) -> list[str]:
    said = [finding.source]
    if not is_asserted:
        flag = next((flag for flag in _LEFT_OUT if finding.context & flag), None)
        said += [_context_reason(flag, finding, reading)] if flag else []
    elif not finding.reportable:
        section = finding.section.name.lower().replace("_", " ") if finding.section else "opening text"
        said.append(f"Not assessed: it is mentioned in the {section} section, but not stated as a diagnosis.")
    return said


def _context_reason(flag: Context, finding: Finding, reading: Reading) -> str:
    cue = next(filter(None, (reading.cue(word, flag) for word in finding.words)), None)
    if cue is None:
        return f"{_LEFT_OUT[flag]}: so the words around it say."
    words = " ".join(reading.text[cue.start : cue.end].split())[:_LONGEST_CUE]
    return f'{_LEFT_OUT[flag]}: the note says "{words}".'
