from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from device.errors import UserError
from studio.cameras import edit
from studio.cameras.model import Pose, Similarity
from tests.datasets import assert_same_pose, random_pose, ring

CAMERAS = [replace(camera, photo=Path(camera.name)) for camera in ring(8, 640, 480)]
CAMERA = replace(CAMERAS[1], cx=300.0, fy=650.0)
DEPTH = np.full((48, 64), 3.0)


@pytest.mark.parametrize("mode", ["turn", "slide"])
def test_the_grabbed_point_follows_the_drag(mode):
    point = edit.unproject(CAMERA, [(100, 50)], DEPTH)
    moved = edit.dragged(CAMERA, (100, 50), (400, 300), mode, depth=3)
    np.testing.assert_allclose(moved.project(point), [(400, 300)])
    assert moved.fitted and not edit.nudged(replace(CAMERA, photo=None), (1, 0, 0)).fitted


@pytest.mark.parametrize("mode", ["turn", "slide", "roll", "dolly", "orbit"])
def test_a_click_moves_nothing(mode):
    assert_same_pose(edit.dragged(CAMERA, (10, 20), (10, 20), mode), CAMERA)


def test_roll_dolly_and_orbit():
    camera = CAMERAS[1]
    point = edit.unproject(camera, [(420, 240)], DEPTH)
    np.testing.assert_allclose(
        edit.dragged(camera, (420, 240), (320, 400), "roll").project(point), [(320, 340)]
    )
    nearer = edit.dragged(camera, (420, 240), (420, 100), "dolly", 3)
    assert nearer.world_from_camera.inverse().apply(point)[0, 2] < 2.5
    circled = edit.dragged(camera, (420, 240), (500, 300), "orbit", 3)
    np.testing.assert_allclose(circled.project(point), [(420, 240)])
    in_front = edit.unproject(camera, [(420, 240)], DEPTH / 2)
    assert (circled.project(in_front) > (430, 250)).all()


def test_nudges_are_in_the_cameras_own_axes():
    point = edit.unproject(CAMERA, [(300, 240)], DEPTH)
    assert edit.nudged(CAMERA, move=(0.1, 0, 0)).project(point)[0, 0] < 300
    assert edit.nudged(CAMERA, turn=(0, 5, 0)).project(point)[0, 0] < 300
    assert edit.nudged(CAMERA, turn=(5, 0, 0)).project(point)[0, 1] > 240


def test_typed_angles_round_trip():
    poses = [random_pose(np.random.default_rng(seed)) for seed in range(20)]
    locked = Pose(np.array([[0.0, 0, 1], [0, 1, 0], [-1, 0, 0]]), np.zeros(3))
    for pose in (*poses, locked, Pose(-np.eye(3), np.ones(3))):
        camera = replace(CAMERA, world_from_camera=pose)
        assert_same_pose(edit.with_angles(camera, edit.angles(camera)), pose, 1e-7)


def test_unproject_is_nan_where_there_is_nothing():
    depth = DEPTH.copy()
    depth[0, 0] = np.nan
    found = edit.unproject(CAMERA, [(5, 5), (-1, 200), (640, 200), (15, 5)], depth)
    assert np.isnan(found[:, 0]).tolist() == [True, True, True, False]


@pytest.mark.parametrize("size", [1e-4, 1, 1e5])
@pytest.mark.parametrize("flat", [False, True])
def test_four_points_fix_a_pose_from_any_start(size, flat):
    points = np.array([[-1, -1, 0.3], [1, -0.8, -0.4], [0.9, 1, 0.5], [-1, 0.7, 0]]) * (1, 1, not flat)
    world = Similarity(size, np.eye(3), np.full(3, 50 * size))
    solved, rms = edit.solve_from_points(CAMERAS[5], world.apply(points), CAMERAS[1].project(points))
    assert_same_pose(world.inverse().move(solved), CAMERAS[1], 1e-5)
    assert rms < 1e-3 and solved.fitted and solved.name == "v05"


def test_pairs_that_fix_no_pose_are_refused():
    points = np.random.default_rng(0).uniform(-1, 1, (7, 3))
    pixels = CAMERA.project(points)
    line = np.outer(np.arange(5), [0.1, 0.2, 0.1])
    for world, seen, message in (
        (points[:3], pixels[:3], "four or more"),
        (line, CAMERA.project(line), "on one line"),
        (points * [np.nan, 1, 1], pixels, "scene is empty"),
        (points, np.roll(pixels, 1, axis=0), "No pose fits"),
    ):
        with pytest.raises(UserError, match=message):
            edit.solve_from_points(CAMERA, world, seen)


@pytest.mark.parametrize("frame", ["world", "camera"])
def test_one_correction_mends_all(frame):
    error = random_pose(np.random.default_rng(1))
    wrong = [
        replace(
            c,
            fx=2 * c.fx,
            world_from_camera=error @ c.world_from_camera
            if frame == "world"
            else c.world_from_camera @ error,
        )
        for c in CAMERAS
    ]
    for listed in (wrong, [CAMERAS[0], *wrong[1:]]):
        for found, wanted in zip(
            edit.corrected_all(listed, wrong[0], CAMERAS[0], frame), CAMERAS, strict=True
        ):
            assert_same_pose(found, wanted)
            assert found.fx == pytest.approx(wanted.fx)


def test_the_nearest_photo_and_the_frustum():
    view = edit.nudged(CAMERAS[3], (0.3, 0, 0.5), (4, -6, 0))
    assert edit.nearest_camera(CAMERAS, view) is CAMERAS[3]
    assert edit.nearest_camera(ring(3), view) is None
    corners = CAMERA.project(edit.frustum_corners(CAMERA, 2))
    np.testing.assert_allclose(corners, [(0, 0), (640, 0), (640, 480), (0, 480)], atol=1e-9)
