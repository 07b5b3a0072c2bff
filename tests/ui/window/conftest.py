import pytest

from mihari.ui.dialogs import input_guard
from tests.support.person import Person


@pytest.fixture
def person(qtbot, until, mihari, monkeypatch):
    """Someone at the real window. Dialogs take their answer without the usual pause."""
    monkeypatch.setattr(input_guard, "DELAY_MS", 1)
    person = Person(qtbot, until)
    yield person
    person.leave_at_once()
