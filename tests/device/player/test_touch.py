import ctypes
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from studio.cameras.model import Pose
from tests.device.player.viewer import FLY, ORBIT, START, UP, Viewer, project

ORIGIN = np.zeros(3)
DISTANCE = np.linalg.norm(START.world_from_camera.translation)


@pytest.mark.parametrize("screen", [(1000, 2000), (2000, 1000), (640, 480)])
def test_the_view_is_fitted_to_the_screen_as_on_the_desktop(screen):
    camera = replace(START, fx=480, cx=300, cy=250)
    ours, theirs = Viewer(camera=camera, screen=screen).camera(), camera.fitted_to(*screen)
    assert project(ours, (0.3, 0.2, 0.5)) == approx(project(theirs, (0.3, 0.2, 0.5)), abs=0.01)


def test_the_camera_comes_back_at_the_desktops_own_size():
    back = Viewer().camera((0, 0))
    assert (back.width, back.height, back.fx, back.cy) == (640, 480, 500, 240)


@pytest.mark.parametrize("screen", [(1000, 2000), (2000, 1000)])
@pytest.mark.parametrize("step", [(100, 0), (0, -100), (-70, 70)])
@pytest.mark.parametrize("roll", [1, -1])
def test_a_swipe_keeps_the_scene_under_the_finger_even_upside_down(screen, step, roll):
    camera = replace(START, world_from_camera=Pose.looking_at(np.array([1.0, -4, 1]), ORIGIN, UP * roll))
    viewer, middle = Viewer(camera=camera, screen=screen), np.array(screen) / 2
    viewer.drag([middle], [middle + step])
    viewer.wait(1)
    assert project(viewer.camera(), ORIGIN) == approx(middle + step, abs=5)
    assert viewer.moved(camera) == approx(0, abs=1e-4)


@pytest.mark.parametrize(("gap", "moves"), [(0.29, (0, 0, 1)), (0.32, (2, 0, 0))])
def test_two_taps_within_300_ms_move_forward_and_slower_ones_are_two_taps(gap, moves):
    viewer = Viewer()
    viewer.tap(900, 1000)
    viewer.wait(gap)
    viewer.tap(910, 1010)
    viewer.wait(1)
    assert viewer.moved() == approx(moves, abs=1e-4)
    assert not viewer.call("busy") and not viewer.wait(1)


def test_quick_taps_far_apart_are_not_a_double_tap():
    viewer = Viewer()
    viewer.tap(100, 200)
    viewer.tap(100, 1800)
    viewer.wait(1)
    assert viewer.moved() == approx((-2, 0, 0), abs=1e-4)


@pytest.mark.parametrize(("x", "right"), [(100, -1), (500, 0), (900, 1)])
def test_a_tap_moves_towards_its_side_though_the_finger_trembles(x, right):
    viewer = Viewer()
    viewer.drag([(x, 1000)], [(x + 12, 1005)], steps=3)
    assert viewer.call("busy")
    viewer.wait(1)
    assert viewer.moved() == approx((right, 0, 0), abs=1e-4)
    assert viewer.camera().world_from_camera.rotation == approx(START.world_from_camera.rotation, abs=1e-6)


@pytest.mark.parametrize("frame", [0.01, 0.25])
def test_a_hold_moves_back_from_500_ms_until_it_is_lifted_at_any_frame_rate(frame):
    viewer = Viewer()
    viewer.touch((900, 1000))
    assert not viewer.wait(0.49)
    viewer.wait(1, frame)
    viewer.touch()
    viewer.wait(1)
    assert viewer.moved() == approx((0, 0, -0.99 * 3), abs=1e-3)


def test_steps_follow_the_speed_and_the_scenes_size():
    viewer = Viewer(replace(FLY, speed=2.0, scene_size=300.0))
    viewer.tap(900, 1000)
    viewer.wait(1)
    assert viewer.moved() == approx((60, 0, 0), abs=1e-3)


@pytest.mark.parametrize("navigation", [FLY, ORBIT])
def test_spreading_two_fingers_to_twice_as_far_doubles_the_picture(navigation):
    viewer, beside = Viewer(navigation), START.world_from_camera.rotation[:, 0] * 0.1
    before = project(viewer.camera(), beside) - (500, 1000)
    viewer.drag([(400, 1000), (600, 1000)], [(300, 1000), (700, 1000)])
    viewer.wait(1)
    assert project(viewer.camera(), beside) - (500, 1000) == approx(2 * before, abs=0.1)
    assert viewer.moved()[2] == approx(DISTANCE / 2 if navigation is ORBIT else 0, abs=1e-3)


@pytest.mark.parametrize("navigation", [replace(FLY, scene_size=2 * DISTANCE), ORBIT])
def test_two_fingers_carry_the_scene_along(navigation):
    viewer = Viewer(navigation)
    viewer.drag([(400, 1000), (600, 1000)], [(450, 920), (650, 920)])
    assert project(viewer.camera(), ORIGIN) == approx((550, 920), abs=1)


def test_lifting_one_of_two_fingers_neither_jumps_nor_taps():
    viewer = Viewer()
    for fingers in ([(100, 500)], [(100, 500), (900, 1500)], [(900, 1500)], []):
        viewer.touch(*fingers)
    assert not viewer.wait(1)


def test_a_cancelled_press_is_neither_a_tap_nor_a_hold():
    viewer = Viewer()
    viewer.touch((900, 1000))
    viewer.touch(cancelled=True)
    assert not viewer.wait(2)


@pytest.mark.parametrize("step", [(60, 0), (0, 60)])
def test_in_orbit_the_models_near_side_follows_the_finger_about_a_fixed_pivot(step):
    viewer, near_side = Viewer(ORBIT), START.world_from_camera.translation / DISTANCE
    viewer.drag([(500, 1000)], [np.add((500, 1000), step)])
    shift = project(viewer.camera(), near_side) - (500, 1000)
    assert shift @ step > 0.99 * np.linalg.norm(shift) * 60 > 0
    assert project(viewer.camera(), ORIGIN) == approx((500, 1000), abs=0.1)


def test_in_orbit_a_tap_moves_the_model_and_double_taps_never_pass_through_it():
    viewer = Viewer(ORBIT)
    viewer.tap(900, 1000)
    viewer.wait(1)
    assert project(viewer.camera(), ORIGIN)[0] > 550
    viewer = Viewer(replace(ORBIT, speed=4.0))
    for _ in range(40):
        viewer.tap(500, 1000, seconds=0.02)
    viewer.wait(1)
    assert 0.9 * DISTANCE < viewer.moved()[2] < DISTANCE


@pytest.mark.parametrize("navigation", [FLY, ORBIT])
def test_a_long_session_stays_level_and_never_goes_over_the_pole(navigation):
    viewer, random = Viewer(navigation), np.random.default_rng(0)
    for _ in range(300):
        viewer.drag([random.uniform(0, 2000, 2)], [random.uniform(0, 2000, 2)], steps=4)
        rotation = viewer.camera().world_from_camera.rotation
        assert rotation[:, 1] @ UP < 0
    assert rotation.T @ rotation == approx(np.eye(3), abs=1e-5)
    assert rotation[:, 0] @ UP == approx(0, abs=1e-3)


@pytest.mark.parametrize("sensor", [True, False])
def test_turning_the_phone_left_and_up_turns_the_view_only_when_switched_on(sensor):
    viewer = Viewer(replace(FLY, sensor=sensor))
    viewer.call("sense", ctypes.c_float(0.1), ctypes.c_float(0.05))
    assert viewer.wait(0.01) == sensor
    assert project(viewer.camera(), ORIGIN) - (500, 1000) == approx(np.array([76, 39]) * sensor, abs=3)


def test_any_bytes_leave_a_camera_that_can_be_drawn():
    random = np.random.default_rng(1)
    odd = np.array([0, 1, 2, -1, 0.5, 1e-30, 1e30, np.inf, np.nan, 99], np.float32)
    viewer = Viewer()
    for _ in range(3000):
        words = random.choice(odd, 28)
        words[:1].view(np.uint32)[0] = random.integers(4)
        call = random.choice(["configure", "look", "touch", "touch"])
        viewer.call(call, words.tobytes(), ctypes.c_double(viewer.now))
        viewer.wait(0.1, 0.1)
        block = viewer.block()
        assert np.isfinite([*block.camera_from_world, *block.lens]).all()
        assert 1 <= block.render_size[0] <= 1000 and 1 <= block.render_size[1] <= 2000
