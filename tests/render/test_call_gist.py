import json
from subprocess import CompletedProcess

import pytest

from mihari.render.call_gist import gist_of
from mihari.session import journal
from tests.support.journals import call, store

FAILED = json.dumps({"output": "", "error": "no such file", "exit_code": 2})
EDIT = {"path": "/work/inv/price.py", "old_str": "a\nb\nc", "new_str": "a\nB\nc"}


@pytest.mark.parametrize(
    ("tool", "args", "result", "outcome", "gist"),
    [
        ("shell", {"command": "ls inv/nope"}, FAILED, "error", "$ ls inv/nope → exit 2"),
        (
            "sh",
            {"cmd": "ls"},
            repr(CompletedProcess("ls", -9, b"", b"\xff")),
            "ok",
            "$ ls → exit -9",
        ),
        ("sh", {"cmd": "ls"}, "CompletedProcess(", "ok", "$ ls → CompletedProcess("),
        ("bash", {"cmd": "echo  a\nb"}, "exit code: 9", "ok", "$ echo a b → exit code: 9"),
        ("edit", EDIT, "Edited.", "ok", "edit inv/price.py +1 −1"),
        ("edit", EDIT, "Not found.", "error", "edit inv/price.py → Not found."),
        ("write", {"path": "a.md", "content": "1\n2\n"}, "ok", "ok", "write a.md +2"),
        ("read", {"path": "/workshop/a", "limit": 5}, "x", "ok", "read /workshop/a limit=5 → x"),
        ("editor", {"command": "view", "path": "/work"}, "", "ok", 'editor . command="view"'),
        ("remove", {"paths": ["/work/a", "/b"]}, "", "ok", 'remove paths=["a", "/b"]'),
        ("lookup", "malformed", "", "ok", 'lookup "malformed"'),
    ],
)
def test_a_row_says_what_happened(tool, args, result, outcome, gist):
    session = journal.load(store("s", *call(tool, args, result, outcome)))
    assert str(gist_of(session.rows[-2], "/work")) == gist
