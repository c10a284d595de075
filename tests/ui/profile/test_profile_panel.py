from dataclasses import replace
from time import monotonic

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPicture, QWheelEvent
from PySide6.QtWidgets import QApplication

from device.interface import Memory
from studio.cameras.model import Pose
from studio.measure.recording_files import save_recording
from studio.render.renderer import Renderer
from studio.ui.profile import recordings
from studio.ui.profile.dashboard import OVERLAY_COLOUR, colour
from studio.ui.profile.panel import ProfilePanel
from tests.scenes import front_camera, random_scene
from tests.studio.measure.helpers import slow_down, steady_recording, timing
from tests.ui.fixtures import PATIENCE_MS


@pytest.fixture
def panel(qtbot):
    made = ProfilePanel()
    qtbot.addWidget(made)
    made.resize(1300, 220)
    made.show()
    yield made
    made.files.jobs.close()


def refresh(panel):
    panel.redraw()
    panel.show_figures()
    QApplication.processEvents()


def pixels_of(plot, shade):
    image = plot.view.grab().toImage()
    return int((np.frombuffer(image.constBits(), np.uint32) == QColor(shade).rgb()).sum())


def feed(panel, seconds, first=0, spike=None):
    for i in range(100 * first, 100 * (first + seconds)):
        camera = replace(front_camera(), world_from_camera=Pose(np.eye(3), np.array([i, 0.0, 0.0])))
        panel.add_frame("GPU", timing(sort=20.0 if i == spike else 2.0, blend=6.0), camera, at=i / 100)


def test_the_dashboard_names_a_stage_that_was_slowed_on_purpose(panel, device):
    for stage in ("sort", "project"):
        renderer = Renderer(device, random_scene(200))
        slow_down(renderer, stage)
        renderer.time(front_camera())
        panel.clear()
        for _ in range(3):
            panel.add_frame(device.name, renderer.time(front_camera()))
        refresh(panel)
        assert panel.sentence.text().startswith(f"The bottleneck is {stage}:")


def test_stages_are_stacked_to_scale_and_figures_stay_text(panel):
    feed(panel, 21)
    panel.add_memory("GPU", Memory({"<b>scene</b>": 96_000_000}, 110_000_000, None))
    panel.add_telemetry("GPU", {"gpu_load": 80.0, "watts": "the phone is <i>charging"})
    panel.show_all()
    panel.pause.setChecked(True)
    refresh(panel)
    plots = panel.dashboard
    assert pixels_of(plots.time, colour(1)) / pixels_of(plots.time, colour(0)) == pytest.approx(3, rel=0.25)
    assert panel.figures.text() == "median 9.00 · 95% 9.00 · 99% 9.00 ms"
    assert "412k" in plots.counts.legend.text()
    plots.label(panel.shown, np.inf, None, "")
    assert "&lt;b&gt;scene" in plots.memory.legend.text()
    assert "Power&nbsp;unavailable" in plots.telemetry.legend.text()
    assert "&lt;i&gt;charging" in plots.telemetry.legend.toolTip()


def test_a_still_views_one_frame_shows_with_its_counts_in_plain_words(panel):
    counters = {"visible": 116_000, "pairs": 147_000, "scanned_16": 125_000, "tile_blends": 214_000}
    for at in (0, 100):
        panel.add_frame("GPU", replace(timing(blend=6.0), counters=counters), at=at)
    refresh(panel)
    plots = panel.dashboard
    assert pixels_of(plots.time, colour(0)) > 3 * plots.time.view.height() * 6 / plots.time.top / 2
    assert "blends&nbsp;214k" in plots.counts.legend.text() and "_" not in plots.counts.legend.toolTip()
    picture = QPicture()
    with QPainter(picture) as painter:
        *_, labels = plots.counts.view.getAxis("left").generateDrawSpecs(painter)
    assert "200k" in [text for *_, text in labels]


def test_the_advice_is_whole_on_a_laptop_and_ends_in_an_ellipsis_where_it_is_not(panel):
    feed(panel, 1)
    refresh(panel)
    assert " ".join(panel.sentence.shown()) == panel.sentence.text()
    panel.sentence.resize(150, 40)
    assert panel.sentence.shown()[-1].endswith("…")


def test_one_very_slow_frame_does_not_flatten_the_rest(panel):
    panel.add_frame("GPU", timing(sort=2000.0), at=0)
    feed(panel, 5)
    refresh(panel)
    assert 9 < panel.dashboard.time.top < 150


def test_a_click_on_a_spike_pauses_and_gives_that_frames_camera(panel, qtbot):
    feed(panel, 20, spike=1234)
    refresh(panel)
    plot = panel.dashboard.time
    with qtbot.waitSignal(panel.camera_picked) as picked:
        qtbot.mouseClick(
            plot.view.viewport(), Qt.MouseButton.LeftButton, pos=plot.point_at(12.34) + QPoint(2, 0)
        )
    assert picked.args[0].world_from_camera.translation[0] == 1234
    assert "bottleneck is sort: 20.00" in panel.sentence.text()
    span = panel.span
    feed(panel, 5, first=20)
    refresh(panel)
    assert (panel.span, len(panel.recording("GPU"))) == (span, 2500)

    at, viewport = QPointF(plot.point_at(12.34)), plot.view.viewport()
    rest = (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False)
    QApplication.sendEvent(
        viewport, QWheelEvent(at, viewport.mapToGlobal(at), QPoint(), QPoint(0, 600), *rest)
    )
    refresh(panel)
    assert panel.span[1] - panel.span[0] == pytest.approx(20 * 0.8**5)
    assert abs(plot.point_at(12.34).x() - at.x()) <= 3
    assert {each.span for each in panel.dashboard.plots} == {panel.span}
    panel.pause.click()
    refresh(panel)
    assert panel.span[1] == pytest.approx(24.99, abs=0.3)


def test_it_redraws_at_most_30_times_a_second_and_not_at_rest(panel, qtbot):
    start = monotonic()
    while panel.redraws < 8:
        panel.add_frame("GPU", timing(blend=1.0))
        qtbot.wait(1)
    assert panel.redraws <= 30 * (monotonic() - start)
    refresh(panel)
    redraws = panel.redraws
    qtbot.wait(120)
    panel.hide()
    feed(panel, 1)
    qtbot.wait(120)
    assert panel.redraws == redraws


def test_recordings_are_saved_reopened_exported_and_laid_over_each_other(panel, qtbot, tmp_path, monkeypatch):
    def choose(text, path):
        for asker in ("ask_open_path", "ask_save_path"):
            monkeypatch.setattr(recordings, asker, lambda *_: tmp_path / path)
        next(action for action in panel.files.actions() if action.text().startswith(text)).trigger()
        qtbot.waitUntil(lambda: not panel.files.jobs.running, timeout=PATIENCE_MS)
        refresh(panel)

    feed(panel, 6)
    for text, path in (
        ("Save", "now.splatrec"),
        ("Export CSV", "now.csv"),
        ("Export Perfetto", "now.pftrace"),
    ):
        choose(text, path)
        assert (tmp_path / path).stat().st_size > 1000
    choose("Open", "now.splatrec")
    assert (panel.source.currentText(), len(panel.shown)) == ("now (GPU)", 600)

    save_recording(steady_recording(sort=4, blend=6), tmp_path / "before.splatrec")
    choose("Compare", "before.splatrec")
    table = panel.files.comparison.table
    verdicts = {table.item(y, 0).text(): table.item(y, 5).text() for y in range(table.rowCount())}
    assert (verdicts["sort"], verdicts["blend"]) == ("faster", "within the noise")
    assert pixels_of(panel.dashboard.time, OVERLAY_COLOUR) > 200
    panel.files.comparison.close()
    refresh(panel)
    assert pixels_of(panel.dashboard.time, OVERLAY_COLOUR) == 0
    choose("Open", "now.csv")
    assert "now.csv is not a Splatscope recording" in panel.sentence.text()
