"""Reading an append-only file of JSON Lines as it grows. Sessions and batches both keep one."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

_BOM = b"\xef\xbb\xbf"


class _Versioned(msgspec.Struct):
    format: int


def format_of(first_line: bytes) -> int:
    """The version that a file's first line declares, or 0 if it can't be read."""
    try:
        return msgspec.json.decode(first_line, type=_Versioned).format
    except (ValueError, RecursionError):
        return 0


class LineReader:
    """Yields each whole line once, with its number. A torn last line is left for later."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.offset = 0
        self._number = 0

    def rewind(self) -> None:
        self.offset = self._number = 0

    def lines(self) -> Iterator[tuple[int, bytes]]:
        with self.path.open("rb") as file:
            file.seek(self.offset)
            for line in file:
                if not line.endswith(b"\n"):
                    return
                self.offset += len(line)
                self._number += 1
                if not line.isspace():
                    yield self._number, line.removeprefix(_BOM)
