"""Lets Qt reach fcitx5. PySide6 has no plugin for it, but fcitx5 also speaks IBus's protocol."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# Naming only these doesn't rule out fcitx: it serves all three protocols.
_SHARED_PROTOCOLS = {"wayland", "ibus", "xim"}


@contextmanager
def fcitx_fallback() -> Iterator[None]:
    """Make the QApplication inside this. The variables are put back, since agents inherit them."""
    changes = _fallback_variables()
    before = {name: os.environ[name] for name in changes if name in os.environ}
    os.environ.update(changes)
    try:
        yield
    finally:
        for name in changes:
            del os.environ[name]
        os.environ.update(before)


def _fallback_variables() -> dict[str, str]:
    modules = _requested_modules()
    if sys.platform in ("win32", "darwin") or not _uses_fcitx(modules):
        return {}
    if "ibus" in modules and shutil.which("ibus-daemon"):
        return {}  # The plugin works as it is, and may be talking to the real IBus.
    # Qt takes the first module that works, so a real fcitx plugin or Wayland's own still wins.
    # "compose" always works and would hide ibus. Qt tries it last without being asked.
    first = [each for each in modules or ["wayland"] if each not in ("ibus", "compose")]
    # Without the portal, the plugin gives up unless ibus-daemon is installed.
    return {"QT_IM_MODULES": ";".join([*first, "ibus"]), "IBUS_USE_PORTAL": "1"}


def _requested_modules() -> list[str]:
    names = os.environ.get("QT_IM_MODULES") or os.environ.get("QT_IM_MODULE", "")
    return [name for name in names.lower().split(";") if name]


def _uses_fcitx(modules: list[str]) -> bool:
    if "fcitx" in modules or "fcitx5" in modules:
        return True
    return "@im=fcitx" in os.environ.get("XMODIFIERS", "") and set(modules) <= _SHARED_PROTOCOLS
