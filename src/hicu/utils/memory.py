"""Keep the garbage collector away from a loaded model."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_objects() -> Iterator[None]:
    """A model is a great many objects that last, which the collector would otherwise go through again and again.

    It passes over all that exists at the end of this block, until `gc.unfreeze`.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if was_enabled:
            gc.enable()


@contextmanager
def old_objects() -> Iterator[None]:
    """What is made here starts in the collector's oldest generation, which spares it two passes over a model."""
    with collector_paused():
        yield
        if not gc.get_freeze_count():  # what a caller has frozen must stay so
            gc.freeze()
            gc.unfreeze()


@contextmanager
def collector_paused() -> Iterator[None]:
    """While many small objects are made, Python's search for garbage takes more time than making them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
