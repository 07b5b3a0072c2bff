from tests.agents.conftest import folder_keyring, project

__all__ = ["folder_keyring", "project"]
