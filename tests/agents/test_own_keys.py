"""An agent without code can't get at its keys, and no export or notice gives them away."""

import json
import sys

import pytest

from mihari.agents.keys import known_keys
from mihari.render.masking import keys_among
from tests.support.mock_providers import KEY, call
from tests.support.systems import WINDOWS, posix_only

TOKEN = "wiki-5f3a9c0d"


@pytest.mark.parametrize("name", [".env", "agent.toml", "mcp.json", "deep/.env.local"])
def test_reading_a_protected_file_asks_under_any_rule(mihari, mock, define, project, name):
    (project / "mcp.json").write_text('{"mcpServers": {}}')
    spec = define('tools = ["read"]\nmcp_servers = "mcp.json"', "openai")
    mock.play([call("read", path=str(project / name))])
    assert mihari("run", spec, "Go", "--allow", "*", "--no-wait").code == 5


def test_a_key_is_masked_in_a_result_unless_a_person_approved_the_call(
    mihari, mock, define, project
):
    (project / ".env").write_text(f"WIKI_TOKEN={TOKEN}\nREGION=us-west-2\n")
    for name in ("copy.txt", "seen.txt"):
        (project / name).write_text(f"{TOKEN} {KEY} us-west-2")
    mock.play(
        [*(call("read", path=str(project / name)) for name in ("copy.txt", "seen.txt")), "Done."]
    )
    spec = define('tools = ["read"]\nask = ["read(path=seen.txt)"]', "openai")
    running = mihari.start("run", spec, "Go")
    mihari.answer("allow")
    assert mihari.finish(running).code == 0
    unasked, approved = mock.requests[-1].results
    assert "[masked] [masked] us-west-2" in unasked and "Never write it" in unasked
    assert f"{TOKEN} {KEY}" in approved


@posix_only
def test_the_shell_inherits_only_what_the_definition_passes_on(
    mihari, mock, define, project, monkeypatch
):
    (project / ".env").write_text(f"WIKI_TOKEN={TOKEN}\nREGION=west\nCOLOUR=red\n")
    monkeypatch.setenv("GROQ_API_KEY", "short")
    monkeypatch.setenv("EDITOR", "ed")
    mock.play([call("shell", command="env; exit 2"), "Done."])
    spec = define('tools = ["shell"]\npass_env = ["COLOUR", "WIKI_TOKEN"]', "bedrock")
    [ran] = mihari("run", spec, "Go", "--allow", "shell", "--json").json["calls"]
    lines = json.loads(ran["result"])["output"].splitlines()
    assert {"COLOUR=red", "EDITOR=ed", "WIKI_TOKEN=[masked]"} <= set(lines)
    withheld = ("REGION", "GROQ", "OPENAI_API", "ANTHROPIC_API", "AWS_SECRET", "AWS_ACCESS")
    assert [line for line in lines if line.startswith(withheld)] == []
    assert ran["outcome"] == "error"


@pytest.mark.parametrize(
    ("name", "value", "key"),
    [
        *((name, "abcdefgh", "abcdefgh") for name in ("OPENAI_API_KEY_2", "SECRET_KEY_BASE")),
        *(
            (name, "abcdefgh", "abcdefgh")
            for name in ("AWS_BEARER_TOKEN_BEDROCK", "MY_SERVER_AUTH")
        ),
        ("DATABASE_URL", "postgres://ann:open-sesame@db/shop", "open-sesame"),
        ("Authorization", "Bearer abcdefgh", "abcdefgh"),
        ("ORDERS", "f3a9c0d15e7b2a64", "f3a9c0d15e7b2a64"),
        *(
            (name, "100000", None)
            for name in ("MAX_TOKENS", "PYTHON_KEYRING_BACKEND", "GIT_AUTHOR")
        ),
        *(("TOKEN_FILE", "token.json", None), ("AUTH_PROVIDER", "keycloak", None)),
        ("SSH_AUTH_SOCK", "/run/user/1000/ssh", None),
        ("AUTH_URL", "https://login.example.com/v1", None),
        ("MODEL", "claude-sonnet-4-5-20250929", None),
    ],
)
def test_what_counts_as_a_key(name, value, key):
    assert keys_among({name: value}, are_the_agents=True) == ({key} if key else set())


def test_each_line_of_a_long_key_counts_and_so_do_the_files_beside_dotenv(tmp_path):
    lines = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC", "c2VjcmV0IGxpbmUgdHdvIGhlcmU="
    key = "\n".join(["-----BEGIN PRIVATE KEY-----", *lines, "-----END PRIVATE KEY-----"])
    (tmp_path / ".env.local").write_text(f'PRIVATE_KEY="{key}"')
    (tmp_path / ".env.example").write_text("API_KEY=your-key-here")
    assert known_keys([tmp_path / "agent.toml"]) - known_keys([]) == {key, *lines}


LEAKING = """
said = f"It is {os.environ['WIKI_AUTH']}."
agent = Agent(model=Scripted(lambda messages: said if "One" in str(messages) else int(said)))
"""


def test_every_export_and_notice_is_masked_even_once_the_key_is_unknown(mihari, monkeypatch):
    (mihari.folder / "tasks.txt").write_text("One\nTwo\n")
    (mihari.folder / "keep.py").write_text(
        "import sys; open('notice', 'w').write(sys.stdin.read())"
    )
    monkeypatch.setenv("WIKI_AUTH", TOKEN)
    options = "-o", "results.csv", "--notify", f'"{sys.executable}" keep.py', "--json"
    first, _ = mihari("batch", mihari.agent(LEAKING), "tasks.txt", *options).json
    monkeypatch.delenv("WIKI_AUTH")
    mihari("export", first["id"], "report.md")
    mihari("batches", "export", first["batch"], "results.jsonl")
    for name in ("results.csv", "results.jsonl", "report.md", "notice"):
        text = (mihari.folder / name).read_text(encoding="utf-8")
        assert "It is [masked]." in text and TOKEN not in text, name
        assert WINDOWS or name == "notice" or not (mihari.folder / name).stat().st_mode & 0o077


def test_an_export_replaces_only_what_mihari_wrote(mihari):
    (mihari.folder / "tasks.txt").write_text("One\n")
    spec = mihari.agent("""
        def step(messages):
            if os.path.exists("meddle"):
                open("results.csv", "a").write("mine")
            return "Done."
        agent = Agent(model=Scripted(step))
    """)
    batch, results = (
        ("batch", spec, "tasks.txt", "--json", "-o", "results.csv"),
        mihari.folder / "results.csv",
    )
    mihari(*batch)
    [second] = mihari(*batch).json
    assert second["id"] in results.read_text(encoding="utf-8")

    (mihari.folder / "meddle").touch()
    third = mihari(*batch)
    assert "The results are in" in third.err
    assert third.json[0]["id"] in (mihari.folder / "results-2.csv").read_text(encoding="utf-8")
    for command in (batch, ("batches", "export", second["batch"], "results.csv")):
        refused = mihari(*command)
        assert (refused.code, "is there already" in refused.err) == (2, True)
    assert results.read_text(encoding="utf-8").endswith("mine")
    assert mihari("batches", "export", second["batch"], "results.csv", "--force").code == 0
    assert "mine" not in results.read_text(encoding="utf-8")
