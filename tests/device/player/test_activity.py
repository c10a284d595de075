"""The activity's own code, as an exported app, on a real swapchain that behaves as the OnePlus 12R's."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from device.android.apk import build_apk
from device.android.signing import SigningKey
from device.limits import ONEPLUS_12R
from device.navigation import Navigation
from device.wire_plan import store_files
from studio.export_apk import app_plans
from studio.measure.metrics import psnr
from studio.render.reference import render_reference
from studio.render.renderer import frame_block
from studio.render.settings import Settings
from studio.scene.model import Scene
from tests.rig.activity import remote
from tests.rig.activity.remote import PANEL, eventually, launched
from tests.scenes import front_camera, random_scene

SCENE, CAMERA = random_scene(60, sh_degree=1), front_camera()
# One small white splat, whose place on the screen shows where the camera looks.
DOT = Scene(
    *(
        np.array(a, np.float32)
        for a in ([[0, 0, 0]], [[-2.7] * 3], [[1, 0, 0, 0]], [5], [[2] * 3], [[[]] * 3])
    )
)
STILL = Navigation(scene_size=4.0, up=(0.0, -1.0, 0.0), overlay=False)
BASELINE = Settings(variant="baseline")
KEEP_SCREEN_ON = 0x80


@pytest.fixture(scope="module")
def key():
    return SigningKey.generate()


@pytest.fixture
def app(key, tmp_path):
    def launch(scene=SCENE, navigation=STILL, settings=(BASELINE,), change=dict):
        plans = [app_plans(scene, each, ONEPLUS_12R)[0] for each in settings]
        assets = change(store_files(plans, frame_block(CAMERA), navigation))
        (tmp_path / "app.apk").write_bytes(build_apk(b"", key, assets=assets))
        return launched(tmp_path / "app.apk", tmp_path / "data")

    return launch


def window(turns):
    return np.array(PANEL[::-1] if turns % 2 else PANEL)


def assert_shows_the_scene(activity, size=None):
    expected = render_reference(SCENE, CAMERA.fitted_to(*(size or window(activity.turns).tolist())))
    assert psnr(activity.seen(), expected) > 45


def dot(activity):
    """How far the splat is from the middle of the window, in its pixels."""
    light = activity.seen()[..., 0].astype(float)
    y, x = np.indices(light.shape) + 0.5
    return np.array([(x * light).sum(), (y * light).sum()]) / light.sum() - window(activity.turns) / 2


def turned(activity, turns):
    """Turns the phone, and waits for the app to follow by itself. Half a turn shows only in a present."""
    half = (turns - activity.turns) % 2 == 0
    activity.rotate(turns)
    if half:
        activity.do("redraw")
    activity.until(lambda state: state.presented_turns == turns)


def test_its_whole_life_with_the_right_pixels_at_every_rotation(app):
    with app() as activity:
        state = activity.until(lambda state: state.presents)
        assert state.validating and state.window_flags == KEEP_SCREEN_ON and state.asked_hz >= 120
        for turns in (0, 1, 3, 2, 0):
            turned(activity, turns)
            assert_shows_the_scene(activity)
        assert activity.do("state").swapchains == 5

        activity.do("pause")
        presents = activity.do("hide").presents
        activity.rotate(2)
        activity.do("show")
        activity.until(lambda state: state.presents > presents)
        assert_shows_the_scene(activity)

        activity.do("pause")
        activity.do("destroy")
        activity.until(lambda state: state.devices == 0)
        activity.do("launch")
        assert_shows_the_scene(activity)

        activity.do("pause")
        activity.do("launch")  # Android may create the next activity before it destroys the last.
        activity.do("destroy")
        assert_shows_the_scene(activity)

        for command in ("destroy", "launch", "destroy", "launch"):  # with no time to load in between
            activity.do(command)
        assert_shows_the_scene(activity)
        assert activity.do("state").devices == 1


def test_it_recovers_from_every_way_that_a_surface_goes_stale(app):
    with app() as activity:
        activity.until(lambda state: state.presents)
        for command in (("lose", 0), ("lose", 2), ("outdate",)):
            before = activity.do(*command)
            activity.do("redraw")
            activity.until(lambda state, before=before: state.swapchains > before.swapchains)
            assert_shows_the_scene(activity)
        activity.do("shrink", 10)
        activity.until(lambda state: state.presented_width == PANEL[0] - 10)
        assert_shows_the_scene(activity, (PANEL[0] - 10, PANEL[1]))

        before = activity.do("suboptimal", 1)
        for _ in range(3):
            activity.panel()
        after = activity.do("state")
        assert after.swapchains == before.swapchains and after.presents < before.presents + 20
        assert after.toast == ""


def test_the_scene_follows_the_finger_at_every_rotation(app):
    with app(DOT) as activity:
        for turns in range(4):
            turned(activity, turns)
            middle, step = window(turns) / 2, np.array([9, -6])
            activity.swipe(middle, middle + step)
            assert dot(activity) == pytest.approx(step, abs=1)
            activity.swipe(middle + step, middle)
            assert dot(activity) == pytest.approx((0, 0), abs=0.5)


def test_two_fingers_taps_and_keys_arrive_as_android_sends_them(app):
    with app(DOT) as activity:
        activity.until(lambda state: state.presents)
        left, right, down = np.array([15, 60]), np.array([40, 60]), np.array([0, 10])
        activity.touch(remote.DOWN, left)
        activity.touch(remote.POINTER_DOWN | 1 << 8, left, right)
        activity.touch(remote.MOVE, left + down, right + down)
        activity.touch(remote.POINTER_UP, left + down, right + down)  # The first finger leaves.
        activity.touch(remote.MOVE, right + down)
        activity.touch(remote.UP, right + down)
        assert dot(activity) == pytest.approx((0, 5), abs=0.5)  # The dot is twice as far as a pan's grip.

        assert not activity.touch(remote.HOVER, left).handled
        state = activity.do("key", 0)
        assert not state.handled and state.unfinished_events == 0

        activity.touch(remote.DOWN, (50, 60))
        activity.touch(remote.UP, (50, 60))
        step = CAMERA.fitted_to(*PANEL).fx * 0.4 / 4
        eventually(lambda: abs(dot(activity)[0] + step) < 0.3, "the tap to move the camera right")


def test_turning_the_phone_looks_around_at_every_rotation_but_not_while_paused(app):
    with app(DOT, replace(STILL, sensor=True)) as activity:
        for turns in range(4):
            turned(activity, turns)
            activity.do("pause")
            activity.until(lambda state: state.sensors == 0)
            activity.do("resume")
            activity.until(lambda state: state.sensors == 1)
            # Upright and facing the world's y, then turned anticlockwise about the screen's own axis.
            held = Rotation.from_euler("x", 90, degrees=True) * Rotation.from_euler(
                "z", 90 * turns, degrees=True
            )
            left_and_up = Rotation.from_euler("xz", [0.06, 0.12]) * held
            focal = CAMERA.fitted_to(*window(turns)).fx
            activity.do("sense", *held.as_quat())
            activity.do("sense", *-left_and_up.as_quat())
            assert dot(activity) == pytest.approx((0.12 * focal, 0.06 * focal), abs=0.7)
            activity.do("sense", *held.as_quat())
            assert dot(activity) == pytest.approx((0, 0), abs=0.7)


def test_it_shows_its_frame_rate_and_keeps_drawing_for_that(app):
    with app(DOT, replace(STILL, overlay=True)) as activity:
        activity.until(lambda state: state.presents > 10)
        plain = render_reference(DOT, CAMERA.fitted_to(*PANEL))
        eventually(lambda: (np.abs(activity.seen().astype(int) - plain) > 100).sum() > 20, "the overlay")


@pytest.mark.parametrize(
    ("faster", "verdict"),
    [
        (Settings(variant="half"), "draws what the baseline draws"),
        (replace(BASELINE, shading="depth"), "is left out"),
    ],
)
def test_an_exported_app_checks_a_faster_plan_once_before_it_shows_it(app, faster, verdict):
    for first_start in (True, False):
        with app(settings=(faster, BASELINE)) as activity:
            assert_shows_the_scene(activity)
            assert (verdict in activity.log) == first_start and activity.do("state").toast == ""


def test_an_app_that_cannot_show_its_scene_says_why(app):
    with app(change=lambda files: {name: files[name] for name in ("deployment", "view")}) as activity:
        assert activity.until(lambda state: state.toast).toast.startswith("No scene to show: ")
        activity.do("destroy")
