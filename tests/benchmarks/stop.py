"""How long Stop takes in each state, beside the SDK's own `agent.cancel()`."""

import subprocess
import sys
import time
from pathlib import Path

import psutil

from mihari.supervisor import control
from tests.benchmarks.rig import is_quick, ms, scratch, table
from tests.support.bench import eventually
from tests.support.stuck_agents import STATES

TIMEOUT = 3
CANCELLING = """
import threading
threading.Thread(target=lambda: (wait_for("cancel"), agent.cancel()), daemon=True).start()
agent("go")
effect("returned")
"""
MIHARI = Path(sys.executable).with_name("mihari")


def with_mihari(code, stop):
    """Until the agent's whole tree is gone, and the caller knows it."""
    with scratch() as mihari:
        options = ["--allow", "*"] if code else []
        running = mihari.start("run", mihari.agent(code or STATES["tool asleep"]), "go", *options)
        eventually(lambda: "there" in mihari.effects or mihari.session().questions)
        folder = mihari.latest
        began = time.perf_counter()
        stop(folder)
        took = time.perf_counter() - began
        assert {process.pid for process in mihari.processes()} <= {running.pid}
        mihari.finish(running)
    return took


def by_command(folder):
    subprocess.run([MIHARI, "stop", folder.name], check=True, capture_output=True)


def with_cancel(code):
    with scratch() as mihari:
        mihari.agent(code + CANCELLING)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        alone = subprocess.Popen([sys.executable, "agent.py"], cwd=mihari.folder, **quiet)
        eventually(lambda: "there" in mihari.effects)
        began = time.perf_counter()
        mihari.release("cancel")
        while "returned" not in mihari.effects and time.perf_counter() - began < TIMEOUT:
            time.sleep(0.002)
        took = time.perf_counter() - began
        for process in mihari.processes():
            try:
                process.kill()
            except psutil.Error:
                continue
        alone.wait()
    return ms(took) if took < TIMEOUT else f"not in {TIMEOUT} s"


def main():
    quick = is_quick()
    states = {"tool asleep": STATES["tool asleep"]} if quick else STATES | {"question open": None}
    rounds = range(1 if quick else 5)
    rows = [
        (
            state,
            ms(max(with_mihari(code, control.stop) for _ in rounds)),
            ms(max(with_mihari(code, by_command) for _ in rounds)),
            with_cancel(code) if code and state != "importing" else "–",
        )
        for state, code in states.items()
    ]
    table("Stop", ["state", "Stop button", "`mihari stop`", "`agent.cancel()` returns"], rows)


if __name__ == "__main__":
    main()
