"""The reading of a note: its speed, the abbreviations' coverage, and a comparison with medspaCy.

python benchmarks/reading.py [speed] [longest] [abbreviations] [medspacy]

`medspacy` needs MEDSPACY_PYTHON, the interpreter of an environment that has medspaCy. It takes a few minutes.
"""

import csv
import json
import os
import re
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from rapidfuzz import fuzz
from running import hierarchy, main, python, target

import hicu
from hicu.text.reader import Reader
from hicu.text.reading import Context, Reading, Section
from hicu.text.tokens import stems

SHARED = Path(__file__).parents[2] / "shared" / "data"
CONTEXT_KINDS = {"denied", "pseudo-negation", "form-reply", "hypothetical", "uncertain", "family-and-others"}
CONTEXT_KINDS |= {"line-wrap", "personal-history", "sections"}
NO_CODING_FROM = (Section.ALLERGIES, Section.INSTRUCTIONS, Section.ADMINISTRATIVE)
SAME_WORDING = 80  # of 100; the listed senses have typing errors


def rows(name: str) -> list[dict]:
    return [json.loads(line) for line in (SHARED / name).read_text("utf-8").splitlines()]


def notes() -> list[str]:
    return [row["text"] for row in rows("aci-bench/dev.jsonl")]


def notes_a_second(work: Callable[[list[str]], object]) -> float:
    """By processor time, the best of three passes."""
    texts, seconds = notes(), []
    for _ in range(3):
        started = time.process_time()
        work(texts)
        seconds.append(time.process_time() - started)
    return len(texts) / min(seconds)


def speed() -> None:
    reader = Reader("english")
    print(f"reading: {notes_a_second(lambda texts: list(map(reader.read, texts))):.0f} notes a second")


def longest() -> None:
    """Notes at the limit of 5 million characters, and at a fifth of it."""
    makers = {
        "prose": f"[json.loads(line)['text'] for line in open({str(SHARED / 'aci-bench/dev.jsonl')!r})]",
        "short lines": "['left fracture femur.']",
        "defined abbreviations": "[f'{a}x {b}x {c}x ({a}{b}{c}) and {a}{b}{c}.' for a in A for b in A for c in A]",
    }
    for name, pieces in makers.items():
        runs = [
            python(
                "-c",
                "import json, time; from string import ascii_uppercase as A; from hicu.text.reader import Reader\n"
                f"text = '\\n'.join({pieces}) + '\\n'; text = (text * ({size} // len(text) + 1))[:{size}]\n"
                "reader = Reader('english'); started = time.process_time(); reader.read(text)\n"
                "print(time.process_time() - started)",
            )
            for size in (1_000_000, 5_000_000)
        ]
        fifth, whole = (float(run.output) for run in runs)
        print(f"{name}: {whole:.1f} s")
        target(f"{name}, time for five times the text", whole / fifth, most=7)
        target(f"{name}, GB", runs[1].gigabytes, most=0.75)


def plain_terms(name: str) -> Iterator[tuple[str, str]]:
    """Each code's titles and synonyms, without their brackets and "unspecified"."""
    tree = hicu.load_hierarchy(name)
    for code in tree:
        for term in (tree[code].title, *tree[code].synonyms):
            plain = re.sub(r"\([^)]*\)|\[[^]]*\]|,? ?\b(?:unspecified|nos)\b.*?(?=,|$)", "", term.lower())
            if plain.strip():
                yield " ".join(plain.split()), code


def abbreviations() -> None:
    """A sense counts as a disease or finding if ICD-10-CM or MEDIC has a term of the same words."""
    reader = Reader("english")
    names = ("icd10cm", hierarchy("bc5cdr"))
    diseases = {frozenset(stems(term, "english")) for name in names for term, _ in plain_terms(name)}
    tally: Counter[str] = Counter()
    for path in sorted((SHARED / "abbreviations").glob("*.tsv")):
        for row in csv.DictReader(path.read_text("utf-8", "replace").splitlines(), delimiter="\t"):
            uses = sum(map(int, re.findall(r"_(\d+)", row["variation"])))
            meanings = reader.senses(row["abbreviation"])
            is_covered = any(fuzz.token_set_ratio(row["sense"].lower(), m.lower()) >= SAME_WORDING for m in meanings)
            is_disease = frozenset(stems(row["sense"], "english")) in diseases
            for group in ("all", "diseases and findings") if is_disease else ("all",):
                tally.update({f"{group} senses": 1, f"{group} senses covered": is_covered})
                tally.update({f"{group} uses": uses, f"{group} uses covered": uses * is_covered})
    for name in [name for name in tally if not name.endswith("covered")]:
        print(f"{name}: {tally[f'{name} covered'] / tally[name]:.1%} of {tally[name]}")


def is_asserted(reading: Reading, start: int, end: int) -> bool:
    """A cue inside the mention, as in "history of falling", does not count against it."""
    for word in ((reading.ends > start) & (reading.starts < end)).nonzero()[0].tolist():
        cue = reading.cue(word, ~Context.PRESENT)
        if reading.section[word] in NO_CODING_FROM or (cue and not start <= cue.start < end):
            return False
    return True


def medspacy() -> None:
    """medspaCy finds the mentions, and each tool says which of those same mentions the note asserts."""
    cases = [case for case in rows("us-clinical/cases.jsonl") if case["kind"] in CONTEXT_KINDS]
    codes: dict[str, list[str]] = {}
    for term, code in plain_terms("icd10cm"):
        codes.setdefault(term, []).append(code)
    job = {"terms": list(codes), "cases": [case["text"] for case in cases], "notes": notes()}
    command = [os.environ["MEDSPACY_PYTHON"], str(Path(__file__).with_name("reading_medspacy.py"))]
    output = subprocess.run(command, input=json.dumps(job), stdout=subprocess.PIPE, text=True, check=True).stdout
    theirs = json.loads(output.splitlines()[-1])

    reader, tally = Reader("english"), Counter[tuple[str, str]]()
    for case, mentions in zip(cases, theirs["mentions"], strict=True):
        reading = reader.read(case["text"])
        for term, start, end, they_assert in mentions:
            is_wanted = any(must[:3] == code[:3] for must in case["must"] for code in codes[term])
            is_unwanted = any(code[:3] == prefix[:3] for prefix in case["must_not"] for code in codes[term])
            if is_wanted or is_unwanted:
                for group in (case["kind"], "to keep" if is_wanted else "to leave out", "all"):
                    tally[group, "mentions"] += 1
                    tally[group, "hicu"] += is_asserted(reading, start, end) == is_wanted
                    tally[group, "medspaCy"] += they_assert == is_wanted
    for group in sorted({group for group, _ in tally}):
        print(f"{group}: " + ", ".join(f"{name} {tally[group, name]}" for name in ("mentions", "hicu", "medspaCy")))
    target("mentions judged rightly, beyond medspaCy's", tally["all", "hicu"] - tally["all", "medspaCy"], least=0)

    coder = hicu.Coder.load("icd10cm")
    coding = notes_a_second(lambda texts: list(coder.suggest(texts)))
    print(f"notes a second: medspaCy {theirs['notes_a_second']:.1f} with {len(codes)} terms, hicu {coding:.1f}")
    target("speed of coding, as a multiple of medspaCy's", coding / theirs["notes_a_second"], least=1)


if __name__ == "__main__":
    main(speed, longest, abbreviations, medspacy)
