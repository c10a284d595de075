"""The frame of the command line, with a command of the test's own."""

import json
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import click
import numpy as np
import pytest
from click.testing import CliRunner

import splatscope
from device.errors import UserError
from device.limits import ONEPLUS_12R
from studio.cli import options, terminal
from studio.cli.main import main
from studio.files import ASSETS
from studio.render.settings import Settings

ROOT = Path(__file__).parents[2]
SAMPLE = ASSETS / "sample"


@pytest.fixture(autouse=True)
def _a_display(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")


def run_without(modules, *arguments):
    """`splatscope`, in a process where these modules are not installed."""
    code = f"import sys; sys.modules.update(dict.fromkeys({modules!r})); import splatscope; splatscope.main()"
    return subprocess.run([sys.executable, "-c", code, *arguments], cwd=ROOT, capture_output=True, text=True)


@click.command()
@options.drawing
@options.size
def echo(drawing, size):
    return drawing, size


def parsed(*arguments):
    return echo.main(list(arguments), standalone_mode=False)


def test_help_imports_nothing_heavy():
    heavy = [
        "numpy",
        "PySide6",
        "adbutils",
        "vulkan",
        "cv2",
        "scipy",
        "PIL",
        "tqdm",
        "cryptography",
        "jinja2",
    ]
    done = run_without(heavy, "--help")
    assert done.returncode == 0, done.stderr
    listed = {line.split()[0] for line in done.stdout.split("Commands:")[1].strip().splitlines()}
    assert {
        "info",
        "render",
        "eval",
        "align",
        "bench",
        "fit",
        "deploy",
        "devices",
        "doctor",
        "convert",
    } <= listed


def test_drawing_needs_neither_qt_nor_adb(device, tmp_path):
    picture = tmp_path / "out.png"
    arguments = ["render", SAMPLE, "--view", "view_00", "--size", "32x24", "-o", picture]
    done = run_without(["PySide6", "adbutils"], *arguments)
    assert done.returncode == 0, done.stderr
    assert picture.exists()


def test_a_missing_qt_is_explained():
    done = run_without(["PySide6"])
    assert done.returncode == 2
    assert done.stderr.startswith("Error: The window cannot start")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere there is always a display")
def test_a_missing_display_is_explained(monkeypatch):
    for variable in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(variable, raising=False)
    done = run_without([])
    assert done.returncode == 2
    assert "no display" in done.stderr


def test_the_api_takes_paths_as_text():
    assert len(splatscope.open_project(str(SAMPLE), cameras=str(SAMPLE / "cameras.json")).cameras) == 24
    with pytest.raises(splatscope.UserError, match="absent"):
        splatscope.read_scene("absent.ply")


def test_version():
    assert CliRunner().invoke(main, ["--version"]).stdout == f"splatscope {splatscope.__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "opened"),
    [
        ([], (None, None, None)),
        (["a.ply", "--images", "i"], (Path("a.ply"), None, Path("i"))),
        (["--cameras", "c", "info.ply"], (Path("info.ply"), Path("c"), None)),
        (["options"], (Path("options"), None, None)),  # a module here, but no command
        (["open", "render"], (Path("render"), None, None)),
    ],
)
def test_the_window_is_the_default_command(monkeypatch, arguments, opened):
    calls = []
    monkeypatch.setattr("studio.ui.app.run", lambda *given: calls.append(given))
    assert CliRunner().invoke(main, arguments).exit_code == 0
    assert calls == [opened]


def test_a_misspelt_command_gets_a_suggestion():
    result = CliRunner().invoke(main, ["rendr", "a.ply"])
    assert result.exit_code == 2
    assert "Did you mean 'render'?" in result.stderr


@pytest.mark.parametrize(
    "error", [UserError("a.ply is cut off."), PermissionError(13, "Permission denied", "a.ply")]
)
def test_bad_input_exits_2_with_only_a_message(monkeypatch, error):
    def fail(*_):
        raise error

    monkeypatch.setattr("studio.ui.app.run", fail)
    result = CliRunner().invoke(main, ["a.ply"])
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith("Error: a.ply")
    assert len(result.stderr.splitlines()) == 1


def test_running_out_of_memory_is_a_message_too(monkeypatch):
    monkeypatch.setattr("studio.ui.app.run", lambda *_: bytes(1 << 60))
    result = CliRunner().invoke(main, ["a.ply"])
    assert result.exit_code == 2 and "ran out of memory" in result.stderr


def test_typed_settings_lie_over_a_projects_own():
    drawing, size = parsed("--sh-degree", "0", "--no-antialiased", "--limits", "OnePlus-12R", "--size", "8×6")
    own = Settings(scale=0.5, sh_degree=2, antialiased=True, full_precision=True)
    assert drawing.settings(own) == Settings(scale=0.5, sh_degree=0, antialiased=False, full_precision=True)
    assert (drawing.device, drawing.limits, size) == ("local", ONEPLUS_12R, (8, 6))
    assert parsed()[0].settings(own) == own


def test_every_setting_has_an_option():
    assert {field.name for field in fields(Settings)} <= {option.name for option in echo.params}


@pytest.mark.parametrize(
    "arguments",
    ["--size 0x10", "--size 640", "--size 99999x2", "--scale nan", "--scale 2", "--alpha-cutoff 0"],
)
def test_values_out_of_range_are_refused(arguments):
    with pytest.raises(click.BadParameter):
        parsed(*arguments.split())


def test_an_input_is_never_an_output(tmp_path):
    scene, link = tmp_path / "a.ply", tmp_path / "b.ply"
    scene.touch()
    link.hardlink_to(scene)
    with pytest.raises(UserError, match="inputs"):
        options.check_output(link, [None, scene])
    with pytest.raises(UserError, match="no folder"):
        options.check_output(tmp_path / "absent" / "c.ply", [scene])
    options.check_output(tmp_path / "c.ply", [scene])


def test_json_is_strict(capsys):
    terminal.print_json({"a": (np.float32("nan"), float("inf")), "b": np.arange(2), "c": "é"})
    assert json.loads(capsys.readouterr().out) == {"a": [None, None], "b": [0, 1], "c": "é"}
