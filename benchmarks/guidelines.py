"""The rules between codes, and `hicu check`: python benchmarks/guidelines.py [PART...]"""

import csv
import gzip
import json
import random
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import running
from running import main, split, target

import hicu
from hicu.guidelines.icd10cm.guidelines import Icd10CmGuidelines
from hicu.guidelines.icd10cm.tabular import Tabular

SHARED = Path(__file__).parents[2] / "shared" / "data"
SYNTHETIC = Path(__file__).parent / "synthetic"
TABULAR_2021 = SHARED / "icd10cm/icd10cm_tabular_2021.xml.gz"
RELEASED_CODIESP = 0.366
Row = dict[str, Any]


def rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def answers(notes: list[Row]) -> list[tuple[str, ...]]:
    settings = [note.get("setting") for note in notes]
    predictions = hicu.Coder.load("icd10cm").suggest([note["text"] for note in notes], setting=settings)
    assert not any(prediction.error for prediction in predictions)
    return [prediction.codes for prediction in predictions]


def without_rules() -> Any:
    return patch.object(Icd10CmGuidelines, "apply", lambda self, note, answer, *findings, **reading: answer)


def passes(case: Row, codes: tuple[str, ...]) -> bool:
    return set(case["must"]) <= set(codes) and not any(code.startswith(tuple(case["must_not"])) for code in codes)


def micro_f1(notes: list[Row], left_out: tuple[str, ...] = ()) -> float:
    found = [{code for code in codes if not code.startswith(left_out)} for codes in answers(notes)]
    true = [{code.upper() for code in note["codes"] if not code.upper().startswith(left_out)} for note in notes]
    right = sum(len(ours & theirs) for ours, theirs in zip(found, true, strict=True))
    return 2 * right / sum(map(len, found + true))


def cases() -> None:
    for path in (SHARED / "us-clinical/cases.jsonl", *sorted(SYNTHETIC.glob("rules-*.jsonl"))):
        listed = rows(path)
        with without_rules():
            before = sum(map(passes, listed, answers(listed))) / len(listed)
        passed = Counter(
            case["kind"] for case, ok in zip(listed, map(passes, listed, answers(listed)), strict=True) if ok
        )
        shares = {kind: passed[kind] / size for kind, size in Counter(case["kind"] for case in listed).items()}
        print(f"{path.name}: {len(listed)} cases, {before:.3f} without the rules")
        target("cases passed", passed.total() / len(listed), least=0.75)
        target(f"the weakest kind, {min(shares, key=shares.__getitem__)}", min(shares.values()), least=0.5)


def notes() -> None:
    listed = rows(SHARED / "us-clinical/notes.jsonl")

    def first_right() -> float:
        firsts = zip(listed, answers(listed), strict=True)
        return sum(codes[:1] == (note["codes"][0],) for note, codes in firsts) / len(listed)

    with without_rules():
        print(f"Without the rules: micro-F1 {micro_f1(listed):.3f}, first code {first_right():.3f}")
    target("notes, micro-F1", micro_f1(listed), least=0.7)
    target("notes, first code right", first_right(), least=0.6)


def no_loss() -> None:
    """CodiEsp's coders ignore the US guidelines, so its figure is held against that of version 0.1.0."""
    problems = rows(SHARED / "us-clinical/problems.jsonl")
    measures = {
        "aci-bench dev": lambda: micro_f1(rows(SHARED / "aci-bench/dev.jsonl"), (*"VWXY", "Z79")),
        "codiesp-en dev": lambda: micro_f1(rows(split("codiesp-en", "dev"))),
        "problems": lambda: (
            sum(list(codes) == problem["codes"] for problem, codes in zip(problems, answers(problems), strict=True))
            / len(problems)
        ),
    }
    for name, measure in measures.items():
        with without_rules():
            before = measure()
        print(f"{name}, without the rules: {before:.3f}")
        target(f"{name}, with the rules", measure(), least=RELEASED_CODIESP if "codiesp" in name else before)


def every_note() -> list[Row]:
    names = ("us-clinical/cases", "us-clinical/notes", "us-clinical/problems", "aci-bench/dev")
    paths = [
        *(SHARED / f"{name}.jsonl" for name in names),
        *SYNTHETIC.glob("rules-*.jsonl"),
        split("codiesp-en", "dev"),
    ]
    return [note for path in paths for note in rows(path)]


def properties() -> None:
    """On real notes, and on synthetic ones that join cases at random."""
    listed = every_note()
    chance = random.Random(0)
    short = [note["text"] for note in listed if len(note["text"]) < 200]
    for setting in chance.choices(["inpatient", "outpatient"], k=1000):
        listed.append({"text": "\n".join(chance.sample(short, 6)), "setting": setting})
    apply = Icd10CmGuidelines.apply
    changed = []

    def twice(self: Icd10CmGuidelines, note: Any, answer: Any, *findings: Any, **reading: Any) -> Any:
        once = apply(self, note, answer, *findings, **reading)
        changed.append(apply(self, note, once, *findings, **reading) != once)
        return once

    with patch.object(Icd10CmGuidelines, "apply", twice):
        predictions = hicu.Coder.load("icd10cm").suggest(
            [note["text"] for note in listed], setting=[note.get("setting") for note in listed]
        )
    errors = excepted = 0
    for prediction in predictions:
        explained = {s.code for s in prediction.suggestions if any(r.startswith("Kept apart") for r in s.reasons)}
        for problem in (problem for problem in hicu.check(prediction.codes) if problem.severity == "error"):
            errors += explained.isdisjoint(problem.codes)
            excepted += not explained.isdisjoint(problem.codes)
    print(f"{len(listed):,} notes; {excepted} errors are exceptions that the note documents")
    target("other errors in answers", errors, most=0)
    target("answers that change when the rules apply again", sum(changed), most=0)


def speed() -> None:
    """CPU time, on visit notes and discharge summaries, once the tables have been read."""
    listed = rows(SHARED / "aci-bench/dev.jsonl") + rows(SHARED / "us-clinical/notes.jsonl")
    coder = hicu.Coder.load("icd10cm")
    texts = [note["text"] for note in listed]
    coder.suggest(texts)
    apply = Icd10CmGuidelines.apply
    spent = []

    def timed(*arguments: Any, **options: Any) -> Any:
        started = time.process_time()
        answer = apply(*arguments, **options)
        spent.append(time.process_time() - started)
        return answer

    with patch.object(Icd10CmGuidelines, "apply", timed):
        started = time.process_time()
        for _ in range(5):
            coder.suggest(texts)
        whole = time.process_time() - started
    print(f"The rules take {1000 * sum(spent) / len(spent):.2f} ms of a note's {1000 * whole / len(spent):.2f} ms")
    target("the rules' share of prediction's time", sum(spent) / whole, most=0.1)


def mimic_stays() -> dict[str, list[str]]:
    with gzip.open(SHARED / "mimic-iv-demo/hosp/diagnoses_icd.csv.gz", "rt") as file:
        diagnoses = [row for row in csv.DictReader(file) if row["icd_version"] == "10"]
    stays: dict[str, list[str]] = {}
    for row in sorted(diagnoses, key=lambda row: int(row["seq_num"])):
        stays.setdefault(row["hadm_id"], []).append(row["icd_code"])
    return stays


def mimic() -> None:
    release = hicu.load_hierarchy(TABULAR_2021)
    for hierarchy in (release, hicu.load_hierarchy("icd10cm")):
        print(f"Notes of {hierarchy.systems[0].release}: {dict(Tabular(hierarchy.systems[0]).note_counts())}")
    stays = mimic_stays()
    found = [hicu.check(codes, release) for codes in stays.values()]
    problems = Counter(problem.rule for listed in found for problem in listed)
    affected = Counter(rule for listed in found for rule in {problem.rule for problem in listed})
    print(f"{len(stays)} stays, {sum(map(len, stays.values())):,} codes")
    for rule, number in problems.most_common():
        print(f"{rule}: {number} problems in {affected[rule]} stays ({affected[rule] / len(stays):.1%})")


def million_rows() -> None:
    """Each row is a note with five codes drawn from the stays."""
    chance = random.Random(0)
    codes = [code for stay in mimic_stays().values() for code in stay]
    peaks = []
    with TemporaryDirectory() as folder:
        for size in (100_000, 1_000_000):
            table = Path(folder) / "codes.csv"
            with table.open("w") as file:
                file.write("id,codes\n")
                file.writelines(f"{row},{';'.join(chance.sample(codes, 5))}\n" for row in range(size))
            quiet = "import os, sys, hicu.cli; sys.stdout = open(os.devnull, 'w'); hicu.cli.main(sys.argv[1:])"
            finished = running.python("-c", quiet, "check", table, "--hierarchy", "icd10cm", "--json")
            print(f"{size:,} rows: {finished.seconds:.0f} s, {finished.gigabytes:.3f} GB")
            peaks.append(finished.gigabytes)
    target("memory for ten times the rows, as a ratio", peaks[1] / peaks[0], most=1.2)


if __name__ == "__main__":
    main(cases, notes, no_loss, properties, speed, mimic, million_rows)
