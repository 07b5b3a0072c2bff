"""`mihari agents`."""

from mihari import places
from mihari.agents import catalog
from tests.agents.test_providers import journals
from tests.support.mock_providers import call


def test_saved_agents_and_demos_are_listed_even_if_one_is_broken(mihari, mock):
    folder = places.private_folder(catalog.saved_folder())
    (folder / "notes.toml").write_text('provider = "ollama"\nmodel = "qwen3:8b"')
    (folder / "broken.toml").write_text('modle = "x"')
    broken, notes, *demos = mihari("agents", "--json").json
    assert "Did you mean model?" in broken["problem"]
    assert (notes["name"], notes["description"]) == ("notes", "qwen3:8b (ollama)")
    assert [demo["name"] for demo in demos] == [demo.spec for demo in catalog.demos()]
    assert "demo:counter" in mihari("agents").out
    assert mihari("agents", "ollama").out == "qwen3:8b\n"


def test_a_key_is_stored_used_and_forgotten(mihari, mock, define, folder_keyring, tmp_path):
    mock.key = "team-secret"
    mock.play([call("ping", word="hello")])
    agent = define('key_variable = "TEAM_KEY"', "anthropic")
    (tmp_path / "typed").write_text("team-secret\n")
    with (tmp_path / "typed").open() as typed:
        assert mihari("agents", "key", "TEAM_KEY", stdin=typed).code == 0
    tested = mihari("agents", "test", agent)
    assert tested.code == 0 and "can call tools" in tested.out
    assert mock.key not in journals()

    assert mihari("agents", "key", "TEAM_KEY", "--forget").code == 0
    tested = mihari("agents", "test", agent)
    assert tested.code == 1 and "TEAM_KEY is not set" in tested.out
    pasted = mihari("agents", "key", "sk-pasted")
    assert pasted.code == 2 and "sk-pasted" not in pasted.err
