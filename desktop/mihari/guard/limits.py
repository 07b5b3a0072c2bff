"""Limits as people type them, and what makes one nonsense."""

import math
import re
import unicodedata
from collections.abc import Callable
from typing import Any

from mihari.guard.rules import parse_rule
from mihari.session.options import Choices, Price
from mihari.words import MihariError

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400}
_SPAN = re.compile(r"(\d+(?:\.\d+)?)(ms|min|[smhd])")
_SCALES = {"": 1, "k": 1000, "m": 1_000_000}
_NUMBER = re.compile(r"(\d{1,3}(?:,\d{3})+|\d*)(\.\d+)?([km]?)")
_LARGEST = 1e15


def _plain(value: object) -> str:
    """Typed text without regard to full-width digits, case and spaces."""
    text = f"{value:.12f}" if isinstance(value, float) else str(value)
    return "".join(unicodedata.normalize("NFKC", text).lower().replace("_", "").split())


def _number(text: str) -> float:
    found = _NUMBER.fullmatch(text)
    if not found or not (found[1] or found[2]):
        return math.nan
    return round(float(found[1].replace(",", "") + (found[2] or "")) * _SCALES[found[3]], 12)


def parse_count(value: object) -> int:
    number = _number(_plain(value))
    if not (1 <= number < _LARGEST and number.is_integer()):
        raise MihariError("{value} is not a whole number of 1 or more.", value=repr(value))
    return int(number)


def parse_money(value: object) -> float:
    number = _number(_plain(value).removeprefix("$"))
    if not 0 < number < _LARGEST:
        raise MihariError(
            "{value} is not an amount of US dollars above zero, such as 0.50.", value=repr(value)
        )
    return number


def parse_duration(value: object) -> float:
    """Seconds, from 90, 90s, 30m, 8h or 1h30m."""
    text = _plain(value)
    if _SPAN.sub("", text):
        seconds = _number(text) if text[-1:].isdigit() else math.nan
    else:
        seconds = sum(float(amount) * _SECONDS[unit] for amount, unit in _SPAN.findall(text))
    if not 0 < seconds < _LARGEST:
        raise MihariError(
            "{value} is not a length of time above zero, such as 90s, 30m or 8h.", value=repr(value)
        )
    return seconds


def parse_price(value: object) -> Price:
    """A price, from `INPUT/OUTPUT` or `INPUT/OUTPUT/CACHED`."""
    if isinstance(value, Price):
        value = "/".join(
            _plain(p) for p in (value.input, value.output, value.cached) if p is not None
        )
    parts = [_number(part.removeprefix("$")) for part in _plain(value).split("/")]
    if len(parts) not in (2, 3) or not all(0 <= part < _LARGEST for part in parts):
        raise MihariError(
            "{value} is not a price. Give US dollars for a million input and output tokens, "
            "such as 3/15.",
            value=repr(value),
        )
    return Price(*parts)


def parse_max_repeat(value: str) -> tuple[str, int]:
    tool, equals, number = value.rpartition("=")
    if not equals or not tool.strip():
        raise MihariError("{value} is not of the form TOOL=N.", value=repr(value))
    return tool.strip(), parse_count(number)


def _rules(texts: list[str]) -> list[str]:
    return [parse_rule(text).text for text in texts]


_PARSERS: dict[str, Callable[[Any], Any]] = {
    "allow": _rules,
    "ask": _rules,
    "deny": _rules,
    "max_iterations": parse_count,
    "max_tokens": parse_count,
    "max_cost": parse_money,
    "max_time": parse_duration,
    "max_repeat": lambda table: {tool: parse_count(n) for tool, n in table.items()},
    "price": parse_price,
    "grace": parse_duration,
}


def checked(choices: Choices) -> Choices:
    """The choices as `Options` takes them, from text or from values. None means not given."""
    clean = {}
    for name, value in choices.items():
        if value is None:
            continue
        if name == "price" and isinstance(value, dict):
            value = Price(**value)
        try:
            clean[name] = _PARSERS[name](value) if name in _PARSERS else value
        except MihariError as error:
            raise MihariError("{name}: {cause}", name=name, cause=error.words) from None
    return clean
