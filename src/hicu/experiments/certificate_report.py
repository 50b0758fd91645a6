"""The report of `certify`, and the same section in that of `evaluate`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hicu.experiments import figures
from hicu.experiments.page import Page
from hicu.metrics import headings


def write_certificate_report(path: Path, results: Mapping[str, Any]) -> None:
    page = Page(f"Certificate of model {results['model']}")
    add_certificate(page, results)
    page.write(path)


def add_certificate(page: Page, results: Mapping[str, Any]) -> None:
    page.section("Passing unreviewed", results["summary"])
    page.fields(headings.CERTIFICATE, results)
    page.section(
        "Coverage against error",
        "As the threshold falls, more texts pass and more of them are wrong. A certificate stops short of the allowed "
        "error, by as much as a sample of this size could mislead.",
    )
    curve = [(point["coverage"], point["error"]) for point in results["curve"]]
    chosen = (results["coverage"], results["passed_wrong"] / results["passed"]) if results["passed"] else None
    page.figure(figures.coverage_curve(curve, 1 - results["precision"], chosen), "Coverage against error")
