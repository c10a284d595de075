import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtCore import QPointF, QRectF

from studio.cameras.model import Pose
from studio.ui.stage.geometry import Zoom, fraction_of, split
from studio.ui.stage.navigation import STEEPEST, depth_towards, turned
from tests.scenes import front_camera

UP = np.array([0.0, 0, 1])
quick = settings(max_examples=40, derandomize=True, deadline=None)


@quick
@given(st.lists(st.tuples(st.floats(-4, 4), st.floats(-4, 4)), min_size=1, max_size=8))
def test_orbiting_keeps_the_pivot_and_the_horizon_and_never_tips_over(turns):
    pose = Pose.looking_at(np.array([3.0, 0, 4]), np.zeros(3), UP)
    for right, down in turns:
        pose = turned(pose, UP, right, down, about=5)
    across, below, forward = pose.rotation.T
    assert pose.apply(np.array([0.0, 0, 5])) == pytest.approx(np.zeros(3), abs=1e-9)
    assert across @ UP == pytest.approx(0, abs=1e-9)
    assert below @ UP < 0
    assert abs(forward @ UP) <= np.sin(STEEPEST) + 1e-9


def test_turning_right_and_down_looks_at_what_was_right_and_below():
    pose = Pose.looking_at(np.array([3.0, 0, 0]), np.zeros(3), UP)
    x, y, _ = pose.rotation.T @ turned(pose, UP, 0.2, 0.1).rotation[:, 2]
    assert x > 0.15 and y > 0.05


def test_the_depth_at_a_pixel_is_that_of_the_splats_there():
    camera = front_camera()
    spread = np.random.default_rng(0).normal(0, 0.02, (100, 3))
    near, far = (camera.world_from_camera.apply(spread + at) for at in ([-0.5, 0, 2], [1.5, 0, 6]))
    landmarks = np.concatenate([near, far])
    assert depth_towards(camera, 0, camera.cy, landmarks) == pytest.approx(2, abs=0.1)
    assert depth_towards(camera, camera.width, camera.cy, landmarks) == pytest.approx(6, abs=0.1)
    assert depth_towards(camera, 0, 0, camera.world_from_camera.apply(spread - [0, 0, 1])) is None


@quick
@given(st.integers(240, 4000), st.integers(160, 2000), st.integers(1, 4), st.floats(0.2, 5))
def test_panes_fit_and_never_overlap(width, height, count, aspect):
    area = QRectF(0, 0, width, height)
    panes = split(area, count, aspect)
    assert len(panes) == count
    assert all(area.contains(pane) for pane in panes)
    assert not any(a.intersects(b) for i, a in enumerate(panes) for b in panes[:i])


@quick
@given(st.floats(0, 400), st.floats(0, 300), st.floats(1, 60))
def test_zooming_keeps_the_point_under_the_pointer(x, y, times):
    pane, pointer = QRectF(10, 20, 400, 300), QPointF(10 + x, 20 + y)
    before = Zoom().place(pane, 800, 600)
    after = Zoom().moved(pane, before, pointer, pointer, times).place(pane, 800, 600)
    assert after.width() == pytest.approx(400 * times)
    assert fraction_of(after, pointer) == pytest.approx(fraction_of(before, pointer))
