"""Starts the window. It shows first, and the libraries that are slow to import follow on another thread."""

import gc
import importlib
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType, TracebackType

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from device.progress import Progress
from studio.files import ASSETS
from studio.ui import heap, theme
from studio.ui.preferences import SAMPLE, Source
from studio.ui.window import MainWindow
from studio.ui.workspace import Notice, Workspace
lazy from studio.ui.workbench import Workbench


def run(scene: Path | None = None, cameras: Path | None = None, images: Path | None = None) -> int:
    """Show the window until it is closed. With no scene, it opens the sample project."""
    app = make_application()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's loop would hold Ctrl+C back; autosave has the edits.

    def begin(bench: Workbench) -> None:
        def make_offers() -> None:
            if scene is None:
                bench.documents.offer_recent()
            bench.documents.offer_recovery()  # which takes the other's place

        bench.documents.open(Source(scene or SAMPLE.scene, cameras, images), make_offers)
        bench.phones.watch()

    window = start(Workspace(), begin)
    sys.excepthook = lambda *fault: _report(window.workspace, *fault)
    return app.exec()


def make_application() -> QApplication:
    heap.return_freed_memory()
    existing = QApplication.instance()
    app = existing if isinstance(existing, QApplication) else QApplication(sys.argv[:1])
    app.setApplicationName("Splatscope")
    app.setWindowIcon(QIcon(str(ASSETS / "icon.svg")))
    theme.apply(app)
    # The UI thread waits this long for the GIL each time that it comes back from Qt.
    sys.setswitchinterval(0.001)
    return app


def start(workspace: Workspace, begin: Callable[[Workbench], object]) -> MainWindow:
    """Show the window at once, and call `begin` when its panels are in."""
    window = MainWindow(workspace)
    window.show()

    def build(steps: Iterator[Workbench | None]) -> None:
        if not window.isVisible():
            return
        if bench := next(steps):
            begin(bench)
        else:
            QTimer.singleShot(1, window, lambda: build(steps))

    def import_parts(progress: Progress) -> ModuleType:
        theme.load_icons()
        return importlib.import_module("studio.ui.workbench")

    def resume_collecting() -> None:
        gc.freeze()
        gc.enable()

    gc.disable()  # A full collection over all that is imported would stall the UI thread, now or later.
    # Loading Vulkan holds the GIL for a moment, which nobody feels yet. A failure comes again with a scene.
    workspace.local.borrow("", lambda device, progress: None, failed=lambda message: None, quiet=True)
    workspace.jobs.start(
        "Starting",
        import_parts,
        lambda module: build(module.Workbench(window).build()),
        ended=resume_collecting,
    )
    return window


def _report(
    workspace: Workspace, kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    details = "".join(traceback.format_exception(kind, error, trace))
    print(details, file=sys.stderr)
    text = f"A fault in Splatscope: {kind.__name__}: {error}\nSave your work, and report it with the details."
    copy = Notice(
        text, "error", "Copy the details", lambda: QApplication.clipboard().setText(details), "fault"
    )
    workspace.jobs.post(lambda: workspace.noticed.emit(copy))
