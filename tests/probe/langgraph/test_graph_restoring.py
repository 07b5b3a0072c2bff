"""A named graph's checkpoints are in the journal, and nowhere else."""

from mihari.supervisor import control, to_model
from tests.support.bench import eventually


def prompts_seen(mihari):
    turns = [turn for turn in mihari.requests[-1]["messages"] if turn["role"] == "user"]
    return [block["text"] for turn in turns for block in turn["content"] if "text" in block]


def test_the_journal_decides_what_is_restored_and_not_the_graphs_own_checkpointer(mihari, graph):
    spec = graph("""
        class Shared(InMemorySaver):
            def get_tuple(self, config):
                effect("read another session's thread")

        agent = hand_built(Scripted("Noted."), [], checkpointer=Shared())
        agent = agent.with_config(configurable={"thread_id": "fixed"})
    """)
    mihari("run", spec, "One")
    mihari("resume", mihari.latest.name, "Two")
    assert prompts_seen(mihari) == ["One", "Two"]

    journal = mihari.latest / "journal.jsonl"
    lines = journal.read_bytes().splitlines(keepends=True)
    first_call = next(at for at, line in enumerate(lines) if b'"model_started"' in line)
    journal.write_bytes(b"".join(lines[:first_call]))
    assert mihari("resume", mihari.latest.name, "Three").code == 0
    assert prompts_seen(mihari) == ["One", "Three"]
    assert "Noted." not in mihari.last_request_text()
    assert mihari.effects == []


def test_a_channel_that_is_rebuilt_from_earlier_writes_is_restored(mihari, graph):
    spec = graph("""
        from typing import TypedDict
        from langgraph.channels import DeltaChannel

        class State(TypedDict):
            question: str
            answer: Annotated[list, DeltaChannel(lambda old, writes: sum(writes, old))]

        agent = StateGraph(State).add_node("note", lambda state: {"answer": [state["question"]]})
        agent.add_edge(START, "note")
    """)
    mihari("run", spec, "One")
    assert mihari("resume", mihari.latest.name, "Two", "--json").json["answer"] == '["One", "Two"]'


def test_a_subgraph_is_parked_resumed_and_stopped_with_no_call_lost(mihari, graph):
    spec = graph('''
        @tool
        async def hang():
            """Never return."""
            effect("hang")
            await asyncio.sleep(600)

        def first(messages):
            return call("delete", path="a") if len(messages) == 1 else "Fine."

        worker = create_agent(Scripted(first, call("hang")), [delete, hang], name="worker")
        agent = StateGraph(MessagesState).add_node(worker).add_edge(START, "worker")
    ''')
    parked = mihari("run", spec, "Go", "--allow", "hang", "--no-wait")
    assert (parked.code, mihari.questions()[0].agent) == (5, "worker")
    mihari("answer", mihari.latest.name, "allow")
    eventually(lambda: "hang" in mihari.effects)
    control.stop(mihari.latest)

    assert mihari("resume", mihari.latest.name, "And?", "--json").json["answer"] == "Fine."
    assert mihari.effects == ["delete a", "hang"]
    assert "deleted a" in mihari.last_request_text()
    assert to_model.UNKNOWN in mihari.last_request_text()


def test_a_long_conversation_is_not_stored_again_at_each_step(mihari, graph):
    spec = graph('''
        @tool
        def read(page: int, state: Annotated[dict, InjectedState]):
            """Read a page."""
            effect(len(state["messages"]))
            return f"{page} " * 2000

        steps = [call("read", page=page) for page in range(20)]
        agent = create_react_agent(Scripted(*steps, "Read."), [read])
        agent = agent.with_config(recursion_limit=99)
    ''')
    rules = [f"--allow=read(page={page})" for page in range(19)]
    assert mihari("run", spec, "Go", *rules, "--no-wait").code == 5
    mihari("answer", mihari.latest.name, "allow")
    assert mihari.finished().json["answer"] == "Read."
    assert mihari.effects == list(range(2, 42, 2))
    assert (mihari.latest / "journal.jsonl").stat().st_size < 1_000_000
