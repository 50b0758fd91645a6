"""Start a process of our own quickly."""

import sys
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

_SELDOM_USED = ("ctypeslib", "f2py", "polynomial", "testing")


def defer_parts_of_numpy() -> None:
    """NumPy loads these parts when they are first named, and SciPy names them all, which takes a tenth of a second.

    Each gets a stand-in that loads it when it is first used. A program that only imports hicu is left as it is.
    """
    import numpy

    for part in _SELDOM_USED:
        name = f"numpy.{part}"
        if name not in sys.modules:
            stand_in = ModuleType(name)
            vars(stand_in)["__getattr__"] = partial(_attribute_of, name)
            setattr(numpy, part, stand_in)


def _attribute_of(module: str, attribute: str) -> Any:
    return getattr(import_module(module), attribute)
