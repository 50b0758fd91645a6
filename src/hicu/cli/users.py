"""hicu users"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

from hicu.cli.output import print_table, say
from hicu.errors import HicuError

if TYPE_CHECKING:
    from hicu.server.store.database import Database

app = Typer(help="Give people their own tokens for `hicu serve`.", no_args_is_help=True, rich_markup_mode=None)

Name = Annotated[str, Argument(help="The name that their reviews carry.")]
Reviews = Annotated[Path, Option(metavar="FILE.sqlite", help="The database of `hicu serve --reviews`.")]


@app.command()
def add(
    name: Name,
    reviews: Reviews,
    role: Annotated[
        Literal["coder", "lead"], Option(help="A lead may also export, reassign notes and see their history.")
    ] = "coder",
) -> None:
    """Print a new person's token, once. From then on the database's notes and reviews need a token."""
    from hicu.server.store import users
    from hicu.server.store.database import Database

    print(users.add(Database(reviews, create=True), name, role))


@app.command()
def revoke(name: Name, reviews: Reviews) -> None:
    """Stop a person's token from working, at once. Their reviews stay."""
    from hicu.server.store import users

    users.revoke(_existing(reviews), name)
    say(f"The token of {name} no longer works. A lead can reassign their drafts.")


@app.command("list")
def list_users(reviews: Reviews) -> None:
    """List the people who have, or had, a token."""
    from hicu.server.store import users

    print_table("Users", ["name", "role", "added", "revoked"], users.everyone(_existing(reviews)))


def _existing(reviews: Path) -> "Database":
    from hicu.server.store.database import Database

    if not reviews.exists():
        raise HicuError(f"{reviews}: no such file. Check the path.")
    return Database(reviews, create=True)
