"""Kill a session's processes at random moments, and check the promises from outside."""

import contextlib
import random
import threading
import time
from collections import Counter
from dataclasses import dataclass, field

import psutil

from mihari.session import lock
from mihari.session.journal import Follower
from mihari.session.question import Reply
from mihari.session.state import Call
from mihari.session.store import Store
from mihari.supervisor import command_socket, commands, control, prepare
from mihari.supervisor.commands import Request
from mihari.words import MihariError
from tests.support.bench import eventually
from tests.support.systems import WINDOWS

KINDS = ("supervisor", "keeper", "agent", "child")

# Every call has a ticket that the model never gives out twice, so a repeat is Mihari's fault.
AGENT = """
import random, uuid

def act(kind, ticket):
    time.sleep(random.random() / 100)
    effect([kind, ticket])
    time.sleep(random.random() / 100)
    return f"did {ticket}"

@tool
def free(ticket: str):
    "Allowed by a rule."
    return act("free", ticket)

@tool
def guarded(ticket: str):
    "Needs an approval."
    return act("guarded", ticket)

@tool(context=True)
def asks(ticket: str, tool_context: ToolContext):
    "Asks by itself."
    return tool_context.interrupt("sure") == "y" and act("asks", ticket)

def some(*tools):
    return lambda _: [call(name, ticket=uuid.uuid4().hex) for name in tools]

inner = Agent(name="inner", model=Scripted(some("guarded", "asks"), "ok"), tools=[guarded, asks])
delegate = lambda _: call("inner", input=uuid.uuid4().hex)
steps = [some("free", "guarded", "asks"), delegate, some("guarded", "guarded")]
model = Scripted(lambda messages: random.choice(steps)(messages))
agent = Agent(model=model, tools=[free, guarded, asks, inner.as_tool()])
"""


IN_CHILDREN = f"""{AGENT}
import multiprocessing

def work():
    model = Scripted(some("free", "guarded"), some("guarded"), "ok")
    Agent(model=model, tools=[free, guarded])("go")

@tool(name="inner")
def in_child(input: str):
    "Hands over to another process."
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join()
    if child.exitcode:
        os._exit(9 + 128)

agent = Agent(model=Scripted(delegate), tools=[in_child])
"""


@dataclass
class Report:
    kills: Counter = field(default_factory=Counter)
    effects: int = 0
    parked: int = 0
    faults: list = field(default_factory=list)


def victim(supervisor, kind):
    process = supervisor
    for _ in range(KINDS.index(kind)):
        children = [each for each in process.children() if not _is_console(each)]
        process = children[0]
    return process


def _is_console(process):
    return WINDOWS and "conhost" in "".join(process.cmdline()[:1])


def kill_at_random(mihari, seed, kills, code=AGENT):
    chance, report, approved = random.Random(seed), Report(), set()
    choices = {"allow": ["free", "asks", "inner"], "max_iterations": 10_000}
    choices["not_loops"] = ["free", "guarded", "asks", "inner"]
    request = prepare.new_session(Store(), mihari.agent(code), "go", choices=choices)
    for _ in range(kills):
        supervisor = psutil.Process(control.start(request).pid)
        request = Request(folder=request.folder)
        with _answering(mihari, random.Random(chance.random()), approved):
            if chance.random() < 0.85:  # Else the kill lands while it is starting.
                before = len(mihari.requests)
                eventually(lambda n=before: len(mihari.requests) > n or not mihari.session().live)
            time.sleep(chance.random() * 0.4)
            kind = chance.choice(KINDS if code is IN_CHILDREN else KINDS[:-1])
            while not _kill(supervisor, kind) and mihari.session().live:
                time.sleep(0.005)
            report.kills[kind] += 1
        eventually(lambda: not lock.is_held(mihari.latest))
        eventually(lambda: not mihari.processes(), timeout=10)
        session = mihari.session()
        report.parked += session.status == "waiting"
        if session.damaged or session.ending.reason != "crash":
            report.faults.append(f"it ended otherwise: {session.ending}")
    report.effects = len(mihari.effects)
    report.faults += _broken_promises(mihari, approved)
    return report


def _kill(supervisor, kind):
    with contextlib.suppress(IndexError, psutil.Error):
        victim(supervisor, kind).kill()
        return True
    return False


@contextlib.contextmanager
def _answering(mihari, chance, approved):
    """A person at the window, who says yes to most things."""
    done, folder = threading.Event(), mihari.latest

    def answer():
        follower = Follower(folder, rows=False)
        while not done.wait(chance.random() / 50):
            follower.poll()
            for question in follower.session.questions[:1]:
                verdict = chance.choice(["allow", "allow", "allow", "deny"])
                if verdict == "allow":
                    approved.add(question.args["ticket"])
                with contextlib.suppress(MihariError):
                    command_socket.send(folder, commands.Answer(question.id, Reply(verdict)))

    person = threading.Thread(target=answer)
    person.start()
    try:
        yield
    finally:
        done.set()
        person.join()


def _broken_promises(mihari, approved):
    ran = Counter(ticket for _, ticket in mihari.effects)
    calls = [row for row in mihari.session().rows if isinstance(row, Call) and row.tool != "inner"]
    listed = Counter(call.args["ticket"] for call in calls)
    recorded = {call.args["ticket"]: call.outcome for call in calls}
    faults = [f"ran twice: {ticket}" for ticket, times in ran.items() if times > 1]
    faults += [f"listed twice: {ticket}" for ticket, times in listed.items() if times > 1]
    done = [call for call in calls if call.outcome == "ok" and not call.ran_after_no]
    faults += [f"ok, but never ran: {call.args}" for call in done if not ran[call.args["ticket"]]]
    for kind, ticket in mihari.effects:
        if kind != "free" and ticket not in approved:
            faults.append(f"ran unapproved: {ticket}")
        if recorded.get(ticket) not in ("ok", "unknown"):
            faults.append(f"ran, but is on record as {recorded.get(ticket)}: {ticket}")
    return faults
