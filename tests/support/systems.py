"""Marks for what has a meaning on only some systems."""

import sys

import pytest

WINDOWS = sys.platform == "win32"
HOME = "USERPROFILE" if WINDOWS else "HOME"

posix_only = pytest.mark.skipif(WINDOWS, reason="Windows has no signals, ptys or fifos.")
windows_only = pytest.mark.skipif(not WINDOWS, reason="Only Windows reads it that way.")
