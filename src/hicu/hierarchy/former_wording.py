"""The titles and synonyms that hicu 0.1 gave to ICD codes.

A network's vocabulary holds their words, so a training run that began with them can only continue with them.
"""

from collections.abc import Iterable

from hicu.hierarchy.readers.icd9cm import without_official_titles
from hicu.hierarchy.system import CodeSystem, Node
from hicu.hierarchy.tree import Hierarchy

_ICD9CM_CHAPTERS = {"290-319": "Mental disorders"}
_ICD10CM_SYNONYMS = {"E86.0": "dehydration ", "M80": "osteoporosis "}


def in_former_wording(hierarchy: Hierarchy) -> Hierarchy:
    return Hierarchy(
        [CodeSystem(system.name, system.release, _former_nodes(system), system.annexes) for system in hierarchy.systems]
    )


def _former_nodes(system: CodeSystem) -> Iterable[Node]:
    nodes = dict(system.nodes)
    if system.name == "icd9cm":
        for code in _ICD9CM_CHAPTERS.keys() & nodes.keys():
            nodes[code] = nodes[code]._replace(title=_ICD9CM_CHAPTERS[code])
        return without_official_titles(nodes.values())
    if system.name == "icd10cm":
        for code in _ICD10CM_SYNONYMS.keys() & nodes.keys():
            nodes[code] = nodes[code]._replace(synonyms=(*nodes[code].synonyms, _ICD10CM_SYNONYMS[code]))
    return nodes.values()
