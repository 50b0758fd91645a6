"""What other programs need to know of a code: its system's FHIR URI, and whether it is a procedure."""

import re
from typing import NamedTuple

from hicu.hierarchy.releases import period_of
from hicu.hierarchy.system import CodeSystem
from hicu.hierarchy.tree import Hierarchy

# The names of a system's annexes, for readers that know these things from the file.
URI = "uri"
PROCEDURES = "procedures"

_URIS = {
    "icd10cm": "http://hl7.org/fhir/sid/icd-10-cm",
    "icd10pcs": "http://www.cms.gov/Medicare/Coding/ICD10",
    "icd9cm": "http://hl7.org/fhir/sid/icd-9-cm",
    "icd-10": "http://hl7.org/fhir/sid/icd-10",
    "icd-10-en": "http://hl7.org/fhir/sid/icd-10",
    "meddra": "http://terminology.hl7.org/CodeSystem/mdr",
    "mesh": "https://www.nlm.nih.gov/mesh",
    "hp.obo": "http://human-phenotype-ontology.org",
}
_ICD9_PROCEDURE = re.compile(r"\d\d(?:\.\d\d?|-\d\dC?)?")  # 37.22, 37 or 35-39: a diagnosis starts with three
_PCS_CODE = re.compile(r"\d[\dA-Z]{2,6}")  # of those that start with a letter, some could be ICD-10-CM's


class Coding(NamedTuple):
    """A code as FHIR gives it. `system` is a URI; it and `version` are empty where they are not known."""

    system: str
    version: str
    code: str  # with no `system:` before it
    is_procedure: bool


def coding_of(hierarchy: Hierarchy, code: str) -> Coding:
    system = hierarchy.system_of(code)
    return Coding(
        system=system.annexes.get(URI) or _URIS.get(system.name.casefold(), ""),
        version=_version(system),
        code=_unqualified(system, code),
        is_procedure=is_procedure(hierarchy, code),
    )


def is_procedure(hierarchy: Hierarchy, code: str) -> bool:
    system = hierarchy.system_of(code)
    code = _unqualified(system, code)
    if system.name == "unlisted":  # a retired code that training kept is told by its shape
        names = {other.name for other in hierarchy.systems}
        if "icd10pcs" in names:
            return "icd10cm" not in names or bool(_PCS_CODE.fullmatch(code.upper()))
        return "icd9cm" in names and bool(_ICD9_PROCEDURE.fullmatch(code))
    if system.name == "icd9cm":
        return bool(_ICD9_PROCEDURE.fullmatch(code))
    return system.name == "icd10pcs" or code in system.annexes.get(PROCEDURES, ())


def system_name(hierarchy: Hierarchy, code: str) -> str:
    """The name of a code's system. In one that has both diagnoses and procedures, these are `icd9cm-procedures`."""
    name = hierarchy.system_of(code).name
    return f"{name}-procedures" if name != "icd10pcs" and is_procedure(hierarchy, code) else name


def _unqualified(system: CodeSystem, code: str) -> str:
    return code if code in system.nodes else code.removeprefix(f"{system.name}:")


def _version(system: CodeSystem) -> str:
    """A US release is known by its fiscal year."""
    period = period_of(system)
    return str(period.last.year) if period else system.release
