"""The routes that suggest, check and look up codes, and the queues behind them."""

import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient
from helpers import notes
from prometheus_client.parser import text_string_to_metric_families
from server_helpers import PATIENCE, REVIEW, wait_until

import hicu
from hicu.coder.coder import model_of
from hicu.corpus.encounter import Encounter
from hicu.corpus.notes import Note
from hicu.hierarchy.system import CodeSystem
from hicu.server import scoring
from hicu.server.app import make_app
from hicu.server.worker import Options

LARGE_NOTE = "Has sepsis. " * (scoring.LARGE_REQUEST // 10)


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
    assert [found["code"] for found in client.get("/v1/codes", params={"q": "h1"}).json()] == ["H1", "H1.1", "H1.2"]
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
    read = scorer.read
    monkeypatch.setattr(scorer, "read", lambda texts: (entered.set(), release.wait(PATIENCE), read(texts))[-1])
    monkeypatch.setattr(scoring, "MOST_WAITING", 2)
    with ThreadPoolExecutor() as pool:
        stuck = pool.submit(client.post, "/v1/suggest", json={"text": "Has asthma."})
        assert entered.wait(PATIENCE)
        waiting = client.app.state.service.scoring.submit([Note("w", "Has sepsis.")] * 2, Options())
        health, refused = client.get("/health"), client.post("/v1/suggest", json={"text": "x"})
        release.set()
    assert (health.status_code, refused.status_code, refused.headers["Retry-After"]) == (200, 503, "1")
    assert (stuck.result().json()["codes"], waiting.result.result(PATIENCE)[1].codes) == (["L1"], ("S",))


def test_a_request_is_answered_between_the_parts_of_a_long_batch(client, coder, monkeypatch):
    scorer, queue, order = model_of(coder).scorer, client.app.state.service.scoring, []
    read = scorer.read

    def read_with_an_arrival(texts):
        if not order:
            queue.submit([Note("small", "Has asthma.")], Options())
        order.append(len(texts))
        return read(texts)

    monkeypatch.setattr(scorer, "read", read_with_an_arrival)
    batch = [{"text": f"Has sepsis {number}. " * 600} for number in range(6)]
    predictions = client.post("/v1/suggest/batch", json={"notes": batch, "top": 1}).json()["predictions"]
    assert (order, [prediction["id"] for prediction in predictions]) == ([2, 1, 2, 2], list("012345"))


def test_a_large_note_gets_the_served_models_answer_even_if_its_folder_has_changed(
    connect, coder, trained, served_model, tmp_path
):
    folder = shutil.copytree(served_model, tmp_path / "model")
    client = connect(folder=folder)
    trained("svc").save(folder)
    answer = client.post("/v1/suggest", json={"text": LARGE_NOTE, "id": "0"}).json()
    assert answer == coder.suggest([LARGE_NOTE])[0].to_dict()


def test_setting_sex_and_age_reach_the_model_and_other_values_get_a_warning(client, monkeypatch):
    service, seen = client.app.state.service, []
    submit = service.scoring.submit
    monkeypatch.setattr(service.scoring, "submit", lambda notes, options: seen.extend(notes) or submit(notes, options))
    alone = client.post("/v1/suggest", json={"text": "Has asthma.", "setting": "Emergency", "sex": "F", "age": "7"})
    given = [{"text": "Has asthma.", "sex": "SECRET"}, {"text": "Has asthma.", "setting": "outpatient", "age": [1]}]
    batch = client.post("/v1/suggest/batch", json={"notes": given, "setting": "inpatient"})
    assert [note.encounter for note in seen] == [
        Encounter("outpatient", "female", 7),
        Encounter("inpatient"),
        Encounter("outpatient"),
    ]
    assert "warnings" not in alone.json()
    assert (len(batch.json()["warnings"]), "SECRET" in batch.text) == (2, False)


def test_split_and_ancestors_give_what_the_library_gives(client, coder):
    options = {"split": True, "ancestors": True}
    reply = client.post("/v1/suggest", json={"text": "asthma and sepsis", "id": "0"} | options).json()
    assert reply == coder.suggest(["asthma and sepsis"], **options)[0].to_dict()
    assert "path_scores" in reply["suggestions"][0]


def test_half_an_emoji_is_coded_with_its_offsets_intact(client):
    body = '{"id": "\\ud83d", "text": "\\ud83d Has pneumonia."}'
    reply = client.post("/v1/suggest", content=body, headers={"Content-Type": "application/json"}).json()
    assert (reply["codes"], reply["suggestions"][0]["evidence"][0]["end"]) == (["L2"], len("? Has pneumonia"))


def test_the_check_route_reports_what_the_library_does(client, coder):
    problems = client.post("/v1/check", json={"codes": ["L", "S", "Z9"]}).json()["problems"]
    assert problems == [problem.to_json() for problem in hicu.check(["L", "S", "Z9"], coder.hierarchy)]
    assert [problem["codes"] for problem in problems] == [["L"], ["Z9"]]


def test_metrics_count_requests_by_pattern_and_hold_no_text_or_id(client):
    client.post("/v1/suggest", json={"text": "SECRET has asthma.", "id": "SECRET"})
    client.post("/v1/reviews", json=REVIEW | {"note_id": "SECRET"})
    for path in ("/v1/reviews/SECRET", "/v1/codes?q=SECRET", "/v1/worklists/SECRET", "/SECRET"):
        client.get(path)
    client.request("SECRET", "/v1/model")
    wait_until(lambda: 'method="other"' in client.get("/metrics").text)
    text = client.get("/metrics").text
    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert samples["hicu_requests_total", "GET", "/v1/reviews/{note_id}", "200"] == 1
    assert samples["hicu_request_seconds_count", "POST", "/v1/suggest"] == samples["hicu_notes_total", "coded"] == 1
    assert "SECRET" not in text
