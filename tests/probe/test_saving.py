from hypothesis import given
from hypothesis import strategies as st

from mihari.probe.kit.saving import kept_spans
from mihari.probe.strands.messages import closing, mended, text_result
from tests.support.agent_path.traces import check_history

numbers = st.lists(st.integers(0, 5), max_size=12)


@given(numbers, numbers)
def test_kept_spans_make_up_the_beginning_of_the_new_history(old, new):
    kept = [message for start, end in kept_spans(old, new) for message in old[start:end]]
    assert kept == new[: len(kept)]


def test_a_sliding_window_saves_nothing_twice():
    assert kept_spans([0, 1, 2, 3, 4], [0, 3, 4, 5]) == [(0, 1), (3, 5)]


@given(st.lists(st.integers(1, 3), max_size=4), st.data())
def test_a_history_cut_anywhere_can_take_a_new_prompt(replies, data):
    prompt = {"role": "user", "content": [{"text": "go"}]}
    messages = [prompt]
    for size in replies:
        keys = [str(n) for n in range(size)]
        messages.append(
            {"role": "assistant", "content": [{"toolUse": {"toolUseId": k}} for k in keys]}
        )
        messages.append(
            {"role": "user", "content": [{"toolResult": text_result(k, "")} for k in keys]}
        )
    messages = messages[: data.draw(st.integers(0, len(messages)))]
    assert mended(messages) == messages
    if len(messages) > 1 and data.draw(st.booleans()):
        del messages[data.draw(st.integers(1, len(messages) - 1))]
    whole = mended(messages)
    check_history([*whole, *closing(whole, lambda key: text_result(key, "")), prompt])
