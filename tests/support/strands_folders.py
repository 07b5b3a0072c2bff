"""Folders written by Strands' own session managers, through the real SDK."""

import os
import subprocess
import sys

_PROGRAM = """
import sys, warnings
warnings.simplefilter("ignore")
from strands import Agent, tool
from strands.session import FileSessionManager, SnapshotSessionManager
from strands.storage import LocalFileStorage
from scripted_model import Scripted, call

@tool
def lookup(id: str):
    "Look an order up."
    raise ValueError("注文がありません")

@tool
def photo():
    "Take a photo."
    image = {"format": "png", "source": {"bytes": b"PNG"}}
    return {"status": "success", "content": [{"json": {"size": 3}}, {"image": image}]}

for manager in (
    FileSessionManager("Order Chat", storage_dir=sys.argv[1] + "/files"),
    SnapshotSessionManager("Order Chat", storage=LocalFileStorage(sys.argv[1] + "/snapshots")),
):
    model = Scripted(call("photo"), *[call("lookup", id="1042")] * 4, "Not found.", log=False)
    agent = Agent(model=model, tools=[lookup, photo], session_manager=manager)
    agent("Where is order 1042?")
    model.steps = ["You are welcome."]
    agent("Thanks.")
"""


def write_folders(root, environment=os.environ):
    """Makes `root/files` and `root/snapshots`, which hold the same conversation."""
    command = [sys.executable, "-c", _PROGRAM, str(root)]
    subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)


def contents(folder):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in [folder, *folder.rglob("*")]
    }
