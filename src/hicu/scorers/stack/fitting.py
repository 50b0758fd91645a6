"""Train the stack: describe texts out of fold, fit the ranker, then weigh the network on held-out texts."""

import zlib
from dataclasses import replace

import numpy as np
from scipy.special import expit

from hicu.corpus.documents import Corpus
from hicu.corpus.splits import folds as patient_folds
from hicu.decisions.thresholds import best_threshold
from hicu.errors import counted
from hicu.scorers import scorer_class
from hicu.scorers.base import Run, Task
from hicu.scorers.stack.blend import Blend, NetworkMember
from hicu.scorers.stack.folds import Folds, Rows
from hicu.scorers.stack.likeness import Likenesses
from hicu.scorers.stack.members import Members
from hicu.scorers.stack.memory import Memory, phrase_key
from hicu.scorers.stack.plan import FOLDS, NETWORK_LABELS, Plan
from hicu.scorers.stack.ranker import Ranker
from hicu.settings.schema import NETWORK_KEYS, STACK_KEYS, Settings, warn_of_unread
from hicu.utils.sparse import Matrix, from_keys, indicator, stacked

_CROSS_FITS = 3
_MOST_HELD_OUT = 4000


def fit_stack(task: Task, run: Run) -> tuple[Members, Corpus, Matrix]:
    """The members, and held-out documents with scores from members that never saw them."""
    plan, settings = Plan.choose(task, run.seed), task.settings
    run.facts["members"] = ", ".join(plan.members)
    run.say(plan.announcement())
    if not plan.network:
        read = STACK_KEYS | (Settings.model_fields.keys() - NETWORK_KEYS)
        warn_of_unread(settings, read, "Without network=true, the stack")
    corpus, fold = _in_folds(task, plan)
    folds = Folds(task, corpus, fold, plan, run)
    matcher = folds.matcher
    alike = Likenesses.build(matcher.index, folds.sources.texts, plan.phrases, settings, run)
    rows = folds.rows(alike)
    run.say(f"Fitting the ranker on {counted(len(rows.text), 'candidate')}")
    memory = Memory.of(task.everything, matcher.labels) if plan.phrases else None
    members = Members(
        folds.describer(),
        Ranker.fit(rows.features, rows.right, plan),
        alike,
        memory,
        None,
        settings.negation,
        settings.family_history,
    )
    if memory:
        memory.report_disagreements(task.everything)

    if not task.may_refit:
        held = task.dev.subset(range(0, len(task.dev), len(task.dev) // _MOST_HELD_OUT + 1))
        if not len(held):  # a caller that only wants the fit
            return members, held, Matrix((0, len(matcher.labels)))
        scores = members.ranked(held.texts)
    else:
        # The network has not seen fold 0. Without it, every fold can serve.
        parts = [fold == 0] if plan.network else [fold % _CROSS_FITS == part for part in range(_CROSS_FITS)]
        held, scores = _cross_fitted(task, folds, rows, parts)
    del rows, folds
    if plan.network and task.train.code_counts():
        member = NetworkMember(scorer_class("hicu").fit(_commonest(task), run), matcher.labels)
        truth = indicator((document.codes for document in held), matcher.labels)
        run.facts["dev micro-F1 of the ranker alone"] = round(best_threshold(truth, scores, truth.nnz)[1], 4)
        blend, scores = Blend.fit(member, held, scores, matcher.labels)
        members = replace(members, blend=blend)
    if memory:
        scores = _recalled(task, held, scores, memory, matcher.labels, run.seed)
    return members, held, scores


def assist_stack(task: Task, run: Run) -> None:
    """Only the network is trained by several processes."""
    if Plan.choose(task, run.seed).network and task.train.code_counts():
        scorer_class("hicu").assist(_commonest(task), run)


def _commonest(task: Task) -> Task:
    """The network's cost grows with its labels, and the terminology serves the rarest better.

    Only the codes that it trains on count. Were the held-out ones among its labels, the blend would learn that a code
    outside them is never right.
    """
    labels = {code for code, _ in task.train.code_counts().most_common(NETWORK_LABELS)}
    train, dev = (part.recoded(lambda code: labels & {code}) for part in (task.train, task.dev))
    return replace(task, train=train, dev=dev, labels=sorted(labels))


def _in_folds(task: Task, plan: Plan) -> tuple[Corpus, np.ndarray]:
    """Notes are split by patient, with those held out as fold 0. Phrases count once each and are split by wording,
    since the ranker is only needed for a phrase that the memory lacks."""
    if plan.phrases:
        corpus = Corpus({(phrase_key(d.text), d.codes): d for d in task.everything}.values())
        fold = np.array([1 + zlib.crc32(phrase_key(text).encode(errors="replace")) % FOLDS for text in corpus.texts])
        if plan.network and task.may_refit:
            held = set(map(phrase_key, task.dev.texts))
            fold[[phrase_key(text) in held for text in corpus.texts]] = 0
        return corpus, fold
    fold = np.zeros(len(task.everything), np.int64)
    fold[: len(task.train)] = 1
    if len({document.patient or at for at, document in enumerate(task.train)}) > 1:
        for number, (_, positions) in enumerate(patient_folds(task.train, FOLDS - task.may_refit, plan.seed), 1):
            fold[positions] = number
    return task.everything, fold


def _cross_fitted(task: Task, folds: Folds, rows: Rows, parts: list[np.ndarray]) -> tuple[Corpus, Matrix]:
    """Score each part's texts with a ranker fitted on the other texts."""
    scores, width = np.zeros(len(rows.text)), len(folds.matcher.labels)
    for part in parts:
        inside = part[rows.text]
        if inside.any():
            ranker = Ranker.fit(rows.features[~inside], rows.right[~inside], folds.plan)
            scores[inside] = expit(ranker.log_odds(rows.features[inside]))
    keys = rows.text * width + rows.label
    matrix = from_keys(np.sort(keys), scores[np.argsort(keys)], (len(folds.corpus), width))
    scored = [at for at in folds.ranked if any(part[at] for part in parts)]
    if not folds.plan.phrases:
        return folds.corpus.subset(scored), matrix[scored]
    row = {phrase_key(folds.corpus[at].text): at for at in scored}
    held = [d for d in (task.dev if folds.plan.network else task.everything) if phrase_key(d.text) in row]
    held = held[:: len(held) // (5 * _MOST_HELD_OUT) + 1]
    return Corpus(held), matrix[[row[phrase_key(document.text)] for document in held]]


def _recalled(task: Task, held: Corpus, scores: Matrix, memory: Memory, labels: list[str], seed: int) -> Matrix:
    """Add what the memory would say of each held-out phrase had it never seen that patient."""
    if not task.may_refit:
        return memory.recall(held.texts, scores)[0]
    everything, row = task.everything, {document.id: at for at, document in enumerate(held)}
    order, parts = [], []
    for others, own in patient_folds(everything, FOLDS, seed):
        if here := [row[everything[at].id] for at in own if everything[at].id in row]:
            order += here
            parts.append(Memory.of(everything.subset(others), labels).recall(held.subset(here).texts, scores[here])[0])
    return stacked(parts)[np.argsort(order)]
