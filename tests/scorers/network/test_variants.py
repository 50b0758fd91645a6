"""Every encoder and decoder, through `hicu.train`."""

import gzip
import importlib
import re
import shutil
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import FILLER, SAMPLES, TITLES, TREE, notes

import hicu
from hicu.coder.coder import model_of
from hicu.text.tokens import word_spans

EXAMPLE = Path(__file__).parents[3] / "examples" / "gru-encoder"
TINY = {"epochs": 1, "dimensions": 8, "hidden": 6, "batch_size": 12, "precision": "fp32", "word_vectors": "random"}
TEXTS = ["Has asthma.", "Seen today. Has angina; sleeps well [SEP] \ud83d. " * 12, "x"]


def train(**settings):
    return hicu.train(notes(12), TREE, dev=notes(6, seed=1), model="hicu", settings=TINY | settings)


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    from transformers import BertConfig, BertModel, BertTokenizer

    words = sorted({*FILLER, *" ".join(TITLES.values()).lower().split()} - {"asthma"})
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", "has", "ast", "##hma", *words]
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
    folder = tmp_path_factory.mktemp("bert")
    BertTokenizer(vocab={piece: at for at, piece in enumerate(pieces)}).save_pretrained(folder)
    BertModel(BertConfig(vocab_size=len(pieces), max_position_embeddings=32, **sizes)).save_pretrained(folder)
    return folder


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    """The example, as pip would install it."""
    info = tmp_path / "site" / "gru_encoder-1.0.dist-info"
    info.mkdir(parents=True)
    points = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]["entry-points"]["hicu.encoders"]
    (info / "METADATA").write_text("Name: gru-encoder\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[hicu.encoders]\ngru = {points['gru']}\n")
    shutil.copy(EXAMPLE / "gru_encoder.py", info.parent)
    monkeypatch.syspath_prepend(info.parent)
    yield info
    sys.modules.pop("gru_encoder", None)


def check_alone_in_a_batch_and_after_loading(coder, folder):
    scorer = model_of(coder).scorer
    together = scorer.score(TEXTS).toarray()
    assert np.vstack([scorer.score([text]).toarray() for text in TEXTS]) == pytest.approx(together, abs=1e-5)
    assert not np.allclose(together[0], together[1], atol=1e-5)
    coder.save(folder)
    assert hicu.Coder.load(folder).suggest(TEXTS) == coder.suggest(TEXTS)


@pytest.mark.parametrize("encoder", ["cnn", "multirescnn", "bilstm", "rac", "caml", "dense", "pretrained", "gru"])
@pytest.mark.parametrize(
    "method",
    [
        {"correction": "add", "loss": "asl", "shortlist": 4, "precision": "bf16"},
        {"correction": "concat", "loss": "bce", "titles": False, "attention": "cross"},
    ],
)
def test_every_encoder_goes_down_the_tree_and_scores_the_same_alone_in_a_batch_and_after_loading(
    encoder, method, bert, plug_in, tmp_path
):
    coder = train(encoder=encoder, **method, **({"pretrained": bert, "chunk": 16} if encoder == "pretrained" else {}))
    assert model_of(coder).card.facts["codes at each level"] == [3, 5, 7]
    check_alone_in_a_batch_and_after_loading(coder, tmp_path / "model")


@pytest.mark.parametrize(
    ("encoder", "decoder"),
    [("rac", "rac"), ("caml", "dr-caml"), ("bilstm", "jointlaat"), ("dense", "msatt-kg"), ("caml", "hypercore")],
)
def test_every_baseline_trains_all_its_weights_and_scores_the_same_after_loading(
    encoder, decoder, tmp_path, monkeypatch
):
    idle, clip = set(), torch.nn.utils.clip_grad_norm_

    def watching(weights, *limit, **options):
        weights = list(weights)
        idle.update(weight.shape for weight in weights if weight.grad is None)
        return clip(weights, *limit, **options)

    monkeypatch.setattr(torch.nn.utils, "clip_grad_norm_", watching)
    check_alone_in_a_batch_and_after_loading(train(encoder=encoder, decoder=decoder, titles=False), tmp_path / "model")
    assert not idle


def test_dr_camls_weight_draws_the_output_vectors_to_the_titles():
    losses = []
    for weight in (0, 100):
        settings = TINY | {"encoder": "caml", "decoder": "dr-caml", "levels": 1, "description_weight": weight}
        lines = []
        hicu.train(
            notes(12), TREE, model="hicu", settings=settings | {"epochs": 8, "patience": 8}, progress=lines.append
        )
        losses.append([float(line.split("loss ")[1].split(",")[0]) for line in lines if "loss" in line])
    penalty = np.subtract(*losses[::-1])
    assert 0 < penalty[-1] < penalty[0] / 2


def test_chunks_are_encoded_apart_and_evidence_is_whole_words(bert):
    from transformers import BertModel

    from hicu.scorers.network.pretrained import open_pretrained

    reader, words = open_pretrained(str(bert), False, 8, "laat")
    note, model = words.encode("Has asthma. " * 3), BertModel.from_pretrained(bert)
    plain = [model(torch.tensor([[2, *chunk, 3]])).last_hidden_state[0, 1:-1] for chunk in (note[:6], note[6:])]
    torch.testing.assert_close(reader.states([note]), torch.cat(plain))  # exactly two chunks, and no empty third
    assert words.word_of_each_token("Has asthma.", np.array([(0, 3), (4, 10)])).tolist() == [0, 1, 1, -1]
    assert 3 not in words.encode("[SEP]")


def test_a_pretrained_model_is_not_fetched_unasked_and_its_limit_is_checked(bert):
    with pytest.raises(hicu.HicuError, match="download=true"):
        train(encoder="pretrained", pretrained="no-such/model")
    with pytest.raises(hicu.HicuError, match="at most 32 tokens"):
        train(encoder="pretrained", pretrained=bert)


def test_a_long_text_is_split_into_the_same_sub_words_piece_by_piece(bert, monkeypatch):
    from hicu.scorers.network import pretrained

    _, words = pretrained.open_pretrained(str(bert), False, 8, "laat")
    text = "Has asthma.  Seen\ntoday. " * 9
    spans = np.array(word_spans(text))
    whole = words.encode(text).tolist(), words.word_of_each_token(text, spans).tolist()
    monkeypatch.setattr(pretrained, "_PIECE", re.compile(pretrained._PIECE.pattern.replace("200000", "19"), re.DOTALL))
    assert (words.encode(text).tolist(), words.word_of_each_token(text, spans).tolist()) == whole


@pytest.mark.parametrize("module", ["transformers", "transformers.modeling_utils"])
def test_a_broken_transformers_is_named_and_the_model_is_not_blamed(module, monkeypatch):
    import_module = importlib.import_module

    def failing(name, *package):
        if f"{name}.".startswith(f"{module}."):
            raise ValueError("numpy.dtype size changed")
        return import_module(name, *package)

    monkeypatch.setattr(importlib, "import_module", failing)
    with pytest.raises(hicu.HicuError, match=r"transformers.*does not import.*dtype size") as raised:
        hicu.Coder.load(SAMPLES / "format-1" / "hicu-pretrained")
    assert "damaged" not in str(raised.value)


def test_a_model_names_its_plug_in_and_holds_no_code(plug_in, tmp_path):
    train(encoder="gru", levels=1).save(tmp_path / "model")
    assert {file.suffix for file in (tmp_path / "model").rglob("*.*")} == {".json", ".safetensors", ".md"}
    shutil.rmtree(plug_in)
    with pytest.raises(hicu.HicuError, match=r'no encoder "gru".*install the package'):
        hicu.Coder.load(tmp_path / "model")


@pytest.mark.parametrize("name", ["glove.txt", "word2vec.vec", "word2vec.txt.gz", "word2vec.bin"])
def test_words_start_from_the_users_vectors(tmp_path, name):
    own = {"Walks": [3, 0, 0, 0], "walking": [0, 4, 0, 0], "asthma": [0, 0, 2, 0], "zebra": [1, 1, 1, 1]}
    cells = (lambda v: np.float32(v).tobytes()) if "bin" in name else (lambda v: " ".join(map(str, v)).encode())
    content = (b"" if "glove" in name else b"4 4\n") + b"".join(
        f"{w} ".encode() + cells(v) + b"\n" for w, v in own.items()
    )
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    settings = {"encoder": "caml", "dimensions": "auto", "titles": False, "tune_words": False, "levels": 1}
    scorer = model_of(train(word_vectors=tmp_path / name, **settings)).scorer
    vectors = scorer.reader.word_vectors[scorer.tokeniser.encode("walk asthma")]
    torch.testing.assert_close(vectors, torch.tensor([[0.6, 0.8, 0, 0], [0, 0, 1, 0]]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("asthma 1 2 3 4\nhas 1 2\n", "line 2"),
        ("asthma 1 2 3 x\n", "line 1"),
        ("zebra 1 2 3 4\n", "no word"),
        ("has 1 2 3 nan\n", "NaN"),
    ],
)
def test_a_bad_file_of_vectors_is_refused(tmp_path, content, message):
    (tmp_path / "vectors.txt").write_text(content)
    with pytest.raises(hicu.HicuError, match=message):
        train(word_vectors=tmp_path / "vectors.txt")
