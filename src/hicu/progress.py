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


def reporter(say: Callable[[str], None], doing: str) -> Callable[[float], None]:
    """A function to call with the share that is done. Now and then it says how much time is left."""
    started = said = time.monotonic()

    def report(share: float) -> None:
        nonlocal said
        if time.monotonic() - said > SECONDS_BETWEEN_REPORTS and 0 < share < 1:
            said = time.monotonic()
            say(f"{doing}: {share:.0%} done, about {duration((said - started) * (1 - share) / share)} left")

    return report
