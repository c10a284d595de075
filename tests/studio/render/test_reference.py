"""The reference renderer, against another renderer's images and against the rules written out plainly."""

from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
from scipy.spatial.transform import Rotation

from studio.cameras.model import Pose
from studio.cameras.names import find_camera
from studio.cameras.read import read_cameras
from studio.measure.metrics import psnr
from studio.render.reference import front_to_back, project, render_reference, splats_at_pixel
from studio.render.settings import Settings
from studio.scene.read import read_scene
from tests.scenes import front_camera, random_scene


def tilted_camera():
    pose = Pose.looking_at(np.array([0.9, -0.6, -1.4]), np.zeros(3), np.array([0.2, -1.0, 0.0]))
    return replace(front_camera(41, 35), world_from_camera=pose, fx=60.0, cx=17.3)


@pytest.mark.parametrize(("image", "antialiased"), [("0012", False), ("0001-antialiased", True)])
def test_it_matches_the_reference_images(data, image, antialiased):
    camera = find_camera(read_cameras(data / "fox/inria/cameras.json"), image[:4]).scaled_to(540, 960)
    pixels = render_reference(
        read_scene(data / "fox/point_cloud.ply"), camera, Settings(antialiased=antialiased)
    )
    assert psnr(pixels, np.array(PIL.Image.open(data / f"fox/reference/{image}.png").convert("RGB"))) >= 64


def test_covariances_follow_the_matrix_formula():
    scene, camera = random_scene(200), tilted_camera()
    splats = project(scene, camera)
    camera_from_world = camera.world_from_camera.inverse()
    assert 20 < len(splats.indices) < 200
    for index, conic in zip(splats.indices, splats.conics, strict=True):
        x, y, z = camera_from_world.apply(scene.positions[index])
        u = np.clip(camera.fx * x / z + camera.cx, -0.15 * 41, 1.15 * 41) - camera.cx
        v = np.clip(camera.fy * y / z + camera.cy, -0.15 * 35, 1.15 * 35) - camera.cy
        jacobian = np.array([[camera.fx, 0, -u], [0, camera.fy, -v]]) / z
        axes = Rotation.from_quat(np.roll(scene.wxyz[index], -1)).as_matrix() * np.exp(
            scene.log_scales[index]
        )
        half = jacobian @ camera_from_world.rotation @ axes
        inverse = np.linalg.inv(half @ half.T + 0.3 * np.eye(2))
        assert conic == pytest.approx(inverse.ravel()[[0, 1, 3]], rel=1e-4, abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_tiles_give_what_blending_every_splat_everywhere_gives(seed):
    scene, camera = random_scene(1500, seed=seed), tilted_camera()
    settings = Settings(background="white", alpha_cutoff=(1 + 3 * seed) / 255)
    splats = front_to_back(project(scene, camera, settings, (-999, -999, 999, 999)))
    y, x = np.mgrid[:35, :41, :1][:2, ..., 0, None] + 0.5
    image, clear = np.ones((35, 41, 3)), np.ones((35, 41, 1))
    for i in range(len(splats.indices)):
        (xx, xy, yy), dx, dy = splats.conics[i], x - splats.centres[i, 0], y - splats.centres[i, 1]
        alpha = np.minimum(
            splats.opacities[i] * np.exp(-(xx * dx * dx + yy * dy * dy) / 2 - xy * dx * dy), 0.99
        )
        weight = (alpha >= settings.alpha_cutoff) * alpha * clear
        clear -= weight
        image += (clear > 1e-4) * weight * (splats.colours[i] - 1)  # in place of that much white
    assert np.abs(render_reference(scene, camera, settings) - 255 * image.clip(0, 1)).max() < 0.6


def test_equal_depths_are_ordered_by_index():
    scene = random_scene(50)
    scene = replace(scene, positions=scene.positions * np.float32([1, 1, 0]))
    assert (np.diff(front_to_back(project(scene, front_camera())).indices) > 0).all()


def test_the_splats_at_a_pixel_add_up_to_its_colour():
    scene, camera = random_scene(500), tilted_camera()
    image, splats = render_reference(scene, camera), project(scene, camera)
    for x, y in ((20, 17), (0, 34), (33, 2)):
        indices, weights = splats_at_pixel(scene, camera, x, y)
        found = np.searchsorted(splats.indices, indices)
        assert (np.diff(splats.depths[found]) >= 0).all()
        assert (255 * weights @ splats.colours[found]).clip(0, 255) == pytest.approx(image[y, x], abs=0.6)


@pytest.mark.parametrize("count", [0, 5])
def test_with_nothing_in_view_there_is_only_background(count):
    scene, camera = random_scene(count), replace(front_camera(5, 3), near=9.0)
    assert (render_reference(scene, camera, Settings(background="white", scale=0.5)) == 255).all()
    assert [len(each) for each in splats_at_pixel(scene, camera, 1, 1)] == [0, 0]
