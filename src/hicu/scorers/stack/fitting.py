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
from hicu.scorers.stack.ranker import Ranker
from hicu.utils.sparse import Matrix, from_keys, stacked

_CROSS_FITS = 3
_MOST_HELD_OUT = 4000


def fit_stack(task: Task, run: Run) -> tuple[Ensemble, HeldOut]:
    plan = Plan.of(task, run.seed)
    chosen = _choose_members(plan, run)
    proposers = {name: member for name, member in chosen.items() if issubclass(member, Proposer)}
    rescorers = {name: member for name, member in chosen.items() if issubclass(member, Rescorer)}
    dev_apart = any(member.needs_dev for member in rescorers.values())

    folds = Folds(*plan.kind.split(task, plan.seed, dev_apart), plan, run)
    rows = folds.rows(proposers)
    run.say(f"Fitting the ranker on {counted(len(rows.text), 'candidate')}")
    training = folds.training_set()
    ensemble = Ensemble(
        resources=training.resources,
        members={name: member.fit(training) for name, member in proposers.items()},
        ranker=Ranker.fit(rows.features, rows.columns, rows.right, plan),
        negation=task.settings.negation,
        family_history=task.settings.family_history,
    )
    held_out = _cross_fitted(folds, rows, dev_apart) if task.may_refit else _scored_dev(task, ensemble)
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


def _cross_fitted(folds: Folds, rows: Rows, dev_apart: bool) -> HeldOut:
    """Score parts of the corpus, each with a ranker fitted on the other texts."""
    plan, width = folds.plan, len(folds.matcher.labels)
    if dev_apart:
        parts = [folds.fold == HELD_OUT_FOLD]
    else:
        parts = [folds.fold % _CROSS_FITS == part for part in range(_CROSS_FITS)]
    scores = np.zeros(len(rows.text))
    for part in parts:
        inside = part[rows.text]
        if inside.any():
            ranker = Ranker.fit(rows.features[~inside], rows.columns, rows.right[~inside], plan)
            scores[inside] = ranker.probabilities(rows.features[inside])
    keys = rows.text * width + rows.label
    order = np.argsort(keys)
    matrix = from_keys(keys[order], scores[order], (len(folds.corpus), width))
    scored = [row for row in folds.ranked if any(part[row] for part in parts)]
    documents, places = plan.kind.held_out(
        plan.task.dev if dev_apart else plan.task.everything, folds.corpus.subset(scored)
    )
    return HeldOut(documents, matrix[scored][places])
