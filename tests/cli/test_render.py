import numpy as np
from click.testing import CliRunner
from PIL import Image

from studio.cli.main import main
from studio.measure.metrics import psnr
from studio.render.reference import render_reference
from tests.datasets import ring, write_dataset
from tests.scenes import random_scene


def render(*arguments):
    return CliRunner().invoke(main, ["render", *map(str, arguments)])


def pixels(path):
    return np.asarray(Image.open(path).convert("RGB"))


def test_another_shape_shows_the_whole_view_unsquashed(tmp_path):
    scene, output = random_scene(40), tmp_path / "out.png"
    camera = write_dataset(tmp_path, scene, ring(2))[1]
    assert render(tmp_path, "--view", "images/v01.jpg", "--size", "32x64", "-o", output).exit_code == 0
    assert psnr(pixels(output)[20:44], render_reference(scene, camera)) > 45


def test_a_scene_with_no_cameras_is_framed(tmp_path):
    write_dataset(tmp_path, random_scene(40), ring(1), drawn=False)
    (tmp_path / "cameras.json").unlink()
    assert render(tmp_path, "--size", "40x30", "-o", tmp_path / "out.jpg").exit_code == 0
    assert Image.open(tmp_path / "out.jpg").format == "JPEG" and pixels(tmp_path / "out.jpg").mean() > 10


def test_bad_requests_exit_2_and_write_nothing(tmp_path):
    (camera,) = write_dataset(tmp_path, random_scene(8), ring(1), drawn=False)
    before = camera.photo.read_bytes()
    for arguments, message in (
        (["--view", "nope", "-o", tmp_path / "out.png"], "The views are v00"),
        (["-o", camera.photo], "one of the inputs"),
    ):
        result = render(tmp_path, *arguments)
        assert result.exit_code == 2 and message in result.stderr
    assert camera.photo.read_bytes() == before and not (tmp_path / "out.png").exists()


def test_the_foxs_off_centre_view(data, tmp_path):
    fox, output = data / "fox", tmp_path / "out.png"
    arguments = ("--cameras", fox / "transforms.json", "--view", "0001", "--size", "540x960", "-o", output)
    assert render(fox / "point_cloud.ply", *arguments).exit_code == 0
    assert psnr(pixels(output), pixels(fox / "reference" / "0001-offcentre.png")) >= 48
