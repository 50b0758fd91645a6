"""The notes of a FHIR R4 bulk export: each `DocumentReference`, with its plain-text attachments."""

import base64
import re
from collections.abc import Mapping, Sequence
from email.message import Message
from pathlib import Path
from typing import Any

from hicu.errors import HicuError, quoted, some
from hicu.io.tables import Row, open_bytes, reading, table_format
from hicu.io.tables.files import JSON_LINES
from hicu.io.tables.header import record_row

DOCUMENT_REFERENCE = "DocumentReference"

# As column keys. A document may lack any of these, and can still be asked to carry it.
_OPTIONAL_ELEMENTS = (
    *("meta", "language", "extension", "masteridentifier", "identifier", "docstatus", "type", "category", "subject"),
    *("author", "authenticator", "custodian", "relatesto", "description", "securitylabel", "context"),
)
_RESOURCE_TYPE = re.compile(rb'"resourceType"\s*:\s*"(\w+)"')
_EPISODE = re.compile(r"EpisodeOfCare[/?]")
_LONGEST_LOOK = 2**24  # bytes of a first line, whose type may follow its attachments


def resource_type(file: Path) -> str:
    """The type of the resources in a file of an export. Empty for any other file."""
    if table_format(file) not in JSON_LINES or not file.is_file():
        return ""
    with reading(file), open_bytes(file) as lines:
        first = next((line for line in iter(lambda: lines.readline(_LONGEST_LOOK), b"") if line.strip()), b"")
    types = [name.decode() for name in _RESOURCE_TYPE.findall(first)]  # those of contained resources too
    named = DOCUMENT_REFERENCE if DOCUMENT_REFERENCE in file.name else ""  # for a first line that is damaged
    return DOCUMENT_REFERENCE if DOCUMENT_REFERENCE in types else next(iter(types), named)


def is_document_reference(row: Row, text_column: str) -> bool:
    """A table that was flattened from such resources has its own column of text."""
    if row.cells.get("resourcetype") != DOCUMENT_REFERENCE:
        return False
    return text_column == "text" and not isinstance(row.cells.get("text"), str)


def document_row(row: Row, required: Sequence[str]) -> Row:
    """The resource with the columns `text`, `patient`, `encounter` and `date`, beside its own elements."""
    resource = row.cells
    cells = dict.fromkeys(_OPTIONAL_ELEMENTS) | resource | {"text": ""}
    try:
        context = resource.get("context") or {}
        encounters = (_referred_id(encounter, "Encounter") for encounter in context.get("encounter") or ())
        cells["patient"] = _referred_id(resource.get("subject") or {}, "Patient")
        cells["encounter"] = next((name for name in encounters if not _EPISODE.search(name)), "")
        cells["date"] = (context.get("period") or {}).get("start") or resource.get("date")
        if resource.get("status") == "entered-in-error" or resource.get("docstatus") == "entered-in-error":
            raise HicuError("the document was entered in error, so it is not coded.")
        cells["text"] = _plain_text([content["attachment"] for content in resource["content"]])
    except HicuError as error:
        return Row(row.place, cells, str(error))
    except (AttributeError, LookupError, TypeError):
        return Row(row.place, cells, "this is not a DocumentReference as FHIR R4 defines it. Export it again as R4.")
    return record_row(row.place, cells, required)


def _referred_id(reference: Mapping[str, Any], kind: str) -> str:
    """The id in `Patient/123`. Any other reference is kept whole.

    An identifier, such as a record number, is written as FHIR's search for it. Taken for an id, it could be another's.
    """
    if literal := reference.get("reference"):
        return literal.removeprefix(f"{kind}/")
    identifier = reference.get("identifier") or {}
    if not (value := identifier.get("value")):
        return ""
    system = identifier.get("system") or ""
    token = f"{system}|{value}" if system or "|" in value else value
    return f"{reference.get('type') or kind}?identifier={token}"


def _plain_text(attachments: list[Mapping[str, Any]]) -> str:
    """Several plain-text attachments are pages of one note. Other kinds beside them are the same note again."""
    plain = [attachment for attachment in attachments if _media_type(attachment).get_content_type() == "text/plain"]
    if not plain:
        kinds = some(
            dict.fromkeys(quoted(_media_type(other).get_content_type(), is_name=True) for other in attachments)
        )
        raise HicuError(f"the document has no text/plain attachment (it has {kinds or 'none'}). Convert it to text.")
    for attachment in plain:
        if attachment.get("data") is None:
            cause = "is given by its url, which is not fetched" if attachment.get("url") else "has no data"
            raise HicuError(f"an attachment {cause}. Export it with its data inline.")
    return "\n\n".join(dict.fromkeys(map(_decoded, plain)))


def _media_type(attachment: Mapping[str, Any]) -> Message:
    header = Message()
    header["Content-Type"] = attachment.get("contentType") or "application/octet-stream"
    return header


def _decoded(attachment: Mapping[str, Any]) -> str:
    charset = _media_type(attachment).get_content_charset("utf-8")
    try:
        content = base64.b64decode("".join(attachment["data"].split()), validate=True)
    except ValueError:
        raise HicuError("an attachment's data is not base64. Export it again.") from None
    try:
        return content.decode(charset)
    except (ValueError, LookupError):
        raise HicuError(
            f"an attachment is not text in {quoted(charset, is_name=True)}. Give its charset in its contentType."
        ) from None
