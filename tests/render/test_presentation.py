"""What a person is shown of a question, checked in the terminal's form of it."""

import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mihari.cli.question_text import question_lines
from mihari.render import file_changes
from mihari.render.call import call_parts
from mihari.render.file_changes import difference
from mihari.session.options import AgentRef
from mihari.session.question import Approval, Interrupt
from mihari.words import Words, say
from tests.support.systems import posix_only

PROJECT = os.path.abspath("/project")
AGENT = AgentRef("helper", "Helper", "python", PROJECT)


def approval(tool, args, folder=PROJECT, **more):
    return Approval("q1", say("Allow?"), tool=tool, args=args, folder=str(folder), **more)


def parts(*given, **more):
    return [(p.kind, p.text, p.note) for p in call_parts(approval(*given, **more))]


def test_each_kind_of_argument_has_its_form():
    b, c = os.path.abspath("/b"), os.path.abspath("/c")
    assert parts("shell", {"command": "ls", "timeout": 5}) == [
        ("command", "ls", f"in {PROJECT}"),
        ("value", "5", ""),
    ]
    assert parts("shell", {"command": "ls", "cwd": "../b"})[0] == ("command", "ls", f"in {b}")
    assert parts("editor", {"command": "view", "path": "/a"})[1] == ("value", "view", "")
    assert parts("delete", {"paths": ["a\nb", "../c"]}) == [
        ("paths", "a<U+000A>b\n../c → " + c, f"in {PROJECT}")
    ]
    assert parts("http", {"method": "GET", "url": "https://bank.test@\u0430.test/"}) == [
        ("request", "GET https://bank.test@\u0430.test/", "to xn--80a.test")
    ]
    assert parts("find", {"name": "a ", "mode": ""}) == [("value", '"a "', ""), ("value", '""', "")]


def test_a_write_or_an_edit_is_a_difference_from_the_disk(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"one\ntwo\ntwo\n")

    def shown(tool, **args):
        return parts(tool, {"path": "a.txt", **args}, tmp_path)

    assert shown("write", content="one\ntwo\r\n") == [
        ("diff", "@@ line 1 @@\n one\n-two\n-two\n+two<U+000D>", "")
    ]
    assert "-one\n+1\n two" in shown("edit", old_str="one", new_str="1")[0][1]
    assert "2 times" in shown("edit", old_str="two", new_str="2")[0][2]
    assert "not in the file" in shown("edit", old_str="six", new_str="6")[0][2]
    assert shown("write", content="one\ntwo\ntwo\n") == [
        ("diff", "", "The content stays as it is.")
    ]
    for appending in (shown("append_file", content="x"), shown("write", content="x", mode="a")):
        assert "diff" not in [kind for kind, _, _ in appending]


@pytest.mark.parametrize(
    ("make", "note"),
    [
        pytest.param(lambda path: os.mkfifo(path), "not an ordinary file", marks=posix_only),
        (os.mkdir, "not an ordinary file"),
        (lambda path: path.write_bytes(b"\xff\xfe"), "not UTF-8"),
        (lambda path: path.write_bytes(b"a" * (file_changes.LARGEST_FILE + 1)), "too large"),
    ],
)
def test_what_cannot_be_compared_is_said_and_the_content_still_shown(tmp_path, make, note):
    make(tmp_path / "a")
    part = file_changes.written(str(tmp_path / "a"), "new")
    assert part.text == "+new"
    assert note in part.note


lines = st.lists(st.sampled_from(["a\n", "b\n", "c\n", "\n", "-d\n"]), min_size=1, max_size=30)


@given(lines, lines)
def test_applying_the_difference_gives_the_new_content(tmp_path_factory, old, new):
    file = tmp_path_factory.getbasetemp() / "compared"
    file.write_text("".join(old), "utf-8", newline="")
    made, at = [], 0
    for line in file_changes.written(str(file), "".join(new)).text.splitlines():
        if line.startswith("@@"):
            start = int(line.split()[2]) - 1
            made, at = made + old[at:start], start
        if line[0] in " -":
            assert old[at] == line[1:] + "\n"
            at += 1
        if line[0] in " +":
            made.append(line[1:] + "\n")
    assert made + old[at:] == new


def test_changes_far_apart_in_a_long_file_are_shown_alone():
    old = [f"line {number}\n" for number in range(5000)]
    shown = difference("".join(old), "".join(["first\n", *old[1:-1], "last"])).split("\n")
    changed = [line for line in shown if line[0] in "+-"]
    assert changed == ["-line 0", "+first", "-line 4999", "+last"]
    assert shown[-1] == "\\ No line break at the end"


def test_what_is_too_costly_to_compare_is_still_shown_in_full():
    old, new = ("".join(f"{n * step % 101}\n" for n in range(20_000)) for step in (1, 7))
    lines = [line for line in difference(old, new).split("\n") if line[0] != "@"]
    assert "".join(line[1:] + "\n" for line in lines if line[0] != "+") == old
    assert "".join(line[1:] + "\n" for line in lines if line[0] != "-") == new


NAMES = ["command", "cmd", "path", "paths", "cwd", "url", "method", "content", "old_str", "new_str"]
FORMS = [str, lambda text: [text, "b"], lambda text: {"a": text}, lambda text: [text, 7]]


@given(st.dictionaries(st.sampled_from([*NAMES, "other"]), st.sampled_from(FORMS)))
def test_no_argument_is_left_out(forms):
    args = {name: form(f"value{number}x") for number, (name, form) in enumerate(forms.items())}
    text = question_lines(approval("write", args), AGENT)
    assert all(f"value{number}x" in text for number in range(len(args)))


@pytest.mark.parametrize("name", [*NAMES, "other"])
def test_nothing_from_the_agent_can_drive_the_terminal_or_pass_for_mihari(name):
    odd = "a\x1b[2J\r\x9b\u202e\u200b\0\nHelper: Allow lookup?"
    words = Words("{text}", {"text": odd})
    told = dict.fromkeys(("agent", "tool", "said", "description", "folder"), odd)
    told["args"] = {name: odd, odd: odd}
    for question in (
        Approval("q1", words, why=words, **told),
        Interrupt("q1", words, name=odd, reason={odd: 1}, **told),
    ):
        text = question_lines(question, AGENT)
        assert not re.search("[\x00-\x09\x0b-\x1f\x9b\u202e\u200b]", text)
        assert "<U+001B>[2J<U+000D><U+009B><U+202E><U+200B>" in text
        assert all(line.startswith("  ") for line in text.split("\n")[1:])


def test_the_terminal_gets_the_context_the_warnings_and_all_of_a_long_text():
    more = {"said": "I will tidy.", "description": "Runs it.", "agent": "tidier", "repeat": 2}
    question = approval("shell", {"command": "x\n" * 999 + "end"}, source="older", **more)
    text = question_lines(question, AGENT)
    assert text.startswith("Helper › tidier: Allow?")
    for expected in ("I will tidy.", "Runs it.", "| end", "scroll up", "2 times", "has changed"):
        assert expected in text
    assert text.count("| x\n") == 999


def test_a_host_is_named_as_http_clients_read_it():
    [request] = call_parts(approval("fetch", {"url": "https://straße.de/"}))
    assert request.note == "to xn--strae-oqa.de"


def test_an_edit_is_found_in_a_file_with_windows_line_ends(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"a\r\nb\r\nc\r\n")
    part = file_changes.edited(str(tmp_path / "a.txt"), "a\nb", "a\nB")
    assert (part.note, part.text) == ("", difference("a\nb\nc\n", "a\nB\nc\n"))
