"""hicu import"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

from hicu.cli.output import say
from hicu.errors import counted

if TYPE_CHECKING:
    from hicu.datasets.files import Imported

app = Typer(help="Turn a public corpus into files that hicu reads.", no_args_is_help=True, rich_markup_mode=None)

Download = Annotated[Path, Argument(help="The archive as downloaded, or its folder.")]
Out = Annotated[Path, Option(metavar="DIR", help="The folder to write.")]


@app.command()
def codiesp(
    source: Download,
    out: Out,
    language: Annotated[
        Literal["spanish", "english"], Option(help="The original, with evidence spans, or its machine translation.")
    ] = "spanish",
    codes: Annotated[Literal["diagnoses", "procedures"], Option(help="For icd10cm, or for icd10pcs.")] = "diagnoses",
) -> None:
    """Clinical cases coded with ICD-10."""
    from hicu.datasets.codiesp import read_codiesp

    _write(read_codiesp(source, english=language == "english", procedures=codes == "procedures"), out)


@app.command()
def tac2017(source: Download, out: Out) -> None:
    """Adverse reaction phrases coded with MedDRA, and a flat hierarchy of the terms in use."""
    from hicu.datasets.tac2017 import read_tac2017

    _write(read_tac2017(source), out)


@app.command()
def pubtator(
    source: Annotated[Path, Argument(help="A PubTator file, or a folder of train, dev and test files.")],
    out: Out,
    unit: Annotated[Literal["mentions", "documents"], Option(help="What becomes a row.")] = "mentions",
    types: Annotated[
        list[str] | None, Option("--type", help="A type of mention to keep. May be repeated.  [default: Disease]")
    ] = None,
    abbreviations: Annotated[
        bool, Option("--expand-abbreviations", help="In a mention, write out those that its abstract defines.")
    ] = False,
) -> None:
    """Abstracts with coded mentions, such as BC5CDR."""
    from hicu.datasets.pubtator import read_pubtator

    _write(
        read_pubtator(
            source, documents=unit == "documents", abbreviations=abbreviations, types=tuple(types or ["Disease"])
        ),
        out,
    )


def _write(imported: "Imported", out: Path) -> None:
    written = imported.write(out)
    for name, corpus in imported.splits.items():
        say(f"{name}: {counted(len(corpus), 'text')}, {counted(len(corpus.code_counts()), 'code')}")
    print(*written, sep="\n")
