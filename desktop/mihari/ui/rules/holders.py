"""What holds rules: an agent, or a session. Each method blocks briefly."""

from dataclasses import dataclass

from mihari.agents import remembered
from mihari.guard.policy import RuleSet
from mihari.session import journal
from mihari.session.store import Store
from mihari.supervisor import control, settling

Rules = dict[str, list[str]]
"""By action."""


@dataclass(frozen=True)
class AgentRules:
    store: Store
    spec: str

    def read(self) -> RuleSet:
        return remembered.load(self.spec)

    def change(self, add: Rules, revoke: Rules) -> None:
        remembered.change(self.spec, add=add, revoke=revoke)

    def settle(self) -> None:
        settling.settle(self.store, self.spec)


@dataclass(frozen=True)
class SessionRules:
    store: Store
    id: str

    def read(self) -> RuleSet:
        return journal.load(self.store.root / self.id, rows=False).options

    def change(self, add: Rules, revoke: Rules) -> None:
        control.change(self.store.root / self.id, add, revoke)

    def settle(self) -> None:
        settling.settle_session(self.store.root / self.id)


Holder = AgentRules | SessionRules
