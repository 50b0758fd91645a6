"""The `hicu` command. Commands parse, call and print; each imports what it calls, so that `--help` is quick."""

import atexit
import errno
import gc
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import copy
from typing import Annotated

import typer

from hicu.cli import (
    certify,
    check,
    codes,
    collapse,
    compare,
    demo,
    evaluate,
    imports,
    inspect,
    predict,
    serve,
    train,
    update,
    users,
)
from hicu.cli.signals import cleaning_up_on_sigterm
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
    certify.certify,
    check.check,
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
app.add_typer(users.app, name="users")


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


def _app_for(arguments: list[str]) -> typer.Typer:
    """Typer builds every command before it runs one. This app has only the one that the arguments start with."""
    named = [info for info in app.registered_commands if info.callback and info.callback.__name__ in arguments[:1]]
    if not named:
        return app
    smaller = copy(app)
    smaller.registered_commands = named
    smaller.registered_groups = []
    return smaller


@contextmanager
def _flushed_output() -> Iterator[None]:
    """Files name their own failures to write. What is left is standard output, or a temporary file."""
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EPIPE):
            raise
        with suppress(OSError):  # Python would try what is still buffered again as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno == errno.EPIPE:  # the reader has had enough, as `head` does
            sys.exit(1)
        raise HicuError(f"The output cannot be written ({error.strerror}). Free some room, and try again.") from None


def main(arguments: list[str] | None = None) -> None:
    """Results go to standard output, and progress and warnings to standard error. Bad input exits with 2."""
    atexit.register(gc.freeze)  # or Python spends a third of a second taking the model apart as it exits
    handler = logging.StreamHandler() if launched_place().leads else logging.NullHandler()
    handler.setFormatter(logging.Formatter("Warning: %(message)s"))
    logging.getLogger("hicu").addHandler(handler)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack the characters of a title
    try:
        with cleaning_up_on_sigterm(), _flushed_output():
            _app_for(sys.argv[1:] if arguments is None else arguments)(arguments, prog_name="hicu")
    except HicuError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    finally:
        logging.getLogger("hicu").removeHandler(handler)
