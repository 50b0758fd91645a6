"""hicu collapse"""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

import hicu
from hicu.cli import options
from hicu.cli.output import print_fields, print_json, print_records, say
from hicu.errors import HicuError
from hicu.metrics import headings
from hicu.scorers import MODELS

_SHOWN_BRANCHES = 15


@options.reads_corpus
def collapse(
    corpus: options.Corpora,
    hierarchy: options.Hierarchies,
    out: Annotated[Path, Option(metavar="surface.tsv", help="The surface file to write.")],
    model: Annotated[str, Option(metavar="NAME", help=f"The learner: one of {', '.join(MODELS)}.")] = "svc",
    depth_weight: Annotated[
        float | None, Option(metavar="M", help="Goal: the best score + M x specificity.  [default: 0.25]")
    ] = None,
    min_score: Annotated[float | None, Option(metavar="F", help="Goal: the deepest surface that scores F.")] = None,
    min_leaves: Annotated[int | None, Option(metavar="N", help="Goal: the best score that keeps N codes.")] = None,
    min_count: Annotated[
        int | None, Option(metavar="N", help="Fixed: a parent with under N examples replaces its leaves.")
    ] = None,
    level: Annotated[int | None, Option(metavar="K", help="Fixed: cut at level K. The top nodes are 1.")] = None,
    measure: Annotated[Literal["f1", "precision", "g"], Option(help="The score.")] = "f1",
    level_weights: Annotated[str, Option(metavar="W1,W2,...", help="The worth of each level of depth.")] = "1",
    search: Annotated[Literal["exact", "greedy"], Option(help="Greedy refits for every neighbour.")] = "exact",
    start: Annotated[str, Option(help="Where greedy starts: top, leaves or a surface file.")] = "top",
    tolerance: Annotated[float, Option(help="Greedy stops at a gain this small.")] = 1e-4,
    folds: Annotated[int | None, Option(help="Folds to score in; 1 holds a fifth out.  [default: 5 or 1]")] = None,
    as_json: options.AsJson = False,
    report: options.Report = None,
    config: options.Config = None,
    sets: options.Sets = None,
    seed: options.Seed = 0,
    *,
    layout: options.Layout,
) -> None:
    """Find the depth of coding that a corpus can support."""
    from hicu.experiments.page import check_report
    from hicu.experiments.surface_report import write_surface_report
    from hicu.hierarchy.surface_file import check_surface_path

    if report:
        check_report(report)
    check_surface_path(out)
    if out.resolve() in (
        source.resolve() for source in (*corpus, *(layout["codes_table"] or ()), *map(Path, hierarchy))
    ):
        raise HicuError(f"{out}: the surface would replace one of the inputs. Choose another name.")
    try:
        weights = [float(weight) for weight in level_weights.split(",")]
    except ValueError:
        raise HicuError("--level-weights takes numbers joined by commas, such as 1,1,0.5.") from None
    documents = hicu.read_corpus(*corpus, **layout)
    found = hicu.find_surface(
        documents,
        hicu.load_hierarchy(*hierarchy),
        model=model,
        depth_weight=depth_weight,
        min_score=min_score,
        min_leaves=min_leaves,
        min_count=min_count,
        level=level,
        measure=measure,
        level_weights=weights,
        search=search,
        start=start,
        tolerance=tolerance,
        folds=folds,
        settings=options.given_settings(config, sets),
        seed=seed,
        progress=say,
    )
    found.save(out)
    (print_json if as_json else _print_report)(found.report)
    if report:
        write_surface_report(report, found)
    say(f"Wrote {out}. Train on it with: hicu train ... --surface {out}")


def _print_report(report: dict[str, Any]) -> None:
    name, columns = headings.MEASURES[report["measure"]], headings.surface_columns(report["measure"])
    print_records(f"The frontier ({report['model']}, {report['held_out']})", columns, report["frontier"])
    title = "The surface" if report["goal_met"] else "The nearest surface (the goal cannot be met)"
    print_fields(title, {"refit_score": f"{name}, refitted"} | columns, report)
    branches = report["collapsed"]
    shown = f"the {_SHOWN_BRANCHES} largest of {len(branches):,}" if len(branches) > _SHOWN_BRANCHES else len(branches)
    print_records(f"Collapsed branches ({shown})", headings.BRANCHES, branches[:_SHOWN_BRANCHES])
