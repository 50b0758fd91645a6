"""`BAD_ZIP` lives in `files`."""

from hicu.io.tables.files import BAD_ZIP

__all__ = ["BAD_ZIP"]
