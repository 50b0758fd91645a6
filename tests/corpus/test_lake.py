import base64
import gzip
import json
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as arrow
import pyarrow.parquet as parquet
import pytest
from fhir.resources.R4B.condition import Condition
from fhir.resources.R4B.documentreference import DocumentReference

from hicu import HicuError, read_corpus
from hicu.corpus.lake import NoteFiles
from hicu.corpus.layout import Layout
from hicu.corpus.notes import read_notes


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def lake():
    rows = "('a', 'Asthma', 'L1', '007'), ('b', 'Sepsis', 'S', 'A/B ='), ('a', 'Angina', 'H2', NULL)"
    table = f"select *, 'inpatient' as setting from (values {rows}) t(id, text, code, site)"
    duckdb.sql(f"copy ({table}) to 'lake' (format parquet, partition_by (site, setting))")
    Path("lake/_SUCCESS").touch()
    Path("lake/_temporary").mkdir()
    Path("lake/_temporary/part.parquet").write_text("unfinished")


def read(*paths, **layout):
    return list(read_notes(NoteFiles.find(*map(Path, paths)), Layout(**layout)))


@pytest.mark.parametrize("paths", [["lake"], ["lake/**/*.parquet"], ["lake/site=*"], ["lake/site=007", "lake/*"]])
def test_a_folder_or_glob_of_parquet_carries_its_partitions(lake, paths):
    found = [(note.id, note.text, note.carried["site"], note.encounter.setting) for note in read(*paths)]
    assert found == [
        ("a", "Asthma", "007", "inpatient"),
        ("b", "Sepsis", "A/B =", "inpatient"),
        ("a", "Angina", None, "inpatient"),
    ]


def test_rows_are_joined_across_files_and_a_lake_is_a_corpus(lake):
    assert [note.text for note in read("lake", join="notes")] == ["Asthma\n\nAngina", "Sepsis"]
    assert [document.codes for document in read_corpus("lake", join="notes")] == [("L1", "H2"), ("S",)]


def test_one_file_named_alone_gains_no_columns(lake):
    assert read(next(Path("lake/site=007").rglob("*.parquet")))[0].carried == {}


def test_what_would_be_read_wrongly_is_refused_or_named(lake, caplog):
    with pytest.raises(HicuError, match="no file matches"):
        read("lake/*.csv")
    Path("lake/more.csv").touch()
    read("lake")
    assert "left out 1 file other than Parquet: more.csv" in caplog.text
    Path("lake/_delta_log").mkdir()
    for path in ("lake", "lake/**/*.parquet"):
        with pytest.raises(HicuError, match="Delta Lake"):
            read(path)


def test_the_command_carries_partitions_and_does_not_write_over_the_lake(lake, run, trained):
    trained("svc").save("model")
    files = sorted(Path("lake").glob("site=*/*/*.parquet"))
    lines = map(json.loads, run("predict", "model", *files)[1].splitlines())
    assert [line["site"] for line in lines] == ["007", "A/B =", None]
    assert "would replace the notes" in run("predict", "model", "lake", "--out", files[1])[2]


def test_a_damaged_file_or_a_remote_lake_is_refused_before_any_note_is_read(lake):
    Path("lake/site=z").mkdir()
    Path("lake/site=z/last.parquet").touch()
    with pytest.raises(HicuError, match=r"last\.parquet: this is not a whole Parquet file"):
        read_notes(Path("lake"), Layout())
    with pytest.raises(HicuError, match="only local files"):
        read("s3://bucket/notes")


def test_a_lake_is_read_as_hive_writes_a_database():
    """Its files have no extension, ids are decimals, strings are plain bytes and times are INT96."""
    columns = {
        "id": arrow.array([Decimal(0), Decimal(70)], arrow.decimal128(38, 10)),
        "text": ["Ménière".encode(), b"SECRET \xe9"],
        "date": [datetime(9999, 12, 31), None],
    }
    Path("hive/ward=3").mkdir(parents=True)
    parquet.write_table(arrow.table(columns), "hive/ward=3/000000_0", use_deprecated_int96_timestamps=True)
    good, bad = read("hive")
    assert (good.id, good.text, good.date, good.carried) == ("0", "Ménière", "9999-12-31 00:00:00", {"ward": "3"})
    assert (bad.id, "UTF-8" in bad.error, "SECRET" in bad.error) == ("70", True, False)


def test_a_time_that_python_cannot_hold_is_carried_as_it_was(run, trained):
    trained("svc").save("model")
    times = arrow.array([0, 253_402_387_200_000_000, None], arrow.timestamp("us"))  # the second is in the year 10000
    table = arrow.table({"text": ["Asthma"] * 3, "valid_to": times})
    parquet.write_table(table, "notes.parquet")
    run("predict", "model", "notes.parquet", "--carry", "valid_to", "--format", "nested", "--out", "coded.parquet")
    assert parquet.read_table("coded.parquet")["valid_to"].equals(table["valid_to"])
    parquet.write_table(table.append_column("versions", arrow.ListArray.from_arrays([0, 3, 3, 3], times)), "in.parquet")
    assert 'column "versions": a value cannot be read' in run("predict", "model", "in.parquet")[2]


def test_output_within_the_lake_is_warned_of(lake, run, trained):
    trained("svc").save("model")
    assert "take it for notes" not in run("predict", "model", "lake", "--out", "lake/_coded.parquet")[2]
    assert "take it for notes" in run("predict", "model", "lake", "--out", "lake/coded.parquet")[2]


def attachment(content, media_type="text/plain"):
    return {"attachment": {"contentType": media_type, "data": base64.b64encode(content).decode()}}


def document(name, *contents, **elements):
    return {"resourceType": "DocumentReference", "id": name, "status": "current", "content": list(contents)} | elements


@pytest.mark.parametrize("path", ["export", "export/*", "export/1.DocumentReference.ndjson.gz"])
def test_a_bulk_export_gives_the_plain_text_of_its_documents(path):
    documents = [
        document(
            "d1",
            attachment(b"%PDF", "application/pdf"),
            attachment("Ménière".encode("cp1252"), 'Text/Plain; charset="windows-1252"'),
            subject={"reference": "Patient/p1"},
            date="2026-02-03T10:00:00Z",
            context={"encounter": [{"reference": "Encounter/e1"}], "period": {"start": "2026-02-01"}},
            text={"status": "generated", "div": '<div xmlns="http://www.w3.org/1999/xhtml">A summary</div>'},
        ),
        document("d2", attachment(b"Page 1"), attachment(b"Page 2"), subject={"reference": "urn:uuid:1"}),
    ]
    for resource in documents:
        DocumentReference.model_validate(resource)
    Path("export").mkdir()
    Path("export/1.DocumentReference.ndjson.gz").write_bytes(
        gzip.compress("\n".join(map(json.dumps, documents)).encode())
    )
    Path("export/Patient.ndjson").write_text('{"resourceType": "Patient", "id": "p1"}')
    assert [(note.id, note.text, note.patient, note.encounter_id, note.date) for note in read(path)] == [
        ("d1", "Ménière", "p1", "e1", "2026-02-01"),
        ("d2", "Page 1\n\nPage 2", "urn:uuid:1", "", ""),
    ]


@pytest.mark.parametrize(
    ("resource", "cause"),
    [
        (
            document("d", attachment(b"SECRET", "application/pdf")),
            'no text/plain attachment (it has "application/pdf")',
        ),
        (document("d", {"attachment": {"contentType": "text/plain", "url": "Binary/1"}}), "which is not fetched"),
        (document("d", {"attachment": {"contentType": "text/plain", "data": None}}), "has no data"),
        (document("d", {"attachment": {"contentType": "text/plain", "data": "SECRET!"}}), "not base64"),
        (document("d", attachment(b"SECRET \xe9")), 'not text in "utf-8"'),
        (document("d", attachment(b"SECRET", "text/plain; charset=hex")), 'not text in "hex"'),
        (document("d", attachment(b"SECRET"), status="entered-in-error"), "entered in error"),
        (document("d", "SECRET"), "as FHIR R4 defines it"),
        (document("d", attachment(b"SECRET"), subject="SECRET"), "as FHIR R4 defines it"),
    ],
)
def test_a_document_with_no_readable_text_is_an_error_of_its_own(resource, cause):
    Path("d.ndjson").write_text("\n".join(map(json.dumps, [resource, document("next", attachment(b"Fine"))])))
    bad, good = read("d.ndjson")
    assert (bad.id, cause in bad.error, "SECRET" in bad.error, good.text) == ("d", True, False, "Fine")


@pytest.mark.parametrize(
    ("subject", "episode"),
    [
        ({"identifier": {"system": "urn:mrn", "value": "12345"}}, {"reference": "EpisodeOfCare/1"}),
        ({"identifier": {"value": "A|1"}, "type": "Group"}, {"type": "EpisodeOfCare", "identifier": {"value": "1"}}),
    ],
)
def test_a_record_number_does_not_become_a_patients_id_nor_an_episode_an_encounter(run, trained, subject, episode):
    trained("svc").save("model")
    context = {"period": None, "encounter": [episode, {"reference": "Encounter/2"}]}
    resource = document("d", attachment(b"Has asthma."), subject=subject, context=context)
    Path("d.ndjson").write_text(json.dumps(resource))
    condition = json.loads(run("predict", "model", "d.ndjson", "--format", "fhir")[1].splitlines()[0])
    Condition.model_validate(condition)
    assert condition["subject"] == {"type": "Patient"} | subject
    assert condition["encounter"] == {"reference": "Encounter/2"}


def test_an_element_that_only_some_documents_have_can_be_carried():
    documents = [document("d1", attachment(b"A"), docStatus="final"), document("d2", attachment(b"B"))]
    Path("d.ndjson").write_text("\n".join(map(json.dumps, documents)))
    notes = read_notes(Path("d.ndjson"), Layout(), ["docStatus"])
    assert [(note.text, note.carried["docStatus"]) for note in notes] == [("A", "final"), ("B", None)]


def test_a_carried_element_is_json_in_nested_output(run, trained):
    trained("svc").save("model")
    subject = {"reference": "Patient/1", "display": "O'Neil"}
    Path("d.ndjson").write_text(json.dumps(document("d", attachment(b"Has asthma."), subject=subject)))
    run("predict", "model", "d.ndjson", "--carry", "subject", "--format", "nested", "--out", "out.parquet")
    assert duckdb.sql("select subject->>'display' from 'out.parquet'").fetchall() == [("O'Neil",)]


def test_a_readme_does_not_turn_a_lake_into_a_folder_of_text_notes(lake, caplog):
    Path("lake/README.txt").write_text("Exported every night.")
    assert [note.text for note in read("lake")] == ["Asthma", "Sepsis", "Angina"]
    assert "README.txt" in caplog.text
