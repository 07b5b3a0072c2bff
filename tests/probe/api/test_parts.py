"""Properties of the parsers, and the prices of models at their addresses."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mihari.probe.api.framing import AwsEvents, Lines, ServerSentEvents
from mihari.probe.kit.requests import spans_in
from mihari.session.records import Usage
from mihari.supervisor.prices import Model, cost_of

EVENTS = st.lists(
    st.dictionaries(st.just("delta"), st.fixed_dictionaries({"text": st.text()}), min_size=1)
)


@pytest.mark.parametrize("kind", [AwsEvents, Lines, ServerSentEvents])
@given(EVENTS, st.integers(1, 50))
def test_a_stream_gives_its_events_and_its_bytes_however_it_is_cut(kind, events, size):
    data, framing = b"".join(map(kind().encode, events)), kind()
    pieces = [data[at : at + size] for at in range(0, len(data), size)]
    frames = [frame for piece in [*pieces, b""] for frame in framing.feed(piece)]
    assert [each.event for each in frames] == events
    assert b"".join(each.raw for each in frames) == data


@given(st.lists(st.integers(0, 9)), st.lists(st.integers(0, 9)))
def test_spans_rebuild_the_messages(old, new):
    spans, added = spans_in(old, new)
    assert [each for start, end in spans for each in (old + added)[start:end]] == new


@pytest.mark.parametrize(
    ("name", "address", "is_priced"),
    [
        ("deepseek/deepseek-chat", "https://openrouter.ai/api/v1/chat/completions", True),
        ("deepseek-chat", "https://api.deepseek.com/chat/completions", True),
        ("bedrock/us.anthropic.claude-sonnet-4-6", "http://localhost:4000/chat/completions", True),
        ("openrouter/qwen/qwen3-8b", "", True),
        ("gpt-4o", "http://localhost:4000/chat/completions", True),
        ("deepseek-chat", "http://127.0.0.1:8080/v1/chat/completions", False),
        ("openai/gpt-oss-20b", "http://192.168.1.5:1234/v1/chat/completions", False),
        ("ollama/mistral-small", "", False),
    ],
)
def test_a_price_follows_the_address(name, address, is_priced):
    cost = cost_of(Usage(1000, 100), Model(name, "openai", address), None)
    assert bool(cost) == is_priced
