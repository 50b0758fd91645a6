"""Score a file of predictions, from hicu or from another coder."""

import logging
from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path

from hicu.corpus.documents import Corpus
from hicu.corpus.labels import own_spellings
from hicu.errors import HicuError, counted, some
from hicu.hierarchy.tree import Hierarchy
from hicu.io.prediction_files import read_predictions
from hicu.io.tables import is_empty
from hicu.metrics.scored import Scored
from hicu.tasks.evaluate.answering import (
    check_has_codes,
    gold_corpus,
)
from hicu.utils.sparse import SMALLEST_SCORE, from_rows

logger = logging.getLogger(__name__)


def scored_file(
    path: Path, corpus: Corpus, hierarchy: Hierarchy | None, counts: Mapping[str, int] | None = None
) -> Scored:
    """A predictions file beside the gold codes."""
    lines = read_predictions(path)
    corpus = gold_corpus(corpus, hierarchy) if hierarchy else corpus.recoded(_loosely)
    check_has_codes(corpus)
    if missing := [document.place for document in corpus if document.id not in lines]:
        raise HicuError(
            f"{path}: no line for {counted(len(missing), 'id')}: {some(missing, 3)}. Predict the whole corpus."
        )
    if len(lines) > len(corpus):
        logger.warning("%s: %s not in the corpus, and not scored.", path, counted(len(lines) - len(corpus), "id"))
    spell = cache(partial(own_spellings, hierarchy=hierarchy) if hierarchy else _loosely)
    ordered = [lines[document.id] for document in corpus]
    labels = sorted({code for line in ordered for cell in line.scores for code in spell(cell)})
    column = {code: position for position, code in enumerate(labels)}
    rankings = [
        {column[code]: max(s, SMALLEST_SCORE) for cell, s in line.scores.items() for code in spell(cell)}
        for line in ordered
    ]
    answers = [[code for cell in line.codes for code in spell(cell)] for line in ordered]
    logger.warning("A file is scored on the corpus's original codes, and its ranking on only the suggestions in it.")
    gold = [document.codes for document in corpus]
    return Scored(gold, answers, from_rows(rankings, len(labels)), labels, hierarchy, counts)


def _loosely(cell: str) -> list[str]:
    """With no hierarchy to ask, codes that start with a letter take any case, commas between them, and no dot."""
    codes = [code.strip().upper() for code in cell.split(",")] if cell[:1].isalpha() else [cell]
    return [code.replace(".", "") if code[:1].isalpha() else code for code in codes if not is_empty(code)]
