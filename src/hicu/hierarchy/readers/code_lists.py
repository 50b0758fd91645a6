"""CMS's and CDC's text files, with a line for each code: ICD-9-CM titles, and ICD-10 order and codes files."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hicu.errors import HicuError
from hicu.hierarchy.readers.parsing import check_length, lines

# A number, the code, whether it is billable, a short title padded to 60 characters, and the long title.
_ORDER_LINE = re.compile(r"\d{5,6} +(?P<code>[A-Z\d]{3,7}) +(?P<flag>[01]) (?:.{60} (?=.*\S))?(?P<title>.*)")
_CODE_LINE = re.compile(r"(?P<code>[A-Z]{0,2}\d[A-Z\d]{0,6}|[A-Z\d]{7}) +(?P<title>\S.*)")


class Listed(NamedTuple):
    code: str  # with no dot
    title: str
    billable: bool = True


def _parsed(line: str) -> re.Match[str] | None:
    match = _ORDER_LINE.fullmatch(line.strip()) or _CODE_LINE.fullmatch(line.strip())
    return match if match and 3 <= len(match["code"]) <= 7 else None


def list_kind(first_lines: list[str]) -> str | None:
    """Which list starts with these lines, if any does."""
    filled = [line for line in first_lines if line.strip()]
    found = [match for line in filled if (match := _parsed(line))]
    if 2 * len(found) <= len(filled):
        return None
    codes = [match["code"] for match in found]
    form = "order" if found[0].re is _ORDER_LINE else "codes"
    if form == "codes" and all(re.fullmatch(r"V\d{2,4}|E\d{3,4}|\d{3,5}", code) for code in codes):
        # The digits of the two ICD-9 lists overlap, but their titles start in different columns.
        if all(match["code"].isdigit() and match.start("title") == 5 for match in found):
            return "icd9cm procedures"
        if any(match.start("title") == 6 for match in found):
            return "icd9cm diagnoses"
    is_cm = all(code[0].isalpha() for code in codes) and (
        any(len(code) > 3 and len(code) != 7 for code in codes) or all(code[1:3].isdigit() for code in codes)
    )
    return f"{'icd10cm' if is_cm else 'icd10pcs'} {form}"


def read_list(path: Path, encoding: str | None = None) -> Iterator[Listed]:
    check_length(path)
    for place, line in lines(path, encoding):
        if not (match := _parsed(line)):
            raise HicuError(f"{place}: expected a code with no dot, spaces and a title. Use the file as published.")
        yield Listed(match["code"], match["title"].strip(), match.re is _CODE_LINE or match["flag"] == "1")
