"""Test connection: one small request to the model, from a process of its own."""

import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from mihari.agents import keys
from mihari.agents.definition import Definition, check_model
from mihari.agents.error_masking import Secrets
from mihari.agents.launch import plan_model
from mihari.guard.final_replies import looks_like_tool_call
from mihari.words import MihariError, Words, say

TIMEOUT = 120
"""Seconds. A local model may have to be loaded first."""


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warning", "error"]
    words: Words
    detail: str = ""
    """What the model or its server said."""


class _Reply(msgspec.Struct, frozen=True):
    text: str = ""
    called: bool = False
    errors: tuple[str, ...] = ()
    """The names of an exception and of its causes."""
    message: str = ""
    status: int | None = None


class ConnectionTest:
    """One test of a definition's model.

    `path` is where the definition is, or will be. A `key` beats any that is set.
    """

    def __init__(self, definition: Definition, path: Path, key: str = "") -> None:
        self._definition, self._path, self._key = definition, path, key
        self._process: subprocess.Popen[bytes] | None = None
        self._cancelled = False
        self._starting = threading.Lock()

    def run(self) -> Finding:
        try:
            check_model(self._definition)
            return _judge(self._ask(), self._definition)
        except MihariError as error:
            return Finding("error", error.words)

    def cancel(self) -> None:
        """End the test, from any thread."""
        with self._starting:
            self._cancelled = True
            if self._process:
                self._process.kill()

    def _ask(self) -> _Reply:
        variables = keys.variables_for([self._path]) | self._definition.aws_variables()
        if self._key and (name := self._definition.key_name()):
            variables[name] = self._key
        plan = plan_model(self._definition, self._path, variables)
        with self._starting:
            if self._cancelled:
                raise MihariError("The test was cancelled.")
            process = self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "mihari.probe.no_code.connection"],
                env=variables | {"AWS_MAX_ATTEMPTS": "1"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        with process:
            try:
                output, _ = process.communicate(msgspec.json.encode(plan), TIMEOUT)
                reply = msgspec.json.decode(output, type=_Reply)
            except subprocess.TimeoutExpired:
                raise MihariError("No answer came in {n} seconds.", n=TIMEOUT) from None
            except msgspec.DecodeError:
                raise MihariError("The test ended without a result.") from None
            finally:
                process.kill()
        secrets = Secrets(
            keys.known_keys([self._path]), [variables.get(plan.key_variable or "", "")]
        )
        return msgspec.structs.replace(reply, message=secrets.hidden_in(reply.message))


def _judge(reply: _Reply, definition: Definition) -> Finding:
    if reply.errors:
        return Finding("error", _cause(reply, definition), reply.message)
    if reply.called:
        return Finding("ok", say("The model answered, and it can call tools."))
    if looks_like_tool_call(reply.text):
        words = say(
            "The model wrote its tool call as text, so no tool would run. Choose a model, or a "
            "chat template, that supports tools."
        )
    else:
        words = say("The model answered, but did not call the tool that it was asked to call.")
    return Finding("warning", words, reply.text)


def _cause(reply: _Reply, definition: Definition) -> Words:
    errors, message = " ".join(reply.errors), reply.message.lower()
    model, provider = definition.model or "", definition.provider
    if "Connect" in errors or "Timeout" in errors:
        if provider == "ollama":
            return say("Ollama does not answer. Start it, or check its address.")
        return say("The server does not answer. Check its address, and your connection.")
    if reply.status in (401, 403) or any(s in errors for s in ("Credential", "Profile", "Token")):
        if provider == "bedrock":
            return say(
                "AWS credentials are missing, expired, or not allowed to use this model. "
                "Check the profile, or sign in again."
            )
        if name := definition.key_name():
            return say("The key in {name} was refused.", name=name)
        return say("This server needs a key.")
    if reply.status == 404 or "model identifier is invalid" in message:
        if provider == "ollama":
            return say("That model is not installed. Run: ollama pull {model}", model=model)
        if provider == "bedrock":
            return say("This region has no model {model}.", model=model)
        return say(
            "There is no model {model} at that address. Check the name, and whether the address "
            "should end in /v1.",
            model=model,
        )
    if reply.status in (402, 429) or "Throttl" in errors:
        return say("The account is over its rate limit, or out of credit.")
    if "support" in message and "tool" in message:
        return say("This model can't call tools. Choose another.")
    return say("The request failed.")
