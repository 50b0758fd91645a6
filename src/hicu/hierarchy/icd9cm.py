"""ICD-9-CM as the HiCu paper's five levels: chapter, section, category, one decimal, two decimals.

Diagnoses and procedures are one system, told apart by where the dot stands (401.9, 40.19) or, without dots, by a
prefix (`dx:4019`, `px:4019`).
"""

from collections.abc import Iterator
from pathlib import Path

from hicu.hierarchy.published import code_titles, with_heading_titles
from hicu.hierarchy.system import CodeSystem, Node
from hicu.tables import Row, read_rows


def read_icd9cm() -> CodeSystem:
    ranges = list(read_rows(Path(__file__).with_name("icd9cm_ranges.tsv"), ["kind", "level", "start", "end"]))
    nodes: dict[str, Node] = {}
    for kind, prefix, file in (("diagnosis", "dx", "DX"), ("procedure", "px", "SG")):
        own = [row for row in ranges if row.text("kind") == kind]
        for digits, title in code_titles(f"ICD_9_CM_v32_master_descriptions/CMS32_DESC_LONG_{file}.txt"):
            width = 2 if kind == "procedure" else 4 if digits.startswith("E") else 3
            category = digits[:width]
            above = nodes[category].parents[0] if category in nodes else ""
            if not above:
                for heading in _headings(category, own):
                    above = nodes.setdefault(heading.code, heading).code
            for end in range(width, len(digits) + 1):
                code = f"{category}.{digits[width:end]}".rstrip(".")
                aliases = (digits[:end], f"{prefix}:{code}")
                is_leaf = end == len(digits)
                node = Node(code, title if is_leaf else "", (above,), assignable=is_leaf, aliases=aliases)
                above = nodes.setdefault(code, node).code
    return CodeSystem("icd9cm", "version 32", with_heading_titles(nodes.values(), agreement=0.6))


def _headings(category: str, ranges: list[Row]) -> Iterator[Node]:
    """The category's chapter and section. Where there is no section, the category's own range stands in."""
    found = {
        row.text("level"): (f"{row.text('start')}-{row.text('end')}", row.text("title"))
        for row in ranges
        if len(row.text("start")) == len(category) and row.text("start") <= category <= row.text("end")
    }
    chapter, chapter_title = found["chapter"]
    section, section_title = found.get("section", (f"{category}-{category}", ""))
    if chapter == section:  # the procedure chapters 00 and 17 hold one category each
        chapter += "C"
    yield Node(chapter, chapter_title, assignable=False)
    yield Node(section, section_title, (chapter,), assignable=False)
