"""Certificates, and verbatims with several events.

python benchmarks/certify.py [halves] [other_text] [events]

It uses the `tac` and `bc5cdr` stacks that `stack.py phrases` leaves, and trains them if they are missing.
SPLIT=dev scores the dev sets in place of the test sets.
"""

import logging
import os
import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import fields, replace
from functools import cache

import numpy as np
from running import RUNS, main, split, target, train_and_test
from scipy.stats import binomtest

import hicu
from hicu.coder.coder import model_of
from hicu.coder.drift import DriftMonitor
from hicu.corpus.notes import Note
from hicu.tasks.certify import certify_answers
from hicu.tasks.evaluate.answering import answer_corpus, audit_of, gold_corpus
from hicu.text.spelling import skeleton
from hicu.text.tokens import WORD

PRECISION = 0.98
HALVES = 200
PAIRS = 1000
JOINTS = (" and ", ", ", "/", " with ")
SPLIT = os.environ.get("SPLIT", "test")


@cache
def stack(corpus: str) -> hicu.Coder:
    if not (RUNS / corpus / "stack").exists():
        train_and_test(corpus, "stack")
    return hicu.Coder.load(RUNS / corpus / "stack")


def scored_part(corpus: str) -> hicu.Corpus:
    return gold_corpus(hicu.read_corpus(split(corpus, SPLIT)), stack(corpus).hierarchy)


def halves() -> None:
    """The model's answers do not depend on the half, so they are worked out once."""
    for name, least in (("tac", 0.88), ("bc5cdr", 0.70)):
        fitted, corpus = model_of(stack(name)), scored_part(name)
        answers = answer_corpus(fitted, corpus, rated=True)
        audit = audit_of(fitted, corpus, answers)
        coverages, precisions, short = [], [], 0
        for seed in range(HALVES):
            first, second = np.array_split(np.random.default_rng(seed).permutation(len(corpus)), 2)
            lists = {
                f.name: rows for f in fields(answers) if isinstance(rows := getattr(answers, f.name), list) and rows
            }
            half = replace(answers, **{key: [rows[row] for row in first] for key, rows in lists.items()})
            certificate = model_of(certify_answers(fitted, corpus.subset(first), half, PRECISION)[0]).certificate
            passed = [
                row
                for row in second
                if certificate.passes(audit.confidence[row])
                and certificate.familiarity.is_familiar(Note.of(corpus[row]), answers.judged[row].known_wordings)
            ]
            coverages.append(len(passed) / len(second))
            if passed:
                wrong = int(audit.is_wrong[passed].sum())
                precisions.append(1 - wrong / len(passed))
                short += binomtest(wrong, len(passed), 1 - PRECISION, alternative="greater").pvalue < 0.05
        print(f"{name}: mean precision {np.mean(precisions):.4f}, lowest {min(precisions):.4f}")
        target(f"{name}: halves short of {PRECISION} beyond sampling error", short / HALVES, most=0.05)
        target(f"{name}: mean coverage", float(np.mean(coverages)), least=least)


def term_keys(hierarchy: hicu.Hierarchy, codes: Iterable[str]) -> set[str]:
    """Titles and synonyms, whatever their word order, spelling and number."""
    terms = (term for code in codes if code in hierarchy for term in (hierarchy[code].title, *hierarchy[code].synonyms))
    return set(map(term_key, terms))


def term_key(term: str) -> str:
    return " ".join(sorted(skeleton(word).removesuffix("s") for word in WORD.findall(term)))


def other_text() -> None:
    """The corpora have different vocabularies, so two codes count as the same if they share a title or a synonym.

    An answer is also right if the phrase is its own term. Any other is wrong if the model's vocabulary has the gold
    code, and unjudged if not.
    """
    for name, other in (("tac", "bc5cdr"), ("bc5cdr", "tac")):
        certified, _ = hicu.certify(stack(name), scored_part(name), precision=PRECISION)
        vocabulary = term_keys(certified.hierarchy, certified.hierarchy)
        phrases = scored_part(other)
        verdicts = Counter[str]()
        for document, prediction in zip(
            phrases, monitored(certified, phrases.texts, f"{name} on {other}"), strict=True
        ):
            gold = term_keys(stack(other).hierarchy, document.codes)
            if prediction.auto:
                is_right = {*gold, term_key(document.text)} & term_keys(certified.hierarchy, prediction.codes)
                verdicts["right" if is_right else "wrong" if gold & vocabulary else "unjudged"] += 1 / len(phrases)
        print(f"{name} on {other}, passed: " + ", ".join(f"{share:.1%} {kind}" for kind, share in verdicts.items()))
        target(f"{name} on {other}: pass with a wrong answer", verdicts["wrong"], most=0.02)
        notes = monitored(certified, hicu.read_corpus(split("codiesp-en", SPLIT)).texts, f"{name} on whole notes")
        target(f"{name} on whole notes: pass", float(np.mean([prediction.auto for prediction in notes])), most=0.02)


def monitored(certified: hicu.Coder, texts: list[str], name: str) -> list[hicu.Prediction]:
    predictions = certified.suggest(texts, top=1)
    monitor = DriftMonitor(model_of(certified))
    warnings = [monitor.observe(prediction.auto, prediction.flags) for prediction in predictions]
    target(f"{name}: the batch gets a warning", float(any([*warnings, monitor.finish()])), least=1)
    return predictions


def events() -> None:
    coder, corpus = stack("tac"), scored_part("tac")
    plain, when_split = (coder.suggest(corpus.texts, top=1, split=flag) for flag in (False, True))
    accuracies = [
        np.mean([set(p.codes) == set(d.codes) for p, d in zip(ps, corpus, strict=True)]) for ps in (plain, when_split)
    ]
    target("accuracy lost on single phrases with --split", accuracies[0] - accuracies[1], most=0.005)
    chance = random.Random(0)
    distinct = list({document.text: row for row, document in enumerate(corpus)}.values())
    for kind, rows in {"rows": range(len(corpus)), "distinct phrases": distinct}.items():
        drawn = (chance.sample(rows, 2) for _ in range(PAIRS))
        pairs = [pair for pair in drawn if corpus[pair[0]].codes != corpus[pair[1]].codes]
        texts = [
            JOINTS[number % len(JOINTS)].join(corpus[row].text for row in pair) for number, pair in enumerate(pairs)
        ]
        predictions = coder.suggest(texts, top=1, split=True)
        target(
            f"pairs of {kind} that are not flagged", sum("several_events" not in p.flags for p in predictions), most=0
        )
        both_right = [
            set(prediction.codes) == {code for row in pair for code in corpus[row].codes}
            for pair, prediction in zip(pairs, predictions, strict=True)
            if all(plain[row].codes == corpus[row].codes for row in pair)
        ]
        target(f"pairs of {kind} with both codes right", float(np.mean(both_right)), least=0.85)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main(halves, other_text, events)
