"""Where a person is there, a spent budget is a question."""

import pytest

from mihari.session.question import Reply
from mihari.session.store import Store
from mihari.supervisor import control, prepare
from tests.support.bench import eventually

CHAT = """
agent = Agent(model=Scripted("Hello."))
if __name__ == "__main__":
    for turn in range(5):
        agent("Hi.")
"""


def attended(mihari, spec, prompt=None, **choices):
    control.start(prepare.new_session(Store(), spec, prompt, choices=choices))


def test_yes_doubles_it_and_no_ends_the_run(mihari):
    attended(mihari, mihari.agent(CHAT).removesuffix(":agent"), max_tokens=200)
    assert (mihari.answer("allow").raised_to, mihari.answer("deny").raised_to) == ("400", "800")
    shown = mihari.finished().json
    assert (shown["status"], shown["reason"], len(mihari.requests)) == ("halted", "tokens", 4)


def test_setting_a_higher_one_withdraws_the_question(mihari):
    attended(mihari, mihari.agent(CHAT).removesuffix(":agent"), max_cost=0.1, price="1000/0")
    mihari.questions()
    control.change(mihari.latest, {"max_cost": 9})
    assert (mihari.finished().json["status"], len(mihari.requests)) == ("done", 5)


@pytest.mark.parametrize(("verdict", "status"), [("allow", "done"), ("deny", "halted")])
def test_the_question_can_be_parked(mihari, verdict, status):
    code = """
    @tool
    def look():
        "Look."
    agent = Agent(model=Scripted(call("look"), "Done."), tools=[look])
    """
    attended(mihari, mihari.agent(code), "Go.", max_tokens=100, allow=["look"])
    [question] = mihari.questions()
    control.park(mihari.latest)
    control.answer(mihari.latest, question.id, Reply(verdict))
    assert mihari.finished().json["status"] == status


def test_no_tool_starts_while_spent_time_is_asked_about(mihari):
    code = """
    @tool
    def look():
        "Look."
        effect("looked")
    agent = Agent(model=Scripted("Hello."), tools=[look])
    wait_for("go")
    agent.tool.look()
    """
    attended(mihari, mihari.agent(code).removesuffix(":agent"), max_time=0.2, allow=["look"])
    assert mihari.questions()[0].budget == "time"
    mihari.release("go")
    eventually(lambda: mihari.session().calls)
    mihari.answer("deny")
    assert (mihari.finished().json["reason"], mihari.effects) == ("time", [])
