"""Whether arguments that a person has edited still fit their tool."""

from typing import Any

from mihari.words import MihariError


def check_edit(args: Any, schema: dict[str, Any] | None) -> None:
    import jsonschema
    import referencing

    if not isinstance(args, dict):
        raise MihariError("The arguments must be a JSON object.")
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
