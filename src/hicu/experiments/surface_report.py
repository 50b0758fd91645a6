"""The report of a node collapse: the frontier, and the tree with its cut."""

from pathlib import Path

from hicu.experiments import figures
from hicu.experiments.page import Page
from hicu.metrics import headings
from hicu.tasks.collapse.search import FoundSurface, tree_and_cut

_BRANCHES = 100


def write_surface_report(path: Path, found: FoundSurface) -> None:
    report, page = found.report, Page("A surface through the label tree")
    measure, columns = headings.MEASURES[report["measure"]], headings.surface_columns(report["measure"])
    page.section("The surface", report["shortfall"])
    page.fields({"refit_score": f"{measure}, refitted"} | columns, report)
    page.section(
        "The frontier",
        f"Scores of {report['model']}, {report['held_out']}. A lifted score merges the answers of a model of all the "
        "codes, and so only estimates a refit. Any score rises as labels merge.",
    )
    page.figure(figures.frontier(report["frontier"], report, measure), "The best score at each specificity")
    page.records(columns, report["frontier"])
    page.section("The tree with its cut", "Each node is as wide as the labels beneath it.")
    page.figure(figures.tree_with_cut(*tree_and_cut(found)), "The label tree, with the nodes of the surface marked")
    if branches := report["collapsed"]:
        page.section("Collapsed branches", f"The {min(len(branches), _BRANCHES)} largest of {len(branches):,}.")
        page.records(headings.BRANCHES, branches[:_BRANCHES])
    page.write(path)
