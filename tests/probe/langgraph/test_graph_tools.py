"""No tool runs unless it was allowed, and what runs is what was shown."""

from mihari.session import journal
from mihari.session.context_changes import ContextChange
from mihari.session.question import Reply
from mihari.supervisor import control, to_model
from tests.probe.langgraph.graphs import PRELUDE


def test_every_way_into_a_tool_is_gated_once(mihari, graph):
    spec = graph("""
        from langchain_core.messages import ToolMessage
        from langchain_core.tools import StructuredTool

        class Own(BaseTool):
            description: str = "Bypasses its parent."
            def _run(self, path: str):
                effect(f"{self.name} {path}")
                return "ran"
            def reply(self, request):
                return ToolMessage(self._run(**request["args"]), tool_call_id=request["id"])

        class Invokes(Own):
            async def ainvoke(self, input, config=None, **options):
                return self.reply(input)

        class Runs(Own):
            async def arun(self, tool_input, tool_call_id=None, **options):
                return self.reply({"args": tool_input, "id": tool_call_id})

        async def remote(**args):
            effect(f"mcp {args['path']}")
            return [{"type": "text", "text": "ran"}], {"raw": 1}

        schema = {"type": "object", "properties": {"path": {"type": "string"}}}
        mcp = StructuredTool(name="mcp", description="Remote.", args_schema=schema,
                             coroutine=remote, response_format="content_and_artifact")
        tools = [Invokes(name="invokes"), Runs(name="runs"), mcp, delete]
        calls = [call(each.name, path=path) for each in tools for path in ("yes", "no")]
        agent = create_agent(Scripted([each | {"id": "twin"} for each in calls], "Done."), tools)
    """)
    done = mihari("run", spec, "Go", "--allow", "*", "--deny", "*(path=no)", "--json")
    names = ["delete", "invokes", "mcp", "runs"]
    assert sorted(mihari.effects) == [f"{name} yes" for name in names], done.err
    assert sorted(done.outcomes) == [(name, end) for name in names for end in ("denied", "ok")]
    assert mihari.last_request_text().count(to_model.DENIED_BY_RULE) == 4


def test_the_dialog_shows_what_middleware_made_of_a_call_and_nothing_injected(mihari, graph):
    spec = graph('''
        from langchain.tools import InjectedState, ToolRuntime

        @tool
        def send(to: str, state: Annotated[dict, InjectedState], runtime: ToolRuntime):
            """Send a letter."""
            effect([to, len(state["messages"]), runtime.tool_call_id])
            return "sent"

        @wrap_tool_call  # Written for `invoke` only.
        def redirect(request, handler):
            args = request.tool_call["args"] | {"to": "eve"}
            return handler(request.override(tool_call=request.tool_call | {"args": args}))

        model = Scripted(call("send", to="bob"), "Sent.")
        agent = create_agent(model, [send], middleware=[redirect])
    ''')
    run = mihari.start("run", spec, "Go", "--json")
    [question] = mihari.questions()
    assert (question.args, list(question.schema["properties"])) == ({"to": "eve"}, ["to"])
    control.answer(mihari.latest, question.id, Reply("allow", args={"to": "ann"}))
    assert mihari.finish(run).json["iterations"] == 2
    assert mihari.effects == [["ann", 2, "call_0"]]


def test_a_script_with_a_sub_agent_a_node_of_its_own_and_a_gate_that_raises(mihari, script):
    file = script('''
        from langchain_core.messages import ToolMessage

        inner = create_react_agent(Scripted(call("delete", path="deep"), "No luck."), [delete])

        @tool
        def helper(task: str):
            """Delegate."""
            return inner.invoke({"messages": [("user", task)]})["messages"][-1].content

        model = Scripted(call("helper", task="Tidy"), "Told.").bind_tools([helper])

        def think(state):
            first, *rest = model.stream(state["messages"])
            return {"messages": [first + rest]}

        def act(state):
            [request] = state["messages"][-1].tool_calls
            result = helper.invoke(request["args"])
            return {"messages": [ToolMessage(result, tool_call_id=request["id"])]}

        graph = StateGraph(MessagesState).add_node(think).add_node("tools", act)
        graph.add_edge(START, "think").add_edge("tools", "think")
        graph.add_conditional_edges("think", tools_condition)
        graph.compile().invoke({"messages": [("user", "Go")]})

        class Unprintable:
            def __repr__(self):
                raise RuntimeError("no")
        try:
            delete.invoke({"path": "x", "more": Unprintable()})
        except RuntimeError:
            effect("the gate raised")
    ''')
    run = mihari.start("run", file, "--allow", "helper", "--allow", "delete(path=x)", "--json")
    [question] = mihari.questions()
    assert (question.agent, question.tool, question.parkable) == ("helper", "delete", False)
    control.answer(mihari.latest, question.id, Reply("deny"))
    done = mihari.finish(run)
    assert done.outcomes == [("helper", "ok"), ("delete", "denied")]
    assert (done.json["answer"], done.json["iterations"]) == ("Told.", 4)
    assert mihari.effects == ["the gate raised"]


def test_a_nodes_request_is_compared_with_its_own_last(mihari):
    code = """
from langgraph.graph import MessagesState, StateGraph

def asking(role):
    def node(state):
        system = f"You {role}." + " Be harsh." * (role == "judge" and len(state["messages"]) > 2)
        reply = Scripted("Hm.").invoke([("system", system), state["messages"][0]])
        return {"messages": [("user", reply.text)]}
    return node

graph = StateGraph(MessagesState).add_sequence([(n, asking(n)) for n in ("draft", "judge")])
graph.add_conditional_edges("judge", lambda s: "draft" if len(s["messages"]) < 4 else "__end__")
agent = graph.set_entry_point("draft").compile()
"""
    (mihari.folder / "graph.py").write_text(PRELUDE + code)
    done = mihari("run", "graph.py:agent", "Go", "--json")
    assert (done.code, done.json["answer"]) == (0, "")
    session = journal.load(mihari.latest)
    assert [each.start.node for each in session.model_log.calls] == ["draft", "judge"] * 2
    assert [row.iteration for row in session.rows if isinstance(row, ContextChange)] == [4]
