"""A FHIR CodeSystem in JSON: concepts that are nested, or linked by properties."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from hicu.errors import HicuError, quoted
from hicu.hierarchy.readers.assembly import add_node, checked, distinct, file_name, relinked
from hicu.hierarchy.readers.parsing import json_list, json_text
from hicu.hierarchy.standards import URI
from hicu.hierarchy.system import CodeSystem, Node


def read_fhir(path: Path, resource: dict[str, Any]) -> CodeSystem:
    if (kind := json_text(path, resource, "resourceType")) != "CodeSystem":
        raise HicuError(f"{path}: this FHIR resource is of the type {quoted(kind)}. Give a CodeSystem.")
    # A system may give a standard property a code of its own, and then the URI says which it is.
    standard = {
        json_text(path, declared, "code"): json_text(path, declared, "uri").partition("/concept-properties#")[2]
        for declared in json_list(path, resource, "property")
    }
    nodes: dict[str, Node] = {}
    links: list[tuple[str, str]] = []
    waiting = [(concept, "") for concept in reversed(json_list(path, resource, "concept"))]
    while waiting:
        concept, above = waiting.pop()
        code, title = (json_text(path, concept, key) for key in ("code", "display"))
        properties = _properties(path, concept, standard)
        properties["replacedby"] += _successors(path, concept, json_text(path, resource, "url"))
        designations = json_list(path, concept, "designation")
        names = (json_text(path, d, "value") for d in designations if _coding(path, d, "use")[1] != "definition")
        is_unusable = "true" in properties["notselectable"] + properties["abstract"] + properties["inactive"]
        node = Node(
            code,
            title or json_text(path, concept, "definition"),
            distinct([above, *properties["parent"], *properties["subsumedby"]]),
            distinct(name for name in names if name != title),
            assignable=not (
                is_unusable or properties["replacedby"] or {"retired", "inactive"} & set(properties["status"])
            ),
            replaced_by=distinct(properties["replacedby"]),
        )
        add_node(nodes, node, path)
        links += [(child, code) for child in properties["child"]]
        waiting += [(child, code) for child in reversed(json_list(path, concept, "concept"))]
    for child, parent in links:
        if child in nodes:
            add_node(nodes, Node(child, parents=(parent,)), path)
    withdrawn = {code: node.replaced_by for code, node in nodes.items() if any(n in nodes for n in node.replaced_by)}
    name = json_text(path, resource, "id") or json_text(path, resource, "name") or file_name(path)
    system = checked(path, name, json_text(path, resource, "version"), relinked(path, nodes, withdrawn))
    system.annexes[URI] = json_text(path, resource, "url")
    return system


def _properties(path: Path, concept: dict[str, Any], standard: dict[str, str]) -> dict[str, list[str]]:
    """The values of each property, under its standard name in lower case and without hyphens."""
    properties = defaultdict(list)
    for entry in json_list(path, concept, "property"):
        code = json_text(path, entry, "code")
        _, coded = _coding(path, entry, "valueCoding")
        value = coded or json_text(path, entry, "valueCode") or json_text(path, entry, "valueString")
        if value := "true" if entry.get("valueBoolean") is True else value:
            properties[(standard.get(code) or code).lower().replace("-", "")].append(value)
    return properties


def _successors(path: Path, concept: dict[str, Any], url: str) -> list[str]:
    """The codes of this system that HL7's extension names. It often names those of another."""
    extensions = json_list(path, concept, "extension")
    replacing = (entry for entry in extensions if json_text(path, entry, "url").endswith("/codesystem-replacedby"))
    codings = (_coding(path, entry, "valueCoding") for entry in replacing)
    return [code for system, code in codings if code and system in ("", url)]


def _coding(path: Path, record: dict[str, Any], key: str) -> tuple[str, str]:
    """The system and the code, or "" for each that is absent."""
    coding = record.get(key)
    return (
        (json_text(path, coding, "system"), json_text(path, coding, "code")) if isinstance(coding, dict) else ("", "")
    )
