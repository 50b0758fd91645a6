"""A workbook's numbers that are shown with leading zeros, such as the id 7 shown as 00007."""

import re
import zipfile
from pathlib import PurePosixPath
from typing import Any

from defusedxml.ElementTree import fromstring

_PIECE = re.compile(r'0|\\.|"[^"]*"|[- /()]')  # a digit, or characters that are shown as they are


def padding_formats(book: zipfile.ZipFile) -> dict[bytes, str]:
    """The number format of each cell style that adds leading zeros, by the style's number."""
    styles = _part(book, "xl/styles.xml")
    formats = {
        entry.get("numFmtId"): entry.get("formatCode", "").split(";")[0]  # the first section is for positive numbers
        for entry in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    used = (formats.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(number).encode(): code for number, code in enumerate(used) if "00" in code.partition(".")[0]}


def sheet_names(book: zipfile.ZipFile) -> dict[str, str]:
    """The name of each sheet, by the name of its file in the workbook."""
    files = {link.get("Id"): link.get("Target", "") for link in _part(book, "xl/_rels/workbook.xml.rels")}
    return {
        PurePosixPath(files.get(link, "")).name: sheet.get("name")
        for sheet in _part(book, "xl/workbook.xml").iterfind("{*}sheets/{*}sheet")
        for attribute, link in sheet.items()
        if attribute.endswith("}id")
    }


def as_shown(number: float, code: str) -> str | None:
    """A whole number in a format of zeros and fixed characters, such as 000-00-0000. None for any other."""
    pieces = _PIECE.findall(code)
    if "".join(pieces) != code or "0" not in pieces or not (0 <= number < 1e15 and number == int(number)):
        return None
    digits = list(str(int(number)).zfill(pieces.count("0")))
    surplus = len(digits) - pieces.count("0")
    digits[: surplus + 1] = ["".join(digits[: surplus + 1])]
    return "".join(digits.pop(0) if piece == "0" else piece.removeprefix("\\").strip('"') for piece in pieces)


def _part(book: zipfile.ZipFile, name: str) -> Any:
    return fromstring(book.read(name) if name in book.namelist() else "<absent/>")
