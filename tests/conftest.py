import contextlib
import os
from pathlib import Path

import hypothesis
import psutil
import pytest

from tests.support.bench import Bench

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

NOWHERE = "http://127.0.0.1:9"
PROVIDER_VARIABLES = ("AWS_", "OPENAI_", "ANTHROPIC_", "OLLAMA_", "LANGSMITH_", "LANGCHAIN_")


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """A home of the test's own, dummy keys, and no way out but loopback."""
    root = tmp_path_factory.mktemp("user")
    for name in list(os.environ):
        if name.startswith(PROVIDER_VARIABLES) or name == "MAX_ITERATIONS":
            monkeypatch.delenv(name)
    for name in ("logs", "tmp"):
        (root / name).mkdir()
    for name, value in {
        "MIHARI_HOME": root / "home",
        "MIHARI_DEMO_PACE": 0,
        "TEST_LOGS": root / "logs",
        "TMPDIR": root / "tmp",
        "PYTHONPATH": Path(__file__).parent / "support" / "agent_path",
        "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": NOWHERE,
        "AWS_CONFIG_FILE": root / "aws-config",
        "AWS_SHARED_CREDENTIALS_FILE": root / "aws-credentials",
        "OPENAI_BASE_URL": NOWHERE,
        "ANTHROPIC_BASE_URL": NOWHERE,
        "OLLAMA_HOST": NOWHERE,
    }.items():
        monkeypatch.setenv(name, str(value))
    return root


@pytest.fixture
def mihari(isolated, tmp_path):
    bench = Bench(tmp_path, isolated / "logs")
    yield bench
    for process in bench.processes():
        with contextlib.suppress(psutil.Error):
            process.kill()
