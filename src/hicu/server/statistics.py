"""What a lead wants to know of the finished reviews."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime, tzinfo
from typing import Any

from hicu.hierarchy.tree import Hierarchy
from hicu.server.store.reviews import Review

_CODES_LISTED = 10


def statistics(reviews: Iterable[Review], hierarchy: Hierarchy, zone: tzinfo) -> dict[str, Any]:
    """A suggestion is a code of the model's answer. Any that was not accepted counts as rejected.

    A review that was copied to a repeat of its phrase was nobody's work, so it is only counted.
    """
    by_day = Counter[tuple[str, str]]()
    suggested_to, accepted_by = Counter[str](), Counter[str]()
    added, rejected = Counter[str](), Counter[str]()
    copies = 0
    for review in reviews:
        if review["copy_of"]:
            copies += 1
            continue
        reviewer = review["reviewer"]
        day = datetime.fromisoformat(review["saved_at"]).astimezone(zone).date().isoformat()
        answer = {shown["code"] for shown in review["suggested"] if shown["in_answer"]}
        accepted = set(review["accepted"])
        by_day[day, reviewer] += 1
        suggested_to[reviewer] += len(answer)
        accepted_by[reviewer] += len(answer & accepted)
        added.update(sorted(accepted - answer))
        rejected.update(sorted(answer - accepted))

    def most_frequent(codes: Counter[str]) -> list[dict[str, Any]]:
        return [
            {"code": code, "title": hierarchy[code].title if code in hierarchy else "", "notes": notes}
            for code, notes in codes.most_common(_CODES_LISTED)
        ]

    return {
        "finished": [{"day": day, "reviewer": name, "notes": notes} for (day, name), notes in sorted(by_day.items())],
        "repeats": copies,
        "acceptance": [
            {"reviewer": name, "suggested": number, "accepted": accepted_by[name]}
            for name, number in sorted(suggested_to.items())
        ],
        "added": most_frequent(added),
        "rejected": most_frequent(rejected),
    }
