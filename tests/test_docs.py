"""The docs' examples run, on a few made-up files and a few ICD-10-CM codes."""

import random
import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer
from helpers import TITLES, write_table

import hicu
from hicu.cli import app
from hicu.hierarchy.built_in import BUILT_IN
from hicu.scorers.network import loop
from hicu.settings.presets import PRESETS
from hicu.settings.schema import Settings
from hicu.tasks import check as checking

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
CODES = [
    ("I10", "", "Essential hypertension"),
    ("I50", "", "Heart failure"),
    ("I50.23", "I50", "Acute on chronic systolic heart failure"),
    ("I50.9", "I50", "Heart failure, unspecified"),
    ("M54.5", "", "Low back pain"),
    ("N18.3", "", "Chronic kidney disease, stage 3"),
]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def commands(block):
    lines = block.replace("\\\n", " ").splitlines()
    return [shlex.split(found[1], comments=True) for line in lines if (found := re.search(r"(?:^|-m )hicu (.*)", line))]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, chance, header = tmp_path_factory.mktemp("docs"), random.Random(0), ("code", "parent", "title")
    drawn = [chance.sample(CODES[:1] + CODES[2:], 2) for _ in range(30)]
    rows = [
        (at, f"Known {a[2]}. Seen today at the clinic, and also has {b[2]}.", f"{a[0]};{b[0]}")
        for at, (a, b) in enumerate(drawn)
    ]
    for name in ("train", "test", "notes"):
        write_table(folder / f"{name}.csv", [("id", "text", "codes"), *rows])
    write_table(folder / "audit.csv", [("id", "text", "codes"), *((f"a{name}", *rest) for name, *rest in rows)])
    write_table(folder / "stays.csv", [("stay", "text"), *(row[:2] for row in rows)])
    write_table(folder / "diagnoses.csv", [("stay", "code"), *((at, own[0][0]) for at, own in enumerate(drawn))])
    write_table(folder / "our-terms.csv", [("code", "synonym"), ("I10", "high blood pressure")])
    write_table(folder / "codes.csv", [header, *CODES])
    write_table(
        folder / "codes-new.csv",
        [header, *CODES, ("M54.50", "M54.5", "Unspecified"), ("N18.30", "N18.3", "Unspecified")],
    )
    shutil.copy(ROOT / "tests" / "samples" / "reviews-1.sqlite", folder / "reviews.sqlite")
    hicu.train(hicu.read_corpus(folder / "train.csv"), hicu.load_hierarchy(folder / "codes.csv"), model="svc").save(
        folder / "model"
    )
    return folder


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, files, run, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    reviewed = ((code, "", title) for code, title in TITLES.items())  # the codes of the frozen reviews
    system = hicu.load_hierarchy(
        write_table(Path("icd.csv"), [("code", "parent", "title"), *CODES, *reviewed])
    ).systems[0]
    monkeypatch.setitem(BUILT_IN, "icd10cm", lambda: system)
    monkeypatch.setattr(checking, "_checker", checking._checker.__wrapped__)  # its cache would keep the stand-in
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(loop, "_LEAST_STEPS", 1)
    names = {"__name__": "docs"}
    for kind, block in blocks(page):
        if kind in ("toml", "csv"):
            Path("experiment.toml" if kind == "toml" else "map.csv").write_text(block)
        elif kind == "python":
            exec(block, names)
        for command in commands(block) if kind == "sh" else ():
            assert command[0] != "serve", "it would never end"
            status, _, said = run(*command)
            assert status == 0, (command, said)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_shown_has_its_options_and_settings(page):
    for words in (words for kind, block in blocks(page) if kind in ("sh", "text") for words in commands(block)):
        command = typer.main.get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        assert {word for word in words if word.startswith("--")} <= {
            name for own in command.params for name in own.opts
        }
        assert {word.partition("=")[0] for word in words if "=" in word} <= Settings.model_fields.keys()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_setting_command_and_public_name_is_documented():
    reference, python, papers = (
        (ROOT / "docs" / f"{n}.md").read_text("utf-8") for n in ("reference", "python", "papers")
    )
    assert [key for key in Settings.model_fields if f"`{key}`" not in reference] == []
    assert [name for name in typer.main.get_command(app).commands if f"`hicu {name}" not in reference] == []
    assert [name for name in hicu.__all__ if f"`{name}`" not in python] == []
    assert [name for name in PRESETS if not re.search("-kt|-hicu|-top50", name) and f"`{name}`" not in papers] == []
