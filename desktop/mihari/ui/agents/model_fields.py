"""The fields that choose a model, its address and its key, and test the connection."""

from typing import Any

from PySide6.QtCore import QCoreApplication, QSignalBlocker
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from mihari.agents import catalog, keys
from mihari.agents.definition import Definition
from mihari.agents.model_check import ConnectionTest, Finding
from mihari.agents.providers import installed_models, providers
from mihari.render.display import one_line
from mihari.ui import background
from mihari.ui.dialogs.fields import FormRows, SuggestionBox
from mihari.ui.widgets import theme
from mihari.ui.widgets.controls import button
from mihari.ui.widgets.layout import row
from mihari.ui.widgets.text import Label, LineEdit
from mihari.words import MihariError, say, tr

_TONES = {"ok": "ok", "warning": "warning", "error": "danger"}


class ModelFields(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._test: ConnectionTest | None = None
        self._list_request: object = None
        self.provider = QComboBox()
        for name, provider in providers().items():
            self.provider.addItem(provider.title, name)
        self.address = LineEdit()
        self.profile = LineEdit(placeholder=tr("Default profile"))
        self.region = LineEdit(placeholder=tr("Default region"))
        self.key = LineEdit()
        self.key.setEchoMode(QLineEdit.EchoMode.Password)
        self.model = SuggestionBox()
        self.test_button = button(tr("Test connection"), self._start_test)
        self.finding = Label(wrap=True, selectable=True)
        self._lay_out()

        self.provider.currentIndexChanged.connect(self._show_provider)
        self.address.textChanged.connect(self._show_key_origin)
        self.address.editingFinished.connect(self.list_models)
        for edit in (self.address, self.profile, self.region, self.key):
            edit.textChanged.connect(self._cancel_test)
        self.model.editTextChanged.connect(self._cancel_test)
        if app := QCoreApplication.instance():  # Else quitting would wait for the test.
            app.aboutToQuit.connect(self.cancel_requests)
        self._show_provider()

    def _lay_out(self) -> None:
        self._aws = row(self.profile, self.region)
        self.profile.setAccessibleName(tr("AWS profile"))
        self.region.setAccessibleName(tr("AWS region"))
        self.model.setAccessibleName(tr("Model"))
        model = row(self.model, self.test_button)
        model.setStretch(0, 1)
        rows = self._rows = FormRows()
        rows.add(tr("Provider"), self.provider)
        rows.add(tr("Address"), self.address)
        rows.add("AWS", self._aws)
        rows.add(tr("API key"), self.key)
        rows.add(tr("Model"), model)
        rows.add("", self.finding)
        self.setLayout(rows)

    def values(self) -> dict[str, Any]:
        provider, variable = self.provider.currentData(), self._key_variable()
        has_own_key = variable and (self.typed_key() or keys.origin_of(variable))
        return {
            "provider": provider,
            "model": self.model.text(),
            "address": self.address.text().strip() or None,
            "key_variable": variable if has_own_key and provider == "openai-compatible" else None,
            "profile": self.profile.text().strip() or None,
            "region": self.region.text().strip() or None,
        }

    def typed_key(self) -> str:
        return self.key.text().strip() if self.key.isEnabled() else ""

    def cancel_requests(self) -> None:
        """Ignore the replies to a listing or a test that is under way."""
        self._list_request = None
        self._cancel_test()

    def _key_variable(self) -> str | None:
        if self.provider.currentData() == "openai-compatible":
            return keys.variable_for_address(self.address.text().strip())
        provider = providers()[self.provider.currentData()]
        return provider.key_variable if provider.needs_key else None

    def _show_provider(self) -> None:
        name = self.provider.currentData()
        self.cancel_requests()
        # A key that was typed for one provider must not be sent to another.
        for field in (self.key, self.address, self.profile, self.region, self.model.edit):
            field.clear()
        self.model.clear()
        self.model.edit.setPlaceholderText(providers()[name].example_model)
        local = "http://localhost:11434" if name == "ollama" else "http://localhost:1234/v1"
        self.address.setPlaceholderText(local)
        self._rows.setRowVisible(self.address, name in ("ollama", "openai-compatible"))
        self._rows.setRowVisible(self._aws, name == "bedrock")
        self._rows.setRowVisible(self.key, self._key_variable() is not None)
        self._show_key_origin()
        if self.isVisible():
            self.list_models()

    def _show_key_origin(self) -> None:
        variable = self._key_variable() or ""
        origin = keys.origin_of(variable)
        self.key.setEnabled(origin != "environment")
        self.key.setPlaceholderText(
            {
                "environment": tr("Taken from {name}", name=variable),
                "keyring": tr("In the system keyring. Type to replace it."),
                None: tr("Kept in the system keyring"),
            }[origin]
        )

    def list_models(self) -> None:
        if self.provider.currentData() == "ollama" and self.isVisible():
            self._list_request = object()
            background.spawn(self, self._list(self.address.text().strip(), self._list_request))

    async def _list(self, address: str, request: object) -> None:
        names: list[str] = []
        problem = say("Ollama has no models yet. Get one with: ollama pull")
        try:
            names = await background.call(installed_models, address or None)
        except MihariError as error:
            problem = error.words
        if request is self._list_request:
            with QSignalBlocker(self.model):  # A test under way stays valid: its model is kept.
                self.model.offer(names)
            if not self._test:
                self._show(None if names else Finding("warning", problem))

    def _start_test(self) -> None:
        if self.provider.currentData() == "ollama" and not self.model.text():
            self.list_models()  # Ollama may have been started since the last attempt.
            return
        path = catalog.saved_file("agent")
        self._list_request = None
        self._test = ConnectionTest(Definition(**self.values()), path, self.typed_key())
        self._show(None)
        self.test_button.setEnabled(False)
        self.test_button.setText(tr("Testing…"))
        background.spawn(self, self._run(self._test))

    async def _run(self, test: ConnectionTest) -> None:
        finding = await background.call(test.run)
        if test is self._test:
            self._cancel_test()
            self._show(finding)

    def _cancel_test(self) -> None:
        """End the test and hide its result, which held only for the fields as they were."""
        if self._test:
            self._test.cancel()
        self._test = None
        self.test_button.setEnabled(True)
        self.test_button.setText(tr("Test connection"))
        self._show(None)

    def _show(self, finding: Finding | None) -> None:
        lines = [str(finding.words), finding.detail] if finding else []
        self.finding.setText("\n".join(one_line(line, 300) for line in lines if line))
        theme.restyle(self.finding, tone=_TONES[finding.level] if finding else "")
        self._rows.setRowVisible(self.finding, finding is not None)
