"""hicu check"""

import json
import logging
import sys
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import hicu
from hicu.cli import options
from hicu.cli.output import cell, print_table
from hicu.errors import counted

logger = logging.getLogger(__name__)


@options.reads_corpus
def check(
    corpus: Annotated[list[Path], Argument(help="Tables of codes, in reporting order. They need no text.")],
    hierarchy: options.Hierarchies,
    as_json: Annotated[bool, Option("--json", help="Print a line of JSON for each note.")] = False,
    advice: Annotated[bool, Option(help="Also name additional codes that are worth considering.")] = True,
    *,
    layout: options.Layout,
) -> None:
    """Audit codes from any source: billable codes, Excludes1, combinations and order."""
    from hicu.corpus.layout import Layout
    from hicu.tasks.check import Checker
    from hicu.tasks.check_files import check_files

    checker = Checker(hicu.load_hierarchy(*hierarchy))
    if checker.limits:
        logger.warning(checker.limits)
    paths = layout.pop("codes_table") or corpus
    if layout["order_column"]:
        layout["join"] = "notes"
    problems_by_rule = Counter[tuple[str, str]]()
    notes_by_rule = Counter[tuple[str, str]]()
    notes = notes_in_error = 0
    for name, found in check_files(paths, checker, Layout(**layout)):
        problems = [problem for problem in found if advice or problem.severity == "error"]
        notes += 1
        if as_json:
            print(json.dumps({"id": name, "problems": [problem.to_json() for problem in problems]}))
        if not problems:
            continue
        rules = [(problem.rule, problem.severity) for problem in problems]
        problems_by_rule.update(rules)
        notes_by_rule.update(set(rules))
        notes_in_error += any(severity == "error" for _, severity in rules)
        if not as_json:
            lines = (f"  {problem.severity} {problem.rule}: {cell(problem.message)}" for problem in problems)
            print(cell(name), *lines, "", sep="\n")
    rows = (
        (*rule, number, notes_by_rule[rule], f"{notes_by_rule[rule] / notes:.1%}")
        for rule, number in problems_by_rule.most_common()
    )
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        print_table("Problems by rule", ("Rule", "Severity", "Problems", "Notes", "Of all notes"), rows)
        print(f"Checked {counted(notes, 'note')}: {notes_in_error:,} with an error.")
