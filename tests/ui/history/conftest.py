from tests.ui.window.conftest import person

__all__ = ["person"]
