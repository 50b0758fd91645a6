"""A run of `predict`, from notes to a file: shared among processes, and continued after a kill."""

import logging
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from hicu.coder.untrained import built_in_name
from hicu.corpus.encounter import Setting
from hicu.corpus.notes import Note
from hicu.errors import HicuError, counted
from hicu.hierarchy.releases import ReleaseCheck
from hicu.hierarchy.system import CodeSystem
from hicu.hierarchy.tree import Hierarchy
from hicu.io.writers import TextWriter
from hicu.scorers.base import batches
from hicu.tasks.predict.batch import UNLIKELY, CodedBatch, ModelFacts, PredictOptions
from hicu.tasks.predict.checkpoint import PredictionCheckpoint, has_digest, keeping_checkpoint
from hicu.tasks.predict.executors import Executor, executor_for
from hicu.utils.processes import launched_place
from hicu.utils.progress import Every

logger = logging.getLogger(__name__)

Say = Callable[[str], None]


def write_predictions(
    notes: Iterable[Note],
    options: PredictOptions,
    out: Path | None,
    *,
    setting: Setting | None,
    jobs: int,
    resume: bool,
    say: Say,
) -> list[str]:
    """Code the notes into `out`, or to standard output. Returns a summary, whose first line counts the notes."""
    place = launched_place()
    with executor_for(options, place, jobs) as executor:
        facts = executor.facts
        if not facts.calibrated:
            say("This model was made without a corpus: its scores rank codes, but are not calibrated probabilities.")
        if facts.voids_certificate:
            logger.warning(
                "No answer is auto: the certificate is for the model's own answers, which the options change."
            )
        batched = _checked_batches(notes, options, facts, setting)
        if not place.leads:
            deque(_coded_batches(batched, executor, None, say), maxlen=0)
            return []
        counts: Counter[str] = Counter()
        with keeping_checkpoint(out, _what_decides(options, facts, setting), resume) as checkpoint:
            chunks = _watched(_coded_batches(batched, executor, checkpoint, say), options, facts, counts)
            if out:
                options.writer.write(chunks, out)
            else:
                assert isinstance(options.writer, TextWriter)
                options.writer.print(chunks)
    return _summary(counts, options, facts)


def _what_decides(options: PredictOptions, facts: ModelFacts, setting: Setting | None) -> dict[str, Any]:
    """What a resumed run must share with the one that was stopped."""
    return {
        "model": facts.id,
        "--top": options.top,
        "--min-confidence": options.min_confidence,
        "--assignable-only": options.assignable_only,
        "--setting": setting,
        "--split": options.split,
        "--synonyms": facts.synonyms,
        "--ancestors": options.ancestors,
        "--format": options.format.name,
        "columns": {column.name: str(column.kind) for column in options.format.columns},
    }


def _checked_batches(
    notes: Iterable[Note], options: PredictOptions, facts: ModelFacts, setting: Setting | None
) -> Iterator[list[Note]]:
    """The first batch is read at once, so that a wrong file is refused before anything is written."""
    systems = [CodeSystem(system["name"], system["release"], ()) for system in facts.code_systems]
    release = ReleaseCheck(Hierarchy(systems), model="" if built_in_name(options.model) else str(options.model))

    def prepared(note: Note) -> Note:
        if not note.error:
            release.check(note.date)
        return note.in_setting(setting) if setting else note

    batched = batches(map(prepared, notes), lambda note: len(note.text))
    first = list(islice(batched, 1))
    options.format.check_notes(first[0] if first else [])
    return chain(first, batched)


def _coded_batches(
    batched: Iterator[list[Note]], executor: Executor, checkpoint: PredictionCheckpoint | None, say: Say
) -> Iterator[CodedBatch]:
    """The checkpoint's batches stand for as long as the notes are the same."""
    known = executor.broadcast(checkpoint.digests if checkpoint else [])
    reused = 0
    done = 0
    for digest, notes in zip(known, batched, strict=False):
        if not has_digest(notes, digest):
            batched = chain([notes], batched)
            break
        if checkpoint:
            stored = checkpoint.read(reused)
            yield stored if isinstance(stored, CodedBatch) else executor.restore(notes, stored)
        reused += 1
        done += len(notes)
    if known:
        say(f"Resuming after {counted(done, 'note')}{', where the notes have changed' if reused < len(known) else ''}")
    now_and_then = Every()
    for number, batch in enumerate(executor.code(batched), reused):
        if checkpoint:
            checkpoint.write(number, batch)
        yield batch
        done += batch.size
        if now_and_then.is_due():
            say(f"{counted(done, 'note')} coded")


def _watched(
    coded: Iterable[CodedBatch], options: PredictOptions, facts: ModelFacts, counts: Counter[str]
) -> Iterator[bytes]:
    """The output of each batch. On the way it fills `counts`, and warns of drift and of errors that have no line."""
    first_error = ""
    for batch in coded:
        counts.update(batch.counts)
        first_error = first_error or next(iter(batch.errors), "")
        for error in () if options.format.holds_errors else batch.errors:
            logger.warning("Not coded: %s", error)
        for auto, flags in () if facts.voids_certificate else batch.passes:
            counts["auto"] += auto
            if drift := facts.drift.observe(auto, flags):
                logger.warning("%s", drift)
        yield batch.output
    if drift := facts.drift.finish():
        logger.warning("%s", drift)
    if counts["error"] and not counts["coded"] + counts["abstained"]:
        raise HicuError(f"No note could be read. {first_error}")


def _summary(counts: Counter[str], options: PredictOptions, facts: ModelFacts) -> list[str]:
    total = counts["coded"] + counts["abstained"] + counts["error"]
    outcome = f"{counts['coded']:,} coded, {counts['abstained']:,} abstained, {counted(counts['error'], 'error')}"
    passed = f"; {counts['auto']:,} may pass unreviewed" if "auto" in counts else ""
    lines = [f"{counted(total, 'note')}: {outcome}{passed}", *options.format.summary(counts, facts.code_systems)]
    if counts["unlikely"] and facts.calibrated and not options.min_confidence:
        answers = counted(counts["unlikely"], "answer")
        lines.append(f"Warning: {answers} scored under {UNLIKELY}. --min-confidence leaves those out.")
    return lines
