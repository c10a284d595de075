import zipfile

import numpy as np
import pytest
from PySide6.QtCore import Qt

from device.android.telemetry import FIGURES
from device.wire_plan import VIEW_FILE
from studio.doctor import checks
from studio.render.selftest import SelfTest
from studio.ui.phone import dialogs
from studio.ui.phone import panel as module
from studio.ui.phone.dialogs import FormDialog, ReportDialog
from tests.rig import fixtures as rig_fixtures
from tests.ui import fixtures
from tests.ui.fixtures import PATIENCE_MS

small_project, workspace, rig = fixtures.small_project, fixtures.workspace, rig_fixtures.rig


@pytest.fixture
def panel(qtbot, workspace):
    made = module.PhonePanel(workspace)
    qtbot.addWidget(made)
    made.show()
    return made


def submit(dialog, *texts):
    for field, text in zip(dialog.fields, texts, strict=True):
        field.setText(text)
    dialog.go.click()


def opened(panel, tool):
    panel.tools[tool][0].click()
    return panel.findChildren(FormDialog)[-1]


def problem_of(qtbot, dialog, *texts):
    submit(dialog, *texts)
    qtbot.waitUntil(lambda: bool(dialog.problem.text()), timeout=PATIENCE_MS)
    assert dialog.isVisible() and dialog.go.isEnabled()
    return dialog.problem.text()


def test_each_control_reaches_the_navigation_with_the_scenes_size_and_up(qtbot, panel, workspace):
    sent, links, controls = [], [], panel.controls
    panel.navigation_changed.connect(sent.append)
    panel.linked_changed.connect(links.append)
    qtbot.keyClick(controls.mode, Qt.Key.Key_Down)
    qtbot.keyClick(controls.speed, Qt.Key.Key_Up)
    qtbot.keyClicks(controls.target, "3")
    for box in (controls.sensor, controls.overlay, controls.linked):
        box.click()
    last = sent[-1]
    assert len(sent) == 5 and links == [False] and not panel.linked
    assert (last.mode, last.speed, last.target_fps, last.sensor, last.overlay) == (
        "orbit",
        1.25,
        30,
        True,
        False,
    )
    assert last.scene_size == 2 * workspace.world.bounds.radius and last.up == pytest.approx(
        (0, -1, 0), abs=0.01
    )
    x, y, z = workspace.camera.world_from_camera.inverse().apply(np.array(last.pivot))
    assert (x, y) == pytest.approx((0, 0), abs=1e-9) and 3 < z < 4


def test_figures_name_the_phone_and_give_reasons_and_go_with_it(qtbot, panel):
    assert "No phone" in panel.status.text() and not panel.readout.isVisible()
    panel.show_phone("abc", "<b>12R</b>", connected=True)
    panel.show_screen(58.24, 120, 0.75)
    panel.show_telemetry(
        dict(zip(FIGURES, (3.1e8, "refused", 12.0, "refused", 41.26, 2.0, "plugged in"), strict=True))
    )
    readout = panel.readout
    assert readout.heading.text() == "<b>12R</b>" and readout.heading.textFormat() == Qt.TextFormat.PlainText
    assert (readout.screen_rate.text(), readout.scale.text()) == ("58.2 FPS at 120 Hz", "0.75")
    shown = ["310 MB", "unavailable", "12% of a core", "unavailable", "41.3 °C", "moderate", "unavailable"]
    assert [value.text() for value in readout.values.values()] == shown
    assert readout.reasons.text() == "GPU memory, GPU load: refused.\nPower above idle: plugged in."
    qtbot.waitUntil(lambda: readout.screen_rate.text() == "no new frames", timeout=PATIENCE_MS)
    panel.show_phone("other", "Pixel", connected=True)
    assert {value.text() for value in readout.values.values()} == {"–"}


def test_a_busy_phone_is_taken_over_and_a_phone_emptied_only_on_request(qtbot, panel, monkeypatch):
    assert not panel.take_over.isVisible() and not panel.tools["remove"][0].isEnabled()
    panel.show_phone("abc", "12R")
    panel.show_busy("kim@lab")
    panel.show_phone("abc", "12R")
    assert panel.status.text() == "12R is in use by kim@lab."
    with qtbot.waitSignal(panel.take_over_requested):
        panel.take_over.click()
    assert not panel.take_over.isVisible() and "Press Deploy" in panel.status.text()

    removed = []
    panel.remove_requested.connect(lambda: removed.append(True))
    for answer, count in ((None, 0), ("Remove", 1)):
        monkeypatch.setattr(module, "ask", lambda *_, answer=answer: answer)
        panel.tools["remove"][1].trigger()
        assert len(removed) == count


def test_the_crash_log_is_shown_as_text_and_can_be_saved(panel, tmp_path, monkeypatch):
    log = "<h1>signal 11</h1>\n#00 pc 1a2b vulkan.adreno.so é"
    panel.show_crash(log)
    panel.crash_log.click()
    dialog = panel.findChild(ReportDialog)
    assert dialog.text.toPlainText() == log
    for path, said in ((tmp_path / "gone" / "log.txt", "No such file"), (tmp_path / "log.txt", "Saved as")):
        monkeypatch.setattr(dialogs, "ask_save_path", lambda *_, path=path: path)
        dialog.save.click()
        assert said in dialog.status.text()
    assert path.read_text(encoding="utf-8") == log


def test_another_server_is_used_only_once_it_answers(qtbot, panel, rig):
    dialog = opened(panel, "server")
    assert "is not an address" in problem_of(qtbot, dialog, "two words")
    assert "does not answer" in problem_of(qtbot, dialog, f"localfilesystem:{rig.state}/none")
    assert panel.server is None
    with qtbot.waitSignal(panel.server_changed, timeout=PATIENCE_MS) as changed:
        submit(dialog, f" {rig.address} ")
    assert changed.args == [rig.address] == [panel.server]


def test_wireless_connection_keeps_what_was_typed_until_it_works(qtbot, panel, workspace, rig):
    address = "127.0.0.1:5555"  # the rig's own adbd, as its adb server sees it
    dialog = opened(panel, "pair")
    assert "both the pairing address and the code" in problem_of(qtbot, dialog, address, "", "123456")
    assert "six digits" in problem_of(qtbot, dialog, address, address, "12345")
    try:
        with qtbot.waitSignal(workspace.told, timeout=PATIENCE_MS):
            submit(dialog, address, "", "")
        assert address in [phone.serial for phone in rig.server.phones()]
    finally:
        rig.server.disconnect(address)


def test_export_writes_an_app_with_the_present_view_and_touch_settings(
    qtbot, panel, workspace, tmp_path, monkeypatch
):
    monkeypatch.setattr(module, "ask_save_path", lambda _, title, kinds, suggestion: tmp_path / suggestion)
    panel.controls.sensor.click()
    dialog = opened(panel, "export")
    assert "not an Android package" in problem_of(qtbot, dialog, "My/garden", "garden")
    with qtbot.waitSignal(workspace.told, timeout=PATIENCE_MS):
        submit(dialog, "My/garden", "")
    with zipfile.ZipFile(tmp_path / "My-garden.apk") as apk:
        assert apk.read(f"assets/{VIEW_FILE}").endswith(panel.navigation.pack())
        assert "My/garden".encode("utf-16-le") in apk.read("AndroidManifest.xml")


def test_doctor_shows_its_report(qtbot, panel, rig, monkeypatch):
    monkeypatch.setattr(
        checks, "self_test", lambda *_: SelfTest(True, 50.0, "")
    )  # The command's test runs them.
    panel.show_phone(rig.serial, "Test rig")
    panel.tools["doctor"][0].click()
    qtbot.waitUntil(lambda: panel.findChild(ReportDialog) is not None, timeout=PATIENCE_MS)
    assert "Splatscope Test rig" in panel.findChild(ReportDialog).text.toPlainText()
