"""Phrases: repeats, the synonym list, and the notes that a certified model lets pass."""

import pytest
from helpers import TITLES, TREE, confusable_phrases, write_table
from server_helpers import REVIEW, counts, drain, exported, load, save, take

import hicu
from hicu.coder.synonyms import SynonymList

REPEATED = [
    ("USUBJID", "AETERM"),
    ("s1", "Tight chest"),
    ("s2", "Sepsis"),
    ("s3", "TIGHT  CHEST."),
    ("s4", "tight chest"),
]


@pytest.fixture(scope="module")
def phrase_coder():
    return hicu.train(confusable_phrases(300), TREE, dev=confusable_phrases(100, seed=1), model="svc")


@pytest.fixture(scope="module")
def certified(phrase_coder):
    return hicu.certify(phrase_coder, confusable_phrases(600, seed=2), precision=0.95)[0]


def test_identical_verbatims_are_reviewed_once_and_every_row_is_exported(connect, phrase_coder):
    client = connect(phrase_coder)
    worklist = load(client, REPEATED)
    taken = drain(client, worklist)
    assert sorted(note["text"] for note in taken) == ["Sepsis", "Tight chest"]
    assert [(row["patient"], row["text"]) for row in exported(client)] == REPEATED[1:]
    assert counts(client, worklist) == (4, 4, 0)
    figures = client.get("/v1/statistics").json()
    assert (figures["finished"][0]["notes"], figures["repeats"]) == (2, 2)


def test_a_correction_reaches_the_repeats_bar_one_that_got_its_own_review(connect, phrase_coder):
    client = connect(phrase_coder)
    first = next(note for note in drain(client, load(client, REPEATED)) if note["patient"] == "s1")
    last = exported(client)[-1]
    save(client, {"note_id": last["id"], "text": last["text"], "base_version": 1}, accepted=["L1"])
    save(client, first | {"base_version": 1}, accepted=["H2"])
    assert [row["codes"] for row in exported(client)] == [["H2"], ["S"], ["H2"], ["L1"]]


def test_repeats_are_each_reviewed_for_a_model_of_notes_or_if_asked(client, connect, phrase_coder):
    assert len(drain(client, load(client, REPEATED))) == 4
    client = connect(phrase_coder)
    assert len(drain(client, load(client, REPEATED, "other.csv", repeats="each"))) == 4


def test_a_finished_phrase_is_offered_for_the_same_phrase(client):
    def offered(**asked):
        return client.post("/v1/phrases/last-coding", json={"text": " has ASTHMA"} | asked).json()

    client.post("/v1/reviews", json=REVIEW | {"finished": False})
    assert offered() is None
    client.post("/v1/reviews", json=REVIEW | {"base_version": 1})
    assert (offered()["codes"], offered()["reviewer"]) == (["L1"], "R1")
    assert offered(note_id=REVIEW["note_id"]) is offered(text="Has asthma attacks") is None


def test_an_approved_phrase_takes_effect_at_once_and_is_exported_with_the_files(connect, coder, tmp_path):
    table = write_table(tmp_path / "list.csv", [("synonym", "code"), ("puffed", "L1"), ("=tight chest", "L2")])
    client = connect(synonyms=SynonymList.read(table, coder.hierarchy))

    def answer(text):
        return client.post("/v1/suggest", json={"text": text}).json()["codes"]

    client.post("/v1/reviews", json=REVIEW | {"text": "=Tight chest", "accepted": ["H2"]})
    (waiting,) = client.get("/v1/phrases").json()["waiting"]
    assert answer("=tight chest") == ["L2"]
    client.post("/v1/synonyms", json={"text": waiting["text"], "codes": waiting["codes"], "reviewer": "Lee"})
    assert (answer("=tight chest"), answer("Puffed"), client.get("/v1/phrases").json()["waiting"]) == (
        ["H2"],
        ["L1"],
        [],
    )
    table.write_bytes(client.get("/v1/synonyms").content)
    assert "\n=" not in table.read_text("utf-8")  # a spreadsheet would run it
    assert SynonymList.read(table, coder.hierarchy).entries == {"=tight chest": ("H2",), "puffed": ("L1",)}
    client.post("/v1/synonyms", json={"text": "=TIGHT CHEST", "codes": [], "reviewer": "Lee"})
    assert answer("=tight chest") == ["L2"]


def test_a_list_leaves_out_auto_notes_but_for_a_share_to_audit(connect, certified, phrase_coder):
    client, phrases = connect(certified), confusable_phrases(120, seed=3)
    passing = {
        phrase.id: one for phrase, one in zip(phrases, certified.suggest(phrases.texts), strict=True) if one.auto
    }
    rows = [("id", "text"), *((phrase.id, phrase.text) for phrase in phrases)]
    worklist = load(client, rows, audit_share=0.3, repeats="each")
    left_out = {row["id"]: row["codes"] for row in exported(client, worklist=worklist["id"], auto=True)}
    assert left_out.items() < {name: list(one.codes) for name, one in passing.items()}.items()
    assert 0.4 < len(left_out) / len(passing) < 0.97  # over five deviations from 0.7
    assert counts(client, worklist, "auto") == (len(left_out),)
    assert {note["note_id"] for note in drain(client, worklist)} == {phrase.id for phrase in phrases} - left_out.keys()
    assert len(exported(client)) == len(phrases) - len(left_out)

    uncertified = connect(phrase_coder)
    assert take(uncertified, worklist)["note_id"] in left_out
    assert uncertified.post("/v1/worklists?name=a.csv&audit_share=0.1", content="text\nSepsis").status_code == 422


def test_a_batch_or_a_list_that_has_drifted_gets_a_warning(connect, certified):
    client = connect(certified)
    usual = confusable_phrases(120, seed=4).texts
    other = [f"quarterly {TITLES['S']} invoice overdue ledger {number}" for number in range(120)]

    def warnings(texts, **options):
        return (
            client.post("/v1/suggest/batch", json={"notes": [{"text": text} for text in texts]} | options)
            .json()
            .get("warnings")
        )

    assert warnings(usual) is None
    assert "drifted" in warnings(other)[0]
    assert "hicu_drifted 1.0" in client.get("/metrics").text
    assert "certificate" in warnings(usual, min_confidence=0.9)[0]
    (warning,) = load(client, [("text",), *zip(other)])["warnings"]
    assert "drifted" in warning
