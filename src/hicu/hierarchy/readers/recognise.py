"""Tell the format of a code system from what its file holds."""

import re
from contextlib import closing
from itertools import takewhile
from pathlib import Path

from hicu.errors import HicuError
from hicu.hierarchy.readers import medic, mesh
from hicu.hierarchy.readers.code_lists import list_kind
from hicu.hierarchy.readers.parsing import head, xml_events
from hicu.hierarchy.readers.table import has_header
from hicu.io.tables import table_format

_XML_ROOTS = {
    "ICD10CM.tabular": "icd10cm tabular",
    "ICD10CM.index": "icd10cm index",
    "ClaML": "claml",
    "DescriptorRecordSet": "mesh xml",
}


def recognise(path: Path) -> str:
    """The name of the format. What is none of the others is a `table`, or `other xml`."""
    if table_format(path) in (".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".jsonl", ".ndjson"):
        return "table"
    start = head(path)
    if start.startswith("PK\x03\x04"):
        raise HicuError(f"{path}: this is an archive. Unpack it, and give the file or folder that it holds.")
    if re.match(r"\s*<[?!\w]", start):
        with closing(xml_events(path, "start")) as events:
            return _XML_ROOTS.get(next(events)[1].tag, "other xml")
    if re.match(r'\s*(\[\s*)?\{\s*"', start):
        return "json"
    first_lines = re.split(r"\r\n?|\n", start)
    if any(re.match(r"format-version:|\[Term\]\s*$", line.strip(), re.IGNORECASE) for line in first_lines):
        return "obo"
    if any(map(medic.HEADER.match, first_lines)):
        return "medic"
    # A title such as "Diabetes, type, class" can look like a header, so one is sought only above the first code.
    if has_header(list(takewhile(lambda line: not (list_kind([line]) or mesh.descriptor_in(line)), first_lines))):
        return "table"
    if any(map(mesh.descriptor_in, first_lines)):
        return "mesh table"
    return list_kind(first_lines[:-1] or first_lines) or "table"
