"""hicu predict"""

import os
from collections import Counter, deque
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hicu.cli import options
from hicu.cli.output import say
from hicu.errors import HicuError, counted
from hicu.utils.processes import launched_place

_DOUBTFUL = 0.1  # a probability


@options.reads_notes
def predict(
    model: Annotated[Path, Argument(help="A model folder, or icd10cm for the built-in model.")],
    notes: Annotated[Path | None, Argument(help="A table of notes, a folder of .txt files, or PubMed XML.")] = None,
    text: Annotated[str | None, Option(help="One text to code, in place of NOTES.")] = None,
    out: Annotated[Path | None, Option(help="A .jsonl, .csv, .tsv, .parquet or .xlsx file to write.")] = None,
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
    jobs: Annotated[int, Option(min=0, metavar="N", help="Processes to code with. 0 is one for each core.")] = 1,
    resume: options.Resume = False,
    *,
    layout: options.Layout,
) -> None:
    """Code notes. Writes one line for each, in order."""
    from hicu.coder.folder import own_files
    from hicu.corpus.layout import Layout
    from hicu.corpus.notes import Note, read_notes
    from hicu.io.prediction_files import OWN_COLUMNS, Line, write_predictions
    from hicu.io.tables import column_key
    from hicu.tasks.predict.checkpoint import journal_beside
    from hicu.tasks.predict.run import Coding, coded_lines, crew_for, load_at

    if (notes is None) == (text is None):
        raise HicuError("Give either a file of notes or --text.")
    if notes and " " in str(notes) and not notes.suffix[1:].isalnum() and not os.path.lexists(notes):
        raise HicuError("There is no file or folder of that name. To code one text, put --text before it.")
    if out and out.exists():
        if notes and (
            out.samefile(notes)
            if notes.is_file()
            else out.suffix.lower() == ".txt" and out.resolve().parent == notes.resolve()
        ):
            raise HicuError(f"{out}: the predictions would replace the notes. Choose another name.")
        if out.resolve() in own_files(model):
            raise HicuError(f"{out}: the predictions would replace a file of the model. Choose another name.")
    if clashes := [column for column in carry or () if column_key(column) in OWN_COLUMNS]:
        raise HicuError(f'--carry {clashes[0]}: predictions have their own "{clashes[0]}". Rename that column first.')
    coder = load_at(model, place := launched_place())
    if not coder.calibrated:
        say("This model was made without a corpus: its scores rank codes, but are not calibrated probabilities.")
    source = read_notes(notes, Layout(**layout), carry or ()) if notes else [Note("text", text or "")]
    if setting:
        source = (note.in_setting(setting) for note in source)
    statuses, doubtful = Counter[str](), 0

    def counting(lines: Iterator[Line]) -> Iterator[Line]:
        nonlocal doubtful
        first_error = ""
        for line in lines:
            statuses[line["status"]] += 1
            first_error = first_error or line.get("error", "")
            doubtful += line["status"] == "coded" and line["suggestions"][0]["score"] < _DOUBTFUL
            yield line
        if statuses["error"] == statuses.total() > 0:
            raise HicuError(f"No note could be read. {first_error}")

    coding = Coding(model, top, min_confidence, assignable_only, carry or ())
    coding.lines(coder, [])  # checks the options
    run = {"model": coder.id, "--top": top, "--min-confidence": min_confidence, "--assignable-only": assignable_only}
    if setting:
        run["--setting"] = setting
    with crew_for(coding, coder, place, jobs) as crew:
        if not place.leads:
            deque(coded_lines(source, crew, None, say), maxlen=0)
            return
        with journal_beside(out, run, resume) as journal:
            write_predictions(counting(coded_lines(source, crew, journal, say)), out)
    if notes:
        outcome = (
            f"{statuses['coded']:,} coded, {statuses['abstained']:,} abstained, {counted(statuses['error'], 'error')}"
        )
        say(f"{counted(statuses.total(), 'note')}: {outcome}")
    if doubtful and coder.calibrated and not min_confidence:
        say(f"Warning: {counted(doubtful, 'answer')} scored under {_DOUBTFUL}. --min-confidence leaves those out.")
