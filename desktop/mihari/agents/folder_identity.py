"""What stays the same about a folder when it is renamed."""

import ctypes
import os
import struct
import sys
from pathlib import Path

_STATX_BTIME = 0x800
_BTIME_OFFSET = 80


def folder_id(folder: Path) -> str:
    """Its inode and time of birth, since an inode alone is soon used again. Empty if unknown."""
    try:
        status = folder.stat()
    except OSError:
        return ""
    born = getattr(status, "st_birthtime", None) or _birth_on_linux(folder)
    return f"{status.st_ino}:{born}" if born and folder.is_absolute() else ""


def _birth_on_linux(folder: Path) -> str:
    statx = getattr(ctypes.CDLL(None), "statx", None) if sys.platform == "linux" else None
    found = ctypes.create_string_buffer(256)
    if statx is None or statx(0, os.fsencode(folder), 0, _STATX_BTIME, found) != 0:
        return ""
    seconds, nanoseconds = struct.unpack_from("qI", found, _BTIME_OFFSET)
    has_it = struct.unpack_from("I", found)[0] & _STATX_BTIME
    return f"{seconds}.{nanoseconds:09}" if has_it and seconds else ""
