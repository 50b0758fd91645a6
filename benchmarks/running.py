"""Run `hicu` as a user would, and hold the figures against their targets."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

DATA = Path(__file__).parent / "data"
RUNS = Path(__file__).parent / "runs"
_missed: list[str] = []


class Finished(NamedTuple):
    output: str
    seconds: float
    gigabytes: float  # the peak of the largest process


# A process inherits its parent's peak memory, so a small launcher stands between.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], check=True)
print(f"\\n{resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss}", end="")
"""


def python(*arguments: object) -> Finished:
    started = time.perf_counter()
    command = [sys.executable, "-c", _LAUNCHER, *map(str, arguments)]
    output, _, peak = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout.rpartition(
        "\n"
    )
    return Finished(output, time.perf_counter() - started, int(peak) / (2**30 if sys.platform == "darwin" else 2**20))


def hicu(*arguments: object) -> Finished:
    return python("-m", "hicu", *arguments)


def hierarchy(corpus: str) -> str:
    return "icd10cm" if corpus.startswith("codiesp") else str(DATA / corpus / "hierarchy.tsv")


def split(corpus: str, name: str) -> Path:
    return DATA / corpus / f"{name}.jsonl"


def settings(pairs: str) -> list[str]:
    return [word for pair in pairs.split() for word in ("--set", pair)]


def evaluate(model: Path, corpus: Path) -> dict[str, Any]:
    return json.loads(hicu("evaluate", model, corpus, "--json").output)


def train_and_test(corpus: str, name: str, *options: object, with_dev: bool = False) -> dict[str, Any]:
    """Tune on dev, or with `with_dev` train on it too, and score on test. The results are kept beside the model."""
    model = RUNS / corpus / name
    data = [split(corpus, "train"), *([] if with_dev else ["--dev"]), split(corpus, "dev")]
    trained = hicu("train", *data, "--hierarchy", hierarchy(corpus), "--out", model, *options)
    results = evaluate(model, split(corpus, "test")) | {"seconds": trained.seconds, "gigabytes": trained.gigabytes}
    model.with_name(f"{name}.json").write_text(json.dumps(results, indent=1), "utf-8")
    shown = ("micro_f1", "macro_f1", "macro_auc", "macro_auc_all", "map", "p_at_1", "p_at_8", "seconds", "gigabytes")
    print(f"{corpus}, {name}: " + ", ".join(f"{key} {results[key]:.3f}" for key in shown), flush=True)
    return results


def target(name: str, value: float, *, least: float = -float("inf"), most: float = float("inf")) -> None:
    met = least <= value <= most
    bound = f"at least {least:.4g}" if most == float("inf") else f"at most {most:.4g}"
    print(f"{'met   ' if met else 'MISSED'} {name}: {value:.4g} ({bound})", flush=True)
    if not met:
        _missed.append(name)


def main(*parts: Callable[[], None]) -> None:
    """Run the parts named on the command line, or all. The exit status is 1 if a target is missed."""
    by_name = {part.__name__: part for part in parts}
    if not by_name.keys() >= set(sys.argv[1:]):
        sys.exit(f"The parts are {', '.join(by_name)}.")
    for name in sys.argv[1:] or by_name:
        by_name[name]()
    sys.exit(bool(_missed))
