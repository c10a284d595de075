"""On a real device, against photos that the reference renderer drew."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from device.errors import Cancelled, UserError
from studio.cameras.align import probes
from studio.cameras.align.check import check_fit
from studio.cameras.align.run import align
from studio.cameras.edit import nudged
from studio.cameras.model import Pose, Similarity
from studio.cameras.read import read_cameras
from studio.render.reference import render_reference
from studio.render.renderer import Renderer
from studio.render.settings import Settings
from studio.scene.read import read_scene
from tests.datasets import assert_same_pose, ring, save_photo, speckled_ball, write_dataset

SCENE = speckled_ball()
OPENGL = Pose(np.diag([1.0, -1, -1]), np.zeros(3))


@pytest.fixture(scope="module")
def true(tmp_path_factory):
    """The last has no photo."""
    cameras = ring(4, 192, 144, arc=48)
    return [*write_dataset(tmp_path_factory.mktemp("ball"), SCENE, cameras[:3]), cameras[3]]


@pytest.fixture
def renderer(device):
    return Renderer(device, SCENE)


def off(camera, move=(0.15, -0.1, 0.2), turn=(4, -5, 3)):
    return replace(nudged(camera, move, turn), fitted=False)


def flipped(cameras):
    return [replace(camera, world_from_camera=camera.world_from_camera @ OPENGL) for camera in cameras]


def test_one_view_is_refined_and_the_others_stay(renderer, true):
    given = [off(camera) for camera in true]
    result = align(renderer, given, ["v01.png"])
    assert_same_pose(result.cameras[1], true[1], 0.003)
    assert result.cameras[1].fitted and result.cameras[0] is given[0]
    assert result.views[0].psnr_after > 40 > 20 > result.views[0].psnr_before
    assert "off by 7.0" in result.cause


def test_right_poses_are_left_exactly_as_they_are(renderer, true):
    result = align(renderer, true[:1])
    assert result.cameras == (true[0],) and "already fit" in result.cause


def test_a_convention_is_undone_exactly_so_scores_still_compare(renderer, true):
    result = align(renderer, flipped(true))
    assert "axes were flipped" in result.cause
    for found, wanted in zip(result.cameras, true, strict=True):
        assert_same_pose(found, wanted)
        assert not found.fitted


def test_another_world_is_found_with_no_pose_to_start_from(renderer, true, monkeypatch):
    monkeypatch.setattr(probes, "MATCH_SIDE", 192)  # as small as the photos, to save time
    world = Similarity(7, Rotation.from_rotvec([1, -2, 0.5]).as_matrix(), np.array([90.0, 0, -40]))
    result = align(renderer, [world.move(camera) for camera in true])
    assert "another world" in result.cause
    for found, wanted in zip(result.cameras, true, strict=True):
        assert_same_pose(found, wanted, 0.01)
        assert found.fitted


def test_a_photo_with_no_pose_is_placed(renderer, true):
    result = align(renderer, [true[0], true[2]], [], [true[1].photo])
    placed = result.cameras[2]
    assert (placed.name, placed.fitted, placed.split) == ("v01", True, "extra")
    assert_same_pose(placed, true[1], 0.003)


def test_a_photo_from_another_lens_gets_its_focal_length(renderer, true, tmp_path):
    other = replace(true[1], width=160, height=160, cx=80, cy=80, fx=250, fy=250)
    photo = save_photo(tmp_path / "phone.png", render_reference(SCENE, other))
    placed = align(renderer, true[:1], [], [photo]).cameras[1]
    assert (placed.width, placed.fx) == (160, pytest.approx(250, rel=0.02))
    assert_same_pose(placed, other, 0.06)


def test_a_photo_too_blurred_to_match_is_followed_by_its_grey_levels(device, true, tmp_path):
    scene = speckled_ball(14)
    (camera,) = write_dataset(tmp_path, scene, ring(1, 96, 72))
    result = align(Renderer(device, scene), [off(camera, (0.05, 0, 0), (1, -1, 2))], [camera.name])
    assert result.views[0].psnr_after > 40


def test_a_photo_of_something_else_fails_and_keeps_its_pose(renderer, true, tmp_path, monkeypatch):
    monkeypatch.setattr(probes, "MATCH_SIDE", 48)
    small = true[0].scaled_to(96, 72)
    stranger = replace(
        small, photo=save_photo(tmp_path / "x.png", render_reference(speckled_ball(seed=1), small))
    )
    result = align(renderer, [stranger])
    assert result.cameras == (stranger,) and result.failed == ("v00",)
    assert "No photo was found" in result.cause


@pytest.mark.parametrize("was_right", [True, False])
def test_a_photo_that_matches_nothing_takes_the_files_correction_only_if_it_is_no_worse(
    renderer, true, tmp_path, monkeypatch, was_right
):
    monkeypatch.setattr(probes, "MATCH_SIDE", 48)
    small = true[3].scaled_to(96, 72)
    photo = save_photo(tmp_path / "x.png", render_reference(speckled_ball(seed=1), small))
    stranger = replace(small, photo=photo)
    result = align(renderer, [*flipped(true[:3]), stranger if was_right else flipped([stranger])[0]])
    assert "axes were flipped" in result.cause and result.failed == ("v03",)
    assert all(view.psnr_after >= view.psnr_before for view in result.views)
    assert_same_pose(result.cameras[3], stranger)
    assert ("keeps the file's pose" in result.views[3].message) == was_right


def test_one_damaged_photo_does_not_stop_the_rest(renderer, true, tmp_path):
    (tmp_path / "bad.png").write_bytes(b"not a picture")
    result = align(renderer, [replace(true[0], photo=tmp_path / "bad.png"), true[1]])
    assert [view.status for view in result.views] == ["failed", "kept"]
    assert "cannot be read" in result.views[0].message


def test_cancelling_restores_the_renderers_settings(device, true):
    def cancel(step, fraction):
        raise Cancelled

    renderer = Renderer(device, SCENE, Settings(shading="cost"))
    with pytest.raises(Cancelled):
        align(renderer, true, progress=cancel)
    assert renderer.settings.shading == "cost"
    with pytest.raises(UserError, match="no photo to align to"):
        align(renderer, true, ["v03"])


def test_the_quick_check(renderer, true):
    assert check_fit(renderer, true).fits is True
    assert check_fit(renderer, flipped(true)).fits is False
    assert check_fit(renderer, [off(camera, (0, 0, 0), (0, 2, 0)) for camera in true]).fits is False
    assert check_fit(renderer, true[3:]).fits is None


def test_the_quick_check_tells_a_poor_scene_from_a_wrong_pose(device, true):
    renderer = Renderer(device, SCENE.take(slice(None, None, 8)))
    fit = check_fit(renderer, true)
    assert fit.fits is True and fit.psnr < 20
    for move, turn in (((0, 0, 0), (0, 2, 0)), ((0, 0, 0), (0, 0, 8)), ((0, 0, 0.5), (0, 0, 0))):
        assert check_fit(renderer, [off(camera, move, turn) for camera in true]).fits is False


def test_the_quick_check_on_a_thirtieth_of_a_real_scene(device, data):
    fox = data / "fox"
    scene = read_scene(fox / "point_cloud.ply")
    renderer = Renderer(device, scene.take(slice(None, None, 30)))
    assert check_fit(renderer, read_cameras(fox / "inria")).fits is True
    for name in ("nudged", "flipped-axes", "inverted", "other-world"):
        cameras = read_cameras(fox / "misaligned" / f"{name}.json", fox / "inria" / "images")
        assert check_fit(renderer, cameras).fits is False
