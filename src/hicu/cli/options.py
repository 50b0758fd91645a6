"""The options that several commands share."""

from collections.abc import Callable, Sequence
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from hicu.errors import HicuError

HIERARCHY_HELP = "icd9cm, icd10cm, icd10pcs, a table, or a publisher's file or folder."
CORPUS_HELP = "Coded text: tables, brat folders or PubMed XML."

Hierarchies = Annotated[list[str], Option("--hierarchy", metavar="H", help=f"{HIERARCHY_HELP} May be repeated.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
Config = Annotated[Path | None, Option(metavar="FILE.toml", help="A file of settings.")]
Sets = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="A setting. May be repeated.")]
Seed = Annotated[int, Option(help="The same seed repeats a run.")]
Resume = Annotated[bool, Option("--resume", help="Continue a run that was stopped, if there is one.")]
Report = Annotated[Path | None, Option(metavar="FILE.html", help="Also write a report with figures.")]
WithText = Annotated[bool, Option("--with-text", help="Let the report show words from the notes.")]
Setting = Annotated[
    Literal["outpatient", "inpatient"] | None,
    Option(help="The setting of the notes that have none in a column.  [default: outpatient]"),
]
Corpora = Annotated[list[Path], Argument(help=CORPUS_HELP)]

Layout = dict[str, Any]  # keyword arguments for `read_corpus`
Command = Callable[..., None]


def _option(name: str, kind: Any, text: str, metavar: str | None = "COLUMN", default: Any = None) -> Parameter:
    annotation = Annotated[kind, Option(metavar=metavar, help=text)]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


_OF_NOTES = (
    _option("id_column", str | None, "The column of ids.  [default: id, or else the line number]"),
    _option("text_column", str, "The column of text.", default="text"),
    _option("patient_column", str | None, "The column of patients.  [default: patient, if there is one]"),
    _option("date_column", str | None, "The column of dates.  [default: date, if there is one]"),
    _option(
        "join",
        Literal["notes", "lines", "pieces"] | None,
        "Make one text of the rows of an id, with a blank line, a line end or nothing between them.",
        None,
    ),
    _option("order_column", list[str] | None, "The column that orders the rows to join. May be repeated."),
    _option("encoding", str | None, "The encoding of the files, such as cp1252.  [default: UTF-8]", "NAME"),
)
_OF_CODES = (
    _option(
        "codes_column",
        list[str] | None,
        "The column of codes; dx# is dx1, dx2 and so on. May be repeated.  [default: codes, or else code]",
    ),
    _option("codes_table", list[Path] | None, "A table that holds the codes, by id. May be repeated.", "FILE"),
)


def _with_layout(options: Sequence[Parameter], command: Command) -> Command:
    """The command with these options in place of its parameter `layout`, which receives their values."""

    @wraps(command)
    def gathering(**given: Any) -> None:
        layout = {option.name: given.pop(option.name) for option in options}
        command(**given, layout=layout)

    parameters = [parameter for name, parameter in signature(command).parameters.items() if name != "layout"]
    parameters += options
    vars(gathering)["__signature__"] = Signature(parameters)
    gathering.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gathering


def reads_notes(command: Command) -> Command:
    return _with_layout(_OF_NOTES, command)


def reads_corpus(command: Command) -> Command:
    return _with_layout(_OF_NOTES + _OF_CODES, command)


def given_settings(config: Path | None, sets: list[str] | None) -> dict[str, Any]:
    """The file's settings, then those of `--set` over them."""
    from hicu.settings.schema import parse_settings, read_settings

    typed = {}
    for pair in sets or ():
        key, equals, value = pair.partition("=")
        if not equals:
            raise HicuError(f"--set {pair}: write KEY=VALUE, such as --set epochs=10.")
        typed[key.strip()] = value.strip()
    parse_settings(typed, "--set")
    return (read_settings(config) if config else {}) | typed
