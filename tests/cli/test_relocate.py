"""A project that is renamed or moved keeps its rules and its sessions."""

import shlex
import shutil

import pytest

from mihari.agents.remembered import folder_id

PAYING = """
@tool
def pay():
    "Pay."
    effect("paid")
agent = Agent(model=Scripted(call("pay"), "Done."), tools=[pay])
"""
RUN = "run", "agent.py:agent", "Pay Ann.", "--no-wait", "--json"


@pytest.fixture
def shop(mihari):
    mihari.folder = mihari.folder / "shop"
    mihari.folder.mkdir()
    mihari.agent(PAYING)
    return mihari.folder


def test_a_renamed_project_keeps_its_rules_and_a_copy_gets_none(mihari, shop):
    if not folder_id(shop):
        pytest.skip("This disk keeps no time of birth.")
    mihari("rules", "agent.py:agent", "--allow", "pay", "--deny", f"*(path={shop / 'keys'})")
    mihari.folder = shutil.copytree(shop, shop.with_name("copy"))
    assert mihari(*RUN).json["status"] == "waiting"
    mihari.folder = shop.rename(shop.with_name("store"))
    assert mihari(*RUN).outcomes == [("pay", "ok")]
    [rules] = mihari("rules", "--json").json
    assert f"*(path={mihari.folder / 'keys'})" in rules["deny"]


def test_rules_about_the_project_follow_an_agent_in_one_of_its_folders(mihari, shop):
    if not folder_id(shop):
        pytest.skip("This disk keeps no time of birth.")
    (shop / "agents").mkdir()
    mihari.agent(PAYING, name="agents/agent.py")
    mihari("rules", "agents/agent.py:agent", "--deny", f"*(path={shop / 'keys'})")
    mihari.folder = shop.rename(shop.with_name("store"))
    mihari("run", "agents/agent.py:agent", "Pay Ann.", "--no-wait")
    [rules] = mihari("rules", "--json").json
    assert f"*(path={mihari.folder / 'keys'})" in rules["deny"]


def test_rules_left_behind_ask_until_the_project_is_relocated(mihari, shop):
    mihari("rules", "agent.py:agent", "--deny", "pay")
    first = mihari(*RUN).json
    (shop / "tasks.txt").write_text("Pay Bo.\n")
    [task] = mihari("batch", "agent.py:agent", "tasks.txt", "--json", "-o", "out.csv").json
    mihari.folder = shutil.copytree(shop, shop.parent / "elsewhere" / "store")
    shutil.rmtree(shop)
    assert mihari(*RUN, "--allow", "*").json["status"] == "waiting"
    assert "is gone, and has a rule against this call" in str(mihari.questions()[0].why)

    refused = mihari("resume", first["id"], "Once more.")
    assert refused.code == 2
    assert mihari(*shlex.split(refused.err.partition("say where: mihari ")[2])).code == 0
    again = mihari("resume", first["id"], "Once more.", "--json")
    assert again.outcomes == [("pay", "denied")] * 2
    assert "Pay Ann." in mihari.last_request_text()
    [redone] = mihari("batches", "again", task["batch"], 1, "--json").json
    assert (redone["status"], mihari.effects) == ("done", [])
    assert redone["id"] in (mihari.folder / "out.csv").read_text(encoding="utf-8-sig")
    assert not shop.exists()


def test_relocating_to_the_wrong_place_changes_nothing(mihari, shop):
    id = mihari(*RUN).json["id"]
    assert "still in its place" in mihari("relocate", id, shop).err
    (shop / "agent.py").unlink()
    assert "There is no agent.py in" in mihari("relocate", id, shop).err
    assert mihari.session().agent.file == str(shop / "agent.py")
