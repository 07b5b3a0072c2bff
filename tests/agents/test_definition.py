import json
import re
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mihari.agents.definition import Definition, check_definition, read_definition
from mihari.agents.files import convert
from mihari.agents.launch import launch_files, plan_launch
from mihari.agents.resolve import resolve
from mihari.session.options import Price, Responses
from mihari.words import MihariError

MODEL = 'provider = "ollama"\nmodel = "qwen3:8b"\n'
SERVERS = {
    "globalShortcut": "Ctrl+Space",
    "mcpServers": {
        "orders": {"command": "node", "args": ["o.js", "${workspaceFolder}"], "autoApprove": ["x"]},
        "wiki": {"type": "http", "url": "http://127.0.0.1:1/mcp", "headers": {"A": "${NO:-b}"}},
        "old": {"disabled": True},
    },
}


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_files_read_the_same_however_they_were_saved(tmp_path, encoding, newline):
    (tmp_path / "work").mkdir()
    texts = {
        "mcp.json": json.dumps(SERVERS, indent=2),
        "agent.toml": MODEL + 'system_prompt = """\n一行目\ntwo"""\nfolder = "work"\n'
        'mcp_servers = "mcp.json"\nmax_time = "2m"\nprice = "3/15"\n'
        "[interrupts.confirm]\napprove = true\n",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text, encoding=encoding, newline=newline)
    resolved = resolve(str(tmp_path / "agent.toml"))
    plan = plan_launch(resolved.agent).plan

    assert (resolved.agent.file, resolved.agent.folder) == (None, str(tmp_path / "work"))
    assert resolved.choices == {
        "max_time": 120,
        "price": Price(3, 15),
        "interrupts": {"confirm": Responses(approve=True)},
    }
    assert plan.system_prompt == "一行目\ntwo"
    orders, wiki = plan.servers
    assert (orders.args, orders.cwd) == (["o.js", str(tmp_path / "work")], str(tmp_path))
    assert wiki.headers == {"A": "b"}
    steering = [str(tmp_path / name) for name in ("agent.toml", ".env", "mcp.json")]
    assert launch_files(resolved.agent) == steering


@pytest.mark.parametrize(
    "servers",
    [
        """mcp_servers = '''{"mcpServers": {"a": {"command": "node"}}}'''""",
        """mcp_servers = '{"servers": {"a": {"command": "node"}}, "inputs": []}'""",
        """mcp_servers = '{"a": {"command": "node"}}'""",
        '[mcp_servers.a]\ncommand = "node"',
    ],
)
def test_servers_may_be_given_inline(define, servers):
    [server] = plan_launch(resolve(define(MODEL + servers)).agent).plan.servers
    assert (server.name, server.command) == ("a", "node")


def test_an_input_of_vs_code_is_not_taken_for_a_missing_key(define):
    servers = '[mcp_servers.a]\ncommand = "node"\nargs = ["${input:token}"]'
    with pytest.raises(MihariError, match=r"mcp_servers.a: \$\{input:token\} asks VS Code"):
        plan_launch(resolve(define(MODEL + servers)).agent)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "Give a source"),
        (MODEL + "max_iteration = 3", "max_iteration is not a known key. Did you mean max_iterat"),
        (MODEL + 'mcpServers = "x.json"', "Did you mean mcp_servers?"),
        (MODEL + 'tools = ["shel"]', "tools: 'shel' is not known. Did you mean shell?"),
        (MODEL + 'tools = "shell"', "tools should be a list"),
        (MODEL + "max_cost = 0", "max_cost: 0"),
        (MODEL + "max_time = 30m", "line 3"),
        (MODEL + "temperature = nan", "temperature should be between"),
        (MODEL + "price = { input = 1 }", "price.output is missing"),
        (MODEL + '[interrupts.go]\naprove = "y"', "interrupts.go.aprove is not a known key. Did"),
        (MODEL + "[interrupts.go]\nmax_cost = 1", "Move it above the first [heading]"),
        (MODEL + r'folder = "C:\Users\me"', "forward slashes"),
        (MODEL + r'folder = "C:\temp\new"', "folder holds a control character"),
        (MODEL + 'folder = "C:\\"', "forward slashes"),
        (MODEL + "folder = “notes”", "plain quotes"),
        (MODEL + 'folder = "nowhere"', "There is no folder"),
        (MODEL + 'source = "a.py"', "provider is for an agent without code"),
        (MODEL + 'address = "localhost:11434"', "address: Give a whole address"),
        (MODEL + 'address = "http://me:sk-secret@127.0.0.1"', "Leave passwords"),
        (MODEL + 'api_key = "sk-secret"', "api_key: keep keys out of this file"),
        (MODEL + 'key_variable = "sk-secret"', "key_variable: Give a variable's name"),
        (MODEL + 'mcp_servers = "none.json"', "none.json"),
        (MODEL + '[mcp_servers.a]\ncomand = "x"', "mcp_servers.a.comand is not a known key. Did"),
        (MODEL + "[mcp_servers.a]\nargs = []", "mcp_servers.a: A server needs either"),
        (MODEL + r"""mcp_servers = '{"a": {"command": "C:\Python"}}'""", "forward slashes"),
        (MODEL + """mcp_servers = '{"a": {"command": "x",}}'""", "no comma after the last"),
        ('provider = "OpenAI"\nmodel = "m"', "Did you mean openai?"),
        ('provider = "openai-compatible"\nmodel = "m"', "Give the server's address"),
        ('provider = "anthropic"\nmodel = "m"\ntemperature = 0', "does not take one"),
        ('provider = "anthropic"', "Name the model"),
        ('source = "gone.py"', "source: There is no file"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_fix(define, text, expected):
    path = define(text)
    with pytest.raises(MihariError) as raised:
        resolve(path)
    message = str(raised.value)
    assert message.startswith(path) and expected in message and "sk-secret" not in message


VALUES = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["a", "input", "url"]), inner)
    ),
    max_leaves=4,
)


@settings(max_examples=300)
@given(st.sampled_from(Definition.__struct_fields__), VALUES)
def test_any_value_is_read_or_explained_in_our_own_words(key, value):
    table = {"provider": "ollama", "model": "m", key: value}
    try:
        definition = convert(table, Definition)
        check_definition(definition, Path(__file__).parent)
    except MihariError as error:
        assert "Expected `" not in str(error)
    else:
        assert msgspec.convert(msgspec.to_builtins(definition), Definition) == definition


def test_the_manual_has_every_key_and_its_examples_read(define):
    manual = (Path(__file__).parents[2] / "docs" / "definitions.md").read_text(encoding="utf-8")
    assert [key for key in Definition.__struct_fields__ if f"`{key}`" not in manual] == []
    examples = "".join(re.findall(r"```toml\n(.*?)```", manual, re.DOTALL))
    assert set(read_definition(Path(define(examples))).mcp_servers) == {"orders", "wiki"}
