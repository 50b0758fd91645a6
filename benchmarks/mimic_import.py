"""`hicu import mimic3` and `mimic4` on synthetic tables with MIMIC's numbers of rows. Needs 10 GB of free disk.

python benchmarks/mimic_import.py [mimic3] [mimic4]

The stays are those of the published split files, and the codes come from the dictionaries of MIMIC's open demos: put
the folders `mimic-splits`, `mimic-iii-demo` and `mimic-iv-demo` in ../shared/data. The notes are random words.
"""

import gzip
import random
import resource
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path

from running import RUNS, hicu, main, target

from hicu.datasets.mimic.recipes import MIMIC3, MIMIC4, SPLITS, Recipe
from hicu.datasets.mimic.splits import read_splits
from hicu.io.tables import read_rows

SHARED = Path(__file__).parents[2] / "shared" / "data"
SENTENCE = "Patient was admitted with chest pain, and given 250mg of aspirin on [**2101-10-20**]. BP 120/80 stable"
WORDS = SENTENCE.split()
chance = random.Random(0)


def texts(characters: int) -> list[bytes]:
    """Quoted cells of about this length in short lines, each with its line end and compressed ahead of time."""
    line = 7 * (len(SENTENCE) + 1) / len(WORDS)

    def text() -> str:
        return "\n".join(" ".join(chance.choices(WORDS, k=7)) for _ in range(round(characters / line)))

    return [gzip.compress(f'"{text()} ""quoted"""\n'.encode()) for _ in range(50)]


def head(*cells: object) -> bytes:
    """The cells before a text. Gzip members laid end to end are one gzip file."""
    return gzip.compress("".join(f"{cell}," for cell in cells).encode(), 0)


def write_codes(path: Path, header: str, rows: Iterable[str]) -> None:
    with gzip.open(path, "wt", 1, "utf-8") as file:
        file.write(header + "\n")
        file.writelines(rows)


def coded(stays: Sequence[int], codes: Sequence[str], rows: int) -> Iterator[tuple[int, str]]:
    """The rows, shared evenly among the stays. A code's frequency falls with its rank."""
    drawn = chance.choices(codes, cum_weights=list(accumulate(1 / rank for rank in range(1, len(codes) + 1))), k=rows)
    return ((stays[at * len(stays) // rows], code) for at, code in enumerate(drawn))


def dictionary(path: Path, size: int, version: str = "") -> list[str]:
    column = "icd_code" if version else "icd9_code"
    codes = [row.text(column) for row in read_rows(path, [column]) if row.text("icd_version") == version]
    return chance.sample(codes, min(size, len(codes)))


def measure(name: str, folder: Path, listed: dict[Recipe, dict[int, str]]) -> None:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    finished = hicu("import", name, folder, "--splits", SHARED / "mimic-splits", "--out", folder / "out")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(finished.output)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    size = sum(file.stat().st_size for file in folder.glob("out/*/*")) / 2**30
    print(f"{name}: {seconds:.0f} s of processor time, {size:.2f} GB written")
    lines = 0
    for recipe in listed:
        for split in SPLITS:
            with (folder / "out" / recipe.name / f"{split}.jsonl").open("rb") as file:
                lines += sum(1 for _ in file)
    target(f"{name}, share of the listed stays written", lines / sum(map(len, listed.values())), least=1)
    target(f"{name}, peak GB", finished.gigabytes, most=2)


def mimic3() -> None:
    listed = read_splits(SHARED / "mimic-splits", MIMIC3)
    noted = sorted(listed[MIMIC3[0]])
    stays = noted + list(range(200_000, 200_000 + 58_976 - len(noted)))
    summaries = noted + chance.choices(noted, k=59_652 - len(noted))
    chance.shuffle(summaries)
    with tempfile.TemporaryDirectory(dir=RUNS) as name:
        folder = Path(name)
        for kind, size, rows in (("DIAGNOSES", 6_984, 651_047), ("PROCEDURES", 2_009, 240_095)):
            titles = Path(shutil.copy(SHARED / "mimic-iii-demo" / f"D_ICD_{kind}.csv.gz", folder))
            common = [(stay, "4019") for stay in noted] if kind == "DIAGNOSES" else []  # one of the top 50
            pairs = [*common, *coded(stays, dictionary(titles, size), rows - len(common))]
            lines = (f'{at},{stay},{stay},1,"{code}"\n' for at, (stay, code) in enumerate(pairs))
            write_codes(folder / f"{kind}_ICD.csv.gz", '"ROW_ID","SUBJECT_ID","HADM_ID","SEQ_NUM","ICD9_CODE"', lines)
        long, short = texts(10_000), texts(1_600)
        header = "ROW_ID,SUBJECT_ID,HADM_ID,CHARTDATE,CHARTTIME,STORETIME,CATEGORY,DESCRIPTION,CGID,ISERROR,TEXT\n"
        others = [head(0, 1, "", "2101-10-20", "", "", '"Nursing"', '"Report"', "", "") + text for text in short]
        block = gzip.compress(gzip.decompress(b"".join(others)))
        blocks, rest = divmod(2_083_180 - len(summaries), len(others))
        with (folder / "NOTEEVENTS.csv.gz").open("wb") as file:
            file.write(gzip.compress(header.encode()))
            for at, stay in enumerate(summaries):
                file.write(head(at, stay, stay, "2101-10-20", "", "", '"Discharge summary"', '"Report"', "", ""))
                file.write(chance.choice(long) + (block if at < blocks else b""))
            file.writelines(others[:rest])
        measure("mimic3", folder, listed)


def mimic4() -> None:
    listed = read_splits(SHARED / "mimic-splits", MIMIC4)
    by_version = {str(recipe.version): sorted(own) for recipe, own in listed.items()}
    noted = sorted(set().union(*listed.values()))
    unlisted = list(range(30_000_000, 30_000_000 + 431_231 - len(noted)))
    noted += unlisted[: 331_793 - len(noted)]
    by_version["9"] += unlisted
    with tempfile.TemporaryDirectory(dir=RUNS) as name:
        folder = Path(name)
        for kind, size, rows in (("diagnoses", 16_000, 4_756_326), ("procedures", 10_000, 669_186)):
            titles = Path(shutil.copy(SHARED / "mimic-iv-demo" / "hosp" / f"d_icd_{kind}.csv.gz", folder))
            tenth = rows * len(by_version["10"]) // sum(map(len, by_version.values()))
            lines = (
                f"{stay},{stay},1,{code},{version}\n"
                for version, number in (("9", rows - tenth), ("10", tenth))
                for stay, code in coded(by_version[version], dictionary(titles, size, version), number)
            )
            write_codes(folder / f"{kind}_icd.csv.gz", "subject_id,hadm_id,seq_num,icd_code,icd_version", lines)
        long = texts(10_000)
        with (folder / "discharge.csv.gz").open("wb") as file:
            file.write(gzip.compress(b"note_id,subject_id,hadm_id,note_type,note_seq,charttime,storetime,text\n"))
            for stay in noted:
                file.write(head(f"{stay}-DS-1", stay, stay, "DS", 1, "2180-05-07 00:00:00", "") + chance.choice(long))
        measure("mimic4", folder, listed)


if __name__ == "__main__":
    RUNS.mkdir(exist_ok=True)
    main(mimic3, mimic4)
