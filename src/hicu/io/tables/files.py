"""Open a user's file, gzipped or not, and refuse one that unpacks to more than real data does."""

import codecs
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from hicu.errors import HicuError

# A stream may be of any size, so what is limited is how far it grows. Notes grow about 4 times, and XML 30 times.
MOST_GROWTH = 200
ALWAYS_UNPACKED = 256 * 10**6  # bytes, whatever the growth
MOST_HELD = 4 * 10**9  # bytes, of a workbook or an archive, which are held in memory

# Formats, by their extension.
BINARY = (".parquet", ".xlsx", ".xlsm", ".xpt")
JSON_LINES = (".jsonl", ".ndjson", ".json")

# What `zipfile` raises for a damaged or locked archive.
BAD_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError)

_ENCODING_REMEDY = "Save the file as UTF-8; for notes, --encoding names another (such as cp1252 or utf-16)."
BAD_BYTE = f"a byte is not in the expected encoding. {_ENCODING_REMEDY}"
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


def table_format(path: Path) -> str:
    """The extension that decides how a file is read, in lower case and without `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the ways in which reading a file fails into messages that name it."""
    try:
        yield
    except FileNotFoundError:
        raise HicuError(f"{path}: no such file. Check the path.") from None
    except UnicodeError:
        raise HicuError(f"{path}: the file is not in the expected encoding. {_ENCODING_REMEDY}") from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise HicuError(f"{path}: this is not a whole gzip file. Copy or download it again.") from None
    except OSError as error:
        raise HicuError(f"{path}: cannot be read ({error.strerror or 'it is damaged'}).") from None


def check_growth(path: Path, packed: int, unpacked: int) -> None:
    if unpacked > max(ALWAYS_UNPACKED, MOST_GROWTH * packed):
        raise HicuError(
            f"{path}: it unpacks to over {MOST_GROWTH} times its size, which is past the limit. "
            "If you trust it, unpack it first or save it without compression."
        )


def check_held(path: Path, size: int) -> None:
    if size > MOST_HELD:
        raise HicuError(f"{path}: it holds over {MOST_HELD // 10**9} GB, which is past the limit. Split it.")


class _Unpacking(gzip.GzipFile):
    """A gzip file that checks its growth as it is read."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._path, self._packed = path, path.stat().st_size

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:
            return b"".join(iter(lambda: self.read(2**20), b""))
        block = super().read(size)
        check_growth(self._path, self._packed, self.tell())
        return block


def open_bytes(path: Path) -> IO[bytes]:
    """Open a file, gzipped or not, whatever its name says. Do so, and read it, inside `reading`."""
    packed = path.open("rb")
    if not (path.is_file() and packed.peek(2).startswith(b"\x1f\x8b")):  # a pipe cannot be opened twice
        return packed
    # Parsing is far slower than unpacking, so a start that grows too fast is followed to its end before any is parsed.
    with packed, gzip.open(packed) as ahead:
        while ahead.read(2**22) and ahead.tell() > MOST_GROWTH * (packed.tell() - 2**17):
            check_growth(path, path.stat().st_size, ahead.tell())
    return io.BufferedReader(_Unpacking(path), 2**16)


def decoded(file: IO[bytes], encoding: str | None, errors: str = "strict") -> io.TextIOWrapper:
    try:
        is_utf8 = not encoding or codecs.lookup(encoding).name == "utf-8"
        return io.TextIOWrapper(file, "utf-8-sig" if is_utf8 else encoding, errors, newline="")
    except LookupError:
        file.close()
        raise HicuError(f'"{encoding}" is not an encoding. Try utf-8, cp1252 or utf-16.') from None


def has_bad_byte(text: str) -> bool:
    """Of text that was decoded with `surrogateescape`."""
    return not text.isascii() and bool(_ESCAPED_BYTE.search(text))


def open_text(path: Path, encoding: str | None = None) -> IO[str]:
    """Open a text file, gzipped or not, with its line ends untouched."""
    return decoded(open_bytes(path), encoding)
