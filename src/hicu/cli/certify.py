"""hicu certify"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import hicu
from hicu.cli import options
from hicu.cli.output import print_json, print_records, say
from hicu.metrics import headings

_ROWS_SHOWN = 10


@options.reads_corpus
def certify(
    model: Annotated[Path, Argument(help="A model folder, or a built-in code system such as icd10cm.")],
    corpus: Annotated[Path, Argument(help="A random sample with checked codes, which the model has not seen.")],
    *,
    precision: Annotated[
        float, Option(metavar="P", help="The least share of passed texts whose whole answer is right, such as 0.98.")
    ],
    out: Annotated[Path, Option(metavar="MODEL", help="The model folder to write. It may be MODEL itself.")],
    as_json: options.AsJson = False,
    report: options.Report = None,
    layout: options.Layout,
) -> None:
    """Find which answers may pass unreviewed, with a guarantee."""
    from hicu.coder.folder import check_target
    from hicu.experiments.certificate_report import write_certificate_report
    from hicu.experiments.page import check_report

    check_target(out)
    if report:
        check_report(report)
    audit = hicu.read_corpus(corpus, **layout)
    certified, results = hicu.certify(hicu.Coder.load(model), audit, precision=precision)
    certified.save(out)
    if as_json:
        print_json(results)
    else:
        curve = results["curve"]
        print_records(
            "Coverage against error in the audit", headings.CURVE, curve[:: -(len(curve) // _ROWS_SHOWN + 1)][::-1]
        )
    if results["threshold"] is not None:  # otherwise it was a warning
        (say if as_json else print)(results["summary"])
    if report:
        write_certificate_report(report, results)
        say(f"Wrote {report}")
    say(f"Saved model {certified.id} to {out}")
