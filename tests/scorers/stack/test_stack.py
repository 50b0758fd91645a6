import random
import shutil
from dataclasses import dataclass, replace

import numpy as np
import pytest
from helpers import FILLER, PARENTS, QUICK, TITLES, TREE, confusable_phrases, notes

import hicu
from hicu.coder.coder import model_of
from hicu.corpus.documents import CodedSpan
from hicu.scorers.base import Run, Task
from hicu.scorers.network.embeddings import Embeddings
from hicu.scorers.stack.candidates import Candidates, best_keys
from hicu.scorers.stack.folds import Folds
from hicu.scorers.stack.members import MEMBERS
from hicu.scorers.stack.members.base import Opinion, Proposer
from hicu.scorers.stack.members.coverage import Coverage
from hicu.scorers.stack.members.network import Network, on_commonest_codes
from hicu.scorers.stack.observation import Observation
from hicu.scorers.stack.plan import Plan
from hicu.scorers.terms.coding import NoteCoder
from hicu.settings.schema import Settings
from hicu.utils.sparse import Matrix

NO_NETWORK = {"network": False}


def test_it_gives_a_code_that_has_no_training_example():
    titles = {f"c{at}": "".join(random.Random(at).choices("bcdfglmnprstaeiou", k=9)) for at in range(150)}
    chance = random.Random(0)
    corpus = hicu.Corpus(
        hicu.Document(str(at), " ".join(f"Has {titles[c]}. {' '.join(FILLER[:5])}." for c in codes), codes)
        for at, codes in enumerate(chance.sample(list(titles)[1:], 2) for _ in range(100))
    )
    coder = hicu.train(corpus, hicu.Hierarchy.from_parents(dict.fromkeys(titles), titles), settings=NO_NETWORK)
    assert coder.suggest([f"Has {titles['c0']}. {' '.join(FILLER)}."])[0].codes == ("c0",)


def with_spans(number):
    """Notes that call pneumonia by a name that the terminology lacks."""
    for document in notes(number):
        text = document.text.replace("pneumonia", "wet lower bellows")
        start = text.find("wet")
        yield replace(document, text=text, spans=(("L2", start, start + 17),) if start >= 0 else ())


def test_evidence_spans_become_terms_and_the_evidence_is_the_whole_phrase():
    coder = hicu.train(hicu.Corpus(with_spans(100)), TREE, settings=NO_NETWORK)
    text = "Seen today in clinic. Has wet lower bellows. Walks well."
    best = coder.suggest([text])[0].suggestions[0]
    assert (best.code, text[slice(*best.evidence[0])]) == ("L2", "wet lower bellows")


def test_a_texts_own_labels_and_spans_never_reach_its_features():
    documents, fold = list(with_spans(60)), np.arange(60) % 3
    changed = [
        replace(d, codes=("S",), spans=(CodedSpan("S", 0, d.text.index(".")),)) if fold[at] == 0 else d
        for at, d in enumerate(documents)
    ]
    features = []
    for corpus in map(hicu.Corpus, (documents, changed)):
        task = Task(corpus, hicu.Corpus([]), sorted(PARENTS), TREE, Settings())
        plan = Plan.of(task, 0)
        proposers = {name: m for name, m in MEMBERS.items() if issubclass(m, Proposer) and m.suits(plan)}
        rows = Folds(corpus, fold, plan, Run()).rows(proposers)
        features.append((rows.features[fold[rows.text] == 0], rows.features[fold[rows.text] == 1]))
    # Learnt terms are numbered otherwise, so the logistic model's sums are rounded otherwise at every step.
    is_iterated = np.array(["mention" in name or "surroundings" in name for name in rows.columns])
    assert (np.abs(features[0][0] - features[1][0]) <= np.where(is_iterated, 0.005, 1e-6)).all()
    assert features[0][1].shape != features[1][1].shape or not np.allclose(features[0][1], features[1][1], atol=0.3)


def test_a_code_that_only_held_out_notes_have_is_no_label_of_the_network():
    task = Task(
        notes(20).recoded(lambda code: ["S"]), notes(5, seed=1), sorted(PARENTS), TREE, Settings(), may_refit=True
    )
    assert on_commonest_codes(task).labels == ["S"]


def test_it_says_what_it_chose_for_notes_and_for_phrases():
    said = []
    hicu.train(notes(40), TREE, settings=NO_NETWORK, progress=said.append)
    hicu.train(confusable_phrases(40), TREE, progress=said.append)
    for_notes, for_phrases = (line for line in said if "the stack uses" in line)
    assert ("linear model" in for_notes, "network" in for_notes) == (True, False)
    assert "past codings" in for_phrases


def test_a_huge_corpus_is_sampled_for_the_members_that_would_not_scale():
    corpus = hicu.Corpus(hicu.Document(str(at), text, ["S"]) for at, text in enumerate(["some words " * 900] * 200_000))
    plan = Plan.of(Task(corpus, hicu.Corpus([]), ["S"], TREE, Settings()), 0)
    assert plan.sample < 0.05
    assert "a random 4% of the texts" in plan.announcement("terminology")


def test_a_phrase_always_coded_one_way_keeps_its_code_and_disagreements_are_reported(caplog, tmp_path):
    odd = [
        hicu.Document("odd", "Asthma", ["S"]),
        hicu.Document("a", "SECRET", ["L1"]),
        hicu.Document("b", "secret", ["H2"]),
    ]
    plain = [hicu.Document(f"{c}{w}", f"{TITLES[c]} {w}", [c]) for c in PARENTS for w in FILLER]
    hicu.train(hicu.Corpus([*odd, *plain, hicu.Document("long", "a whole note " * 9, ["S"])]), TREE).save(tmp_path)
    assert "whole note" not in (tmp_path / "scorer/past_codings/phrases.json").read_text()
    known, new, mixed = (
        p.suggestions[0] for p in hicu.Coder.load(tmp_path).suggest([" asthma", "astma attack", "secret"])
    )
    assert [(s.code, s.picked_by) for s in (known, new)] == [("S", "memory"), ("L1", "")]
    assert mixed.picked_by == ""
    assert known.reasons[0] == "Past coding: this phrase always had this code (1 time)."
    assert mixed.reasons[0] == "Past coding: this phrase had this code 1 of 2 times."
    assert '1 phrase coded in several ways, first at: Document "a" (L1 or H2)' in caplog.text
    assert "secret" not in caplog.text.lower()


@pytest.mark.parametrize("corpus", [notes(80), confusable_phrases(200)])
def test_a_hierarchy_with_no_titles_is_learnt_from_the_corpus(corpus):
    coder = hicu.train(corpus, hicu.Hierarchy.from_parents(PARENTS), settings=QUICK | {"network": True})
    assert coder.suggest(["Has sepsis. Seen today."])[0].codes == ("S",)


@pytest.fixture
def tiny_model(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    transformers = pytest.importorskip("transformers")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *FILLER, *" ".join(TITLES.values()).lower().split()]
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(words), **sizes)).save_pretrained(tmp_path / "tiny")
    transformers.BertTokenizer({word: at for at, word in enumerate(dict.fromkeys(words))}).save_pretrained(
        tmp_path / "tiny"
    )
    return tmp_path / "tiny"


def test_the_prompts_that_an_embedding_model_asks_for_are_passed_also_after_loading(tiny_model, tmp_path):
    library = pytest.importorskip("sentence_transformers")
    plain = library.SentenceTransformer(str(tiny_model))
    library.SentenceTransformer(str(tiny_model), prompts={"query": "seen ", "passage": "plan "}).save(str(tiny_model))
    Embeddings.build(str(tiny_model), False, ["asthma"], lambda share: None).save(tmp_path / "saved")
    query, passage, bare = plain.encode(["seen asthma", "plan asthma", "asthma"], normalize_embeddings=True)

    loaded = Embeddings.load(tmp_path / "saved", 2)

    assert loaded.terms[0] == pytest.approx(passage, abs=1e-3)
    assert loaded.encode(["asthma"])[0] == pytest.approx(query, abs=1e-5)
    assert Embeddings.load(tmp_path / "saved", 1).encode(["asthma"])[0] == pytest.approx(bare, abs=1e-5)


def test_an_embedding_model_is_copied_into_the_folder_and_never_downloaded_unasked(tiny_model, tmp_path):
    coder = hicu.train(notes(60), TREE, settings=NO_NETWORK | {"embeddings": tmp_path / "tiny"})
    coder.save(tmp_path / "model")
    shutil.rmtree(tmp_path / "tiny")
    texts = notes(5, seed=2).texts
    assert hicu.Coder.load(tmp_path / "model").suggest(texts) == coder.suggest(texts)
    assert "sentence embeddings" in model_of(coder).card.facts["members"]
    with pytest.raises(hicu.HicuError, match="download=true"):
        hicu.train(notes(60), TREE, settings={"embeddings": "made-up/model"})


@pytest.mark.parametrize("most_codes", [1, 3])
def test_a_few_notes_are_enough_without_titles(most_codes):
    coder = hicu.train(notes(40, 0, most_codes), hicu.Hierarchy.from_parents(PARENTS), settings=NO_NETWORK)
    assert hicu.evaluate(coder, notes(40, 1, most_codes))["micro_f1"] > 0.9


def test_coverage_joins_the_words_of_a_code_and_its_relatives():
    tree = hicu.Hierarchy.from_parents({"A": None, "B": "A", "C": None}, {"A": "Kidney", "B": "Cyst", "C": "Fever"})
    corpus = hicu.Corpus([hicu.Document("1", "fever", ["C"])])
    plan = Plan.of(Task(corpus, hicu.Corpus([]), [], tree, Settings()), 0)
    coverage = Coverage.fit(Folds(corpus, np.zeros(1, int), plan, Run()).training_set())
    matcher = coverage.resources.matcher
    seen = Observation(["fever", "kidney cyst"], NoteCoder(matcher, negation=True, family_history=True), matcher.links)
    columns = coverage.examine(seen, None).columns(Candidates(3 + np.arange(3), coverage.resources.ancestry))
    assert columns["own_coverage"] == pytest.approx([0.5, 0.5, 0])
    assert columns["with_ancestors_coverage"] == pytest.approx([0.5, 1, 0])
    assert columns["with_children_coverage"] == pytest.approx([1, 0.5, 0])
    assert (columns["own_first"].tolist(), columns["own_last"].tolist()) == ([1, 0, 0], [0, 1, 0])


@dataclass(frozen=True, kw_only=True)
class Exclamations(Proposer):
    """A toy member. No other sees the marks that it counts."""

    title = "exclamation marks"
    code_of_count: np.ndarray

    @classmethod
    def fit(cls, training):
        return cls(resources=training.resources, code_of_count=np.unique(training.truth.indices))

    def examine(self, seen, vectors):
        labels = self.code_of_count[[text.count("!") for text in seen.texts]]
        votes = Matrix((np.ones(len(labels)), (np.arange(len(labels)), labels)), shape=seen.shape)
        return Opinion(
            proposals=[best_keys(votes, 1)],
            columns=lambda candidates: {"marks": candidates.values(votes)},
            reasons=lambda row, asked: [["Counted the marks."] * int(label == labels[row]) for label in asked],
        )


def test_a_new_member_is_one_class_and_one_line_in_the_registry(monkeypatch, tmp_path):
    codes = sorted(PARENTS)
    texts = [" ".join(FILLER) + "!" * count for count in range(len(codes))]
    corpus = hicu.Corpus(hicu.Document(str(n), texts[n % 7], [codes[n % 7]]) for n in range(140))
    monkeypatch.setitem(MEMBERS, "exclamations", Exclamations)
    hicu.train(corpus, TREE, settings=NO_NETWORK).save(tmp_path)

    coder = hicu.Coder.load(tmp_path)

    assert [prediction.codes for prediction in coder.suggest(texts)] == [(code,) for code in codes]
    assert "exclamation marks" in model_of(coder).card.facts["members"]
    assert "Counted the marks." in coder.suggest(texts)[3].suggestions[0].reasons
    monkeypatch.delitem(MEMBERS, "exclamations")
    with pytest.raises(hicu.HicuError, match='no stack member "exclamations"'):
        hicu.Coder.load(tmp_path)


@pytest.mark.parametrize(
    ("settings", "has_network"),
    [
        ({}, False),
        ({"download": True}, False),
        (Settings().model_dump(), False),
        ({"epochs": 3, "network": False}, False),
        ({"network": True}, True),
        ({"encoder": "cnn"}, True),
        (Settings(epochs=3).model_dump(), True),
    ],
)
def test_notes_get_the_network_when_it_is_asked_for_or_set_up(settings, has_network):
    corpus = hicu.Corpus([hicu.Document("1", " ".join(FILLER), ["S"])])
    assert Network.suits(Plan.of(Task(corpus, hicu.Corpus([]), ["S"], TREE, Settings(**settings)), 0)) is has_network
