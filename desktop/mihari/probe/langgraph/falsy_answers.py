"""Wrappers for the places where LangGraph would turn a person's no back into a plain string."""

from types import ModuleType

from ..kit import attaching
from ..kit.falsy_answer import with_false_noes
from ..kit.wrapping import Method, wrap


def in_result(original: Method, *args: object, **options: object) -> object:
    """Wraps a serializer, or the check of an interrupt's `response_schema`."""
    return with_false_noes(original(*args, **options))


def attach_to_state(module: ModuleType) -> None:
    with attaching.guarding("langgraph"):
        wrap(module, "_coerce_state", _in_fields)


def _in_fields(original: Method, *args: object, **options: object) -> object:
    """Wraps what makes a pydantic model of a graph's state."""
    state: object = original(*args, **options)
    if hasattr(state, "__pydantic_fields_set__"):
        state.__dict__.update(with_false_noes(state.__dict__))
    return state
