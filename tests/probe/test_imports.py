"""An agent's file is imported as its own project would import it."""

import pytest

ASK = "\ndef ask(prompt):\n    return f'{__name__} {VALUE}'\n"
VALUE = "VALUE = 7"
LAYOUTS = {
    "desk.graph": {
        "src/desk/graph.py": "from desk.settings import VALUE\nprint('loaded')",
        "src/desk/__init__.py": "from desk.graph import ask\ngraph = None",
        "src/desk/settings.py": VALUE,
    },
    "desk.desk": {
        "desk/desk.py": "from desk.settings import VALUE",
        "desk/__init__.py": "",
        "desk/settings.py": VALUE,
    },
    "app.agents.main": {
        "app/agents/main.py": "from ..settings import VALUE",
        "app/settings.py": VALUE,
    },
    "flat.main": {
        "flat/main.py": "from mine import VALUE",
        "flat/__init__.py": "",
        "flat/mine.py": VALUE,
    },
    "main": {
        "project/src/desk/main.py": "from desk.settings import VALUE\nimport src.desk.settings",
        "project/src/desk/settings.py": VALUE,
        "project/pyproject.toml": "",
    },
    "desk": {"desk/__init__.py": "from .settings import VALUE", "desk/settings.py": VALUE},
    "desk.main": {
        "desk/main.py": "import httpx\nVALUE = httpx.codes.OK - 193",
        "desk/httpx.py": "",
        "desk/__init__.py": "",
    },
}


def lay_out(mihari, files, ending=""):
    """The first file is the agent's."""
    for number, (name, text) in enumerate(files.items()):
        (mihari.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (mihari.folder / name).write_text(text + ending * (number == 0))
    return next(iter(files))


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_loads_once_under_its_own_name(mihari, name):
    finished = mihari("run", lay_out(mihari, LAYOUTS[name], ASK) + ":ask", "Go.", "--json")
    assert finished.json["answer"] == f"{name} 7", finished.err
    assert finished.err.count("loaded") <= 1


@pytest.mark.parametrize(
    ("files", "advice"),
    [
        ({"a.py": "import absent"}, "Install the package for"),
        ({"a.py": "import absent", "uv.lock": ""}, "uv sync"),
        ({"desk/a.py": "from . import b", "desk/__init__.py": ""}, "mihari run -m desk.a"),
        ({"bin/a.py": "import desk", "src/desk/b.py": ""}, "desk is your own"),
        ({"a.py": "import httpx.auth", "httpx.py": ""}, "httpx.py is named like a library"),
        ({"httpx.py": "from httpx import Client"}, "looked for in"),
        ({"a.py": "from strands import Agent", "strands.py": ""}, "strands.py. If the file"),
        ({"a.py": "from httpx import Absent"}, "installed version of httpx"),
    ],
)
def test_the_advice_fits_the_cause(mihari, files, advice):
    assert advice in mihari("run", lay_out(mihari, files), "--json").json["error"]
