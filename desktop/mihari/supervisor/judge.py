"""The ruling on a session's call, from the rules, the protected files and earlier answers."""

import os
from pathlib import Path
from typing import Any

from mihari import places
from mihari.agents import moved, remembered
from mihari.agents.launch import steering_files
from mihari.guard import policy
from mihari.guard.conversion import judge_both_forms
from mihari.guard.policy import Ruling
from mihari.guard.rules import parse_rule
from mihari.guard.subject import Subject
from mihari.session.state import Call, Session
from mihari.supervisor import retries
from mihari.words import MihariError, say


class Judge:
    def __init__(self, folder: Path, session: Session) -> None:
        self._session = session
        self._remembered = remembered.Watched(session.agent.spec)
        own = [str(places.home()), os.path.realpath(folder.parent)]
        self._protected = [*own, *steering_files(session.agent)]
        self._left_behind = moved.rules_left_behind(session.agent.spec)

    def ruling(self, subject: Subject, schema: dict[str, Any] | None, call: Call | None) -> Ruling:
        session = self._session
        try:
            rule_sets: list[policy.RuleSet] = [session.options, self._remembered.current()]
            ruling = judge_both_forms(subject, schema, rule_sets, self._protected, session.tools)
        except MihariError as unreadable:
            return Ruling("ask", unreadable.words)
        if ruling.action == "allow" or ruling.why is None:
            ruling = self._doubt_from_elsewhere(subject) or ruling
        return retries.reconsidered(ruling, call, session) if call else ruling

    def _doubt_from_elsewhere(self, subject: Subject) -> Ruling | None:
        for rules in self._left_behind:
            restraints = map(parse_rule, rules.ask + rules.deny)
            if any(rule.catches(subject) or rule.doubts(subject) for rule in restraints):
                why = say(
                    "{old} is gone, and has a rule against this call. If it has moved here, take "
                    "its rules along with `mihari relocate`; if not, revoke them.",
                    old=rules.agent,
                )
                return Ruling("ask", why)
        return None
