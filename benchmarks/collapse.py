"""Adaptive node collapse and back-off.

python benchmarks/collapse.py [brute_force] [greedy] [paper] [searched] [confidence] [medline]

With a MedDRA licence, set MEDDRA to the distribution's folder: `paper` then uses its real levels.
"""

import itertools
import json
import os
import time

import numpy as np
from running import RUNS, evaluate, hierarchy, main, split, target, train_and_test
from running import hicu as command

import hicu
from hicu.collapse.cuts import min_count_cut
from hicu.collapse.exact import ExactSearch
from hicu.collapse.objective import DEPTH, Answers, Objective
from hicu.hierarchy.label_tree import LabelTree
from hicu.hierarchy.surface_file import write_surface
from hicu.scorers.base import Run
from hicu.settings.schema import Settings
from hicu.tasks.collapse.held_out import HeldOut
from hicu.tasks.train.preparing import prepare
from hicu.utils.sparse import indicator


def every_cut(tree: LabelTree, nodes: list[int]) -> list[list[int]]:
    options = ([[node], *(every_cut(tree, tree.children[node]) if tree.children[node] else [])] for node in nodes)
    return [list(itertools.chain(*choice)) for choice in itertools.product(*options)]


def brute_force() -> None:
    """1,000 random trees of 16 nodes, each with 40 texts whose answers are right half the time."""
    for name, codes_per_text in {"accuracy": 1, "micro-F1": 3}.items():
        gaps = []
        for seed in range(1000):
            random = np.random.default_rng(seed)
            parents = {f"n{at}": f"n{random.integers(at)}" if at > 2 else None for at in range(16)}
            tree = LabelTree(hicu.Hierarchy.from_parents(parents), list(parents))
            gold, guesses = random.choice(tree.labels, (2, 40, codes_per_text))
            answers = np.where(random.random(gold.shape) < 0.5, gold, guesses)
            objective = Objective(tree, Answers(indicator(gold, tree.labels), indicator(answers, tree.labels)), "f1")
            weight = random.random()
            cuts = [ExactSearch(objective).at_weight(weight), *every_cut(tree, tree.children[-1])]
            values = objective.value(np.array([objective.totals(np.array(cut)) for cut in cuts]), weight)
            gaps.append(values.max() - values[0])
        print(f"{name}: short of the optimum on {np.count_nonzero(np.array(gaps) > 1e-8)} of 1,000 trees")
        target(f"largest gap for {name}", max(gaps), most=1e-8 if name == "accuracy" else 0.005)


def scored(corpus: str, folds: int | None = None) -> tuple[hicu.Corpus, hicu.Hierarchy, Objective]:
    train, _, tree, settings = prepare(
        hicu.read_corpus(split(corpus, "train")), None, hicu.load_hierarchy(hierarchy(corpus)), Settings()
    )
    answers = HeldOut(train, tree, "svc", settings, folds, Run()).answers(None, Run())
    return train, tree, Objective(LabelTree(tree, sorted(train.code_counts())), answers, "f1")


def greedy() -> None:
    """Whole searches with one hold-out: the exact one's time includes its fit and its refit."""
    corpus, tree = hicu.read_corpus(split("tac-soc", "train")), hicu.load_hierarchy(hierarchy("tac-soc"))
    hicu.find_surface(corpus, tree, folds=1, level=1)  # so that neither side pays for imports
    seconds, values = {}, {}
    for search in ("exact", "greedy"):
        started = time.perf_counter()
        report = hicu.find_surface(corpus, tree, search=search, depth_weight=0.1, folds=1).report
        seconds[search] = time.perf_counter() - started
        values[search], refitted = (
            report[name] + 0.1 * report["specificity"] for name in ("lifted_score", "refit_score")
        )
        print(f"{search}: {seconds[search]:.1f} s, objective {values[search]:.4f} lifted, {refitted:.4f} refitted")
    target("lifted objective, exact less greedy", values["exact"] - values["greedy"], least=-1e-9)
    target("time, greedy over exact", seconds["greedy"] / seconds["exact"], least=50)


def paper() -> None:
    meddra = os.environ.get("MEDDRA")
    surfaces = [
        ("leaves", "tac", ["--level", 99], (0.81, 0.58, 0.77)),
        ("min-count", "tac", ["--min-count", 5], None),
        ("organ-classes", "tac" if meddra else "tac-soc", ["--level", 1], (0.91, 0.90, 0.92)),
    ]
    for name, corpus, goal, published in surfaces:
        surface = RUNS / corpus / f"{name}.tsv"
        given = [split(corpus, "train"), "--hierarchy", meddra or hierarchy(corpus), "--set", "unknown_codes=keep"]
        command("collapse", *given, "--out", surface, "--model", "nb", "--folds", 1, *goal)
        for at, model in enumerate(("svc", "nb", "cnn")):
            folder = RUNS / corpus / f"{name}-{model}"
            command(
                "train", *given, "--dev", split(corpus, "dev"), "--model", model, "--surface", surface, "--out", folder
            )
            results = evaluate(folder, split(corpus, "test"))
            target(
                f"{name}, {results['labels']} classes, {model}",
                results["micro_f1"],
                least=published[at] if published else 0,
            )


def searched() -> None:
    """Each fixed surface against the searched one of the least depth weight that is at least as specific."""
    for corpus in ("bc5cdr", "medline-disease"):
        train, tree, objective = scored(corpus)
        labels, search = objective.tree, ExactSearch(objective)
        truth = indicator((document.codes for document in train), labels.labels)
        fixed = {f"level-{depth}": labels.level(depth) for depth in (3, 4)} | {
            "min-count-20": min_count_cut(labels, truth, 20)
        }
        for name, cut in fixed.items():
            low, high = 0.0, 100.0
            for _ in range(30):
                middle = (low + high) / 2
                enough = objective.totals(search.at_weight(middle))[DEPTH] >= objective.totals(cut)[DEPTH]
                low, high = (low, middle) if enough else (middle, high)
            scores = []
            for kind, own in {name: cut, f"searched-as-{name}": search.at_weight(high)}.items():
                file = RUNS / corpus / f"{kind}.tsv"
                write_surface(labels.surface(own), file, tree, train.code_counts())
                results = train_and_test(corpus, kind, "--model", "svc", "--surface", file)
                print(
                    f"  specificity {objective.totals(own)[DEPTH]:.3f}", results["surface"], results["original_codes"]
                )
                scores.append(results["micro_f1"])
            target(f"{corpus}, F1 gained over {name}", scores[1] - scores[0], least=0)


def confidence() -> None:
    """On the models that benchmarks/stack.py leaves, or else on new ones."""
    for corpus, model in itertools.product(("bc5cdr", "medline-disease"), ("stack", "svc")):
        kept = RUNS / corpus / f"{model}.json"
        results = (
            json.loads(kept.read_text("utf-8")) if kept.exists() else train_and_test(corpus, model, "--model", model)
        )
        (row,) = (row for row in results["by_confidence"] if row["min_confidence"] == 0.9)
        print(f"{corpus}, {model}: calibration error {results['calibration_error']:.3f}, {row}")
        target("answers right", row["precision"], least=0.88)
        target("texts answered thanks to back-off", row["answered"] - row["answered_without_back_off"], least=1e-9)
        if corpus == "bc5cdr":
            target("texts answered", row["answered"], least=0.8)
            target("texts answered at the gold code", row["at_gold_code"], least=0.6)


def medline() -> None:
    started = time.perf_counter()
    _, _, objective = scored("medline", folds=1)
    fit = time.perf_counter() - started
    goals = {
        "a depth weight": lambda search: search.at_weight(0.25),
        "a score": lambda search: search.with_score(0.6),
        "4,000 leaves": lambda search: search.with_leaves(4000),
    }
    for name, goal in goals.items():
        started, search = time.perf_counter(), ExactSearch(objective)
        goal(search)
        points = len(search.frontier)
        seconds = time.perf_counter() - started
        target(
            f"search for {name} with {points} frontier points ({seconds:.1f} s) over one fit ({fit:.0f} s)",
            seconds / fit,
            most=0.1,
        )


if __name__ == "__main__":
    main(brute_force, greedy, paper, searched, confidence, medline)
