import csv
import json
from dataclasses import fields
from pathlib import Path

import duckdb
import pyarrow
import pyarrow.parquet
import pytest
from fhir.resources.R4B.condition import Condition
from helpers import notes, write_corpus, write_meddra, write_table
from typed_tables import without_nulls

import hicu
from hicu.hierarchy.system import CodeSystem, Node
from hicu.tasks.predict.formats.nested import line_columns

RELEASED_COLUMNS = (
    "id,status,model,codes,titles,code_scores,evidence,suggestions,scores,error,backed_off,tiers,picked_by,pt,soc"
)
ODD_ROWS = [{"id": "empty", "text": ""}, {"id": "bad", "text": []}, {"id": "half", "text": "Has asthma \ud83d."}]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch, trained):
    monkeypatch.chdir(tmp_path)
    trained("svc").save("model")
    with write_corpus(Path("notes.jsonl"), notes(20, seed=2)).open("a") as file:
        file.writelines(json.dumps(row | {"patient": "p"}) + "\n" for row in ODD_ROWS)


def lines(output):
    return [json.loads(line) for line in output.splitlines()]


def read_by_duckdb(name):
    table = duckdb.sql(f"select * from '{name}'")
    return [dict(zip(table.columns, row, strict=True)) for row in table.fetchall()]


@pytest.mark.parametrize("name", ["o.xlsm", "o.XLS", "o.zip", "o.csv.gz", "o.docx", "o.feather", "o.sas7bdat", "o.xpt"])
def test_the_extension_of_another_format_is_refused(run, name):
    assert (run("predict", "model", "notes.jsonl", "--out", name)[0], list(Path().glob("o.*"))) == (2, [])


@pytest.mark.parametrize("name", ["o.json", "o.txt", "o.ndjson", "o"])
def test_a_plain_name_gets_json_lines(run, name):
    run("predict", "model", "notes.jsonl", "--out", name)
    assert Path(name).read_text() == run("predict", "model", "notes.jsonl")[1]


@pytest.mark.parametrize("options", [["nested"], ["nested", "--out", "o.csv"], ["fhir", "--out", "o.parquet"]])
def test_a_format_that_does_not_fit_its_file_is_refused(run, options):
    status, output, said = run("predict", "model", "notes.jsonl", "--format", *options)
    assert (status, output, f"--format {options[0]}" in said) == (2, "", True)


def test_a_table_keeps_the_released_columns_in_their_places(run):
    output = run("predict", "model", "notes.jsonl", "--format", "table", "--carry", "patient")[1]
    assert output.splitlines()[0] == f"{RELEASED_COLUMNS},patient,flags,auto,code_systems,reasons"


def test_a_carried_column_keeps_a_name_that_predictions_now_have(run):
    write_table(Path("n.csv"), [("text", "flags", "Auto", "score"), ("Has asthma.", "mine", "too", "3")])
    command = ("predict", "model", "n.csv", "--carry", "flags", "--carry", "Auto", "--carry", "score")
    (line,) = lines(run(*command)[1])
    assert (line["flags"], line["Auto"], line["hicu_flags"]) == ("mine", "too", [])
    for name in ("table", "nested", "long"):
        run(*command, "--format", name, "--out", "o.parquet")
        (row,) = read_by_duckdb("o.parquet")
        assert (row["flags"], row["Auto"], "hicu_auto" in row) == ("mine", "too", True)
    assert (row["note_score"], row["score"]) == ("3", line["suggestions"][0]["score"])


@pytest.mark.parametrize("model", ["model", "meddra"])
def test_nested_parquet_read_by_duckdb_equals_the_json_lines(run, model):
    options = ["--min-confidence", "0.99", "--min-confidence", "0.3", "--ancestors"]
    if model == "meddra":
        run("train", "--hierarchy", write_meddra(Path("dictionary")), "--out", model)
        write_corpus(Path("notes.jsonl"), [hicu.Document("a", "Sore widget", patient="p")])
        options = []
    command = ("predict", model, "notes.jsonl", "--carry", "patient", *options)
    run(*command, "--format", "nested", "--out", "o.parquet")
    assert without_nulls(read_by_duckdb("o.parquet")) == without_nulls(lines(run(*command)[1]))


def test_nested_has_every_field_of_a_prediction():
    columns = {column.name: column.kind for column in line_columns()}
    assert columns.keys() == {field.name for field in fields(hicu.Prediction)}
    stored = {field.name for field in columns["suggestions"].value_type}
    assert stored == {field.name for field in fields(hicu.Suggestion)} - {"groups"} | {"pt", "soc"}


def test_nested_keeps_the_types_of_carried_parquet_columns_and_can_be_evaluated(run):
    table = pyarrow.table({"id": ["a"], "text": ["Has asthma."], "stay": [7], "weight": [70.0], "code": [["L1"]]})
    pyarrow.parquet.write_table(table, "n.parquet")
    carry = ("--carry", "stay", "--carry", "weight", "--carry", "code")
    run("predict", "model", "n.parquet", "--format", "nested", "--out", "o.parquet", *carry)
    names = ["stay", "weight", "code"]
    assert pyarrow.parquet.read_table("o.parquet", columns=names).equals(table.select(names))
    assert json.loads(run("evaluate", "o.parquet", "n.parquet", "--json")[1])["micro_f1"] == 1


def test_long_has_a_row_for_each_note_and_code_and_one_for_a_note_with_none(run):
    predicted = lines(run("predict", "model", "notes.jsonl")[1])
    run("predict", "model", "notes.jsonl", "--format", "long", "--out", "o.parquet")
    rows = read_by_duckdb("o.parquet")
    assert [(row["id"], row["code"]) for row in rows] == [
        (line["id"], code) for line in predicted for code in line["codes"] or [None]
    ]
    texts = {note.id: note.text for note in notes(20, seed=2)}
    scores = {(line["id"], each["code"]): each["score"] for line in predicted for each in line["suggestions"]}
    for row in rows[:-3]:
        assert row["evidence"] == texts[row["id"]][row["start"] : row["end"]] != ""
        assert row["score"] == scores[row["id"], row["code"]]
    as_csv = list(csv.DictReader(run("predict", "model", "notes.jsonl", "--format", "long")[1].splitlines()))
    assert as_csv == [{name: "" if cell is None else str(cell) for name, cell in row.items()} for row in rows]


@pytest.fixture
def icd9():
    codes = [Node("428.0", "Heart failure"), Node("493.90", "Asthma"), Node("37.22", "Cardiac catheterization")]
    hicu.train(None, hicu.Hierarchy([CodeSystem("icd9cm", "version 32", codes)])).save("icd9")
    return "icd9"


def test_fhir_is_a_valid_unconfirmed_condition_for_each_diagnosis(run, icd9):
    rows = [
        {"id": "a", "text": "Heart failure. Cardiac catheterization.", "patient": "p1", "encounter": "e1"},
        {"id": "b", "text": "Asthma", "patient": "MRN 12_3"},
        {"id": "c", "text": "Asthma"},
        {"id": "d", "text": ["SECRET"], "patient": "p1"},
    ]
    Path("n.jsonl").write_text("\n".join(map(json.dumps, rows)))
    status, output, said = run("predict", icd9, "n.jsonl", "--format", "fhir")
    failure, named, unnamed = (Condition.model_validate_json(line) for line in output.splitlines())
    (coding,) = failure.code.coding
    assert (coding.system, coding.version, coding.code) == ("http://hl7.org/fhir/sid/icd-9-cm", "2015", "428.0")
    assert (failure.subject.reference, failure.encounter.reference) == ("Patient/p1", "Encounter/e1")
    assert (failure.evidence[0].code[0].text, failure.evidence[0].detail[0].identifier.value) == ("Heart failure", "a")
    assert failure.verificationStatus.coding[0].code == "unconfirmed"
    assert (named.subject.identifier.value, named.encounter) == ("MRN 12_3", None)
    assert unnamed.subject.extension[0].valueCode == "unknown"
    assert len({failure.id, named.id, unnamed.id}) == 3
    assert all(part in said for part in ("1 procedure code", "1 note had no patient", "Not coded: n.jsonl, line 4"))
    assert (status, "SECRET" in said) == (0, False)


def test_fhir_needs_a_column_of_patients(run, icd9):
    write_table(Path("n.csv"), [("text", "mrn"), ("Asthma", "007")])
    status, output, said = run("predict", icd9, "n.csv", "--format", "fhir")
    assert (status, output, "--patient-column" in said) == (2, "", True)
    (condition,) = lines(run("predict", icd9, "n.csv", "--format", "fhir", "--patient-column", "mrn")[1])
    assert condition["subject"] == {"reference": "Patient/007"}


def test_a_note_dated_outside_the_release_gets_one_warning(run, icd9):
    write_table(Path("n.csv"), [("text", "date"), ("Asthma", "2015-03-01")])
    assert "Warning" not in run("predict", icd9, "n.csv")[2]
    write_table(Path("n.csv"), [("text", "date"), ("Asthma", "2011-03-01"), ("Asthma", "2012-03-01")])
    assert run("predict", icd9, "n.csv")[2].count("is the release for") == 1


@pytest.mark.parametrize("kind", ["float", "double"])
def test_nested_carries_large_whole_floats(run, kind):
    values = pyarrow.array([2.0**25, 2.0**70, 1.5, None], kind)
    pyarrow.parquet.write_table(pyarrow.table({"text": ["Has asthma."] * 4, "cost": values}), "n.parquet")
    run("predict", "model", "n.parquet", "--carry", "cost", "--format", "nested", "--out", "o.parquet")
    assert pyarrow.parquet.read_table("o.parquet")["cost"].combine_chunks() == values


@pytest.mark.parametrize("options", [["--out", "o.csv"], ["--format", "long"], ["--format", "fhir"]])
def test_scores_of_ancestors_are_refused_where_they_would_be_dropped(run, options):
    status, output, said = run("predict", "model", "notes.jsonl", "--ancestors", *options)
    assert (status, output, "--format nested" in said) == (2, "", True)
