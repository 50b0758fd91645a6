"""hicu predict"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from hicu.cli import options
from hicu.cli.output import say
from hicu.errors import HicuError
from hicu.utils.imports import defer_parts_of_numpy
from hicu.utils.memory import old_objects


@options.reads_notes
def predict(
    model: Annotated[Path, Argument(help="A model folder, or icd10cm for the built-in model.")],
    notes: Annotated[
        list[Path] | None,
        Argument(help="Tables of notes or a glob of them; a folder of .txt, Parquet or FHIR files; or PubMed XML."),
    ] = None,
    text: Annotated[str | None, Option(help="One text to code, in place of NOTES.")] = None,
    out: Annotated[Path | None, Option(help="A .jsonl, .csv, .tsv, .parquet, .xlsx or .xpt file to write.")] = None,
    format_name: Annotated[
        Literal["table", "nested", "long", "fhir", "sdtm"] | None,
        Option("--format", help="The shape of the output.  [default: as the extension of --out says]"),
    ] = None,
    top: Annotated[int, Option(help="How many suggestions to rank.")] = 10,
    min_confidence: Annotated[
        list[float] | None,
        Option(
            metavar="P", help="Give the deepest codes that reach P, or abstain. Repeat it to sort codes into tiers."
        ),
    ] = None,
    carry: Annotated[list[str] | None, Option(metavar="COLUMN", help="A column to copy. May be repeated.")] = None,
    assignable_only: Annotated[
        bool | None, Option(help="Keep the answer to assignable codes.  [default: as the model says]")
    ] = None,
    setting: options.Setting = None,
    synonyms: Annotated[
        Path | None, Option(metavar="FILE", help="A table of code and synonym, which goes before the model.")
    ] = None,
    split: Annotated[bool, Option("--split", help="Code each event of a phrase that has several.")] = False,
    ancestors: Annotated[bool, Option("--ancestors", help="Add the scores of each suggestion's ancestors.")] = False,
    jobs: Annotated[int, Option(min=0, metavar="N", help="Processes to code with. 0 is one for each core.")] = 1,
    resume: options.Resume = False,
    *,
    layout: options.Layout,
) -> None:
    """Code notes. Writes one line for each, in order."""
    with old_objects():
        defer_parts_of_numpy()
        from hicu.corpus.lake import NoteFiles
        from hicu.corpus.layout import Layout
        from hicu.tasks.predict.batch import PredictOptions
        from hicu.tasks.predict.formats.nested import Lines
        from hicu.tasks.predict.plan import plan_for
        from hicu.tasks.predict.run import write_predictions

    if bool(notes) == (text is not None):
        raise HicuError("Give either a file of notes or --text.")
    if any(map(_looks_like_text, notes or ())):
        raise HicuError("There is no file or folder of that name. To code one text, put --text before it.")
    files = NoteFiles.find(*notes) if notes else None
    if out and out.exists():
        _check_out(out, files.files if files else (), model, synonyms)
    if out and files and files.would_include(out):
        say(f"Warning: {out} is in the folder of notes, so a later run would take it for notes. Move it afterwards.")
    plan = plan_for(files or text or "", Layout(**layout), carry=carry or (), format_name=format_name, out=out)
    if ancestors and not isinstance(plan.format, Lines):
        raise HicuError(f"--ancestors has no place in the format {plan.format.name}. Write .jsonl, or --format nested.")
    chosen = PredictOptions(
        model=model,
        top=top,
        min_confidence=min_confidence,
        assignable_only=assignable_only,
        split=split,
        synonyms=synonyms,
        ancestors=ancestors,
        format=plan.format,
        writer=plan.writer,
    )
    summary = write_predictions(plan.notes, chosen, out, setting=setting, jobs=jobs, resume=resume, say=say)
    for line in summary if notes else summary[1:]:
        say(line)


def _looks_like_text(path: Path) -> bool:
    is_glob = "*" in str(path) and Path(str(path).partition("*")[0] + "*").parent != Path()
    return " " in str(path) and not (is_glob or path.suffix[1:].isalnum() or os.path.lexists(path))


def _check_out(out: Path, notes: Sequence[Path], model: Path, synonyms: Path | None) -> None:
    from hicu.coder.folder import own_files

    for source in notes:
        is_in_folder = out.suffix.lower() == ".txt" and out.resolve().parent == source.resolve()
        if is_in_folder or (source.is_file() and out.samefile(source)):
            raise HicuError(f"{out}: the predictions would replace the notes. Choose another name.")
    if out.resolve() in own_files(model):
        raise HicuError(f"{out}: the predictions would replace a file of the model. Choose another name.")
    if synonyms and out.resolve() == synonyms.resolve():
        raise HicuError(f"{out}: the predictions would replace the synonyms. Choose another name.")
