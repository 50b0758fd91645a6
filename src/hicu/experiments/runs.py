"""Train and score each variant with each seed, skipping the runs that are done."""

import hashlib
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import hicu
from hicu.corpus.documents import Corpus
from hicu.corpus.labels import respelt
from hicu.corpus.readers import read_corpus
from hicu.corpus.splits import check_apart
from hicu.experiments.plan import Plan, Variant
from hicu.hierarchy.load import load_hierarchy
from hicu.hierarchy.tree import Hierarchy
from hicu.io.storage import digest, digest_of, read_arrays, read_json, replacing_file, write_arrays, write_json, writing
from hicu.metrics.bootstrap import Terms
from hicu.metrics.scored import Scored
from hicu.settings.schema import parse_settings
from hicu.tasks.evaluate.assess import scored_by
from hicu.tasks.evaluate.from_file import scored_file
from hicu.tasks.train.job import train

_SPLITS = ("dev", "test")


@dataclass(frozen=True)
class Data:
    train: Corpus
    dev: Corpus | None
    test: Corpus
    hierarchy: Hierarchy
    top_codes: set[str]  # if the corpora are cut to them

    @classmethod
    def read(cls, plan: Plan) -> "Data":
        hierarchy = load_hierarchy(*plan.hierarchy)
        sources = {"train": plan.train, "dev": [plan.dev] if plan.dev else [], "test": [plan.test]}
        parts = {name: respelt(read_corpus(*paths), hierarchy) for name, paths in sources.items() if paths}
        top = set()
        if plan.top_codes:
            top = {code for code, _ in parts["train"].code_counts().most_common(plan.top_codes)}
            parts = {
                name: Corpus(d for d in part.recoded(lambda c: top & {c}) if d.codes) for name, part in parts.items()
            }
        if plan.most_texts:
            orders = {name: np.random.default_rng(0).permutation(len(part)) for name, part in parts.items()}
            parts = {name: part.subset(sorted(orders[name][: plan.most_texts])) for name, part in parts.items()}
        check_apart(parts["train"], parts["test"], "test")
        return cls(parts["train"], parts.get("dev"), parts["test"], hierarchy, top)

    @cached_property
    def digest(self) -> str:
        corpora = (
            digest_of([d.id, d.text, d.codes, d.patient, d.date, d.spans] for d in part or ())
            for part in (self.train, self.dev, self.test)
        )
        return digest_of([*corpora, digest_of(system.to_json() for system in self.hierarchy.systems)])

    @cached_property
    def counts(self) -> Counter[str]:
        return self.train.code_counts()


class Result(NamedTuple):
    """Of one variant and seed. Each dict has an entry for each split that was scored."""

    metrics: dict[str, dict[str, Any]]
    terms: dict[str, dict[str, Terms]]
    seconds: float | None
    folder: Path


def run_all(plan: Plan, data: Data, out: Path, say: Callable[[str], None]) -> dict[str, list[Result]]:
    """Seeds are the outer loop, so that an interrupted experiment has every variant as early as it can."""
    results: dict[str, list[Result]] = {variant.name: [] for variant in plan.variants}
    runs = list(_runs(plan))
    for number, (variant, seed) in enumerate(runs, 1):
        folder, key = out / "runs" / variant.folder / f"seed-{seed}", _key(variant, seed, data)
        result = _stored(folder, key)
        say(f"Run {number}/{len(runs)}: {variant.name}, seed {seed}{': unchanged, skipped' if result else ''}")
        results[variant.name].append(result or _run(variant, seed, data, folder, key, say))
    return results


def _runs(plan: Plan) -> Iterator[tuple[Variant, int]]:
    for seed in plan.seeds:
        yield from ((variant, seed) for variant in plan.variants if not variant.predictions or seed == plan.seeds[0])


def _key(variant: Variant, seed: int, data: Data) -> str:
    settings = parse_settings(variant.settings)
    named = [variant.predictions, Path(settings.synonyms), Path(settings.word_vectors)]
    files = [digest(path) for path in named if path and path.is_file()]
    return digest_of([data.digest, variant.model, settings.model_dump(exclude={"tensorboard"}), files, seed, _code()])


@cache
def _code() -> str:
    package = Path(hicu.__file__).parent
    files = sorted(file for file in package.rglob("*.py") if file.parent.name not in ("cli", "server"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def _stored(folder: Path, key: str) -> Result | None:
    try:
        stored = read_json(folder / "result.json")
        if stored["key"] != key or digest(folder / "terms.safetensors") != stored["terms"]:
            return None
    except (OSError, ValueError, KeyError, TypeError):
        return None
    terms: dict[str, dict[str, Terms]] = {}
    for name, array in read_arrays(folder / "terms.safetensors").items():
        split, _, metric = name.partition(".")
        terms.setdefault(split, {})[metric] = array
    return Result(stored["metrics"], terms, stored["seconds"], folder)


def _run(variant: Variant, seed: int, data: Data, folder: Path, key: str, say: Callable[[str], None]) -> Result:
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    seconds: float | None = None
    if variant.predictions:
        splits = {"test": scored_file(variant.predictions, data.test, data.hierarchy, data.counts)}
    else:
        started, settings = time.monotonic(), dict(variant.settings)
        if curves := settings.get("tensorboard"):
            settings["tensorboard"] = Path(curves, variant.folder, folder.name)
        coder = train(
            data.train,
            data.hierarchy,
            dev=data.dev,
            model=variant.model,
            settings=settings,
            seed=seed,
            progress=lambda line: say(f"  {line}"),
            checkpoint=folder / f"{key[:12]}.checkpoint",
        )
        seconds = time.monotonic() - started
        coder.save(folder / "model")
        splits = {name: scored_by(coder, corpus) for name in _SPLITS if (corpus := getattr(data, name))}
    if variant.predictions and data.top_codes:
        splits["test"] = splits["test"].on_codes(data.top_codes, only=True)
    splits = {name: scored.on_codes(data.counts.keys(), only=False) for name, scored in splits.items()}
    metrics, terms = (
        {name: measure(scored) for name, scored in splits.items()} for measure in (Scored.metrics, Scored.terms)
    )
    with replacing_file(folder / "terms.safetensors") as draft:
        write_arrays(
            draft, {f"{split}.{name}": array for split, by_metric in terms.items() for name, array in by_metric.items()}
        )
    with replacing_file(folder / "result.json") as draft:
        stored = {"key": key, "terms": digest(folder / "terms.safetensors"), "seconds": seconds, "metrics": metrics}
        write_json(draft, stored, indent=1)
    for checkpoint in folder.glob("*.checkpoint"):
        checkpoint.unlink()
    return Result(metrics, terms, seconds, folder)
