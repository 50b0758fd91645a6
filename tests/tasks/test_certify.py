import json
from dataclasses import replace

import pytest
from helpers import EVENT_TREE, EVENTS, TREE, notes, verbatims, write_corpus, write_table

import hicu
from hicu import Corpus, Document
from hicu.coder import saving
from hicu.coder.coder import model_of
from hicu.coder.drift import DriftMonitor

AUDIT = verbatims(600, seed=1)


@pytest.fixture(scope="module")
def certified(verbatim_coder):
    return hicu.certify(verbatim_coder, AUDIT, precision=0.98)[0]


def autos(coder, texts, **options):
    return [prediction.auto for prediction in coder.suggest(texts, **options)]


def test_sure_answers_pass_and_doubtful_flagged_or_empty_ones_do_not(verbatim_coder, certified):
    texts = ["nausea", "tummy trouble", "nausea and rash", "denies nausea", "", 7]
    assert autos(certified, texts) == [True] + [False] * 5
    assert autos(certified, texts, split=True) == [True] + [False] * 5
    assert autos(verbatim_coder, texts) == [None] * 6
    assert certified.id != verbatim_coder.id


def test_the_report_counts_what_predict_then_passes(verbatim_coder):
    certified, report = hicu.certify(verbatim_coder, AUDIT, precision=0.98)
    passed = [(p.codes, d.codes) for p, d in zip(certified.suggest(AUDIT.texts), AUDIT, strict=True) if p.auto]
    assert (report["passed"], report["passed_wrong"]) == (len(passed), sum(a != b for a, b in passed))
    assert 0.8 < report["coverage"] < 0.9


def test_another_answer_than_the_audited_one_never_passes(certified):
    assert autos(certified, ["nausea"], synonyms={"nausea": "E1"}) == [False]
    assert autos(certified, ["nausea"], synonyms={"queasy": "E1"}) == [True]
    assert autos(certified, ["nausea"], min_confidence=0.5) == [False]
    assert autos(certified, ["nausea"], assignable_only=True) == [False]


@pytest.mark.parametrize("text", ["nausea " * 20, "übelkeit seit gestern nausea"])
def test_a_text_unlike_the_audit_says_so_and_never_passes(certified, text):
    (prediction,) = certified.suggest([text])
    assert "unlike_audit" in prediction.flags
    assert prediction.auto is False


def test_drift_is_reported_once_and_only_for_other_text(certified):
    def warnings(texts):
        monitor = DriftMonitor(model_of(certified))
        said = [monitor.observe(p.auto, p.flags) for p in certified.suggest(texts)] + [monitor.finish()]
        return len(list(filter(None, said)))

    usual = verbatims(900, seed=2).texts
    assert [warnings(usual), warnings(notes(8).texts), warnings(usual + notes(300).texts)] == [0, 1, 1]


def test_a_small_sample_passes_nothing_and_says_how_many_rows_would_do(verbatim_coder):
    certified, report = hicu.certify(verbatim_coder, AUDIT.subset(range(60)), precision=0.98)
    assert not any(autos(certified, AUDIT.texts))
    assert f"about {report['rows_needed']} rows" in report["summary"]
    enough = AUDIT.subset(range(int(report["rows_needed"] * 1.2)))
    assert hicu.certify(verbatim_coder, enough, precision=0.98)[1]["passed"]


def test_rows_of_one_patient_are_one_unit(verbatim_coder):
    few = Corpus(replace(document, patient=f"p{row % 10}") for row, document in enumerate(AUDIT))
    report = hicu.certify(verbatim_coder, few, precision=0.98)[1]
    assert (report["units"], report["passed"]) == (10, 0)


def test_a_training_row_is_refused_also_after_saving_and_updating(verbatim_coder, tmp_path):
    hicu.update(verbatim_coder, EVENT_TREE)[0].save(tmp_path)
    with pytest.raises(hicu.HicuError, match=r"1 row with the id and the text.*v0-7"):
        hicu.certify(hicu.Coder.load(tmp_path), Corpus([*AUDIT, verbatims(400)[7]]), precision=0.98)


@pytest.mark.parametrize("with_patients", [True, False])
def test_a_table_with_no_ids_is_known_by_its_rows_and_not_by_its_name(tmp_path, with_patients):
    def table(path, corpus):
        path.parent.mkdir(exist_ok=True)
        rows = [(d.text, d.codes[0], d.id if with_patients else "") for d in corpus]
        return hicu.read_corpus(write_table(path, [("text", "codes", "patient"), *rows]))

    coder = hicu.train(table(tmp_path / "ae.csv", verbatims(400)), EVENT_TREE, model="nb")
    assert hicu.certify(coder, table(tmp_path / "new" / "ae.csv", AUDIT), precision=0.9)[1]["passed"]
    with pytest.raises(hicu.HicuError, match="trained or tuned on"):
        hicu.certify(
            coder, table(tmp_path / "copy.csv", verbatims(400).subset(range(with_patients, 400))), precision=0.9
        )


def test_an_update_or_an_upgrade_voids_the_certificate(certified, tmp_path, monkeypatch, caplog):
    hicu.update(certified, EVENT_TREE)[0].save(tmp_path / "updated")
    assert autos(hicu.Coder.load(tmp_path / "updated"), ["nausea"]) == [None]
    assert "Certificate" not in (tmp_path / "updated/README.md").read_text()
    certified.save(tmp_path / "model")
    assert autos(hicu.Coder.load(tmp_path / "model"), ["nausea"]) == [True]
    monkeypatch.setattr(saving, "version", lambda name: "99")
    assert autos(hicu.Coder.load(tmp_path / "model"), ["nausea"]) == [False]
    assert "certify it again" in caplog.text


def test_a_model_with_no_training_gains_probabilities_and_keeps_its_answers():
    plain, test = hicu.train(None, TREE), notes(100, seed=2)
    certified, report = hicu.certify(plain, notes(400, seed=1), precision=0.9)
    assert (plain.calibrated, certified.calibrated) == (False, True)
    assert [p.codes for p in plain.suggest(test.texts)] == [p.codes for p in certified.suggest(test.texts)]
    assert report["passed"]
    assert certified.suggest(["Has asthma."], min_confidence=0.5)[0].codes == ("L1",)


def test_low_probabilities_from_the_audit_do_not_hold_back_what_it_counted_as_passed():
    """Long lists, of which coders keep one event, teach that a perfect match is seldom right."""
    codes = list(EVENTS)
    alone = [Document(f"a{row}", EVENTS[code], [code]) for row, code in enumerate(codes * 8)]
    lists = [Document(f"l{row}", ". ".join(EVENTS.values()), [code]) for row, code in enumerate(codes * 20)]
    audit = Corpus(alone + lists)
    plain = hicu.train(None, EVENT_TREE, settings={"single_label": True})
    certified, report = hicu.certify(plain, audit, precision=0.9)
    passed = [prediction for prediction in certified.suggest(audit.texts) if prediction.auto]
    assert len(passed) == report["passed"] > 0
    assert passed[0].suggestions[0].score < 0.2


def test_evaluate_checks_a_certificate_on_a_new_audit(certified):
    fresh = verbatims(300, seed=3)
    recoded = fresh.recoded(lambda code: ["E2" if code == "E10" else code])
    good, bad = (hicu.evaluate(certified, corpus) for corpus in (fresh, recoded))
    assert (good["certificate"]["holds"], bad["certificate"]["holds"]) == (True, False)
    answers = [prediction.codes for prediction in certified.suggest(fresh.texts)]
    assert good["wholly_right"] == sum(a == d.codes for a, d in zip(answers, fresh, strict=True)) / 300


def test_the_command_certifies_in_place_with_a_report(verbatim_coder, run, tmp_path):
    model, page = tmp_path / "model", tmp_path / "report.html"
    verbatim_coder.save(model)
    audit = write_corpus(tmp_path / "audit.jsonl", AUDIT)
    status, output, said = run("certify", model, audit, "--precision", 0.98, "--out", model, "--json", "--report", page)
    assert (status, json.loads(output)["model"]) == (0, hicu.Coder.load(model).id)
    assert "count as independent" in said
    assert "Coverage against error" in page.read_text()
    assert json.loads(run("predict", model, "--text", "rash")[1])["auto"] is True
    assert "certified on 600 rows" in run("evaluate", model, audit)[2]
    assert "such as 0.98, not 98" in run("certify", model, audit, "--precision", 98, "--out", model)[2]
