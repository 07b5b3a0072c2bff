# Sourced by start and check. Sets $root, and $python to a Python 3.11 or newer.
root=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
for python in "$root/.venv/bin/python" python3 python3.13 python3.12 python3.11 python3.14 python ''; do
    [ -n "$python" ] || { echo 'Mihari needs Python 3.11 or newer, and none was found.' >&2; exit 1; }
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
done
