"""No text is clipped in either language, in a wider font or at 150%."""

import pytest
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QApplication

from mihari.session import records as r
from mihari.session.question import Input, LimitQuestion
from mihari.ui.shell import language
from mihari.ui.widgets import theme
from mihari.words import say
from tests.support import journals
from tests.support.proofreading import clipped_in, finish_layout


@pytest.fixture
def looks(themed_app):
    font = QApplication.font()

    def apply(code, zoom, stretch):
        language.apply(themed_app, code)
        wider = QApplication.font()
        wider.setLetterSpacing(QFont.SpacingType.PercentageSpacing, stretch)
        QApplication.setFont(wider)
        theme.set_zoom(zoom)

    yield apply
    theme.set_zoom(1)
    language.apply(themed_app, "en")
    QApplication.setFont(font)
    theme.choose("light")


def halted():
    why = say("{tool} failed the same way {count} times.", tool="lookup", count=5)
    loop = journals.call("lookup", {"id": 1}, id="c"), r.Halted("t1", "loop", why, "lookup", "c")
    seen = r.Loaded("strands")
    journals.store("halted", seen, *loop[0], loop[1], r.RunEnded("halted", "loop", why=why))


@pytest.mark.parametrize("code", ["en", "ja"])
@pytest.mark.parametrize(("zoom", "stretch"), [(1, 100), (1, 120), (1.5, 100)])
async def test_nothing_is_clipped(person, until, looks, code, zoom, stretch):
    halted()
    await person.open_window()
    looks(code, zoom, stretch)
    person.window.close_now()
    await person.open_window()  # Its texts are made once, in the language of that moment.
    window, clipped = person.window, []

    def read(screen):
        finish_layout(screen)
        clipped.extend(clipped_in(screen))

    window.resize(1280, 690)
    read(window)
    if zoom == 1 and stretch == 100:
        assert person.page.timeline.height() >= 720 / 2
    window.show_session(None)
    read(window)
    for open_dialog in (window.new_session, window.new_agent, window.new_batch):
        open_dialog()
        read(dialog := await person.dialog())
        dialog.reject()
    text = say("The cost budget of {budget} is spent.", budget="$5.00")
    for number, question in enumerate(
        [
            journals.approval(tool="shell", command="ls"),
            LimitQuestion("q", text, budget="cost", raised_to="$10.00"),
            Input("q", text, free_text=True, is_secret=True),
        ]
    ):
        journals.parked(f"asks{number}", question)
        read(dialog := await person.dialog())
        dialog.reject()
    assert clipped == []


async def test_zoom_and_the_hidden_list(person, looks):
    halted()
    await person.open_window()
    timeline, sidebar = person.page.timeline, person.window.sidebar
    before = timeline.rowHeight(1), sidebar.view.rowHeight(1)
    for keys in ("Ctrl+=", "Ctrl+=", "Ctrl+Shift+L"):
        await person.press(keys)
    assert timeline.rowHeight(1) > before[0] and sidebar.view.rowHeight(1) > before[1]
    assert not sidebar.isVisible()
    for keys in ("Ctrl+0", "Ctrl+1"):
        await person.press(keys)
    assert (timeline.rowHeight(1), sidebar.view.rowHeight(1)) == before and sidebar.isVisible()
