"""Worklists: loading files, and handing out their notes."""

import json
import time
from types import SimpleNamespace

import pytest
from server_helpers import REVIEW, as_csv, counts, drain, exported, load, numbered_rows, save, take, wait_until

from hicu.corpus.documents import LONGEST_NOTE
from hicu.server import ranking
from hicu.server.store import loading, notes, worklists

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"


def test_a_worklist_reports_bad_rows_and_never_lets_one_note_replace_another(client):
    client.post("/v1/reviews", json=REVIEW)
    table = 'Ward 3\nID;Text;Patient\na/1;"Another\r\nnote";7\nb;too;many;cells\nc;;\n'
    reply = client.post("/v1/worklist?name=notes.csv", content=table).json()
    ((name, text, patient, _),) = (note.values() for note in reply["notes"])
    assert (name.startswith("a/1 ("), text, patient) == (True, "Another\nnote", "7")
    assert "notes.csv, line 5" in reply["errors"][0]
    assert reply["errors"][1] == 'The note "c" has no text.'


def test_a_text_file_is_one_note_whatever_its_name_and_an_empty_one_is_a_bad_row(client):
    (note,) = client.post("/v1/worklist?name=NA.txt", content="Has asthma.").json()["notes"]
    assert save(client, {"note_id": note["id"], "text": note["text"]}).status_code == 201
    assert client.post("/v1/worklist?name=a.txt").json() == {"notes": [], "errors": ['The note "a" has no text.']}


def test_a_list_has_its_own_true_counts(client):
    client.post("/v1/reviews", json=REVIEW)
    worklist = load(client, numbered_rows(250))
    assert (worklist["notes"], worklist["errors"], worklist["warnings"]) == (250, [], [])
    for finished in [True] * 6 + [False]:
        save(client, take(client, worklist), finished=finished)
    assert counts(client, worklist) == (250, 6, 1)
    assert client.get("/v1/worklists/another").status_code == 404


def test_the_least_certain_note_comes_first_with_its_patient_and_encounter(client):
    rows = [("ID", "Text", "Patient", "Setting", "Age"), ("sure", "Has sepsis. Seen today.", "", "", "")]
    worklist = load(client, [*rows, ("unsure", "wheezy\r\nchest today", "p7", "Inpatient", "80")])
    note = take(client, worklist)
    content = {"text": "wheezy\nchest today", "patient": "p7", "setting": "inpatient", "age": 80}
    assert note == content | {"note_id": "unsure", "sex": None, "base_version": 0}
    save(client, {"note_id": "unsure", "text": note["text"]})
    assert exported(client) == [content | {"id": "unsure", "codes": ["S"]}]


def test_a_long_list_is_ranked_in_the_background(connect, served_model, monkeypatch):
    monkeypatch.setattr(ranking, "_NOTES_AT_ONCE", 4)
    client = connect(folder=served_model)
    worklist = load(client, [*numbered_rows(10), ("unsure", "wheezy chest today")])
    wait_until(lambda: counts(client, worklist, "unranked") == (0,))
    assert take(client, worklist)["note_id"] == "unsure"


@pytest.mark.parametrize("second_name", ["notes.csv", "copy.csv"])
def test_two_coders_who_load_one_file_get_different_notes(client, second_name):
    first, second = load(client, numbered_rows(2)), load(client, numbered_rows(2), second_name)
    assert (first["id"] == second["id"]) == (second_name == "notes.csv")
    mine, theirs = take(client, first, "R1"), take(client, second, "R2")
    assert mine["note_id"] != theirs["note_id"]
    assert (take(client, first, "R3"), take(client, first, "R1")) == (None, mine)
    assert save(client, mine, "R2").json()["reason"] == "held"
    save(client, mine)
    assert counts(client, first) == counts(client, second) == (2, 1, 0)


def test_a_reservation_lapses_and_a_draft_does_not(client, monkeypatch):
    worklist = load(client, numbered_rows(2))
    reserved, drafted = take(client, worklist, "R1"), take(client, worklist, "R2")
    save(client, drafted, "R2", finished=False)
    later = SimpleNamespace(time=lambda: time.time() + notes.RESERVATION_SECONDS + 1)
    for module in (notes, worklists):
        monkeypatch.setattr(module, "time", later)
    assert (take(client, worklist, "R3"), take(client, worklist, "R4")) == (reserved, None)
    assert save(client, reserved, "R1").status_code == 409
    assert take(client, worklist, "R2") == drafted | {"base_version": 1}


def test_a_skipped_note_is_free_for_others_and_an_assigned_one_comes_first(client):
    worklist = load(client, numbered_rows(4))
    skipped = take(client, worklist, "R1")
    assert take(client, worklist, "R1", skip=[skipped["note_id"]]) != skipped
    assert take(client, worklist, "R2") == skipped
    client.post("/v1/assignments", json={"note_id": skipped["note_id"], "to": "R3", "reviewer": "Lee"})
    assert take(client, worklist, "R3") == skipped != take(client, worklist, "R2")


def test_no_patients_review_replaces_or_inherits_anothers(client):
    header = ("id", "text", "patient")
    files = [
        [header, ("1", "Has asthma.", "p1"), ("1", "Has asthma.", "p2"), ("1", "Has asthma.", "p1")],
        [header, ("1", "Has sepsis.", "p1"), ("1", "Has asthma.", "p3")],
    ]
    lists = [load(client, rows, repeats="once") for rows in files]
    assert [len(worklist["warnings"]) for worklist in lists] == [2, 1]
    taken = [note for worklist in lists for note in drain(client, worklist)]
    assert len({note["note_id"] for note in taken}) == len(exported(client)) == 4
    assert {(row["text"], row["patient"]) for row in exported(client)} == {
        row[1:] for rows in files for row in rows[1:]
    }
    assert load(client, files[1], "again.csv")["finished"] == 2


@pytest.mark.parametrize("change", [{"text": "Another note."}, {"patient": "p2"}])
def test_another_text_or_patient_cannot_be_saved_under_a_listed_id(client, change):
    note = take(client, load(client, [("id", "text", "patient"), ("1", "Has asthma.", "p1")]))
    assert save(client, note | change).json()["reason"] == "other_note"


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("scan.png", PNG, "is an image"),
        ("scan.csv", PNG, "is an image"),
        ("letter.pdf", b"%PDF-1.7", "is a PDF"),
        ("notes.csv", b"", "is empty"),
        ("notes.csv", b"\r\n\r\n", "is empty"),
        ("notes.txt", b" \n", "has no text"),
        ("notes.csv", b"id,text\r\n", "no rows beneath its header"),
        ("notes.csv", b"id,body\n1,Has asthma.", "Choose the columns"),
        ("notes.jsonl", b'{"id": "1", "body": "Has asthma."}', 'no column named "text"'),
        ("notes.csv", "id,text\n1,Has asthma.\n2,Ménière".encode("cp1252"), "Choose the file's encoding"),
        ("notes.csv", "id,text\n1,Has asthma.".encode("utf-16"), "Choose the file's encoding"),
        ("notes.txt", "Ménière".encode("cp1252"), "Choose the file's encoding"),
        ("notes.xlsx", b"id,text", "xlsx"),
        ("notes.csv.gz", b"\x1f\x8b\x08", "Unpack it"),
    ],
)
def test_a_file_that_cannot_be_loaded_gets_advice_for_the_page_and_leaves_nothing(
    client, database, name, content, words
):
    reply = client.post("/v1/worklists", params={"name": name}, content=content)
    assert reply.status_code == 422
    assert words in reply.json()["detail"] and "--" not in reply.json()["detail"]
    with database.reading() as connection:
        assert not connection.execute("SELECT 1 FROM worklists UNION SELECT 1 FROM entry_texts").fetchall()


def test_columns_and_an_encoding_can_be_chosen(client):
    content = "Ward 3\nMRN;Note No;Note\np1;7;Ménière\n".encode("cp1252")
    found = client.post("/v1/worklists/columns?name=a.csv&encoding=cp1252", content=content).json()
    assert found == {"columns": ["mrn", "note_no", "note"], "usual": {"id": "", "text": "", "patient": ""}}
    chosen = {"id_column": "note_no", "text_column": "note", "patient_column": "mrn", "encoding": "cp1252"}
    worklist = client.post("/v1/worklists", params={"name": "a.csv", **chosen}, content=content).json()
    assert take(client, worklist).items() >= {"note_id": "7", "text": "Ménière", "patient": "p1"}.items()


def test_bad_rows_are_listed_and_doubtful_ones_are_kept_with_a_warning(client):
    rows = [
        {"id": "cut", "text": "x" * 32_767},
        {"id": "half", "text": "Has asthma \ud83d", "sex": "unknown to us"},
        {"id": "N/A", "text": "Has asthma."},
        {"id": "long", "text": "x" * (LONGEST_NOTE + 1)},
        {"id": "blank", "text": " "},
    ]
    worklist = client.post("/v1/worklists?name=a.jsonl", content="\n".join(map(json.dumps, rows))).json()
    assert (worklist["notes"], len(worklist["errors"])) == (2, 3)
    for warning, words in zip(worklist["warnings"], ["cut off its end", '"sex"', "half of a character"], strict=True):
        assert words in warning
    assert len(drain(client, worklist)) == len(exported(client)) == 2


def test_a_load_that_the_server_did_not_finish_is_never_seen_and_is_cleared_away(
    client, connect, database, monkeypatch
):
    def killed(*_):
        raise OSError

    with monkeypatch.context() as patched:
        patched.setattr(loading, "_publish", killed)
        patched.setattr(loading, "_erase", killed)
        assert client.post("/v1/worklists?name=a.csv", content=as_csv(numbered_rows(5))).status_code == 500
    assert client.get("/v1/worklists").json() == []
    assert b"Visit 3" in database.path.read_bytes()
    restarted = connect()
    assert b"Visit 3" not in database.path.read_bytes()
    assert take(restarted, load(restarted, [("id", "text"), ("n0", "Another text.")]))["note_id"] == "n0"


def test_a_list_can_be_filtered_searched_and_paged(client):
    worklist = load(
        client, [("id", "text", "patient"), ("a", "ÚLCERA 5%", "p1"), ("b", "Asthma", "p2"), ("c", "x", "")]
    )
    save(client, {"note_id": "a", "text": "ÚLCERA 5%"}, "R1")
    save(client, {"note_id": "b", "text": "Asthma"}, "R2", finished=False)

    def found(**query):
        page = client.get("/v1/notes", params={"worklist": worklist["id"]} | query).json()
        return "".join(note["note_id"] for note in page["notes"]) + "+" * page["more"]

    assert [found(show=show) for show in ("all", "open", "draft", "finished")] == ["bca", "c", "b", "a"]
    assert [found(q=words) for words in ("úlcera", "ASTH", "p2", "%", "C")] == ["a", "b", "b", "a", "ca"]
    assert (found(show="mine", reviewer="R2"), found(limit=1), found(offset=2)) == ("b", "b+", "a")
    assert (found(worklist=""), found(worklist="", q="úlcera")) == ("ba", "a")


def test_removing_a_list_keeps_its_reviews_and_erases_its_other_texts(client, database):
    worklist = load(client, [("id", "text"), ("kept", "Has asthma."), ("gone", "Has sepsis.")])
    save(client, {"note_id": "kept", "text": "Has asthma."})
    assert client.delete(f"/v1/worklists/{worklist['id']}").status_code == 204
    assert (client.get("/v1/worklists").json(), len(exported(client))) == ([], 1)
    assert b"Has sepsis." not in database.path.read_bytes()
