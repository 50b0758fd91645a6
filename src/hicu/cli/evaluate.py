"""hicu evaluate"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import hicu
from hicu.cli import options
from hicu.cli.output import print_fields, print_json, print_records, say
from hicu.errors import HicuError
from hicu.metrics import headings


@options.reads_corpus
def evaluate(
    source: Annotated[
        Path, Argument(metavar="MODEL|PREDICTIONS", help="A model folder, icd10cm, or a predictions file.")
    ],
    corpus: Annotated[Path, Argument(help="Coded text that training never saw.")],
    as_json: options.AsJson = False,
    min_confidence: Annotated[
        list[float] | None, Option(metavar="P", help="A confidence to report on. May be repeated.")
    ] = None,
    hierarchy: Annotated[
        list[str] | None, Option(metavar="H", help="For a predictions file: the hierarchy of its codes.")
    ] = None,
    report: options.Report = None,
    with_text: options.WithText = False,
    *,
    layout: options.Layout,
) -> None:
    """Score a model, or its predictions, against coded text."""
    from hicu.coder.coder import model_of
    from hicu.coder.folder import MANIFEST
    from hicu.experiments.model_report import write_model_report
    from hicu.experiments.page import check_report
    from hicu.hierarchy.releases import ReleaseCheck
    from hicu.io.tables import reading
    from hicu.tasks.evaluate.assess import assess
    from hicu.tasks.evaluate.from_file import scored_file

    if report:
        check_report(report)
    with reading(corpus):
        if (corpus / MANIFEST).is_file():
            raise HicuError(f"{corpus}: this is a model. Name it first, and the coded text after it.")
    gold = hicu.read_corpus(corpus, **layout)
    fitted = None
    if source.is_file():
        if min_confidence:
            raise HicuError("--min-confidence needs a model folder. A predictions file already holds its answers.")
        scored = scored_file(source, gold, hicu.load_hierarchy(*hierarchy) if hierarchy else None)
        results = scored.metrics()
    elif hierarchy:
        raise HicuError("A model carries its own hierarchy. Leave out --hierarchy.")
    else:
        coder = hicu.Coder.load(source)
        fitted = model_of(coder)
        release_check = ReleaseCheck(coder.hierarchy, model=str(source) if source.is_dir() else "")
        for document in gold:
            release_check.check(document.date)
        scored, results = assess(coder, gold, min_confidence)
    (print_json if as_json else _print_results)(results)
    if report:
        write_model_report(report, results, scored, fitted, gold.texts, with_text)
        say(f"Wrote {report}")


def _print_results(results: dict[str, Any]) -> None:
    print_fields("Scores on the surface" if "surface" in results else "Scores", headings.SCORES, results)
    print_fields("The surface", headings.SPECIFICITY, results.get("surface", {}))
    print_fields("Scores on the original codes", headings.SCORES, results.get("original_codes", {}))
    print_fields(
        "The same, with codes picked beneath collapsed nodes", headings.SCORES, results.get("with_picked_codes", {})
    )
    print_fields("What was scored", headings.SIZES, results)
    print(f"AUCs are from the scores of {results['auc_scores']}.\n")
    print_records("By a code's examples in training", headings.BANDS, headings.shown_bands(results))
    print_records("With --min-confidence", headings.CONFIDENCE, results.get("by_confidence", ()))
    if "certificate" in results:
        print_fields("The certificate", headings.CERTIFICATE, results["certificate"])
        print(results["certificate"]["summary"])
