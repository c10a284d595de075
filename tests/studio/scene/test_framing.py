from dataclasses import replace

import numpy as np
import pytest

from device.errors import UserError
from studio.cameras.model import Pose
from studio.scene import upright
from studio.scene.edits import SceneEdits
from studio.scene.framing import opening_camera, robust_bounds, up_direction
from tests.scenes import front_camera, random_scene

TILTED = np.array([0.0, 0.6, 0.8])


def looking_down(up, angles):
    side = np.cross(up, [1.0, 0, 0])
    eyes = [3 * (np.cos(a) * side + np.sin(a) * np.cross(up, side)) + 2 * up for a in angles]
    return [replace(front_camera(), world_from_camera=Pose.looking_at(eye, np.zeros(3), up)) for eye in eyes]


@pytest.mark.parametrize("scale", [1e-3, 1, 1e4])
@pytest.mark.parametrize("size", [(64, 48), (40, 90)])
def test_the_subject_fills_the_view_despite_far_outliers(scale, size):
    scene = random_scene(30_000, 0)
    scene.positions[:4500] = (scene.positions[:4500] + 0.7) * 1000
    scene = SceneEdits(scale=scale, move=(7 * scale, 0, 0)).apply(scene)
    assert 1.7 < robust_bounds(scene).radius / scale < 2
    camera = opening_camera(scene, *size, TILTED)
    x, y, z = camera.world_from_camera.inverse().apply(scene.positions[4500:]).T
    off_centre = np.maximum(abs(x) * camera.fx / camera.cx, abs(y) * camera.fy / camera.cy) / z
    assert 0.7 < np.quantile(off_centre, 0.99) < 1
    assert z.min() / 1000 < camera.near < z.min() / 10
    right, down, _ = camera.world_from_camera.rotation.T
    assert abs(right @ TILTED) < 1e-9 and down @ TILTED < -0.9


def test_a_single_splat_is_framed():
    scene = random_scene(1)
    camera = opening_camera(scene, 64, 48)
    x, y, z = camera.world_from_camera.inverse().apply(scene.positions)[0]
    assert abs(x) + abs(y) < 1e-6 and z > 3 * np.exp(scene.log_scales.max()) > camera.near


def test_up_is_the_users_then_the_cameras_then_the_files():
    scene, cameras = random_scene(3), looking_down(TILTED, np.linspace(0, 2, 9))
    stated = replace(scene, up=(2.0, 0.0, 0.0))
    assert up_direction(scene).tolist() == [0, -1, 0]
    assert up_direction(stated).tolist() == [1, 0, 0]
    assert up_direction(stated, cameras) @ TILTED > np.cos(np.radians(3))
    assert up_direction(SceneEdits(up=(0, 0, 1)).apply(stated), cameras).tolist() == [0, 0, 1]


@pytest.mark.parametrize("top", [TILTED, (0, 1, 0), (0, -1, 0)])
@pytest.mark.parametrize("up", [None, (0, 0, 1)])
def test_standing_a_scene_up(top, up):
    before, pivot = SceneEdits(up=up, turn=(10, 20, 30), scale=2), np.array([1.0, 2, 3])
    change = upright.stood_up(before, np.array(top), pivot).world_from_file @ before.world_from_file.inverse()
    np.testing.assert_allclose(change.rotation @ top, up or (0, -1, 0), atol=1e-9)
    np.testing.assert_allclose(change.apply(pivot), pivot, atol=1e-9)


def test_turning_over_undoes_a_wrong_spz_conversion():
    turned = upright.turned_over(SceneEdits(), np.array([0.0, -1, 0]), np.zeros(3))
    assert np.array_equal(turned.world_from_file.rotation, np.diag([1, -1, -1]))


def test_a_floor_is_found_beside_what_stands_on_it():
    camera = looking_down(TILTED, [0.4])[0].scaled_to(320, 240)
    rays = (
        camera.rays(np.mgrid[:240, :320][::-1].reshape(2, -1).T + 0.5) @ camera.world_from_camera.rotation.T
    )
    depths = (-2 / (rays @ TILTED)).reshape(240, 320)
    depths[110:118, 150:156] -= 0.1
    assert upright.surface_normal(camera, depths, 160, 120) @ TILTED > 0.9999
    assert abs(upright.surface_point(camera, depths, 10, 200) @ TILTED) < 1e-9
    for find in (upright.surface_normal, upright.surface_point):
        with pytest.raises(UserError, match="solid"):
            find(camera, depths * np.nan, 160, 120)
