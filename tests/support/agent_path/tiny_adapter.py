"""An example of an adapter that gates tools and nothing else, here for `tiny_agents`.

In the agent's process the probe is the package `_mihari`. An adapter inside it imports `..kit`.
"""

from _mihari import protocol as p
from _mihari.kit import attaching, scope
from _mihari.kit.calls import Call
from _mihari.kit.import_hooks import after_import
from _mihari.kit.wrapping import wrap


def watch():
    after_import("tiny_agents", _attach)


def driver_for(target):
    """None: its agents are callable, so Mihari runs one as a function from prompt to answer."""


def _attach(framework):
    with attaching.guarding("tiny-agents"):
        wrap(framework.Agent, "__call__", _invoke)
        wrap(framework.Agent, "run_tool", _gate)


def _invoke(original, agent, prompt):
    tools = [p.Tool(name, each.__doc__ or "") for name, each in agent.tools.items()]
    attaching.announce("tiny", tools, gates_models=False)
    with scope.entered(scope.for_invocation(prompt)):
        return original(agent, prompt)


def _gate(original, agent, id, name, args):
    inside = scope.current()
    call = Call(id, inside.turn, parent=inside.call, tool=name, args=args)
    if name in agent.tools and (refusal := call.permission().result()):
        call.end("error", refusal)  # The supervisor has it on record as denied or blocked.
        return True, refusal
    with scope.running(call):
        failed, text = original(agent, id, name, call.args)  # A person may have edited them.
    call.end("error" if failed else "ok", text)  # This framework has caught what the tool raised.
    return failed, "\n".join([text, *call.notes_on(text, failed=failed)])
