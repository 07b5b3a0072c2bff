"""What holds rules: an agent, or a session. Each method blocks briefly."""

from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

from mihari import client
from mihari.agents import remembered
from mihari.client import Rules
from mihari.guard.policy import RuleSet
from mihari.guard.spelling import misspelt_tools
from mihari.session import journal
from mihari.session.options import Options
from mihari.session.store import Store
from mihari.words import Words


@dataclass(frozen=True)
class AgentRules:
    store: Store
    spec: str

    def read(self) -> RuleSet:
        return remembered.load(self.spec)

    def change(self, add: Rules, revoke: Rules) -> Future[None]:
        return client.change_agent_rules(self.store, self.spec, add, revoke)


@dataclass(frozen=True)
class SessionRules:
    store: Store
    id: str

    def read(self) -> RuleSet:
        return journal.load(self.store.root / self.id, rows=False).options

    def change(self, add: Rules, revoke: Rules) -> Future[None]:
        return client.change_session(self.store.root / self.id, add, revoke)


Holder = AgentRules | SessionRules


def doubts_about(rules: RuleSet, session: Path) -> list[Words]:
    """Those that seem to misspell a tool which this session had."""
    options = Options(allow=tuple(rules.allow), ask=tuple(rules.ask), deny=tuple(rules.deny))
    return misspelt_tools(options, set(), set(journal.load(session, rows=False).tools))
