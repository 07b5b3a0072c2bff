import json
import shutil

import pytest

from mihari.history.strands_sessions import open_folder
from mihari.session import journal
from mihari.session import records as r
from mihari.session.state import Call
from tests.support.isolation import isolated_environment
from tests.support.strands_folders import contents, write_folders


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    root = tmp_path_factory.mktemp("strands")
    write_folders(root, isolated_environment(root))
    return root


def only_session(folder):
    store = open_folder(folder)
    assert store.ids() == ["order-chat"]
    return journal.load(store.root / "order-chat")


@pytest.mark.parametrize(
    "place",
    [
        "files",
        "files/session_Order Chat",
        "snapshots",
        "snapshots/session",
        "snapshots/session/Order Chat",
    ],
)
def test_the_timeline_has_its_repeat_marks(written, place):
    session = only_session(written / place)
    photo, *lookups = [row for row in session.rows if isinstance(row, Call)]
    assert (photo.result, photo.end.images) == ('{"size": 3}', (r.Image("png", b"PNG"),))
    assert [(each.outcome, each.repeat) for each in lookups] == [("error", n) for n in range(4)]
    assert "注文がありません" in lookups[0].result and lookups[0].args == {"id": "1042"}
    assert (session.title, session.prompt) == ("Order Chat", "Where is order 1042?")
    assert (session.status, session.answer, session.spending.tokens) == (
        "done",
        "You are welcome.",
        770,
    )


def test_the_command_line_reads_and_changes_nothing(written, mihari, isolated, monkeypatch):
    before, folder = contents(written), ("--sessions", written / "files")
    assert [each["id"] for each in mihari(*folder, "list", "lookup", "--json").json] == [
        "order-chat"
    ]
    for command in (("resume", "order", "Hi", "--foreign"), ("delete", "order")):
        assert "can only be listed" in mihari(*folder, *command).err
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    shown = mihari(*folder, "show", "order")
    imported = [line.rpartition("|")[2].strip() for line in shown.err.splitlines()]
    assert "×4" in shown.out and "click" in imported and "strands" not in imported
    assert contents(written) == before and not list((isolated / "tmp").iterdir())


def test_edited_redacted_and_damaged_files(written, tmp_path):
    shutil.copytree(written / "files", tmp_path / "files")
    messages = next(tmp_path.rglob("messages"))
    first = json.loads((messages / "message_0.json").read_text())
    first["redact_message"] = {"role": "user", "content": [{"text": "Redacted \ud83d"}]}
    as_on_windows = json.dumps(first, indent=1).replace("\n", "\r\n").encode("utf-8-sig")
    (messages / "message_0.json").write_bytes(as_on_windows)
    (messages / "message_3.json").write_text('{"message": ')
    (messages / "message_3 copy.json").write_text("not one of them")

    session = only_session(tmp_path / "files")

    assert (session.prompt, session.status) == ("Redacted ?", "failed")
    assert "message_3.json can't be read" in str(session.ending.problem.cause)
    assert sum(isinstance(row, Call) for row in session.rows) == 4
