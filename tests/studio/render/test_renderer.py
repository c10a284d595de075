"""The tile pipeline against the NumPy renderer, whole and stage by stage."""

from dataclasses import replace

import numpy as np
import PIL.Image
import pytest

from device.errors import UserError
from device.limits import ONEPLUS_12R
from studio.cameras.model import Pose
from studio.cameras.names import find_camera
from studio.cameras.read import read_cameras
from studio.measure.metrics import psnr
from studio.render import reference, tiles
from studio.render.projection import SHAPES
from studio.render.reference import render_reference
from studio.render.renderer import Renderer
from studio.render.settings import Settings
from studio.render.sorting import SORTED
from studio.scene.read import read_scene
from tests.scenes import front_camera, random_scene


def against_reference(device, scene, camera, limits=None, **settings):
    settings = Settings(**settings)
    pixels = Renderer(device, scene, settings, limits).render(camera).pixels
    return psnr(pixels, render_reference(scene, camera, settings))


def mixed_degrees(count, seed=0):
    scene = random_scene(count, 3, seed)
    kept = np.random.default_rng(seed).choice([0, 3, 8, 15], count)
    return replace(scene, sh_rest=3 * scene.sh_rest * (np.arange(15) < kept[:, None, None]))


def specks(count, seed=0):
    """Many splats that are cheap to draw, faint enough for all of them to count."""
    scene = random_scene(count, 0, seed)
    return replace(scene, log_scales=scene.log_scales - 1.5, opacity_logits=scene.opacity_logits - 3)


def fog(count, opacity_logit):
    scene = random_scene(count, 0)
    logits = np.full(count, opacity_logit, np.float32)
    return replace(scene, log_scales=np.full((count, 3), 1.5, np.float32), opacity_logits=logits)


def partial_images(device):
    return np.frombuffer(device.read("jobs"), np.uint32)[4]


def random_camera(seed, width=70, height=45):
    rng = np.random.default_rng(seed)
    eye = rng.normal(size=3) * rng.choice([0.5, 3])
    pose = Pose.looking_at(eye, rng.uniform(-0.5, 0.5, 3), rng.normal(size=3))
    fx, fy, cx, cy = rng.uniform((30, 30, 20, 10), (90, 90, 50, 35))
    return replace(front_camera(width, height), world_from_camera=pose, fx=fx, fy=fy, cx=cx, cy=cy)


@pytest.mark.parametrize("image", ["0042", "0001-antialiased"])
def test_the_fox_matches_its_reference_images(device, data, image):
    expected = np.array(PIL.Image.open(data / f"fox/reference/{image}.png").convert("RGB"))
    camera = find_camera(read_cameras(data / "fox/inria/cameras.json"), image[:4]).fitted_to(540, 960)
    renderer = Renderer(device, read_scene(data / "fox/point_cloud.ply"), Settings(antialiased="-" in image))
    assert psnr(renderer.render(camera).pixels, expected) >= 48


@pytest.mark.parametrize("seed", range(6))
def test_any_camera_sees_what_the_reference_sees(device, seed):
    assert against_reference(device, mixed_degrees(1500, seed), random_camera(seed)) >= 48


@pytest.mark.parametrize(
    ("settings", "floor"),
    [
        ({"full_precision": True}, 60),
        ({"sh_degree": 1}, 48),
        ({"antialiased": True, "background": "white"}, 48),
        ({"alpha_cutoff": 8 / 255}, 48),
        ({"scale": 0.5}, 45),
    ],
    ids=str,
)
def test_settings_mean_what_they_mean_to_the_reference(device, settings, floor):
    assert against_reference(device, mixed_degrees(800), front_camera(), **settings) >= floor


@pytest.mark.parametrize(("count", "logit"), [(1500, -4), (30, -3), (100, -4.9), (300, -5.1)])
def test_layers_of_faint_screen_filling_splats_all_count(device, count, logit):
    assert against_reference(device, fog(count, logit), front_camera()) >= 48


@pytest.mark.parametrize("count", [0, 1])
def test_a_camera_that_faces_away_sees_the_background(device, count):
    away = replace(front_camera(), world_from_camera=Pose(np.eye(3), np.array([0.0, 0.0, 4.0])))
    renderer = Renderer(device, random_scene(count), Settings(background="white"))
    assert (renderer.render(away).pixels == 255).all()


def test_culling_clusters_loses_nothing_and_the_sort_is_by_depth(device):
    scene, camera = specks(70_000), replace(random_camera(3), fx=900.0, fy=900.0)
    renderer = Renderer(device, scene, Settings(full_precision=True))
    visible = renderer.time(camera).counters["visible"]
    slots = np.frombuffer(device.read(SORTED), np.uint32)[1 : 2 * visible : 2]
    centres = np.frombuffer(device.read(SHAPES), np.float32).reshape(-1, 4)[slots, :2]

    expected = reference.front_to_back(reference.project(scene, camera))
    first = np.maximum(np.ceil(expected.centres - expected.extents - 0.5), 0)
    last = np.minimum(np.floor(expected.centres + expected.extents - 0.5), (69, 44))
    expected = expected.take(np.flatnonzero((first <= last).all(axis=1)))
    assert 2048 < visible < len(scene) / 2
    assert abs(visible - len(expected.indices)) <= 2
    gaps = np.abs(centres[::7, None] - expected.centres[None].astype(np.float32)).sum(axis=2)
    assert gaps.min(axis=1).max() < 0.01
    assert (np.diff(expected.depths[gaps.argmin(axis=1)]) > -1e-5).all()


def test_equal_depths_keep_the_order_of_the_file(device):
    scene = random_scene(5000, 0)
    flat = replace(scene, positions=scene.positions * np.float32([1, 1, 0]))
    assert against_reference(device, flat, front_camera()) >= 48
    assert psnr(*(render_reference(s, front_camera()) for s in (flat, flat.take(slice(None, None, -1))))) < 25


def test_a_long_list_is_split_and_joined(device, monkeypatch):
    scene, camera = specks(6000), front_camera(100, 70)
    whole = Renderer(device, scene).render(camera)
    monkeypatch.setattr(tiles, "_UNSPLIT_LENGTH", 500)
    split = Renderer(device, scene).render(camera)
    assert partial_images(device) > 4
    assert np.abs(split.pixels.astype(int) - whole.pixels).max() <= 1


@pytest.mark.parametrize("binding_bytes", [1 << 27, 1 << 30], ids=["few cores", "many cores"])
def test_a_scene_seen_from_afar_is_split_finely(device, monkeypatch, binding_bytes):
    """The parts outgrow the first partial images, and several threads join each pixel's."""
    monkeypatch.setattr(device, "limits", replace(device.limits, binding_bytes=binding_bytes))
    scene, near = specks(100_000), front_camera(1024, 576)
    scene = replace(scene, opacity_logits=scene.opacity_logits - 1)
    far = replace(near, fx=60.0, fy=60.0, cx=480.0, cy=288.0)
    renderer = Renderer(device, scene)
    renderer.time(near)
    assert partial_images(device) == 0
    first_capacity, pixels = device.variables["partial images"], renderer.render(far).pixels
    assert partial_images(device) > first_capacity
    around = np.s_[256:320, 448:512]
    assert psnr(pixels[around], render_reference(scene, far)[around]) >= 48
    assert np.array_equal(renderer.render(far).pixels, pixels)


def test_small_bindings_and_few_groups_give_the_same_pixels(device):
    """The splats need several pages, and the lists several rounds."""
    veil = fog(6000, 2)
    parts = zip(
        specks(100_000).arrays, replace(veil, positions=veil.positions / 2 + [0, 0, 1]).arrays, strict=True
    )
    scene = type(veil)(*(np.concatenate(pair).astype(np.float32) for pair in parts))
    camera = front_camera(400, 300)
    expected = Renderer(device, scene).render(camera).pixels
    small = replace(device.limits, binding_bytes=1 << 20, groups=64)
    renderer = Renderer(device, scene, limits=small)
    assert np.array_equal(renderer.render(camera).pixels, expected)
    assert device.variables["rounds"] > 1
    assert renderer.context.constants.pages_16 > 1


@pytest.mark.parametrize("size", [(1, 1), (4200, 20), (20, 4200), (2200, 2000)], ids=str)
def test_screens_of_any_shape(device, size):
    scene = specks(300)
    camera = replace(front_camera(*size), fx=2.0 * size[0], fy=2.0 * size[1])
    assert against_reference(device, replace(scene, opacity_logits=scene.opacity_logits + 4), camera) >= 48


def test_the_phones_plan_draws_the_same(device):
    assert against_reference(device, mixed_degrees(1000), front_camera(), ONEPLUS_12R, variant="half") >= 48


def test_a_frame_repeats_exactly(device):
    renderer = Renderer(device, mixed_degrees(4000))
    first = renderer.render(front_camera()).pixels
    renderer.render(random_camera(1))
    assert np.array_equal(renderer.render(front_camera()).pixels, first)


def test_depth_and_contributions_are_the_blend_weights(device):
    scene, camera = mixed_degrees(300), front_camera(24, 18)
    weights, depths = np.zeros(len(scene)), np.full((18, 24), np.nan)
    for y, x in np.ndindex(18, 24):
        indices, shares = reference.splats_at_pixel(scene, camera, x, y)
        weights[indices] += shares
        if shares.sum() > 0.51:
            depths[y, x] = np.average(scene.positions[indices, 2] + 4, weights=shares)
    renderer = Renderer(device, scene)
    np.testing.assert_allclose(renderer.contributions([camera, camera]), 2 * weights, rtol=0.01, atol=0.03)
    found = renderer.depth(camera)
    np.testing.assert_allclose(found[depths > 0], depths[depths > 0], rtol=1e-3)
    assert np.isnan(found[0, 0])


def test_contributions_are_refused_where_a_list_had_to_be_split(device):
    renderer = Renderer(device, specks(200_000), limits=replace(device.limits, binding_bytes=1 << 20))
    with pytest.raises(UserError, match="number of splats"):
        renderer.contributions([replace(front_camera(64, 64), fx=14.0, fy=14.0)])


def test_opacity_shading_is_what_a_white_background_loses(device):
    scene, camera = random_scene(200, 0), front_camera()
    black = replace(scene, sh_dc=np.full_like(scene.sh_dc, -9))
    expected = 255 - render_reference(black, camera, Settings(background="white"))
    assert psnr(Renderer(device, scene, Settings(shading="opacity")).render(camera).pixels, expected) >= 48


def test_an_image_past_the_limit_is_refused(device):
    with pytest.raises(UserError, match="16384 pixels a side"):
        Renderer(device, random_scene(1)).render(front_camera(20000, 10))
