"""Requests of every API read alike, and the timeline marks what changed in them."""

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import Raw

from mihari.render import model_call
from mihari.render.context_change import differences_of, summary_of
from mihari.session import fold, journal
from mihari.session.context_changes import ContextChange, difference
from mihari.session.messages import read_message, read_tools
from mihari.session.state import Session
from tests.support.journals import Conversation, store


def raw(value):
    return Raw(msgspec.json.encode(value))


def said(*texts):
    return [{"role": "user", "content": text} for text in texts]


def changes_in(*bodies, **last):
    talk = Conversation()
    records = [record for body in bodies[:-1] for record in talk.call(body)]
    session = journal.load(store("s", *records, *talk.call(bodies[-1], **last)))
    return [row for row in session.rows if isinstance(row, ContextChange)]


def cached(text):
    return {"role": "user", "content": [{"type": "text", "text": text, "cache_control": {}}]}


@pytest.mark.parametrize(
    ("before", "after", "summary"),
    [
        ({"messages": said("a")}, {"messages": said("a", "b")}, None),
        ({"messages": [cached("a")]}, {"messages": [*said("a"), cached("b")]}, None),
        ({"messages": said("a")}, {"messages": said("another question")}, None),
        ({"messages": said(*"abcd")}, {"messages": said(*"adef")}, "Messages dropped: 2"),
        (
            {"messages": said(*"abcd")},
            {"messages": said("summary", *"de")},
            "Messages summarized or rewritten: 3 → 1",
        ),
        ({"system": "x", "messages": []}, {"system": "y", "messages": []}, "System prompt changed"),
        (
            {"messages": [{"role": "system", "content": "x"}, *said("a")]},
            {"messages": [{"role": "system", "content": "y"}, *said("a", "b")]},
            "System prompt changed",
        ),
        (
            {"messages": [], "tools": [{"name": "a"}, {"name": "b"}]},
            {"messages": [], "tools": [{"name": "b", "description": "new"}, {"name": "c"}]},
            "Tools changed: +c −a b",
        ),
    ],
)
def test_what_is_marked(before, after, summary):
    assert list(map(summary_of, changes_in(before, after))) == [summary] * bool(summary)


def test_a_change_has_its_diff():
    first, second = ({"system": f"Be brief.\nTax: {n}%", "messages": []} for n in (10, 8))
    [change] = changes_in(first, second, model="other")
    assert differences_of(change)[0].text.endswith(" Be brief.\n-Tax: 10%\n+Tax: 8%")
    assert change.model == ("gpt", "other")


def test_a_last_call_without_tools_is_no_change():
    assert not changes_in({"messages": [], "tools": [{"name": "a"}]}, {"messages": []}, last=True)


ARGS = '{"id":1}'
FUNCTION = {"id": "c", "function": {"name": "look", "arguments": ARGS}}
EXCHANGES = {
    "chat": [
        {"role": "assistant", "content": None, "tool_calls": [FUNCTION]},
        {"role": "tool", "tool_call_id": "c", "content": "found"},
    ],
    "responses": [
        {"type": "function_call", "call_id": "c", "name": "look", "arguments": ARGS},
        {"type": "function_call_output", "call_id": "c", "output": "found"},
    ],
    "anthropic": [
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "c", "name": "look", "input": {"id": 1}}],
        },
        {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": "c", "content": "found"}],
        },
    ],
    "converse": [
        {
            "role": "assistant",
            "content": [{"toolUse": {"toolUseId": "c", "name": "look", "input": {"id": 1}}}],
        },
        {
            "role": "user",
            "content": [{"toolResult": {"toolUseId": "c", "content": [{"text": "found"}]}}],
        },
    ],
    "gemini": [
        {"role": "model", "parts": [{"functionCall": {"name": "look", "args": {"id": 1}}}]},
        {"role": "user", "parts": [{"functionResponse": {"name": "look", "response": "found"}}]},
    ],
}


@pytest.mark.parametrize("api", EXCHANGES)
def test_a_call_and_its_result_read_alike_in_every_api(api):
    body = {"system": "Be brief." * 10, "messages": EXCHANGES[api], "temperature": 0}
    log = journal.load(store("s", *Conversation().call(body, tokens=1000))).model_log
    sent = model_call.read_sent(log, log.calls[0])
    assert [
        (each.role, each.blocks[0].kind, each.blocks[0].text) for each in sent.conversation
    ] == [
        ("assistant", "call", ARGS),
        ("tool", "result", "found"),
    ]
    assert ([each.name for each in sent.largest_results], sent.parameters) == (
        ["look"],
        {"temperature": 0},
    )
    assert sum(each.tokens for each in sent.shares) == pytest.approx(1000, abs=2)


KEYS = st.sampled_from(
    [
        "role",
        "content",
        "parts",
        "type",
        "text",
        "toolUse",
        "toolResult",
        "functionCall",
        "function",
        "tool_calls",
        "name",
        "tools",
        "functionDeclarations",
        "toolSpec",
        "functionResponse",
        "tool_use",
        "tool_result",
        "tool",
        "reasoning",
    ]
)
JSON = st.recursive(
    st.none() | st.integers(0, 3) | KEYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)


@given(JSON)
def test_any_json_can_be_read(value):
    assert isinstance(read_message(raw(value)).text, str)
    assert all(isinstance(name, str) for name in read_tools(raw(value)))


@given(st.lists(st.lists(st.sampled_from("abcde"), max_size=8), min_size=1, max_size=5))
def test_each_request_is_rebuilt_as_it_was_sent(histories):
    talk, session = Conversation(), Session("s", rows=[])
    bodies = [{"messages": said(*texts), "n": len(texts)} for texts in histories]
    for record in (record for body in bodies for record in talk.call(body)):
        fold.apply(session, record)
    log = session.model_log
    rebuilt = [msgspec.json.decode(msgspec.json.encode(log.request_of(c).body)) for c in log.calls]
    assert rebuilt == bodies


@given(*[st.lists(st.sampled_from("abcd"), max_size=8)] * 2)
def test_what_is_neither_dropped_nor_new_is_in_both(old, new):
    gone, fresh = difference(*([raw(each) for each in said(*texts)] for texts in (old, new)))
    kept = [text for at, text in enumerate(old) if at not in gone]
    assert sorted(kept) == sorted(text for at, text in enumerate(new) if at not in fresh)
    assert not {old[at] for at in gone} & {new[at] for at in fresh}
