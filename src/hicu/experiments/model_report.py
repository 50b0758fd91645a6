"""The sections of a report that describe one model, or one file of predictions, on one corpus."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from hicu.coder.model import FittedModel
from hicu.experiments import figures
from hicu.experiments.certificate_report import add_certificate
from hicu.experiments.page import Page
from hicu.hierarchy.tree import Hierarchy
from hicu.metrics import headings
from hicu.metrics.scored import Scored
from hicu.scorers.base import batches
from hicu.tasks.evaluate.assess import promised
from hicu.text.tokens import WORD, fold

_CODES_WITH_WORDS, _TEXTS_FOR_A_CODE, _WORDS_FOR_A_CODE = 12, 100, 8
_CONFUSIONS, _CHAPTERS = 20, 40


def write_model_report(
    path: Path,
    results: Mapping[str, Any],
    scored: Scored,
    fitted: FittedModel | None,
    texts: Sequence[str],
    with_text: bool,
) -> None:
    page = Page(f"Model {fitted.card.id} ({fitted.card.model})" if fitted else "A file of predictions")
    page.section("Scores on the surface" if "surface" in results else "Scores")
    page.fields(headings.SCORES, results)
    page.say(f"AUCs are from the scores of {results['auc_scores']}.")
    if "surface" in results:
        page.section("The surface, and scores on the original codes")
        page.fields(headings.SPECIFICITY | headings.SCORES, results["surface"] | results["original_codes"])
    page.section("What was scored")
    page.fields(headings.SIZES, results)
    if bands := headings.shown_bands(results):
        page.section("By a code's examples in training")
        series = {headings.BANDS[key]: [band[key] for band in bands] for key in ("micro_f1", "macro_f1", "macro_auc")}
        names = [band["training_examples"] for band in bands]
        page.figure(figures.grouped_bars(names, series, "Examples in training", "Score"), "Scores by code frequency")
        page.records(headings.BANDS, bands)
    add_details(page, scored, fitted, texts, with_text)
    if "by_confidence" in results:
        page.section("With a minimum confidence")
        page.records(headings.CONFIDENCE, results["by_confidence"])
    if "certificate" in results:
        add_certificate(page, results["certificate"])
    page.write(path)


def add_details(page: Page, scored: Scored, fitted: FittedModel | None, texts: Sequence[str], with_text: bool) -> None:
    tree = _Paths(scored.hierarchy)
    page.section("Calibration", "Each text's best codes, in ten bins of score, with how many fell in each.")
    page.figure(figures.reliability(*promised(fitted, scored)), "The share of right codes at each score")
    if scored.hierarchy:
        _chapters(page, scored, tree)
    _confusions(page, scored, tree)
    if fitted:
        _attended_words(page, scored, fitted, texts, with_text)
        if levels := fitted.trained.scorer.queries_by_level():
            trained = _Paths(fitted.trained.hierarchy)
            page.section("The queries at each level", "t-SNE of the vectors by which codes attend to a text.")
            by_chapter = [
                ([trained.named(trained.path(code)[0]) for code in codes], queries) for codes, queries in levels
            ]
            page.figure(figures.query_maps(by_chapter), "A map of the codes at each level, coloured by chapter")


class _Paths:
    """Paths that end on the code, and begin beneath a sole root. A code outside the hierarchy stands alone."""

    def __init__(self, hierarchy: Hierarchy | None) -> None:
        self._hierarchy, self.path = hierarchy, cache(self._path)

    def _path(self, code: str) -> tuple[str, ...]:
        if self._hierarchy is None or code not in self._hierarchy:
            return (code,)
        return (*(step for step in self._hierarchy.path(code) if step != self._hierarchy.sole_root), code)

    def named(self, code: str) -> str:
        """A gold code outside the hierarchy may be a stray piece of a note."""
        if self._hierarchy is None:
            return code if len(code.split()) == 1 else "(not a code)"
        return f"{code} {self._hierarchy[code].title}".strip() if code in self._hierarchy else "(not in the hierarchy)"


def _chapters(page: Page, scored: Scored, tree: _Paths) -> None:
    columns = defaultdict(list)
    for column in np.flatnonzero(scored.counts.due + scored.counts.given):
        columns[tree.named(tree.path(scored.columns[column])[0])].append(column)
    counts = sorted(
        ((name, scored.counts.among(np.array(members))) for name, members in columns.items()),
        key=lambda c: -c[1].due.sum(),
    )
    page.section("By chapter", f"The {_CHAPTERS} largest of {len(counts):,}." if len(counts) > _CHAPTERS else "")
    rows = (
        (name, int(totals.due.sum()), totals.precision, totals.recall, totals.micro_f1)
        for name, totals in counts[:_CHAPTERS]
    )
    page.table(("Chapter", "Gold assignments", "Precision", "Recall", "Micro-F1"), rows)


def _confusions(page: Page, scored: Scored, tree: _Paths) -> None:
    def shared(first: str, second: str) -> int:
        return len(set(tree.path(first)).intersection(tree.path(second)))

    pairs = Counter[tuple[str, str]]()
    for gold, answer in zip(scored.gold, scored.answers, strict=True):
        missed, wrong = sorted(set(gold).difference(answer)), sorted(set(answer).difference(gold))
        for code in missed if wrong else ():
            nearest = max(wrong, key=lambda other: shared(code, other))
            if shared(code, nearest) or len(missed) == len(wrong) == 1:
                pairs[tree.named(code), tree.named(nearest)] += 1
    page.section(
        "The commonest confusions",
        "A missed code, beside the text's wrong answer that is nearest in the same chapter, or its only other error."
        if pairs
        else "There are none.",
    )
    if pairs:
        page.table(("Gold code", "Given instead", "Texts"), ((*pair, n) for pair, n in pairs.most_common(_CONFUSIONS)))


def _attended_words(page: Page, scored: Scored, fitted: FittedModel, texts: Sequence[str], with_text: bool) -> None:
    """The evidence of the commonest gold codes, over texts that have them."""
    hierarchy, rows, found = fitted.hierarchy, defaultdict(list), defaultdict[int, Counter[str]](Counter)
    columns = np.argsort(-scored.counts.due[: len(scored.labels)], kind="stable")[:_CODES_WITH_WORDS].tolist()
    having = {
        column: [row for row, gold in enumerate(scored.gold) if scored.labels[column] in gold] for column in columns
    }
    for column in columns:
        for row in having[column][:_TEXTS_FOR_A_CODE]:
            rows[row].append(column)
    for batch in batches(rows, lambda row: len(texts[row])):
        evidence = fitted.scorer.read([texts[row] for row in batch]).evidence
        for place, row in enumerate(batch):
            for column, spans in zip(rows[row], evidence(place, rows[row]), strict=True):
                found[column].update(
                    dict.fromkeys(fold(w) for s in spans for w in WORD.findall(texts[row][slice(*s)])).keys()
                )
    terms = (term for code in hierarchy for term in (hierarchy[code].title, *hierarchy[code].synonyms))
    known = set() if with_text else set(WORD.findall(fold(" ".join(terms))))
    groups = {}
    for column in filter(found.get, columns):
        number = min(len(having[column]), _TEXTS_FOR_A_CODE)
        groups[_Paths(hierarchy).named(scored.labels[column])] = [
            (word if with_text or word in known else "(withheld)", count / number)
            for word, count in found[column].most_common(_WORDS_FOR_A_CODE)
        ]
    withheld = "" if with_text else " A word that the terminology lacks is withheld; --with-text shows it."
    page.section(
        "The most attended words",
        f"For the commonest codes: the share of the texts with that code in which a word is in its evidence.{withheld}",
    )
    page.bars(groups)
