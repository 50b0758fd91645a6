"""Certificates, and verbatims with several events.

python benchmarks/certify.py [halves] [other_text] [events]

It uses the `tac` and `bc5cdr` stacks that `stack.py phrases` leaves, and trains them if they are missing.
SPLIT=dev scores the dev sets in place of the test sets.
"""

import logging
import os
import random
from dataclasses import fields, replace
from functools import cache

import numpy as np
from running import RUNS, main, split, target, train_and_test
from scipy.stats import binomtest

import hicu
from hicu.coder.coder import model_of
from hicu.coder.drift import DriftMonitor
from hicu.coder.triage import terms_of
from hicu.corpus.notes import Note
from hicu.tasks.answering import answer_corpus, audit_of, gold_corpus
from hicu.tasks.certify import certify_answers
from hicu.text.tokens import fold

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
                and certificate.familiarity.is_familiar(Note.of(corpus[row]), terms_of(fitted, answers.final[row]))
            ]
            coverages.append(len(passed) / len(second))
            if passed:
                wrong = int(audit.is_wrong[passed].sum())
                precisions.append(1 - wrong / len(passed))
                short += binomtest(wrong, len(passed), 1 - PRECISION, alternative="greater").pvalue < 0.05
        print(f"{name}: mean precision {np.mean(precisions):.4f}, lowest {min(precisions):.4f}")
        target(f"{name}: halves short of {PRECISION} beyond sampling error", short / HALVES, most=0.05)
        target(f"{name}: mean coverage", float(np.mean(coverages)), least=least)


def other_text() -> None:
    """The corpora have different codes, so an answer is right if it shares a title or a synonym with the gold code."""

    def terms(corpus: str, codes: tuple[str, ...]) -> set[str]:
        hierarchy = stack(corpus).hierarchy
        return {fold(t) for c in codes if c in hierarchy for t in (hierarchy[c].title, *hierarchy[c].synonyms)}

    whole_notes = hicu.read_corpus(split("codiesp-en", SPLIT)).texts
    for name, other in (("tac", "bc5cdr"), ("bc5cdr", "tac")):
        certified = certify_answers(
            model_of(stack(name)),
            scored_part(name),
            answer_corpus(model_of(stack(name)), scored_part(name), rated=True),
            PRECISION,
        )[0]
        phrases = scored_part(other)
        for kind, texts in {f"{other} phrases": phrases.texts, "whole notes": whole_notes}.items():
            predictions = certified.suggest(texts, top=1)
            monitor = DriftMonitor(model_of(certified))
            warnings = [monitor.observe(p.auto, p.flags) for p in predictions] + [monitor.finish()]
            passed = [(row, p) for row, p in enumerate(predictions) if p.auto]
            wrong = [
                row
                for row, p in passed
                if texts is whole_notes
                or not terms(name, p.codes) & (terms(other, phrases[row].codes) | {fold(texts[row])})
            ]
            print(f"{name} on {kind}: {len(passed) / len(texts):.1%} pass")
            target(f"{name} on {kind}: pass with an answer not shown to be right", len(wrong) / len(texts), most=0.02)
            target(f"{name} on {kind}: the batch gets a warning", float(any(warnings)), least=1)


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
