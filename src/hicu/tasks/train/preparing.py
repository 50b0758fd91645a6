"""Check the corpora of a training run, and split them into what a scorer learns from."""

import logging

from hicu.corpus.cleaning import cleaned, cleaning_of, warn_of_mixed_cleaning
from hicu.corpus.documents import Corpus
from hicu.corpus.labels import settle_labels
from hicu.corpus.splits import check_apart, hold_out
from hicu.errors import HicuError, check_kind, counted, some
from hicu.hierarchy.surface import Surface
from hicu.hierarchy.tree import Hierarchy
from hicu.scorers.base import Task
from hicu.settings.schema import Settings
from hicu.text.languages import likely_language
from hicu.text.tokens import can_stem, has_words

logger = logging.getLogger(__name__)

_SINGLE_LABEL_SHARE = 0.95


def prepare(
    corpus: Corpus, dev: Corpus | None, hierarchy: Hierarchy, settings: Settings
) -> tuple[Corpus, Corpus | None, Hierarchy, Settings]:
    """Check the corpora against the hierarchy and each other, and settle the settings that depend on them."""
    given = {"training": corpus} if dev is None else {"training": corpus, "dev": dev}
    for name, part in given.items():
        check_kind(f"The {name} set", part, Corpus, "hicu.read_corpus")
    check_kind("hierarchy", hierarchy, Hierarchy, "hicu.load_hierarchy")
    settled, hierarchy = settle_labels(list(given.values()), hierarchy, settings.unknown_codes)
    for name, part in zip(given, settled, strict=True):
        if not part.code_counts():
            raise HicuError(f"The {name} set has no codes. Check its codes column.")
        if places := [document.place for document in part if not has_words(document.text)]:
            if len(places) == len(part):
                raise HicuError(f"No text of the {name} set has a word in it. Check its text column.")
            logger.warning("%s with no words in the text: %s.", counted(len(places), "row"), some(places, 3))
        if places := [document.place for document in part if not document.codes]:
            logger.warning("%s with no code, read as having none: %s.", counted(len(places), "row"), some(places, 3))
    corpus = settled[0]
    dev = None if dev is None else settled[1]
    cleaning = cleaning_of(corpus)
    warn_of_mixed_cleaning(corpus)
    if dev is not None:
        dev = cleaned(dev, cleaning)
        check_apart(corpus, dev)
    if settings.language != "none" and not can_stem(settings.language):
        logger.warning('There is no stemmer for "%s", so words are matched as they are written.', settings.language)
    if settings.language == "english" and (seen := likely_language(corpus.texts) or "english") != "english":
        logger.warning("The texts seem to be in %s, and are read as English. Set language=%s.", seen.title(), seen)
    if settings.single_label is None:
        share = sum(len(document.codes) == 1 for document in corpus) / len(corpus)
        settings = settings.model_copy(update={"single_label": share >= _SINGLE_LABEL_SHARE})
    return corpus, dev, hierarchy, settings


def make_task(
    corpus: Corpus, dev: Corpus | None, hierarchy: Hierarchy, settings: Settings, seed: int, surface: Surface | None
) -> Task:
    """Relabel prepared corpora on the surface, and hold a part out if there is no dev set."""
    if surface:
        corpus = corpus.on_surface(surface, hierarchy)
        dev = dev and dev.on_surface(surface, hierarchy)
    labels = sorted(corpus.code_counts())
    if dev is not None:
        return Task(corpus, dev, labels, hierarchy, settings, surface)
    rest, held = map(corpus.subset, hold_out(corpus, settings.holdout_share, seed, latest=settings.holdout == "latest"))
    if not rest.code_counts() or not held.code_counts():
        raise HicuError(
            "Too few notes have codes for some to be learnt from and others held out. Give more coded notes, or a "
            "dev set. With no corpus at all, the model matches the terminology alone."
        )
    check_apart(rest, held)
    return Task(rest, held, labels, hierarchy, settings, surface, may_refit=True)
