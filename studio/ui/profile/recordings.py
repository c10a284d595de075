"""The Profile dock's menu: save, open, compare and export recordings."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QMenu, QVBoxLayout

from device.progress import Progress
from studio.measure.noise import Change
from studio.measure.recording import Recording, compare_recordings
from studio.measure.recording_files import SUFFIX, export_csv, read_recording, save_recording
from studio.ui.jobs import Jobs
from studio.ui.profile.table import Table
from studio.ui.widgets import ask_open_path, ask_save_path, label
lazy from studio.measure.trace import export_trace
lazy from studio.ui.profile.panel import ProfilePanel

_KIND = f"Recordings (*{SUFFIX})"
Writer = Callable[[Recording, Path, Progress], None]


def _save(recording: Recording, path: Path, progress: Progress) -> None:
    save_recording(recording, path)


def _trace(recording: Recording, path: Path, progress: Progress) -> None:
    export_trace(recording, path, progress)


class RecordingsMenu(QMenu):
    def __init__(self, panel: ProfilePanel) -> None:
        super().__init__(panel)
        self._panel = panel
        self.comparison: Comparison | None = None
        self.jobs = Jobs(self)
        """The window puts its own here, so that this work shows in its status bar."""
        self.jobs.failed.connect(panel.tell)
        self.addAction("Open…", lambda: self._ask_open("Open a recording", self.open_file))
        self._need_frames = [
            self.addAction("Save…", lambda: self._ask_save(_save, _KIND, SUFFIX)),
            self.addAction("Compare with…", lambda: self._ask_open("Compare with", self.compare_with)),
            self.addAction("Export CSV…", lambda: self._ask_save(export_csv, "CSV (*.csv)", ".csv")),
            self.addAction(
                "Export Perfetto trace…", lambda: self._ask_save(_trace, "Traces (*.pftrace)", ".pftrace")
            ),
            self.addAction("Clear", panel.clear),
        ]
        self.aboutToShow.connect(self._enable)

    def open_file(self, path: Path) -> None:
        def show(recording: Recording) -> None:
            self._panel.add_recording(f"{path.stem} ({recording.device})", recording)

        self.jobs.start("Opening the recording", lambda _: read_recording(path), show)

    def write(self, writer: Writer, path: Path) -> None:
        if self._panel.shown:
            copy = self._panel.shown.excerpt()
            self.jobs.start(
                f"Writing {path.name}",
                lambda progress: writer(copy, path, progress),
                lambda _: self._panel.tell(f"Wrote {len(copy):,} frames to {path}"),
            )

    def compare_with(self, path: Path) -> None:
        """The file is A, and the frames in view are B."""
        if not self._panel.shown:
            return
        after = self._panel.shown.excerpt(*self._panel.span)

        def work(_: Progress) -> tuple[Recording, dict[str, Change]]:
            before = read_recording(path)
            return before, compare_recordings(before, after)

        def show(result: tuple[Recording, dict[str, Change]]) -> None:
            before, changes = result
            if self.comparison:
                self.comparison.close()
            self.comparison = Comparison(self._panel, path.name, before, after, changes)
            self.comparison.finished.connect(self._stop_comparing)
            self.comparison.show()
            self._panel.lay_over((path.stem, before))

        self.jobs.start("Comparing recordings", work, show)

    def _stop_comparing(self) -> None:
        self.comparison = None
        self._panel.lay_over(None)

    def _enable(self) -> None:
        for action in self._need_frames:
            action.setEnabled(bool(self._panel.shown))

    def _ask_open(self, title: str, then: Callable[[Path], None]) -> None:
        if path := ask_open_path(self._panel, title, _KIND):
            then(path)

    def _ask_save(self, writer: Writer, kinds: str, suffix: str) -> None:
        if path := ask_save_path(self._panel, "Save the recording", kinds, "profile" + suffix):
            self.write(writer, path)


class Comparison(QDialog):
    """The overlay stays on the plot until this is closed."""

    def __init__(
        self, panel: ProfilePanel, name: str, before: Recording, after: Recording, changes: dict[str, Change]
    ) -> None:
        super().__init__(panel)
        self.setWindowTitle("Two recordings")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.table = Table()
        self.table.show_changes(changes)
        layout = QVBoxLayout(self)
        layout.addWidget(label(f"A: {name}, {len(before):,} frames on {before.device}", wrap=True))
        layout.addWidget(label(f"B: the {len(after):,} frames in view, on {after.device}", wrap=True))
        layout.addWidget(self.table)
        self.resize(620, 340)
