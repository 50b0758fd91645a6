"""The default model and the terminology coder.

python benchmarks/stack.py [codiesp] [untrained] [medline] [phrases] [speed] [denials] [ablation] [embeddings] [scale]

`speed` and `denials` use the models that earlier parts leave. `embeddings` downloads a model.
"""

import json
import random
import statistics
import time

from running import DATA, RUNS, evaluate, hierarchy, main, settings, split, target, train_and_test
from running import hicu as command

import hicu
from hicu.corpus.labels import respelt
from hicu.datasets.files import Imported
from hicu.scorers.stack.kinds import phrase_key


def unseen_codes(results: dict) -> None:
    band = results["by_frequency"][0]
    share = band["gold_assignments"] / results["gold_assignments"]
    print(f"  codes unseen in training: {share:.1%} of the gold assignments, micro-F1 {band['micro_f1']:.3f}")


def codiesp() -> None:
    for corpus, language, least in (("codiesp-es", "spanish", 0.72), ("codiesp-en", "english", 0.63)):
        results = train_and_test(corpus, "stack", *settings(f"language={language}"), with_dev=True)
        unseen_codes(results)
        target(f"{corpus} MAP", results["map"], least=least)
        target(f"{corpus} micro-F1", results["micro_f1"], least=least)
    coder = hicu.Coder.load(RUNS / "codiesp-es" / "stack")
    test = respelt(hicu.read_corpus(split("codiesp-es", "test")), coder.hierarchy)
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


def untrained() -> None:
    model = RUNS / "codiesp-en" / "terms"
    print(f"Made in {command('train', '--hierarchy', 'icd10cm', '--out', model).seconds:.0f} s")
    results = evaluate(model, split("codiesp-en", "test"))
    target("codiesp-en with no training, MAP", results["map"], least=0.4)
    target("codiesp-en with no training, micro-F1", results["micro_f1"], least=0.4)


def denials() -> None:
    """For the 30 commonest codes of codiesp-en, how often "Has X." and "Denies X, Y or Z." get the code of X."""
    icd10 = hicu.load_hierarchy("icd10cm")
    codes = [
        code for code, _ in respelt(hicu.read_corpus(split("codiesp-en", "train")), icd10).code_counts().most_common(30)
    ]
    names = [icd10[code].title.split(",")[0].lower() for code in codes]
    texts = {
        "has": [f"Has {name}." for name in names],
        "denies": [f"Denies {name}, {names[at - 1]} or {names[at - 2]}." for at, name in enumerate(names)],
    }
    for model in ("terms", "stack", "hicu"):
        coder = hicu.Coder.load(RUNS / "codiesp-en" / model)
        for kind, own in texts.items():
            given = sum(code in prediction.codes for code, prediction in zip(codes, coder.suggest(own), strict=True))
            print(f"{model}, {kind}: {given} of {len(codes)} coded")


def medline() -> None:
    for corpus, least in (("medline-disease", 0.55), ("medline", 0.61)):
        results = train_and_test(corpus, "stack")
        unseen_codes(results)
        target(f"{corpus} micro-F1", results["micro_f1"], least=least)
        target(f"{corpus} peak memory, GB", results["gigabytes"], most=8)


def phrase_scores(corpus: str, name: str, *options: str, with_dev: bool = False) -> float:
    results = train_and_test(corpus, name, *options, with_dev=with_dev)
    trained = hicu.read_corpus(*(split(corpus, part) for part in ("train", "dev")[: 1 + with_dev]))
    seen, test = set(map(phrase_key, trained.texts)), hicu.read_corpus(split(corpus, "test"))
    new = hicu.Corpus(document for document in test if phrase_key(document.text) not in seen)
    top = hicu.evaluate(hicu.Coder.load(RUNS / corpus / name), new)["p_at_1"]
    print(f"  phrases unseen in training: {len(new) / len(test):.1%} of the rows, top-1 {top:.3f}")
    unseen_codes(results)
    return results["p_at_1"]


def phrases() -> None:
    for corpus, least in (("tac", 0.95), ("bc5cdr", 0.90), ("bc5cdr-abstracts", 0.93)):
        target(f"{corpus} top-1", phrase_scores(corpus, "stack"), least=least)
        phrase_scores(corpus, "stack-with-dev", with_dev=True)


def speed() -> None:
    """Prediction with evidence. Each model reads the dev notes to warm up, and is then timed on the test notes."""
    for corpus in ("codiesp-en", "medline-disease"):
        rates = {}
        for name in ("svc", "hicu", "stack"):
            if not (RUNS / corpus / name).exists():
                train_and_test(corpus, name, "--model", name)
            rounds = []
            for _ in range(3):
                coder, texts = hicu.Coder.load(RUNS / corpus / name), hicu.read_corpus(split(corpus, "test")).texts
                coder.suggest(hicu.read_corpus(split(corpus, "dev")).texts)
                started = time.perf_counter()
                coder.suggest(texts)
                rounds.append(len(texts) / (time.perf_counter() - started))
            rates[name] = statistics.median(rounds)
            peak = command("predict", RUNS / corpus / name, split(corpus, "test")).gigabytes
            print(f"{corpus}, {name}: {rates[name]:.0f} notes/s, {peak:.2f} GB to predict")
        target(f"{corpus} notes per second, stack over network", rates["stack"] / rates["hicu"], least=1 / 3)


def ablation() -> None:
    """Members are added in turn. Each model is trained on train and scored on dev, which also sets its threshold."""
    steps = {
        "terms": ["--model", "terms"],
        "ranker and associations": settings("linear=false neighbours=false network=false"),
        "linear": settings("linear=true neighbours=false network=false"),
        "similar notes": settings("linear=true neighbours=true network=false"),
        "network": settings("linear=true neighbours=true network=true"),
    }
    for corpus in ("codiesp-en", "medline-disease"):
        model, dev = RUNS / corpus / "ablation", split(corpus, "dev")
        for name, options in steps.items():
            run = command(
                "train",
                split(corpus, "train"),
                "--dev",
                dev,
                "--hierarchy",
                hierarchy(corpus),
                "--out",
                model,
                *options,
            )
            results = evaluate(model, dev)
            scores = f"MAP {results['map']:.3f}, micro-F1 {results['micro_f1']:.3f}"
            print(f"{corpus}, + {name}: {scores}, {run.seconds:.0f} s", flush=True)


def embeddings() -> None:
    phrase_scores("tac", "embeddings", *settings("embeddings=sentence-transformers/all-MiniLM-L6-v2 download=true"))


def scale() -> None:
    """200,000 synthetic notes, each the shuffled sentences of a medline-disease abstract. For time and memory only."""
    chance, source = random.Random(0), list(hicu.read_corpus(split("medline-disease", "train")))

    def note(at: int) -> hicu.Document:
        document = chance.choice(source)
        sentences = document.text.split(". ")
        return hicu.Document(
            str(at), ". ".join(chance.sample(sentences, len(sentences))), document.codes, patient=document.id
        )

    (corpus,) = Imported({"train": hicu.Corpus(map(note, range(200_000)))}).write(DATA / "scale")
    run = command(
        "train",
        corpus,
        "--hierarchy",
        hierarchy("medline-disease"),
        "--out",
        RUNS / "scale",
        *settings("network=false"),
    )
    print(json.dumps({"seconds": round(run.seconds), "gigabytes": round(run.gigabytes, 2)}))


if __name__ == "__main__":
    main(codiesp, untrained, medline, phrases, speed, denials, ablation, embeddings, scale)
