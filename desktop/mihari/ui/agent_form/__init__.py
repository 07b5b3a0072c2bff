"""The New Agent dialog."""

from mihari.ui.agent_form.form import AgentForm

__all__ = ["AgentForm"]
