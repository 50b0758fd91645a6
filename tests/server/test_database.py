"""The review database's formats and its privacy."""

import json
import os
import shutil
import sqlite3
import stat
from contextlib import closing

import pytest
from helpers import SAMPLES
from server_helpers import REVIEW, bearer, counts, exported, load, save, take

import hicu
from hicu.server.store import schema
from hicu.server.store.database import Database

FIRST_NOTE = {"id": "n1", "text": "Has asthma 😀", "codes": ["L1"], "patient": "p1"}


def rows_of(path, query="SELECT * FROM reviews"):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(query).fetchall()


@pytest.fixture
def format_1(tmp_path):
    return shutil.copy(SAMPLES / "reviews-1.sqlite", tmp_path / "old.sqlite")


def test_another_file_is_not_taken_for_a_review_database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.sqlite")) as database:
        database.execute("CREATE TABLE mine (x)")
    (tmp_path / "notes.csv").write_text("id,text\n" * 50)
    for name in ("other.sqlite", "notes.csv"):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(hicu.HicuError, match=name):
            Database(tmp_path / name, create=True)
        assert (tmp_path / name).read_bytes() == before


def test_format_1_is_exported_without_being_changed(format_1, tmp_path, run):
    assert run("export", format_1, "--out", tmp_path / "out.jsonl")[0] == 0
    assert json.loads((tmp_path / "out.jsonl").read_text()) == FIRST_NOTE
    assert format_1.read_bytes() == (SAMPLES / "reviews-1.sqlite").read_bytes()


def test_format_1_migrates_whole_and_its_notes_join_a_worklist(format_1, database, connect):
    before = rows_of(format_1)
    client = connect(database=Database(format_1, create=True))
    assert [row[: len(before[0])] for row in rows_of(format_1)] == before
    tables = "SELECT name, type FROM sqlite_master ORDER BY name"
    assert rows_of(format_1, tables) == rows_of(database.path, tables)
    assert (exported(client), client.get("/v1/reviews/n1").json()["rejected"]) == ([FIRST_NOTE], ["L2"])
    worklist = load(client, [("id", "text", "patient"), *((name, "Has asthma 😀", "p1") for name in ("n1", "n2"))])
    assert (counts(client, worklist), take(client, worklist, "R2")) == ((2, 1, 1), None)
    assert save(client, take(client, worklist, "R1")).json()["version"] == 2


def test_a_migration_that_fails_leaves_format_1_as_it_was(format_1, monkeypatch):
    monkeypatch.setattr(schema, "fingerprint", lambda text, patient: None)  # which the table refuses
    with pytest.raises(hicu.HicuError):
        Database(format_1, create=True)
    assert format_1.read_bytes() == (SAMPLES / "reviews-1.sqlite").read_bytes()


def test_an_id_that_format_1_took_and_a_corpus_cannot_have_is_exported_under_another(format_1, tmp_path, run):
    with closing(sqlite3.connect(format_1)) as connection, connection:
        row = ("N/A", 1, "1.2E+15", *rows_of(format_1)[1][3:])
        connection.execute(f"INSERT INTO reviews VALUES ({', '.join('?' * len(row))})", row)
    run("export", format_1, "--out", tmp_path / "out.jsonl")
    assert [document.id[:5] for document in hicu.read_corpus(tmp_path / "out.jsonl")] == ["N/A (", "n1"]


def test_the_frozen_sample_of_format_2_opens_whole(tmp_path, connect):
    path = shutil.copy(SAMPLES / "reviews-2.sqlite", tmp_path / "frozen.sqlite")
    client = connect(database=Database(path, create=True))
    assert client.get("/v1/me", headers=bearer("sample-token-of-bo")).status_code == 401  # revoked
    client.headers.update(bearer("sample-token-of-ann"))
    (worklist,) = client.get("/v1/worklists").json()
    assert counts(client, worklist) == (4, 2, 1)
    encounter = {"setting": "inpatient", "sex": "female", "age": 71}
    assert exported(client) == [
        {"id": "v1", "text": "Wheeze 😀", "codes": ["L1", "S"], "patient": "p1"} | encounter,
        {"id": "v2", "text": "wheeze 😀", "codes": ["L1", "S"], "patient": "p2"} | encounter,
    ]
    assert take(client, worklist).items() >= {"note_id": "v3", "base_version": 1}.items()
    assert len(client.get("/v1/history?note_id=v3").json()["assignments"]) == 1
    assert client.post("/v1/suggest", json={"text": "WHEEZE 😀"}).json()["codes"] == ["L1", "S"]


def test_a_later_format_is_refused_and_left_alone(database):
    rows_of(database.path, f"PRAGMA user_version = {schema.FORMAT + 1}")
    with pytest.raises(hicu.HicuError, match="Upgrade hicu"):
        Database(database.path, create=True)


@pytest.mark.skipif(os.name != "posix", reason="permissions are POSIX's")
def test_the_database_stays_its_owners_alone_when_it_is_moved_and_put_back(client, database, tmp_path):
    def permissions():
        return {file.name: stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()}

    moved = database.path.rename(tmp_path / "moved.sqlite")
    replies = [
        client.post("/v1/reviews", json=REVIEW),
        client.post("/v1/worklists?name=a.csv", content="text\nHas asthma."),
        client.get("/v1/export"),
    ]
    assert all(reply.status_code == 500 and "Put it back" in reply.text for reply in replies)
    assert client.post("/v1/suggest", json={"text": "Has asthma."}).status_code == 200
    assert permissions() == {"moved.sqlite": 0o600}
    shutil.copyfile(moved, database.path).chmod(0o644)
    assert client.post("/v1/reviews", json=REVIEW).status_code == 201
    assert permissions() == {"moved.sqlite": 0o600, "r.sqlite": 0o600}
