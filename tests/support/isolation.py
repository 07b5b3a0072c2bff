"""A home of a test's own, dummy keys, and no way out but loopback."""

import os
from pathlib import Path

NOWHERE = "http://127.0.0.1:9"
_DROPPED = (
    "AWS_",
    "OPENAI_",
    "ANTHROPIC_",
    "OLLAMA_",
    "GEMINI_",
    "GOOGLE_",
    "LANGSMITH_",
    "LANGCHAIN_",
    "MAX_ITERATIONS",
    "VIRTUAL_ENV",
    "CONDA_",
    "UV_",
)


def isolated_environment(root):
    for name in ("logs", "tmp"):
        (root / name).mkdir()
    own = {
        "MIHARI_HOME": root / "home",
        "MIHARI_DEMO_PACE": 0,
        "TEST_LOGS": root / "logs",
        "XDG_DATA_HOME": root / "data",
        "DBUS_SESSION_BUS_ADDRESS": f"unix:path={root / 'no-bus'}",
        "TMPDIR": root / "tmp",
        "PYTHONPATH": os.pathsep.join(
            map(str, (Path(__file__).parent / "agent_path", Path(__file__).parent))
        ),
        "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
        "LANGUAGE": "en",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_REGION": "us-east-1",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": NOWHERE,
        "AWS_CONFIG_FILE": root / "aws-config",
        "AWS_SHARED_CREDENTIALS_FILE": root / "aws-credentials",
        "OPENAI_BASE_URL": NOWHERE,
        "ANTHROPIC_BASE_URL": NOWHERE,
        "OLLAMA_HOST": NOWHERE,
        "GOOGLE_GEMINI_BASE_URL": NOWHERE,
        "OPENAI_AGENTS_DISABLE_TRACING": 1,
    }
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_DROPPED)}
    return kept | {name: str(value) for name, value in own.items()}
