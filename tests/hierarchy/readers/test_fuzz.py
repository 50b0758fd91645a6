"""Whatever is done to a file, it gives a sound hierarchy or our own error. HICU_FUZZ_RUNS sets a longer run."""

import gzip
import json
import os
import random
import re

import pytest
from helpers import write_meddra
from published_files import FILES, TABULAR, written

from hicu import HicuError, load_hierarchy
from hicu.hierarchy.label_tree import LabelTree
from hicu.hierarchy.system import CodeSystem

ROUNDS = int(os.environ.get("HICU_FUZZ_RUNS", "40"))
_PIECES = (rb"(?s)\w+|.", rb'(?s)"[^"]*"|.', rb"(?s)<(?:\w+)[^<>]*>[^<>]*</\w+>|[^<]+|<", rb"[^\n]*\n?")
_ODD = [b"", b"null", b"[]", b"{}", b"[1]", b"7", b'""', b'"\\ud800"', *(bytes([b]) for b in b'\0\xff\r\n\t",|$.X( ')]


def damaged(content, chance):
    pieces = re.findall(chance.choice(_PIECES), content)
    for _ in range(chance.randint(1, 3)):
        at, other = chance.randrange(len(pieces)), chance.choice(pieces)
        pieces[at] = chance.choice([b"", other, pieces[at] + other, chance.choice(_ODD)])
    return b"".join(pieces)[: chance.randrange(len(content)) if chance.random() < 0.05 else None]


def is_loaded(*sources):
    try:
        hierarchy = load_hierarchy(*sources)
    except HicuError:
        return False
    (system,) = hierarchy.systems
    system.check("fuzz")
    assert CodeSystem.from_json(json.loads(json.dumps(system.to_json(), ensure_ascii=False).encode())).nodes
    assert all(code and hierarchy.matches(code) for code in hierarchy)
    assert len(LabelTree(hierarchy, list(hierarchy))) >= len(hierarchy)
    return True


@pytest.mark.parametrize("kind", FILES)
def test_a_damaged_file_gives_a_hierarchy_or_a_message(tmp_path, kind):
    chance, outcomes = random.Random(kind), set()
    beside = [written(tmp_path, TABULAR)] if kind == "index" else []
    for _ in range(ROUNDS):
        path, content = tmp_path / chance.choice(["f.txt", "f.json", "f.gz"]), damaged(FILES[kind].encode(), chance)
        if path.suffix == ".gz":
            content = gzip.compress(content, mtime=0)[: -5 if chance.random() < 0.1 else None]
        path.write_bytes(content)
        outcomes.add(is_loaded(path, *beside))
    assert outcomes == {True, False}


def test_a_damaged_meddra_gives_a_hierarchy_or_a_message(tmp_path):
    chance, outcomes = random.Random(0), set()
    files = {file: file.read_bytes() for file in sorted(write_meddra(tmp_path).glob("*/*"))}
    for file in chance.choices(list(files), k=ROUNDS):
        file.write_bytes(damaged(files[file], chance))
        outcomes.add(is_loaded(tmp_path))
        file.write_bytes(files[file])
    assert outcomes == {True, False}
