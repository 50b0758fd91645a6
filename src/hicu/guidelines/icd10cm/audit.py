"""What is wrong between codes, whoever assigned them. No text is needed, so each message names its exception."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from hicu.guidelines.base import Problem
from hicu.guidelines.icd10cm.combinations import combinations
from hicu.guidelines.icd10cm.relations import EXTERNAL_CAUSES, ROUTINE, causes_of, exclusions, must_follow
from hicu.guidelines.icd10cm.tabular import Tabular

_MOST_ITEMS = 4  # of a note's list, in a message


def audit(codes: Sequence[str], tabular: Tabular) -> list[Problem]:
    return [problem for check in _CHECKS for problem in check(codes, tabular)]


def _excludes1(codes: Sequence[str], tabular: Tabular) -> Iterator[Problem]:
    reported = set()
    for code, other in exclusions(codes, tabular):
        if (other, code) not in reported:
            reported.add((code, other))
            note = tabular[code].excludes1.naming(other)
            message = (
                f'{code} and {other} are not reported together: {note.place} has the Excludes1 note "{note.text}". '
                "Both may stand if the record shows that the conditions are unrelated (I.A.12.a)."
            )
            yield Problem("excludes1", "error", (code, other), message)


def _manifestations(codes: Sequence[str], tabular: Tabular) -> Iterator[Problem]:
    for position, code in enumerate(codes):
        entry = tabular[code]
        if entry.is_manifestation:
            causes = causes_of(code, codes, tabular)
            if not causes:
                examples = "; ".join(note.text for note in entry.code_first.notes[:_MOST_ITEMS])
                message = (
                    f"{code} is a manifestation, and no code for its cause is listed. Put the underlying disease "
                    f"before it{examples and ', such as: '}{examples}. It may stand if the record names another of "
                    "the codes as its cause (I.A.13)."
                )
                yield Problem("manifestation_without_cause", "error", (code,), message)
                continue
        elif entry.code_first.notes:
            causes = [other for other in entry.code_first.codes.among(codes) if must_follow(code, other, tabular)]
        else:
            continue
        if causes and codes.index(causes[0]) > position:
            message = (
                f"{code} stands before its cause, {causes[0]}. List the cause first, unless the record shows that "
                "the conditions are unrelated (I.A.13)."
            )
            yield Problem("manifestation_before_cause", "error", (code, causes[0]), message)


def _missed_combinations(codes: Sequence[str], tabular: Tabular) -> Iterator[Problem]:
    """Steps that build on each other, as from I10 through I11.0 to I13.0, make one problem."""
    current = list(codes)
    removed: set[str] = set()
    missed: dict[str, tuple[set[str], str]] = {}  # the code to report: those that call for it, and the guideline
    while True:
        steps = combinations(current, tabular)
        if not (step := next((s for s in steps if not s.row.needs_text and s.gives not in removed), None)):
            break
        result = step.gives or (step.second if step.first in step.replaced else step.first)
        parts, source = missed.get(result, (set(), step.row.source))
        for part in (step.first, step.second):
            parts.add(part)
            if part not in codes:
                parts |= (missed.pop(part) if part in step.replaced else missed[part])[0]
        missed[result] = parts, source
        removed.update(step.replaced)
        current = [code for code in dict.fromkeys([*current, result]) if code not in removed]
    for result, (parts, source) in missed.items():
        given = tuple(code for code in codes if code in parts)
        replaced = " and ".join(code for code in given if code in removed)
        message = (
            f"With {_listed(given)}, report {result} ({tabular.title(result)})"
            f"{' in place of ' + replaced if replaced else ' as well'}. "
            f"They stay as they are if the record says that the conditions are unrelated ({source})."
        )
        yield Problem("missed_combination", "error", given, message)


def _external_cause_first(codes: Sequence[str], tabular: Tabular) -> Iterator[Problem]:
    if codes and codes[0] in EXTERNAL_CAUSES:
        message = f"{codes[0]} is an external cause, which is never first. Put the injury or condition before it"
        yield Problem("external_cause_first", "error", (codes[0],), f"{message} (I.C.20.a.6).")


def _additional_codes(codes: Sequence[str], tabular: Tabular) -> Iterator[Problem]:
    advised = set()
    for code in codes:
        notes = (note for note in tabular[code].use_additional.notes if not note.is_conditional)
        for key, group in groupby(notes, lambda note: (note.place, note.list_number)):
            items = [note for note in group if not note.codes.ranges.keys() <= ROUTINE.ranges.keys()]
            if (
                items
                and "-" not in key[0]
                and key not in advised
                and not any(note.codes.among(codes) for note in items)
            ):
                advised.add(key)
                wanted = "; ".join(note.text for note in items[:_MOST_ITEMS]) + "; ..." * (len(items) > _MOST_ITEMS)
                message = (
                    f'{code} has a "use additional code" note: {wanted.rstrip(".")}. '
                    "Add one only if the record supports it (I.B.7)."
                )
                yield Problem("additional_code", "advice", (code,), message)


def _listed(codes: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(codes[:-1]), codes[-1]]))


_CHECKS = (_excludes1, _manifestations, _missed_combinations, _external_cause_first, _additional_codes)
