import pytest

from mihari.guard.final_replies import flaw_of_answer, looks_like_tool_call

CALL = '{"name": "lookup", "arguments": {"id": "7"}}'


@pytest.mark.parametrize(
    "text",
    [
        f"<tool_call>\n{CALL}\n</tool_call>",
        f"<think>I should look.</think>\nLet me check.\n<tool_call>{CALL}",
        "<tool_call>\n<function=lookup>\n<parameter=id>7</parameter>",
        CALL,
        f"```json\n{CALL}\n```",
        f"I will look it up.\n{CALL}",
        f"[TOOL_CALLS][{CALL}]",
        '{"type": "function", "name": "lookup", "parameters": {"id": "7"',
        '<|python_tag|>lookup.call(id="7")',
        "```tool_code\nlookup(id='7')\n```",
    ],
)
def test_a_call_left_as_text_is_noticed(text):
    assert looks_like_tool_call(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Order 7 has shipped.",
        '{"name": "Alice", "age": 30}',
        "Qwen wraps each call in <tool_call> tags.",
        f"Qwen writes `<tool_call>{CALL}</tool_call>` for a call.",
        f"A call looks like this:\n```json\n{CALL}\n```\nYour server parses it.",
        '{"name": "lookup", "parameters": {"type": "object", "properties": {}}}',
        f"<think><tool_call>{CALL}</tool_call> would do, but I know.</think>It has shipped.",
    ],
)
def test_an_answer_is_left_alone(text):
    assert not looks_like_tool_call(text)


def test_a_closing_block_is_a_call_only_if_it_names_one_of_the_agents_tools():
    answer = f"I will look it up now.\n\n```json\n{CALL}\n```\n"
    assert "left as text" in str(flaw_of_answer(answer, ["lookup"]))
    assert flaw_of_answer(answer, ["refund"]) is None
    assert flaw_of_answer(f"{answer}Your server parses it.", ["lookup"]) is None


@pytest.mark.parametrize("answer", ["<think>Order 7…</think>\n", "<think>Order 7 must be"])
def test_thoughts_alone_are_an_empty_reply(answer):
    assert "was empty" in str(flaw_of_answer(answer, []))
    assert flaw_of_answer("<think>Order 7…</think>It has shipped.", []) is None
