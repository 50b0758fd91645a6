"""The clinical knowledge that the rules need, as the tables in `knowledge/`."""

from pathlib import Path

from hicu.io.tables import read_rows


def read_table(name: str, *columns: str) -> list[list[str]]:
    path = Path(__file__).parent / "knowledge" / f"{name}.tsv"
    return [[row.text(column).strip() for column in columns] for row in read_rows(path, columns)]
