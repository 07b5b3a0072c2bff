"""`mihari rules`, and rules on paths through real links in a real run."""

AGENT = '''
    @tool
    def write(path: str) -> str:
        """Pretends to write a file."""
        effect(path)
        return "wrote " + path

    paths = ["docs/a", "data/b", "docs/keys/c", "docs/out/d", "agent.py"]
    agent = Agent(model=Scripted(*[call("write", path=p) for p in paths], "Done."), tools=[write])
'''


def test_remembered_rules_follow_links_and_free_a_parked_session(mihari, tmp_path_factory):
    spec, outside = mihari.agent(AGENT), tmp_path_factory.mktemp("outside")
    for folder in (mihari.folder / "docs", mihari.folder / "secrets", outside / "disk"):
        folder.mkdir()
    (mihari.folder / "data").symlink_to(outside / "disk")
    (mihari.folder / "docs/keys").symlink_to(mihari.folder / "secrets")
    (mihari.folder / "docs/out").symlink_to(outside)
    allow = ["--allow", "write(path=docs/*)", "--allow", "write(path=data/*)"]
    assert mihari("rules", "agent.py:agent", *allow, "--deny", "write(path=secrets/*)").code == 0

    run = mihari("run", spec, "Go.", "--no-wait", "--json")
    assert [outcome for _, outcome in run.outcomes] == ["ok", "ok", "denied", "pending"]

    changed = mihari("rules", spec, "--revoke", "write(path=docs/*)", "--allow", "write")
    assert "  allow  write\n" in changed.out
    [question] = mihari.finished().json["questions"]
    assert question["args"] == {"path": "agent.py"}
    assert mihari.effects == ["docs/a", "data/b", "docs/out/d"]

    (mihari.folder / "agent.py").unlink()
    rules = {"allow": ["write(path=data/*)", "write"], "ask": [], "deny": ["write(path=secrets/*)"]}
    assert mihari("rules", spec, "--json").json == [{"agent": spec, **rules}]


def test_a_mistake_is_named_and_changes_nothing(mihari):
    for args, cause in (
        (
            ["demo:lookup", "--allow", "lookup", "--deny", "shell(rm*)"],
            "'shell(rm*)' is not a rule",
        ),
        (["demo:lookup", "--allow", "lookup", "--revoke", "other"], "has no rule other"),
        (["--allow", "lookup"], "Name the agent"),
        (["missing.py", "--allow", "lookup"], "missing.py"),
    ):
        refused = mihari("rules", *args)
        assert (refused.code, cause in refused.err) == (2, True)
    assert mihari("rules").out == "No rules are remembered.\n"
