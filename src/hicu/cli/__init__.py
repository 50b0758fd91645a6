"""The `hicu` command. Commands parse, call and print; each imports what it calls, so that `--help` is quick."""

import logging
import sys

import typer

from hicu.cli import codes, collapse, demo, evaluate, imports, inspect, predict, serve, train
from hicu.errors import HicuError

app = typer.Typer(
    help="Assign codes from a medical hierarchy (ICD, MedDRA, MeSH, any tree) to text.",
    no_args_is_help=True,
    add_completion=False,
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
    codes.codes,
    serve.serve,
    serve.export,
):
    app.command()(command)
app.add_typer(imports.app, name="import")


def main(arguments: list[str] | None = None) -> None:
    """Results go to standard output, and progress and warnings to standard error. Bad input exits with 2."""
    handler = logging.StreamHandler()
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
