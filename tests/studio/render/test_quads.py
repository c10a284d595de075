"""The quad pipeline, and the CPU sort."""

from dataclasses import replace

import numpy as np
import PIL.Image
import pytest

from device.errors import DeviceError, UserError
from device.limits import ONEPLUS_12R
from device.plan import FRAME, PIXELS, READ
from studio.cameras.names import find_camera
from studio.cameras.read import read_cameras
from studio.measure.metrics import psnr
from studio.render.context import CAPACITY
from studio.render.reference import render_reference
from studio.render.renderer import Renderer
from studio.render.settings import Settings
from studio.scene.read import read_scene
from tests.scenes import front_camera, random_scene

QUADS = Settings(pipeline="quads")
CAMERA = front_camera(70, 50)


def draw(device, scene, settings, camera=CAMERA, limits=None):
    return Renderer(device, scene, settings, limits).render(camera).pixels


def with_capacity(renderer, initial, limit):
    variables = [
        replace(each, initial=initial, limit=limit) if each.name == CAPACITY.name else each
        for each in renderer.plan.variables
    ]
    renderer.device.load(replace(renderer.plan, variables=tuple(variables)))


def test_the_fox_reaches_40_db(device, data):
    camera = find_camera(read_cameras(data / "fox/inria/cameras.json"), "0001").scaled_to(540, 960)
    pixels = draw(device, read_scene(data / "fox/point_cloud.ply"), QUADS, camera, ONEPLUS_12R)
    assert psnr(pixels, np.array(PIL.Image.open(data / "fox/reference/0001.png").convert("RGB"))) >= 40


@pytest.mark.parametrize(
    "changes", [{}, {"scale": 0.6}, {"background": "white", "alpha_cutoff": 0.03, "antialiased": True}]
)
def test_quads_match_the_reference(device, changes):
    scene, settings = random_scene(1000), replace(QUADS, **changes)
    assert psnr(draw(device, scene, settings), render_reference(scene, CAMERA, settings)) >= 42


@pytest.mark.parametrize("count", [0, 1])
def test_with_nothing_in_view_there_is_only_background(device, count):
    settings = replace(QUADS, sort="cpu", background="white")
    assert (draw(device, random_scene(count), settings, replace(CAMERA, near=9.0)) == 255).all()


def test_colours_above_1_shine_through_what_is_in_front(device):
    scene = random_scene(300)
    scene = replace(scene, sh_dc=scene.sh_dc + np.float32(12) * (scene.positions[:, 2:] > 0))
    assert psnr(draw(device, scene, QUADS), render_reference(scene, CAMERA)) >= 42


def test_huge_and_thin_splats_around_a_camera_inside_the_scene(device):
    scene = random_scene(40)
    scene = replace(
        scene,
        positions=scene.positions * np.float32(4),
        log_scales=scene.log_scales
        + np.float32([9, -2, -2]) * (np.arange(40) % 2)[:, None].astype(np.float32)
        + 1,
    )
    camera = replace(CAMERA, near=0.01)
    assert psnr(draw(device, scene, QUADS, camera), render_reference(scene, camera)) >= 42


@pytest.mark.parametrize("shading", ["depth", "opacity", "centres", "ellipsoids"])
def test_quads_shade_as_tiles_do(device, shading):
    scene, settings = random_scene(100), Settings(shading=shading)
    assert psnr(draw(device, scene, replace(settings, pipeline="quads")), draw(device, scene, settings)) >= 33


@pytest.mark.parametrize("pipeline", ["tiles", "quads"])
def test_both_sorts_give_the_same_pixels_even_among_ties(device, pipeline):
    scene = random_scene(3000)
    scene = replace(scene, positions=np.round(scene.positions * 8) / 8)
    gpu, cpu = (draw(device, scene, Settings(pipeline=pipeline, sort=sort)) for sort in ("gpu", "cpu"))
    assert gpu.any() and np.array_equal(gpu, cpu)


@pytest.mark.parametrize("sort", ["gpu", "cpu"])
def test_small_bindings_and_few_groups_give_the_same_pixels(device, sort):
    scene, settings = random_scene(6000, 0), replace(QUADS, sort=sort)
    small = replace(ONEPLUS_12R, binding_bytes=1 << 16, groups=8)
    assert np.array_equal(draw(device, scene, settings, limits=small), draw(device, scene, settings))


def test_the_cpu_sort_refuses_more_keys_than_one_binding_holds(device):
    with pytest.raises(UserError, match="Use the GPU sort"):
        Renderer(
            device, random_scene(9000, 0), Settings(sort="cpu"), replace(ONEPLUS_12R, binding_bytes=1 << 16)
        )


@pytest.mark.parametrize("sort", ["gpu", "cpu"])
def test_a_frame_with_missing_splats_is_never_shown(device, sort):
    renderer = Renderer(device, random_scene(1000), replace(QUADS, sort=sort))
    whole = renderer.render(CAMERA).pixels
    with_capacity(renderer, 10, 1024)
    assert np.array_equal(renderer.render(CAMERA).pixels, whole)

    with_capacity(renderer, 500, 500)
    renderer.render(replace(CAMERA, near=4.5))
    last_whole = device.read(PIXELS)
    with pytest.raises(DeviceError, match="This view needs"):
        device.run(renderer.block(CAMERA), [FRAME, READ])
    assert any(last_whole[::4]) and device.read(PIXELS) == last_whole
