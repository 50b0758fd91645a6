"""The MIMIC importers, on synthetic notes in the real layouts."""

import csv
import gzip
import json
import random
import re
import shutil
import tracemalloc

import pyarrow
import pyarrow.ipc
import pytest
from helpers import SHARED, needs_data
from hypothesis import given, strategies

import hicu
from hicu.corpus.cleaning import caml_text, edin_text
from hicu.corpus.labels import unresolved
from hicu.datasets.mimic.codes import dotted
from hicu.datasets.mimic.recipes import MIMIC3, MIMIC4, SPLITS
from hicu.datasets.mimic.splits import read_splits
from hicu.hierarchy.built_in import BUILT_IN
from hicu.hierarchy.readers import icd10pcs
from hicu.hierarchy.standards import is_procedure

NOTEEVENTS = "row_id subject_id hadm_id chartdate charttime storetime category description cgid iserror text"
REPORT = 'Admitted [**2101-10-20**]:\r\n"Chest" pain, 500 or 250mg; naïve_x\n'


def table(path, header, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with (gzip.open if path.suffix == ".gz" else open)(path, "wt", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header.split(), *rows])


def feather(path, **splits):
    path.parent.mkdir(exist_ok=True)
    data = pyarrow.Table.from_pylist([{"_id": stay, "split": name} for name in splits for stay in splits[name]])
    with pyarrow.ipc.new_file(path, data.schema) as file:
        file.write_table(data)


def note(stay, text, category="Discharge summary", patient=None):
    return (1, patient or stay - 100, stay, "2101-10-20", "", "", category, "Report", "", "", text)


def mimic3(folder, notes=(), diagnoses=(), spelt=str.upper, ending=".csv.gz"):
    """Stays 101 to 112 have 401.9, and nine of them 428.0. 113 has no code, and 114 no summary."""
    stays = range(101, 113)
    rows = [note(101, REPORT), note(101, "nursing", "Nursing"), note(114, "film", "Radiology")]
    rows += [note(stay, f"Hypertension case{stay}") for stay in range(113, 101, -1)]
    rows += [note(101, "Addendum 2"), *notes]
    dx = [(stay, "4019") for stay in (*stays, 114)] + [(stay, "4280") for stay in (*stays[:9], 101, 114)]
    dx += [(101, "9604"), (101, "0389"), (102, "71860"), (102, "585"), (113, ""), *diagnoses]
    px = [(101, "9604"), (101, "0066"), (102, "3601")]
    for name, header, body in (
        ("noteevents", NOTEEVENTS, rows),
        ("diagnoses_icd", "row_id subject_id hadm_id seq_num icd9_code", [(1, 1, s, 1, code) for s, code in dx]),
        ("procedures_icd", "row_id subject_id hadm_id seq_num icd9_code", [(1, 1, s, 1, code) for s, code in px]),
        ("d_icd_diagnoses", "row_id icd9_code short_title long_title", [(1, "71860", "", "Old protrusion")]),
        ("d_icd_procedures", "row_id icd9_code short_title long_title", []),
    ):
        table(folder / "mimiciii/1.4" / (spelt(name) + ending), spelt(header), body)
    feather(folder / "splits/mimiciii_clean_splits.feather", train=stays[2:], val=[102], test=[101])
    lists = {"full": ([*stays[:10], 113, 114], [111], [112]), "50": ([101, 102], [111], [112])}
    for size, own in lists.items():
        for split, ids in zip(SPLITS, own, strict=True):
            (folder / f"splits/{split}_{size}_hadm_ids.csv").write_text("".join(f"{stay}\n" for stay in ids))
    return "import", "mimic3", folder / "mimiciii", "--splits", folder / "splits", "--out", folder / "out"


def written(folder, name, split):
    return {row["id"]: row for row in map(json.loads, (folder / f"out/{name}/{split}.jsonl").read_text().splitlines())}


def everything(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.glob("out/**/*") if file.is_file()}


@pytest.mark.parametrize(
    ("bare", "version", "procedure", "spelt"),
    [
        ("E8497", 9, False, "E849.7"),
        ("V5861", 9, False, "V58.61"),
        ("486", 9, False, "486"),
        ("0744", 9, False, "074.4"),
        ("25000", 9, False, "250.00"),
        ("0066", 9, True, "00.66"),
        ("9390", 9, True, "93.90"),
        ("I10", 10, False, "I10"),
        ("E030", 10, False, "E03.0"),
        ("0DTJ4ZZ", 10, True, "0DTJ4ZZ"),
    ],
)
def test_each_system_has_its_own_dot_and_dotting_twice_is_safe(bare, version, procedure, spelt):
    assert dotted(bare, version, procedure).text == dotted(spelt, version, procedure).text == spelt


@given(strategies.text("aZ_09é½ .-\n"))
def test_cleaning_follows_the_recipes(text):
    runs = "".join(c if c.isalnum() or c == "_" else " " for c in text).split()
    assert caml_text(text) == " ".join(run.lower() for run in runs if not run.isnumeric())
    assert edin_text(text) == " ".join(re.sub(r"\b\d+\b", "", re.sub("[^a-z0-9]+", " ", text.lower())).split())


def test_one_import_writes_the_three_sets_of_mimic3(tmp_path, run):
    status, printed, said = run(*mimic3(tmp_path))
    assert status == 0
    full = written(tmp_path, "full", "train")
    assert list(full) == [str(stay) for stay in range(101, 111)]
    assert full["101"] == {
        "id": "101",
        "text_cleaning": "caml",
        "text": "admitted chest pain or 250mg naïve_x addendum",
        "codes": ["401.9", "428.0", "960.4", "038.9", "96.04", "00.66"],
        "patient": "1",
    }
    assert written(tmp_path, "top50", "train")["101"]["codes"] == ["401.9", "428.0", "038.9", "96.04"]
    (clean,) = written(tmp_path, "clean", "test").values()
    assert clean["text"] == "admitted chest pain or 250mg na ve x addendum"
    assert clean["codes"] == ["401.9"]  # neither a doubled row nor a stay with no note brings 428.0 to ten
    assert re.search(r"train notes +10 +47,719 +differs", printed)
    assert re.search(r"codes +9 +8,929", printed)
    assert "left out 1 row with no code" in said
    assert "full: left out 1 listed stay with no discharge summary: 114" in said
    assert "full: left out 1 listed stay with no code of the set: 113" in said
    assert "clean: the recipe leaves out 8 codes in fewer than 10 stays" in said
    assert len(everything(tmp_path)) == 12


def test_codes_that_icd_lacks_have_a_place_and_train(tmp_path, run):
    _, _, said = run(*mimic3(tmp_path, diagnoses=[(103, "NoDx")]), "--only", "full")
    assert "adds 3 codes that the built-in systems lack: 718.60, NOD.X, 36.01" in said
    full = tmp_path / "out/full"
    tree, icd = hicu.load_hierarchy(full / "hierarchy.tsv"), hicu.load_hierarchy("icd9cm")
    assert tree.path("038.9") == ("001-139", "030-041", "038")
    assert all((tree[c].title, tree.path(c)) == (icd[c].title, icd.path(c)) for c in ("001-139", "960.4", "96.04"))
    assert (tree["718.60"].title, tree.path("718.60")[-2:]) == ("Old protrusion", ("718", "718.6"))
    assert [is_procedure(tree, code) for code in ("36.01", "35-39", "96.04", "960.4")] == [True, True, True, False]
    assert tree.path("36.01") == ("35-39", "36-36", "36", "36.0")
    assert unresolved(hicu.read_corpus(full / "train.jsonl"), icd) == ["718.60", "36.01", "NOD.X"]
    data = full / "train.jsonl", "--dev", full / "dev.jsonl", "--hierarchy", full / "hierarchy.tsv"
    status, _, said = run("train", *data, "--model", "nb", "--out", tmp_path / "model")
    assert (status, "with 10 codes" in said, "assignable" in said) == (0, True, False)


def test_plain_lower_case_tables_give_the_same_files(tmp_path, run):
    run(*mimic3(tmp_path / "a"))
    command = mimic3(tmp_path / "b", spelt=str.lower, ending=".csv")
    (tmp_path / "b/splits/dev_full_hadm_ids.csv").write_bytes(b"\xef\xbb\xbfHADM_ID\r\n111.0\r\n\r\n")
    assert run(*command)[0] == 0
    assert everything(tmp_path / "a") == everything(tmp_path / "b")


def test_one_split_file_picks_its_set_and_raw_text_is_untouched(tmp_path, run):
    run(*mimic3(tmp_path), "--splits", tmp_path / "splits/dev_50_hadm_ids.csv", "--raw-text")
    assert [folder.name for folder in (tmp_path / "out").iterdir()] == ["top50"]
    assert hicu.read_corpus(tmp_path / "out/top50/train.jsonl")[0].text == REPORT + " Addendum 2"


def test_a_patient_on_both_sides_is_reported_and_the_split_is_kept(tmp_path, run):
    command = mimic3(tmp_path, [note(115, "Again", patient=1)], [(115, "4019")])
    (tmp_path / "splits/dev_full_hadm_ids.csv").write_text("111\n115\n")
    assert "put 1 patient in both train and dev" in run(*command, "--only", "full")[2]
    assert {stay: row["patient"] for stay, row in written(tmp_path, "full", "dev").items()} == {"115": "", "111": "11"}


def test_the_notes_are_never_all_in_memory(tmp_path, run):
    command = *mimic3(tmp_path, ending=".csv"), "--only", "top50", "--raw-text"
    run(*command)  # loads ICD
    stays = range(200, 400)
    mimic3(tmp_path, [note(s, "word " * 10_000) for s in stays], [(s, "4019") for s in stays], ending=".csv")
    (tmp_path / "splits/train_50_hadm_ids.csv").write_text("\n".join(map(str, stays)))
    tracemalloc.start()
    try:
        run(*command)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < (tmp_path / "out/top50/train.jsonl").stat().st_size / 4


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("mimiciii/1.4/NOTEEVENTS.csv.gz", None, "there is no NOTEEVENTS.csv"),
        ("mimiciii/1.4/NOTEEVENTS.csv.gz", gzip.compress(NOTEEVENTS.replace(" ", ",").encode()), "no discharge summ"),
        ("mimiciii/1.4/NOTEEVENTS.csv.gz", gzip.compress(b"subject_id,hadm_id,category,text\n")[:-9], "whole gzip"),
        ("mimiciii/1.4/DIAGNOSES_ICD.csv.gz", gzip.compress(b"hadm_id,icd9_code\n101,42\n"), "removed its zeros"),
        ("mimiciii/1.4/DIAGNOSES_ICD.csv.gz", gzip.compress(b"hadm_id,icd9_code\nx,042\n"), 'line 2, column "hadm_id"'),
        ("mimiciii/1.4/PROCEDURES_ICD.csv.gz", gzip.compress(b"hadm_id,icd9_code\n"), "has no rows"),
        ("splits/dev_50_hadm_ids.csv", b"", "the list is empty"),
        ("mimiciii/noteevents.csv", b"", "holds both"),
        ("splits/test_50_hadm_ids.csv", None, "needs all three lists"),
        ("splits/test_50_hadm_ids.csv", b"112\n101\n", "line 2: the stay 101 is in both train and test"),
        ("splits/test_50_hadm_ids.csv", b"<html>\n", "is not a hadm_id"),
        ("splits/mimiciii_clean_splits.feather", b"<html>\n", "not a Feather table"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named_and_nothing_is_written(tmp_path, run, file, content, message):
    command = mimic3(tmp_path)
    (tmp_path / file).unlink() if content is None else (tmp_path / file).write_bytes(content)
    status, _, said = run(*command)
    assert (status, message in said, everything(tmp_path)) == (2, True, {})


def test_mimic4_keeps_versions_apart_and_trains_cm_with_pcs(tmp_path, run, monkeypatch):
    few = [("0DTJ4ZZ", "Resection of Appendix"), ("B2011ZZ", "Radiography"), ("5A1D70Z", "Urinary Filtration")]
    monkeypatch.setattr(icd10pcs, "read_list", lambda path: [(*row, True) for row in few])
    monkeypatch.setitem(BUILT_IN, "icd10pcs", icd10pcs.built_in)  # the whole list takes seconds to load
    stays = range(201, 211)  # coded in both versions, as seven real stays are
    diagnoses = [("E030", 9), ("E030", 10), ("B20", 10), ("T814XXA", 10), ("I10  ", 10)]
    procedures = [("3961", 9), ("0DTJ4ZZ", 10), ("B2011ZZ", 10), ("5A1D00Z", 10)]
    for kind, codes in (("diagnoses", diagnoses), ("procedures", procedures)):
        rows = [(1, stay, 1, *code) for stay in stays for code in codes]
        table(tmp_path / f"iv/hosp/{kind}_icd.csv.gz", "subject_id hadm_id seq_num icd_code icd_version", rows)
        titles = [("5A1D00Z", 10, "Urinary filtration, single"), ("0DT", 10, "Gastrointestinal resection")]
        table(tmp_path / f"iv/hosp/d_icd_{kind}.csv.gz", "icd_code icd_version long_title", titles)
    notes = [(stay, f"Name: ___ Case{stay}") for stay in (*stays, 201)] + [(202, "More"), (203, "")]
    header = "note_id subject_id hadm_id note_type note_seq charttime storetime text"
    table(tmp_path / "notes/note/discharge.csv.gz", header, [("n", s - 200, s, "DS", 1, "", "", t) for s, t in notes])
    for version in (9, 10):
        feather(tmp_path / f"splits/mimiciv_icd{version}_split.feather", train=stays[:8], val=[209], test=[210])
    command = "import", "mimic4", tmp_path / "iv", "--splits", tmp_path / "splits", "--out", tmp_path / "out"
    assert "give its folder with --notes" in run(*command)[2]
    assert run(*command, "--notes", tmp_path / "notes")[0] == 0
    assert written(tmp_path, "icd9", "dev")["209"]["codes"] == ["E030", "39.61"]
    corpus = hicu.read_corpus(tmp_path / "out/icd10/train.jsonl")
    assert corpus.texts[:3] == ["name case201", "name case202 more", "name case203"]
    assert corpus[0].codes == ("E03.0", "icd10cm:B20", "T81.4XXA", "I10", "0DTJ4ZZ", "B2011ZZ", "5A1D00Z")
    assert unresolved(corpus, hicu.load_hierarchy("icd10cm", "icd10pcs")) == ["T81.4XXA", "5A1D00Z"]
    tree = hicu.load_hierarchy(tmp_path / "out/icd10/hierarchy.tsv")
    assert tree.path("icd10cm:B20") == ("A00-B99", "B20-B20")
    assert tree.path("T81.4XXA") == ("S00-T88", "T80-T88", "T81", "T81.4")
    assert (tree.path("5A1D00Z")[:3], tree["5A1D00Z"].title) == (("5", "5A", "5A1"), "Urinary filtration, single")
    assert tree["0DT"].title == "Gastrointestinal resection"
    assert len(hicu.train(corpus, tree, model="nb").suggest(["name case201"])) == 1


@needs_data
def test_the_published_lists_have_the_published_sizes_and_keep_the_demos_patients_apart():
    listed = read_splits(SHARED / "data/mimic-splits", MIMIC3 + MIMIC4)
    assert len(listed) == 5
    for recipe, splits in listed.items():
        sizes = [list(splits.values()).count(split) for split in SPLITS]
        sizes[0] -= 4 * (recipe.name == "full")  # these have no code
        assert tuple(sizes) == recipe.published[:3]
        demo = "mimic-iii-demo/DIAGNOSES_ICD.csv" if recipe in MIMIC3 else "mimic-iv-demo/hosp/admissions.csv.gz"
        with (gzip.open if demo.endswith(".gz") else open)(SHARED / "data" / demo, "rt") as file:
            sides = {(r["subject_id"], splits[s]) for r in csv.DictReader(file) if (s := int(r["hadm_id"])) in splits}
        assert len(sides) == len(dict(sides)) > 0
    assert listed[MIMIC3[1]].items() <= listed[MIMIC3[0]].items()


@needs_data
def test_no_code_of_the_real_demo_is_lost(tmp_path, run):
    demo = shutil.copytree(SHARED / "data/mimic-iii-demo", tmp_path / "demo", copy_function=shutil.copyfile)
    demo.chmod(0o755)
    pairs = set()
    for kind in ("DIAGNOSES", "PROCEDURES"):
        with (demo / f"{kind}_ICD.csv").open() as file:
            pairs |= {(int(row["hadm_id"]), kind, row["icd9_code"]) for row in csv.DictReader(file)}
    stays = random.Random(0).sample(sorted({stay for stay, _, _ in pairs}), 129)
    table(demo / "NOTEEVENTS.csv", NOTEEVENTS, [note(stay, "Synthetic") for stay in stays])
    feather(demo / "mimiciii_full_splits.feather", train=stays[:100], val=stays[100:110], test=stays[110:])
    _, printed, _ = run("import", "mimic3", demo, "--splits", demo, "--out", tmp_path / "out")
    assert re.search(rf"codes +{581 + 164} ", printed)
    corpus = hicu.read_corpus(*tmp_path.glob("out/full/*.jsonl"))
    assert corpus.code_counts().total() == len(pairs)
    assert not unresolved(corpus, hicu.load_hierarchy(tmp_path / "out/full/hierarchy.tsv"))
