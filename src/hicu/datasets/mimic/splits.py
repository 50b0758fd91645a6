"""The published split files: CAML's lists of stays, and Edin's Feather tables."""

from collections.abc import Sequence
from pathlib import Path

from hicu.datasets.mimic.folder import Folder
from hicu.datasets.mimic.recipes import SPLITS, Recipe
from hicu.datasets.mimic.tables import whole_number
from hicu.errors import HicuError, import_extra, quoted, some
from hicu.io.tables import column_key, open_text, reading

_Entry = tuple[str, str, str]  # the place, the stay and its split


def read_splits(path: Path, recipes: Sequence[Recipe]) -> dict[Recipe, dict[int, str]]:
    """The split of each stay, in every set that has its files in the folder, or in the set that the file is of."""
    folder = Folder(path.parent if path.is_file() else path)
    found = {}
    for recipe in recipes:
        named = path.name.lower().removesuffix(".gz") if path.is_file() else None
        if named in recipe.lists or (not named and any(map(folder.get, recipe.lists))):
            files = [folder.need(name, f"The set {recipe.name} needs all three lists.") for name in recipe.lists]
            found[recipe] = _apart([entry for pair in zip(files, SPLITS, strict=True) for entry in _list(*pair)])
        elif named in (None, recipe.feather) and (file := path if named else folder.get(recipe.feather)):
            found[recipe] = _apart(_feather(file))
    if not found:
        wanted = "; ".join(f"{recipe.name} needs {some(recipe.lists or [recipe.feather])}" for recipe in recipes)
        raise HicuError(f"{path}: no split files under their published names ({wanted}). Give their folder.")
    return found


def _apart(entries: Sequence[_Entry]) -> dict[int, str]:
    splits: dict[int, str] = {}
    for place, written, split in entries:
        if (stay := whole_number(written)) is None or split not in SPLITS:
            wrong = f"{quoted(written)} is not a hadm_id" if stay is None else f"{quoted(split)} is not a split"
            raise HicuError(f"{place}: {wrong}. Download the published file again.")
        if splits.setdefault(stay, split) != split:
            raise HicuError(f"{place}: the stay {stay} is in both {splits[stay]} and {split}. Keep it in one.")
    return splits


def _list(path: Path, split: str) -> list[_Entry]:
    with reading(path), open_text(path) as file:
        cells = [line.strip(' \t\r\n",;') for line in file]
    ids = [(number, cell) for number, cell in enumerate(cells, 1) if column_key(cell) not in ("", "hadm_id")]
    if not ids:
        raise HicuError(f"{path}: the list is empty. Download the published file again.")
    return [(f"{path}, line {number}", cell, split) for number, cell in ids]


def _feather(path: Path) -> list[_Entry]:
    arrow, ipc = import_extra("pyarrow", "parquet"), import_extra("pyarrow.ipc", "parquet")
    try:
        with reading(path):
            table = ipc.open_file(path.read_bytes()).read_all()
        pairs = zip(table["_id"].to_pylist(), table["split"].to_pylist(), strict=True)
    except (arrow.ArrowException, KeyError):
        raise HicuError(
            f'{path}: this is not a Feather table with the columns "_id" and "split". Download the raw file again.'
        ) from None
    return [
        (f"{path}, row {number}", str(stay), "dev" if split == "val" else str(split))
        for number, (stay, split) in enumerate(pairs, 1)
    ]
