from tests.agents.conftest import folder_keyring, mock, project

__all__ = ["folder_keyring", "mock", "project"]
