"""Runs the manual: each page from top to bottom, in a scratch folder that holds a copy of the sample."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

import splatscope
from studio.cli.main import main
from studio.files import ASSETS
from tests.screen import virtual_screen, wait_for_the_sample

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?:<!-- not run: (.+?) -->\s*)?^( *)```(\w*)\n((?s:.*?))^\2```", re.M)
COMMANDS = {name: main.get_command(None, name) for name in main.list_commands(None)}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    """Each one's language, its code, and why it is not run."""
    for why_not, indent, language, code in BLOCK.findall(page.read_text("utf-8")):
        yield language, re.sub(f"^{indent}", "", code, flags=re.M), why_not


def invocations(code):
    """Each `splatscope` line of a shell block, and its arguments."""
    for line in code.replace("\\\n", " ").splitlines():
        if line.startswith("splatscope"):
            words = shlex.shlex(line, posix=True, punctuation_chars=True)
            words.whitespace_split = True
            yield line, re.split(r"\0[|&;<>]+(?:\0|$)", "\0".join(words))[0].split("\0")[1:]


def opens_the_window(arguments):
    return not arguments or arguments[0] not in {*COMMANDS, "--help", "--version"} - {"open"}


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """The environment of a user who has installed Splatscope, in the scratch folder."""
    if os.name == "nt":
        pytest.skip("the manual's commands are for a POSIX shell")
    programs = tmp_path / ".bin"
    programs.mkdir()
    for name, command in {"python": [], "splatscope": [ROOT / "splatscope.py"]}.items():
        (programs / name).write_text(
            f'#!/bin/sh\nexec {shlex.join(map(str, [sys.executable, *command]))} "$@"\n'
        )
        (programs / name).chmod(0o755)
    shutil.copytree(ASSETS / "sample", tmp_path / "sample")
    monkeypatch.chdir(tmp_path)
    return {**os.environ, "PATH": f"{programs}:{os.environ['PATH']}", "PYTHONPATH": str(ROOT)}


@each_page
def test_the_examples_run(page, shell, device):
    namespace = {"__name__": "example"}
    for language, code, why_not in blocks(page):
        if language == "python" and not why_not:
            exec(compile(code, page.name, "exec"), namespace)
        elif language == "sh" and not why_not:
            windows = [line for line, arguments in invocations(code) if opens_the_window(arguments)]
            rest = "\n".join(line for line in code.replace("\\\n", " ").splitlines() if line not in windows)
            done = subprocess.run(
                ["bash", "-eo", "pipefail", "-c", rest], env=shell, capture_output=True, text=True
            )
            assert done.returncode == 0, f"{code}\n{done.stdout}{done.stderr}"
            for line in windows:
                with virtual_screen() as display:
                    wait_for_the_sample(["bash", "-c", f"exec {line}"], shell, display)


@each_page
def test_the_examples_that_cannot_run_here_at_least_parse(page):
    for language, code, _ in blocks(page):
        assert language not in {"", "bash", "shell", "py"}, f"mark this block sh, python or text:\n{code}"
        if language == "python":
            compile(code, page.name, "exec")
            assert set(re.findall(r"\bsplatscope\.(\w+)\(", code)) <= set(splatscope.__all__)
            assert not re.search(r"^\s*(from|import) (studio|device)\b", code, re.M), "import only splatscope"
        elif language == "sh":
            for _, arguments in invocations(code):
                if arguments and arguments[0] in COMMANDS and "--help" not in arguments:
                    command = COMMANDS[arguments[0]]
                    command.make_parser(click.Context(command)).parse_args(arguments[1:])


@each_page
def test_the_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_has_every_command_and_name_and_no_unknown_option():
    reference = (ROOT / "docs/api.md").read_text("utf-8")
    for name in splatscope.__all__:
        getattr(splatscope, name)
    quoted = {word for code in re.findall(r"`([^`\n]+)`", reference) for word in re.findall(r"[\w-]+", code)}
    assert {*splatscope.__all__, *COMMANDS} - quoted == set()
    known = {name for each in COMMANDS.values() for p in each.params for name in (*p.opts, *p.secondary_opts)}
    assert {word for word in quoted if word.startswith("--")} - known == {"--help"}
