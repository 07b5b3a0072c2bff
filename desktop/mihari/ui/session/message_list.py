"""Messages to or from a model, a few at a time and each cut short until it is unfolded."""

from collections.abc import Callable, Mapping, Sequence

from mihari.render import display
from mihari.session.messages import Block, Message
from mihari.ui.session.detail_writer import DetailWriter
from mihari.ui.widgets import theme
from mihari.words import tr

_AT_A_TIME = 8
_PREVIEW_CHARACTERS, _PREVIEW_LINES = 400, 6


def write_messages(
    writer: DetailWriter,
    key: str,
    places: Sequence[int],
    message_at: Callable[[int], Message],
    tool_names: Mapping[str, str] | None = None,
) -> None:
    """The messages at these places, starting on the last page."""
    pages = -(-len(places) // _AT_A_TIME)
    page = writer.pager(key, pages, first=pages - 1)
    end = len(places) - (pages - 1 - page) * _AT_A_TIME
    for at in places[max(end - _AT_A_TIME, 0) : end]:
        message = message_at(at)
        blocks = message.blocks or (Block("text", ""),)
        for index, block in enumerate(blocks[:_AT_A_TIME]):
            write_block(
                writer,
                f"{key} {at}.{index}",
                _label(at, message, block, tool_names or {}),
                block.text,
            )
        if rest := blocks[_AT_A_TIME:]:
            label = tr("… {count} more", count=len(rest))
            write_block(writer, f"{key} {at}", label, Message("", rest).text)


def _label(at: int, message: Message, block: Block, tool_names: Mapping[str, str]) -> str:
    tool = display.one_line(block.tool or tool_names.get(block.call_id, ""), 60)
    what = {
        "call": tr("calls {tool}", tool=tool),
        "result": tr("result of {tool}", tool=tool) if tool else "",
        "reasoning": tr("Reasoning"),
    }.get(block.kind)
    return " · ".join(filter(None, [f"{at + 1}. {display.one_line(message.role, 30)}", what]))


def write_block(writer: DetailWriter, key: str, label: str, text: str) -> None:
    preview = "\n".join(text[:_PREVIEW_CHARACTERS].split("\n")[:_PREVIEW_LINES])
    writer.new_line(6)
    writer.write(label, "muted", theme.font(0.88))
    show_all = tr("Show all {count} characters", count=f"{len(text):,}")
    is_cut = len(preview) < len(text.rstrip()) and not writer.is_unfolded(key, show_all)
    writer.code(preview + " …" if is_cut else text, key)
