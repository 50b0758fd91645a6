"""People and their tokens. Only a token's hash is stored."""

import hashlib
import secrets
from typing import Literal, NamedTuple

from hicu.errors import HicuError
from hicu.server.store.database import Database, NotFound, timestamp
from hicu.server.store.identity import LONGEST_NAME

Role = Literal["coder", "lead"]


class User(NamedTuple):
    name: str
    role: Role
    created_at: str
    revoked_at: str | None


_SELECT = f"SELECT {', '.join(User._fields)} FROM users"


def add(database: Database, name: str, role: Role) -> str:
    """Return the person's token, which cannot be had again. A name that was revoked gets a new one."""
    name = name.strip()
    if not name or len(name) > LONGEST_NAME or not name.isprintable():
        raise HicuError(f"A name is one line of 1 to {LONGEST_NAME} characters.")
    token = f"hicu_{secrets.token_urlsafe(32)}"
    with database.writing() as connection:
        if connection.execute("SELECT 1 FROM users WHERE name = ? AND revoked_at IS NULL", [name]).fetchone():
            raise HicuError(f'"{name}" already has a token. To replace it, run `hicu users revoke` first.')
        connection.execute(
            "INSERT INTO users VALUES (:name, :role, :hash, :now, NULL) ON CONFLICT (name) "
            "DO UPDATE SET role = :role, token_hash = :hash, created_at = :now, revoked_at = NULL",
            {"name": name, "role": role, "hash": _hash(token), "now": timestamp()},
        )
    return token


def revoke(database: Database, name: str) -> None:
    with database.writing() as connection:
        revoked = connection.execute(
            "UPDATE users SET revoked_at = coalesce(revoked_at, ?) WHERE name = ?", [timestamp(), name.strip()]
        )
        if not revoked.rowcount:
            raise NotFound(f'{database.path} has no user named "{name}". See them with `hicu users list`.')


def everyone(database: Database) -> list[User]:
    with database.reading() as connection:
        return [User(*row) for row in connection.execute(f"{_SELECT} ORDER BY name")]


def exist(database: Database) -> bool:
    """Revoked users count: taking the last token away must not open the notes to all."""
    with database.reading() as connection:
        return connection.execute("SELECT 1 FROM users").fetchone() is not None


def with_token(database: Database, token: str) -> User | None:
    with database.reading() as connection:
        row = connection.execute(f"{_SELECT} WHERE token_hash = ? AND revoked_at IS NULL", [_hash(token)]).fetchone()
    return row and User(*row)


def _hash(token: str) -> str:
    """A token has 256 random bits, so it needs neither a salt nor a slow hash."""
    return hashlib.sha256(token.encode()).hexdigest()
