"""A small made-up hierarchy, and synthetic texts for it."""

import csv
import json
import random
from pathlib import Path

import pytest
from hypothesis import strategies

from hicu import Corpus, Document, Hierarchy

ROOT = Path(__file__).parents[1]
SAMPLES = ROOT / "tests" / "samples"
SHARED = ROOT.parent / "shared"
needs_data = pytest.mark.skipif(not (SHARED / "data").is_dir(), reason="the public corpora are not in ../shared/data")

QUICK = {"epochs": 2, "dimensions": 24, "precision": "fp32"}

# Labels at depths 1, 2 and 3, and H1 is both a label and an ancestor.
PARENTS = {"H1": "H", "H1.1": "H1", "H1.2": "H1", "H2": "H", "L1": "L", "L2": "L", "S": None}
TITLES = {
    "H": "Heart diseases",
    "H1": "Cardiomyopathy",
    "H1.1": "Systolic failure",
    "H1.2": "Diastolic dysfunction",
    "H2": "Angina",
    "L": "Lung diseases",
    "L1": "Asthma",
    "L2": "Pneumonia",
    "S": "Sepsis",
}
TREE = Hierarchy.from_parents(PARENTS, TITLES)
FILLER = ["seen", "today", "stable", "review", "home", "plan", "clinic", "walks", "sleeps", "well", "tablets", "weekly"]


def notes(number, seed=0, most_codes=3):
    chance = random.Random(seed)

    def note(at):
        codes = chance.sample(list(PARENTS), chance.randint(1, most_codes))
        sentences = [f"Has {TITLES[code].lower()}." for code in codes]
        sentences += [" ".join(chance.sample(FILLER, 5)).capitalize() + "." for _ in range(2)]
        chance.shuffle(sentences)
        return Document(f"n{seed}-{at}", " ".join(sentences), codes, patient=f"p{seed}-{at}")

    return Corpus(map(note, range(number)))


def confusable_phrases(number, seed=0):
    """L1 and L2 cannot be told apart; every other code can."""
    chance = random.Random(seed)
    codes = chance.choices(list(PARENTS), k=number)
    texts = [f"{'wheezy chest' if code[0] == 'L' else TITLES[code]} {chance.choice(FILLER)}" for code in codes]
    return Corpus(Document(f"c{seed}-{at}", texts[at], [code]) for at, code in enumerate(codes))


def write_corpus(path, corpus):
    rows = ({"id": d.id, "text": d.text, "codes": list(d.codes), "patient": d.patient} for d in corpus)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return path


def write_table(path, rows, **dialect):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, **({"delimiter": "\t" if path.suffix == ".tsv" else ","} | dialect)).writerows(rows)
    return path


def write_tree(path):
    return write_table(path, [("code", "parent", "title"), *((c, PARENTS.get(c), t) for c, t in TITLES.items())])


def write_meddra(folder, language="English", encoding="cp1252"):
    """A made-up distribution: no term or code is MedDRA's. The HLT 90000200 lies on two primary paths."""
    names = {
        "90000001": "Widget pain",
        "90000002": "Widget fièvre",
        "90000003": 'Gadget "rash"',
        "90000004": "Gadget itch",
        "90000200": "Widget symptoms",
        "90000201": "Gadget aches",
        "90000300": "Widget conditions",
        "90000301": "Gadget conditions",
        "90000400": "Widget disorders",
        "90000401": "Gadget disorders",
    }
    paths = [
        ("90000001", "90000201", "90000301", "90000401", "N"),
        ("90000001", "90000200", "90000300", "90000400", "Y"),
        ("90000002", "90000200", "90000300", "90000400", "N"),
        ("90000002", "90000200", "90000300", "90000401", "Y"),
        ("90000003", "90000201", "90000301", "90000401", "Y"),
        ("90000004", "90000201", "90000301", "90000401", "Y"),
    ]
    terms = [(code, names[code], code, "Y") for code in list(names)[:4]]
    terms += [("90000011", "Sore widget", "90000001", "Y"), ("90000012", "Widgetalgia", "90000001", "N")]
    files = {
        "MDHIER.ASC": ["$".join([*p[:4], *(names[code] for code in p[:4]), "Abbr", "", p[3], p[4], ""]) for p in paths],
        "llt.asc": [f"{code}${name}${term}$$$$$$${current}$$" for code, name, term, current in terms],
        "meddra_release.asc": [f"99.1${language}$$$$"],
    }
    (folder / "MedAscii").mkdir(parents=True)
    for name, lines in files.items():
        (folder / "MedAscii" / name).write_bytes("".join(line + "\r\n" for line in lines).encode(encoding))
    return folder


@strategies.composite
def random_trees(draw, most=10):
    """A hierarchy with at least two top nodes, and some of its nodes as labels."""
    size = draw(strategies.integers(3, most))
    parents = {f"n{at}": draw(strategies.integers(-1, at - 1)) if at > 1 else -1 for at in range(size)}
    hierarchy = Hierarchy.from_parents({code: f"n{up}" if up >= 0 else None for code, up in parents.items()})
    unused = draw(strategies.sets(strategies.sampled_from(list(parents)), max_size=size - 2))
    return hierarchy, sorted(parents.keys() - unused)


EVENTS = {
    "E1": "Nausea",
    "E2": "Headache",
    "E3": "Oedema peripheral",
    "E4": "Gastric ulcer",
    "E5": "Duodenal ulcer",
    "E6": "Head and neck cancer",
    "E7": "Injection site pain",
    "E8": "Injection site swelling",
    "E9": "Swelling",
    "E10": "Rash",
    "E11": "No therapeutic response",
    "E12": "Abdominal pain",
}
EVENT_TREE = Hierarchy.from_parents({code: f"G{len(title) % 3}" for code, title in EVENTS.items()}, EVENTS)


def verbatims(number, seed=0):
    """Synthetic reports of one event each. Coders give "tummy trouble" either of two codes."""
    chance = random.Random(seed)

    def verbatim(name):
        if chance.random() < 0.15:
            return Document(name, "tummy trouble", [chance.choice(["E1", "E12"])])
        code = chance.choice(list(EVENTS))
        return Document(name, chance.choice(["", "", "mild ", "severe "]) + EVENTS[code].lower(), [code])

    return Corpus(verbatim(f"v{seed}-{row}") for row in range(number))
