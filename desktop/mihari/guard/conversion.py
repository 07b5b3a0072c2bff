"""A tool's arguments as its own validation will make them: defaults filled in, types converted."""

import contextlib
import dataclasses
from collections.abc import Collection, Sequence
from typing import Any

from mihari.guard.policy import RuleSet, Ruling, judge
from mihari.guard.spelling import misspelt_rule
from mihari.guard.subject import Subject

_BOOLEANS = dict.fromkeys(("1", "on", "t", "true", "y", "yes"), True) | dict.fromkeys(
    ("0", "off", "f", "false", "n", "no"), False
)


def judge_both_forms(
    call: Subject,
    schema: dict[str, Any] | None,
    rule_sets: Sequence[RuleSet],
    protected: Sequence[str],
    tools: Collection[str] = (),
) -> Ruling:
    """The stricter ruling, on the arguments as given and as the tool will read them.

    `tools` are the names of the agent's tools, as far as they are known.
    """
    forms = [call]
    converted = _converted(call.args, schema)
    if repr(converted) != repr(call.args):  # To `==`, 1 and 1.0 and True are the same.
        forms.append(dataclasses.replace(call, args=converted))
    rulings = [judge(each, rule_sets, protected) for each in forms]
    ask_and_deny = [text for each in rule_sets for text in (*each.deny, *each.ask)]
    slips = (misspelt_rule(each, schema, ask_and_deny, tools) for each in forms)
    rulings[:0] = [Ruling("ask", why) for why in slips if why]
    return max(rulings, key=lambda ruling: ("allow", "ask", "deny").index(ruling.action))


def _converted(args: Any, schema: dict[str, Any] | None) -> Any:
    properties = (schema or {}).get("properties")
    if not isinstance(args, dict) or not isinstance(properties, dict):
        return args
    converted = dict(args)
    for name, shape in properties.items():
        if name in args:
            converted[name] = _value(args[name], shape)
        elif isinstance(shape, dict) and shape.get("default") is not None:
            converted[name] = shape["default"]
    return converted


def _value(value: Any, shape: Any) -> Any:
    if not isinstance(shape, dict):
        return value
    shapes = [each for each in [shape, *shape.get("anyOf", ())] if isinstance(each, dict)]
    if isinstance(value, list):
        items = next((each["items"] for each in shapes if "items" in each), None)
        return [_value(item, items) for item in value]
    types = str([each.get("type") for each in shapes])
    if isinstance(value, str) and "string" in types:
        return value
    if "integer" in types or "number" in types:
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            number = value if isinstance(value, int) else float(value)
            return int(number) if number == int(number) else number
    if "boolean" in types:
        return _BOOLEANS.get(str(value).strip().lower().removesuffix(".0"), value)
    return value
