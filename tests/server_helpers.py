"""Short ways to drive the server's routes."""

import csv
import io
import json
import time

TOKEN = "0123456789abcdef"
REVIEW = {
    "note_id": "a/1",
    "text": "Has asthma.",
    "patient": "p",
    "accepted": ["l1"],
    "reviewer": "R1",
    "finished": True,
}
PATIENCE = 120  # seconds, which only a failing test uses up


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def as_csv(rows):
    table = io.StringIO()
    csv.writer(table).writerows(rows)
    return table.getvalue()


def numbered_rows(number):
    return [("id", "text"), *((f"n{row}", f"Has sepsis. Visit {row}.") for row in range(number))]


def load(client, rows, name="notes.csv", **options):
    """Store the rows as a worklist, and return the reply."""
    reply = client.post("/v1/worklists", params={"name": name, **options}, content=as_csv(rows))
    assert reply.status_code == 201, reply.text
    return reply.json()


def take(client, worklist, reviewer="R1", **options):
    """The next note, or None."""
    reply = client.post(f"/v1/worklists/{worklist['id']}/next", json={"reviewer": reviewer, **options})
    assert reply.status_code in (200, 204), reply.text
    return reply.json() if reply.status_code == 200 else None


def save(client, note, reviewer="R1", accepted=("S",), finished=True):
    return client.post("/v1/reviews", json=note | {"reviewer": reviewer, "accepted": accepted, "finished": finished})


def drain(client, worklist, reviewer="R1"):
    """Finish every free note, and return them."""
    taken = []
    while note := take(client, worklist, reviewer):
        assert save(client, note, reviewer).status_code == 201
        taken.append(note)
    return taken


def counts(client, worklist, *names):
    summary = client.get(f"/v1/worklists/{worklist['id']}").json()
    return tuple(summary[name] for name in names or ("notes", "finished", "drafts"))


def exported(client, **options):
    return list(map(json.loads, client.get("/v1/export", params=options).text.splitlines()))


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result
