import importlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import SHARED, needs_data

import hicu
from hicu.corpus.labels import respelt, unresolved

PUBTATOR = """\
11|t|Aspirin and asthma.
11|a|Renal and liver failure, odd pain.
11\t0\t7\tAspirin\tChemical\tD001241
11\t12\t18\tasthma\tDisease\tD001249
11\t20\t43\tRenal and liver failure\tDisease\tD051437|D017093\tRenal failure|liver failure
11\t45\t53\todd pain\tDisease\t-1
11\tCID\tD001241\tD001249

"""


def test_pubtator_gives_mentions_or_documents_and_says_what_it_left_out(tmp_path, run):
    (tmp_path / "my_train.txt").write_bytes(PUBTATOR.replace("\n", "\r\n").encode())
    (tmp_path / "latest.txt").write_text(PUBTATOR)
    status, _, said = run("import", "pubtator", tmp_path, "--out", tmp_path / "a")
    assert "left out latest.txt" in said
    assert status == 0
    assert "1 mention of type Chemical, 1 mention with no code" in said
    mentions = [(d.id, d.text, d.codes) for d in hicu.read_corpus(tmp_path / "a/train.jsonl")]
    assert mentions == [
        ("11-12-18", "asthma", ("D001249",)),
        ("11-20-43", "Renal and liver failure", ("D051437", "D017093")),
    ]
    run("import", "pubtator", tmp_path / "my_train.txt", "--out", tmp_path / "b", "--unit", "documents")
    (whole,) = hicu.read_corpus(tmp_path / "b/train.jsonl")
    assert [whole.text[start:end] for _, start, end in whole.spans[:2]] == ["asthma", "Renal and liver failure"]


def test_pubtator_can_write_out_the_abbreviations_that_an_abstract_defines(tmp_path, run):
    (tmp_path / "a.txt").write_text("1|t|Atrial fibrillation (AF).\n1|a|New AF.\n1\t26\t32\tNew AF\tDisease\tD001281\n")
    run("import", "pubtator", tmp_path / "a.txt", "--out", tmp_path, "--expand-abbreviations")
    assert hicu.read_corpus(tmp_path / "corpus.jsonl").texts == ["New Atrial fibrillation"]


def test_tac_gives_phrases_and_the_terms_in_use(tmp_path, run):
    (tmp_path / "gold_xml").mkdir()
    (tmp_path / "gold_xml/DRUG.xml").write_text(
        '<Label><Reaction id="R1" str="sore widget"><Normalization meddra_pt="Widget pain" meddra_pt_id="90000001"/>'
        '</Reaction><Reaction id="R2" str="odd"><Normalization flag="unmapped"/></Reaction></Label>'
    )
    assert "Left out 1 reaction" in run("import", "tac2017", tmp_path, "--out", tmp_path / "out")[2]
    assert list(hicu.read_corpus(tmp_path / "out/test.jsonl")) == [
        hicu.Document("DRUG-R1", "sore widget", ["90000001"])
    ]
    assert hicu.load_hierarchy(tmp_path / "out/hierarchy.tsv")["90000001"].title == "Widget pain"


def test_codiesp_reads_a_zip_and_keeps_offsets(tmp_path, run):
    for split in ("train", "dev", "test"):
        folder = tmp_path / "v4" / split
        (folder / "text_files").mkdir(parents=True)
        (folder / "text_files/c1.txt").write_bytes("Varón.\r\nTos muy seca.".encode())
        (folder / f"{split}D.tsv").write_text("c1\tr05\n")
        (folder / f"{split}X.tsv").write_text("c1\tDIAGNOSTICO\tr05\tTos seca\t8 11;16 20\n")
    archive = shutil.make_archive(tmp_path / "download", "zip", tmp_path / "v4")
    assert run("import", "codiesp", archive, "--out", tmp_path / "out")[0] == 0
    (case,) = hicu.read_corpus(tmp_path / "out/dev.jsonl")
    assert [(code, case.text[start:end]) for code, start, end in case.spans] == [("R05", "Tos muy seca")]


@pytest.mark.parametrize("kind", ["codiesp", "tac2017", "pubtator"])
def test_the_wrong_file_is_refused(tmp_path, run, kind):
    (tmp_path / "wrong.txt").write_text("not a corpus")
    status, _, said = run("import", kind, tmp_path / "wrong.txt", "--out", tmp_path / "out")
    assert (status, "wrong.txt" in said, (tmp_path / "out").exists()) == (2, True, False)


@needs_data
@pytest.mark.parametrize("name", ["codiesp-es", "codiesp-en", "medline", "medline-disease", "tac", "tac-soc", "bc5cdr"])
def test_the_benchmarks_reach_the_reference_splits_from_the_public_files(tmp_path, monkeypatch, name):
    subprocess.run([sys.executable, SHARED / "prepare.py", tmp_path, name], check=True)
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    importlib.import_module("corpora").write(SHARED / "data", name, tmp_path / "ours")
    folders = (tmp_path / "ours", tmp_path / name)
    trees = [hicu.load_hierarchy("icd10cm" if "codiesp" in name else folder / "hierarchy.tsv") for folder in folders]
    assert trees[0].systems[0].nodes == trees[1].systems[0].nodes
    for split in ("train", "dev", "test"):
        ours, reference = (respelt(hicu.read_corpus(folder / f"{split}.jsonl"), trees[0]) for folder in folders)
        assert [(d.id, d.text, d.codes) for d in ours] == [(d.id, d.text, d.codes) for d in reference]
        assert split == "test" or [d.spans for d in ours] == [d.spans for d in reference]
        assert unresolved(ours, trees[0]) == []
