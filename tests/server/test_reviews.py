"""Saving and exporting reviews."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from fastapi.testclient import TestClient
from helpers import write_tree
from server_helpers import REVIEW, exported

import hicu
from hicu.corpus.documents import LONGEST_NOTE
from hicu.corpus.encounter import Encounter
from hicu.server.app import make_app


def test_without_a_database_nothing_is_stored(coder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with TestClient(make_app(coder), "http://localhost") as client:
        assert client.post("/v1/worklist?name=a.csv", content="text\nHas asthma.").status_code == 200
        assert client.post("/v1/reviews", json=REVIEW).status_code == 404
    assert not list(tmp_path.iterdir())


def test_a_second_save_from_the_same_version_conflicts_and_history_is_append_only(client, coder, tmp_path):
    assert client.post("/v1/reviews", json=REVIEW).json()["version"] == 1
    other = REVIEW | {"accepted": ["L2"], "rejected": ["L1"], "reviewer": "R2"}
    assert client.post("/v1/reviews", json=other).status_code == 409
    assert client.post("/v1/reviews", json=other | {"base_version": 1}).status_code == 201
    latest = client.get("/v1/reviews/a%2F1").json()
    assert (
        latest | other | {"model": coder.id, "code_systems": [{"name": "codes", "release": ""}], "version": 2} == latest
    )
    with closing(sqlite3.connect(tmp_path / "r.sqlite")) as database:
        assert database.execute("SELECT accepted FROM reviews").fetchall() == [('["L1"]',), ('["L2"]',)]
        for change in ("DELETE FROM reviews", "UPDATE reviews SET text = ''"):
            with pytest.raises(sqlite3.IntegrityError, match="append only"):
                database.execute(change)


def test_of_saves_at_the_same_moment_exactly_one_wins(client):
    with ThreadPoolExecutor(8) as pool:
        statuses = pool.map(lambda _: client.post("/v1/reviews", json=REVIEW).status_code, range(8))
        assert sorted(statuses) == [201] + [409] * 7


@pytest.mark.parametrize(
    "change", [{"accepted": ["Z9"]}, {"rejected": ["L1"]}, {"reviewer": " "}, {"model": "another"}]
)
def test_a_review_that_makes_no_sense_is_refused(client, change):
    assert client.post("/v1/reviews", json=REVIEW | change).status_code == 422
    assert client.get("/v1/reviews").json() == []


def test_only_reviews_that_are_still_finished_are_exported(client, tmp_path, run):
    for change in [
        {},
        {"note_id": "draft", "finished": False},
        {"note_id": "b"},
        {"note_id": "b", "base_version": 1, "finished": False},
    ]:
        client.post("/v1/reviews", json=REVIEW | change)
    assert run("export", tmp_path / "r.sqlite", "--out", tmp_path / "out.jsonl")[0] == 0
    assert (tmp_path / "out.jsonl").read_text() == client.get("/v1/export").text
    assert list(hicu.read_corpus(tmp_path / "out.jsonl")) == [hicu.Document("a/1", "Has asthma.", ["L1"], patient="p")]


def test_a_save_whose_reply_was_lost_can_be_sent_again_even_to_another_model(client, connect, trained, coder):
    review = REVIEW | {"save_id": "first", "model": coder.id}
    first, again = client.post("/v1/reviews", json=review), client.post("/v1/reviews", json=review)
    later = connect(trained("svc")).post("/v1/reviews", json=review)
    assert first.json() == again.json() == later.json()
    assert client.get("/v1/reviews/a/1").json()["version"] == 1


def test_a_conflict_with_your_own_save_does_not_blame_someone_else(client):
    client.post("/v1/reviews", json=REVIEW)
    assert "saved by you" in client.post("/v1/reviews", json=REVIEW).json()["detail"]
    assert "saved by R1" in client.post("/v1/reviews", json=REVIEW | {"reviewer": "R2"}).json()["detail"]


def test_whatever_is_accepted_can_be_exported_and_trained_on(client, tmp_path, run):
    awkward = ["N/A", "null", "-", ".", "..", "1.2E+15", '="007"', "'7", "=1+1", "a\nb", "\ud83d", "\0", "😀", "\x1c"]
    changes = [{field: value} for value in awkward for field in ("note_id", "text", "patient", "reviewer")]
    changes += [{"text": "x" * (LONGEST_NOTE + 1)}, {"text": ""}, {"base_version": 10**30}, {"age": "1e999"}]
    stored = []
    for number, change in enumerate(changes):
        body = json.dumps(REVIEW | {"note_id": f"n{number}", "accepted": [["L1", "S"][number % 2]]} | change)
        reply = client.post("/v1/reviews", content=body, headers={"Content-Type": "application/json"})
        assert reply.status_code in (201, 422), ascii(change)[:50]
        stored += [reply.json()["note_id"]] if reply.status_code == 201 else []
    corpus = tmp_path / "out.jsonl"
    corpus.write_bytes(client.get("/v1/export").content)
    assert sorted(document.id for document in hicu.read_corpus(corpus)) == sorted(stored)
    assert "N/A" not in stored and len(stored) > len(changes) / 2
    tree = write_tree(tmp_path / "tree.tsv")
    assert run("train", corpus, "--hierarchy", tree, "--out", tmp_path / "model", "--model", "svc")[0] == 0


def test_a_review_keeps_its_order_and_encounter_through_the_export(client, tmp_path):
    encounter = {"setting": "Inpatient", "sex": "m", "age": "old"}
    reply = client.post("/v1/reviews", json=REVIEW | encounter | {"accepted": ["S", "H2", "L1"]})
    assert "age" in reply.json()["warnings"][0]
    (tmp_path / "out.jsonl").write_text(client.get("/v1/export").text)
    (document,) = hicu.read_corpus(tmp_path / "out.jsonl")
    assert (document.codes, document.encounter) == (("S", "H2", "L1"), Encounter("inpatient", "male"))


def test_a_history_has_every_version_and_says_where_the_text_changed(client):
    client.post("/v1/reviews", json=REVIEW)
    client.post("/v1/reviews", json=REVIEW | {"base_version": 1, "text": "Has asthma!", "reviewer": "R2"})
    versions = client.get("/v1/history", params={"note_id": "a/1"}).json()["versions"]
    assert [(row["version"], row["reviewer"], row["text_changed"]) for row in versions] == [(1, "R1", 0), (2, "R2", 1)]


def test_statistics_count_each_notes_last_finished_review(client):
    suggested = [{"code": code, "score": 0.9, "in_answer": code != "S"} for code in ("L1", "L2", "S")]
    reviews = [
        {"note_id": "a", "accepted": ["H2"]},
        {"note_id": "a", "accepted": ["L1", "S"], "base_version": 1},
        {"note_id": "b", "accepted": ["L1", "L2", "S"], "reviewer": "R2"},
        {"note_id": "draft", "finished": False},
    ]
    for review in reviews:
        client.post("/v1/reviews", json=REVIEW | {"suggested": suggested} | review)
    figures = client.get("/v1/statistics").json()
    assert [(row["reviewer"], row["notes"]) for row in figures["finished"]] == [("R1", 1), ("R2", 1)]
    assert [(row["accepted"], row["suggested"]) for row in figures["acceptance"]] == [(1, 2), (2, 2)]
    assert figures["added"] == [{"code": "S", "title": "Sepsis", "notes": 2}]
    assert figures["rejected"] == [{"code": "L2", "title": "Pneumonia", "notes": 1}]
    assert len(exported(client)) == 2
