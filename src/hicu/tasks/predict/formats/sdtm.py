"""A study's SDTM table, with MedDRA's levels filled under CDISC's variable names."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from hicu.corpus.notes import Note
from hicu.corpus.study import StudyTable, is_blank
from hicu.errors import HicuError, counted
from hicu.hierarchy.tree import Hierarchy
from hicu.io.tables import column_key
from hicu.io.writers import INTEGER, NUMBER, TEXT, Column, Record
from hicu.tasks.predict.formats.base import Format, Line

DATASET_LABELS = {"AE": "Adverse Events", "MH": "Medical History", "CE": "Clinical Events"}


class _Variable(NamedTuple):
    suffix: str  # after the domain's two letters
    label: str
    level: str

    @property
    def is_code(self) -> bool:
        return self.suffix.endswith("CD")


_VARIABLES = (
    _Variable("LLT", "Lowest Level Term", "llt"),
    _Variable("LLTCD", "Lowest Level Term Code", "llt"),
    _Variable("DECOD", "Dictionary-Derived Term", "pt"),
    _Variable("PTCD", "Preferred Term Code", "pt"),
    _Variable("HLT", "High Level Term", "hlt"),
    _Variable("HLTCD", "High Level Term Code", "hlt"),
    _Variable("HLGT", "High Level Group Term", "hlgt"),
    _Variable("HLGTCD", "High Level Group Term Code", "hlgt"),
    _Variable("BODSYS", "Body System or Organ Class", "soc"),
    _Variable("BDSYCD", "Body System or Organ Class Code", "soc"),
    _Variable("SOC", "Primary System Organ Class", "soc"),
    _Variable("SOCCD", "Primary System Organ Class Code", "soc"),
)
_BLANK = "blank: "  # before the reason, in the counts


class Sdtm(Format):
    name = "sdtm"
    holds_errors = False

    def __init__(self, table: StudyTable) -> None:
        """A variable that the table has keeps its place, and the others go last."""
        columns = {column_key(column.name): column for column in table.columns}
        self._variables: dict[str, _Variable] = {}
        for variable in _VARIABLES:
            name = table.domain + variable.suffix
            column = columns.get(column_key(name), Column(name))
            if all(is_blank(note.carried.get(column.name)) for note in table.notes):
                column = Column(column.name, INTEGER if variable.is_code else TEXT, column.label)
            elif column.kind == NUMBER and not variable.is_code:
                column = Column(column.name, TEXT, column.label)
            columns[column_key(name)] = column._replace(label=column.label or variable.label)
            self._variables[column.name] = variable
        self.columns = list(columns.values())

    def check_hierarchy(self, hierarchy: Hierarchy) -> None:
        if not any(hierarchy[code].kind == "pt" for code in hierarchy):
            raise HicuError(
                "--format sdtm fills MedDRA's levels, and this model's codes are not MedDRA's. "
                "Train it with your MedDRA folder as --hierarchy, or choose --format table."
            )

    def records(self, note: Note, line: Line, hierarchy: Hierarchy, counts: Counter[str]) -> Iterable[Record]:
        record = {column.name: note.carried.get(column.name) for column in self.columns}
        record |= {name: None for name in self._variables if is_blank(record[name])}
        if any(record[name] for name, variable in self._variables.items() if variable.level in ("llt", "pt")):
            counts["kept"] += 1
        elif reason := _why_blank(line, hierarchy):
            counts[_BLANK + reason] += 1
        else:
            counts["filled"] += 1
            codes = _levels(line["codes"][0], hierarchy)
            for name, variable in self._variables.items():
                code = codes[variable.level]
                record[name] = int(code) if variable.is_code else hierarchy[code].title
        return [record]

    def summary(self, counts: Counter[str], code_systems: Sequence[Mapping[str, str]]) -> list[str]:
        blank = {key.removeprefix(_BLANK): number for key, number in counts.most_common() if key.startswith(_BLANK)}
        reasons = ", ".join(f"{number:,} {reason}" for reason, number in blank.items())
        lines = [f"Filled {counted(counts['filled'], 'row')}."]
        if blank:
            lines.append(f"Left {counted(sum(blank.values()), 'row')} blank for a coder: {reasons}.")
        if counts["kept"]:
            lines.append(
                f"Warning: kept the coding that {counted(counts['kept'], 'row')} had already, which may be of another "
                "version. Empty those variables to have them coded again."
            )
        version = next((system["release"] for system in code_systems if system["name"] == "meddra"), "")
        unknown = "of unknown version (the folder had no meddra_release.asc)"
        return [*lines, f"Dictionary, for define.xml: MedDRA {version or unknown}"]


def _why_blank(line: Line, hierarchy: Hierarchy) -> str:
    if line["status"] != "coded":
        return line["status"]
    if line["flags"]:
        return line["flags"][0]
    if len(line["codes"]) > 1:
        return "with several codes"
    if line.get("auto") is False:
        return "not auto"
    return "" if _levels(line["codes"][0], hierarchy) else "with no preferred term"


def _levels(code: str, hierarchy: Hierarchy) -> dict[str, str]:
    """The code at each level of the primary path. A PT is also an LLT. Empty for a code above the PTs."""
    lineage = (*hierarchy.path(code), code)
    if len(lineage) < 4 or hierarchy[lineage[3]].kind != "pt" or not all(map(str.isdecimal, lineage)):
        return {}
    return dict(zip(("soc", "hlgt", "hlt", "pt"), lineage, strict=False)) | {"llt": code}
