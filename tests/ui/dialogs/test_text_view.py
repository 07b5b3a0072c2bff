import pytest
from hypothesis import given
from hypothesis import strategies as st

from mihari.ui.widgets.text_view import TextBlock, page_ends


@pytest.mark.parametrize(
    "text", ["", "a", "\n" * 900, "a\n" * 300, "b" * 16_000, "c" * 90 + "\n" * 9000]
)
def test_pages_leave_nothing_out(text):
    ends = page_ends(text)
    pages = [text[start:end] for start, end in zip([0, *ends], ends, strict=False)]
    assert "".join(pages) == text
    assert all(len(page) <= 8000 and page.count("\n") <= 300 for page in pages)


PIECES = ["rm", "if", "<<E", "E", "$(", "${", "$((", "<U+202E>", "😀", *" \n\t\\'\"`)}#;|&>=+-"]


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from(["command", "diff"]))
def test_colouring_changes_no_character(text, syntax):
    block = TextBlock(text, syntax=syntax)
    assert block.toPlainText() == text
