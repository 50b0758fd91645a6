"""Carry a coder to another release of its code systems, and say what became of its codes."""

import copy
import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from hicu.coder.card import CHANGES, releases
from hicu.coder.coder import Coder, model_of
from hicu.coder.identity import hierarchy_digest, short_id
from hicu.coder.model import FittedModel
from hicu.errors import HicuError, check_kind
from hicu.hierarchy.system import CodeSystem
from hicu.hierarchy.tree import Hierarchy
from hicu.metrics.report import labels_digest
from hicu.tasks.update.code_map import CodeMap, read_map
from hicu.tasks.update.succession import Succession

logger = logging.getLogger(__name__)


def update(
    coder: Coder, hierarchy: Hierarchy, *, mapping: CodeMap | None = None, assignable_only: bool | None = None
) -> tuple[Coder, dict[str, Any]]:
    """The coder on another release, with no training, and a report of what became of its codes.

    `mapping` gives old codes their successors, as a dict or a table with the columns `old` and `new`, and goes before
    what the release says. `assignable_only` sets the new coder's default; None keeps that of the old one.
    """
    fitted = model_of(coder)
    check_kind("hierarchy", hierarchy, Hierarchy, "hicu.load_hierarchy")
    # Each code that the model was trained on, with its name before this update.
    old_names = {code: name for code in fitted.trained.codes if (name := fitted.renamed.get(code, code))}
    chosen = {} if mapping is None else read_map(mapping, fitted.hierarchy, set(old_names.values()), hierarchy)
    succession = Succession(fitted.hierarchy, _with_unlisted(hierarchy, fitted.hierarchy, chosen), chosen)
    fates = {name: succession.fate(name) for name in old_names.values()}
    # A code that the release lacks keeps its name, so that a later map or release can bring it back.
    ended = {name for name in fates if name in succession.new or chosen.get(name) == []}
    new_names = {code: fates[name].answer or ("" if name in ended else name) for code, name in old_names.items()}
    renamed = {code: name for code, name in sorted({**fitted.renamed, **new_names}.items()) if name != code}
    new = fitted.on_release(succession.new, renamed)
    if not new.scorer.labels or (fitted.counts and not new.counts):
        raise HicuError(
            f"None of the model's codes is in {hierarchy.name}. Give a release of {fitted.hierarchy.name}, or a map of "
            "old and new codes."
        )
    _warn_of_heavy_losses(fitted.hierarchy, {name: fate.answer for name, fate in fates.items()})
    if assignable_only is None:
        assignable_only = fitted.assignable_only
    new_id = short_id(coder.id, hierarchy.name, hierarchy_digest(new.hierarchy), renamed, assignable_only)
    report = {
        "model": new_id,
        "previous_model": coder.id,
        "release": releases(hierarchy),
        "previous_release": releases(fitted.hierarchy),
        "assignable_only": assignable_only,
        **_changes(fitted, succession, old_names),
    }
    added = sorted(succession.added().difference(new_names.values()))
    facts = fitted.card.facts | {"labels": len(new.scorer.labels), "labels digest": labels_digest(new.scorer.labels)}
    card = replace(fitted.card, id=new_id, facts=facts, updates=[*fitted.card.updates, report | {"added": len(added)}])
    updated = Coder(replace(new, card=card, assignable_only=assignable_only))
    return updated, copy.deepcopy(report) | {"added": added}


def _with_unlisted(new: Hierarchy, old: Hierarchy, chosen: Mapping[str, list[str]]) -> Hierarchy:
    """Codes that training kept though no system listed them were in no release, so none removes them."""
    known = (node for system in old.systems if system.name == "unlisted" for node in system.nodes.values())
    kept = [node for node in known if node.code not in chosen and not new.matches(node.code)]
    return Hierarchy([*new.systems, CodeSystem("unlisted", "", kept)]) if kept else new


def _warn_of_heavy_losses(old: Hierarchy, answers: Mapping[str, str | None]) -> None:
    for system in old.systems:
        of_system = [answer for code, answer in answers.items() if code in system.nodes]
        if of_system.count(None) > len(of_system) / 2:
            logger.warning(
                "Most of the model's codes from %s are gone. Check that its new release is among those given.",
                system.name,
            )


def _changes(
    fitted: FittedModel, succession: Succession, old_names: Mapping[str, str]
) -> dict[str, list[dict[str, Any]]]:
    """The changes to the model's codes, and the moves of their ancestors, with the most used in training first."""
    old = fitted.hierarchy
    trained = fitted.trained
    codes = set(old_names.values())
    titles = {name: trained.hierarchy[code].title for code, name in old_names.items()}
    examples: Counter[str] = Counter()
    for code, count in trained.counts.items():
        examples[old_names.get(code, "")] += count
    above = {step for code in codes if code in old for step in old.path(code)}
    changes: dict[str, list[dict[str, Any]]] = {kind: [] for kind in CHANGES}
    for code in sorted(codes | above, key=lambda code: (-examples[code], code)):
        fate = succession.fate(code)
        found = [(fate.change, fate.successors)] if fate.change and code in codes else []
        if (parent := succession.new_parent(code)) is not None:
            found.append(("moved", parent))
        for kind, now in found:
            title = old[code].title if code in old else titles[code]
            row = {"code": code, "title": title, "examples": examples[code], "now": list(now), "answer": fate.answer}
            changes[kind].append(row)
    return changes
