"""The three dialogs, opened from the real window and run on its device's thread."""

import json
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from studio.cameras.model import Pose
from studio.project.open import open_project
from studio.ui.profile import benchmark_dialog, experiments_dialog, fit_dialog
from studio.ui.profile.benchmark_dialog import BenchmarkDialog
from studio.ui.profile.experiments_dialog import ExperimentsDialog
from studio.ui.profile.fit_dialog import FitDialog
from tests.ui.driver import wait, wait_until


def opened(window, name, kind):
    window.trigger(name)
    dialog = window.window.findChild(kind)
    dialog.size_fields.show_value((32, 48))
    return dialog


def press(dialog, button):
    assert button.isEnabled()
    QTest.mouseClick(button, Qt.MouseButton.LeftButton)
    wait_until(lambda: not dialog.busy)


def test_a_path_is_recorded_by_hand_and_benchmarked(window, tmp_path, monkeypatch):
    monkeypatch.setattr(benchmark_dialog, "ask_save_path", lambda *_: tmp_path / "tour.html")
    dialog = opened(window, "Benchmark", BenchmarkDialog)
    dialog.warm_up.show_value(0)
    dialog.route.show_value("recorded")
    press(dialog, dialog.run_button)
    assert "Record a path first" in dialog.message.text()

    dialog.record.click()
    for count in (1, 2, 3):
        camera = window.workspace.camera
        step = Pose(np.eye(3), np.array([0.1, 0, 0]))
        window.workspace.look(replace(camera, world_from_camera=camera.world_from_camera @ step))
        wait_until(lambda count=count: len(dialog.recorded.cameras) >= count)
    dialog.record.click()

    dialog.run_button.click()
    wait_until(lambda: "moving camera" in dialog.jobs.running[0].step)
    press(dialog, dialog.cancel_button)
    assert not (tmp_path / "tour.html").exists()

    dialog.seconds.show_value(0.2)
    press(dialog, dialog.run_button)
    (run,) = json.loads((tmp_path / "tour.json").read_bytes())["runs"]
    assert run["path"] == "recorded"
    assert dialog.table.item(0, 0).text() == f"{run['lap']['fps']:.1f}"
    assert dialog.open_button.isEnabled()


def test_settings_are_named_compared_and_a_buffer_is_saved(window, tmp_path, monkeypatch):
    monkeypatch.setattr(experiments_dialog, "compare", partial(experiments_dialog.compare, rounds=2))
    workspace = window.workspace
    dialog = opened(window, "Experiments", ExperimentsDialog)
    workspace.change_settings("Halve", scale=0.5)
    QTest.keyClicks(dialog.name, "<b>half")
    press(dialog, dialog.save_button)
    workspace.change_settings("Restore", scale=1.0)
    assert workspace.project.named_settings["<b>half"].scale == 0.5
    press(dialog, dialog.compare_button)
    assert dialog.outcome.psnr[1] < dialog.outcome.psnr[0] - 10
    assert dialog.changes.item(0, 0).text() == "frame"
    assert " dB" in dialog.message.text()

    dialog.tabs.setCurrentIndex(1)
    press(dialog, dialog.list_button)
    assert dialog.buffers.findItems("pixels", Qt.MatchFlag.MatchExactly)
    dialog.save_buffer("pixels", tmp_path / "pixels.bin")
    wait_until(lambda: not dialog.busy)
    assert (tmp_path / "pixels.bin").stat().st_size == 32 * 48 * 4


def test_a_point_is_picked_on_the_plot_and_exported(window, tmp_path, monkeypatch):
    monkeypatch.setattr(fit_dialog, "ask_save_path", lambda *_: tmp_path / "fitted.splatscope")
    dialog = opened(window, "Fit to phone", FitDialog)
    dialog.quick.setChecked(True)
    dialog.fps.show_value(0.1)
    assert not dialog.export_button.isEnabled()
    dialog.search_button.click()
    wait_until(lambda: len(dialog.points.points()))
    assert dialog.busy and not dialog.export_button.isEnabled()
    wait_until(lambda: not dialog.busy)
    best = dialog.picked
    wait(0.1)
    worst = min(dialog.points.points(), key=lambda point: point.pos().y())
    at = dialog.plot.mapFromScene(dialog.plot.getViewBox().mapViewToScene(QPointF(worst.pos())))
    QTest.mouseClick(dialog.plot.viewport(), Qt.MouseButton.LeftButton, pos=at)
    assert dialog.picked.error > best.error

    press(dialog, dialog.export_button)
    project = open_project(tmp_path / "fitted.splatscope")
    assert len(project.load_scene()) == dialog.picked.splats
    assert project.settings.scale == pytest.approx(dialog.picked.settings.scale)
    assert "2 test photos" in dialog.message.text()
