import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mihari.guard.loops import StreamWatch

PARAGRAPH = " ".join(f"Then I will check part {n} of the order." for n in range(20))
ENDLESS = {
    "sentence": "Let me check that again. " * 100,
    "Japanese": "もう一度確認します。" * 200,
    "word": "the " * 500,
    "paragraph": PARAGRAPH * 8,
    "after code": "```\nx = 1\n```\n" + "I am sorry about that.\n" * 100,
    "blank lines without end": "\n" * 25_000,
}
FINITE = {
    "table": "| name | state |\n|---|---|\n" + "| unknown | missing |\n" * 200,
    "code": "```python\n" + "print('hello world')\n" * 200 + "```",
    "rule": "-" * 3000,
    "zeros": "0, " * 1000,
    "list": "".join(f"{n}. This order was checked and it is fine.\n" for n in range(1000)),
    "refrain": "".join(f"Verse {n} goes here\n" + "Row the boat ashore\n" * 4 for n in range(60)),
}


def is_cut(text, size):
    watch = StreamWatch()
    return any(watch.feed(text[start : start + size]) for start in range(0, len(text), size))


@pytest.mark.parametrize("size", [1, 7, 100_000])
@pytest.mark.parametrize("text", ENDLESS.values(), ids=ENDLESS)
def test_endless_text_is_cut(text, size):
    assert is_cut(text, size)


@pytest.mark.parametrize("size", [1, 7, 100_000])
@pytest.mark.parametrize("text", FINITE.values(), ids=FINITE)
def test_text_that_repeats_for_a_reason_is_not(text, size):
    assert not is_cut(text, size)


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.text(max_size=50), st.text(min_size=1, max_size=80), st.integers(5, 500))
def test_anything_repeated_for_long_enough_is_cut(opening, unit, size):
    assert is_cut(opening + unit * (22_000 // len(unit)), size)
