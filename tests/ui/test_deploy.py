"""The window with a phone: a real adb server, a real adbd and the real player, in the rig."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from device.android.listing import parse_phones
from device.android.remote import PhoneDevice
from studio.measure.metrics import psnr
from studio.project.file import save_project
from studio.project.open import open_project
from studio.render.renderer import Renderer
from studio.render.settings import Settings
from studio.ui import widgets
from studio.ui.pictures import view_key
from studio.ui.profile import fit_dialog
from studio.ui.stage.comparison import LOCAL, PHONE, PHOTO
from tests.ui.driver import wait, wait_until

# Chosen outright, so that no trial has to time every pipeline on a software driver.
QUICK = Settings(pipeline="quads", sort="cpu", variant="baseline")


def find_the_phone(window):
    window.bench.phones.watch()
    wait_until(lambda: window.bench.phones.ready)


def deploy(window):
    window.press_tool_button("Deploy")
    wait_until(lambda: window.comparison.mirror or window.bench.deployer.station.problem)
    assert window.comparison.mirror, window.banners
    window.settle()


@pytest.fixture
def ready(rig, short_trial, window):
    """The small project is open, and the phone is listed."""
    window.workspace.change_settings("Quick", **vars(QUICK))
    find_the_phone(window)
    return window


def test_deploy_puts_the_fox_in_the_mirror_and_the_plots_move(data, rig, short_trial, empty_window, tmp_path):
    window, profile, fox = empty_window, empty_window.bench.profile, data / "fox"
    project = open_project(fox / "point_cloud.ply", fox / "inria/cameras.json", fox / "inria/images")
    one_view = project.with_cameras([project.camera("0001")])
    window.open(save_project(replace(one_view, settings=QUICK), tmp_path / "fox.splatscope").path)
    rig.screen(270, 480)
    find_the_phone(window)
    deploy(window)
    mirror = window.comparison.mirror
    reference = Image.open(fox / "reference/0001.png").convert("RGB").resize(mirror.pixels.shape[1::-1])
    assert psnr(mirror.pixels, np.asarray(reference)) > 28
    assert window.comparison.shown == [PHOTO, LOCAL, PHONE]
    painted = window.canvas.grab().toImage().pixelColor(window.at(PHONE, 0.1, 0.1).toPoint()).getRgb()[:3]
    assert painted == pytest.approx(
        reference.getpixel((reference.width // 10, reference.height // 10)), abs=30
    )
    assert window.comparison.likeness[PHONE].psnr == window.comparison.likeness[LOCAL].psnr > 32
    recording = profile.recording(window.bench.deployer.station.name)
    frames, redraws = len(recording), profile.redraws
    profile.record.click()
    wait_until(lambda: len(recording) > frames + 1 and profile.redraws > redraws + 1)
    assert profile.shown is recording
    assert recording.summary(*recording.span).parts["draw"] > 0


def test_cameras_follow_each_other_until_unlinked_and_the_mouse_is_a_finger(ready, answers, tmp_path):
    window, workspace, comparison = ready, ready.workspace, ready.comparison
    deploy(window)
    assert np.array_equal(comparison.renders[PHONE].pixels, comparison.renders[LOCAL].pixels)

    def agree():
        poses = (comparison.mirror.camera.world_from_camera, workspace.camera.world_from_camera)
        return np.allclose(*(pose.rotation for pose in poses), atol=1e-4)

    def swipe():
        before = comparison.mirror
        window.drag(window.at(PHONE, 0.3, 0.5), window.at(PHONE, 0.7, 0.5), pause=0.01)
        wait_until(lambda: comparison.mirror is not before)

    window.trigger("Next view")
    assert not agree()
    wait_until(agree)
    swipe()
    wait_until(lambda: not workspace.at_view and agree())
    window.bench.phone.controls.linked.setChecked(False)
    here = view_key(workspace.camera)
    swipe()
    wait_until(lambda: not agree())
    assert view_key(workspace.camera) == here
    window.bench.phone.controls.linked.setChecked(True)
    wait_until(agree)
    workspace.change_settings("White", background="white")
    wait_until(lambda: comparison.mirror.pixels[0, 0].min() > 245)
    answers.append(tmp_path / "phone.png")
    window.trigger("Save a screenshot")
    wait_until((tmp_path / "phone.png").exists)
    assert Image.open(tmp_path / "phone.png").size == (108, 240)
    window.bench.views.split.show_value("test")
    window.trigger("Score the listed views")
    window.settle()
    assert window.bench.views.summary.text().endswith(window.bench.deployer.station.name)


def test_a_phone_that_is_unplugged_and_plugged_in_again_shows_the_scene_again(ready, rig):
    window, devices = ready, ready.bench.menus.devices
    deploy(window)
    assert devices.count() == 2 and devices.value() == rig.serial
    rig.unplug()
    wait_until(lambda: not window.bench.phones.ready and window.banners)
    window.trigger("Next view")
    before = window.comparison.mirror
    rig.plug_in()
    wait_until(lambda: window.comparison.mirror not in (before, None))
    window.trigger("Disconnect")
    assert PHONE not in window.comparison.shown
    wait_until(lambda: not rig.processes())


def test_a_phone_in_use_is_taken_over_only_on_request_and_can_be_cleaned(ready, rig):
    window = ready
    with PhoneDevice(rig.adb()):
        window.press_tool_button("Deploy")
        wait_until(lambda: window.banners)
        wait(0.2)
        assert window.comparison.mirror is None
        assert window.bench.banners.shown["phone"].notice.offer == "Take it over"
        window.accept_offer("phone")
        wait_until(lambda: window.comparison.mirror)
    window.bench.phone.remove_requested.emit()
    wait_until(lambda: "is gone" in window.bench.status.message.text())
    assert rig.files() == []


def test_a_scene_that_is_fitted_on_the_phone_is_exported_opened_and_deployed(
    ready, rig, tmp_path, monkeypatch
):
    window, path = ready, tmp_path / "fitted.splatscope"
    monkeypatch.setattr(fit_dialog, "ask_save_path", lambda *_: path)
    monkeypatch.setattr(widgets, "ask", lambda *_: "Discard")
    window.trigger("Fit to phone")
    dialog = window.window.findChild(fit_dialog.FitDialog)
    assert dialog.device.value() == rig.serial != window.bench.phones.chosen
    dialog.size_fields.show_value((32, 48))
    dialog.quick.setChecked(True)
    dialog.fps.show_value(0.1)
    dialog.search_button.click()
    wait_until(lambda: not dialog.busy)
    assert dialog.picked, dialog.message.text()
    dialog.pick(smallest := min(dialog.fitter.candidates, key=lambda each: each.splats))
    dialog.deploy_button.click()
    wait_until(lambda: not dialog.busy)
    assert "Wrote" in dialog.message.text()
    wait_until(lambda: window.comparison.mirror or window.bench.deployer.station.problem)
    assert window.comparison.mirror, window.banners
    window.settle()
    assert window.bench.documents.path == path and len(window.workspace.scene) == smallest.splats
    assert np.array_equal(window.comparison.renders[PHONE].pixels, window.comparison.renders[LOCAL].pixels)


def test_no_phone_and_an_unauthorised_one_each_get_their_remedy(window):
    window.press_tool_button("Deploy")
    assert "USB debugging" in window.banners[0]
    # The rig's adbd asks for no authorisation, so this is the line that adb prints for a phone that does.
    phones = window.bench.phones
    phones.known = {phone.serial: phone for phone in parse_phones("0123abcd  unauthorized usb:1-4")}
    phones.changed.emit()
    assert window.bench.menus.devices.itemText(1) == "0123abcd: unauthorized"
    window.press_tool_button("Deploy")
    (message,) = window.banners
    assert "tap Allow" in message and PHONE not in window.comparison.shown


def test_the_dialogs_get_each_device_on_its_own_thread_and_the_mirror_goes_on_afterwards(ready, rig):
    window, host, seen = ready, ready.bench.host, []

    def borrow(serial):
        def job(device):
            Renderer(device, window.workspace.scene.take(slice(1)), QUICK)
            seen.append((device.name, threading.current_thread()))

        count = len(seen)
        host.run_on(serial, job, seen.append)
        wait_until(lambda: len(seen) > count)
        return seen[-1]

    assert host.devices() == ["local", rig.serial]
    assert "nowhere" in str(borrow("nowhere"))
    (here, first), (there, second) = borrow("local"), borrow(rig.serial)
    assert here == window.workspace.local.name and there.startswith(rig.serial)
    assert len({first, second, threading.current_thread()}) == 3
    wait_until(lambda: not rig.processes())
    deploy(window)
    whole = window.comparison.mirror
    assert borrow(rig.serial)[0] == there and host.devices()[0] == rig.serial
    wait_until(lambda: window.comparison.mirror is not whole)
    assert np.array_equal(window.comparison.mirror.pixels, whole.pixels)
