"""Run an experiment, and write its tables and its report."""

import logging
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from hicu.coder.coder import Coder, model_of
from hicu.errors import HicuError, counted
from hicu.experiments import figures
from hicu.experiments.model_report import add_details
from hicu.experiments.page import Page, check_report
from hicu.experiments.plan import Plan
from hicu.experiments.runs import Data, Result, run_all
from hicu.experiments.summary import Table, as_csv, as_latex, as_markdown, summarise, tables
from hicu.io.storage import replacing_file
from hicu.metrics.flat import defined_mean
from hicu.tasks.evaluate.assess import scored_by

logger = logging.getLogger(__name__)

_BAND_STARTS = (1, 2, 3, 5, 10, 20, 50, 100)


def compare(plan: Plan, out: Path, say: Callable[[str], None], *, with_text: bool = False) -> str:
    """Returns the tables as Markdown."""
    data = Data.read(plan)
    results = run_all(plan, data, out, say)
    summary = summarise(plan, results)
    listed = list(tables(plan, summary))
    files = {"md": as_markdown(plan.title, listed), "csv": as_csv(summary), "tex": as_latex(listed)}
    for ending, text in files.items():
        with replacing_file(out / f"results.{ending}") as draft:
            draft.write_text(text, "utf-8", newline="\n")
    try:
        check_report(out / "report.html")
    except HicuError as error:
        logger.warning("There is no report. %s Running this again then skips the training.", error)
    else:
        _report(plan, data, results, listed, with_text).write(out / "report.html")
    return files["md"]


def _report(
    plan: Plan, data: Data, results: Mapping[str, Sequence[Result]], listed: Sequence[Table], with_text: bool
) -> Page:
    page, sizes = Page(plan.title), {"train": data.train, "dev": data.dev, "test": data.test}
    texts = ", ".join(f"{len(corpus):,} in {name}" for name, corpus in sizes.items() if corpus)
    page.say(f"Texts: {texts}. Training has {counted(len(data.counts), 'code')}.")
    for table in listed:
        page.section(table.caption)
        page.table(table.header, table.rows)
    page.section("The runs")
    page.table(
        ("Variant", "Seconds to train", "Labels", "Digest of the labels", "AUCs are from the scores of"),
        (
            (name, _seconds(runs), *(runs[0].metrics["test"][key] for key in ("labels", "labels_digest", "auc_scores")))
            for name, runs in results.items()
        ),
    )
    _gain_by_frequency(page, plan, data, results)
    trained = {
        name: runs[0] for name, runs in results.items() if (runs[0].folder / "model").is_dir() and runs[0].seconds
    }
    if trained:
        name = list(trained)[-1]
        coder = Coder.load(trained[name].folder / "model")
        page.section(
            f"A closer look at {name}, seed {plan.seeds[0]}",
            "The rest of this page is about this one run, on test. The command hicu evaluate --report shows any other.",
        )
        add_details(page, scored_by(coder, data.test), model_of(coder), data.test.texts, with_text)
    return page


def _seconds(runs: Sequence[Result]) -> int | None:
    return None if runs[0].seconds is None else round(np.mean([run.seconds or 0 for run in runs]))


def _gain_by_frequency(page: Page, plan: Plan, data: Data, results: Mapping[str, Sequence[Result]]) -> None:
    """Figure 3 of the HiCu paper."""

    def aucs(runs: Sequence[Result]) -> np.ndarray:
        terms = (run.terms["test"]["macro_auc"] for run in runs)
        return np.mean([np.where(is_defined, values, np.nan) for values, is_defined in terms], axis=0)

    band = np.searchsorted(_BAND_STARTS, [data.counts[code] for code in sorted(data.test.code_counts())], "right")
    ends = [f"-{after - 1}" if after - 1 > start else "" for start, after in pairwise(_BAND_STARTS)]
    names = ["0", *(f"{start}{end}" for start, end in zip(_BAND_STARTS, [*ends, "+"], strict=True))]
    gains = {name: aucs(runs) - aucs(results[plan.baseline]) for name, runs in results.items() if name != plan.baseline}
    if bands := [
        number for number in np.unique(band) if any(np.isfinite(gain[band == number]).any() for gain in gains.values())
    ]:
        series = {name: [defined_mean(gain[band == number]) for number in bands] for name, gain in gains.items()}
        page.section("Gain by code frequency", f"The mean AUC of a code on test, less that of {plan.baseline}.")
        labels = [f"{names[number]}\n({np.sum(band == number):,})" for number in bands]
        bars = figures.grouped_bars(labels, series, "Examples in training (codes)", "Gain in AUC")
        page.figure(bars, "The gain in AUC over the baseline, by code frequency")
        page.table(
            ("Variant", *(names[number] for number in bands)), ((name, *means) for name, means in series.items())
        )
