"""Join notes, codes and splits into the published sets, and write them."""

import csv
import json
import logging
import tempfile
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from itertools import combinations
from pathlib import Path
from typing import IO, NamedTuple

from hicu.corpus.cleaning import CLEANINGS, COLUMN
from hicu.datasets.mimic.codes import Code, CodeTree
from hicu.datasets.mimic.recipes import MIMIC3, MIMIC4, SPLITS, Recipe
from hicu.datasets.mimic.splits import read_splits
from hicu.datasets.mimic.tables import Summaries, Tables, read_codes, read_titles
from hicu.errors import HicuError, counted, some
from hicu.io.storage import replacing_file, writing
from hicu.io.tables import as_cell

logger = logging.getLogger(__name__)

_Stays = dict[str, dict[int, list[Code]]]  # the stays of each split, with their codes


class Written(NamedTuple):
    folder: Path
    counts: list[tuple[str, int, int]]  # what is counted, the number here, and the published number


def import_mimic(
    tables: Tables, splits: Path, out: Path, *, only: str | None = None, raw: bool = False, say: Callable[[str], None]
) -> list[Written]:
    """Write each set that has split files into a folder of its own."""
    recipes = [recipe for recipe in (MIMIC3 if tables.release == 3 else MIMIC4) if only in (None, recipe.name)]
    listed = read_splits(splits, recipes)
    if skipped := [recipe.name for recipe in recipes if recipe not in listed]:
        say(f"{splits} gives no splits for {some(skipped)}")
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
    # The scratch file holds notes, so it lies where the user has chosen to keep them.
    with writing(out), tempfile.TemporaryFile(dir=out) as scratch:
        say("Reading the codes")
        titles, codes = read_titles(tables), read_codes(tables)
        say(f"Reading {tables.notes}, which at full size takes some minutes")
        summaries = Summaries(tables, set().union(*listed.values()), scratch)
        chosen = {
            recipe: _choose(recipe, split_of, codes, summaries.patients, say) for recipe, split_of in listed.items()
        }
        written = []
        for recipe, stays in chosen.items():
            say(f"Writing {out / recipe.name}")
            tree = _tree(recipe, stays, titles, say)
            _write(out / recipe.name, stays, tree, summaries, "" if raw else recipe.cleaning)
            here = [*map(len, stays.values()), len(tree.names)]
            names = [*(f"{split} notes" for split in SPLITS), "codes"]
            written.append(Written(out / recipe.name, list(zip(names, here, recipe.published, strict=True))))
    return written


def _choose(
    recipe: Recipe,
    listed: Mapping[int, str],
    codes: Mapping[int, Sequence[Code]],
    patients: Mapping[int, int],
    say: Callable[[str], None],
) -> _Stays:
    """Codes are counted over every stay that has a note, as the recipes did before their splits were drawn."""
    counts = Counter(code for stay in patients for code in codes.get(stay, ()) if code.version == recipe.version)
    kept = {code for code, n in counts.items() if n >= recipe.least and (not recipe.codes or code.text in recipe.codes)}
    stays: _Stays = {split: {} for split in SPLITS}
    unlisted = 0
    uncoded = []
    for stay in sorted(patients, key=lambda stay: (patients[stay], stay)):
        of_stay = [code for code in codes.get(stay, ()) if code in kept]
        if stay not in listed:
            unlisted += bool(of_stay)
        elif of_stay:
            stays[listed[stay]][stay] = of_stay
        else:
            uncoded.append(stay)
    if not any(stays.values()):
        raise HicuError(
            f"No stay in the split files of {recipe.name} has both a note and a code of that set. "
            "Check that the tables and the split files are of one database, or choose another set with --only."
        )
    if len(kept) < len(counts) or unlisted:
        why = f"outside its {len(recipe.codes)}" if recipe.codes else f"in fewer than {counted(recipe.least, 'stay')}"
        dropped = f"{counted(len(counts) - len(kept), 'code')} {why}, and " if len(kept) < len(counts) else ""
        say(f"{recipe.name}: the recipe leaves out {dropped}{counted(unlisted, 'stay')} in no split")
    for lack, lost in (("discharge summary", sorted(listed.keys() - patients.keys())), ("code of the set", uncoded)):
        if lost:
            number = counted(len(lost), "listed stay")
            logger.warning("%s: left out %s with no %s: %s.", recipe.name, number, lack, some(map(str, lost)))
    return stays


def _tree(recipe: Recipe, stays: _Stays, titles: Mapping[Code, str], say: Callable[[str], None]) -> CodeTree:
    tree = CodeTree(
        {code for split in stays.values() for codes in split.values() for code in codes}, recipe.version, titles
    )
    if tree.added:
        number = counted(len(tree.added), "code")
        say(f"{recipe.name}: hierarchy.tsv adds {number} that the built-in systems lack: {some(tree.added)}")
    return tree


def _shared_patients(name: str, stays: _Stays, patients: Mapping[int, int]) -> set[int]:
    """Warn of patients who are in two splits, and give those in train and dev, for whom training would stop."""
    in_split = {split: {patients[stay] for stay in stays[split]} for split in SPLITS}
    for first, second in combinations(SPLITS, 2):
        if shared := in_split[first] & in_split[second]:
            logger.warning(
                "%s: the split files put %s in both %s and %s, which flatters %s. The splits are kept as listed.%s",
                *(name, counted(len(shared), "patient"), first, second, second),
                " Those dev notes are written with no patient, so that training takes them." if second == "dev" else "",
            )
    return in_split["train"] & in_split["dev"]


def _write(folder: Path, stays: _Stays, tree: CodeTree, summaries: Summaries, cleaning: str) -> None:
    """No file is replaced until all four are written."""
    shared = _shared_patients(folder.name, stays, summaries.patients)
    clean = CLEANINGS[cleaning].clean if cleaning else str
    with ExitStack() as drafts:

        def draft(name: str) -> IO[str]:
            return drafts.enter_context(replacing_file(folder / name)).open("w", encoding="utf-8", newline="")

        for split, coded_stays in stays.items():
            with draft(f"{split}.jsonl") as file:
                for stay, codes in coded_stays.items():
                    patient = summaries.patients[stay]
                    record = {
                        "id": str(stay),
                        "text": clean(summaries.text(stay)),
                        "codes": [tree.names[code] for code in codes],
                        "patient": "" if split == "dev" and patient in shared else str(patient),
                    }
                    if cleaning:
                        record[COLUMN] = cleaning
                    file.write(json.dumps(record) + "\n")
        with draft("hierarchy.tsv") as file:
            table = csv.writer(file, delimiter="\t", lineterminator="\n")
            table.writerow(("code", "parent", "title", "synonyms", "assignable", "is_procedure"))
            for node in tree.nodes.values():
                cells = (node.code, "|".join(node.parents), node.title, "|".join(node.synonyms))
                flags = (node.assignable, node.code in tree.procedures)
                table.writerow((*map(as_cell, cells), *(str(flag).lower() for flag in flags)))
