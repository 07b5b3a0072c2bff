import json

import pytest
from msgspec.structs import replace

from mihari.history import branch
from mihari.history.branch import Points
from mihari.session import journal
from mihari.session import records as r
from mihari.session.options import Options
from mihari.session.question import Approval
from mihari.session.state import Call
from mihari.session.store import Store
from mihari.session.writer import write_journal
from mihari.supervisor import to_model
from mihari.words import MihariError, say
from tests.probe.langgraph import graphs
from tests.support.journals import call, done, reply, store
from tests.support.strands_folders import contents

STUCK = """
    @tool
    def prepare():
        "Prepare."
        effect("prepare")
        return "prepared"

    @tool
    def lookup(id: int):
        "Look up."
        effect("lookup")
        raise ValueError("no such order")

    def first(messages):
        return call("prepare") if len(messages) == 1 else "Took another way."

    agent = Agent(model=Scripted(first, call("lookup", id=1)), tools=[prepare, lookup])
"""


def test_going_back_to_before_a_loop_keeps_the_work_and_forgets_the_loop(mihari):
    stuck = mihari("run", mihari.agent(STUCK), "Find it", "--allow", "*", "--price", "3/15")
    original = mihari.latest
    before, effects = contents(original), mihari.effects
    assert stuck.code == 3

    went = mihari("branch", original.name, "--before-loop", "--max-iterations", 7, "--json")

    assert (went.code, went.json["answer"]) == (0, "Took another way.")
    assert went.outcomes == [("prepare", "ok")]
    assert "before iteration 2" in went.err and "not undone" in went.err
    heard = mihari.last_request_text()
    assert "Find it" in heard and "prepared" in heard and "got stuck, calling lookup" in heard
    assert "no such order" not in heard and "Mihari" not in heard
    assert mihari.requests[-1]["tools"] == ["prepare", "lookup"]
    assert (mihari.effects, contents(original)) == (effects, before)
    new = mihari.session()
    assert (new.spending.tokens, new.limit, new.banner) == (110, 7, None)
    assert sum(new.spending.cost_by_day.values()) == pytest.approx(0.00045)

    # The last call's note, that no tool may be used, was added to the history as that call began.
    last = mihari.session(original).turn.iterations
    assert to_model.LAST_CALL in json.dumps(mihari.requests[-2], ensure_ascii=False)
    assert mihari("branch", original.name, "Try 2", "--before", last).code == 0
    heard = mihari.last_request_text()
    assert "Try 2" in heard and "no such order" in heard and to_model.LAST_CALL not in heard


def test_a_point_inside_a_sub_agent_is_its_callers_and_a_parked_question_stays_behind(mihari):
    spec = mihari.agent("""
        @tool
        def erase():
            "Erase."
            effect("erase")

        child = Agent(name="child", model=Scripted(call("erase"), "Erased."), tools=[erase])
        first = lambda messages: call("child", input="go") if len(messages) == 1 else "Left alone."
        agent = Agent(model=Scripted(first, "Done."), tools=[child.as_tool()])
    """)
    parked = mihari("run", spec, "Tidy up", "--allow", "child", "--no-wait", "--json")
    assert (parked.code, parked.json["iterations"]) == (5, 2)

    went = mihari("branch", parked.json["id"], "Leave it", "--before", 2, "--json")

    assert "before iteration 1" in went.err
    assert (went.json["answer"], went.json["calls"], mihari.effects) == ("Left alone.", [], [])
    assert [each.status for each in Store().summaries()] == ["done", "waiting"]


def test_a_graph_goes_on_from_its_checkpoint_of_that_time(mihari):
    code = """
        first = lambda messages: call("delete", path="a") if len(messages) == 1 else "Kept b."
        agent = create_agent(Scripted(first, call("delete", path="b"), "Done."), [delete])
    """
    mihari("run", mihari.agent(code, prelude=graphs.PRELUDE), "Tidy up", "--allow", "delete")

    went = mihari("branch", mihari.latest.name, "Keep b", "--before", 2, "--json")

    heard = mihari.last_request_text()
    assert "deleted a" in heard and "Keep b" in heard and "deleted b" not in heard
    assert (went.json["answer"], mihari.effects) == ("Kept b.", ["delete a", "delete b"])


def branched(folder, *where):
    points = Points(folder)
    return journal.load(branch.make(points, points.before_iteration(*where)))


def test_a_branch_inherits_no_batch_approval_later_rule_or_unheard_message():
    question = Approval("q1", say("Run it?"), call="held", parkable=True)
    source = store(
        "source",
        r.Told("heard"),
        *reply("One."),
        *call("read", {}, id="timed"),
        r.CallRequested("held", "t1", "erase", {}, owner=""),
        r.Asked(question),
        r.Answered("q1", "allow"),
        r.Told("a bad hint"),
        *reply("Two."),
        r.Configured(Options(allow=("read", "later"), deny=("erase",), max_cost=9)),
        *done(),
        options=Options(allow=("read", "revoked")),
    )
    header, *records = journal.Reader(source).read()
    header = replace(header, batch=r.BatchRef("batch-1", 1), origin="someone else", at=1000)
    long_ago = [replace(each, at=1000 + 2 * n) for n, each in enumerate(records)]
    write_journal(source.with_name("old"), [header, *long_ago])

    new = branched(source.with_name("old"), 2)

    assert (new.header.batch, new.header.origin) == (None, "someone else")
    assert (new.asked_questions, new.calls, new.unheard, new.status) == ({}, {}, [], "stopped")
    assert new.options == Options(allow=("read",), deny=("erase",), max_cost=9)
    assert [row.text for row in new.rows if isinstance(row, r.Told)] == ["heard"]
    assert (new.spending.cost_by_day, new.seconds, new.title) == (
        {},
        0,
        "Branch of Find the order.",
    )
    assert new.created > 1_000_000
    assert next(row for row in new.rows if isinstance(row, Call)).seconds == 2


def test_iterations_count_from_each_prompt():
    second = [r.Prompted("t2", "Again"), r.ModelStarted("m", "t2"), r.RunEnded("done")]
    folder = store("two", *reply("One."), *done(), r.RunStarted(True), *second)
    assert branched(folder, 1).last_prompt == "Again"
    assert branched(folder, 2, 1).last_prompt == "Find the order."
    with pytest.raises(MihariError, match="Prompt 2 of 2 has no iteration 2"):
        branched(folder, 2)


def test_what_cannot_be_branched_is_refused_with_nothing_made(mihari):
    store("script", r.Loaded("strands", runs_own_loop=True), *done())
    store("plain", *done())
    with journal.journal_of(store("damaged", *done())).open("a") as file:
        file.write("torn\n")
    theirs = journal.journal_of(store("theirs", *done()))
    theirs.write_text(theirs.read_text().replace('"origin":"', '"origin":"x'))
    for args, cause in [
        (("script", "Hi", "--before", 1), "A script can't be branched"),
        (("damaged", "Hi", "--before", 1), "damaged"),
        (("theirs", "Hi", "--before", 1), "To branch it, add --foreign"),
        (("plain", "--before", 1), "needs a prompt"),
        (("plain", "--before-loop"), "has no loop"),
    ]:
        refused = mihari("branch", *args)
        assert refused.code == 2 and cause in refused.err
    assert len(Store().ids()) == 4
