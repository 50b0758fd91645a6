"""Each label's place in the tree, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hicu.hierarchy.tree import Hierarchy
from hicu.io.storage import read_arrays, write_arrays

_CATEGORY_DEPTH = 3  # chapter, section, category


@dataclass(frozen=True, kw_only=True)
class Ancestry:
    """Nodes are numbered from 0 to `nodes`: the labels by their columns, then the ancestors that are no labels."""

    depth: np.ndarray
    parent: np.ndarray
    category: np.ndarray
    chapter: np.ndarray
    nodes: int

    @classmethod
    def of(cls, labels: Sequence[str], hierarchy: Hierarchy) -> "Ancestry":
        numbers = {label: column for column, label in enumerate(labels)}
        paths = [(*hierarchy.path(label), label) for label in labels]
        top = hierarchy.sole_root is not None

        def numbered(codes: list[str]) -> np.ndarray:
            return np.array([numbers.setdefault(code, len(numbers)) for code in codes])

        parent = numbered([path[-2] if len(path) > 1 else f" above {path[0]}" for path in paths])
        category = numbered([path[: _CATEGORY_DEPTH + top][-1] for path in paths])
        chapter = numbered([path[: 1 + top][-1] for path in paths])
        depth = np.array(list(map(len, paths)))
        return cls(depth=depth, parent=parent, category=category, chapter=chapter, nodes=len(numbers))

    def save(self, folder: Path) -> None:
        """Walking a large hierarchy again would take longer than loading it."""
        write_arrays(
            folder / "ancestry.safetensors", {name: np.asarray(part, np.int32) for name, part in vars(self).items()}
        )

    @classmethod
    def load(cls, folder: Path) -> "Ancestry":
        arrays = read_arrays(folder / "ancestry.safetensors")
        return cls(**arrays | {"nodes": arrays["nodes"].item()})

    @property
    def groups(self) -> dict[str, np.ndarray]:
        return {"parent": self.parent, "category": self.category, "chapter": self.chapter}

    def parents_of(self, keys: np.ndarray) -> np.ndarray:
        """For keys of candidates, the keys of those of their parents that are labels."""
        width = len(self.parent)
        text, label = np.divmod(keys, width)
        return (text * width + self.parent[label])[self.parent[label] < width]
