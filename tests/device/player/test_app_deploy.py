"""One click to the phone's own screen: install, start and deploy through adb, to the activity's own code."""

from dataclasses import replace

import numpy as np
import pytest

from device.android.manifest import ACTIVITY, PACKAGE
from studio.deploy import Deployment
from studio.measure.metrics import psnr
from studio.render.reference import render_reference
from tests.device.player.test_activity import BASELINE, CAMERA, SCENE, STILL
from tests.rig import fixtures
from tests.rig.activity.remote import PANEL, Activity, allow_app, eventually

rig = fixtures.rig


def deployed(rig, navigation=STILL):
    deployment = Deployment(rig.adb())
    deployment.show(SCENE, CAMERA, BASELINE, navigation, pinned=("pipeline", "sort"))
    return deployment


def shows(activity, camera):
    return psnr(activity.seen(), render_reference(SCENE, camera.fitted_to(*PANEL))) > 45


def test_deploy_reaches_the_screen_and_the_scene_outlives_the_desktop(rig):
    allow_app(rig)
    with deployed(rig) as deployment:
        activity = Activity(rig.state)
        assert deployment.phone.on_screen and deployment.phone.notes == []
        frame = eventually(lambda: deployment.poll().frames, "a frame")[-1]
        assert shows(activity, CAMERA)
        assert frame.refresh_hz == 90  # what the display granted, and not what was asked for

        activity.swipe((27, 60), (35, 64))
        activity.seen()
        moves = [update.camera for update in (deployment.poll() for _ in range(10)) if update.camera]
        moved = moves[-1]
        assert (moved.width, moved.height, moved.fx) == pytest.approx(
            (CAMERA.width, CAMERA.height, CAMERA.fx)
        )
        assert shows(activity, moved) and not shows(activity, CAMERA)

    # A second onCreate in the same process shows the scene, and binds the socket again.
    activity.do("destroy")
    activity.do("launch")
    assert shows(activity, moved)
    activity.close()

    rig.adb().shell(f"am force-stop {PACKAGE}; am start -n {PACKAGE}/{ACTIVITY}")
    activity = Activity(rig.state)
    assert shows(activity, moved)

    activity.do("destroy")
    activity.do("launch")
    assert shows(activity, moved)
    with deployed(rig) as deployment:
        assert deployment.phone.on_screen and deployment.phone.notes == []
        deployment.poll()
        assert shows(activity, CAMERA)
    assert sum(command.startswith("pm install") for command in rig.commands()) == 1
    assert activity.do("state").validating and activity.complaints == []
    activity.close()


def test_neither_the_sensor_nor_touch_moves_the_camera_in_a_benchmark(rig):
    allow_app(rig)
    with deployed(rig, replace(STILL, sensor=True)) as deployment:
        activity = Activity(rig.state)
        deployment.poll()
        activity.until(lambda state: state.sensors == 1 and state.presents)
        first = deployment.renderer.render(CAMERA).pixels
        presents = activity.until(lambda state: state.sensors == 0).presents
        activity.swipe((10, 60), (40, 60))
        assert np.array_equal(deployment.renderer.render(CAMERA).pixels, first)
        assert activity.do("state").presents == presents
        assert deployment.poll().camera is None
        activity.until(lambda state: state.sensors == 1)
        assert shows(activity, CAMERA) and activity.complaints == []
        activity.close()
