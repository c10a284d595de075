import json
from dataclasses import replace

import pytest
from click.testing import CliRunner

from studio.cameras.edit import nudged
from studio.cameras.write import write_cameras
from studio.cli.main import main
from tests.datasets import ring, speckled_ball, write_dataset

CAMERAS = ring(2, 160, 120, arc=20)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ball")
    write_dataset(folder, speckled_ball(900), CAMERAS)
    return folder


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.mark.parametrize(
    ("given", "output", "cause"),
    [
        ([nudged(CAMERAS[0], turn=(3, 0, 2)), CAMERAS[1]], "transforms_fixed.json", "was off by 3."),
        ([replace(CAMERAS[1], split="train")], "fixed.json", "had no pose"),
    ],
)
def test_the_output_scores_well_and_is_marked_as_fitted(given, output, cause, folder, tmp_path):
    write_cameras(given, tmp_path / "given.json")
    common = (folder / "scene.ply", "--images", folder / "images", "--cameras")
    result = run("align", *common, tmp_path / "given.json", "--view", "v00", "-o", tmp_path / output)
    assert result.exit_code == 0 and cause in result.stdout
    report = json.loads(run("eval", *common, tmp_path / output, "--views", "v00", "--json").stdout)
    assert report["psnr"] > 40 and report["fitted"]


def test_the_datasets_own_cameras_are_not_replaced(folder):
    result = run("align", folder, "-o", folder / "cameras.json")
    assert result.exit_code == 2 and "one of the inputs" in result.stderr


def test_an_output_that_cannot_hold_cameras_is_refused_before_the_work(folder, tmp_path):
    """The device does not exist, so any other message would be about that."""
    (tmp_path / "other.ply").write_bytes(b"precious")
    (tmp_path / "images.bin").write_bytes(b"precious")
    for output, cause in (
        ([tmp_path / "other.ply"], "names a scene"),
        ([tmp_path / "images.bin"], "another format's name"),
        ([tmp_path], "already holds a COLMAP model"),
        ([tmp_path, "--format", "inria"], "is a folder"),
    ):
        result = run("align", folder, "--device", "absent", "-o", *output)
        assert result.exit_code == 2 and cause in result.stderr
