"""The `hicu` command. Commands parse, call and print; each imports what it calls, so that `--help` is quick."""

import logging
import sys
from typing import Annotated

import typer

from hicu.cli import codes, collapse, compare, demo, evaluate, imports, inspect, predict, serve, train, update
from hicu.errors import HicuError
from hicu.utils.processes import launched_place

app = typer.Typer(
    help="Assign codes from a medical hierarchy (ICD, MedDRA, MeSH, any tree) to text.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # its tracebacks can show variables, which here hold notes
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    train.train,
    predict.predict,
    evaluate.evaluate,
    inspect.inspect,
    collapse.collapse,
    update.update,
    compare.compare,
    codes.codes,
    serve.serve,
    serve.export,
):
    app.command()(command)
app.add_typer(imports.app, name="import")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"hicu {version('hicu')}")
        raise typer.Exit


@app.callback()
def _own_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    """Results go to standard output, and progress and warnings to standard error. Bad input exits with 2."""
    handler = logging.StreamHandler() if launched_place().leads else logging.NullHandler()
    handler.setFormatter(logging.Formatter("Warning: %(message)s"))
    logging.getLogger("hicu").addHandler(handler)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack the characters of a title
    try:
        app(arguments, prog_name="hicu")
    except HicuError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    finally:
        logging.getLogger("hicu").removeHandler(handler)
