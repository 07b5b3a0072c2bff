"""Makes `.venv`, installs Mihari into it, and looks after Qt's system libraries.

Run by `start` and `check`, on any Python 3.11 or newer, with the standard library alone.
"""

import argparse
import ctypes
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"

MANAGERS = {
    "apt-get": ["install", "-y", "--no-install-recommends"],
    "dnf": ["install", "-y"],
    "pacman": ["-S", "--needed", "--noconfirm"],
}
# Each library, and its package for each of those managers.
LIBRARIES = {
    "libEGL.so.1": ("libegl1", "mesa-libEGL", "libglvnd"),
    "libGL.so.1": ("libgl1", "mesa-libGL", "libglvnd"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2", "glib2"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs", "dbus"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig", "fontconfig"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon", "libxkbcommon"),
    "libgssapi_krb5.so.2": ("libgssapi-krb5-2", "krb5-libs", "krb5"),
}
X11_LIBRARIES = {
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb", "libxcb"),
    "libxcb-xkb.so.1": ("libxcb-xkb1", "libxcb", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
}
JAPANESE_FONT = ("fonts-noto-cjk", "google-noto-sans-cjk-fonts", "noto-fonts-cjk")


def run(*command: str | Path) -> bool:
    """Standard output is Mihari's own, so that `start run --json` prints only JSON."""
    return subprocess.run(command, stdout=sys.stderr, check=False).returncode == 0


def install_system(packages: list[tuple[str, str, str]], *, needed: bool = True) -> None:
    """Install them where that takes no password; else print the one command that does."""
    manager = next(filter(shutil.which, MANAGERS), None)
    column = list(MANAGERS).index(manager or "apt-get")
    names = sorted({package[column] for package in packages})
    advice = f"Install your system's equivalents of: {' '.join(names)}"
    if manager:
        command = [manager, *MANAGERS[manager], *names]
        advice = f"Install them with:\n\n    sudo {shlex.join(command)}\n"
        sudo = [] if os.geteuid() == 0 else ["sudo", "-n"]
        if not sudo or (shutil.which("sudo") and run(*sudo, "true")):
            if manager == "apt-get":
                run(*sudo, manager, "update", "-qq")
            if run(*sudo, "env", "DEBIAN_FRONTEND=noninteractive", *command):
                return
    print(f"Mihari needs some system packages. {advice}", file=sys.stderr)
    if needed:
        sys.exit(1)


def is_loadable(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def has_japanese_font() -> bool:
    if not shutil.which("fc-list"):
        return False
    return bool(subprocess.run(["fc-list", ":lang=ja"], capture_output=True, check=False).stdout)


def look_after_qt(*, x11: bool, japanese: bool) -> None:
    wanted = LIBRARIES | (X11_LIBRARIES if x11 else {})
    missing = [package for library, package in wanted.items() if not is_loadable(library)]
    font = [JAPANESE_FONT] if japanese and not has_japanese_font() else []
    if missing or font:
        install_system(missing + font, needed=bool(missing))


def install_mihari(*, dev: bool) -> None:
    digest = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = VENV / "installed"
    enough = {f"{digest} dev"} if dev else {f"{digest} dev", digest}
    if PYTHON.exists() and stamp.exists() and stamp.read_text() in enough:
        return
    print("Installing Mihari into .venv. This takes a minute, once.", file=sys.stderr)
    if not (VENV / "bin" / "pip").exists() and not run(sys.executable, "-m", "venv", VENV):
        install_system([("python3-venv", "python3", "python")])
        run(sys.executable, "-m", "venv", VENV)
    target = f"{ROOT}[dev]" if dev else str(ROOT)
    if not run(PYTHON, "-m", "pip", "install", "--quiet", "--editable", target):
        sys.exit("Mihari could not be installed: see the lines above.")
    stamp.write_text(f"{digest} dev" if dev else digest)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("purpose", choices=["window", "command", "tests"])
    purpose = parser.parse_args().purpose
    if sys.platform == "linux" and purpose == "tests":
        look_after_qt(x11=False, japanese=True)
        if not shutil.which("dbus-daemon"):  # Without it, the tests of notifications are skipped.
            install_system([("dbus", "dbus-daemon", "dbus")], needed=False)
    elif sys.platform == "linux" and purpose == "window":
        x11, wayland = os.environ.get("DISPLAY"), os.environ.get("WAYLAND_DISPLAY")
        if x11 or wayland or os.environ.get("QT_QPA_PLATFORM"):
            look_after_qt(x11=bool(x11), japanese=os.environ.get("LANG", "").startswith("ja"))
    install_mihari(dev=purpose == "tests")


if __name__ == "__main__":
    main()
