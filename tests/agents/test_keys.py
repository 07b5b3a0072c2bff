import keyring.backends.fail
import msgspec
import pytest

from mihari.agents import keys
from mihari.agents.launch import plan_launch
from mihari.agents.resolve import resolve
from mihari.words import MihariError


def test_a_key_comes_from_the_environment_then_dotenv_then_the_keyring(
    define, project, folder_keyring, monkeypatch
):
    agent = resolve(define(provider="openai")).agent

    def key():
        launch = plan_launch(agent)
        assert "from-" not in repr(launch.plan.tool_environment) + repr(agent) + repr(launch)
        return launch.environment["OPENAI_API_KEY"]

    monkeypatch.setenv("OPENAI_API_KEY", "")
    with pytest.raises(MihariError, match=r"OPENAI_API_KEY is not set.*project.\.env"):
        key()
    keys.store_key("OPENAI_API_KEY", "from-keyring\r\n")
    assert key() == "from-keyring"
    (project / ".env").write_bytes(b'\xef\xbb\xbfexport OPENAI_API_KEY="from-dotenv"\r\n# x\r\n')
    assert key() == "from-dotenv"
    monkeypatch.setenv("OPENAI_API_KEY", "from-shell")
    assert key() == "from-shell"


@pytest.mark.parametrize("spec", ["job.py", "job.py:agent"])
def test_code_gets_its_dotenv_and_the_stored_keys(project, folder_keyring, spec):
    (project / "job.py").write_text("agent = None")
    (project / ".env").write_text("ORDERS_URL=here")
    keys.store_key("ORDERS_TOKEN", "kept")
    environment = plan_launch(resolve(str(project / spec)).agent).environment
    assert (environment["ORDERS_URL"], environment["ORDERS_TOKEN"]) == ("here", "kept")


def test_dotenv_may_be_a_virtual_environment_but_not_utf16(define, project):
    (project / ".env").mkdir()
    assert plan_launch(resolve(define(provider="ollama")).agent).plan
    (project / ".env").rmdir()
    (project / ".env").write_text("A=b", encoding="utf-16")
    with pytest.raises(MihariError, match="Save it again as UTF-8"):
        resolve(define(provider="ollama"))


def test_a_missing_keyring_is_explained_and_does_not_stop_code(project, folder_keyring):
    keys.store_key("ORDERS_TOKEN", "kept")
    keyring.set_keyring(keyring.backends.fail.Keyring())
    with pytest.raises(MihariError, match=r"keyring is missing or locked.*\.env"):
        keys.store_key("OTHER_TOKEN", "x")
    assert keys.stored_names() == ("ORDERS_TOKEN",)
    (project / "job.py").touch()
    assert "ORDERS_TOKEN" not in plan_launch(resolve(str(project / "job.py")).agent).environment


def test_a_session_keeps_the_aws_settings_it_began_with(define, project, monkeypatch):
    for name in ("AWS_PROFILE", "AWS_DEFAULT_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION"):
        monkeypatch.delenv(name, raising=False)
    (project / ".env").write_text("AWS_PROFILE=test\nAWS_SECRET_ACCESS_KEY=hidden")
    agent = resolve(define('region = "eu-west-1"', "bedrock")).agent
    assert b"hidden" not in msgspec.json.encode(agent)

    (project / ".env").write_text("AWS_PROFILE=production\nAWS_DEFAULT_PROFILE=production")
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    define('region = "us-west-2"\nprofile = "production"', "bedrock")
    launch = plan_launch(agent)
    assert launch.environment["AWS_PROFILE"] == launch.plan.model.profile == "test"
    assert launch.environment["AWS_REGION"] == "eu-west-1"
    assert "AWS_DEFAULT_PROFILE" not in launch.environment
