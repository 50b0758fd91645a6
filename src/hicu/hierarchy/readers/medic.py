"""CTD's MEDIC vocabulary of diseases, as TSV or CSV. Its header stands in the comments above the rows."""

import re
from pathlib import Path

from hicu.errors import HicuError
from hicu.hierarchy.readers.assembly import add_node, checked, distinct, relinked
from hicu.hierarchy.readers.parsing import check_length, line_cells, lines
from hicu.hierarchy.system import CodeSystem, Node

HEADER = re.compile(r"(?=.*\bDiseaseName\b)(?=.*\bDiseaseID\b).*?([\t,;])", re.IGNORECASE)


def read_medic(path: Path) -> CodeSystem:
    check_length(path)
    nodes: dict[str, Node] = {}
    release, separator = "", ""
    columns: list[str] = []
    for place, line in lines(path):
        if not columns and (header := HEADER.match(line)):
            separator = header[1]
            columns = [name.strip('# "').lower() for name in line.rstrip(separator).split(separator)]
        elif created := re.match(r"# Report created: ([^\t,;]*)", line):
            release = created[1].strip()
        elif columns and line.strip(separator) and not line.lstrip('"').startswith("#"):
            cells = line_cells(line, separator)
            if len(cells) < len(columns) or any(cells[len(columns) :]):
                raise HicuError(f"{place}: {len(cells)} cells under {len(columns)} columns. Download the file again.")
            add_node(nodes, _node(dict(zip(columns, cells, strict=False))), place)
    if "parentids" not in columns:
        raise HicuError(f'{path}: no column named "ParentIDs". Give the whole of CTD_diseases.')
    return checked(path, "medic", release, relinked(path, nodes, {}))


def _node(row: dict[str, str]) -> Node:
    parents, synonyms, aliases = (
        tuple(filter(None, map(str.strip, row.get(column, "").split("|"))))
        for column in ("parentids", "synonyms", "altdiseaseids")
    )
    return Node(row.get("diseaseid", ""), row.get("diseasename", ""), distinct(parents), synonyms, aliases=aliases)
