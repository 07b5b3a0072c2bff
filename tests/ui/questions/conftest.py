import pytest

from tests.support.dialogs import person_at_window


@pytest.fixture
def person(isolated, until):
    with person_at_window(until) as person:
        yield person
