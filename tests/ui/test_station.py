import threading
from dataclasses import replace

import numpy as np

from studio.measure.metrics import psnr
from studio.render.renderer import Renderer
from studio.ui import station
from tests.ui.driver import wait, wait_until


def drawn_by(local):
    pictures = []
    local.drawn.connect(pictures.append)
    return pictures


def test_the_newest_camera_wins_and_a_still_view_draws_nothing_unless_profiled(workspace):
    local, cameras, frames = workspace.local, workspace.project.cameras, []
    pictures = drawn_by(local)
    local.measured.connect(frames.append)
    for camera in cameras:
        local.draw(camera)
    wait_until(lambda: local.settled)
    wait(0.3)
    assert [picture.camera.name for picture in pictures] == [cameras[-1].name]
    assert psnr(pictures[0].pixels, workspace.project.photo(cameras[-1]).pixels) > 45
    assert len(frames) == 1 and not workspace.jobs.running
    local.set_profiling(True)
    wait_until(lambda: len(frames) > 3)
    assert len(pictures) == 1 and {frame.device for frame in frames} == {local.name}


def test_a_frame_that_would_be_late_comes_small_first_and_only_the_whole_one_is_measured(
    workspace, monkeypatch
):
    monkeypatch.setattr(station, "QUICK_MS", 0)
    monkeypatch.setattr(station, "SLOW_MS", np.inf)
    local, frames = workspace.local, []
    local.draw(workspace.camera)
    wait_until(lambda: local.settled)
    pictures = drawn_by(local)
    local.measured.connect(frames.append)
    local.draw(workspace.camera.scaled_to(200, 150))
    wait_until(lambda: local.settled)
    assert [(picture.draft, picture.camera.width) for picture in pictures] == [(True, 100), (False, 200)]
    assert [frame.camera.width for frame in frames] == [200]


def test_a_highlight_is_drawn_but_never_worked_on_and_a_borrowed_device_gets_its_plan_back(workspace):
    local, scene, counts = workspace.local, workspace.scene, []
    pictures = drawn_by(local)
    local.draw(workspace.camera)
    wait_until(lambda: local.settled)
    whole = pictures[-1].pixels
    workspace.show_instead(scene.take(slice(20)))
    local.run("", lambda renderer, _: len(renderer.scene), counts.append)
    wait_until(lambda: local.settled and counts)
    assert counts == [len(scene)]
    assert pictures[-1].pixels.sum() < whole.sum() / 2
    workspace.show_instead(None)
    local.borrow("", lambda device, _: Renderer(device, scene.take(slice(5))))
    wait_until(lambda: local.settled)
    assert np.array_equal(pictures[-1].pixels, whole)


def test_the_view_is_drawn_during_a_long_job_that_yields(workspace):
    def long_job(renderer, progress):
        while True:
            progress("", 0.0)
            threading.Event().wait(0.005)

    local = workspace.local
    pictures = drawn_by(local)
    job = local.run("Scoring", long_job, yields=True)
    local.draw(workspace.camera)
    wait_until(lambda: pictures)
    assert job in workspace.jobs.running


def test_nothing_is_drawn_while_the_cameras_have_moved_and_the_scene_has_not(workspace):
    local, project = workspace.local, workspace.project
    pictures = drawn_by(local)
    workspace.edit("Move", replace(project, edits=replace(project.edits, move=(5.0, 0.0, 0.0))))
    assert workspace.load is None
    local.draw(workspace.camera)
    wait_until(lambda: pictures)
    assert psnr(pictures[0].pixels, project.photo(workspace.view).pixels) > 45
