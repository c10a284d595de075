"""Dynamic resolution, against a model of a GPU whose frame costs a fixed time plus a time per pixel."""

from dataclasses import replace

import numpy as np
import pytest

from tests.device.player.viewer import FLY, Viewer

PERIOD = 1000 / 30


def play(viewer, seconds, cost, noise=0.05):
    """The scale and milliseconds of each frame. As on the phone, two frames are in flight."""
    random, end, frames = np.random.default_rng(0), viewer.now + seconds, []
    flying = [viewer.block().overlay[2]]
    while viewer.now < end:
        flying.append(viewer.block().overlay[2])
        scale = flying.pop(0)
        frames.append((scale, cost(scale) * random.lognormal(0, noise)))
        viewer.show(frames[-1][1])
    return np.array(frames).T


def changes(scales):
    return np.count_nonzero(np.diff(scales))


def holding_30(**more):
    return Viewer(replace(FLY, target_fps=30.0), **more)


@pytest.mark.parametrize(("fixed", "full"), [(2, 40), (10, 110), (20, 60), (5, 300)])
def test_it_settles_within_three_seconds_near_the_best_scale_and_then_stays(fixed, full):
    viewer = holding_30()
    play(viewer, 3, lambda scale: fixed + full * scale**2)
    scales, times = play(viewer, 60, lambda scale: fixed + full * scale**2)
    assert np.median(times) < PERIOD
    assert scales[-1] > 0.8 * np.sqrt((PERIOD - fixed) / full)
    assert changes(scales) <= 2


def test_it_rises_in_small_steps_to_the_users_own_scale_and_no_further():
    viewer = holding_30(scale=0.75)
    assert play(viewer, 3, lambda scale: 200 * scale**2)[0][-1] < 0.45
    scales, _ = play(viewer, 15, lambda scale: 10 * scale**2)
    assert scales[-1] == 0.75 and np.diff(scales).min() >= 0 and np.diff(scales).max() < 0.1
    assert viewer.block().render_size == (750, 1500)


def test_it_stops_at_a_quarter():
    assert play(holding_30(), 20, lambda scale: 100)[0].min() == 0.25


def test_single_slow_frames_change_nothing():
    frames = iter(range(10**6))
    assert play(holding_30(), 20, lambda scale: 150 if next(frames) % 7 == 6 else 20)[0].min() == 1


def test_a_cliff_in_the_cost_is_tried_ever_more_seldom():
    viewer = holding_30()
    play(viewer, 60, lambda scale: 20 if scale < 0.6 else 40)
    scales, times = play(viewer, 120, lambda scale: 20 if scale < 0.6 else 40)
    assert changes(scales) <= 16 and np.mean(times > PERIOD) < 0.05


def test_with_no_target_the_scale_is_the_users_and_the_overlay_has_the_rate():
    viewer = Viewer(scale=0.5)
    assert set(play(viewer, 3, lambda scale: 50, noise=0)[0]) == {0.5}
    assert viewer.block().overlay[:3] == pytest.approx((20, 50, 0.5))
    viewer.call("configure", replace(FLY, overlay=False).pack())
    assert viewer.block().overlay[0] == 0
