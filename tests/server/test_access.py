"""Who may call what: hosts, origins, sizes, tokens and roles."""

from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from server_helpers import REVIEW, TOKEN, as_csv, bearer, load, numbered_rows, save, take

from hicu.server import guard
from hicu.server.app import make_app
from hicu.server.store import users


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


def test_an_upload_has_a_larger_limit_of_its_own(client, monkeypatch):
    monkeypatch.setattr(guard, "LARGEST_BODY", 100)
    monkeypatch.setattr(guard, "LARGEST_UPLOAD", 1000)
    assert load(client, numbered_rows(20))["notes"] == 20
    too_large = as_csv(numbered_rows(100)).encode()
    for body in (too_large, iter([too_large])):
        assert client.post("/v1/worklists?name=a.csv", content=body).status_code == 413
    assert len(client.get("/v1/worklists").json()) == 1


@pytest.fixture
def tokens(database):
    people = {"Ann": "coder", "Bo": "coder", "Lee": "lead"}
    return {name: bearer(users.add(database, name, role)) for name, role in people.items()}


def test_adding_a_user_prints_the_token_alone_and_stores_only_its_hash(client, database, run):
    assert client.get("/v1/reviews").status_code == 200
    status, printed, _ = run("users", "add", "Ann Ito", "--reviews", database.path)
    (token,) = printed.split()
    assert (status, token.encode() in database.path.read_bytes()) == (0, False)
    assert client.get("/v1/reviews").status_code == 401
    assert client.get("/v1/me", headers=bearer(token)).json().items() >= {"name": "Ann Ito", "role": "coder"}.items()
    assert run("users", "add", "ann ito", "--reviews", database.path)[0] == 2


def test_a_revoked_token_stops_at_once_and_the_notes_stay_closed(client, database, run):
    old = bearer(run("users", "add", "Ann", "--reviews", database.path, "--role", "lead")[1].strip())
    assert client.get("/v1/export", headers=old).status_code == 200
    assert run("users", "revoke", "Ann", "--reviews", database.path)[0] == 0
    assert client.get("/v1/export", headers=old).json() == {"detail": "That token is wrong."}
    assert client.get("/v1/export").status_code == 401
    assert "Ann" in run("users", "list", "--reviews", database.path)[1]
    new = bearer(run("users", "add", "Ann", "--reviews", database.path)[1].strip())
    assert [client.get("/v1/reviews", headers=token).status_code for token in (old, new)] == [401, 200]
    assert run("users", "revoke", "Nobody", "--reviews", database.path)[0] == 2


def test_with_users_every_route_that_touches_the_database_needs_a_token(client, tokens):
    paths = client.get("/openapi.json").json()["paths"]
    still_open = {
        path for path, methods in paths.items() for method in methods if client.request(method, path).status_code != 401
    }
    coding = {"/v1/model", "/v1/suggest", "/v1/suggest/batch", "/v1/check", "/v1/codes", "/v1/codes/{code}"}
    assert still_open == {"/health", "/metrics", *coding}


def test_beyond_this_machine_personal_tokens_guard_the_coding_routes_too(connect, tokens):
    client = connect(hosts=["coding.example"])
    assert [client.get("/v1/model", headers=token).status_code for token in ({}, tokens["Ann"])] == [401, 200]


def test_with_a_personal_token_the_reviewer_is_its_owner_whatever_the_body_says(client, tokens):
    client.headers.update(tokens["Ann"])
    worklist = load(client, numbered_rows(2))
    note = take(client, worklist, "Bo")
    assert client.post(f"/v1/worklists/{worklist['id']}/next").json() == note
    assert save(client, note, "", finished=False).status_code == 201
    assert save(client, note | {"base_version": 1}, "Bo").status_code == 201
    review = client.get(f"/v1/reviews/{note['note_id']}").json()
    assert (review["reviewer"], review["signed_in"]) == ("Ann", True)


def test_the_shared_token_works_beside_personal_ones_and_the_record_tells_them_apart(connect, tokens):
    client = connect(token=TOKEN)
    assert client.get("/v1/model", headers=tokens["Ann"]).status_code == 200
    client.headers.update(bearer(TOKEN))
    assert client.post("/v1/reviews", json=REVIEW | {"reviewer": "Ann"}).status_code == 201
    assert client.get("/v1/reviews/a/1").json()["signed_in"] is False
    assert client.get("/v1/export").status_code == 200


def test_only_a_lead_exports_reassigns_and_sees_a_history(client, tokens):
    client.headers.update(tokens["Ann"])
    worklist = load(client, numbered_rows(1))
    save(client, take(client, worklist), finished=False)
    calls = [
        ("GET", "/v1/export", None),
        ("GET", "/v1/history?note_id=n0", None),
        ("GET", "/v1/statistics", None),
        ("GET", "/v1/users", None),
        ("GET", "/v1/phrases", None),
        ("GET", "/v1/synonyms", None),
        ("POST", "/v1/synonyms", {"text": "wheeze", "codes": ["L1"]}),
        ("POST", "/v1/assignments", {"note_id": "n0", "to": "bo"}),
        ("DELETE", f"/v1/worklists/{worklist['id']}", None),
    ]
    for method, path, body in calls:
        assert client.request(method, path, json=body).status_code == 403, path
        assert client.request(method, path, json=body, headers=tokens["Lee"]).is_success, path
    history = client.get("/v1/history?note_id=n0", headers=tokens["Lee"]).json()
    assert [(row["holder"], row["assigned_by"]) for row in history["assignments"]] == [("Bo", "Lee")]


def test_a_coder_can_give_back_their_own_draft_and_touch_no_other(client, tokens):
    client.post("/v1/reviews", json=REVIEW | {"finished": False}, headers=tokens["Ann"])
    over_it = REVIEW | {"base_version": 1}
    assert client.post("/v1/reviews", json=over_it, headers=tokens["Bo"]).json()["reason"] == "held"
    assert client.post("/v1/assignments", json={"note_id": "a/1"}, headers=tokens["Bo"]).status_code == 409
    assert client.post("/v1/assignments", json={"note_id": "a/1"}, headers=tokens["Ann"]).status_code == 200
    assert client.post("/v1/reviews", json=over_it, headers=tokens["Bo"]).status_code == 201
