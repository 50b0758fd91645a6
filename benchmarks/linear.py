"""The `svc` model on medline, beside LibMultiLabel's linear models. Needs: pip install libmultilabel

python benchmarks/linear.py [tree] [one_vs_rest]

Each side goes from raw text to the eight best codes, in its own process, with its own default TF-IDF and solver.
"""

import contextlib
import json
import sys
import time
from collections.abc import Callable
from functools import cache

import numpy as np
from running import hierarchy, main, python, split, target

import hicu
from hicu.coder.coder import model_of
from hicu.utils.sparse import ranked

Predict = Callable[[list[str]], list[list[str]]]


def ours(train: hicu.Corpus) -> Predict:
    """The time also covers reading MeSH, and calibrating on dev."""
    tree, dev = hicu.load_hierarchy(hierarchy("medline")), hicu.read_corpus(split("medline", "dev"))
    scorer = model_of(hicu.train(train, tree, dev=dev, model="svc")).scorer

    def predict(texts: list[str]) -> list[list[str]]:
        scores = scorer.score(texts)
        return [[scorer.labels[at] for at in scores.indices[ranked(scores, row, 8)]] for row in range(len(texts))]

    return predict


def theirs(train: hicu.Corpus, method: str) -> Predict:
    from libmultilabel import linear
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import MultiLabelBinarizer

    words, codes = TfidfVectorizer(), MultiLabelBinarizer(sparse_output=True)
    truth = codes.fit_transform(document.codes for document in train).astype(float)
    model = getattr(linear, f"train_{method}")(truth, words.fit_transform(train.texts), verbose=False)

    def predict(texts: list[str]) -> list[list[str]]:
        rows = (linear.predict_values(model, words.transform(texts[at : at + 256])) for at in range(0, len(texts), 256))
        return [own for scores in rows for own in codes.classes_[np.argpartition(-scores, 8)[:, :8]].tolist()]

    return predict


def one_side(name: str) -> dict[str, float]:
    train, test = (hicu.read_corpus(split("medline", part)) for part in ("train", "test"))
    clock = [time.perf_counter()]
    with contextlib.redirect_stdout(sys.stderr):
        predict = ours(train) if name == "ours" else theirs(train, name)
    clock.append(time.perf_counter())
    answers = predict(test.texts)
    clock.append(time.perf_counter())
    right = np.mean([len(set(own) & set(document.codes)) / 8 for own, document in zip(answers, test, strict=True)])
    return dict(zip(("training", "prediction"), np.diff(clock), strict=True)) | {"p_at_8": right}


@cache
def side(name: str) -> dict[str, float]:
    figures = json.loads(python(__file__, "--side", name).output.splitlines()[-1])
    print(name, *(f"{key} {value:.3f}" for key, value in figures.items()), flush=True)
    return figures


def tree() -> None:
    for work in ("training", "prediction"):
        target(f"time of {work}, ours over the tree model's", side("ours")[work] / side("tree")[work], most=1)


def one_vs_rest() -> None:
    target("precision at 8", side("ours")["p_at_8"], least=side("1vsrest")["p_at_8"])


if __name__ == "__main__":
    if sys.argv[1:2] == ["--side"]:
        print(json.dumps(one_side(sys.argv[2])))
    else:
        main(tree, one_vs_rest)
