"""Tricky commands, addresses and paths, and the ruling on each."""

import os

import pytest

from mihari.guard.conversion import judge_both_forms
from mihari.guard.policy import could_run_unasked, judge
from mihari.guard.reach import MOST_ENTRIES
from mihari.guard.subject import Subject
from mihari.session.arguments import is_path
from mihari.session.options import Options
from tests.support.systems import WINDOWS, windows_only

STATUS = Options(allow=("shell(command=git status*)", "shell(command=./bin/*)"))
NO_RM = Options(allow=("*",), deny=("shell(command=rm*)", 'shell(command="git push*")'))


def ruling(options, tool, args, folder="/project", protected=(), trait=""):
    """With the paths resolved as the probe resolves them."""
    folder, protected = os.path.abspath(folder), list(map(os.path.abspath, protected))
    paths = {
        name: [
            os.path.realpath(os.path.join(folder, os.path.expanduser(item)))
            for item in (value if isinstance(value, list) else [value])
            if isinstance(item, str)
        ]
        for name, value in args.items()
        if is_path(name)
    }
    return judge(Subject(tool, args, folder, paths, trait), [options], protected).action


def table(**cases):
    return [(case, action) for action, listed in cases.items() for case in listed]


@pytest.mark.parametrize(
    ("command", "action"),
    table(
        allow=[
            *(
                "git status",
                "  git status -s ",
                "git status -- 'my file.txt' 資料.txt",
                "./bin/test",
            ),
            ["git status", "git status -s"],
        ],
        ask=[
            *(f"git status{joint}rm x" for joint in (" && ", ";", " | ", " & ", "\n", "\r", "||")),
            *("git status > x", "git status < x", "git status $(rm x)", "git status `rm x`"),
            *('git status "$(rm x)"', "git status $HOME", "git status %PATH%", "git status {a,b}"),
            *("git status '; rm x", "git status \\\nx", "git status #\nrm x", "git status\u2028x"),
            *("A=1 git status", "GIT STATUS", "git push", "./bin/../../rm x", "./bin/.'.'/x"),
            *("", " ", None, 7, [], {"command": "git status"}, ["git status", "rm x"]),
            [{"command": "git status"}],
        ],
    ),
)
def test_an_allow_pattern_needs_plain_commands(command, action):
    assert ruling(STATUS, "shell", {"command": command}) == action


@pytest.mark.parametrize(
    ("command", "action"),
    table(
        allow=["ls -la", "ls *.py", "cat rmnotes.txt", "git log a..b", ["ls", "pwd"]],
        deny=[
            *("rm x", " rm  x", "RM x", "/bin/rm x", "'rm' x", 'r""m x', "rm x; ls"),
            *("git  push", "git 'push' -f", ["ls", "rm x"], ["git", "push"], [{"command": "rm x"}]),
        ],
        ask=[
            *("ls; rm x", "ls && rm x", "ls | xargs rm", "echo $(rm x)", "\\rm x", "A=1 rm x"),
            *("sudo rm x", "env A=1 /bin/rm x", "sh -c 'rm x'", "bash -c '(rm x)'", "uv run rm x"),
            *("find . -exec rm x +", "/bin/r? x", "git pus?", "$CMD x", "", None, [], 7),
            ["sudo", "git", "push"],
            "git -C . push",
            "ls " + "x " * 10_000,
        ],
    ),
    ids=lambda value: repr(value)[:40],
)
def test_a_deny_pattern_fires_on_any_item_and_doubt_asks(command, action):
    assert ruling(NO_RM, "shell", {"command": command}) == action


def test_another_name_for_the_argument_hides_nothing():
    assert ruling(NO_RM, "shell", {"cmd": "rm x"}) == "ask"
    assert ruling(NO_RM, "shell", {"line": "rm x"}) == "ask"
    assert ruling(NO_RM, "Shell", {"command": "rm x"}) == "deny"
    assert ruling(NO_RM, "lookup", {"id": "rm x"}) == "allow"
    assert ruling(STATUS, "shell", {"command": "git status", "script": "rm x"}) == "ask"


@pytest.mark.parametrize(
    ("url", "action"),
    table(
        allow=["https://api.example.com/v1/a?b=c"],
        ask=[
            *("https://other.test/.example.com/v1/a", "https://other.test?.example.com/v1/a"),
            *("https://other.test\\.example.com/v1/a", "https://api.example.com/v1/../admin"),
            *("https://api.example.com@other.test/v1/a", "http://api.example.com/v1/a"),
        ],
    ),
)
def test_a_wildcard_in_an_address_stays_in_its_place(url, action):
    options = Options(allow=("fetch(url=https://*.example.com/v1/*)",))
    assert ruling(options, "fetch", {"url": url}) == action


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "shop [2]"
    for each in (folder / "docs", folder / "secrets", tmp_path / "outside", tmp_path / "disk"):
        each.mkdir(parents=True)
    (folder / "docs/out").symlink_to(tmp_path / "outside")
    (folder / "docs/keys").symlink_to(folder / "secrets")
    (folder / "secrets/far").symlink_to(tmp_path / "outside/far")
    (folder / "data").symlink_to(tmp_path / "disk")
    (folder / "notes.txt").symlink_to(tmp_path / "outside/notes.txt")
    return folder


@pytest.mark.parametrize(
    ("path", "action"),
    table(
        allow=[
            "docs/a.md",
            "./docs/b/../a.md",
            ["docs/a", "docs/b"],
            "data/a",
            "../disk/a",
            "a.log",
        ],
        ask=[
            *("docs/../a", "docs/out/a", "docs2/a", "docs", "notes.txt"),
            *([] if WINDOWS else ["docs/out/../docs/a"]),  # Windows drops `..` before any link.
            *("docs/$HOME", "../a.log", "/a.log", "file:///a.log", "", None, 7, []),
            *(["docs/a", "b"], ["docs/a", 7], {"path": "docs/a"}),
        ],
    ),
)
def test_an_allow_pattern_is_about_where_a_path_leads(project, path, action):
    options = Options(
        allow=tuple(f"write(path={each})" for each in ("docs/*", "data/*", "notes.txt", "*.log"))
    )
    assert ruling(options, "write", {"path": path}, project) == action


@pytest.mark.parametrize(
    ("path", "action"),
    table(
        allow=["docs/a.md", "secrets2/a"],
        deny=[
            *("secrets/a", "secrets", "SECRETS/a", "docs/../secrets/a", "docs/keys/a"),
            *("./secrets/far", ["a", "secrets/a"], "../disk/a", "data/b/c", "/any/where.pem"),
            *("../outside/notes.txt", "cafe\u0301/a"),
        ],
        ask=[".", "secret?/a", "$KEYS/a", 7, ["a", 7], [{"name": "a"}]],
    ),
)
def test_a_deny_pattern_catches_every_way_there(project, path, action):
    patterns = ("secrets/*", "data", "notes.txt", "*.pem", "caf\xe9/*")
    options = Options(allow=("*",), deny=tuple(f"*(path={each})" for each in patterns))
    assert ruling(options, "read", {"path": path}, project) == action


@windows_only
@pytest.mark.parametrize(
    "path",
    [
        *(r"secrets\a", r"Secrets.\a", r"docs\..\secrets\a", r"C:secrets\a", r"\shop\secrets\a"),
        *(r"c:/SHOP/secrets/a", r"\\?\C:\shop\secrets\a", r"\\.\C:\shop\secrets\a"),
        *(r"\\localhost\C$\shop\secrets\a", r"secrets::$INDEX_ALLOCATION\a", r"D:\a\.ssh\id"),
        *("new.pem.", "new.pem ", "new.pem::$DATA", "new.pem:more", r"d:\KEYS\a", r"E:\vault\a"),
    ],
)
def test_a_deny_pattern_catches_the_spellings_of_windows(path):
    patterns = ("secrets/*", "*.pem", "*/.ssh/*", r"D:\keys", "e:/vault/*")
    options = Options(allow=("*",), deny=tuple(f"*(path={each})" for each in patterns))
    assert ruling(options, "write", {"path": path}, r"C:\shop") == "deny"
    assert ruling(options, "write", {"path": r"C:\shop\docs\a.pem.txt"}, r"C:\shop") == "allow"


@windows_only
@pytest.mark.parametrize(
    "path", ["AGENT.toml.", "agent.toml::$DATA", r"\\?\C:\shop\agent.toml", r"c:\data.\rules\a"]
)
def test_no_spelling_of_windows_reaches_a_protected_path(path):
    protected = [r"C:\Data", r"C:\shop\agent.toml"]
    assert ruling(Options(allow=("*",)), "write", {"path": path}, r"C:\shop", protected) == "ask"


@windows_only
def test_commands_and_other_texts_are_read_as_windows_reads_them():
    options = Options(allow=("*",), deny=("*(command=git push*)", "*(command=del *)", "*(to=a/*)"))
    for command in ("git.exe push", "bin/GIT.CMD push", "del/q x"):
        assert ruling(options, "shell", {"command": command}) == "deny"
    for command in ("cmd.exe /c git.exe push", r"C:\Git\git push"):
        assert ruling(options, "shell", {"command": command}) == "ask"
    assert ruling(options, "send", {"to": r"a\b"}) == "deny"
    docs = Options(allow=(r"*(to=docs\*)", r"*(path=docs\*)"))
    for name in ("to", "path"):
        assert ruling(docs, "send", {name: r"docs\a"}) == "allow"
        assert ruling(docs, "send", {name: r"docs\..\a"}) == "ask"


def test_a_path_that_may_be_read_from_another_folder_asks():
    docs = Options(allow=("write(path=docs/*)",))
    assert ruling(docs, "write", {"path": "docs/a", "cwd": "."}) == "allow"
    assert ruling(docs, "write", {"path": "docs/a", "cwd": "/other"}) == "ask"
    secrets = Options(allow=("*",), deny=("*(path=secrets/*)",))
    assert ruling(secrets, "read", {"path": "key", "cwd": "secrets"}) == "ask"
    args = {"path": "mihari/rules/a", "cwd": "/data"}
    assert ruling(Options(allow=("*",)), "write", args, protected=["/data/mihari"]) == "ask"


def test_a_denied_place_is_not_swept_away_or_reached_by_another_name(project):
    options = Options(allow=("*",), deny=("*(path=secrets/*)",))
    assert ruling(options, "delete", {"path": "."}, project) == "ask"
    assert ruling(options, "delete", {"path": "docs"}, project) == "allow"
    assert ruling(options, "read", {"file_path": "secrets/a"}, project) == "ask"


@pytest.mark.parametrize(
    ("tool", "path", "action"),
    [
        ("write", "agent.toml", "ask"),
        ("write", "docs/../AGENT.toml", "ask"),
        ("write", "/data/mihari/rules/a.toml", "ask"),
        ("write", "/d*/mihari/rules/a.toml", "ask"),
        ("write", "**/*.toml", "ask"),
        ("delete_files", "*.toml", "ask"),
        ("delete_files", "/data", "ask"),
        ("move", ".", "ask"),
        ("delete_files", "*.tmp", "allow"),
        ("tidy", ".", "ask"),
        ("list_files", "/", "ask"),
        ("read", "other/.env.local", "ask"),
        ("read", ".env.example", "allow"),
        ("tidy", "docs", "allow"),
        ("write", "/data/mihari2/a", "allow"),
    ],
)
def test_no_rule_lets_a_tool_change_mihari_or_the_definition(tool, path, action):
    protected = ["/data/mihari", "/project/agent.toml"]
    assert ruling(Options(allow=("*",)), tool, {"path": path}, protected=protected) == action


@pytest.mark.parametrize(
    ("path", "action"),
    table(allow=["docs/a.md", "."], ask=[".env", ".git/config", "../a", "docs/out/a", "~/a", 7]),
)
def test_only_miharis_own_reading_is_allowed_from_the_start(project, path, action):
    assert ruling(Options(), "read", {"path": path}, project, trait="reads") == action
    assert ruling(Options(), "read", {"path": path}, project) == "ask"


def test_the_strictest_rule_wins_across_sets_and_is_named():
    call = Subject("lookup", {"id": 7}, "/project")
    allow, ask, deny = Options(allow=("*",)), Options(ask=("look*",)), Options(deny=("*(id=7)",))
    assert judge(call, [allow]).action == "allow"
    assert judge(call, [allow, ask]).action == "ask"
    assert str(judge(call, [allow, ask, deny]).why) == "the rule *(id=7)"
    assert could_run_unasked("lookup", [allow, deny])
    assert not could_run_unasked("lookup", [allow, ask])


@pytest.mark.parametrize(
    ("rule", "action"),
    table(
        deny=["send(recipient=boss*)", "SEND(Recipient=boss*)", "s*(RECIPIENT=boss*)"],
        ask=[
            *("send(to=boss*)", "send(command=rm*)", "*(recipent=boss*)"),
        ],
        allow=[
            *("send(copy=boss*)", "send(path=secrets)", "fetch(to=boss*)", "send(to=ann*)"),
            *("*(recipients=ann*)", "*(url=boss*)"),
            *("*(url=*)", "*(command=rm*)", "*(file_name=secrets)"),
        ],
    ),
)
def test_a_deny_rule_with_a_misspelt_argument_lets_nothing_by(rule, action):
    call = Subject("send", {"recipient": "boss@example.com"}, "/project")
    schema = {"properties": {"recipient": {}, "copy": {}, "filename": {}}}
    found = judge_both_forms(call, schema, [Options(allow=("*",), deny=(rule,))], [])
    if action == "ask":
        assert str(found.why).endswith("This tool takes: recipient, copy, filename")
    assert found.action == action


@pytest.mark.parametrize(
    ("rule", "action"),
    table(
        ask=[
            *("delete_file", "deleteFiles", "delete-files", "delete files", "delte_files"),
            *("files_delete", "delete", "mcp__shop__delete_files", "delete-*", "delte_*"),
            *("ｄｅｌｅｔｅ_files", "delete_file(path=old)", "delete_file(file_path=old)"),
        ],
        allow=["send_mail", "delete_user", "read_*", "delete_file(path=new)", "delete_tiles"],
    ),
)
def test_a_deny_rule_that_just_misses_a_tools_name_makes_it_ask(rule, action):
    call = Subject("delete_files", {"path": "old"}, "/project", {"path": ["/project/old"]})
    rules, tools = [Options(allow=("*",), deny=(rule,))], ["delete_files", "delete_tiles"]
    assert judge_both_forms(call, None, rules, [], tools).action == action


@pytest.mark.parametrize("name", ["file_path", "filePath", "FilePath", "file-path", "FILE_PATH"])
def test_an_arguments_name_matches_in_any_case_style(name):
    rules = Options(allow=("write(file_path=docs/*)",), deny=("write(filePath=secrets/*)",))
    actions = [
        ruling(rules, "write", {name: path}) for path in ("docs/a", "docs/../a", "./secrets/a")
    ]
    assert actions == ["allow", "ask", "deny"]
    assert ruling(rules, "write", {"file_path": "docs/a", "filepath": "a"}) == "ask"
    assert ruling(NO_RM, "shell", {"Command": "/bin/rm x"}) == "deny"


@pytest.mark.parametrize(
    ("args", "action"),
    table(
        ask=[
            *({"targetDir": "."}, {"where": "./secrets/key"}, {"edits": [{"path": "secrets/a"}]}),
            *({"to": "docs/keys/a"}, {"name": "agent.toml"}, {"uri": "file://agent.toml"}),
            *({"command": "cat secrets/key"}, {"command": "echo x >>'agent.toml'"}),
            *({"command": "cat .env"}, {"code": "open('.env').read()"}, {"cwd": "."}),
        ],
        allow=[
            *({"sign": "/"}, {"sign": "."}, {"text": "no secrets here"}, {"targetDir": "docs"}),
            *({"command": "ls ."}, {"command": "ls", "cwd": "."}, {"url": "https://a.test/.env"}),
        ],
    ),
)
def test_a_guarded_path_asks_under_any_argument(project, args, action):
    (project / "agent.toml").touch()
    options, protected = Options(allow=("*",), deny=("*(path=secrets)",)), [project / "agent.toml"]
    assert ruling(options, "act", args, project, protected) == action


def test_only_a_rule_that_spells_it_out_covers_a_folder_around_a_protected_file():
    def action(rule, args, trait=""):
        return ruling(Options(allow=(rule,)), "act", args, protected=["/project/a.py"], trait=trait)

    assert action("act(path=.)", {"path": "/project"}) == "allow"
    assert action("act(command=cat .env)", {"command": "cat .env"}) == "allow"
    assert action("other", {"path": "."}, "reads") == "allow"
    assert action("act(path=*)", {"path": "."}) == "ask"
    assert action("act(mode=x)", {"path": ".", "mode": "x"}) == "ask"
    assert action("act(path=a.py)", {"path": "a.py"}, "reads") == "ask"


@pytest.mark.parametrize(
    ("host", "action"),
    table(
        allow=["example.com", "example.com:8443"], ask=["example.com.other.test", "example.coma"]
    ),
)
def test_a_wildcard_after_a_host_does_not_lengthen_it(host, action):
    options = Options(allow=("fetch(url=https://example.com*)",))
    assert ruling(options, "fetch", {"url": f"https://{host}/a"}) == action


@pytest.mark.parametrize(
    ("args", "action"),
    table(
        deny=[{"path": "docs/a.md,certs/old/site.pem"}, {"path": "docs/a.md, certs/old/site.pem"}],
        ask=[
            *({"path": "docs/a.md,api/.env"}, {"path": "api/.env*"}, {"path": "api"}),
            *({"path": path} for path in ("api/.env ", "api/.env\n", "{a,api/.env}", "a;api/.env")),
            *({"path": "certs"}, {"command": "cat api/.en?"}, {"command": "cat certs/*/site.*"}),
        ],
        allow=[{"path": "docs"}, {"path": "docs/a,b.md"}, {"command": "wc -l docs/*.md"}],
    ),
)
def test_a_list_a_wildcard_or_a_folder_does_not_reach_a_guarded_file(tmp_path, args, action):
    for name in ("docs/a.md", "certs/old/site.pem", "api/.env"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    options = Options(allow=("*",), deny=("*(path=*.pem)",))
    assert ruling(options, "act", args, tmp_path) == action


def test_an_allow_pattern_needs_each_path_of_a_list_in_one_text(tmp_path):
    (tmp_path / "payroll.csv").touch()
    options = Options(allow=("read(path=docs/*)",))
    assert ruling(options, "read", {"path": "docs/a.md,payroll.csv"}, tmp_path) == "ask"
    assert ruling(options, "read", {"path": "docs/Smith, Ann.md"}, tmp_path) == "allow"


def test_a_folder_that_is_too_large_to_search_asks(tmp_path):
    for number in range(MOST_ENTRIES):
        (tmp_path / f"{number}.txt").touch()
    options = Options(allow=("*",), deny=("*(path=*.pem)",))
    assert ruling(options, "zip", {"path": str(tmp_path)}) == "ask"
    assert ruling(Options(allow=("*",)), "zip", {"path": str(tmp_path)}) == "allow"
