"""Means, deviations and intervals of an experiment's runs, as Markdown, CSV and LaTeX."""

import csv
import io
import re
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from hicu.experiments.plan import Plan
from hicu.experiments.runs import Result
from hicu.io.tables import as_cell
from hicu.metrics import headings
from hicu.metrics.bootstrap import difference_interval

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"}
_LATEX |= {character: f"\\{character}" for character in "&%$#_{}"}


class Figure(NamedTuple):
    """One metric of one variant. The last three compare it with the baseline."""

    split: str
    variant: str
    metric: str
    runs: int
    mean: float | None
    sd: float | None
    difference: float | None
    low: float | None
    high: float | None


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]


def summarise(plan: Plan, results: Mapping[str, Sequence[Result]]) -> list[Figure]:
    def values(variant: str, split: str, metric: str) -> list[float]:
        found = (run.metrics[split][metric] for run in results[variant] if split in run.metrics)
        return [value for value in found if value is not None]

    def figure(split: str, variant: str, metric: str) -> Figure:
        own, base = values(variant, split, metric), values(plan.baseline, split, metric)
        mean, sd = statistics.fmean(own) if own else None, statistics.stdev(own) if own[1:] else None
        difference, interval = None, None
        if mean is not None and base and variant != plan.baseline:
            difference = mean - statistics.fmean(base)
            if metric in results[variant][0].terms[split]:
                sides = ([run.terms[split][metric] for run in results[name]] for name in (variant, plan.baseline))
                interval = difference_interval(*sides)
        return Figure(split, variant, metric, len(own), mean, sd, difference, *(interval or (None, None)))

    scored = ((split, name) for split in ("test", "dev") for name, runs in results.items() if split in runs[0].metrics)
    return [figure(split, variant, metric) for split, variant in scored for metric in plan.metrics]


def tables(plan: Plan, figures: Sequence[Figure]) -> Iterator[Table]:
    def mean(figure: Figure) -> str:
        return "-" if figure.mean is None else f"{figure.mean:.3f}" + (f" ± {figure.sd:.3f}" if figure.runs > 1 else "")

    def difference(figure: Figure) -> str:
        interval = "" if figure.low is None else f" ({figure.low:+.3f}, {figure.high:+.3f})"
        return "-" if figure.difference is None else f"{figure.difference:+.3f}{interval}"

    def table(caption: str, of_split: list[Figure], cell: Callable[[Figure], str]) -> Table:
        names = dict.fromkeys(figure.variant for figure in of_split)
        rows = [[name, *(cell(figure) for figure in of_split if figure.variant == name)] for name in names]
        return Table(caption, ["Variant", *(headings.SCORES[metric] for metric in plan.metrics)], rows)

    seeds = f"mean ± standard deviation over {len(plan.seeds)} seeds" if plan.seeds[1:] else "one seed"
    for split in dict.fromkeys(figure.split for figure in figures):
        of_split = [figure for figure in figures if figure.split == split]
        yield table(f"Scores on {split}: {seeds}", of_split, mean)
        if others := [figure for figure in of_split if figure.variant != plan.baseline]:
            caption = f"Differences from {plan.baseline} on {split}, with 95% paired bootstrap intervals"
            yield table(caption, others, difference)


def as_markdown(title: str, listed: Sequence[Table]) -> str:
    def text(words: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", " ".join(words.split()))

    def lines(table: Table) -> str:
        rows = (table.header, ["---"] * len(table.header), *table.rows)
        return "".join(f"| {' | '.join(map(text, row))} |\n" for row in rows)

    return f"# {text(title)}\n" + "".join(f"\n{text(table.caption)}\n\n{lines(table)}" for table in listed)


def as_latex(listed: Sequence[Table]) -> str:
    def text(words: str) -> str:
        return "".join(_LATEX.get(character, character) for character in " ".join(words.split()))

    def lines(table: Table) -> list[str]:
        header, *rows = (" & ".join(map(text, row)) + r" \\" for row in (table.header, *table.rows))
        start = [r"\begin{table}", r"\centering", rf"\caption{{{text(table.caption)}}}"]
        start.append(rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}")
        return [*start, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}", r"\end{table}", ""]

    return "\n".join(line for table in listed for line in lines(table))


def as_csv(figures: Sequence[Figure]) -> str:
    rows = (figure._replace(variant=as_cell(figure.variant)) for figure in figures)
    csv.writer(file := io.StringIO(), lineterminator="\n").writerows([Figure._fields, *rows])
    return file.getvalue()
