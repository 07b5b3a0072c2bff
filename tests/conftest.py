import os

import hypothesis
import pytest

from tests.support.bench import Bench
from tests.support.isolation import isolated_environment
from tests.support.mock_providers import MockProviders
from tests.support.systems import WINDOWS

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if WINDOWS:  # There, the offscreen platform finds no fonts by itself.
    os.environ.setdefault("QT_QPA_FONTDIR", os.path.expandvars(r"%WINDIR%\Fonts"))


def pytest_addoption(parser):
    parser.addoption("--agent-venv", help="run the agents of tests/probe in this environment")


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    root = tmp_path_factory.mktemp("user")
    environment = isolated_environment(root)
    for name in os.environ.keys() - environment.keys():
        monkeypatch.delenv(name)
    for name in environment:
        if os.environ.get(name) != environment[name]:
            monkeypatch.setenv(name, environment[name])
    return root


@pytest.fixture
def mihari(isolated, tmp_path):
    bench = Bench(tmp_path, isolated / "logs")
    yield bench
    bench.kill_all()


@pytest.fixture
def mock(monkeypatch):
    """Every provider's default address leads to it."""
    with MockProviders() as mock:
        for name, value in mock.environment().items():
            monkeypatch.setenv(name, value)
        yield mock
