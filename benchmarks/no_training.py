"""ICD-10-CM with no training: python benchmarks/no_training.py [PART...]

`CLINICAL=FOLDER` scores another folder of `problems.jsonl`, `cases.jsonl` and `notes.jsonl` in place of us-clinical.
`RELEASE=FOLDER` names an earlier release's `src`, to compare speed with.
"""

import os
import random
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import running
from guidelines import SHARED, SYNTHETIC, Row, answers, micro_f1, passes, rows
from running import main, split, target

import hicu
from hicu.hierarchy.alphabetic_index import code_in_release, index_entries, with_paths
from hicu.scorers.terms.search import CodeSearch

CLINICAL = Path(os.environ.get("CLINICAL", SHARED / "us-clinical"))
ACI_BENCH = SHARED / "aci-bench/dev.jsonl"
NOT_SCORED = ("V", "W", "X", "Y", "Z79")  # ACI-Bench's coders gave these only now and then
SAMPLE = 1000

TIMING = """
import json, sys, time, hicu
texts = [json.loads(line)["text"] for line in open(sys.argv[2])]
started = time.process_time()
coder = hicu.Coder.load(sys.argv[1])
coder.suggest(["Acute otitis media, right ear"])
first = time.process_time() - started
coder.suggest(texts[:3])
rates = []
for _ in ("unseen", "seen"):
    started = time.process_time()
    coder.suggest(texts[3:])
    rates.append(len(texts[3:]) / (time.process_time() - started))
print(first, *rates)
"""
LONG_TEXT = """
import json, sys, hicu
prose = " ".join(json.loads(line)["text"] for line in open(sys.argv[2]))
text = "left fracture femur.\\n" * 70_000 if sys.argv[1] == "lines" else (prose * 10)[:5_000_000]
assert hicu.Coder.load("icd10cm").suggest([text])[0].codes
"""


def exactly_right(problems: list[Row]) -> float:
    right = [
        set(codes) == set(problem["codes"]) or (len(codes) == 1 and codes[0] in problem.get("also_right", ()))
        for problem, codes in zip(problems, answers(problems), strict=True)
    ]
    return sum(right) / len(right)


def clinical() -> None:
    target("problems, exactly right", exactly_right(rows(CLINICAL / "problems.jsonl")), least=0.88)
    cases = rows(CLINICAL / "cases.jsonl")
    passed = Counter(case["kind"] for case, codes in zip(cases, answers(cases), strict=True) if passes(case, codes))
    shares = {kind: passed[kind] / size for kind, size in Counter(case["kind"] for case in cases).items()}
    target("cases passed", passed.total() / len(cases), least=0.75)
    target(f"the weakest kind, {min(shares, key=shares.__getitem__)}", min(shares.values()), least=0.5)
    target("notes, micro-F1", micro_f1(rows(CLINICAL / "notes.jsonl")), least=0.70)
    print(f"further synthetic problems, exactly right: {exactly_right(rows(SYNTHETIC / 'problems.jsonl')):.3f}")
    for name in ("assessments", "assessments-second", "visit-notes"):
        print(f"synthetic {name}, micro-F1: {micro_f1(rows(SYNTHETIC / f'{name}.jsonl'), NOT_SCORED):.3f}")


def corpora() -> None:
    target("aci-bench dev, micro-F1", micro_f1(rows(ACI_BENCH), NOT_SCORED), least=0.70)
    print(f"aci-bench dev, with all codes: {micro_f1(rows(ACI_BENCH)):.3f}")
    print(f"codiesp-en dev: {micro_f1(rows(split('codiesp-en', 'dev'))):.3f}")
    target("codiesp-en test, micro-F1", micro_f1(rows(split("codiesp-en", "test"))), least=0.42)


def search() -> None:
    finder = CodeSearch(hicu.load_hierarchy("icd10cm"))
    problems = rows(CLINICAL / "problems.jsonl")
    found = sum(problem["codes"][0] in finder.search(problem["text"], 3) for problem in problems)
    target("a problem's code among the first three", found / len(problems), least=0.9)


def round_trips() -> None:
    """Code the release's own wordings. Causes of injury are coded only beside an injury, so they are left out."""
    (system,) = hicu.load_hierarchy("icd10cm").systems
    titles = [(node.title, code) for code, node in system.nodes.items() if node.assignable and len(code) < 8]
    entries = [
        (" ".join(title.partition(",")[0].partition("(")[0] for title in path), code)
        for path, entry in with_paths(index_entries(system))
        if entry.codes and not any("specified" in title for title in path)
        if (code := code_in_release(entry.codes[0], system))
    ]
    for name, wordings in (("titles", titles), ("index entries", entries)):
        sample = random.Random(0).sample([pair for pair in wordings if pair[1][0] not in "VWXY"], SAMPLE)
        given = answers([{"text": text} for text, _ in sample])
        right = sum(any(one.startswith(code) for one in codes) for (_, code), codes in zip(sample, given, strict=True))
        print(f"{name}: {right / SAMPLE:.3f} of {SAMPLE} give their code")


def speed() -> None:
    if "RELEASE" not in os.environ:
        print("speed: not run. Set RELEASE to an earlier release's src folder.")
        return
    hicu.Coder.load("icd10cm")
    first, unseen, rate = map(float, running.python("-c", TIMING, "icd10cm", ACI_BENCH).output.split())
    with TemporaryDirectory() as folder:
        path = os.environ.get("PYTHONPATH", "")
        os.environ["PYTHONPATH"] = os.environ["RELEASE"]
        running.hicu("train", "--hierarchy", "icd10cm", "--out", f"{folder}/model")
        first_before, unseen_before, rate_before = map(
            float, running.python("-c", TIMING, f"{folder}/model", ACI_BENCH).output.split()
        )
        os.environ["PYTHONPATH"] = path
    target(f"unseen visit notes a second ({unseen:.0f}), against that release", unseen / unseen_before, least=1)
    target(f"the same notes again ({rate:.0f}), against that release", rate / rate_before, least=1)
    target(f"seconds to a first answer ({first:.1f}), against that release", first / first_before, most=1)


def long_texts() -> None:
    for kind in ("lines", "prose"):
        finished = running.python("-c", LONG_TEXT, kind, split("codiesp-en", "train"))
        target(f"gigabytes for a very long text of {kind} ({finished.seconds:.0f} s)", finished.gigabytes, most=1.5)


if __name__ == "__main__":
    main(clinical, corpora, search, round_trips, speed, long_texts)
