"""Workflows written with `@entrypoint` and `@task`."""

import pytest

WORKFLOW = """
from langgraph.func import entrypoint, task

@task
def remove(path):
    return delete.invoke({"path": path})

@task
def confirm(path):
    return interrupt(f"Delete {path} too?")

@entrypoint(checkpointer=InMemorySaver())
def agent(request):
    effect(f"given {request}")
    done = [remove("a").result()]
    for path in "bc":
        if confirm(path).result():
            done.append(remove(path).result())
    return ", ".join(done)
"""


def deletions(mihari):
    return [each for each in mihari.effects if each.startswith("delete")]


@pytest.mark.parametrize(("prompt", "given"), [("Go", "Go"), ('{"a": 1}', "{'a': 1}")])
def test_a_parked_workflow_goes_on_from_its_question(mihari, graph, prompt, given):
    assert mihari("run", graph(WORKFLOW), prompt, "--allow", "*", "--no-wait").code == 5
    mihari.answer("deny")
    assert mihari.finished().json["status"] == "waiting"
    mihari.answer("allow")
    assert mihari.finished().json["answer"] == "deleted a, deleted c"
    assert deletions(mihari) == ["delete a", "delete c"]
    assert {*mihari.effects} - {*deletions(mihari)} == {f"given {given}"}


def test_a_stopped_workflow_does_not_repeat_its_finished_tasks(mihari, graph):
    running = mihari.start("run", graph(WORKFLOW), "Go", "--allow", "*")
    mihari.questions()
    mihari("stop", mihari.latest.name)
    mihari.finish(running)
    running = mihari.start("resume", mihari.latest.name)
    mihari.answer("allow")
    mihari.answer("allow")
    assert mihari.finish(running).out == "deleted a, deleted b, deleted c\n"
    assert deletions(mihari) == ["delete a", "delete b", "delete c"]


def test_a_workflow_that_takes_a_list_gets_a_message(mihari, graph):
    spec = graph("""
        from langgraph.func import entrypoint

        @entrypoint()
        def agent(messages: list):
            return [*messages, Scripted("Hello.").invoke(messages)]
    """)
    assert mihari("run", spec, "Go").out == "Hello.\n"
