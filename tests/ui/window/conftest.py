import pytest

from mihari.ui.questions import arming
from tests.ui.window.person import Person


@pytest.fixture
def person(qtbot, until, mihari, monkeypatch):
    """Someone at the real window. Dialogs take their answer without the usual pause."""
    monkeypatch.setattr(arming, "PAUSE_MS", 1)
    person = Person(qtbot, until)
    yield person
    person.leave_at_once()
