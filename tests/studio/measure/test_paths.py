from dataclasses import replace

import numpy as np
import pytest

from device.errors import UserError
from studio.cameras.model import Pose
from studio.measure.paths import along_views, orbit, recorded, views_to_time
from studio.measure.recording import Recording
from studio.measure.standard import splat_steps
from tests.scenes import front_camera, random_scene

SIZE = (30, 60)


def at(x):
    return replace(front_camera(), world_from_camera=Pose(np.eye(3), np.array([x, 0.0, -4.0])))


def eye(camera):
    return camera.world_from_camera.translation


def test_the_views_are_visited_by_nearness_not_by_name():
    path = along_views([at(0), at(3), at(1), at(2)], SIZE)
    assert [eye(path(f))[0] for f in (0, 0.25, 0.5, 1)] == pytest.approx([0, 0.75, 1.5, 3])
    assert (path(0.3).width, path(0.3).height) == SIZE
    with pytest.raises(UserError, match="orbit"):
        along_views([], SIZE)


def test_the_orbit_keeps_its_subject_in_the_middle():
    path = orbit(random_scene(2000), [front_camera()], SIZE)
    assert eye(path(0.5)) == pytest.approx([0, 0, 4], abs=0.2)
    for fraction in np.linspace(0, 1, 7):
        assert path(fraction).world_from_camera.inverse().translation == pytest.approx([0, 0, 4], abs=0.2)
    assert len({view.name for view in views_to_time(random_scene(50), (), None)}) == 8


def test_a_recorded_path_keeps_its_pace_but_not_its_rests():
    recording = Recording("GPU")
    with pytest.raises(UserError, match="no camera"):
        recorded(recording, SIZE)
    for time, x in ((0, 0), (0.1, 1), (0.5, 2), (90, 3)):
        recording.add_camera(at(x), time)
    path = recorded(recording, SIZE)
    assert [eye(path(f))[0] for f in (0.1, 0.5, 0.75)] == pytest.approx([1, 2, 2.5])


def test_the_sweeps_steps():
    assert splat_steps(300) == [300]
    assert splat_steps(160_000) == [5_000, 50_000, 100_000, 150_000, 160_000]
    assert splat_steps(485_436)[-3:] == [400_000, 450_000, 485_436]
    assert splat_steps(1_200_000) == [5_000, *range(120_000, 1_200_001, 120_000)]
