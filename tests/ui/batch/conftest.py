from tests.ui.window.conftest import person  # noqa: F401
