"""Arguments that a person has edited: reading them, and whether they still fit their tool."""

from typing import Any

import msgspec

from mihari.words import MihariError


def read_edit(text: str) -> dict[str, Any]:
    try:
        return _as_object(msgspec.json.decode(text))
    except (ValueError, RecursionError) as error:
        raise MihariError("This is not JSON: {cause}", cause=str(error)) from None


def _as_object(args: Any) -> dict[str, Any]:
    if not isinstance(args, dict):
        raise MihariError("The arguments must be a JSON object.")
    return args


def check_edit(args: Any, schema: dict[str, Any] | None) -> None:
    import jsonschema
    import referencing

    args = _as_object(args)
    # A misspelt name would be dropped in silence, and the tool would run on its default.
    strict = {"additionalProperties": False, **schema} if schema and "properties" in schema else {}
    try:
        # With a registry of our own, a schema's remote references are never fetched.
        validator = jsonschema.Draft202012Validator(strict, registry=referencing.Registry())
        error = jsonschema.exceptions.best_match(validator.iter_errors(args))
    except Exception as unusable:
        raise MihariError(
            "The tool's schema can't be used to check an edit: {cause}", cause=str(unusable)
        ) from None
    if error:
        place = ".".join(map(str, error.absolute_path))
        cause = f"{place}: {error.message}" if place else error.message
        raise MihariError("The arguments don't fit the tool: {cause}", cause=cause[:500])
