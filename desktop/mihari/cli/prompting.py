"""Putting questions on the terminal. The window or `mihari answer` may get there first."""

import contextlib
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from mihari.cli.output import is_terminal, write
from mihari.cli.progress import Progress
from mihari.cli.question_text import question_lines
from mihari.guard import replies
from mihari.guard.rules import offered_rule
from mihari.render import display
from mihari.session.question import END_OF_INPUT, Approval, Input, LimitQuestion, Question, Reply
from mihari.session.state import Session
from mihari.supervisor.commands import Answer, Command, Receipt
from mihari.words import tr

if TYPE_CHECKING:
    from mihari.cli.program_terminal import ProgramTerminal


def has_terminal() -> bool:
    if not (sys.stdin and is_terminal(sys.stdin) and is_terminal(sys.stderr)):
        return False
    if sys.platform != "win32":
        with contextlib.suppress(OSError):  # A background job that read from it would be frozen.
            return os.tcgetpgrp(0) == os.getpgrp()
    return True


class Prompter:
    """Asks questions on the terminal, and passes all other keys to the program's.

    `refresh` runs on the supervisor's thread; keys are read on another.
    """

    def __init__(
        self,
        session: Session,
        submit: Callable[[Command], Receipt],
        progress: Progress,
        program: "ProgramTerminal | None",
        *,
        interactive: bool,
    ) -> None:
        self._session = session
        self._submit = submit
        self._progress, self._program = progress, program
        self._interactive = interactive
        self._announced: set[str] = set()
        self._shown: Question | None = None
        self._line = b""
        if program:
            program.give_keyboard()
        if interactive and sys.platform != "win32":  # After Ctrl-Z, show the question again.
            signal.signal(signal.SIGCONT, lambda *_: setattr(self, "_shown", None))
        if interactive:
            threading.Thread(target=self._read_keys, daemon=True).start()

    def refresh(self) -> None:
        asked = self._session.questions if self._session.live else []
        waiting = [each for each in asked if not (isinstance(each, Input) and each.on_terminal)]
        if not self._interactive:
            for question in waiting:
                if question.id not in self._announced:
                    self._announced.add(question.id)
                    self._announce(question)
        elif self._shown not in waiting:
            self._put_away()
            if waiting and not (self._program and self._program.is_being_typed_to):
                self._show(waiting[0])
            elif self._program:
                self._program.give_keyboard()
                self._progress.release()

    def close(self) -> None:
        """Leave the terminal as it was."""
        self._put_away()
        self._progress.release()
        if self._program:
            self._program.take_keyboard()

    def _show(self, question: Question) -> None:
        if self._program:
            self._program.take_keyboard()
            self._progress.hold()
        write("\n" + question_lines(question, self._session.agent), err=True)
        _discard_typing()
        if _is_secret(question):
            _set_echo(False)
        self._shown, self._line = question, b""
        _show_keys(question)

    def _put_away(self) -> None:
        shown, self._shown = self._shown, None
        if shown and _is_secret(shown):
            _set_echo(True)
            write("", err=True)

    def _announce(self, question: Question) -> None:
        write(question_lines(question, self._session.agent), err=True)
        if not (self._session.run and self._session.run.park):
            command = f"mihari answer {self._session.id} allow|deny|TEXT --question {question.id}"
            write(tr("Waiting for the window, or for: {command}", command=command), err=True)

    def _read_keys(self) -> None:
        if sys.platform != "win32":  # In the background, a read would suspend the supervisor.
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTTIN])
        # Not sys.stdin: at exit, Python would wait for the lock that this thread holds on it.
        with contextlib.suppress(OSError), open(0, "rb", buffering=0, closefd=False) as keyboard:
            while keyboard.isatty():  # Until it hangs up. Ctrl-D only ends a line.
                try:
                    if self._program:
                        self._program.wait_for_keys()
                    keys = keyboard.read(1 << 16)
                except OSError:  # Until `fg`.
                    time.sleep(0.1)
                    continue
                if keyboard.isatty():
                    self._take(keys)

    def _take(self, keys: bytes) -> None:
        if self._program and self._program.has_keyboard:
            self._program.type(keys)
            return
        self._line += keys
        if keys and not keys.endswith(b"\n"):
            return
        line, self._line = self._line or END_OF_INPUT.encode(), b""
        text = line.decode(sys.stdin.encoding, "replace").rstrip("\r\n")
        if question := self._shown:
            self._answer(question, text)
        elif text.strip():
            write(tr("No question is waiting, so that was not sent."), err=True)

    def _answer(self, question: Question, text: str) -> None:
        reply = _reply_to(question, text)
        reply = reply and replies.to_edited(question, reply)
        error = self._submit(Answer(question.id, reply)).error if reply else None
        if error:
            write(str(error), err=True, fg="red")
        elif not reply and text.strip() and question.kind == "approval":
            command = f"mihari answer {self._session.id} allow --args JSON"
            write(tr("Answer y or n. To edit the call: {command}", command=command), err=True)
        if (error or not reply) and self._shown is question:
            _show_keys(question)


def _reply_to(question: Question, text: str) -> Reply | None:
    """The reply that a line means. None for a stray Enter or a slip."""
    if question.kind == "input":
        return Reply("text", text)
    if text == END_OF_INPUT:
        return None
    if question.wants_words:
        return Reply("text", text) if text.strip() else None
    word, _, reason = text.strip().partition(" ")
    verdict = replies.verdict_of(word)
    if verdict == "allow" and not reason:
        return Reply("allow", trust=replies.means_trust(word))
    if verdict == "deny":
        return Reply("deny", reason)
    return Reply("text", text) if question.kind == "interrupt" and word else None


def _show_keys(question: Question) -> None:
    if question.kind == "input" or question.wants_words:
        keys = ""
    elif isinstance(question, LimitQuestion) and question.budget:
        keys = tr("[y] raise it to {amount}  [n] end the run", amount=question.raised_to)
    elif isinstance(question, LimitQuestion):
        keys = tr("[y] {count} more  [n] wrap up  [Ctrl-C] stop", count=question.more)
    elif isinstance(question, Approval):
        rule = display.one_line(offered_rule(question), 60)
        keys = tr(
            "[y] approve  [t] allow {rule} for this session  [n REASON] deny  [Ctrl-C] stop",
            rule=rule,
        )
    else:
        keys = tr("[y] approve  [t] trust for this session  [n REASON] deny, or type an answer")
    write(f"{keys} > ".lstrip(), err=True, nl=False, bold=True)


def _discard_typing() -> None:
    """What was typed before the question appeared is not its answer."""
    if sys.platform != "win32":
        import termios

        with contextlib.suppress(termios.error):
            termios.tcflush(0, termios.TCIFLUSH)


def _is_secret(question: Question) -> bool:
    return isinstance(question, Input) and question.is_secret


def _set_echo(on: bool) -> None:
    if sys.platform != "win32":
        import termios

        with contextlib.suppress(termios.error):
            mode = termios.tcgetattr(0)
            mode[3] = mode[3] | termios.ECHO if on else mode[3] & ~termios.ECHO
            termios.tcsetattr(0, termios.TCSANOW, mode)
