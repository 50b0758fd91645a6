"""Train the stack: describe texts out of fold, fit the ranker, then fit the rescorers on held-out scores."""

from dataclasses import replace

import numpy as np

from hicu.errors import counted
from hicu.scorers.base import Run, Task, batches
from hicu.scorers.stack.ensemble import Ensemble
from hicu.scorers.stack.folds import Folds, Rows
from hicu.scorers.stack.kinds import HELD_OUT_FOLD
from hicu.scorers.stack.members import MEMBERS
from hicu.scorers.stack.members.base import HeldOut, Member, Proposer, Rescorer
from hicu.scorers.stack.plan import Plan
from hicu.scorers.stack.ranker import Odds, Ranker
from hicu.utils.sparse import Matrix, from_keys, stacked

_CROSS_FITS = 3
_MOST_HELD_OUT = 4000
_FEW_CODES = 1000  # right candidates, below which the trees must show what they are worth
_WEIGHTS = (1.0, 0.5, 0.25, 0.05)  # the last only orders the codes that score the same with no training
_SPREAD = 0.3  # roughly the standard deviation, for one gold code, of the difference in F1 between two rankings


def fit_stack(task: Task, run: Run) -> tuple[Ensemble, HeldOut]:
    plan = Plan.of(task, run.seed)
    chosen = _choose_members(plan, run)
    proposers = {name: member for name, member in chosen.items() if issubclass(member, Proposer)}
    rescorers = {name: member for name, member in chosen.items() if issubclass(member, Rescorer)}
    dev_apart = any(member.needs_dev for member in rescorers.values())

    folds = Folds(*plan.kind.split(task, plan.seed, dev_apart), plan, run)
    rows = folds.rows(proposers)
    run.say(f"Fitting the ranker on {counted(len(rows.text), 'candidate')}")
    ranker = Ranker.fit(rows.features, rows.columns, rows.right, plan)
    parts = [folds.fold % _CROSS_FITS == part for part in range(_CROSS_FITS)]
    if rows.right.sum() < _FEW_CODES:
        odds = _cross_fitted(folds, rows, parts)
        ranker.weight = _weigh_trees(folds, rows, odds)
    elif task.may_refit:
        odds = _cross_fitted(folds, rows, [folds.fold == HELD_OUT_FOLD] if dev_apart else parts)
    if ranker.weight < 1:
        run.facts["weight of the ranker"] = f"{ranker.weight:.0%}, beside the answer with no training"
        run.say(f"With so few texts, the ranker's weight is {run.facts['weight of the ranker']}")
    training = folds.training_set()
    ensemble = Ensemble(
        resources=training.resources,
        members={name: member.fit(training) for name, member in proposers.items()},
        ranker=ranker,
        negation=task.settings.negation,
        family_history=task.settings.family_history,
    )
    if task.may_refit:
        held_out = _held_out(folds, rows, odds.probabilities(ranker.weight), dev_apart)
    else:
        held_out = _scored_dev(task, ensemble)
    del rows, folds, training

    for name, rescorer in rescorers.items():
        if len(held_out.documents) or not rescorer.needs_dev:
            member, scores = rescorer.fit(plan, run, ensemble.resources, held_out)
            ensemble = replace(ensemble, members={**ensemble.members, name: member})
            held_out = held_out._replace(scores=scores)
    return ensemble, held_out


def assist_stack(task: Task, run: Run) -> None:
    plan = Plan.of(task, run.seed)
    for member in MEMBERS.values():
        if issubclass(member, Rescorer) and member.suits(plan):
            member.assist(plan, run)


def _choose_members(plan: Plan, run: Run) -> dict[str, type[Member]]:
    chosen = {name: member for name, member in MEMBERS.items() if member.suits(plan)}
    run.facts["members"] = ", ".join(member.title for member in chosen.values())
    run.say(plan.announcement(run.facts["members"]))
    for name, member in MEMBERS.items():
        if name not in chosen:
            member.left_out(plan, run)
    return chosen


def _scored_dev(task: Task, ensemble: Ensemble) -> HeldOut:
    documents = task.dev.subset(range(0, len(task.dev), len(task.dev) // _MOST_HELD_OUT + 1))
    if not len(documents):  # a caller that only wants the fit
        return HeldOut(documents, Matrix((0, len(ensemble.resources.labels))))
    return HeldOut(documents, stacked([ensemble.read(batch).scores for batch in batches(documents.texts, len)]))


def _cross_fitted(folds: Folds, rows: Rows, parts: list[np.ndarray]) -> Odds:
    """Score each part's texts with a ranker fitted on the other texts."""
    odds = Odds(np.zeros(len(rows.text)), np.zeros(len(rows.text)))
    for part in parts:
        inside = part[rows.text]
        if inside.any():
            ranker = Ranker.fit(rows.features[~inside], rows.columns, rows.right[~inside], folds.plan)
            odds.start[inside], odds.correction[inside] = ranker.odds(rows.features[inside])
    return odds


def _weigh_trees(folds: Folds, rows: Rows, odds: Odds) -> float:
    """How far to follow the trees. With few texts they may do harm, so they must win by more than chance would."""
    gold = sum(len(document.codes) for document in folds.corpus.subset(folds.ranked))
    if not gold or not len(rows.right):
        return 1.0

    def best_f1(weight: float) -> float:
        order = np.argsort(-odds.probabilities(weight), kind="stable")
        return (2 * np.cumsum(rows.right[order]) / (np.arange(1, len(order) + 1) + gold)).max()

    standard_error = _SPREAD / np.sqrt(gold)
    return max(_WEIGHTS, key=lambda weight: best_f1(weight) - weight * standard_error)


def _held_out(folds: Folds, rows: Rows, scores: np.ndarray, dev_apart: bool) -> HeldOut:
    task, width = folds.plan.task, len(folds.matcher.labels)
    keys = rows.text * width + rows.label
    order = np.argsort(keys)
    matrix = from_keys(keys[order], scores[order], (len(folds.corpus), width))
    scored = [row for row in folds.ranked if not dev_apart or folds.fold[row] == HELD_OUT_FOLD]
    unseen = task.dev if dev_apart else task.everything
    documents, places = folds.plan.kind.held_out(unseen, folds.corpus.subset(scored))
    return HeldOut(documents, matrix[scored][places])
