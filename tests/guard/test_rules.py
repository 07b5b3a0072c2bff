"""Reading rules, and what holds of the matcher for any command."""

import os
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mihari.guard.commands import is_plain
from mihari.guard.policy import judge
from mihari.guard.rules import parse_rule, suggest_rule
from mihari.guard.subject import Subject
from mihari.session.options import Options
from mihari.words import MihariError

PIECES = [
    "ls",
    "rm",
    "git",
    "status",
    "a.txt",
    "-rf",
    "/",
    "..",
    "削除",
    " ",
    " ",
    " ",
    *"*?[]~='\"",
]
SIGNS = [*";&|<>`$\\\n\r\t(){}!#%^", "\u2028", "\xa0"]
words = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
commands = st.lists(st.sampled_from(PIECES + SIGNS), max_size=8).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | commands | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=2),
    max_leaves=5,
)
names = st.sampled_from(["command", "cmd", "path", "paths", "url", "id"])
rules = st.sampled_from(["shell", "*"]) | st.builds("shell({}={}*)".format, names, words)


def shell(command):
    return Subject("shell", {"command": command}, "/project")


@pytest.mark.parametrize(
    ("text", "read"),
    [
        (" lookup ", "lookup"),
        ("github_*", "github_*"),
        ("Web Search ( search text = tea )", "Web Search(search text=tea)"),
        ("shell ( command = git status* )", "shell(command=git status*)"),
        ("shell(command=python -c 'f(x), g(a=1)')", "shell(command=python -c 'f(x), g(a=1)')"),
    ],
)
def test_a_rule_has_one_spelling(text, read):
    assert parse_rule(text).text == read


@pytest.mark.parametrize(
    "text",
    [
        *("", "two\nlines", "a,b", "shell(", "shell()", "shell(rm*)", "shell(command=)"),
        *("shell(=x)", "shell(command=ls", "shell(command=ls) x", "(command=ls)"),
        "shell(command=rm*), write(path=x)",
    ],
)
def test_a_malformed_rule_is_refused_and_named(text):
    with pytest.raises(MihariError) as refusal:
        parse_rule(text)
    assert repr(text) in str(refusal.value)


def test_a_rule_beyond_the_limit_is_told_so():
    with pytest.raises(MihariError, match="limit of 100,000"):
        parse_rule(f"shell(command={'x' * 100_000})")


@pytest.mark.parametrize(
    ("odd_one", "action"),
    [("docs/z", "allow"), ("other/z", "ask"), ("docs/$HOME", "ask"), ("docs/keys/z", "deny")],
)
def test_one_path_among_thousands_decides(odd_one, action):
    given = [f"docs/{n}" for n in range(2000)]
    given.insert(1000, odd_one)
    resolved = [os.path.abspath(f"/shop/{each}") for each in given]
    call = Subject("write", {"paths": given}, os.path.abspath("/shop"), {"paths": resolved})
    options = Options(allow=("write(paths=docs/*)",), deny=("*(paths=docs/keys)",))
    assert judge(call, [options]).action == action


def test_a_denied_root_holds_everything_as_any_denied_folder_does():
    call = Subject("write", {"path": "a"}, "/shop", {"path": ["/shop/a"]})
    assert judge(call, [Options(allow=("*",), deny=("write(path=/)",))]).action == "deny"


def test_no_rule_is_suggested_for_an_empty_command():
    with pytest.raises(MihariError):
        parse_rule(suggest_rule("shell", {"command": ""}))


@given(st.text("ab 検*?[](),=&", min_size=1, max_size=8))
def test_any_tool_can_be_named_by_a_rule_that_is_no_wider(tool):
    rule = parse_rule(suggest_rule(tool, {}))
    assert rule.names(tool)
    assert not rule.names(tool + "a") and not rule.names("a" + tool)


@given(commands.map("x{}x".format), commands)
def test_a_suggested_rule_covers_its_command_and_no_other(command, more):
    rule = parse_rule(suggest_rule("shell", {"command": command}))
    assert rule.allows(shell(command))
    for other in (command + more, more + command, more):
        assert rule.allows(shell(other)) == (other.strip(" \t\n") == command)


@given(commands.map("ls {}".format))
def test_a_plain_command_is_only_words_to_a_shell(command):
    if is_plain(command):
        reader = shlex.shlex(command, punctuation_chars=True)
        reader.whitespace_split, reader.commenters = True, ""
        assert not any(set(token) <= set("();<>|&") for token in reader)
        assert not set(command) & set("$`\\\n\r%!^")


@given(words, st.sampled_from([";", "&&", "||", "|", "&", "\n", "\r", "$(", "`", "<("]), words)
def test_a_second_command_never_runs_unasked(before, joint, after):
    call = shell(f"git status {before}{joint}rm x {after}")
    assert judge(call, [Options(allow=("shell(command=git status*)",))]).action == "ask"
    assert judge(call, [Options(allow=("*",), deny=("shell(command=rm*)",))]).action == "ask"


@given(st.dictionaries(names, values, max_size=3) | values, st.lists(rules, max_size=3), rules)
def test_any_call_gets_a_ruling_and_a_stricter_rule_never_loosens_it(args, allow, strict):
    call, order = Subject("shell", args, "/project"), ["allow", "ask", "deny"]
    rulings = [
        judge(call, [Options(allow=tuple(allow)), extra]).action
        for extra in (Options(), Options(ask=(strict,)), Options(deny=(strict,)))
    ]
    assert rulings == sorted(rulings, key=order.index)
    if parse_rule(strict).allows(call):
        assert rulings[1:] == ["ask", "ask"] or rulings[1:] == ["ask", "deny"]
