"""Say how long something takes."""

import time
from collections.abc import Callable

SECONDS_BETWEEN_REPORTS = 20


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"


class Every:
    """Says when it is time for another line of progress."""

    def __init__(self) -> None:
        self._last = time.monotonic()

    def is_due(self) -> bool:
        if due := time.monotonic() - self._last > SECONDS_BETWEEN_REPORTS:
            self._last = time.monotonic()
        return due


def reporter(say: Callable[[str], None], doing: str) -> Callable[[float], None]:
    """A function to call with the share that is done. Now and then it says how much time is left."""
    started, now_and_then = time.monotonic(), Every()

    def report(share: float) -> None:
        if 0 < share < 1 and now_and_then.is_due():
            left = (time.monotonic() - started) * (1 - share) / share
            say(f"{doing}: {share:.0%} done, about {duration(left)} left")

    return report
