"""A long run of `predict`: shared among processes, and continued after a kill."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from hicu.coder.coder import Coder, model_of
from hicu.coder.suggest import predict
from hicu.corpus.notes import Note
from hicu.errors import HicuError, counted
from hicu.io.prediction_files import Line
from hicu.io.storage import digest_of
from hicu.scorers.base import batches
from hicu.tasks.predict.checkpoint import Journal
from hicu.utils.processes import Place
from hicu.utils.progress import Every


@dataclass(frozen=True)
class Coding:
    """A model's folder and the options of `predict`: all that a worker needs."""

    model: Path
    top: int
    min_confidence: Sequence[float] | None
    assignable_only: bool | None
    carry: Sequence[str]

    def lines(self, coder: Coder, notes: Sequence[Note]) -> list[Line]:
        pairs = predict(model_of(coder), notes, self.top, self.min_confidence, self.assignable_only)
        return [said.to_dict() | {name: note.carried.get(name) for name in self.carry} for note, said in pairs]


class Crew(NamedTuple):
    """The processes that code a turn of `size` batches."""

    size: int
    code: Callable[[list[list[Note]]], list[list[Line]]]
    leaders: Callable[[list[str]], list[str]] = list  # what the process that leads has


def load_at(model: Path, place: Place) -> Coder:
    """Joining the others comes first, since that gives each process its GPU."""
    if place.size > 1:
        _team(place)
    return Coder.load(model)


def _team(place: Place) -> Any:
    return import_module("hicu.scorers.network.team").Team(place)


@contextmanager
def crew_for(coding: Coding, coder: Coder, place: Place, jobs: int) -> Iterator[Crew]:
    """The processes of `torchrun`, or else `jobs` workers, or with 1 this process alone. 0 is one for each core."""
    if place.size > 1:
        yield _launched(coding, coder, place)
    elif jobs == 1:
        yield Crew(1, lambda turn: [coding.lines(coder, batch) for batch in turn])
    else:
        from joblib import Parallel, cpu_count, delayed

        with Parallel(jobs := jobs or cpu_count(), batch_size=1) as workers:
            yield Crew(8 * jobs, lambda turn: workers(delayed(_in_worker)(coding, coder.id, own) for own in turn))


@lru_cache(maxsize=1)
def _loaded(model: Path, name: str) -> Coder:
    if (coder := Coder.load(model)).id != name:
        raise HicuError(f"{model}: the model was replaced while it was in use. Run the command again.")
    return coder


def _in_worker(coding: Coding, name: str, notes: list[Note]) -> list[Line]:
    return coding.lines(_loaded(coding.model, name), notes)


def _launched(coding: Coding, coder: Coder, place: Place) -> Crew:
    """Every process reads all the notes, and codes one batch of each turn."""
    team = _team(place)

    def code(turn: list[list[Note]]) -> list[list[Line]]:
        team.check_same([coder.id, *map(_digest, turn)], "notes or models")
        return team.gather(coding.lines(coder, turn[place.rank]) if place.rank < len(turn) else [])[: len(turn)]

    return Crew(place.size, code, team.leaders)


def coded_lines(
    notes: Iterable[Note], crew: Crew, journal: Journal | None, say: Callable[[str], None]
) -> Iterator[Line]:
    """A line for each note, in order. The journal's batches stand for as long as the notes are the same."""
    known, stream = crew.leaders(journal.digests if journal else []), batches(notes, lambda note: len(note.text))
    number = done = 0
    for batch in stream if known else ():
        if number == len(known) or _digest(batch) != known[number]:
            stream = chain([batch], stream)
            break
        yield from journal.lines(number) if journal else ()
        number, done = number + 1, done + len(batch)
    if known:
        say(f"Resuming after {counted(done, 'note')}{', where the notes have changed' if number < len(known) else ''}")
    now_and_then = Every()
    while coded := crew.code(turn := list(islice(stream, crew.size))):
        for batch, lines in zip(turn, coded, strict=True):
            if journal:
                journal.write(number, _digest(batch), lines)
            number, done = number + 1, done + len(lines)
            yield from lines
        if now_and_then.is_due():
            say(f"{counted(done, 'note')} coded")


def _digest(batch: Sequence[Note]) -> str:
    return digest_of([note.id, note.text, note.error, repr(note.carried)] for note in batch)[:32]
