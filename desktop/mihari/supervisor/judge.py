"""The ruling on a session's call, from the rules, the protected files and earlier answers."""

import contextlib
import os
from pathlib import Path
from typing import Any

from mihari import places
from mihari.agents import moved, remembered
from mihari.agents.launch import launch_files
from mihari.guard import policy
from mihari.guard.conversion import judge_both_forms
from mihari.guard.policy import Ruling
from mihari.guard.rules import parse_rule
from mihari.guard.subject import Subject
from mihari.probe import protocol as p
from mihari.render.display import brief_args
from mihari.session.question import Approval, Question
from mihari.session.state import Call, Session
from mihari.words import MihariError, Words, say


class Judge:
    def __init__(self, folder: Path, session: Session) -> None:
        self._session = session
        self._remembered = remembered.Watched(session.agent.spec)
        own = [str(places.home()), os.path.realpath(folder.parent)]
        self._protected = [*own, *launch_files(session.agent)]
        self._left_behind = moved.rules_left_behind(session.agent.spec)

    def ruling(self, subject: Subject, schema: dict[str, Any] | None, call: Call | None) -> Ruling:
        session = self._session
        try:
            rule_sets: list[policy.RuleSet] = [session.options, self._remembered.current()]
            ruling = judge_both_forms(subject, schema, rule_sets, self._protected, session.tools)
        except MihariError as unreadable:
            return Ruling("ask", unreadable.words)
        if ruling.action == "allow" or ruling.why is None:
            ruling = self._ruling_left_behind(subject) or ruling
        if call and ruling.action != "deny" and (why := self._reason_to_ask(call, ruling)):
            return Ruling("ask", why)
        return ruling

    def ruling_on(self, call: p.Proposal) -> Ruling:
        subject = Subject(call.tool, call.args, self._session.agent.folder, call.paths)
        return self.ruling(subject, call.schema, None)

    def against(self, call: p.Proposal) -> p.Ruled:
        """What the rules hold against a call that might need no gate."""
        ruling = self.ruling_on(call)
        is_named = False
        with contextlib.suppress(MihariError):  # The ruling says so.
            is_named = policy.is_named_against(
                call.tool, [self._session.options, self._remembered.current()]
            )
        return p.Ruled(ruling.action == "deny", is_named)

    def asks_itself(self, tool: str) -> bool:
        with contextlib.suppress(MihariError):  # The ruling says so.
            return tool in self._remembered.current().asking_tools
        return False

    def remember_asking(self, tool: str) -> None:
        with contextlib.suppress(MihariError, OSError):  # It only spares a dialog.
            if tool not in (known := self._remembered.current().asking_tools):
                remembered.change(self._session.agent.spec, asking_tools=(*known, tool))

    def decides(self, question: Question) -> bool:
        """Whether a rule now decides the call that a question waits on."""
        if not isinstance(question, Approval) or question.tool is None:
            return False
        session = self._session
        subject = Subject(question.tool, question.args, session.agent.folder, question.paths)
        action = self.ruling(
            subject, question.schema, session.calls.get(question.call or "")
        ).action
        return action == "deny" or (action == "allow" and question.edit is None)

    def _reason_to_ask(self, call: Call, ruling: Ruling) -> Words | None:
        """Why the call must be put to the person whatever the rules allow, if it must."""
        past = self._session.past
        earlier = past.about(call.request, but_call=call.id)
        # A call that a node makes up has no id, by which a retry could be told from a new call.
        if past.objects_to(call.tool, call.args):
            return say("You denied or edited this same call, and it has come again.")
        reviews = [each for each in (*call.asked_questions, *earlier) if each.is_from_hook]
        if not call.has_started:
            general = past.about_no_call(call.request.caller)
            # After a restart, a model's call may come as one that the code has made up.
            reviews += [e for e in general if not call.by_code or call.tool in str(e.question.text)]
        if any(each.is_no for each in reviews):
            return say("You said no to the agent's question, and it still wants to run this.")
        if call.earlier_args:
            return say(
                "This step is being run again. Mihari can't tell whether this call is new, or "
                "repeats one that it made last time: {earlier}",
                earlier="; ".join(brief_args(each, 120) for each in call.earlier_args),
            )
        # A retry skips the agent's own question, on which whoever allowed the tool relies.
        was_reviewed = any(each.is_from_hook for each in earlier)
        if (
            ruling.action == "allow"
            and was_reviewed
            and call.tool not in self._session.trusted_tools
        ):
            return say("You approved this call once, and the agent is trying it again.")
        return None

    def _ruling_left_behind(self, subject: Subject) -> Ruling | None:
        for rules in self._left_behind:
            ask_and_deny = map(parse_rule, rules.ask + rules.deny)
            if any(rule.matches(subject) or rule.may_match(subject) for rule in ask_and_deny):
                why = say(
                    "{old} is gone, and has a rule against this call. If it has moved here, take "
                    "its rules along with `mihari relocate`; if not, revoke them.",
                    old=rules.agent,
                )
                return Ruling("ask", why)
        return None
