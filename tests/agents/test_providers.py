"""Agents without code, through the command line, against mocks that refuse a malformed history."""

import json

import pytest

from mihari import places
from mihari.supervisor import control
from tests.support.bench import eventually
from tests.support.mock_providers import KEY, MODELS, Failure, call, dead_address, environment_for
from tests.support.systems import HOME, WINDOWS

COST_OF_A_CALL = {"bedrock": 0.0045, "anthropic": 0.0045, "openai": 0.0035}
PRINT_VARIABLES = "cmd /c set" if WINDOWS else "env"
each_provider = pytest.mark.parametrize("provider", MODELS)


def journals():
    files = [file for file in places.home().rglob("*") if file.is_file()]
    return "".join(file.read_text(encoding="utf-8", errors="replace") for file in files)


@each_provider
def test_a_session_through_answer_stop_and_last_call(mihari, mock, define, project, provider):
    (project / "note.txt").write_text("buy milk")
    read = call("read", path=str(project / "note.txt"))
    mock.key = None if provider == "ollama" else KEY
    text = 'system_prompt = "Be brief."\ntools = ["read", "shell"]\nallow = ["shell"]'
    mock.play([["Looking.", read], "Milk."])
    done = mihari("run", define(text, provider), "What do I need?", "--json").json
    assert (done["status"], done["answer"], done["tokens"]) == ("done", "Milk.", 2200), done
    if provider == "ollama":
        assert done["cost"] is None
    else:  # Bedrock's regional profiles cost a tenth more.
        assert done["cost"] == pytest.approx(2 * COST_OF_A_CALL[provider], rel=0.11)
    assert "buy milk" in mock.requests[-1].results[0]
    told = json.dumps(f"Be brief.\n\nYour working folder is {project}").strip('"')
    assert told in json.dumps(mock.requests[0].body)

    mock.play([[read, call("shell", command="echo x > began; sleep 300")]])
    running = mihari.start("resume", done["id"], "Wait for the shop to open.", "--json")
    eventually((project / "began").exists)
    mihari("stop", done["id"])
    assert mihari.finish(running).outcomes[-1] == ("shell", "unknown")
    assert mihari.processes() == []

    mock.play([call("shell", command=PRINT_VARIABLES), ["It is shut.", read]])
    last = mihari("resume", done["id"], "Never mind.", "--max-iterations", 1, "--json").json
    assert mock.refusals == []
    assert (last["reason"], last["answer"]) == ("iterations", "It is shut.")
    assert last["calls"][-1]["tool"] == "shell"  # The call in the last reply was dropped.
    assert "read" not in mock.requests[-1].tools and len(mock.requests) == 5
    assert f"{provider.upper()}_API_KEY" not in mock.requests[-1].results[-1]


@each_provider
def test_a_refused_key_and_a_dead_address_are_put_plainly(
    mihari, mock, define, monkeypatch, provider
):
    monkeypatch.setenv("TEAM", KEY)
    # A long message is cut short within a key. Ollama's has its status at the end.
    mock.play([Failure(401, f"{KEY} " * (1 if provider == "ollama" else 200))])
    refused = mihari("run", define('key_variable = "TEAM"', provider), "Hello")
    assert refused.code == 1 and "credentials are missing or were refused" in refused.err
    for name, value in environment_for(dead_address()).items():
        monkeypatch.setenv(name, value)
    dead = mihari("run", define(provider=provider), "Hello")
    assert dead.code == 1 and "could not be reached" in dead.err
    assert "Traceback" not in refused.err + dead.err
    assert KEY[:8] not in journals() + refused.out + refused.err


def test_an_anthropic_token_is_sent_and_kept_from_the_shell(mihari, mock, define, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", KEY)
    mock.play([call("shell", command=PRINT_VARIABLES), "Done."])
    done = mihari("run", define('tools = ["shell"]', "anthropic"), "Go", "--allow", "shell")
    assert (done.code, mock.requests[0].headers["authorization"]) == (0, f"Bearer {KEY}")
    assert "PATH=" in (printed := mock.requests[1].results[0]) and "AUTH_TOKEN" not in printed


def test_another_address_gets_none_of_the_users_keys(mihari, mock, define, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", KEY)
    mock.play(["Hello."])
    agent = define(f'address = "{mock.address}/v1"\nmax_reply_tokens = 50', "openai-compatible")
    assert mihari("run", agent, "Hello", "--json").json["answer"] == "Hello."
    [request] = mock.requests
    assert KEY not in json.dumps(request.headers) and request.body["max_tokens"] == 50


def test_only_reading_inside_the_folder_runs_unasked(mihari, mock, define, project, monkeypatch):
    outside = project.parent / "private.txt"
    for file in (outside, project / ".hidden", project / "note.txt"):
        file.write_text("contents")
    (project / "link.txt").symlink_to(outside)
    monkeypatch.setenv(HOME, str(project))
    unasked = [call("list_files", path=str(project))]
    unasked += [call(tool, path=path) for tool in ("read", "list_files") for path in (".", "~/a")]
    asked = [call("read", path=str(project / name)) for name in (".hidden", "link.txt")]
    asked += [call("list_files", path=str(project.parent))]
    asked += [call("write", path=str(project / "note.txt"), content="")]
    mock.play([unasked, asked])
    agent = define('tools = ["list_files", "read", "write"]', "ollama")
    running = mihari.start("run", agent, "Look around.", "--json")
    mihari.questions(len(asked))
    control.stop(mihari.latest)
    calls = mihari.finish(running).json["calls"]

    assert [each["outcome"] for each in calls] == ["ok", *["error"] * 4, *["cancelled"] * 4]
    assert calls[0]["result"] == ".hidden\nagent.toml\nlink.txt\nnote.txt"
    assert all("absolute" in each["result"] for each in calls[1:5])


def test_structured_output_is_held_to_the_budget(mihari, mock):
    script = mihari.agent("""
        from openai import omit
        from pydantic import BaseModel
        from strands.models.openai import OpenAIModel

        class Order(BaseModel):
            id: int

        effect(Agent(callback_handler=None).structured_output(Order, "Which?").id)
        agent = Agent(OpenAIModel(model_id="gpt-4o", params={"tools": omit}))
        while True:
            effect(agent.structured_output(Order, "word " * 800).id)
    """).removesuffix(":agent")
    mock.play([call("Order", id=1), *['{"id": 2}'] * 9])
    done = mihari("run", script, "--max-tokens", 3000, "--json").json
    assert (done["reason"], len(mock.requests), mihari.effects[:2]) == ("tokens", 3, [1, 2])
    assert (done["tokens"], done["estimated"]) == (3 * 1100, False)
