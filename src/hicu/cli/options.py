"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from hicu.errors import HicuError

HIERARCHY_HELP = "icd9cm, icd10cm, icd10pcs, a table of codes and parents, or a MedDRA folder."

Hierarchies = Annotated[list[str], Option("--hierarchy", metavar="H", help=f"{HIERARCHY_HELP} May be repeated.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
Config = Annotated[Path | None, Option(metavar="FILE.toml", help="A file of settings.")]
Sets = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="A setting. May be repeated.")]
Seed = Annotated[int, Option(help="The same seed repeats a run.")]

IdColumn = Annotated[str | None, Option(help="The column of ids.  [default: id, or else the line number]")]
TextColumn = Annotated[str, Option(help="The column of text.")]
CodesColumn = Annotated[str, Option(help="The column of codes.")]
PatientColumn = Annotated[str | None, Option(help="The column of patients.  [default: patient, if there is one]")]
DateColumn = Annotated[str | None, Option(help="The column of dates.  [default: date, if there is one]")]
Encoding = Annotated[str | None, Option(help="The encoding of the notes, such as cp1252.  [default: UTF-8]")]


def given_settings(config: Path | None, sets: list[str] | None) -> dict[str, Any]:
    """The file's settings, then those of `--set` over them."""
    from hicu.settings import parse_settings, read_settings

    typed = {}
    for pair in sets or ():
        key, equals, value = pair.partition("=")
        if not equals:
            raise HicuError(f"--set {pair}: write KEY=VALUE, such as --set epochs=10.")
        typed[key.strip()] = value.strip()
    parse_settings(typed, "--set")
    return (read_settings(config) if config else {}) | typed
