"""Real sessions of a scripted agent with two tools."""

from mihari.session.store import Store
from mihari.supervisor import control, prepare

TOOLS = '''
    @tool
    def shell(command: str) -> str:
        """Pretends to run a command."""
        effect(command)
        return "ran " + command

    @tool
    def lookup(id: int) -> str:
        """Finds an order."""
        effect(id)
        return f"order {id}"
'''


def agent_with(mihari, steps):
    return mihari.agent(
        f"{TOOLS}\n    agent = Agent(model=Scripted({steps}), tools=[shell, lookup])"
    )


def begin(spec, prompt="Go.", **more):
    request = prepare.new_session(Store(), spec, prompt, **more)
    control.start(request)
    return Store().root / request.new.id
