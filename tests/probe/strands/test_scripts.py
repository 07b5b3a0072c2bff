import os
import subprocess
import sys
import sysconfig

import pytest

from mihari.session import records as r
from tests.support import mock_providers
from tests.support.bench import eventually
from tests.support.systems import WINDOWS

DRIVER = """
def converse(agent, prompt, hint):
    result = agent(prompt)
    while result.stop_reason == "interrupt":
        responses = []
        for interrupt in result.interrupts:
            reply = input(f"{interrupt.reason} {hint}: ")
            if reply == "q":
                sys.exit(0)
            response = {"interruptId": interrupt.id, "response": reply}
            responses.append({"interruptResponse": response})
        result = agent(responses)
    return result
"""


def script(mihari, code):
    mihari.agent(DRIVER + code, "script.py")
    return "script.py"


def test_an_interrupt_in_a_tool_on_the_default_bedrock_model(mihari):
    name = script(
        mihari,
        """
@tool(context=True)
def delete(name: str, tool_context: ToolContext):
    "Delete."
    if tool_context.interrupt("confirm", reason=f"Delete {name}?") != "y":
        return False
    effect(name)
    return True

if __name__ == "__main__":
    print(sys.argv[1:], os.getcwd())
    converse(Agent(tools=[delete]), sys.argv[2], "(y/N)")
""",
    )
    with mock_providers.MockProviders([mock_providers.call("delete", name="a"), "Kept."]) as mock:
        arguments = "run", name, "tidy up", "--allow", "delete", "--", "--task", "{prompt}"
        running = mihari.start(*arguments, env=os.environ | mock.environment())
        question = mihari.answer("deny")
        finished = mihari.finish(running)
    assert (question.kind, question.choices) == ("input", ("y", "n"))
    assert (question.name, question.tool, question.args) == ("confirm", "delete", {"name": "a"})
    assert finished.out.splitlines() == [
        f"['--task', 'tidy up'] {mihari.folder}",
        "",
        "Tool #1: delete",
        "",
        "Kept.",
    ]
    assert "by this tool, and said no" in mock.requests[1].results[0]
    session = mihari.session()
    assert [row.text for row in session.rows if isinstance(row, r.Prompted)] == ["tidy up"]
    assert (session.answer, session.spending.cost > 0, mihari.effects) == ("Kept.", True, [])


def test_t_is_trust_for_a_hook_that_remembers_it_itself(mihari):
    name = script(
        mihari,
        """
from strands.session import FileSessionManager

@tool
def step(n: int):
    "Step."
    effect(n)
    return f"at {n}"

def approve(event: BeforeToolCallEvent):
    if event.agent.state.get("trusted"):
        return
    reply = event.interrupt("approve", reason="Step?")
    event.agent.state.set("trusted", reply == "t")
    event.cancel_tool = reply not in "ty"

model = Scripted(call("step", n=1), call("step", n=2), call("step", n=3), "Done.")
own = FileSessionManager("mine", storage_dir="own")
converse(Agent(model=model, tools=[step], hooks=[approve], session_manager=own), "go", "(t/y/N)")
""",
    )
    running = mihari.start("run", name)
    mihari.answer("allow")
    mihari.answer("t")
    assert mihari.finish(running).code == 0
    assert (mihari.effects, mihari.session().asked) == ([1, 2, 3], 2)

    again = mihari("resume", mihari.latest.name, "--no-wait")
    assert "restarts from the beginning" in again.err
    assert '{"trusted": true}' in again.err
    assert (again.code, mihari.effects) == (3, [1, 2, 3])


def test_a_counter_that_quit_at_a_question_starts_again(mihari):
    name = script(
        mihari,
        """
from strands.session import FileSessionManager

@tool(context=True)
def count(tool_context: ToolContext):
    "Count."
    now = (tool_context.agent.state.get("count") or 0) + 1
    tool_context.agent.state.set("count", now)
    effect(now)
    return now

def approve(event: BeforeToolCallEvent):
    event.cancel_tool = event.interrupt("next", reason="Next?") != "y"

own = FileSessionManager("counter", storage_dir="own")
agent = Agent(model=Scripted(call("count")), tools=[count], hooks=[approve], session_manager=own)
converse(agent, "count", "(y/N/q)")
""",
    )
    for expected in ([1, 2], [1, 2, 3, 4]):
        running = mihari.start("run", name, "--json")
        eventually(lambda: mihari.session().live)
        for reply in "yyq":
            assert mihari.answer(reply).choices == ("y", "n", "q")
        finished = mihari.finish(running)
        assert (finished.code, mihari.effects) == (0, expected)
        assert finished.outcomes[-1] == ("count", "cancelled")
    assert "abandons the question" in finished.err


PAGES = """
@tool
def page(n: int):
    "Page."
    return f"page {n} is about topic {n * 7919}"

def reader(pages):
    return Agent(model=Scripted(*[call("page", n=n) for n in range(pages)], "Read."), tools=[page])
"""


def test_each_task_has_its_own_count_even_side_by_side(mihari):
    name = script(
        mihari,
        PAGES
        + """
async def main():
    await asyncio.gather(*(reader(2).invoke_async(f"task {n}") for n in range(4)))
asyncio.run(main())
print(reader(9)("too long"), reader(1)("short"), sep="")
""",
    )
    finished = mihari("run", name, "--allow", "page", "--max-iterations", "3", "--json")
    assert (finished.code, finished.json["iterations"], finished.json["answer"]) == (3, 2, "Read.")
    assert len([row for row in mihari.session().rows if isinstance(row, r.Halted)]) == 1


def test_a_call_that_the_script_gave_up_on_is_no_longer_asked(mihari):
    impatient = """
async def main():
    task = asyncio.create_task(reader(1).invoke_async("go"))
    await asyncio.to_thread(wait_for, "give up")
    task.cancel()
    await asyncio.to_thread(wait_for, "end")
asyncio.run(main())
"""
    running = mihari.start("run", script(mihari, PAGES + impatient), "--json")
    mihari.questions()
    mihari.release("give up")
    eventually(lambda: mihari.session().status == "running")
    mihari.release("end")
    assert mihari.finish(running).outcomes == [("page", "cancelled")]


def test_budgets_cap_a_script_that_retries_for_ever(mihari):
    retry = "while True:\n    try: reader(0)('again')\n    except BaseException: pass\n"
    shown = mihari("run", script(mihari, PAGES + retry), "--max-tokens", "500", "--json").json
    assert (shown["reason"], len(mihari.requests)) == ("tokens", 5)


def test_a_function_from_prompt_to_answer(mihari):
    ask = "async def ask(q):\n    return f'{q}: {await reader(1).invoke_async(q)}'"
    finished = mihari(
        "run", script(mihari, PAGES + ask) + ":ask", "何", "--allow", "page", "--json"
    )
    assert (finished.json["answer"], finished.json["iterations"]) == ("何: Read.", 2)


def test_plain_input_is_a_question_and_no_agent_means_unsupervised(mihari):
    code = "print('Who?')\nprint('Hello', sys.stdin.readline().strip(), input('Age? '))"
    mihari.agent(code, "plain.py", prelude="import sys\n")
    running = mihari.start("run", "plain.py")
    question = mihari.answer("no")
    assert (str(question.text), question.free_text) == ("Who?", True)
    mihari.answer("42")
    finished = mihari.finish(running)
    assert (finished.code, finished.out) == (0, "Who?\nHello no 42\n")
    assert "unsupervised" in finished.err


@pytest.mark.skipif(WINDOWS, reason="Piped input is not passed on there.")
def test_pipes_carry_a_scripts_very_bytes(mihari):
    data = "葛\U000e0100飾\xa0\x1b[1m,x\r\n".encode() + "日本".encode("cp932")
    mihari.agent(
        "sys.stdout.buffer.write(sys.stdin.buffer.read())", "cat.py", prelude="import sys\n"
    )
    command = [sys.executable, "-m", "mihari", "run", mihari.folder / "cat.py"]
    assert subprocess.run(command, input=data, capture_output=True).stdout == data


@pytest.fixture
def own_python(mihari):
    """A project's own environment, which has Strands and has no Mihari."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], cwd=mihari.folder)
    [site] = (mihari.folder / ".venv").glob("[Ll]ib/**/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return site


def test_it_runs_on_the_projects_own_python(mihari, own_python):
    (mihari.folder / "deep").mkdir()
    code = """
        import importlib.util
        print(sys.prefix, importlib.util.find_spec("mihari"), Agent(model=Scripted("Hi."))("x"))
    """
    mihari.agent(code, "deep/script.py")
    assert f"{mihari.folder / '.venv'} None Hi." in mihari("run", "deep/script.py").out


def test_a_version_that_cannot_be_guarded_is_refused(mihari, own_python):
    old = own_python / "strands_agents-1.10.0.dist-info"
    old.mkdir()
    (old / "METADATA").write_text("Name: strands-agents\nVersion: 1.10.0\n")
    code = "try:\n    import strands\nexcept BaseException:\n    pass\nprint('ran')"
    mihari.agent(code, "script.py", prelude="")
    finished = mihari("run", "script.py")
    assert (finished.code, finished.out) == (1, "")
    assert "strands-agents 1.10.0" in finished.err
    assert "pip install --upgrade" in finished.err
