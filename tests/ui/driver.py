"""Uses the whole window as a user does, through Qt's events. The tests and the scripts share it."""

import os
import sys
import time

from PySide6.QtCore import QEvent, QEventLoop, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from studio.ui import app
from studio.ui.preferences import Source
from studio.ui.stage.geometry import point_at

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
PLAIN = Qt.KeyboardModifier.NoModifier


def wait(seconds):
    """In a real event loop, which unlike QTest's lets other threads have the GIL."""
    loop = QEventLoop()
    QTimer.singleShot(round(seconds * 1000), loop, loop.quit)  # With no context, PySide leaks a little.
    loop.exec()


def wait_until(condition, patience=120):
    deadline = time.monotonic() + patience
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {patience} s in vain")
        wait(0.01)


def own_user_folders(folder):
    """For a script: its window leaves the user's layout, recent files, autosaves and phones alone."""
    for variable in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        os.environ[variable] = str(folder / "user")
    os.environ["ADB_SERVER_SOCKET"] = f"localfilesystem:{folder / 'no-adb'}"
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


class Driver:
    def __init__(self, workspace, size=(1366, 768)):
        app.make_application()
        built = []
        self.workspace = workspace
        self.window = app.start(workspace, built.append)
        self.window.setWindowState(Qt.WindowState.WindowNoState)
        self.window.resize(*size)
        wait_until(lambda: built)
        self.window.activateWindow()
        self.bench = built[0]
        self.comparison, self.canvas = self.bench.comparison, self.bench.stage.canvas

    @property
    def banners(self):
        return [banner.notice.text for banner in self.bench.banners.shown.values()]

    def open(self, *paths, patience=120):
        opened = []
        self.bench.documents.open(Source(*paths), lambda: opened.append(True))
        wait_until(lambda: opened or not self.workspace.jobs.is_running("open"), patience)
        assert opened, self.banners
        self.settle(patience)

    def settle(self, patience=120):
        """Until the pictures are final, and all work but the phone's stream has ended."""

        def still():
            working = any(job.title or job.key for job in self.workspace.jobs.running)
            return not working and self.canvas.settled and self.comparison.settled

        wait(0)
        wait_until(still, patience)

    def let_the_phone_finish(self):
        """What is queued for its thread, such as letting go of it."""
        self.bench.deployer.station.after("Waiting", lambda progress: None, None)
        self.settle()

    def trigger(self, name):
        action = self.bench.menus.actions[name]
        assert action.isEnabled(), name
        action.trigger()

    def press_tool_button(self, name):
        menus = self.bench.menus
        QTest.mouseClick(menus.tool_bar.widgetForAction(menus.actions[name]), LEFT)

    def accept_offer(self, key):
        QTest.mouseClick(self.bench.banners.shown[key].offer, LEFT)

    def at(self, source, x, y):
        """The point of the canvas at a place, 0 to 1, of a source's picture."""
        return point_at(self.canvas.placed(source), x, y)

    def mouse(self, kind, point, button=LEFT, modifiers=PLAIN):
        none = Qt.MouseButton.NoButton
        changed = none if kind == QEvent.Type.MouseMove else button
        held = none if kind == QEvent.Type.MouseButtonRelease else button
        event = QMouseEvent(kind, point, self.canvas.mapToGlobal(point), changed, held, modifiers)
        QApplication.sendEvent(self.canvas, event)

    def hover(self, point):
        self.mouse(QEvent.Type.MouseMove, point, Qt.MouseButton.NoButton)

    def click(self, point):
        self.drag(point, point, steps=0)

    def drag(self, start, end, button=LEFT, modifiers=PLAIN, steps=4, pause=0.0):
        self.mouse(QEvent.Type.MouseButtonPress, start, button, modifiers)
        for step in range(1, steps + 1):
            self.mouse(QEvent.Type.MouseMove, start + (end - start) * (step / steps), button, modifiers)
            wait(pause)
        self.mouse(QEvent.Type.MouseButtonRelease, end, button, modifiers)

    def wheel(self, point, notches, modifiers=PLAIN):
        turn, phase = QPoint(0, 120 * notches), Qt.ScrollPhase.NoScrollPhase
        event = QWheelEvent(
            point, QPointF(), QPoint(), turn, Qt.MouseButton.NoButton, modifiers, phase, False
        )
        QApplication.sendEvent(self.canvas, event)

    def key(self, key, modifiers=PLAIN):
        QTest.keyClick(self.canvas, key, modifiers)

    def close(self):
        """Giving up any unsaved changes."""
        self.window.ask_to_leave = lambda then: then()
        self.window.close()
        self.window.deleteLater()
        wait(0)
