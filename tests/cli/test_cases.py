"""Files from public bug reports, each run through the command line as its case.json says."""

import json
import os
import re
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from studio.cli.main import main
from studio.measure.metrics import psnr
from studio.render.reference import render_reference
from studio.render.renderer import Renderer
from studio.scene.framing import opening_camera
from studio.scene.read import read_scene

_DATA = os.environ.get("SPLATSCOPE_DATA")
CASES = sorted(path.name for path in Path(_DATA, "cases").iterdir() if path.is_dir()) if _DATA else ["none"]


@pytest.mark.parametrize("name", CASES)
def test_case(data, name, tmp_path, monkeypatch):
    monkeypatch.chdir(data / "cases" / name)
    case = json.loads(Path("case.json").read_text())
    output = ["-o", str(tmp_path / "out.png")] if case["args"][0] == "render" else ["--json"]
    result = CliRunner().invoke(main, case["args"] + output)
    assert result.exit_code == (2 if "error" in case else 0), (case["why"], result.output, result.exception)
    if "error" in case:
        # The folder's name must not be what matches.
        assert re.search(case["error"], result.stderr.partition("scene.ply")[2]), result.stderr
    elif "image" in case:
        images = (
            np.asarray(Image.open(path).convert("RGB")) for path in (tmp_path / "out.png", case["image"])
        )
        assert psnr(*images) >= 40, case["why"]
    else:
        assert json.loads(result.stdout)["psnr"] >= case["psnr_at_least"], case["why"]


@pytest.mark.parametrize(
    "name",
    ["sog/leica-sofort.sog", "spz/scaniverse-leica-sofort.spz", "ply/playcanvas-test-sh3.compressed.ply"],
)
def test_decoded_scenes_open_in_view_and_draw_as_the_reference_does(data, device, name):
    scene = read_scene(data / "formats" / name)
    camera = opening_camera(scene, 96, 72)
    pixels = Renderer(device, scene).render(camera).pixels
    assert pixels.any(axis=2).mean() > 0.05
    assert psnr(pixels, render_reference(scene, camera)) > 45


def test_one_scene_in_two_formats_looks_the_same(data):
    plain, packed = (
        read_scene(data / "formats" / name) for name in ("ply/brush-leica-sofort.ply", "sog/leica-sofort.sog")
    )
    camera = opening_camera(plain, 96, 72)
    assert psnr(render_reference(packed, camera), render_reference(plain, camera)) > 40
