"""Lines, XML and JSON from a publisher's file, at any depth of nesting. A fault in the file becomes a message."""

import csv
import json
import re
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree

from hicu.errors import HicuError
from hicu.hierarchy.limits import check_size
from hicu.io.tables import open_bytes, open_text, reading

_HEAD = 2**16  # bytes
_JSON_MARKS = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[\]{}NI]')  # a string, a bracket, or the start of NaN or Infinity


def head(path: Path) -> str:
    """The start of a file: enough to tell its format, even if it is not UTF-8."""
    with reading(path), open_bytes(path) as file:
        return file.read(_HEAD).decode("utf-8-sig", "replace")


def check_length(path: Path) -> None:
    """Refuse a file with a line for each code before the work of reading it, if it has too many."""
    ends = 0
    with reading(path), open_text(path, "latin-1") as file:
        while block := file.read(2**20):
            ends += block.count("\n")
            check_size(path, ends - 1, "lines")


def lines(path: Path, encoding: str | None = None) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, after its place."""
    with reading(path), open_text(path, encoding) as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                yield f"{path}, line {number}", line.rstrip("\r\n")


def line_cells(line: str, separator: str) -> list[str]:
    """A publisher's TSV has no quoting, but one saved from a spreadsheet has."""
    try:
        cells = next(csv.reader([line], delimiter=separator, strict=True))
    except csv.Error:
        cells = line.split(separator)
    return [cell.strip() for cell in cells]


def xml_events(path: Path, *events: str) -> Generator[tuple[str, Element], None, None]:
    """Stream the elements as they `start` or as they `end`. XML names its own encoding."""
    with reading(path), open_bytes(path) as file:
        try:
            yield from ElementTree.iterparse(file, events)
        except DefusedXmlException:
            raise HicuError(f"{path}: the XML declares entities, which are not read. Write them out.") from None
        except ElementTree.ParseError as error:
            raise HicuError(f"{path}, line {error.position[0]}: the XML is broken. Download it again.") from None
        except HicuError:
            raise
        except (LookupError, ValueError):
            raise HicuError(f"{path}: the encoding that the XML names is not read. Save it as UTF-8.") from None


def xml_root(path: Path, record: str) -> Element:
    """The whole document, in which each `record` element is a code."""
    records = 0
    for _, element in xml_events(path, "end"):
        records += element.tag == record
        check_size(path, records)
    return element


def words(element: Element | None, without: tuple[str, ...] = ()) -> str:
    """The text of an element on one line, less that of some kinds of child."""
    if element is None:
        return ""
    parts = [element.text or ""]
    for child in element:
        parts += [" " if child.tag in without else "".join(child.itertext()), child.tail or ""]
    return " ".join("".join(parts).split())


def json_document(path: Path) -> Any:
    """None if more follows the first value, as in JSON Lines."""
    with reading(path), open_text(path) as file:
        text = file.read()
    try:
        try:
            return json.loads(text)
        except RecursionError:
            return _deep_json(text)
    except ValueError as error:
        if getattr(error, "msg", "") == "Extra data":
            return None
        line = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise HicuError(f"{path}{line}: the JSON is broken. Download or export it again.") from None


def _deep_json(text: str) -> Any:
    """Parse from the inside out. In the text of each array or object, NaN holds the place of one already parsed."""

    def flat(pieces: list[str], inner: list[Any]) -> Any:
        inner.reverse()
        try:
            return json.loads("".join(pieces), parse_constant=lambda _: inner.pop())
        except ValueError as error:
            raise ValueError from error  # its line number is not the file's

    unclosed: list[tuple[list[str], list[Any]]] = [([], [])]
    done = 0
    for mark in _JSON_MARKS.finditer(text):
        if mark[0] in "[{":
            unclosed[-1][0].append(text[done : mark.start()] + " NaN ")
            unclosed.append(([], []))
            done = mark.start()
        elif mark[0] in "]}" and len(unclosed) > 1:
            pieces, inner = unclosed.pop()
            unclosed[-1][1].append(flat([*pieces, text[done : mark.end()]], inner))
            done = mark.end()
        elif not mark[0].startswith('"'):
            raise ValueError
    if len(unclosed) > 1:
        raise ValueError
    return flat([*unclosed[0][0], text[done:]], unclosed[0][1])


def json_text(path: Path, record: dict[str, Any], key: str) -> str:
    """A string, or "" if it is absent."""
    value = record.get(key)
    if not isinstance(value, str | None):
        raise HicuError(f'{path}: a "{key}" is stored as {type(value).__name__}, not as text. Put it in quotes.')
    return (value or "").strip().encode("utf-8", "replace").decode()  # JSON can spell half of a surrogate pair


def json_list(path: Path, record: dict[str, Any], key: str, of: type = dict) -> list[Any]:
    """A list of objects or strings, or [] if it is absent."""
    value = record.get(key) or []
    if not isinstance(value, list) or not all(isinstance(item, of) for item in value):
        raise HicuError(f'{path}: a "{key}" is not a list of {"objects" if of is dict else "strings"}. Correct it.')
    return value if of is dict else [json_text(path, {key: item}, key) for item in value]
