"""What the scripted models of all frameworks share: a side-effect log, and a strict eye."""

import json
import os
import time
from pathlib import Path

LAST_WORDS = "This is all I found."


def log(name, value):
    with open(Path(os.environ["TEST_LOGS"], name), "a", encoding="utf-8") as file:
        file.write(json.dumps(value, default=repr) + "\n")


def effect(what):
    """Count a side effect where Mihari has no hand in it."""
    log("effects", what)


def wait_for(name):
    """Block until the test calls `release(name)`."""
    while not Path(os.environ["TEST_LOGS"], name).exists():
        time.sleep(0.01)


def call(tool, /, **args):
    return {"name": tool, "input": args}


def _blocks(message, kind):
    return [block[kind] for block in message["content"] if kind in block]


def steps_taken(messages):
    taken = 0
    for message in messages:
        if message["role"] == "assistant":
            taken += 1
        elif not _blocks(message, "toolResult"):
            taken = 0
    return taken


def check_history(messages):
    owed = []
    for index, message in enumerate(messages):
        if message["role"] != ("user", "assistant")[index % 2] or not message["content"]:
            raise ValueError(f"malformed history: message {index} is empty or out of turn")
        if sorted(each["toolUseId"] for each in _blocks(message, "toolResult")) != sorted(owed):
            raise ValueError(f"malformed history: message {index} has the wrong results")
        owed = [each["toolUseId"] for each in _blocks(message, "toolUse")]
    if messages[-1]["role"] != "user":
        raise ValueError("malformed history: it doesn't end with the user")
