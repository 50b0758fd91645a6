"""Prediction at the scale of an archive, beside an earlier release.

python benchmarks/archive.py RELEASE/src [PART...]

Each side codes with a model that it trained itself. The models are kept in runs/archive/release/ and runs/archive/now/,
and one that is missing is trained first: delete them to train again. Run it on a quiet machine with two cores or more.
"""

import json
import os
import random
import re
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from statistics import median

from running import RUNS, evaluate, hicu, hierarchy, main, python, settings, split, target

SIDES = {"release": Path(sys.argv[1] if len(sys.argv) > 1 else "").resolve(), "now": Path(__file__).parents[1] / "src"}
VISIT_NOTES = Path(os.environ.get("ACI_BENCH", Path(__file__).parents[2] / "shared/data/aci-bench/dev.jsonl"))
LONG_RUN = int(os.environ.get("LONG_RUN", 8000))  # notes
JOBS_GAIN = 1.8
FLOAT_NOISE = 1e-5  # a network's 32-bit sums depend on the other notes of its batch
SCRATCH = tempfile.TemporaryDirectory()

# Times `suggest` on one core, once the model is loaded and has coded other texts.
_TIMED = """
import json, os, sys, time
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
import hicu
coder = hicu.Coder.load(sys.argv[1])
texts = [json.loads(line)["text"] for line in open(sys.argv[2], encoding="utf-8")]
coder.suggest(texts[:4])
started = time.process_time()
predictions = coder.suggest(texts[4:])
print(len(predictions) / (time.process_time() - started))
assert all(prediction.status != "error" for prediction in predictions)
"""


@contextmanager
def environment(**variables: object) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.update({name: str(value) for name, value in variables.items()})
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def on_one_thread(side: str):
    return environment(PYTHONPATH=SIDES[side], OMP_NUM_THREADS=1, OPENBLAS_NUM_THREADS=1)


def model(side: str, corpus: str) -> Path:
    """The default model for a corpus. For `icd10cm` it is the one with no training."""
    if (side, corpus) == ("now", "icd10cm"):
        return Path("icd10cm")
    folder = RUNS / "archive" / side / corpus
    if not folder.exists():
        data = [] if corpus == "icd10cm" else [split(corpus, "train"), "--dev", split(corpus, "dev")]
        tree = "icd10cm" if corpus == "icd10cm" else hierarchy(corpus)
        with environment(PYTHONPATH=SIDES[side]):
            hicu("train", *data, "--hierarchy", tree, "--set", "unknown_codes=keep", "--out", folder)
    return folder


def texts_of(*files: Path) -> list[str]:
    """Each once, so that no cache of answers can help."""
    lines = (line for file in files for line in file.read_text("utf-8").split("\n") if line)
    return list(dict.fromkeys(json.loads(line)["text"] for line in lines))


def written(name: str, texts: Iterable[str]) -> Path:
    path = Path(SCRATCH.name, f"{name}.jsonl")
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps({"id": f"n{number}", "text": text}) + "\n" for number, text in enumerate(texts))
    return path


def synthetic_notes(sentences_each: int) -> Iterator[str]:
    """Endless distinct notes, of sentences drawn from `codiesp-en`, each with a number that no other has."""
    texts = texts_of(*(split("codiesp-en", name) for name in ("dev", "test")))
    sentences = [sentence for text in texts for sentence in re.split(r"(?<=\.)\s+", text)]
    chance = random.Random(0)
    for number in range(10**9):
        yield f"Record R{number}. " + " ".join(chance.choices(sentences, k=sentences_each))


def compare_rates(name: str, corpus: str, texts: list[str], least: float) -> None:
    file = written(corpus, texts)
    rates: dict[str, list[float]] = {side: [] for side in SIDES}
    for _ in range(3):
        for side in SIDES:
            folder = model(side, corpus)
            with on_one_thread(side):
                rates[side].append(float(python("-c", _TIMED, folder, file).output))
    release, now = (median(rates[side]) for side in SIDES)
    print(f"{name}: {now:.0f} a second, and {release:.0f} in the release")
    print(f"{name}: {10**7 / now / 3600:.1f} core-hours for ten million")
    target(f"{name}, times the release", now / release, least=least)


def notes() -> None:
    test = split("codiesp-en", "test")
    compare_rates("codiesp-en notes", "codiesp-en", texts_of(test, split("codiesp-en", "dev")), 3)
    scores = {}
    for side in SIDES:
        with on_one_thread(side):
            scores[side] = evaluate(model(side, "codiesp-en"), test)["micro_f1"]
    target("codiesp-en micro-F1, against the release's", scores["now"], least=scores["release"])


def phrases() -> None:
    compare_rates("distinct tac phrases", "tac", texts_of(split("tac", "test")), 2)


def visits() -> None:
    compare_rates("visit notes with no training", "icd10cm", texts_of(VISIT_NOTES), 2)


def start() -> None:
    bytecode_kept = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": SCRATCH.name}  # as after `pip install`
    for corpus in ("codiesp-en", "tac", "icd10cm"):
        seconds: dict[str, list[float]] = {side: [] for side in SIDES}
        for _ in range(6):
            for side in SIDES:
                folder = model(side, corpus)
                with environment(PYTHONPATH=SIDES[side], **bytecode_kept):
                    seconds[side].append(hicu("predict", folder, "--text", "Acute kidney injury").seconds)
        release, now = (median(seconds[side][1:]) for side in SIDES)  # the first fills the caches
        print(f"{corpus}: the first answer after {now:.2f} s, and {release:.2f} s in the release")
        target(f"{corpus}, time to the first answer over the release's", now / release, most=0.5)


def long_run(jobs: int, file: Path, out: Path) -> float:
    """The seconds of the whole command."""
    folder = model("now", "codiesp-en")
    with on_one_thread("now"):
        return hicu("predict", folder, file, "--jobs", jobs, "--format", "nested", "--out", out).seconds


def jobs() -> None:
    file = written("long", islice(synthetic_notes(16), LONG_RUN))
    outputs = [Path(SCRATCH.name, f"jobs-{number}.parquet") for number in (1, 2)]
    one = long_run(1, file, outputs[0])
    two = long_run(2, file, outputs[1])
    print(f"{LONG_RUN:,} notes, start included: {LONG_RUN / one:.0f} a second, and {LONG_RUN / two:.0f} with --jobs 2")
    target("--jobs 2, times one process", one / two, least=JOBS_GAIN)
    target("--jobs 2 writes the same file", outputs[0].read_bytes() == outputs[1].read_bytes(), least=1)
    if one / two < JOBS_GAIN:
        print(f"Two separate commands, with half of the notes each: {one / side_by_side(file):.2f} times one process")


def side_by_side(file: Path) -> float:
    """The seconds that two commands take at once. They share nothing, so this shows what the machine's cores give."""
    texts = texts_of(file)
    halves = [written(f"half-{first}", texts[first::2]) for first in (0, 1)]
    command = ("predict", model("now", "codiesp-en"), "--format", "nested")
    with on_one_thread("now"), ThreadPoolExecutor(2) as threads:
        return max(threads.map(lambda half: hicu(*command, half, "--out", f"{half}.parquet").seconds, halves))


def spark() -> None:
    """Both are timed once started: Spark after a small job, and the command less the time of a small run."""
    import pyarrow.parquet
    from pyspark.sql import SparkSession

    from hicu.spark import code

    file = written("long", islice(synthetic_notes(16), LONG_RUN))
    few = written("few", islice(synthetic_notes(16), 2))
    by_jobs, by_spark = Path(SCRATCH.name, "jobs.parquet"), Path(SCRATCH.name, "spark")
    starting = long_run(2, few, by_jobs)
    jobs_seconds = long_run(2, file, by_jobs) - starting
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    with (
        on_one_thread("now"),
        environment(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable),
        SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session,
    ):
        frame = session.read.schema("id string, text string").json(str(file))
        folder = model("now", "codiesp-en")
        code(frame.limit(200).repartition(2), folder).write.parquet(str(by_spark))
        coded = code(frame.repartition(4), folder).drop("text")
        started = time.perf_counter()
        coded.write.mode("overwrite").parquet(str(by_spark))
        spark_seconds = time.perf_counter() - started
    print(f"Spark: {LONG_RUN / spark_seconds:.0f} notes a second; --jobs 2: {LONG_RUN / jobs_seconds:.0f}")
    target("Spark on two cores, over --jobs 2", jobs_seconds / spark_seconds, least=0.8)
    first, second = (pyarrow.parquet.read_table(path).sort_by("id").to_pylist() for path in (by_jobs, by_spark))
    pairs = list(zip(first, second, strict=True))
    target("rows whose codes differ in Spark", sum(one["codes"] != other["codes"] for one, other in pairs), most=0)
    gaps = (
        abs(suggestion["score"] - again["score"])
        for one, other in pairs
        for suggestion, again in zip(one["suggestions"], other["suggestions"], strict=True)
    )
    target("the largest difference in a score", max(gaps), most=FLOAT_NOISE)


def memory() -> None:
    """Notes of one sentence, from a folder of Parquet to nested Parquet, with the model that is soonest done."""
    import pyarrow.parquet

    folder = Path(SCRATCH.name, "nb")
    # With its fitted threshold, `nb` would answer a single sentence with hundreds of codes.
    quick = settings("unknown_codes=keep threshold=0.5 guidelines=false")
    with on_one_thread("now"):
        hicu("train", split("codiesp-en", "dev"), "--hierarchy", "icd10cm", *quick, "--model", "nb", "--out", folder)
    peaks = []
    for size in (200_000, 1_000_000):
        lake = Path(SCRATCH.name, f"lake-{size}", "year=2026")
        lake.mkdir(parents=True)
        table = pyarrow.table({"id": list(map(str, range(size))), "text": list(islice(synthetic_notes(1), size))})
        pyarrow.parquet.write_table(table, lake / "part-0.parquet")
        out = Path(SCRATCH.name, "memory.parquet")
        with on_one_thread("now"):
            peaks.append(hicu("predict", folder, lake.parent, "--top", 0, "--format", "nested", "--out", out).gigabytes)
        print(f"Peak memory for {size:,} notes: {peaks[-1]:.3f} GB", flush=True)
    target("memory for a million notes, over that for 200,000", peaks[1] / peaks[0], most=1.15)


if __name__ == "__main__":
    if not (SIDES["release"] / "hicu").is_dir():
        sys.exit(__doc__)
    del sys.argv[1]
    main(notes, phrases, visits, start, jobs, spark, memory)
