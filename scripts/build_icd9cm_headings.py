"""Build src/hicu/hierarchy/readers/icd9cm_headings.tsv from the tabular list of diseases that CDC's NCHS publishes.

    python scripts/build_icd9cm_headings.py dtab12.txt.gz

CMS's lists of titles have only the assignable codes. The table has the title of each code above them, as the tabular
list words it. The list is a work of the US government, in the public domain.
"""

import argparse
import re
from pathlib import Path

from hicu.hierarchy.readers import icd9cm
from hicu.io.tables import open_text

ENTRY = re.compile(r"((?:\d{3}|V\d\d|E\d{3})(?:\.\d)?)\s+(.+)")
SECTION_OF_ONE_CATEGORY = re.compile(r"([A-Z ]+) \((\w{3,4})\)")


def read_titles(tabular: Path) -> dict[str, str]:
    """A category is listed in its chapter's summary before its own entry, so the last title counts."""
    titles = {}
    with open_text(tabular) as file:
        for line in map(str.strip, file):
            if entry := ENTRY.fullmatch(line):
                titles[entry[1]] = entry[2]
            elif section := SECTION_OF_ONE_CATEGORY.fullmatch(line):  # E849 has no other title
                titles.setdefault(section[2], section[1].capitalize())
    return titles


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tabular", type=Path, help="The tabular list of diseases, as text.")
    titles = read_titles(parser.parse_args().tabular)
    headings = [code for code, node in icd9cm.built_in().nodes.items() if not node.assignable and code in titles]
    rows = [f"{code}\t{titles[code]}\n" for code in headings]
    icd9cm.HEADINGS.write_text("".join(["code\ttitle\n", *rows]), "utf-8", newline="\n")
    print(f"Wrote {len(rows):,} titles to {icd9cm.HEADINGS}")


if __name__ == "__main__":
    main()
