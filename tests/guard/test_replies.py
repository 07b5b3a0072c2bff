import pytest

from mihari.guard import replies
from mihari.guard.edits import check_edit
from mihari.session.options import Options, Responses
from mihari.session.question import Approval, Input, Interrupt, LimitQuestion, Reply
from mihari.words import MihariError, say

KINDS = {"approval": Approval, "interrupt": Interrupt, "input": Input, "limit": LimitQuestion}


def interpreted(kind, reply, options=None, **details):
    answered = replies.interpret(KINDS[kind]("q", say("?"), **details), reply, options or Options())
    return answered.verdict, answered.value, answered.trust


@pytest.mark.parametrize(
    ("prompt", "choices"),
    [
        ("Go on? (t/y/N): ", ("t", "y", "n")),
        ("Proceed [y/*]", ("y", "n")),
        ("続けますか（ｙ／Ｎ／ｑ）", ("y", "n", "q")),
        ("Delete (a/b)? [yes / no]", ("yes", "no")),
        ("Date (yyyy/mm/dd)?", ()),
        ("Name?", ()),
    ],
)
def test_hints(prompt, choices):
    assert replies.hinted_choices(prompt) == choices


def test_an_input_gets_its_own_words():
    hint = {"choices": ("yes", "no"), "name": "ask"}
    assert interpreted("input", Reply("allow"), **hint) == ("allow", "yes", "")
    assert interpreted("input", Reply("allow", trust=True), **hint) == ("allow", "yes", "mihari")
    assert interpreted("input", Reply("text", "true"), **hint) == ("text", "true", "")
    assert interpreted("input", Reply("text", "t"), **hint) == ("allow", "yes", "mihari")
    hint["choices"] = ("t", "y", "n")
    assert interpreted("input", Reply("allow", trust=True), **hint) == ("allow", "t", "agent")


def test_a_definition_says_what_approve_and_deny_send():
    options = Options(interrupts={"review": Responses({"ok": True}, "reject")})
    assert interpreted("interrupt", Reply("allow"), options, name="review")[1] == {"ok": True}
    assert interpreted("interrupt", Reply("deny"), options, name="review")[1] == "reject"
    assert interpreted("interrupt", Reply("deny"), options, name="other")[1] == "n"


def test_a_slip_never_approves():
    assert interpreted("approval", Reply("text", "alow"))[0] == "deny"
    assert interpreted("interrupt", Reply("text", "1"), name="x")[0] == "text"
    with pytest.raises(MihariError):
        interpreted("limit", Reply("text", "maybe"))


def test_an_edit_with_a_misspelt_name_is_refused():
    schema = {"type": "object", "properties": {"dry_run": {"type": "boolean"}}}
    with pytest.raises(MihariError, match="dryrun"):
        check_edit({"dryrun": True}, schema)
