"""On Windows, a lock is a file kept open for writing by someone who shares only reading.

Unlike a locked range, that passes to a child with the handle, as `flock` does.
"""

import ctypes
import msvcrt
import os
import sys
import time
from ctypes.wintypes import DWORD, HANDLE, LPCWSTR, LPVOID
from pathlib import Path

assert sys.platform == "win32"

_READ, _WRITE = 0x80000000, 0x40000000
_SHARE_READ_AND_DELETE = 1 | 4
_OPEN_EXISTING, _OPEN_ALWAYS = 3, 4
_DELETE_ON_CLOSE = 0x04000000
_SHARING_VIOLATION = 32

_create_file = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
_create_file.argtypes = [LPCWSTR, DWORD, DWORD, LPVOID, DWORD, DWORD, HANDLE]
_create_file.restype = HANDLE


def _open(path: Path, access: int, creation: int, flags: int = 0) -> int:
    handle = _create_file(str(path), access, _SHARE_READ_AND_DELETE, None, creation, flags, None)
    if handle == HANDLE(-1).value:
        raise ctypes.WinError(ctypes.get_last_error())
    return msvcrt.open_osfhandle(handle, os.O_NOINHERIT)


def is_taken(path: Path) -> bool:
    try:
        os.close(_open(path, _READ, _OPEN_EXISTING))
    except OSError as error:
        return error.winerror == _SHARING_VIOLATION
    return False


def take(path: Path) -> int | None:
    deadline = time.monotonic() + 0.5
    while True:
        try:
            return _open(path, _WRITE, _OPEN_ALWAYS, _DELETE_ON_CLOSE)
        except PermissionError as error:
            if error.winerror == _SHARING_VIOLATION:
                return None
            # Access is also denied for as long as the last holder's file is going.
            if time.monotonic() > deadline:
                raise
        time.sleep(0.003)


def give_up(path: Path, descriptor: int) -> None:
    os.close(descriptor)
