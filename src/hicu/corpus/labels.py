"""Match a corpus's codes to a hierarchy, and deal openly with those that it lacks."""

import logging
import re
from collections.abc import Iterable
from typing import Literal

from hicu.corpus.documents import Corpus
from hicu.errors import HicuError, counted, quoted, some
from hicu.hierarchy.system import CodeSystem, Node
from hicu.hierarchy.tree import Hierarchy
from hicu.io.tables import is_empty

logger = logging.getLogger(__name__)

UnknownCodes = Literal["error", "drop", "parent", "keep"]

_NUMBER = re.compile(r"\d+(\.\d+)?")


def parted(corpus: Corpus, hierarchy: Hierarchy) -> Corpus:
    """The corpus with any cell that lists codes with commas or spaces taken apart."""
    return corpus.recoded(lambda spelling: _parts(spelling, hierarchy))


def _parts(spelling: str, hierarchy: Hierarchy) -> list[str]:
    if is_empty(spelling) and not hierarchy.matches(spelling):
        return []
    parts = [part for part in re.split(r"[,\s]+|(?<=†)(?=\w)", spelling) if part]
    is_one_code = hierarchy.matches(spelling) or hierarchy.matches(".".join(parts))  # 250,01 is not 250 and 01
    known = sum(bool(hierarchy.matches(part)) for part in parts)
    is_list = known == len(parts) or (known and len(parts) == spelling.count(",") + 1)  # and not prose
    return parts if is_list and parts and not is_one_code else [spelling]


def unresolved(corpus: Corpus, hierarchy: Hierarchy) -> list[str]:
    """The spellings that name no code, or several."""
    return [code for code in corpus.code_counts() if len(hierarchy.matches(code)) != 1]


def own_spellings(spelling: str, hierarchy: Hierarchy) -> list[str]:
    """The codes of a cell, as the hierarchy writes them. One that it cannot resolve stays as it is."""
    return [
        hierarchy.current(found[0]) if len(found := hierarchy.matches(part)) == 1 else part
        for part in _parts(spelling, hierarchy)
    ]


def respelt(corpus: Corpus, hierarchy: Hierarchy) -> Corpus:
    """The corpus in the hierarchy's spelling. An unknown code stays as it is, and an ambiguous one is refused."""
    _refuse_ambiguous([parted(corpus, hierarchy)], hierarchy)
    return corpus.recoded(lambda spelling: own_spellings(spelling, hierarchy))


def settle_labels(corpora: list[Corpus], hierarchy: Hierarchy, policy: UnknownCodes) -> tuple[list[Corpus], Hierarchy]:
    """Respell the corpora and apply the policy for unknown codes, so that every label is in the hierarchy returned."""
    corpora = [parted(corpus, hierarchy) for corpus in corpora]
    _refuse_ambiguous(corpora, hierarchy)
    unknown = list(dict.fromkeys(code for corpus in corpora for code in unresolved(corpus, hierarchy)))
    warn_of_lost_zeros({code for corpus in corpora for code in corpus.code_counts()}, hierarchy)
    stand_ins: dict[str, list[str]] = {code: [] for code in unknown}
    if unknown:
        report = _report(unknown, corpora, hierarchy)
        if policy == "error":
            raise HicuError(
                f"{report}\nCorrect them, or choose with --set unknown_codes=keep (learn them as they are), "
                "=parent (use the longest known code that they start with) or =drop."
            )
        if policy == "parent":
            stand_ins = {code: _known_start(code, hierarchy) for code in unknown}
            if orphans := [code for code in unknown if not stand_ins[code]]:
                report = _report(orphans, corpora, hierarchy)
                raise HicuError(f"{report}\nNo known code is their start. Correct them, or keep or drop them.")
        elif policy == "keep":
            kept = CodeSystem("unlisted", "", (Node(code, assignable=False) for code in unknown))
            hierarchy = Hierarchy([*hierarchy.systems, kept])
            stand_ins = {}
        logger.warning("%s\nGoing on with unknown_codes=%s.", report, policy)
    settled = [corpus.recoded(lambda code: stand_ins.get(code) or hierarchy.matches(code)) for corpus in corpora]
    _warn_of_unassignable({code for corpus in settled for code in corpus.code_counts()}, hierarchy)
    return [respelt(corpus, hierarchy) for corpus in settled], hierarchy


def _known_start(spelling: str, hierarchy: Hierarchy) -> list[str]:
    starts = (hierarchy.matches(spelling[:end]) for end in range(min(len(spelling), 40) - 1, 0, -1))
    return next((found for found in starts if len(found) == 1), [])


def _refuse_ambiguous(corpora: list[Corpus], hierarchy: Hierarchy) -> None:
    spellings = dict.fromkeys(code for corpus in corpora for code in corpus.code_counts())
    if ambiguous := [code for code in spellings if len(hierarchy.matches(code)) > 1]:
        raise HicuError(_report(ambiguous, corpora, hierarchy, "ambiguous code"))


def _report(codes: list[str], corpora: list[Corpus], hierarchy: Hierarchy, noun: str = "unknown code") -> str:
    places: dict[str, list[str]] = {code: [] for code in codes}
    rows = 0
    for document in (document for corpus in corpora for document in corpus):
        here = [code for code in document.codes if code in places]
        rows += bool(here)
        for code in here:
            places[code].append(document.place)
    commonest = sorted(codes, key=lambda code: -len(places[code]))
    lines = [
        f"  {places[code][0]}: {hierarchy.why_unresolved(code)} ({counted(len(places[code]), 'row')})"
        for code in commonest[:10]
    ]
    rest = [f"  Also: {some(map(quoted, commonest[10:]), 30)}"] if len(codes) > 10 else []
    return "\n".join([f"{counted(len(codes), noun)} in {counted(rows, 'row')}:", *lines, *rest])


def warn_of_lost_zeros(spellings: set[str], hierarchy: Hierarchy) -> None:
    """In a text file, the only sign that codes went through a spreadsheet is that none has a zero that it removes."""
    numbers = sorted(filter(_NUMBER.fullmatch, spellings))

    def warn(sign: str, originals: Iterable[tuple[str, str]]) -> None:
        doubtful = [
            f"{spelling} (or {original})"
            for spelling, original in originals
            if (as_written := hierarchy.matches(spelling)) and set(hierarchy.matches(original)) - set(as_written)
        ]
        if doubtful:
            message = "No code %s, and a spreadsheet may have removed some. These are read as written: %s."
            logger.warning(message, sign, some(doubtful))

    if not any(re.match(r"0(?!\.)", spelling) for spelling in spellings):
        warn("starts with a zero", ((n, zeros + n) for n in numbers for zeros in ("0", "00")))
    if not any("." in n and n.endswith("0") for n in numbers):
        ends = ((n, n + ("" if "." in n else ".") + zeros) for n in numbers for zeros in ("0", "00"))
        warn("has a last decimal of zero", ends)


def _warn_of_unassignable(labels: Iterable[str], hierarchy: Hierarchy) -> None:
    nodes = [hierarchy[code] for code in sorted(labels) if not hierarchy[code].assignable]
    twins = {node.code: [c for s in hierarchy.systems for c in s.aliased(node.code)] for node in nodes}
    if doubtful := [f"{code} (or {twin[0]})" for code, twin in twins.items() if twin]:
        logger.warning(
            "%s read as a heading, though it could be another code without its dot: %s. Write the dot if so.",
            counted(len(doubtful), "label"),
            some(doubtful),
        )
    if retired := [f"{node.code} (as {node.parents[0]})" for node in nodes if node.retired]:
        logger.warning("%s not current, learnt as the parent: %s.", counted(len(retired), "label"), some(retired))
    if rest := [n.code + (f" (now {some(n.replaced_by)})" if n.replaced_by else "") for n in nodes if not n.retired]:
        logger.warning(
            "%s not assignable in %s: %s. They are learnt as given, and marked in predictions.",
            counted(len(rest), "label"),
            hierarchy.name,
            some(rest),
        )
