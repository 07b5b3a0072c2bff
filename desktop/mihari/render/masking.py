"""Hiding keys in text that is about to be shared."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from mihari.session.arguments import leaves

MASK = "[masked]"
_SHORTEST = 6
"""A shorter value would be found by chance, all over the text."""
_FEW = 200

_NAME = (
    r"(?:(?:api|access|secret|private|account|auth|signing|encryption|license|subscription)[_-]?key"
    r"|token|secret|passw(?:or)?d|passphrase|credentials?|authorization|cookie|パスワード)"
)
_SECRET_ARGUMENT = re.compile(rf"(?:{_NAME}s?(?<!tokens)|^auth|^pwd|^pass)$", re.IGNORECASE)
_SECRET_MENTION = re.compile(
    rf"(?:{_NAME}|api ?キー|api key|トークン|暗証番号|(?<![a-z])pin)(?![a-z])", re.IGNORECASE
)
_SECRET_VARIABLE = re.compile(
    rf"(?:{_NAME}|(?<![a-z])(?:keys?|auth|pass|pat|creds|bearer|salt)|_pwd)(?![a-z])", re.IGNORECASE
)
_SETTING = re.compile(
    r"true|false|enabled|disabled|(?:[/~]|\.\.?/|[a-z]:\\|\w+://)[\w ./:\\@-]*", re.I
)
_ABOUT_A_SECRET = re.compile(r"_(?:file|path|dir|provider|type|method|mode|user(?:name)?)$", re.I)
_LINE_OF_A_KEY = re.compile(r"^[\w+/=]{16,}", re.MULTILINE)
_PASSWORD_IN_ADDRESS = re.compile(r"://[^\s/:@]*:([^\s/]+)@")
_RANDOM = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z]*+\d)(?=\d*+[A-Za-z])[A-Za-z0-9]{14}")

_SHAPES = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,9}-----(?s:.*?)(?:-----END [A-Z ]{0,50}-----|\Z)"
    r"|(?<![A-Za-z0-9])(?:"
    r"(?:sk|xai|glpat|pypi|tvly|pplx|xox[a-z]|xapp)-[\w-]{16,}"
    r"|(?:gh[pousr]|github_pat|hf|gsk|npm|lsv2|whsec|[sr]k_live|[sr]k_test)_\w{16,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}|ABSK[\w+/=]{30,}|AIza[\w-]{30,}|ya29\.[\w.-]{20,}"
    r"|eyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]*)",
    re.ASCII,
)
# In each of these, the first group is kept and the rest is hidden.
_IN_CONTEXT = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(://)[^\s/\"'?#]{1,500}(?=@)",
        r"([?&](?:key|sig|[a-z-]{0,20}signature)=)[^\s&\"']+",
        r"(hooks\.slack\.com/services/|discord\.com/api/webhooks/)[^\s\"']+",
        r"((?<![a-z])bearer\s+)(?=[a-z]*[^a-z\s])[a-z0-9_.~+/=-]{8,}",
        r"((?:authorization|cookie): *)[^\n\"']+",
        r"(curl\s[^\n]{0,300}?(?:-u|--user)[ =][\"']?[^\s:]{1,100}:)[^\s\"']+",
        rf"({_NAME}\\?[\"']?\s{{0,9}}[:=：]\s{{0,9}}\\?([\"']))(?:(?!\2)[^\\\n]|\\(?!\2[,}}\s]).)+",
        rf"({_NAME}[\"']?[ \t]{{0,9}}[:=：][ \t]{{0,9}}|(?<!-)--[a-z-]{{0,30}}{_NAME} +)"
        r"(?![\[{=]|\\[\"'])[^\s\"'&]+",
    )
]


def keys_among(variables: Mapping[str, str], *, are_the_agents: bool = False) -> set[str]:
    """The values that are keys by their names, and the passwords in addresses.

    Among the variables that were written down for an agent, also whatever looks random.
    """
    keys = set()
    for name, value in variables.items():
        keys.update(_PASSWORD_IN_ADDRESS.findall(value))
        value = value.strip().removeprefix("Bearer ").removeprefix("Basic ")
        is_random = _RANDOM.search(value)
        reads_as_setting = _SETTING.fullmatch(value) or _ABOUT_A_SECRET.search(name)
        is_setting = reads_as_setting and not (is_random and are_the_agents)
        if not is_setting and (_SECRET_VARIABLE.search(name) or (are_the_agents and is_random)):
            keys.add(value)
            if "\n" in value:  # A tool may put a number or a file's name before each line.
                keys.update(_LINE_OF_A_KEY.findall(value))
    return {key for key in keys if len(key) >= _SHORTEST}


class Masker:
    """Hides these keys, and the values of secret arguments, wherever they turn up."""

    def __init__(self, keys: Iterable[str], arguments: Iterable[Any] = ()) -> None:
        known = set(keys)
        for args in arguments:
            known |= {str(value) for name, value in leaves(args) if _is_secret(name, value)}
        known = {value.strip() for value in known if len(value.strip()) >= _SHORTEST}
        known |= {json.dumps(value)[1:-1] for value in known}
        self._known = sorted(known, key=len, reverse=True)
        self._by_ending: dict[str, list[str]] = {}
        for value in self._known:
            self._by_ending.setdefault(value[-_SHORTEST:], []).append(value)

    def known(self, text: str) -> str:
        """Mask only the values that are known to be secret."""
        for value in self._known if len(self._known) <= _FEW else self._likely_in(text):
            text = text.replace(value, MASK)
        return text

    def _likely_in(self, text: str) -> list[str]:
        """Each of a session's thousands of calls may bring a token of its own."""
        endings = self._by_ending.keys() & (text[at : at + _SHORTEST] for at in range(len(text)))
        values = (value for ending in sorted(endings) for value in self._by_ending[ending])
        return sorted(values, key=len, reverse=True)

    def text(self, text: str) -> str:
        text = _SHAPES.sub(MASK, self.known(text))
        for pattern in _IN_CONTEXT:
            text = pattern.sub(rf"\1{MASK}", text)
        return text

    def value(self, value: Any, name: str = "") -> Any:
        """Mask a value before it becomes JSON, whose escapes would hide a key from the patterns."""
        if _SECRET_ARGUMENT.search(name) and value and value is not True:
            return MASK
        if isinstance(value, dict):
            return {key: self.value(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [self.value(item) for item in value]
        return self.text(value) if isinstance(value, str) else value


def asks_for_secret(question: str) -> bool:
    return bool(_SECRET_MENTION.search(question))


def _is_secret(name: str, value: Any) -> bool:
    return isinstance(value, str | int) and bool(_SECRET_ARGUMENT.search(name))
