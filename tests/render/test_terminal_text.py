import pytest
from hypothesis import given
from hypothesis import strategies as st

from mihari.render.terminal_text import TerminalText

PIECES = [
    "a",
    "語",
    " ",
    "\r",
    "\n",
    "\b",
    "\x1b",
    "[",
    "2",
    ";",
    "A",
    "D",
    "K",
    "J",
    "H",
    "m",
    "]",
    "\a",
]


def text_of(*pieces):
    screen = TerminalText()
    for piece in pieces:
        screen.feed(piece)
    return screen.take(whole=True)


@pytest.mark.parametrize(
    ("output", "text"),
    [
        ("\x1b[1;31mred\x1b[0m\r\n", "red\n"),
        (" 10%\r 50%\r100%\r\n", "100%\n"),
        ("one\r\nspin\r\x1b[2K\x1b[1A\x1b[2Kdone\r\n", "done\n"),
        ("You: helo\b \blo\r\n", "You: hello\n"),
        ("You: hi\x1b[7D\x1b[JYou: hi there\r\r\n", "You: hi there\n"),
        ("\x1b]8;;http://a\x1b\\link\x1b]8;;\x1b\\\x1b(B", "link\n"),
    ],
)
def test_what_is_left_on_the_screen(output, text):
    assert text_of(output) == text


@given(st.lists(st.sampled_from(PIECES), max_size=40))
def test_it_gives_plain_text_however_the_output_is_cut(pieces):
    text = text_of(*pieces)
    assert text == text_of("".join(pieces))
    assert text.replace("\n", "").isprintable()
