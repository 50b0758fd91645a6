"""When two notes are the same note, or the same phrase, and what to call one whose id is taken."""

import hashlib
import re
from collections.abc import Callable, Iterator
from itertools import count

from hicu.coder.synonyms import verbatim_key
from hicu.errors import HicuError
from hicu.io.tables import Row

PREVIEW_LENGTH = 100
LONGEST_PHRASE = 200  # characters; CDISC allows a verbatim no more
LONGEST_NAME = 500

_HASH_IN_AN_ID = 8
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


def whole_characters(text: str) -> str:
    """Half an emoji cannot be stored or sent. It becomes U+FFFD, so offsets stay as they were."""
    return text if text.isascii() else _HALF_A_CHARACTER.sub("\ufffd", text)


def plain_line_ends(text: str) -> str:
    """Line ends as a browser's text box holds them."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def fingerprint(text: str, patient: str) -> str:
    """Equal for two notes only if both text and patient are."""
    return f"{_hash(plain_line_ends(text))}:{patient.strip()}"


def phrase_key(text: str) -> str | None:
    """What two spellings of one short phrase share. A longer text has no key."""
    if len(text) > LONGEST_PHRASE:
        return None
    return verbatim_key(text) or None


def reads_back(name: str) -> str | None:
    """What `hicu train` makes of this id or patient in an export: None if it refuses it, and "" for `N/A`."""
    try:
        return Row("", {"name": name}).name("name")
    except HicuError:
        return None


def spare_ids(given: str, note_fingerprint: str) -> Iterator[str]:
    """Ids for a note whose given one is taken. They depend on the note alone, so a file loads the same way twice."""
    stem = given[: LONGEST_NAME - 4 * _HASH_IN_AN_ID]
    yield f"{stem} ({note_fingerprint[:_HASH_IN_AN_ID]})"
    for attempt in count():
        yield f"{stem} ({_hash(f'{note_fingerprint}:{attempt}')[:_HASH_IN_AN_ID]})"


def free_id(given: str, note_fingerprint: str, fingerprint_of: Callable[[str], str | None]) -> str:
    """The given id, unless another text or patient has it."""
    if fingerprint_of(given) in (None, note_fingerprint):
        return given
    return next(
        spare for spare in spare_ids(given, note_fingerprint) if fingerprint_of(spare) in (None, note_fingerprint)
    )


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
