import copy
import dataclasses
import itertools

import pytest
from helpers import PARENTS, QUICK, TITLES, TREE, confusable_phrases, notes

import hicu
from hicu.coder.coder import model_of
from hicu.scorers import MODELS

every_model = pytest.mark.parametrize("model", MODELS)
TEST = notes(50, seed=2)


@every_model
def test_shallow_deep_and_inner_labels_are_all_learnt(trained, model):
    predictions = trained(model).suggest(f"Has {TITLES[code]}. Seen today, stable at home." for code in PARENTS)
    assert [prediction.suggestions[0].code for prediction in predictions] == list(PARENTS)
    assert hicu.evaluate(trained(model), TEST)["micro_f1"] > 0.9


@every_model
def test_evidence_slices_the_raw_text(trained, model):
    text = "İİ 120/80 😀\r\nMe\u0301nie\u0300re. Has PNEUMONIA.\r\nSeen today."
    best = trained(model).suggest([text])[0].suggestions[0]
    assert (best.code, best.title, best.path) == ("L2", "Pneumonia", ("L",))
    assert "PNEUMONIA" in text[slice(*best.evidence[0])]


@every_model
def test_a_note_scores_the_same_alone_and_among_others(trained, model):
    texts = [TEST[0].text, " ".join(TEST.texts[:10]), *TEST.texts[1:]]
    alone, among = (model_of(trained(model)).scorer.score(batch).toarray()[0] for batch in (texts[:1], texts))
    assert alone == pytest.approx(among, abs=1e-5)


@every_model
def test_a_text_with_no_words_abstains_and_every_text_gets_one_result(trained, model):
    predictions = trained(model).suggest(["", " \n", "120/80", None, "qqq", *["Has asthma."] * 257])
    assert [prediction.status for prediction in predictions[:4]] == ["abstained"] * 3 + ["error"]
    assert [prediction.id for prediction in predictions] == [str(at) for at in range(262)]
    assert all(0 <= suggestion.score <= 1 for prediction in predictions for suggestion in prediction.suggestions)


@every_model
def test_a_seed_repeats_a_run_whatever_the_order_of_the_hierarchys_rows(trained, model):
    reordered = hicu.Hierarchy.from_parents(dict(reversed(PARENTS.items())), TITLES)
    again = hicu.train(notes(200), reordered, dev=notes(60, seed=1), model=model, settings=QUICK)
    assert again.suggest(TEST.texts) == trained(model).suggest(TEST.texts)


@every_model
def test_every_model_backs_off_where_it_cannot_tell_siblings_apart(model):
    tree = hicu.Hierarchy.from_parents(PARENTS, TITLES | dict.fromkeys(["L1", "L2"], "Wheezy chest"))
    coder = hicu.train(confusable_phrases(400), tree, dev=confusable_phrases(400, seed=1), model=model, settings=QUICK)
    unsure, sure = coder.suggest(["wheezy chest today", "angina today"], min_confidence=0.9)
    assert (unsure.codes, unsure.suggestions[0].backed_off) == (("L",), True)
    assert (sure.codes, sure.suggestions[0].backed_off) == (("H2",), False)
    assert len(coder.suggest(["angina and sepsis"])[0].codes) == 1


def test_several_confidences_sort_codes_into_tiers():
    coder = hicu.train(confusable_phrases(400), TREE, dev=confusable_phrases(400, seed=1), model="svc")
    (prediction,) = coder.suggest(["wheezy chest today"], min_confidence=[0.3, 0.9], top=0)
    assert prediction.codes == ("L",)
    assert prediction.tiers in [((0.9, ("L",)), (0.3, (code,))) for code in ("L1", "L2")]
    assert len(prediction.suggestions) == 2
    assert coder.suggest(["wheezy chest today"], min_confidence=1.0)[0].status == "abstained"


def test_the_ranking_holds_the_top_codes_and_every_code_of_the_answer(trained):
    for top, length in [(1, 2), (5, 5)]:
        (prediction,) = trained("svc").suggest(["Has asthma. Has sepsis. Seen today."], top=top)
        scores = [suggestion.score for suggestion in prediction.suggestions]
        assert (set(prediction.codes), len(scores), scores) == ({"L1", "S"}, length, sorted(scores, reverse=True))


def test_predictions_stream_from_an_endless_source(trained):
    assert next(trained("svc").stream(itertools.repeat("Has asthma."))).codes == ("L1",)


def test_evaluating_changes_nothing_in_the_model(trained):
    before = trained("svc").suggest(TEST.texts)
    hicu.evaluate(trained("svc"), TEST.recoded(lambda code: ["S"]))
    assert trained("svc").suggest(TEST.texts) == before


def test_an_unknown_gold_code_lowers_recall_and_is_named(trained, caplog):
    results = hicu.evaluate(trained("svc"), hicu.Corpus([hicu.Document("a", "Has asthma.", ["l1", "Z9"])]))
    assert (results["micro_precision"], results["micro_recall"]) == (1, 0.5)
    assert '"Z9"' in caplog.text


def test_a_cheap_model_refits_on_what_was_held_out():
    corpus = hicu.Corpus(hicu.Document(d.id, f"{d.text} word{at}", d.codes) for at, d in enumerate(notes(30)))
    assert {f"word{at}" for at in range(30)} <= set(
        model_of(hicu.train(corpus, TREE, model="nb")).scorer.features.names
    )


@pytest.mark.parametrize(("several", "single"), [(5, True), (6, False)])
def test_one_code_per_text_is_the_default_from_95_percent(several, single):
    corpus = hicu.Corpus(hicu.Document(str(at), "asthma", ["L1", "S"][: 1 + (at < several)]) for at in range(100))
    assert model_of(hicu.train(corpus, TREE, model="nb")).rule.single_label == single


@every_model
def test_the_smallest_corpus_trains(model):
    corpus = hicu.Corpus([hicu.Document("a", "asthma", ["L1"]), hicu.Document("b", "sepsis", ["S"])])
    coder = hicu.train(corpus, TREE, model=model, settings=QUICK)
    assert coder.suggest(["asthma"], min_confidence=0.9)[0].status == "abstained"


@pytest.mark.parametrize("options", [{"top": -1}, {"min_confidence": 90}, {"min_confidence": float("nan")}])
def test_bad_options_are_refused(trained, options):
    with pytest.raises(hicu.HicuError):
        trained("svc").suggest(["x"], **options)


def test_every_public_name_loads():
    assert all(getattr(hicu, name).__name__ == name for name in hicu.__all__)


@pytest.mark.parametrize(
    ("model", "settings", "warnings"),
    [
        ("svc", {"svc_cost": 2, "language": "spanish"}, []),
        ("svc", {"epochs": 3, "negation": False}, ['The model "svc" does not use negation, epochs.']),
        ("terms", {"negation": False, "svc_cost": 2}, ['The model "terms" does not use svc_cost.']),
        ("stack", {"network": False, "encoder": "rac"}, ["Without network=true, the stack does not use encoder."]),
    ],
)
def test_a_setting_that_changes_nothing_is_named(model, settings, warnings, caplog):
    hicu.train(notes(12), TREE, model=model, settings=settings)
    assert [message for message in caplog.messages if "does not use" in message] == warnings


@pytest.mark.parametrize(
    ("ending", "language", "warns"),
    [("con dolor en la pierna", "english", True), ("con dolor en la pierna", "spanish", False), ("", "english", False)],
)
def test_notes_in_another_language_get_a_warning(ending, language, warns, caplog):
    corpus = hicu.Corpus(hicu.Document(d.id, f"{d.text} {f'{ending}. ' * 6}", d.codes) for d in notes(12))
    hicu.train(corpus, TREE, model="nb", settings={"language": language})
    assert ("Set language=spanish" in caplog.text) == warns


def test_a_note_that_fails_gets_an_error_line_without_its_words(trained, monkeypatch):
    scorer = model_of(trained("nb")).scorer
    read = scorer.read

    def failing(texts):
        if "poison" in texts:
            raise MemoryError("poison")
        return read(texts)

    monkeypatch.setattr(scorer, "read", failing)
    good, bad, other = trained("nb").suggest(["Has asthma.", "poison", "Has sepsis."])
    assert (good.codes, bad.status, other.codes) == (("L1",), "error", ("S",))
    assert "MemoryError" in bad.error
    assert "poison" not in bad.error


@pytest.mark.parametrize("ages", [[40], [40, 50, 60]])
def test_a_list_of_ages_must_be_as_long_as_the_texts(trained, ages):
    with pytest.raises(hicu.HicuError, match="age and the texts differ in length"):
        trained("nb").suggest(["Has asthma.", "Has sepsis."], age=ages)


def test_a_corpus_with_one_coded_note_is_refused():
    corpus = hicu.Corpus(hicu.Document(str(n), f"Has asthma {n}.", ["L1"][: n == 0]) for n in range(20))
    with pytest.raises(hicu.HicuError, match="Too few notes have codes"):
        hicu.train(corpus, TREE, model="svc")


def test_a_suggestion_is_an_ordinary_frozen_dataclass(trained):
    found = trained("nb").suggest(["Has asthma."])[0].suggestions[0]
    assert found == hicu.Suggestion(**{part.name: getattr(found, part.name) for part in dataclasses.fields(found)})
    assert copy.deepcopy(found) == found
    with pytest.raises(dataclasses.FrozenInstanceError):
        found.score = 1.0
