"""How specific a surface is. F1 rises whenever labels merge, so these figures always stand beside it."""

from collections.abc import Mapping

from hicu.hierarchy.surface import Surface
from hicu.hierarchy.tree import Hierarchy


def specificity(surface: Surface, counts: Mapping[str, int], hierarchy: Hierarchy) -> dict[str, float]:
    """`counts` gives the examples of each original label. A leaf is a label that the surface leaves as it is."""
    targets = {code: surface.relabel(code, hierarchy) for code in counts}
    merged = {target for code, target in targets.items() if target != code}
    leaves = [code for code, target in targets.items() if target not in merged]
    classes = set(targets.values())
    return {
        "classes": len(classes),
        "leaves": len(leaves),
        "leaf_coverage": len(leaves) / len(counts),
        "mean_depth": sum(len(hierarchy.path(code)) + 1 for code in classes) / len(classes),
        "examples_kept": sum(counts[code] for code in leaves) / sum(counts.values()),
    }
