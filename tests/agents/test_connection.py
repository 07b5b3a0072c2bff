import pytest

from mihari.agents.definition import Definition
from mihari.agents.model_check import ConnectionTest
from mihari.agents.providers import installed_models
from mihari.words import MihariError
from tests.support.mock_providers import KEY, Failure, call, dead_address


@pytest.mark.parametrize(
    ("provider", "reply", "level", "expected"),
    [
        ("bedrock", call("ping", word="hello"), "ok", "can call tools"),
        ("bedrock", Failure(403, "Expired."), "error", "AWS credentials"),
        ("anthropic", Failure(401, f"{KEY} is wrong."), "error", "ANTHROPIC_API_KEY was refused"),
        ("ollama", Failure(404, "model not found"), "error", "ollama pull m"),
        ("ollama", '<tool_call>{"name": "ping"}</tool_call>', "warning", "tool call as text"),
    ],
)
def test_the_finding_is_in_plain_words(mock, project, provider, reply, level, expected):
    mock.play([reply])
    finding = ConnectionTest(Definition(provider=provider, model="m"), project / "a.toml").run()
    assert (finding.level, mock.refusals) == (level, [])
    assert expected in str(finding.words) and KEY not in finding.detail


def test_a_server_that_is_down_is_told_apart(project):
    definition = Definition(provider="ollama", model="m", address=dead_address())
    assert "does not answer" in str(ConnectionTest(definition, project / "a.toml").run().words)
    with pytest.raises(MihariError, match="does not answer"):
        installed_models(definition.address)
