"""Hold documents out without letting a patient stand on both sides."""

import logging
import random
from collections import defaultdict
from datetime import datetime

from hicu.corpus.documents import Corpus, Document
from hicu.errors import HicuError, counted, quoted, some

logger = logging.getLogger(__name__)


def _groups(corpus: Corpus, seed: int) -> list[list[int]]:
    """The positions of each patient's documents, in random order. A document with no patient stands alone."""
    groups: dict[str | int, list[int]] = defaultdict(list)
    for position, document in enumerate(corpus):
        groups[document.patient or position].append(position)
    if len(groups) < 2:
        raise HicuError("Nothing can be held out from a single note or patient. Give more, or give a dev set.")
    return random.Random(seed).sample(list(groups.values()), len(groups))


def _date(document: Document) -> datetime:
    try:
        return datetime.fromisoformat(document.date).replace(tzinfo=None)
    except ValueError:
        raise HicuError(
            f"{document.place}: holding out the latest notes needs a date written like 2024-12-31, "
            f"not {quoted(document.date)}."
        ) from None


def hold_out(corpus: Corpus, share: float, seed: int, *, latest: bool = False) -> tuple[list[int], list[int]]:
    """Positions to fit on, and about `share` to hold out: random patients, or those who were first seen last.

    Both sides get patients with codes, where there are two: with none held out, nothing could be calibrated.
    """
    groups = _groups(corpus, seed)
    if latest:
        groups.sort(key=lambda group: min(_date(corpus[position]) for position in group), reverse=True)
    coded = [sum(bool(corpus[position].codes) for position in group) for group in groups]
    last_coded = max((number for number, count in enumerate(coded) if count), default=-1)
    wanted = max(1, round(share * len(corpus)))
    wanted_coded = max(1, round(share * sum(coded) / 2))  # chance may give fewer than their share, down to half of it
    held: set[int] = set()
    held_coded = 0
    for number, group in enumerate(groups[:-1]):
        has_room = len(held) < wanted
        leads_to_codes = held_coded < wanted_coded and number < last_coded and (latest or coded[number])
        if number != last_coded and (has_room or leads_to_codes):
            held.update(group)
            held_coded += coded[number]
    return [position for position in range(len(corpus)) if position not in held], sorted(held)


def folds(corpus: Corpus, number: int, seed: int) -> list[tuple[list[int], list[int]]]:
    """Positions to fit on and to score, such that each document is scored once."""
    groups = _groups(corpus, seed)
    parts = [
        {position for group in groups[start::number] for position in group} for start in range(min(number, len(groups)))
    ]
    return [([position for position in range(len(corpus)) if position not in part], sorted(part)) for part in parts]


def check_apart(train: Corpus, dev: Corpus, name: str = "dev") -> None:
    """Refuse a patient on both sides, and count the texts that repeat."""
    patients = {document.patient: document for document in train if document.patient}
    if shared := [document for document in dev if document.patient in patients]:
        names = list(dict.fromkeys(document.patient for document in shared))
        raise HicuError(
            f"{counted(len(names), 'patient')} in both the training and the {name} set: {some(map(quoted, names))} "
            f"(see {patients[names[0]].place} and {shared[0].place}). Keep each patient on one side."
        )
    if not patients or not any(document.patient for document in dev):
        logger.warning(
            "Without patient ids, one patient's notes may be in both training and %s, which flatters it.", name
        )
    texts = set(train.texts)
    if repeats := sum(text in texts for text in dev.texts):
        logger.warning("%s of %s in %s also in the training set.", counted(repeats, "text"), f"{len(dev):,}", name)
