"""The default model.

python benchmarks/stack.py [codiesp] [medline] [phrases] [few_notes] [long_notes] [denials] [curve] [network_curve]
    [embeddings] [scale]

`long_notes` and `denials` use the model that `codiesp` leaves. `embeddings` downloads a model.
"""

import json
import random
import statistics
from pathlib import Path

from running import DATA, RUNS, evaluate, hierarchy, main, settings, split, target, train_and_test
from running import hicu as command

import hicu
from hicu.corpus.labels import respelt
from hicu.datasets.files import Imported
from hicu.metrics.report import pair_f1
from hicu.text.tokens import phrase_key

VISIT_NOTES = Path(__file__).parents[2] / "shared" / "data" / "aci-bench" / "dev.jsonl"
CURVE_SIZES = (100, 400, 1600, 6400, 11_833)  # notes: the last is all of medline train


def unseen_codes(results: dict) -> None:
    band = results["by_frequency"][0]
    share = band["gold_assignments"] / results["gold_assignments"]
    print(f"  codes unseen in training: {share:.1%} of the gold assignments, micro-F1 {band['micro_f1']:.3f}")


def codiesp() -> None:
    for corpus, language, least in (("codiesp-es", "spanish", 0.755), ("codiesp-en", "english", 0.67)):
        results = train_and_test(corpus, "stack", *settings(f"language={language}"), with_dev=True)
        unseen_codes(results)
        target(f"{corpus} MAP", results["map"], least=least)
        target(f"{corpus} micro-F1", results["micro_f1"], least=least)
    coder = hicu.Coder.load(RUNS / "codiesp-es" / "stack")
    test = respelt(hicu.read_corpus(split("codiesp-es", "test")), coder.hierarchy)
    if not any(document.spans for document in test):
        print("Evidence is not measured: this copy of codiesp-es has no gold spans. corpora.py writes one that has.")
        return
    overlaps = [
        any(
            g.code == s.code and g.start < end and start < g.end
            for g in document.spans
            for start, end in s.evidence[:1]
        )
        for document, prediction in zip(test, coder.suggest(test.texts), strict=True)
        for s in prediction.suggestions
        if s.code in prediction.codes and s.code in document.codes
    ]
    target("correct codes whose first span overlaps a gold span", statistics.mean(overlaps), least=0.85)


def few_notes() -> None:
    """Three folds of the 67 visit notes of ACI-Bench, without external causes and Z79, as its SOURCE.md asks."""
    corpus, untrained = hicu.read_corpus(VISIT_NOTES), hicu.Coder.load("icd10cm")

    def scored(codes: tuple[str, ...]) -> list[str]:
        return [code for code in codes if not code.startswith(("V", "W", "X", "Y", "Z79"))]

    gold, of_stack, of_untrained = [], [], []
    for fold in range(3):
        test = corpus.subset(range(fold, len(corpus), 3))
        stack = hicu.train(corpus.subset([row for row in range(len(corpus)) if row % 3 != fold]), untrained.hierarchy)
        gold += [scored(document.codes) for document in test]
        of_stack += [scored(prediction.codes) for prediction in stack.suggest(test.texts)]
        of_untrained += [scored(prediction.codes) for prediction in untrained.suggest(test.texts)]
    baseline = pair_f1(gold, of_untrained)
    print(f"With no training: micro-F1 {baseline:.3f}")
    target("the stack on aci-bench dev, micro-F1", pair_f1(gold, of_stack), least=baseline - 0.03)


def long_notes() -> None:
    prose = "\n".join(hicu.read_corpus(split("codiesp-en", "train")).texts) * 5
    for name, text in {"repeated": "left fracture femur.\n" * 70_000, "prose": prose[:4_999_000]}.items():
        seconds = []
        for part in (text[: len(text) // 5], text):
            (RUNS / "long.jsonl").write_text(json.dumps({"id": "1", "text": part}), "utf-8")
            run = command("predict", RUNS / "codiesp-en" / "stack", RUNS / "long.jsonl")
            seconds.append(run.seconds)
        target(f"{name}, GB", run.gigabytes, most=1.5)
        target(f"{name}, seconds over those of a fifth of it", seconds[1] / seconds[0], most=6)


def denials() -> None:
    """For the 30 commonest codes of codiesp-en, how often "Has X." and "Denies X, Y or Z." get the code of X."""
    icd10 = hicu.load_hierarchy("icd10cm")
    codes = [
        code for code, _ in respelt(hicu.read_corpus(split("codiesp-en", "train")), icd10).code_counts().most_common(30)
    ]
    names = [icd10[code].title.split(",")[0].lower() for code in codes]
    texts = {
        "has": [f"Has {name}." for name in names],
        "denies": [f"Denies {name}, {names[row - 1]} or {names[row - 2]}." for row, name in enumerate(names)],
    }
    for model, folder in {"no training": "icd10cm", "stack": RUNS / "codiesp-en" / "stack"}.items():
        coder = hicu.Coder.load(folder)
        for kind, sentences in texts.items():
            given = sum(
                code in prediction.codes for code, prediction in zip(codes, coder.suggest(sentences), strict=True)
            )
            print(f"{model}, {kind}: {given} of {len(codes)} coded")


def medline() -> None:
    for corpus, least in (("medline-disease", 0.575), ("medline", 0.625)):
        results = train_and_test(corpus, "stack")
        unseen_codes(results)
        target(f"{corpus} micro-F1", results["micro_f1"], least=least)
        target(f"{corpus} peak memory, GB", results["gigabytes"], most=8)


def phrase_scores(corpus: str, name: str, *options: str) -> float:
    results = train_and_test(corpus, name, *options)
    trained = hicu.read_corpus(split(corpus, "train"))
    seen, test = set(map(phrase_key, trained.texts)), hicu.read_corpus(split(corpus, "test"))
    new = hicu.Corpus(document for document in test if phrase_key(document.text) not in seen)
    top = hicu.evaluate(hicu.Coder.load(RUNS / corpus / name), new)["p_at_1"]
    print(f"  phrases unseen in training: {len(new) / len(test):.1%} of the rows, top-1 {top:.3f}")
    unseen_codes(results)
    return results["p_at_1"]


def phrases() -> None:
    for corpus, least in (("tac", 0.945), ("bc5cdr", 0.915)):
        target(f"{corpus} top-1", phrase_scores(corpus, "stack"), least=least)


def learning_curve(models: dict[str, list[str]], sizes: tuple[int, ...]) -> None:
    """Micro-F1 on medline dev, which also sets each threshold, as the training set grows."""
    everything, dev = hicu.read_corpus(split("medline", "train")), split("medline", "dev")
    for size in sizes:
        sample = everything.subset(sorted(random.Random(0).sample(range(len(everything)), size)))
        (train,) = Imported({"train": sample}).write(RUNS / "medline" / "sample")
        for name, options in models.items():
            model = RUNS / "medline" / f"curve-{size}-{name}"
            run = command("train", train, "--dev", dev, "--hierarchy", hierarchy("medline"), "--out", model, *options)
            print(f"{size} notes, {name}: {evaluate(model, dev)['micro_f1']:.3f}, {run.seconds:.0f} s", flush=True)


def curve() -> None:
    learning_curve({"terms": ["--model", "terms"]}, CURVE_SIZES[:1])  # it learns only a threshold, and that from dev
    learning_curve({"stack": []}, CURVE_SIZES)


def network_curve() -> None:
    learning_curve({"network": ["--model", "hicu"], "stack-with-network": settings("network=true")}, CURVE_SIZES)


def embeddings() -> None:
    phrase_scores("tac", "embeddings", *settings("embeddings=sentence-transformers/all-MiniLM-L6-v2 download=true"))


def scale() -> None:
    """200,000 synthetic notes, each the shuffled sentences of a medline-disease abstract. For time and memory only."""
    chance, source = random.Random(0), list(hicu.read_corpus(split("medline-disease", "train")))

    def note(row: int) -> hicu.Document:
        document = chance.choice(source)
        sentences = document.text.split(". ")
        return hicu.Document(
            str(row), ". ".join(chance.sample(sentences, len(sentences))), document.codes, patient=document.id
        )

    (corpus,) = Imported({"train": hicu.Corpus(map(note, range(200_000)))}).write(DATA / "scale")
    run = command(
        "train",
        corpus,
        "--hierarchy",
        hierarchy("medline-disease"),
        "--out",
        RUNS / "scale",
    )
    print(json.dumps({"seconds": round(run.seconds), "gigabytes": round(run.gigabytes, 2)}))


if __name__ == "__main__":
    main(codiesp, medline, phrases, few_notes, long_notes, denials, curve, network_curve, embeddings, scale)
