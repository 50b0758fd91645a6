"""Build the HiCu network for a task, and train it down the tree."""

from collections import Counter

import numpy as np
from scipy import sparse

from hicu.errors import counted
from hicu.matrices import from_rows
from hicu.scorers.base import Run, Task
from hicu.scorers.network import poincare
from hicu.scorers.network.codes import Correction, FreeVectors, TitleVectors
from hicu.scorers.network.curriculum import plan_levels
from hicu.scorers.network.encoders import ENCODERS
from hicu.scorers.network.loop import Examples, Loop
from hicu.scorers.network.losses import chosen_loss
from hicu.scorers.network.model import HicuNetwork, Reader
from hicu.scorers.network.vocabulary import Vocabulary, random_vectors, word2vec
from hicu.text.tokens import has_words


def fit_network(task: Task, run: Run) -> tuple[HicuNetwork, Vocabulary]:
    settings, tree, kind = task.settings, task.tree, ENCODERS[task.settings.encoder]
    texts, terms = task.train.texts, _terms(task) if settings.titles else []
    min_notes = 2 if len(texts) >= 1000 else 1
    vocabulary = Vocabulary.learn(texts, (term for own in terms for term in own), settings.language, min_notes)
    notes = [vocabulary.encode(text) for text in texts]
    encoded_terms = [[vocabulary.encode(term) for term in own] for own in terms]
    dimensions = settings.dimensions or kind.dimensions
    vectors = random_vectors(len(vocabulary), dimensions, run.seed)
    if settings.word_vectors == "word2vec":
        run.say(f"Learning vectors for {counted(len(vocabulary), 'word')}")
        glossary = [np.concatenate(own) for own in encoded_terms if own]
        learnt = word2vec(notes + glossary, len(vocabulary), dimensions, run.seed)
        # word2vec draws related words together. A title must also tell its own word from them, so some noise stays.
        vectors = 0.8 * learnt + 0.6 * vectors if settings.titles else learnt
    reader = Reader(vectors * kind.word_length, kind.build(dimensions, settings.dropout), settings.dropout)
    width = reader.encoder.width
    network = HicuNetwork(
        reader,
        TitleVectors(tree, _title_weights(encoded_terms, notes, len(vocabulary)), dimensions, width, kind.title_gain)
        if settings.titles
        else FreeVectors(width),
        None
        if settings.correction == "none"
        else Correction(poincare.embed(tree, run.seed), width, concatenate=settings.correction == "concat"),
    )
    dev_notes = [vocabulary.encode(text) for text in task.dev.texts]
    train_truth, dev_truth = task.truth(task.train), task.truth(task.dev)
    levels = plan_levels(tree, settings.levels if settings.curriculum else 1)
    run.facts["codes at each level"] = [len(level.nodes) for level in levels]
    loop = Loop(network, chosen_loss(settings), settings, run, learning_rate=kind.learning_rate, batch_size=32)
    for number, level in enumerate(levels, 1):
        train, dev = Examples(notes, level.relabel(train_truth)), Examples(dev_notes, level.relabel(dev_truth))
        network.enter(level, train.truth.sum(axis=0), len(notes))
        name = f"Level {number}/{len(levels)} ({counted(len(level.nodes), 'code')})"
        if still_to_come := len(levels) - number:
            later = (still_to_come - 1) * settings.level_epochs + settings.epochs
            loop.fit(train, dev, name, epochs=settings.level_epochs, later_epochs=later)
        else:
            loop.fit(train, dev, name, epochs=settings.epochs)
    return network.eval(), vocabulary


def _terms(task: Task) -> list[list[str]]:
    """For each node of the label tree, its title and then its synonyms."""
    nodes = (task.hierarchy[code] for code in task.tree.codes)
    return [[term for term in (node.title, *node.synonyms) if has_words(term)] for node in nodes]


def _title_weights(terms: list[list[np.ndarray]], notes: list[np.ndarray], size: int) -> sparse.csr_array:
    """How much each word says about each node: most if it is in the title, and less the commoner it is."""
    texts = notes + [np.concatenate(own) for own in terms if own]
    rarity = np.log((len(texts) + 1) / (1 + np.bincount(np.concatenate([np.unique(t) for t in texts]), minlength=size)))
    rows = []
    for own in terms:
        in_terms = Counter(word for term in own for word in set(term.tolist()))
        in_title = set(own[0].tolist()) if own else set()
        rows.append(
            {word: rarity[word] * ((word in in_title) / 2 + (n / len(own)) ** 0.5) for word, n in in_terms.items()}
        )
    return from_rows(rows, size)
