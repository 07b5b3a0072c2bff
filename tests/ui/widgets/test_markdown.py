"""Markdown: what is drawn of it, and how a long text is parted."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtGui import QImage

from mihari.session.state import Speech
from mihari.ui.session.row_summary import is_truncated, summarize_row
from mihari.ui.widgets import markdown
from mihari.ui.widgets.markdown import MarkdownParts

TABLE = "|name|count|\n|-|-|\n" + "|cell|1|\n" * 500


def test_markdown_loads_nothing_and_hides_nothing(tmp_path):
    QImage(30, 20, QImage.Format.Format_RGB32).save(str(tmp_path / "a.png"))
    text = (
        f"**List<String>** ![x]({tmp_path}/a.png) <img src='a.png'> [bank](http://b.test) a\u202eb"
    )
    assert markdown.render(text).toPlainText() == (
        "List<String> [image not loaded] <img src='a.png'> bank (http://b.test) a<U+202E>b"
    )


@pytest.mark.parametrize(("rows", "tables"), [(20, 1), (2000, 0)])
def test_only_a_table_of_a_modest_size_is_drawn_as_one(rows, tables):
    document = markdown.render("|a|b|\n|-|-|\n" + "|1|cell|\n" * rows)
    assert len(document.rootFrame().childFrames()) == tables
    assert document.toPlainText().count("cell") == rows


@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["word ", "語", "**a** ", "- b\n", "\n", "|"]), st.integers(0, 3000)
        )
    )
)
def test_parts_lose_nothing_and_none_is_heavy(runs):
    text = "".join(piece * times for piece, times in runs)
    parts = list(MarkdownParts(text))
    assert "".join(parts) == text
    for part in parts:
        assert len(part) <= 20_200
        assert max(part.count("\n"), part.count("|")) <= 800


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_block_of_code_stays_code_from_part_to_part(newline):
    text = "````md\n```\n" + "**stars** stay\n" * 1000 + "````\n" + "**bold** words\n\n" * 1000
    shown = "".join(
        markdown.render(part).toPlainText() for part in MarkdownParts(text.replace("\n", newline))
    )
    assert (shown.count("**stars** stay"), shown.count("bold words")) == (1000, 1000)


def test_each_part_of_a_long_table_is_a_table_with_its_head():
    documents = [markdown.render(part) for part in MarkdownParts(TABLE)]
    assert len(documents) > 1
    assert all(
        each.rootFrame().childFrames() and "name" in each.toPlainText() for each in documents
    )
    assert sum(each.toPlainText().count("cell") for each in documents) == 500


@pytest.mark.parametrize("reply", [TABLE, "Start." + "\n" * 400 + "End."], ids=["table", "gap"])
def test_the_timeline_shows_that_a_reply_goes_on(reply):
    line = summarize_row(
        Speech(agent="", depth=0, iteration=1, reasoning=False, at=0, parts=[reply])
    )
    assert is_truncated(reply)
    assert markdown.render(line.body).toPlainText().endswith("the rest in the details.")


def test_tasks_and_a_table_after_code_are_drawn_as_written():
    text = "- [x] done\n- plain\n- [ ] next\n  ```\n  ls\n  ```\n\n|Region|b|\n|-|-|\n|1|2|\n"
    document = markdown.render(text)
    assert document.toPlainText().startswith("[x] done\nplain\n[ ] next\nls\n")
    [table] = document.rootFrame().childFrames()
    head = table.cellAt(0, 0).firstCursorPosition().block()
    [span] = head.textFormats()
    assert (head.text(), span.format.fontWeight()) == ("Region", 700)
