"""hicu compare"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hicu.cli import options
from hicu.cli.output import say
from hicu.errors import HicuError
from hicu.utils.processes import launched_place


def compare(
    experiment: Annotated[Path, Argument(metavar="EXPERIMENT.toml", help="A file, or the name of a shipped one.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the runs, the tables and the report.")],
    data: Annotated[
        Path | None, Option(metavar="DIR", help="Where the experiment's paths start.  [default: its own folder]")
    ] = None,
    with_text: options.WithText = False,
) -> None:
    """Train variants with several seeds, and compare them. A restart skips the runs that are done."""
    from hicu.experiments.comparison import compare
    from hicu.experiments.plan import read_plan

    if launched_place().size > 1:
        raise HicuError("hicu compare runs in one process. Start it without torchrun.")
    print(compare(read_plan(experiment, data), out, say, with_text=with_text), end="")
    say(f"Wrote the results to {out}")
