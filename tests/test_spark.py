import json
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from unittest import mock

import pyarrow
import pytest
from helpers import notes, write_corpus
from typed_tables import without_nulls

import hicu
import hicu.spark
from hicu.corpus.documents import LONGEST_NOTE

pyspark = pytest.importorskip("pyspark")
pytestmark = pytest.mark.skipif(not shutil.which("java") or sys.platform != "linux", reason="it needs Java and Linux")

LOOPBACK = "127.0.0.1"
SPARK_HOME = Path(pyspark.__file__).parent


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """Every Spark process listens on loopback alone, and keeps its files in a temporary folder."""
    folder = tmp_path_factory.mktemp("spark")
    variables = {
        "SPARK_LOCAL_IP": LOOPBACK,
        "SPARK_LOCAL_DIRS": str(folder),
        "SPARK_HOME": str(SPARK_HOME),
        "PYSPARK_PYTHON": sys.executable,
        "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # starts sooner
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        yield
    if gateway := pyspark.SparkContext._gateway:
        gateway.shutdown()
        gateway.proc.stdin.close()
        gateway.proc.wait()
        pyspark.SparkContext._gateway = pyspark.SparkContext._jvm = None


def session(master):
    settings = {
        "spark.driver.host": LOOPBACK,
        "spark.driver.bindAddress": LOOPBACK,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.executor.memory": "512m",
        "spark.shuffle.io.retryWait": "1s",  # for a block that a killed worker held
    }
    return pyspark.sql.SparkSession.builder.master(master).config(map=settings).getOrCreate()


def predictions(frame):
    return without_nulls([row.asDict(recursive=True) for row in frame.collect()])


def expected(coder, corpus, **options):
    lines = (prediction.to_dict() for prediction in coder.suggest(corpus.texts, **options))
    return without_nulls([line | {"id": note.id, "text": note.text} for line, note in zip(lines, corpus, strict=True)])


@pytest.fixture(scope="class")
def spark(environment):
    with session("local[1]") as started:
        yield started


class TestLocalMode:
    def test_rows_get_the_lines_of_predict_and_spark_reads_nested_as_the_same(self, spark, trained, run, tmp_path):
        corpus = notes(40, seed=2)
        trained("svc").save(tmp_path / "model")
        source = write_corpus(tmp_path / "notes.jsonl", corpus)
        frame = spark.read.json(str(source)).select("id", "text")
        coded = hicu.spark.code(frame, tmp_path / "model", top=3)
        assert predictions(coded) == expected(trained("svc"), corpus, top=3)

        options = ("--format", "nested", "--carry", "text", "--top", "3")
        run("predict", tmp_path / "model", source, "--out", tmp_path / "o.parquet", *options)
        nested = spark.read.parquet(str(tmp_path / "o.parquet"))
        assert predictions(nested) == predictions(coded)
        assert dict(nested.dtypes) == dict(coded.dtypes)

    def test_a_bad_row_gets_an_error_and_other_columns_pass_through(self, spark, trained, capfd):
        texts = [
            "null",
            "cast(x'534543524554e9' as string)",
            f"repeat('SECRET ', {LONGEST_NOTE // 6})",
            "''",
            "'Has asthma.'",
        ]
        odd_age = "array(cast(x'ff' as string))"
        rows = ", ".join(
            f"({text}, map('k', 1.5), timestamp'2026-01-02 03:04:05', 'ward', {odd_age})" for text in texts
        )
        frame = spark.sql(f"select * from values {rows} as t(Note, `a.b`, flags, setting, age)")
        coded = hicu.spark.code(frame, trained("svc"), text_column="note")
        assert coded.columns[:6] == [*frame.columns, "status"]
        assert "hicu_flags" in coded.columns
        found = coded.drop("Note", "age").collect()
        assert [row.status for row in found] == ["error", "error", "error", "abstained", "coded"]
        assert [row[:3] for row in found] == [tuple(row) for row in frame.drop("Note", "age").collect()]
        assert "SECRET" not in json.dumps([row.error for row in found]) + "".join(capfd.readouterr())
        assert hicu.spark.code(frame.limit(0), trained("svc"), "Note").count() == 0

    def test_a_worker_loads_a_model_once(self, spark, trained, monkeypatch):
        """This process stands in for the worker, since Spark chooses which of its own gets a task."""
        frame = spark.range(1).selectExpr("'Has asthma.' as text")
        with mock.patch.object(type(frame), "mapInArrow") as mapping:
            hicu.spark.code(frame, trained("svc"))
        sent = pickle.dumps(mapping.call_args.args[0])
        monkeypatch.setattr(hicu.spark, "_loaded", {})
        monkeypatch.setattr(hicu.spark, "lasting_objects", nullcontext)
        coders = []
        for _ in range(2):
            (batch,) = pickle.loads(sent)([pyarrow.record_batch({"text": ["Has asthma."]})])
            assert batch["status"].to_pylist() == ["coded"]
            coders += hicu.spark._loaded.values()
        first, second = coders
        assert first is second

    @pytest.mark.parametrize(
        ("columns", "options", "message"),
        [
            (["'a' as body"], {}, 'No column named "text"'),
            (["1 as text"], {}, "holds int"),
            (["'a' as text", "'b' as Status"], {}, "their own status"),
            (["'a' as text"], {"min_confidence": 2}, "A confidence is a probability"),
        ],
    )
    def test_a_mistake_is_refused_before_any_job(self, spark, trained, columns, options, message):
        with pytest.raises(hicu.HicuError, match=message):
            hicu.spark.code(spark.range(1).selectExpr(*columns), trained("svc"), **options)


@contextmanager
def daemon(name, *arguments, log):
    """In a process group of its own, which also holds a worker's executors."""
    command = [
        SPARK_HOME / "bin" / "spark-class",
        f"org.apache.spark.deploy.{name}",
        "--host",
        LOOPBACK,
        "--webui-port",
        "0",
        *arguments,
    ]
    options = {"SPARK_DAEMON_JAVA_OPTS": "-Dspark.master.rest.enabled=false", "SPARK_DAEMON_MEMORY": "256m"}
    with log.open("w") as file:
        process = subprocess.Popen(command, stdout=file, stderr=file, env=os.environ | options, start_new_session=True)
    try:
        yield process
    finally:
        if process.poll() is None:
            kill(process)


def kill(process):
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def wait_until(is_true, seconds=300):
    deadline = time.monotonic() + seconds
    while not is_true():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_standalone_cluster_gives_the_same_rows_though_a_worker_is_killed(environment, trained, tmp_path):
    corpus = notes(100, seed=2)
    trained("svc").save(tmp_path / "model")
    (begun := tmp_path / "begun").mkdir()

    def holding(batches):
        """Keeps each task from ending until the kill, so that the killed worker is in the middle of one."""
        yield from batches
        (begun / str(os.getpid())).touch()
        while begun.exists() and not (begun / "go").exists():
            time.sleep(0.1)

    with ExitStack() as running:
        running.enter_context(daemon("master.Master", "--port", "0", log=tmp_path / "master.log"))
        wait_until(lambda: "ALIVE" in (tmp_path / "master.log").read_text())
        master = re.search(r"spark://[\d.]+:\d+", (tmp_path / "master.log").read_text())[0]
        workers = []
        for name in ("first", "second"):
            options = ("--cores", "1", "--memory", "512m", "--work-dir", tmp_path / name)
            worker = daemon("worker.Worker", *options, master, log=tmp_path / f"{name}.log")
            workers.append(running.enter_context(worker))
        spark = running.enter_context(session(master))
        frame = spark.createDataFrame(
            spark.sparkContext.parallelize([(n.id, n.text) for n in corpus], 4), "id string, text string"
        )
        coded = hicu.spark.code(frame, tmp_path / "model")
        shutil.rmtree(tmp_path / "model")  # no worker can have read it

        def kill_one():
            try:
                wait_until(lambda: len(list(begun.iterdir())) >= 2)
                kill(workers[0])
            finally:
                (begun / "go").touch()

        killer = threading.Thread(target=kill_one)
        killer.start()
        found = predictions(coded.mapInArrow(holding, coded.schema))
        killer.join()
        assert workers[0].returncode == -signal.SIGKILL
    assert found == expected(trained("svc"), corpus)
