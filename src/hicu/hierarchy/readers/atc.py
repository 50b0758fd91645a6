"""The public list of ATC, the WHO's classification of drugs, whose levels are in the prefixes of its codes."""

import re
from collections.abc import Iterable

from hicu.errors import quoted
from hicu.hierarchy.readers.assembly import add_node
from hicu.hierarchy.readers.columns import Listing, title_in, words_in
from hicu.hierarchy.system import Node
from hicu.io.tables import Row

ATC_CODE = "atc_code"

_TITLES = ("atc_name", "atc_level_name", "atc_title", "atc_description")
_CODE = re.compile(r"[A-Z](?:\d\d(?:[A-Z](?:[A-Z](?:\d\d)?)?)?)?")
_LEVEL_LENGTHS = (1, 3, 4, 5, 7)  # N, N02, N02B, N02BE, N02BE01


def atc_nodes(rows: Iterable[Row], listing: Listing) -> list[Node]:
    """A drug may have a row for each route. A group that has no row gets no title."""
    for row in rows:
        code = row.code(ATC_CODE).upper()
        if not _CODE.fullmatch(code):
            raise row.error(ATC_CODE, f"{quoted(code)} is no ATC code, such as N02BE01. Correct or remove the row.")
        parents: tuple[str, ...] = ()
        for group in (code[:length] for length in _LEVEL_LENGTHS if length < len(code)):
            add_node(listing.nodes, Node(group, parents=parents), row.place)
            parents = (group,)
        title = next((words_in(row, column) for column in _TITLES if column in row.cells), "") or title_in(row)
        listing.add(Node(code, title, parents), row)
    return listing.resolved()
