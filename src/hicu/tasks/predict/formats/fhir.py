"""FHIR R4: an unconfirmed `Condition` for each diagnosis of each note."""

import re
import uuid
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from hicu.corpus.notes import Note
from hicu.errors import HicuError, counted
from hicu.hierarchy.standards import Coding, coding_of
from hicu.hierarchy.tree import Hierarchy
from hicu.io.storage import digest_of
from hicu.io.writers import Record
from hicu.tasks.predict.formats.base import Format, Line, answer_of

_HL7 = "http://terminology.hl7.org/CodeSystem"
_UNCONFIRMED = {"coding": [{"system": f"{_HL7}/condition-ver-status", "code": "unconfirmed", "display": "Unconfirmed"}]}
_DIAGNOSIS = {"coding": [{"system": f"{_HL7}/condition-category", "code": "encounter-diagnosis"}]}
_UNKNOWN = {
    "extension": [{"url": "http://hl7.org/fhir/StructureDefinition/data-absent-reason", "valueCode": "unknown"}]
}

_ID = r"[A-Za-z0-9.-]{1,64}"
_RESOURCE_ID = re.compile(rf"{_ID}(/_history/{_ID})?")
_REFERENCE = re.compile(rf"(https?://\S+/)?(Patient|Group|Encounter)/{_ID}(/_history/{_ID})?|urn:\S+")
_SEARCH = re.compile(r"(\w+)\?identifier=(?:([^|\s]*)\|)?(.+)")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]")  # which no FHIR string may hold
_LONGEST_QUOTE = 2**16  # characters; FHIR limits a string to a megabyte


class Conditions(Format):
    name = "fhir"
    holds_errors = False

    def __init__(self, *, notes_are_resources: bool) -> None:
        """Evidence refers to a note by its id only if that is the id of a `DocumentReference`."""
        self.notes_are_resources = notes_are_resources

    def check_notes(self, first: Sequence[Note]) -> None:
        readable = [note for note in first if not note.error]
        if readable and not any(note.patient for note in readable):
            raise HicuError(
                'A FHIR Condition needs its patient. Give the notes a column "patient", or name one with '
                "--patient-column."
            )

    def records(self, note: Note, line: Line, hierarchy: Hierarchy, counts: Counter[str]) -> Iterable[Record]:
        note_digest = digest_of([note.id, note.patient, note.text])  # the same in every run, so loading can be repeated
        conditions = []
        for suggestion in answer_of(line):
            coding = coding_of(hierarchy, suggestion["code"])
            if coding.is_procedure:
                counts["procedures"] += 1
            else:
                conditions.append(self._condition(note, line, suggestion, coding, note_digest))
        counts["conditions"] += len(conditions)
        counts["no patient"] += bool(conditions) and not note.patient
        return conditions

    def _condition(
        self, note: Note, line: Line, suggestion: Mapping[str, Any], coding: Coding, note_digest: str
    ) -> Record:
        title = _string(suggestion["title"])
        code = {"system": coding.system, "version": coding.version, "code": " ".join(coding.code.split())}
        quotes = [_string(note.text[span["start"] : span["end"]][:_LONGEST_QUOTE]) for span in suggestion["evidence"]]
        evidence = {
            "code": [{"text": quote} for quote in dict.fromkeys(quotes) if quote],
            "detail": [_reference("DocumentReference", note.id, is_resource=self.notes_are_resources)],
        }
        flags = f" Flags: {', '.join(line['flags'])}." if line["flags"] else ""
        identity = f"{note_digest} {suggestion['code']}"
        remark = f"Suggested by hicu model {line['model']}, with score {suggestion['score']}.{flags}"
        condition = {
            "resourceType": "Condition",
            "id": str(uuid.uuid5(uuid.NAMESPACE_OID, identity)),
            "verificationStatus": _UNCONFIRMED,
            "category": [_DIAGNOSIS],
            "code": _given({"coding": [_given(code | {"display": title})], "text": title}),
            "subject": _reference("Patient", note.patient) if note.patient else _UNKNOWN,
            "encounter": note.encounter_id and _reference("Encounter", note.encounter_id),
            "evidence": [_given(evidence)],
            "note": [{"text": remark}],
        }
        return _given(condition)

    def summary(self, counts: Counter[str], code_systems: Sequence[Mapping[str, str]]) -> list[str]:
        lines = [f"Wrote {counted(counts['conditions'], 'Condition')}."]
        if counts["procedures"]:
            left_out = counted(counts["procedures"], "procedure code")
            lines.append(f"Warning: left out {left_out}, since a procedure is no Condition. Other formats have them.")
        if counts["no patient"]:
            lines.append(f"Warning: {counted(counts['no patient'], 'note')} had no patient, so the subject is unknown.")
        return lines


def _reference(kind: str, name: str, *, is_resource: bool = True) -> dict[str, Any]:
    """A name that cannot be a resource's id, such as `MRN 12_3`, is given as an identifier."""
    if is_resource and _RESOURCE_ID.fullmatch(name):
        return {"reference": f"{kind}/{name}"}
    if is_resource and _REFERENCE.fullmatch(name):
        return {"reference": name}
    search = _SEARCH.fullmatch(name) if is_resource else None
    kind, system, value = search.groups("") if search else (kind, "", name)
    return {"type": kind, "identifier": _given({"system": _string(system), "value": _string(value) or "unknown"})}


def _string(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text).strip()


def _given(elements: dict[str, Any]) -> dict[str, Any]:
    """FHIR allows no empty element."""
    return {name: value for name, value in elements.items() if value}
