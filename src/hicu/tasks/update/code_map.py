"""A user's own map from old codes to their successors."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from hicu.corpus.labels import own_spellings
from hicu.errors import HicuError, counted, some
from hicu.hierarchy.tree import Hierarchy
from hicu.io.tables import read_rows

logger = logging.getLogger(__name__)

CodeMap = Mapping[str, str | Sequence[str]] | str | os.PathLike[str]


class _Pair(NamedTuple):
    place: str
    old: str
    new: Sequence[str]


def _pairs(source: CodeMap) -> Iterator[_Pair]:
    if isinstance(source, Mapping):
        for old, new in source.items():
            several = [new] if isinstance(new, str) or not isinstance(new, Iterable) else list(new)
            if not all(isinstance(code, str) for code in (old, *several)):
                raise HicuError('The map: codes must be strings, as in {"0389": "A41.9"}.')
            yield _Pair("The map", old, list(filter(None, several)))
        return
    for row in read_rows(Path(source), ["old", "new"]):
        if not row.reaching("old", "new").code("old"):
            raise row.error("old", "the code is empty. Fill it in, or remove the row.")
        yield _Pair(row.place, row.code("old"), row.codes("new"))


def read_map(source: CodeMap, old: Hierarchy, learnt: set[str], new: Hierarchy) -> dict[str, list[str]]:
    """Each old code's successors, in the spellings of the two releases. `learnt` has the model's codes."""
    gone = Hierarchy.from_parents(dict.fromkeys(code for code in learnt if code not in old))
    chosen: dict[str, list[str]] = defaultdict(list)
    unknown = []
    for place, spelling, successors in _pairs(source):
        found = [spelling] if spelling in learnt else old.matches(spelling) or gone.matches(spelling)
        if not found:  # a published table also covers other years
            unknown.append(f"{place}: {old.why_unresolved(spelling)}")
            continue
        if len(found) > 1:
            raise HicuError(f'{place}, column "old": {(old if found[0] in old else gone).why_unresolved(spelling)}')
        codes = [code for cell in successors for code in own_spellings(cell, new)]
        if wrong := [code for code in codes if code not in new]:
            raise HicuError(f'{place}, column "new": {new.why_unresolved(wrong[0])} Correct it, or remove the row.')
        chosen[found[0]] += codes
    if not unknown and not chosen and not isinstance(source, Mapping):
        raise HicuError(f"{source}: the map has no rows. Give each old code one, or leave the map out.")
    if unknown and not chosen:
        raise HicuError(f"{unknown[0]} No row of the map has an old code of the model. Check its columns.")
    if unknown:
        rest = [f"And {len(unknown) - 10:,} more."] if len(unknown) > 10 else []
        logger.warning("%s of the map not used:\n  %s", counted(len(unknown), "row"), "\n  ".join(unknown[:10] + rest))
    if unlearnt := [code for code in chosen if code not in learnt]:
        message = "The map names %s that the model has not learnt: %s. For a heading, map each code beneath it."
        logger.warning(message, counted(len(unlearnt), "old code"), some(unlearnt))
    return dict(chosen)
