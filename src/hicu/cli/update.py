"""hicu update"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import hicu
from hicu.cli import options
from hicu.cli.output import print_json, print_table, say
from hicu.errors import counted, some


def update(
    model: Annotated[Path, Argument(help="A model folder.")],
    hierarchy: options.Hierarchies,
    out: Annotated[Path, Option(metavar="MODEL", help="The model folder to write.")],
    mapping: Annotated[
        Path | None, Option("--map", metavar="FILE", help="A table of successors, with the columns old and new.")
    ] = None,
    assignable_only: Annotated[
        bool | None,
        Option(help="Whether the new model keeps its answers to assignable codes.  [default: as the old one does]"),
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Carry a model to a new release of its codes, without training."""
    from hicu.coder.folder import check_target

    check_target(out)
    coder, report = hicu.update(
        hicu.Coder.load(model), hicu.load_hierarchy(*hierarchy), mapping=mapping, assignable_only=assignable_only
    )
    coder.save(out)
    (print_json if as_json else _print_report)(report)
    say(f"Saved model {coder.id} to {out}")


def _print_report(report: dict[str, Any]) -> None:
    from hicu.coder.card import CHANGES

    for kind, meaning in CHANGES.items():
        rows = ((r["code"], r["examples"], some(r["now"]) or None, r["answer"], r["title"]) for r in report[kind])
        print_table(f"{kind.capitalize()}: {meaning}", ("Code", "Examples", "Now", "Answered as", "Title"), rows)
    print(f"The model's codes: {', '.join(f'{len(report[kind]):,} {kind}' for kind in CHANGES)}.")
    if added := report["added"]:
        print(f"The release has {counted(len(added), 'new code')} that only training can teach: {some(added)}.")
