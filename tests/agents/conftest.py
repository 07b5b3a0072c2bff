from pathlib import Path

import keyring
import pytest

from tests.agents.folder_keyring import Keyring
from tests.support.mock_providers import MODELS


@pytest.fixture
def folder_keyring(tmp_path_factory, monkeypatch):
    """In this process and in its children."""
    monkeypatch.setenv("TEST_KEYRING", str(tmp_path_factory.mktemp("keyring")))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "folder_keyring.Keyring")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent))
    monkeypatch.setattr(keyring.core, "_keyring_backend", Keyring())


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def define(project):
    """Write a definition, for a provider's usual model if one is named, and give its path."""

    def write(text="", provider=None):
        model = f'provider = "{provider}"\nmodel = "{MODELS.get(provider, "m")}"\n'
        (project / "agent.toml").write_text(model + text if provider else text, encoding="utf-8")
        return str(project / "agent.toml")

    return write
