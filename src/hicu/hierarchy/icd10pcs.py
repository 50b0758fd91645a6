"""ICD-10-PCS: seven-character codes under their prefixes."""

from hicu.hierarchy.published import code_titles, with_heading_titles
from hicu.hierarchy.system import CodeSystem, Node

_SECTIONS = {
    "0": "Medical and Surgical",
    "1": "Obstetrics",
    "2": "Placement",
    "3": "Administration",
    "4": "Measurement and Monitoring",
    "5": "Extracorporeal or Systemic Assistance and Performance",
    "6": "Extracorporeal or Systemic Therapies",
    "7": "Osteopathic",
    "8": "Other Procedures",
    "9": "Chiropractic",
    "B": "Imaging",
    "C": "Nuclear Medicine",
    "D": "Radiation Therapy",
    "F": "Physical Rehabilitation and Diagnostic Audiology",
    "G": "Mental Health",
    "H": "Substance Abuse Treatment",
    "X": "New Technology",
}


def read_icd10pcs() -> CodeSystem:
    nodes = {code: Node(code, title, assignable=False) for code, title in _SECTIONS.items()}
    for code, title in code_titles("ICD_10_CM_2024_release/icd10pcs-codes-2024.txt"):
        for end in range(2, len(code)):
            if code[:end] not in nodes:
                nodes[code[:end]] = Node(code[:end], "", (code[: end - 1],), assignable=False)
        nodes[code] = Node(code, title, (code[:-1],))
    return CodeSystem("icd10pcs", "2024", with_heading_titles(nodes.values(), agreement=1.0))
