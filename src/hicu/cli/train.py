"""hicu train"""

import time
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import hicu
from hicu.cli import options
from hicu.cli.output import say
from hicu.scorers import DEFAULT_MODEL, MODELS
from hicu.utils.processes import launched_place
from hicu.utils.progress import duration


@options.reads_corpus
def train(
    corpus: Annotated[list[Path] | None, Argument(help=options.CORPUS_HELP)] = None,
    *,
    hierarchy: options.Hierarchies,
    out: Annotated[Path, Option(metavar="MODEL", help="The model folder to write.")],
    dev: Annotated[Path | None, Option(help="Coded text to tune on. Without it, a part is held out.")] = None,
    model: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help=f"One of {', '.join(MODELS)}.  [default: {DEFAULT_MODEL}; with a preset, hicu; with no corpus, terms]",
        ),
    ] = None,
    surface: Annotated[Path | None, Option(help="Learn the nodes of this surface, from `hicu collapse`.")] = None,
    config: options.Config = None,
    sets: options.Sets = None,
    seed: options.Seed = 0,
    resume: options.Resume = False,
    layout: options.Layout,
) -> None:
    """Train a model on coded text, or make one from the terminology alone."""
    from hicu.coder.folder import check_target
    from hicu.io.checkpoints import checkpoint_beside
    from hicu.settings.schema import parse_settings
    from hicu.tasks.train.job import Job, start_run

    started = time.monotonic()
    settings = parse_settings(options.given_settings(config, sets))
    run = replace(start_run(seed, say), place=launched_place())
    checkpoint = checkpoint_beside(out)
    if run.place.leads:
        check_target(out)
    documents = hicu.read_corpus(*corpus, **layout) if corpus else None
    tree = hicu.load_hierarchy(*hierarchy)
    held_out = hicu.read_corpus(dev, **layout) if dev else None
    job = Job(documents, tree, held_out, model, surface, settings)
    if not run.place.leads:
        return job.assist(run)
    try:
        coder = job.lead(run, checkpoint, resume=resume)
        coder.save(out)
    except KeyboardInterrupt:
        if checkpoint.exists():
            say(f"Stopped. The same command with --resume continues from {checkpoint}.")
        raise
    checkpoint.unlink(missing_ok=True)
    say(f"Saved model {coder.id} to {out} after {duration(time.monotonic() - started)}")
