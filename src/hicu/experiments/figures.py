"""The figures of the reports. Each takes plain numbers and names, and returns a Matplotlib figure."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hicu.errors import import_extra
from hicu.hierarchy.label_tree import LabelTree

_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#6a3d9a", "#8c8c00", "#000000")
_GREY = "#c4c9cf"
_MOST_POINTS = 1200  # of one level in the t-SNE, whose cost grows faster than they do
_DEEPEST_SHOWN = 15


def _figure(width: float, height: float) -> Any:
    return import_extra("matplotlib.figure", "report").Figure((width, height), layout="constrained")


def _axes(figure: Any, across: str, up: str) -> Any:
    axes = figure.add_subplot(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _plain(name: str) -> str:
    """Matplotlib reads dollars as mathematics, and leaves a name that starts with `_` out of a legend."""
    short = name if len(name) <= 44 else f"{name[:43]}…"
    return " " + "".join(c if c.isprintable() else " " for c in short).replace("$", r"\$")


def grouped_bars(groups: Sequence[str], series: Mapping[str, Sequence[float | None]], across: str, up: str) -> Any:
    figure = _figure(9, 3.6)
    axes, width = _axes(figure, across, up), 0.8 / len(series)
    for number, (name, values) in enumerate(series.items()):
        heights = [math.nan if value is None else value for value in values]
        places, turn = np.arange(len(groups)) - 0.4 + (number + 0.5) * width, number // len(_COLOURS)
        hatch = ("", "///", "...")[turn % 3]
        axes.bar(places, heights, width, label=_plain(name), color=_COLOURS[number % len(_COLOURS)], hatch=hatch)
    axes.set_xticks(range(len(groups)), groups)
    axes.axhline(0, color="black", linewidth=0.8)
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def reliability(probabilities: np.ndarray, right: np.ndarray) -> Any:
    figure = _figure(5.2, 4.4)
    axes, which = _axes(figure, "Score", "Share that is right"), np.minimum((probabilities * 10).astype(int), 9)
    bins = [
        (probabilities[which == number].mean(), right[which == number].mean(), np.sum(which == number))
        for number in np.unique(which)
    ]
    axes.plot([0, 1], [0, 1], color=_GREY, linestyle="--")
    axes.plot([point[0] for point in bins], [point[1] for point in bins], marker="o", color=_COLOURS[0])
    for score, share, number in bins:
        axes.annotate(f"{number:,}", (score, share), (-4, 7), textcoords="offset points", ha="right", fontsize=8)
    axes.set(xlim=(-0.08, 1.03), ylim=(-0.03, 1.08))
    return figure


def coverage_curve(points: Sequence[tuple[float, float]], allowed: float, chosen: tuple[float, float] | None) -> Any:
    """Each point is a coverage and its error."""
    figure = _figure(6.4, 4.2)
    axes = _axes(figure, "Share of texts that pass unreviewed", "Share of those that are wrong")
    axes.plot([point[0] for point in points], [point[1] for point in points], color=_COLOURS[0], label="This audit")
    axes.axhline(allowed, color=_COLOURS[5], linestyle="--", label="Allowed error")
    if chosen:
        axes.plot(*chosen, marker="o", linestyle="", color=_COLOURS[2], label="The certificate")
    axes.set(xlim=(0, 1))
    axes.set_ylim(bottom=0)
    axes.legend(frameon=False)
    return figure


def query_maps(levels: Sequence[tuple[Sequence[str], np.ndarray]]) -> Any:
    """A t-SNE for each level, from the chapter of each code and its query. The largest chapters have colours."""
    from sklearn.manifold import TSNE

    named = [name for name, _ in Counter(levels[-1][0]).most_common(len(_COLOURS))]
    colours, columns = dict(zip(named, _COLOURS, strict=False)), min(len(levels), 3)
    rows = math.ceil(len(levels) / columns)
    figure = _figure(max(3.3 * columns, 7), 3.1 * rows + 1.2)
    for level, (chapters, queries) in enumerate(levels):
        shown = np.random.default_rng(0).permutation(len(queries))[:_MOST_POINTS]
        points = np.stack([shown, shown * 0], axis=1).astype(float)
        if len(shown) > 2 and np.ptp(queries[shown], axis=0).any():
            tsne = TSNE(perplexity=min(30, (len(shown) - 1) / 3 + 0.5), max_iter=500, metric="cosine", random_state=0)
            points = tsne.fit_transform(queries[shown].astype(np.float32))
        axes = figure.add_subplot(rows, columns, level + 1, xticks=[], yticks=[])
        sample = f", {len(shown):,} shown" if len(shown) < len(queries) else ""
        axes.set_title(f"Level {level + 1}: {len(queries):,} codes{sample}", fontsize=10)
        size = float(np.clip(4000 / len(shown), 6, 50))
        axes.scatter(*points.T, s=size, c=[colours.get(chapters[code], _GREY) for code in shown], linewidths=0)
    keys = colours | ({"Other chapters": _GREY} if len(set(levels[-1][0])) > len(colours) else {})
    for name, colour in keys.items():
        axes.scatter([], [], color=colour, label=_plain(name))
    figure.legend(loc="outside lower center", ncols=3 if columns == 3 else 2, frameon=False, fontsize=8)
    return figure


def frontier(points: Sequence[Mapping[str, float]], chosen: Mapping[str, Any], measure: str) -> Any:
    figure = _figure(7, 4)
    axes = _axes(figure, "Specificity (1 keeps every code)", measure)
    ordered = sorted((point["specificity"], point["lifted_score"]) for point in points)
    axes.plot(*zip(*ordered, strict=True), marker=".", color=_COLOURS[0], label="The best surfaces, lifted")
    for key, marker, name in (
        ("lifted_score", "o", "The chosen one, lifted"),
        ("refit_score", "x", "The same, refitted"),
    ):
        axes.plot(
            chosen["specificity"], chosen[key], marker, color=_COLOURS[5], fillstyle="none", markersize=10, label=name
        )
    axes.legend(frameon=False)
    return figure


def tree_with_cut(tree: LabelTree, cut: np.ndarray) -> Any:
    """An icicle chart: each node is as wide as the labels beneath it."""
    starts, widths = np.zeros(len(tree) + 1), tree.labels_beneath
    for node in (-1, *range(len(tree))):
        children = tree.children[node]
        starts[children] = starts[node] + np.cumsum([0, *widths[children]])[:-1]
    on_cut = np.isin(np.arange(len(tree)), cut)
    beneath = (tree.lineage @ on_cut.astype(np.float32) > 0) & ~on_cut
    kinds = {
        "Above the cut": (~on_cut & ~beneath, _GREY),
        "On it: a code kept": (on_cut & tree.is_leaf, _COLOURS[0]),
        "On it: a collapsed branch": (on_cut & ~tree.is_leaf, _COLOURS[5]),
        "Merged into that branch": (beneath, "#f6d9c2"),
    }
    row, total = tree.depth + tree.is_copy, len(tree.labels)
    deepest = min(int(row.max()), _DEEPEST_SHOWN)
    figure = _figure(10.5, 1.5 + 0.35 * deepest)
    axes = _axes(figure, "Labels", "Level")
    for name, (own, colour) in kinds.items():
        for depth in range(1, deepest + 1):
            nodes = np.flatnonzero(own & (row == depth))
            spans = np.stack([starts[nodes], widths[nodes]], axis=1)
            lines = np.where(widths[nodes] > total / 300, 0.5, 0)
            axes.broken_barh(spans, (depth - 0.45, 0.9), facecolor=colour, edgecolor="white", linewidth=lines)
        axes.fill_between([], [], color=colour, label=name)
    for node in np.flatnonzero(row <= deepest):
        if widths[node] / total > 0.0075 * (len(tree.codes[node]) + 1):
            place, colour = (starts[node] + widths[node] / 2, row[node]), "white" if on_cut[node] else "black"
            axes.text(*place, _plain(tree.codes[node]), ha="center", va="center", fontsize=7, color=colour)
    axes.set(xlim=(0, total), ylim=(deepest + 0.5, 0.5), yticks=range(1, deepest + 1))
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    return figure
