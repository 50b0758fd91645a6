import json
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import httpx
import pytest
from fastapi.testclient import TestClient
from helpers import notes

import hicu
from hicu.coder.coder import model_of
from hicu.hierarchy.system import CodeSystem
from hicu.server import guard
from hicu.server.app import make_app
from hicu.server.reviews import Reviews

REVIEW = {
    "note_id": "a/1",
    "text": "Has asthma.",
    "patient": "p",
    "accepted": ["l1"],
    "reviewer": "R1",
    "finished": True,
}
TOKEN = "0123456789abcdef"


@pytest.fixture
def coder(served_model):
    return hicu.Coder.load(served_model)


@pytest.fixture
def client(coder, tmp_path):
    with TestClient(make_app(coder, Reviews(tmp_path / "r.sqlite", create=True)), "http://localhost") as client:
        yield client


def test_answers_equal_those_of_the_command(client, served_model, run):
    texts = [*notes(3, seed=4).texts, "wheezy chest", ""]
    options = {"top": 3, "min_confidence": 0.9}
    batch = client.post("/v1/suggest/batch", json={"notes": [{"id": "text", "text": text} for text in texts]} | options)
    for text, in_batch in zip(texts, batch.json()["predictions"], strict=True):
        line = json.loads(run("predict", served_model, "--text", text, "--top", 3, "--min-confidence", 0.9)[1])
        assert client.post("/v1/suggest", json={"text": text} | options).json() == in_batch == line


@pytest.mark.parametrize("default", [False, True])
def test_a_request_can_keep_to_assignable_codes_or_leave_it_to_the_model(coder, default):
    nodes = (coder.hierarchy[code]._replace(assignable=code != "L1") for code in coder.hierarchy)
    updated, _ = hicu.update(coder, hicu.Hierarchy([CodeSystem("next", "", nodes)]), assignable_only=default)
    with TestClient(make_app(updated), "http://localhost") as client:
        assert client.get("/v1/model").json()["assignable_only"] == default
        for asked in ({}, {"assignable_only": True}, {"assignable_only": False}):
            due = [] if asked.get("assignable_only", default) else ["L1"]
            batch = client.post("/v1/suggest/batch", json={"notes": [{"text": "Has asthma."}]} | asked).json()
            alone = client.post("/v1/suggest", json={"text": "Has asthma."} | asked).json()
            assert alone["codes"] == batch["predictions"][0]["codes"] == due


def test_the_model_its_codes_and_the_description(client, coder):
    assert client.get("/v1/model").json()["id"] == coder.id
    code = client.get("/v1/codes/h1").json()
    assert ([up["code"] for up in code["path"]], [child["code"] for child in code["children"]]) == (
        ["H"],
        ["H1.1", "H1.2"],
    )
    assert [found["code"] for found in client.get("/v1/codes", params={"q": "fail sys"}).json()] == ["H1.1"]
    assert client.get("/v1/codes/Z9").status_code == client.get("/docs").status_code == 404
    assert {"/health", "/v1/suggest", "/v1/suggest/batch", "/v1/codes/{code}"} <= client.get("/openapi.json").json()[
        "paths"
    ].keys()


@pytest.mark.parametrize(
    "body",
    [
        '{"text": ["SECRET"]}',
        '{"text": "SECRET", "top": -1}',
        '{"text": "SECRET", "min_confidence": 90}',
        '{"text": "x", "SECRET": 1}',
        '{"text": "SECRET',
        '"SECRET"',
    ],
)
def test_a_bad_request_is_refused_without_quoting_it(client, body):
    reply = client.post("/v1/suggest", content=body, headers={"Content-Type": "application/json"})
    assert (reply.status_code, "SECRET" in reply.text) == (422, False)


def test_a_failure_quotes_the_note_in_neither_the_reply_nor_the_log(client, coder, monkeypatch, caplog):
    monkeypatch.setattr(model_of(coder).scorer, "read", lambda texts: {}[texts[0]])
    reply = client.post("/v1/suggest", json={"text": "SECRET"})
    assert (reply.status_code, "KeyError" in caplog.text, "SECRET" in reply.text + caplog.text) == (500, True, False)


def test_while_scoring_is_stuck_health_answers_and_a_full_queue_says_to_retry(client, coder, monkeypatch):
    scorer, entered, release = model_of(coder).scorer, threading.Event(), threading.Event()
    read, scoring = scorer.read, client.app.state.scoring
    monkeypatch.setattr(scorer, "read", lambda texts: (entered.set(), release.wait(30), read(texts))[-1])
    monkeypatch.setattr(scoring, "_most", 2)
    with ThreadPoolExecutor() as pool:
        stuck = pool.submit(client.post, "/v1/suggest", json={"text": "Has asthma."})
        assert entered.wait(30)
        waiting = scoring.submit([hicu.corpus.notes.Note("w", "Has sepsis.")] * 2, 1, None)
        health, refused = client.get("/health"), client.post("/v1/suggest", json={"text": "x"})
        release.set()
    assert (health.status_code, refused.status_code, refused.headers["Retry-After"]) == (200, 503, "1")
    assert (stuck.result().json()["codes"], waiting.result(30)[1].codes) == (["L1"], ("S",))


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "other.example"}, 400),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://localhost:9"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost"}, 201),
    ],
)
def test_another_web_page_can_neither_write_nor_read_reviews(client, headers, status):
    assert client.post("/v1/reviews", json=REVIEW, headers=headers).status_code == status
    assert client.get("/v1/export", headers=headers).status_code == (200 if status == 201 else status)


def test_an_oversized_body_gets_413_with_or_without_its_length(client, monkeypatch):
    monkeypatch.setattr(guard, "LARGEST_BODY", 100)
    assert client.post("/v1/suggest", json={"text": "x" * 100}).status_code == 413
    assert client.post("/v1/suggest", content=iter([b"x" * 60] * 2)).status_code == 413


def test_the_page_has_a_strict_policy_and_names_no_other_site(client):
    assert "default-src 'none'" in client.get("/").headers["Content-Security-Policy"]
    files = [
        file for file in (Path(guard.__file__).parent / "page").iterdir() if file.suffix in (".js", ".css", ".html")
    ]
    assert files and not any("://" in file.read_text("utf-8") for file in files)


def test_a_token_guards_the_api_but_not_health(coder):
    with TestClient(make_app(coder, token=TOKEN, hosts=["coding.example"]), "https://coding.example") as client:
        statuses = [
            client.get("/v1/model", headers={"Authorization": f"Bearer {t}"}).status_code for t in ("no", TOKEN)
        ]
        assert (*statuses, client.get("/v1/model").status_code, client.get("/health").status_code) == (
            401,
            200,
            401,
            200,
        )


@pytest.mark.parametrize("options", [("--host", "0.0.0.0"), ("--allow-host", "coding.example")])
def test_serving_beyond_loopback_is_refused_without_a_token(run, monkeypatch, options):
    monkeypatch.delenv("HICU_TOKEN", raising=False)
    status, _, said = run("serve", "no-model-is-reached", *options)
    assert (status, "HICU_TOKEN" in said) == (2, True)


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


def test_a_worklist_reports_bad_rows_and_never_lets_one_note_replace_another(client):
    client.post("/v1/reviews", json=REVIEW)
    table = 'Ward 3\nID;Text;Patient\na/1;"Another\r\nnote";7\nb;too;many;cells\nc;;\n'
    reply = client.post("/v1/worklist?name=notes.csv", content=table).json()
    ((name, text, patient, _),) = (note.values() for note in reply["notes"])
    assert (name.startswith("a/1 ("), text, patient) == (True, "Another\nnote", "7")
    assert "notes.csv, line 5" in reply["errors"][0]
    assert reply["errors"][1] == 'The note "c" has no text.'


def test_another_file_is_not_taken_for_a_review_database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.sqlite")) as database:
        database.execute("CREATE TABLE mine (x)")
    (tmp_path / "notes.csv").write_text("id,text\n" * 50)
    for name in ("other.sqlite", "notes.csv"):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(hicu.HicuError, match=name):
            Reviews(tmp_path / name, create=True)
        assert (tmp_path / name).read_bytes() == before


def test_the_frozen_database_still_opens_whole():
    reviews = Reviews(Path(__file__).parents[1] / "samples/reviews-1.sqlite", create=False)
    assert (reviews.latest("n1")["version"], reviews.latest("n1")["rejected"], len(reviews.summaries())) == (
        2,
        ["L2"],
        2,
    )
    assert list(map(json.loads, reviews.corpus_lines())) == [
        {"id": "n1", "text": "Has asthma 😀", "codes": ["L1"], "patient": "p1"}
    ]


def test_a_kill_during_saves_loses_no_acknowledged_review(start_server, tmp_path):
    server, acknowledged, enough = start_server("--reviews", "r.sqlite"), [], threading.Event()

    def keep_saving(writer):
        with httpx.Client(base_url=server.url, trust_env=False, timeout=30) as client:
            for name in (f"{writer}-{at}" for at in range(2000)):
                try:
                    client.post("/v1/reviews", json=REVIEW | {"note_id": name}).raise_for_status()
                except httpx.TransportError:
                    return True
                acknowledged.append(name)
                if len(acknowledged) >= 40:
                    enough.set()

    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(keep_saving, writer) for writer in range(4)]
        assert enough.wait(60)
        server.process.kill()
    assert all(writer.result() for writer in writers)
    assert set(acknowledged) <= {
        review["note_id"] for review in Reviews(tmp_path / "r.sqlite", create=True).summaries()
    }


def test_told_to_stop_it_finishes_the_open_request_and_has_logged_no_note(start_server):
    server = start_server()

    def slowly():
        yield b'{"text": "SECRET has asthma.'
        time.sleep(0.5)
        server.process.terminate()
        time.sleep(0.5)
        yield b'"}'

    with httpx.Client(base_url=server.url, trust_env=False, timeout=30) as client:
        client.get("/v1/codes?q=SECRET")
        reply = client.post("/v1/suggest", content=slowly(), headers={"Content-Type": "application/json"})
    assert reply.json()["codes"] == ["L1"]
    server.process.wait(30)
    assert "SECRET" not in server.process.stderr.read()
