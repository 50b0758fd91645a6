"""Training and prediction on two cores, alone and beside a busy process. For Linux, on a quiet machine.

python benchmarks/busy.py [command] [library]

`library` is a Python program that imports PyTorch and LightGBM before hicu.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from running import hierarchy, main, python, settings, split, target

CORPUS, NOTES = "medline-disease", 200
SETTINGS = settings("network=true epochs=1 levels=2 word_vectors=random unknown_codes=keep")
USUAL_SPIN = {"GOMP_SPINCOUNT": "300000"}  # OpenMP's own default
IMPORTED_FIRST = "import torch, lightgbm; from hicu.cli import main; main()"


@contextmanager
def busy_process() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def compare(*start: str, predict_too: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        notes, model = Path(folder, "notes.jsonl"), Path(folder, "model")
        notes.write_bytes(b"".join(split(CORPUS, "train").read_bytes().splitlines(keepends=True)[:NOTES]))
        jobs = {"training": ["train", notes, "--hierarchy", hierarchy(CORPUS), "--out", model, *SETTINGS]}
        if predict_too:
            jobs["prediction"] = ["predict", model, split(CORPUS, "dev"), "--out", Path(folder, "coded.jsonl")]
        for name, arguments in jobs.items():
            measure(name, lambda arguments=arguments: python(*start, *arguments).seconds)


def measure(name: str, seconds: Callable[[], float]) -> None:
    alone = seconds()
    with mock.patch.dict(os.environ, USUAL_SPIN):
        spinning = seconds()
    with busy_process():
        beside = seconds()
    print(
        f"{name}: {alone:.1f} s alone, {spinning:.1f} s with OpenMP's usual spin, {beside:.1f} s beside a busy process"
    )
    target(f"{name}: beside a busy process, over alone", beside / alone, most=2)
    target(f"{name}: alone, over the usual spin", alone / spinning, most=1.05)  # two equal runs differ by as much


def command() -> None:
    compare("-m", "hicu", predict_too=True)


def library() -> None:
    compare("-c", IMPORTED_FIRST, predict_too=False)


if __name__ == "__main__":
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.pop(variable, None)
    main(command, library)
