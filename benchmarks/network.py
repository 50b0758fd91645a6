"""The accuracy of the HiCu network.

python benchmarks/network.py [default] [curriculum] [correction] [codiesp]
"""

import json
from itertools import product

from running import RUNS, evaluate, hierarchy, main, settings, split, target, train_and_test

import hicu


def default() -> None:
    results = train_and_test("medline-disease", "hicu", "--model", "hicu")
    target("micro-F1", results["micro_f1"], least=0.44)
    target("macro-AUC", results["macro_auc"], least=0.92)


def curriculum() -> None:
    """The paper's decoder, with one loss and one stopping rule on both sides."""
    variants = {"flat": "curriculum=false correction=none", "curriculum": "curriculum=true correction=add"}
    flat, tree = (
        train_and_test("medline-disease", name, "--model", "hicu", *settings(f"titles=false {pairs}"))
        for name, pairs in variants.items()
    )
    target("macro-AUC gained by the curriculum", tree["macro_auc"] - flat["macro_auc"], least=0.01)


def correction() -> None:
    """Both corrections under the other defaults, scored on dev alone."""
    for corpus, seeds in (("codiesp-en", 2), ("medline-disease", 1)):
        train, dev = (hicu.read_corpus(split(corpus, name)) for name in ("train", "dev"))
        tree = hicu.load_hierarchy(hierarchy(corpus))
        for seed, name in product(range(seeds), ("add", "concat")):
            coder = hicu.train(train, tree, dev=dev, model="hicu", settings={"correction": name}, seed=seed)
            results = hicu.evaluate(coder, dev)
            scores = ", ".join(f"{key} {results[key]:.3f}" for key in ("map", "micro_f1", "macro_auc"))
            print(f"{corpus}, {name}, seed {seed}: {scores}", flush=True)


def codiesp() -> None:
    results = train_and_test("codiesp-en", "hicu", "--model", "hicu")
    train, test = (hicu.read_corpus(split("codiesp-en", name)) for name in ("train", "test"))
    ranking = [{"code": code, "score": count / len(train)} for code, count in train.code_counts().most_common()]
    lines = (json.dumps({"id": document.id, "codes": [], "suggestions": ranking}) + "\n" for document in test)
    baseline = RUNS / "codiesp-en" / "most-frequent.jsonl"
    baseline.write_text("".join(lines), "utf-8")
    target(
        "MAP, against the most frequent codes",
        results["map"],
        least=evaluate(baseline, split("codiesp-en", "test"))["map"],
    )


if __name__ == "__main__":
    main(default, curriculum, correction, codiesp)
