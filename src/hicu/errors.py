"""The one error that bad input raises, and the words that our messages share."""

import importlib
import sys
from collections.abc import Iterable
from types import ModuleType

# The packages of each extra in pyproject.toml. Naming them works however hicu itself was installed.
EXTRAS = {
    "parquet": ["pyarrow>=16"],
    "excel": ["python-calamine>=0.3", "XlsxWriter>=3.1"],
    "embeddings": ["sentence-transformers>=5.2.2"],
    "serve": ["fastapi>=0.168", "prometheus-client>=0.20", "uvicorn>=0.30"],
    "sas": ["pyreadstat>=1.3.8", "pandas>=2.2"],
    "spark": ["pyspark>=4.0", "pyarrow>=16", "pandas>=2.2"],
    "transformers": ["transformers>=5"],
    "report": ["matplotlib>=3.9"],
    "tensorboard": ["tensorboard>=2.18"],
}


class HicuError(ValueError):
    """Bad input. The message gives the place, the cause and the remedy, and never quotes a note."""


def check_kind(name: str, value: object, kind: type, maker: str) -> None:
    """Refuse an argument of another type, such as a path in the place of what is read from it."""
    if not isinstance(value, kind):
        raise HicuError(f"{name} must be a {kind.__name__}, not a {type(value).__name__}. Get one from {maker}.")


def counted(number: int, noun: str) -> str:
    """`1 note`, `2,500 notes`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(names: Iterable[str], limit: int = 5) -> str:
    """The first few names, and how many more there are."""
    listed = list(names)
    rest = f" and {len(listed) - limit:,} more" if len(listed) > limit else ""
    return ", ".join(listed[:limit]) + rest


def quoted(value: str, *, is_name: bool = False) -> str:
    """Quote a code, such as `I50 9` or `Heart > Other`. Words in a code's place may be a note, so they are described.

    `is_name` allows two words where no note is expected, as in a header or a hierarchy.
    """
    words = value.split()
    is_code = len(words) <= 2 and (is_name or all(any(map(str.isdigit, word)) for word in words))
    if len(value) > 40 or not value.isprintable() or not (is_code or set(words[1::2]) <= {">"}):
        return f"a text of {len(value):,} characters"
    return f'"{value}"'


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except Exception as error:  # a package that does not fit the others fails in ways of its own
        python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
        packages = " ".join(f'"{package}"' for package in EXTRAS[extra])
        if not isinstance(error, ModuleNotFoundError) or not f"{module}.".startswith(f"{error.name}."):
            raise HicuError(
                f"{module} is installed, but does not import ({type(error).__name__}: {error}). "
                f"Repair it with: {python} -m pip install --upgrade {packages}"
            ) from None
        raise HicuError(
            f'This needs the "{extra}" extra. Install it with: {python} -m pip install {packages}'
        ) from None
