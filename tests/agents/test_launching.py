"""Which Python is chosen, and what a command, a module or a definition comes to."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from mihari.agents import command_line
from mihari.agents.resolve import resolve
from mihari.session.store import Store
from mihari.supervisor import prepare
from mihari.words import MihariError
from tests.support.systems import HOME, WINDOWS, posix_only


def environment_at(folder):
    python = folder / ("Scripts/python.exe" if WINDOWS else "bin/python")
    python.parent.mkdir(parents=True)
    python.touch(0o755)
    return str(python)


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv(HOME, str(tmp_path / "home"))
    (tmp_path / "project/src").mkdir(parents=True)
    (tmp_path / "project/src/app.py").touch()
    return tmp_path / "project/src/app.py"


def chosen(file, **how):
    agent = resolve(str(file), **how).agent
    return agent.python, agent.python_from


def test_a_shell_prefers_the_activated_environment_and_the_window_the_projects(file, monkeypatch):
    assert chosen(file) == (sys.executable, "mihari")
    activated = environment_at(file.parents[2] / "elsewhere")
    monkeypatch.setenv("VIRTUAL_ENV", str(Path(activated).parents[1]))
    assert chosen(file) == (activated, "activated")
    own = environment_at(file.parents[1] / ".venv")
    (file.parents[1] / "uv.lock").touch()
    assert chosen(file, from_shell=True) == (activated, "activated")
    assert chosen(file) == (own, "uv")
    assert chosen(file, python=sys.executable, from_shell=True) == (sys.executable, "given")


def test_a_conda_project_has_the_environment_that_it_names(file, monkeypatch):
    root = file.parents[2]
    environment_at(root / "conda")
    own = environment_at(root / "conda/envs/desk")
    monkeypatch.setenv("CONDA_PREFIX", str(root / "conda"))
    monkeypatch.setenv("CONDA_DEFAULT_ENV", "base")
    (root / "home/.conda").mkdir(parents=True)
    (root / "home/.conda/environments.txt").write_text(f"{root}/conda\n{root}/conda/envs/desk\n")
    (file.parents[1] / "environment.yml").write_text('\ufeffname: "desk" # ours\r\n', "utf-8")
    assert chosen(file, from_shell=True) == (own, "conda")


@posix_only
def test_poetry_is_asked_for_its_environment(file, monkeypatch):
    root = file.parents[2]
    own = environment_at(root / "cache/desk-x1-py3.11")
    answer = f'[ "$*" = "--no-plugins env info --path" ] && echo {root}/cache/desk-x1-py3.11'
    (root / "poetry").write_text(f"#!/bin/sh\n{answer}\n")
    (root / "poetry").chmod(0o755)
    monkeypatch.setenv("PATH", str(root), prepend=os.pathsep)
    (file.parents[1] / "poetry.lock").touch()
    assert chosen(file) == (own, "poetry")


def test_the_choice_is_shown_and_used(mihari, monkeypatch):
    venv = mihari.folder / "environments/desk"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    monkeypatch.setenv("VIRTUAL_ENV", str(venv))
    (mihari.folder / "which.py").write_text("import sys; print(sys.prefix)")
    finished = mihari("run", "which.py")
    assert venv.samefile(finished.out.strip()) and "(the activated environment)" in finished.err


def test_a_module_runs_as_with_python_m(mihari):
    (mihari.folder / "desk").mkdir()
    (mihari.folder / "desk/parts.py").write_text("NAME = 'parts'")
    main = "import sys\nfrom .parts import NAME\nprint(NAME, __name__, sys.argv[1:])"
    (mihari.folder / "desk/__main__.py").write_text(main)
    finished = mihari("run", "-m", "desk", "こんにちは", "--", "-x", "{prompt}")
    assert finished.out == "parts __main__ ['-x', 'こんにちは']\n"
    again = prepare.run_again(Store(), mihari.session()).new.agent
    assert (again.module, again.args) == ("desk", ("-x", "{prompt}"))


@posix_only
def test_a_definitions_command_is_found_in_its_projects_environment(mihari):
    program = Path(environment_at(mihari.folder / ".venv")).with_name("desk")
    program.write_text('#!/bin/sh\necho "$1|$2|$GREETING"\n')
    program.chmod(0o755)
    (mihari.folder / ".env").write_text("GREETING=hello")
    (mihari.folder / "desk.toml").write_text("command = \"desk 'two words' {prompt}\"")
    assert mihari("run", "desk.toml", "$(a); b").out == "two words|$(a); b|hello\n"


@pytest.mark.parametrize("text", ["a | b", "KEY=1 python a.py", "a > log", "", "a 'b"])
def test_a_command_that_needs_a_shell_is_refused(text):
    with pytest.raises(MihariError):
        command_line.split_command(text)


def test_a_commands_spec_gives_back_its_words_and_folder():
    words, folder = ["a b", "&&", "it's", ""], Path("/x && y/日本")
    assert command_line.split_spec(command_line.spec_of(words, folder)) == (words, folder)
