"""Secrets: from the environment, a `.env` beside the agent, or the system keyring."""

import contextlib
import io
import os
import re
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import Literal

import msgspec

from mihari import places
from mihari.agents import catalog, langgraph_project
from mihari.agents.files import read_text, read_toml, write_toml
from mihari.guard.protected import is_dotenv
from mihari.render.masking import keys_among
from mihari.session.lock import Lock
from mihari.words import MihariError

_SERVICE = "mihari"
_TIMEOUT = 30
"""Seconds. A locked keyring waits for a password, and under cron nobody will type one."""


class _Stored(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The keyring's names, so that it is opened only for a key that it holds."""

    names: tuple[str, ...] = ()


def dotenv_files(sources: Iterable[str | Path]) -> list[Path]:
    """Where a `.env` would count, the strongest first: beside each file, or in each folder."""
    return list(dict.fromkeys(map(_dotenv_of, map(Path, sources))))


def _dotenv_of(source: Path) -> Path:
    if isinstance(named := _project_variables(source), str):
        return Path(os.path.normpath(source.parent / named))
    return (source if source.is_dir() else source.parent) / ".env"


def _project_variables(source: Path) -> str | dict[str, str] | None:
    """What a `langgraph.json` has under `env`."""
    with contextlib.suppress(MihariError):  # A launch reports it.
        if langgraph_project.split_spec(str(source)):
            given = langgraph_project.read_project(source).env
            return {k: str(v) for k, v in given.items()} if isinstance(given, dict) else given
    return None


def variables_for(sources: Iterable[str | Path]) -> dict[str, str]:
    """The environment, and from `.env` files whatever it lacks or leaves empty.

    What a `langgraph.json` names outranks the environment, as it does under `langgraph dev`.
    """
    variables, files = dict(os.environ), list(map(Path, sources))
    for path in dotenv_files(files):
        variables |= {k: v for k, v in _read_dotenv(path).items() if not variables.get(k)}
    for source in files:
        if given := _project_variables(source):
            named = given if isinstance(given, dict) else _read_dotenv(_dotenv_of(source))
            variables |= {name: value for name, value in named.items() if value}
    return variables


def known_keys(sources: Iterable[str | Path]) -> set[str]:
    """The keys in the environment and in `.env` or `.env.NAME` files, whether in use or not."""
    keys, sources = keys_among(os.environ), list(sources)
    for given in map(_project_variables, map(Path, sources)):
        keys |= keys_among(given, are_the_agents=True) if isinstance(given, dict) else set()
    loaded = dotenv_files(sources)
    beside = (each for path in loaded for each in path.parent.glob(".env.*"))
    for path in [*loaded, *(each for each in beside if is_dotenv(each.name))]:
        with contextlib.suppress(MihariError):  # A launch reports it.
            keys |= keys_among(_read_dotenv(path), are_the_agents=True)
    return keys


def _read_dotenv(path: Path) -> dict[str, str]:
    if not path.is_file():
        return {}
    from dotenv import dotenv_values

    values = dotenv_values(stream=io.StringIO(read_text(path)))
    return {name: value for name, value in values.items() if value is not None and "=" not in name}


def check_variable(name: str) -> None:
    # Capitals only, so that a key which was pasted in a name's place is not taken for one.
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,99}", name):
        raise MihariError("Give a variable's name in capitals, such as MY_API_KEY, not the key.")


def variable_for_address(address: str) -> str:
    """A name of its own for each server's key, as in KEY_FOR_LOCALHOST_1234."""
    host = address.partition("//")[2].partition("/")[0]
    return "KEY_FOR_" + re.sub(r"[^A-Z0-9]", "_", host.upper())[:90]


def origin_of(name: str) -> Literal["environment", "keyring"] | None:
    """Where a saved agent would get this key. Does not open the keyring."""
    with contextlib.suppress(MihariError):  # A launch reports these.
        if variables_for([catalog.saved_file("agent")]).get(name):
            return "environment"
        if name in stored_names():
            return "keyring"
    return None


def stored_names() -> tuple[str, ...]:
    return read_toml(_index(), _Stored).names if _index().exists() else ()


def stored_key(name: str) -> str | None:
    if name not in stored_names():
        return None
    found: Future[str | None] = Future()

    def look() -> None:
        try:
            import keyring

            found.set_result(keyring.get_password(_SERVICE, name))
        except Exception as error:
            found.set_exception(error)

    threading.Thread(target=look, daemon=True).start()
    with _plain_errors(name):
        return found.result(_TIMEOUT)


def store_key(name: str, key: str) -> None:
    import keyring

    check_variable(name)
    with _plain_errors(name):
        keyring.set_password(_SERVICE, name, clean_key(key))
    _note(name, stored=True)


def forget_key(name: str) -> None:
    import keyring.errors

    check_variable(name)
    if name not in stored_names():
        raise MihariError("No key is stored as {name}.", name=name)
    with _plain_errors(name), contextlib.suppress(keyring.errors.PasswordDeleteError):
        keyring.delete_password(_SERVICE, name)
    _note(name, stored=False)


def clean_key(key: str) -> str:
    """Strip and check a key. An HTTP client would refuse a bad one, and quote it in the error."""
    if not re.fullmatch(r"[ -~]+", key.strip()):
        raise MihariError("The key is empty, or holds a character that no key has. Copy it again.")
    return key.strip()


def missing_key(name: str, dotenv: Path) -> MihariError:
    return MihariError(
        "{name} is not set. Put it in the environment or in {file}, or store it with: "
        "mihari agents key {name}",
        name=name,
        file=str(dotenv),
    )


def _index() -> Path:
    return places.home() / "keyring.toml"


def _note(name: str, *, stored: bool) -> None:
    places.private_folder(places.home())
    with Lock(_index(), timeout=5):
        names = {*stored_names(), name} if stored else set(stored_names()) - {name}
        write_toml(_index(), _Stored(tuple(sorted(names))))


@contextlib.contextmanager
def _plain_errors(name: str) -> Iterator[None]:
    try:
        yield
    except MihariError:
        raise
    except Exception as error:  # Each backend raises errors of its own.
        raise MihariError(
            "The system keyring is missing or locked ({cause}). Put {name} in the environment, "
            "or in a .env file beside the agent. For saved agents, that is {file}.",
            file=str(catalog.saved_folder() / ".env"),
            cause=type(error).__name__,
            name=name,
        ) from None
