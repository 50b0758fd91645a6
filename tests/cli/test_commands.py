import csv
import json
import subprocess
import sys

import openpyxl
import pytest
from helpers import TREE, confusable_phrases, notes, write_corpus, write_table, write_tree

import hicu
from hicu.cli import demo
from hicu.corpus.documents import LONGEST_NOTE


@pytest.fixture
def here(tmp_path, monkeypatch, trained):
    monkeypatch.chdir(tmp_path)
    write_corpus(tmp_path / "train.jsonl", notes(80))
    write_corpus(tmp_path / "test.jsonl", notes(17, seed=2))
    write_tree(tmp_path / "tree.tsv")
    trained("svc").save("model")
    return tmp_path


TRAIN = ("train", "train.jsonl", "--hierarchy", "tree.tsv", "--out", "model", "--model", "svc")


def lines(output):
    return [json.loads(line) for line in output.splitlines()]


def test_train_predict_and_evaluate(here, run):
    (here / "settings.toml").write_text("svc_cost = 2\nholdout_share = 0.5")
    assert run(*TRAIN, "--config", "settings.toml", "--set", "holdout_share=0.25")[:2] == (0, "")
    stored = json.loads((here / "model/model.json").read_text())["settings"]
    assert (stored["svc_cost"], stored["holdout_share"]) == (2, 0.25)
    status, output, said = run("predict", "model", "test.jsonl")
    assert (status, [line["id"] for line in lines(output)]) == (0, [f"n2-{at}" for at in range(17)])
    assert list(lines(output)[0]) == ["id", "status", "model", "codes", "suggestions", "code_systems", "flags"]
    assert list(lines(output)[0]["suggestions"][0]) == [
        "code",
        "title",
        "path",
        "score",
        "assignable",
        "backed_off",
        "evidence",
        "reasons",
        "system",
    ]
    assert "17 notes: 17 coded" in said
    assert json.loads(run("evaluate", "model", "test.jsonl", "--json")[1])["micro_f1"] > 0.9
    assert "Macro-F1, as in CAML" in run("evaluate", "model", "test.jsonl")[1]


@pytest.mark.parametrize("kind", ["jsonl", "csv", "tsv", "parquet", "xlsx"])
def test_a_predictions_file_of_any_format_scores_as_its_model_does(here, run, kind):
    write_corpus(here / "hard.jsonl", hicu.Corpus([*notes(17, seed=2), *confusable_phrases(20)]))
    run("predict", "model", "hard.jsonl", "--out", f"p.{kind}")
    direct = json.loads(run("evaluate", "model", "hard.jsonl", "--json")[1])
    from_file = json.loads(run("evaluate", f"p.{kind}", "hard.jsonl", "--json", "--hierarchy", "tree.tsv")[1])
    for name in ("micro_f1", "macro_f1", "map", "macro_auc", "p_at_5", "hierarchical_f1"):
        assert from_file[name] == pytest.approx(direct[name], abs=1e-3)
    assert direct["micro_f1"] < 1


def test_one_bad_note_gets_an_error_line_and_the_run_goes_on(here, run):
    rows = [
        '{"id": "a", "text": "Has asthma."}',
        '{"id": "b", "text": "SECRET',
        '{"id": "c", "text": ["SECRET"]}',
        '{"id": "d", "text": ""}',
    ]
    (here / "notes.jsonl").write_text("\n".join(rows))
    status, output, said = run("predict", "model", "notes.jsonl")
    assert (status, [line["status"] for line in lines(output)]) == (0, ["coded", "error", "error", "abstained"])
    assert lines(output)[2]["id"] == "c"
    assert "2 errors" in said
    assert "SECRET" not in output + said


def test_a_broken_csv_row_does_not_stop_the_rest(here, run):
    (here / "notes.csv").write_text('id,text\na,"Bad" cough\nb,Has asthma.\n')
    assert [line["status"] for line in lines(run("predict", "model", "notes.csv")[1])] == ["error", "coded"]


def test_predictions_match_gold_with_no_ids_and_loose_spellings(here, run):
    write_table(here / "notes.csv", [("text", "codes"), ("Has systolic failure. Has sepsis. Seen today.", "h11, s")])
    run("predict", "model", here / "notes.csv", "--out", "p.jsonl")
    assert json.loads(run("evaluate", "p.jsonl", "notes.csv", "--json")[1])["micro_f1"] == 1


def test_a_folder_of_notes(here, run):
    (here / "notes").mkdir()
    (here / "notes/b.TXT").write_bytes(b"Seen.\r\nHas sepsis.")
    (here / "notes/a.txt").write_bytes(b"caf\xe9")
    (here / "notes/c.docx").write_bytes(b"")
    _, output, said = run("predict", "model", "notes")
    first, second = lines(output)
    assert (first["id"], first["status"], second["codes"]) == ("a", "error", ["S"])
    assert second["suggestions"][0]["evidence"][0]["end"] == 17
    assert "c.docx" in said


def test_every_command_reads_an_export_as_it_reads_the_plain_corpus(here, run):
    for name in ("train", "test"):
        corpus = hicu.read_corpus(f"{name}.jsonl")
        pieces = [(d.id, d.patient, at, d.text[at * 90 :][:90]) for at in (2, 0, 1) for d in corpus]
        write_table(here / f"{name}.csv", [("Stay", "Patient", "Line", "Text"), *pieces])
        write_table(here / f"{name}-dx.csv", [("stay", "dx1", "dx2", "dx3"), *((d.id, *d.codes) for d in corpus)])
    joining = ("--id-column", "stay", "--join", "pieces", "--order-column", "line")
    coding = (*joining, "--codes-table", "train-dx.csv", "--codes-table", "test-dx.csv", "--codes-column", "dx#")
    for command in (
        "train train.{} --dev test.{} --hierarchy tree.tsv --out model --model svc",
        "inspect train.{} --hierarchy tree.tsv --json",
        "collapse train.{} --hierarchy tree.tsv --out cut.tsv --level 1 --folds 1",
        "evaluate model test.{} --json",
        "predict model test.{} --carry patient",
    ):
        plain = run(*command.replace("{}", "jsonl").split())[:2]
        export = run(*command.replace("{}", "csv").split(), *(joining if "predict" in command else coding))[:2]
        assert (plain[0], export) == (0, plain)


def test_a_note_past_the_limit_gets_an_error_line_and_the_run_goes_on(here, run, trained):
    texts = ["x" * (LONGEST_NOTE + 1), "Has asthma."]
    write_table(here / "notes.csv", [("id", "text"), *zip("ab", texts, strict=True)])
    long, short = lines(run("predict", "model", "notes.csv")[1])
    assert (long["id"], long["status"], short["codes"]) == ("a", "error", ["L1"])
    assert "line 2: the note has over 5,000,000 characters" in long["error"]
    assert [prediction.status for prediction in trained("svc").suggest(texts)] == ["error", "coded"]


def test_predict_warns_of_repeated_ids_or_joins_them(here, run):
    rows = [("a", "Has asthma.", "east"), ("b", "Has angina.", "east"), ("a", "Has sepsis.", "west")]
    write_table(here / "notes.csv", [("id", "text", "ward"), *rows])
    _, output, said = run("predict", "model", "notes.csv")
    assert len(lines(output)) == 3
    assert "1 note with the id of an earlier one, such as notes 1 and 3" in said
    _, output, said = run("predict", "model", "notes.csv", "--join", "notes", "--carry", "ward")
    found = [(line["id"], sorted(line["codes"]), line["ward"]) for line in lines(output)]
    assert (found, "Warning" in said) == ([("a", ["L1", "S"], "east|west"), ("b", ["H2"], "east")], False)


def test_codes_and_cells_that_look_like_formulas_or_markup_are_text_in_a_workbook(here, run):
    cells = ["0389", "1E10", "=1+1", "+1", "-1", "@A1", "{=1}", "<r><t>a</t></r>", "<r>&</r>"]
    write_table(here / "tree.csv", [("code", "parent", "title"), ("0389", "", "Sepsis"), ("93.90", "", "Asthma")])
    write_table(here / "notes.csv", [("id", "text"), *((cell, "Has sepsis.") for cell in cells)])
    run("train", "--hierarchy", "tree.csv", "--out", "terms")
    run("predict", "terms", "notes.csv", "--out", "p.xlsx")
    rows = list(openpyxl.load_workbook(here / "p.xlsx").active.iter_rows(min_row=2))
    assert [(row[0].value, row[3].value) for row in rows] == [(cell, "0389") for cell in cells]
    assert {(cell.data_type, cell.number_format) for row in rows for cell in (row[0], row[3])} == {("s", "@")}


def test_carried_cells_stay_text_in_a_spreadsheet(here, run):
    write_table(here / "notes.csv", [("id", "text", "Ward"), ("007", "Has asthma.", "=1+1")])
    for kind in ("csv", "xlsx"):
        run("predict", "model", "notes.csv", "--carry", "ward", "--out", f"p.{kind}")
    (row,) = csv.DictReader((here / "p.csv").read_text().splitlines())
    assert (row["id"], row["codes"], row["ward"]) == ("007", "L1", "'=1+1")
    cells = dict(zip(row, openpyxl.load_workbook(here / "p.xlsx").active[2], strict=True))
    assert [(cell.value, cell.data_type) for cell in (cells["id"], cells["ward"])] == [("007", "s"), ("=1+1", "s")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((*TRAIN, "--set", "epoch=3"), 'Did you mean "epochs"'),
        ((*TRAIN, "--set", "loss=mse"), "loss=mse is not allowed"),
        ((*TRAIN, "--set", "epochs"), "KEY=VALUE"),
        ((*TRAIN, "--model", "svm"), 'no model "svm"'),
        ((*TRAIN, "--dev", "train.jsonl"), "80 patients in both"),
        ((*TRAIN, "--codes-column", "dx"), 'no column named "dx"'),
        ((*TRAIN, "--codes-column", "patient"), "80 unknown codes in 80 rows"),
        ((*TRAIN, "--hierarchy", "icd11"), "built-in hierarchies are"),
        ((*TRAIN, "--config", "tree.tsv"), "tree.tsv"),
        ((*TRAIN, "--out", "tree.tsv"), "this is a file"),
        ((*TRAIN, "--seed", "-1"), "seed"),
        ((*TRAIN, "train.jsonl"), "is repeated"),
        (("predict", "model"), "either"),
        (("predict", "nowhere", "--text", "x"), "no such model folder"),
        (("predict", "model", "missing.csv", "--out", "train.jsonl"), "no such file"),
        (("predict", "model", "test.jsonl", "--text-column", "note", "--out", "train.jsonl"), "No note could be read"),
        (("predict", "model", "train.jsonl", "--out", "train.jsonl"), "would replace the notes"),
        (("predict", "model", "train.jsonl", "--out", "model/model.json"), "a file of the model"),
        (("evaluate", "test.jsonl", "train.jsonl"), "no line for 80 ids"),
        (("collapse", "train.jsonl", "--hierarchy", "tree.tsv", "--out", "tree.tsv"), "would replace"),
        (("codes", "tree.tsv", "zebra"), "No title has those words"),
    ],
)
def test_bad_input_exits_with_2_and_one_message_and_changes_no_file(here, run, arguments, message):
    before = {file: file.read_bytes() for file in here.rglob("*.*")}
    status, output, said = run(*arguments)
    assert (status, output, said.count("Error:")) == (2, "", 1)
    assert message in said
    assert {file: file.read_bytes() for file in here.rglob("*.*")} == before


def test_codes_shows_a_code_with_its_path_and_children_or_searches(run):
    shown = run("codes", "icd10cm", "i502")[1]
    assert all(part in shown for part in ("Systolic (congestive) heart failure", "I30-I5A", "I50.23", "not assignable"))
    assert run("codes", "icd10cm", "failure", "systol", "acute")[1].splitlines()[1].split()[0] == "I50.21"


def test_inspect_counts_what_is_there(here, run):
    rows = [("text", "codes"), *[("Asthma", "L1")] * 5, ("asthma ", "L2"), ("one two three", "H1;h11;Z9"), ("x", "")]
    command = ("inspect", write_table(here / "c.csv", rows), "--hierarchy", "tree.tsv")
    facts = json.loads(run(*command, "--json")[1])
    expected = {"texts": 8, "codes": 4, "codes_under_5_examples": 3, "inner_node_labels": 1, "duplicate_texts": 5}
    assert facts | expected | {"texts_coded_in_several_ways": 1, "texts_with_no_code": 1} == facts
    assert [(level["codes"], level["examples"]) for level in facts["levels"]] == [(2, 7), (3, 7), (4, 8)]
    assert facts["unknown_codes"] == [{"code": "Z9", "rows": 1, "first": f"{here / 'c.csv'}, line 8"}]
    assert facts["words"]["max"] == 3
    assert "3 of 4 codes have under 5 examples" in run(*command)[1]


def test_collapse_prints_the_frontier_and_writes_a_surface_that_trains(here, run):
    write_corpus(here / "train.jsonl", confusable_phrases(200))
    status, output, _ = run(
        "collapse", "train.jsonl", "--hierarchy", "tree.tsv", "--out", "cut.tsv", "--min-score", "0.99"
    )
    assert status == 0
    assert all(part in output for part in ("The frontier", "Leaf coverage", "Lung diseases"))
    assert (here / "cut.tsv").read_text().splitlines()[1].startswith("H1\tself\tCardiomyopathy\t1\t")
    assert run(*TRAIN, "--surface", "cut.tsv")[0] == 0
    assert "Scores on the original codes" in run("evaluate", "model", "train.jsonl")[1]


def test_the_demo_says_its_notes_are_synthetic_and_shows_evidence(tmp_path, run, monkeypatch):
    monkeypatch.setattr(demo, "_TRAINING_NOTES", 120)
    monkeypatch.setattr(demo, "_TEST_NOTES", 10)
    monkeypatch.setattr("hicu.scorers.network.loop._LEAST_STEPS", 4)
    status, output, _ = run("demo", "--out", tmp_path)
    assert (status, "synthetic" in output, "Evidence" in output) == (0, True, True)
    assert "I10" in lines(run("predict", tmp_path / "model", "--text", "Known essential hypertension.")[1])[0]["codes"]


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], ["torch", "sklearn", "scipy"]),
        (list(TRAIN), ["torch"]),
        (["predict", "model", "test.jsonl"], ["torch", "sklearn"]),
    ],
)
def test_help_and_linear_models_do_not_import_what_they_do_not_need(here, arguments, unwanted):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "hicu", *arguments], capture_output=True, text=True, check=True
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert imported.isdisjoint(unwanted)


def test_arguments_in_the_wrong_place_get_a_remedy_that_quotes_no_note(here, run):
    assert "Name it first" in run("evaluate", "test.jsonl", "model")[2]
    status, _, said = run("predict", "model", "SECRET has chest pain. " * 40)
    assert (status, "--text" in said, "SECRET" in said) == (2, True, False)


def test_a_best_code_that_is_unlikely_is_given_with_a_warning_and_its_score(here, run):
    hicu.train(confusable_phrases(200), TREE).save("phrases")
    write_table(here / "new.csv", [("id", "text"), ("a", "sepsis"), ("b", "zebra crossing")])
    assert "1 answer scored under 0.1" in run("predict", "phrases", "new.csv", "--out", "out.csv")[2]
    sure, unsure = (float(row["code_scores"]) for row in csv.DictReader((here / "out.csv").read_text().splitlines()))
    assert sure > 0.5 > 0.1 > unsure
    assert "Warning" not in run("predict", "phrases", "new.csv", "--min-confidence", "0.5")[2]
