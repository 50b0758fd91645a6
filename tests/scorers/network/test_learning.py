"""Every encoder and baseline solves a corpus in which a fixed phrase gives each code."""

import random

import numpy as np
import pytest

import hicu
from hicu.coder.coder import model_of
from hicu.scorers.network.vocabulary import UNKNOWN, Vocabulary, with_unknown_words
from hicu.scorers.network.word_vectors import word2vec

CUES = {
    "H1": "crushing chest pain",
    "H2": "swollen ankles and breathlessness",
    "K1": "burning on passing urine",
    "L1": "wheeze at night",
    "L2": "cough with green sputum",
}
TITLES = {"H1": "Infarction", "H2": "Heart failure", "K1": "Cystitis", "L1": "Asthma", "L2": "Pneumonia"}
TREE = hicu.Hierarchy.from_parents(
    {code: code[0] for code in CUES}, TITLES | {"H": "Heart", "K": "Kidney", "L": "Lung"}
)
FILLER = (
    "patient seen today in clinic stable review plan home walks sleeps well tablets weekly family visit diet advice"
)


def notes(number, seed):
    chance = random.Random(seed)

    def note(row):
        codes = chance.sample(list(CUES), chance.randint(1, 2))
        sentences = [CUES[code] for code in codes] + [" ".join(chance.sample(FILLER.split(), 6)) for _ in range(3)]
        chance.shuffle(sentences)
        return hicu.Document(f"{seed}-{row}", ". ".join(sentences) + ".", codes, patient=f"{seed}-{row}")

    return hicu.Corpus(map(note, range(number)))


def train(model="hicu", seed=0, **settings):
    return hicu.train(notes(250, seed), TREE, model=model, seed=seed, settings={"precision": "fp32"} | settings)


def check_solved(coder):
    results = hicu.evaluate(coder, notes(100, seed=99))
    assert results["map"] > 0.99
    assert results["micro_f1"] > 0.98


@pytest.fixture(scope="module")
def default_network():
    return train(epochs=3)


def test_the_default_network_tells_siblings_apart(default_network):
    check_solved(default_network)


@pytest.mark.parametrize(
    "settings",
    [
        {"encoder": "rac"},
        {"encoder": "multirescnn", "dimensions": 32, "hidden": 12},
        {"encoder": "bilstm", "hidden": 32, "epochs": 4},
        {"encoder": "caml"},
        {"encoder": "dense", "hidden": 32, "epochs": 4},
        {"encoder": "rac", "decoder": "rac", "dimensions": 64, "hidden": 64, "titles": False, "epochs": 4},
        {"encoder": "caml", "decoder": "dr-caml", "titles": False},
        {"encoder": "bilstm", "decoder": "jointlaat", "hidden": 32, "titles": False},
        {"encoder": "dense", "decoder": "msatt-kg", "hidden": 32, "titles": False},
        {"encoder": "caml", "decoder": "hypercore", "titles": False},
        {"model": "cnn"},
    ],
    ids=lambda settings: "-".join(value for value in settings.values() if isinstance(value, str)),
)
def test_every_encoder_and_baseline_solves_it(settings):
    check_solved(train(**{"epochs": 2, "levels": 1} | settings))


@pytest.mark.parametrize("attention", ["laat", "cross"])
def test_a_transformer_from_a_folder_solves_it(attention, tmp_path):
    """Its weights are random, since tests download nothing, so it needs more than the rate for fine-tuning."""
    transformers = pytest.importorskip("transformers")
    words = sorted(set(" ".join([FILLER, *CUES.values()]).split()))
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", *words]
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    transformers.set_seed(0)
    transformers.BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)}).save_pretrained(tmp_path)
    transformers.BertModel(transformers.BertConfig(vocab_size=len(pieces), **sizes)).save_pretrained(tmp_path)
    encoder = {"encoder": "pretrained", "pretrained": tmp_path, "chunk": 16, "attention": attention}
    check_solved(train(**encoder, learning_rate=3e-3, epochs=3, levels=1))


@pytest.mark.parametrize("before", ["Seen 12/03 Café", "Zork blip quux frob nitz."])
def test_unknown_words_add_no_code(default_network, before):
    texts = [f"{before} {cue}. Patient stable, review in clinic." for cue in CUES.values()]
    scores = model_of(default_network).scorer.score(texts).toarray()
    assert scores == pytest.approx(np.eye(len(CUES)), abs=0.2)


def test_unknown_words_are_put_only_into_a_corpus_that_lacks_them_and_replace_nothing():
    known = [np.arange(1, 20)] * 50
    changed = with_unknown_words(known, seed=0)
    assert 20 < sum(UNKNOWN in note for note in changed) < 50
    assert all(note[note != UNKNOWN].tolist() == list(range(1, 20)) for note in changed)
    assert with_unknown_words(changed, seed=1) is changed


def test_word2vec_on_a_small_corpus_keeps_words_apart():
    vocabulary, encoded = Vocabulary.learn(notes(250, 0).texts, [], "english")
    vectors = word2vec(encoded, len(vocabulary), 100, seed=0)
    assert np.triu(vectors @ vectors.T, 1).max() < 0.8
