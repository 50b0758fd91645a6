"""Put together the reader and the decoder that the settings ask for."""

from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hicu.errors import HicuError, counted, import_extra
from hicu.scorers.base import Run, Task
from hicu.scorers.network import baselines, poincare
from hicu.scorers.network.codes import CodeVectors, Correction, FreeVectors, TitleVectors
from hicu.scorers.network.decoder import Decoder
from hicu.scorers.network.encoders import ENCODERS, encoder_kind
from hicu.scorers.network.hardware import chosen_device
from hicu.scorers.network.loop import Recipe
from hicu.scorers.network.pretrained import open_pretrained
from hicu.scorers.network.reader import Reader, WordReader
from hicu.scorers.network.titles import Titles, terms_of
from hicu.scorers.network.vocabulary import Tokeniser, Vocabulary
from hicu.scorers.network.word_vectors import random_vectors, read_vectors, word2vec
from hicu.settings.schema import Settings

_LEARNT_SHARE, _RANDOM_SHARE = 0.8, 0.6  # of a word's first vector. Their squares add up to 1, which keeps its length.


class Start(NamedTuple):
    """A reader before training, and the training notes and titles as it takes them."""

    reader: Reader
    tokeniser: Tokeniser
    notes: list[np.ndarray]
    titles: Titles
    recipe: Recipe
    title_gain: float


def check_settings(settings: Settings) -> None:
    """Refuse at once what would stop the network only when its turn came."""
    chosen_device(settings.device)
    if settings.tensorboard:
        import_extra("tensorboard", "tensorboard")
    if bool(settings.pretrained) != (settings.encoder == "pretrained"):
        raise HicuError("encoder=pretrained goes with pretrained=NAME, a model's name or folder. Set both.")
    if settings.pretrained:
        import_extra("transformers", "transformers")
    else:
        encoder_kind(settings.encoder)
    if settings.word_vectors not in ("word2vec", "random") and not Path(settings.word_vectors).is_file():
        raise HicuError(
            f"word_vectors={settings.word_vectors}: no such file. Give word2vec, random, or a file of them."
        )
    if settings.shortlist and not baselines.DECODERS.get(settings.decoder, Decoder).takes_shortlist:
        raise HicuError(f"decoder={settings.decoder} scores every code. Leave out the shortlist.")


def build_reader(task: Task, run: Run) -> Start:
    settings = task.settings
    uses_titles = settings.titles or settings.decoder not in ("hicu", "jointlaat")
    terms = terms_of(task.tree, task.hierarchy) if uses_titles else [[] for _ in task.tree.codes]
    if settings.decoder in ("rac", "hypercore", "msatt-kg") and not any(terms):
        raise HicuError(f"decoder={settings.decoder} makes its queries from titles. Give a hierarchy that has them.")
    start = (_pretrained if settings.encoder == "pretrained" else _of_words)(task, terms, run)
    start.reader.word_vectors.requires_grad_(settings.tune_words)
    return start


def _pretrained(task: Task, terms: list[list[str]], run: Run) -> Start:
    settings = task.settings
    reader, words = open_pretrained(
        settings.pretrained, settings.download, settings.chunk, settings.attention or "laat"
    )
    notes = [words.encode(text) for text in task.train.texts]
    recipe = Recipe(1e-3, 16, pretrained=reader.model, tokens_at_once=4096, some_unused=True)
    return Start(reader, words, notes, Titles(terms, words, notes), recipe, 0.3)


def _of_words(task: Task, terms: list[list[str]], run: Run) -> Start:
    settings = task.settings
    kind = encoder_kind(settings.encoder)
    texts = task.train.texts
    min_notes = settings.min_notes or (2 if len(texts) >= 1000 else 1)
    vocabulary, notes = Vocabulary.learn(texts, chain.from_iterable(terms), settings.language, min_notes)
    titles = Titles(terms, vocabulary, notes)
    dimensions = settings.dimensions or kind.dimensions
    learnt = None
    if settings.word_vectors not in ("word2vec", "random"):
        learnt, found = read_vectors(Path(settings.word_vectors), vocabulary, run.seed)
        dimensions = learnt.shape[1]
        if settings.dimensions not in (None, dimensions):
            raise HicuError(f"{settings.word_vectors}: these vectors have {dimensions} dimensions. Leave that key out.")
        run.say(f"{settings.word_vectors} has vectors for {found:,} of {counted(len(vocabulary) - 1, 'word')}")
    elif settings.word_vectors == "word2vec" and run.place.leads and not (run.checkpoint and run.checkpoint.resumes):
        # Otherwise the vectors come from the process that leads, or from the checkpoint.
        run.say(f"Learning vectors for {counted(len(vocabulary), 'word')}")
        learnt = word2vec(notes + titles.glossary, len(vocabulary), dimensions, run.seed)
    vectors = random_vectors(len(vocabulary), dimensions, run.seed)
    if learnt is not None:
        # Learnt vectors draw related words together. A title must also tell its own word from them, so noise stays.
        vectors = _LEARNT_SHARE * learnt + _RANDOM_SHARE * vectors if settings.titles else learnt
    reader = WordReader(
        vectors * kind.word_length,
        settings.encoder,
        hidden=settings.hidden,
        attention=settings.attention,
        dropout=settings.dropout,
    )
    recipe = Recipe(kind.learning_rate, 32, some_unused=settings.encoder not in ENCODERS)
    return Start(reader, vocabulary, notes, titles, recipe, kind.title_gain)


def build_decoder(task: Task, start: Start, seed: int) -> Decoder:
    settings, tree, projection = task.settings, task.tree, start.reader.projection
    keys, values = projection.key_width, projection.value_width
    codes, correction = _code_vectors(task, start), None
    if settings.correction != "none" or settings.decoder == "hypercore":
        points = poincare.embed(tree, seed)
    if settings.correction != "none":
        correction = Correction(points, keys, concatenate=settings.correction == "concat")
    match settings.decoder:
        case "dr-caml":
            words = start.reader.word_vectors
            return baselines.DrCaml(codes, correction, start.titles, words, values, settings.description_weight)
        case "jointlaat":
            return baselines.JointLaat(codes, correction, tree, keys, values)
        case "hypercore":
            return baselines.HyperCore(codes, correction, points, keys, values)
    return Decoder(codes, correction)


def _code_vectors(task: Task, start: Start) -> CodeVectors:
    projection, titles = start.reader.projection, start.titles
    sizes = (start.reader.word_vectors.shape[1], projection.key_width, projection.value_width)
    match task.settings.decoder:
        case "rac":
            return baselines.RacQueries(titles, *sizes)
        case "hypercore":
            return baselines.RecurrentQueries(titles, *sizes)
        case "msatt-kg":
            return baselines.GraphQueries(task.tree, titles, *sizes)
    if task.settings.titles:
        return TitleVectors(task.tree, titles.weights, *sizes, start.title_gain)
    return FreeVectors(*sizes[1:], share_output=task.settings.attention == "cross")
