"""A trash of a test's own."""

import sys

import pytest


def own_trash(home, monkeypatch):
    """Returns a function that lists it."""
    if sys.platform != "linux":
        pytest.skip("Only the freedesktop trash can be moved aside.")
    monkeypatch.setenv("HOME", str(home))  # Off the home's disk, that disk's trash would be used.
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "data"))
    for name in [name for name in sys.modules if name.startswith("send2trash")]:
        monkeypatch.delitem(sys.modules, name)  # It reads the variable when it is imported.
    return lambda: sorted(path.name for path in home.glob("data/Trash/files/*"))
