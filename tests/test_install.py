"""A wheel, and pip with a git address, each give a whole product in a clean environment outside the checkout.

Both install the last commit. They need the package index, so they run only with `-m install`, as CI does.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from studio.measure.metrics import psnr
from tests.rig.fixtures import rig  # noqa: F401
from tests.screen import virtual_screen, wait_for_the_sample

pytestmark = pytest.mark.install

ROOT = Path(__file__).parents[1]
ADDRESS = f"git+{ROOT.as_uri()}"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, tmp_path_factory, user_environment):
    """The environment's folder of programs. uv installs the wheel, in seconds."""
    folder = tmp_path_factory.mktemp(request.param)
    python = folder / "env/bin/python"
    options = {"cwd": folder, "env": user_environment}
    run(sys.executable, "-m", "venv", "--without-pip", "env", **options)
    if request.param == "wheel":
        run("git", "clone", "--quiet", ROOT, "source", **options)
        uv = (sys.executable, "-m", "uv")
        run(*uv, "build", "--python", python, "--out-dir", "dist", "source", **options)  # through an sdist
        run(*uv, "pip", "install", "--python", python, *folder.glob("dist/*.whl"), **options)
    else:
        run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", ADDRESS, **options)
    return python.parent


@pytest.fixture(scope="module")
def user_environment():
    """With the real home, where the installers' settings and caches are."""
    import pwd

    kept = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "PYTHON"))}
    return kept | {"HOME": pwd.getpwuid(os.getuid()).pw_dir}


def bare(programs):
    """No compiler is on this PATH, and nothing leads to the checkout."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    return {"env": kept | {"PATH": str(programs)}, "cwd": programs.parents[1]}


def sample_of(programs):
    code = (
        "import importlib.util, studio.files\n"
        "assert not importlib.util.find_spec('ziglang') and not importlib.util.find_spec('glad')\n"
        "print(studio.files.ASSETS / 'sample')"
    )
    sample = Path(run("python", "-c", code, **bare(programs)).strip())
    assert sample.is_relative_to(programs.parent)
    return sample


def test_it_opens_the_sample(installed):
    options = bare(installed)
    with virtual_screen() as display:
        wait_for_the_sample(["splatscope"], options["env"], display, cwd=options["cwd"])


def test_it_renders(installed, tmp_path):
    sample, picture = sample_of(installed), tmp_path / "out.png"
    run("splatscope", "render", sample, "--view", "view_08", "-o", picture, **bare(installed))
    assert psnr(*(np.asarray(Image.open(each)) for each in (picture, sample / "images/view_08.jpg"))) > 30


def test_it_deploys(installed, rig, tmp_path):  # noqa: F811
    if installed.parents[1].name.startswith("wheel"):  # both build the same player, and qemu is slow
        rig.player_under_qemu()
    few = tmp_path / "few.ply"
    thin = (
        "import sys, splatscope\n"
        "splatscope.write_scene(splatscope.read_scene(sys.argv[1]).take(slice(0, None, 200)), sys.argv[2])"
    )
    run("python", "-c", thin, sample_of(installed) / "scene.ply", few, **bare(installed))
    settings = ("--pipeline", "tiles", "--sort", "gpu", "--variant", "baseline")  # one way to try
    figures = json.loads(run("splatscope", "deploy", few, *settings, "--json", **bare(installed)))
    assert figures["size"] == [108, 240]
    assert figures["frame_ms"] > 0
    assert any(line.startswith("pm install") for line in rig.commands())
