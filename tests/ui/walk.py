"""A seeded random walk through the window's actions, with the rig's phone coming and going."""

import ctypes
import gc
import random
from collections import Counter, namedtuple

import psutil
from PySide6.QtCore import QObject, QPointF, Qt, QTimer
from PySide6.QtGui import QPixmapCache
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QDialog,
    QDoubleSpinBox,
    QFileDialog,
    QInputDialog,
    QMessageBox,
)

from studio.scene.model import Scene
from tests.ui.driver import LEFT, PLAIN, RIGHT, wait, wait_until

Key, Modifier = Qt.Key, Qt.KeyboardModifier
KEYS = [Key.Key_Left, Key.Key_Up, Key.Key_W, Key.Key_E, Key.Key_Return, Key.Key_Backspace, Key.Key_Escape]
MODIFIERS = [PLAIN, PLAIN, PLAIN, Modifier.ShiftModifier, Modifier.ControlModifier]
NAMES = ["", "view_1", "<b>bold</b>", "a & b", "=1+1", "ünï/códe", "x" * 300]
# The first ends the walk, and the second takes minutes on a software driver.
LEFT_OUT = ("Quit", "Doctor")


Weight = namedtuple("Weight", "own untrimmed objects closed_scenes")


def _own_bytes():
    """Resident, without the libraries' pages, which the system may drop and so hide growth."""
    memory = psutil.Process().memory_info()
    return memory.rss - memory.shared


class Walk:
    """`project` is a folder that the walk may open, and `scratch` one that it may write in."""

    def __init__(self, window, rig, project, scratch, seed):
        self.window, self.rig, self.project, self.scratch = window, rig, project, scratch
        self.random = random.Random(seed)
        self.taken = Counter()
        self.plugged = True
        self.mirrored = 0
        self._files = 0
        self._size = window.window.size()
        self._dialogs = QTimer(window.window, interval=30)
        self._dialogs.timeout.connect(lambda: QTimer.singleShot(0, window.window, self._answer))
        self._dialogs.start()
        window.bench.deployer.station.updated.connect(self._count_mirror)
        window.bench.phones.watch()
        wait_until(lambda: window.bench.phones.ready)
        self.deploy()

    def step(self):
        weights = {
            self.command: 8,
            self.gesture: 8,
            self.control: 6,
            self.view: 2,
            self.phone: 2,
            self.frame: 1,
        }
        (act,) = self.random.choices(list(weights), list(weights.values()))
        self.taken[act.__name__] += 1
        act()
        wait(self.random.choice([0, 0, 0.01, 0.05, 0.3]))

    def command(self):
        actions = self.window.bench.menus.actions
        name = self.random.choice([name for name in actions if name not in LEFT_OUT])
        if actions[name].isEnabled():
            actions[name].trigger()

    def gesture(self):
        window, choice = self.window, self.random.choice
        size = window.canvas.size()
        start, end = (QPointF(*(self.random.random() * side for side in size.toTuple())) for _ in "se")
        if window.canvas.isVisible():
            choice(
                [
                    lambda: window.drag(
                        start, end, choice([LEFT, LEFT, RIGHT]), choice(MODIFIERS), pause=0.005
                    ),
                    lambda: window.click(start),
                    lambda: window.hover(start),
                    lambda: window.wheel(start, choice([-5, -1, 1, 5]), choice(MODIFIERS)),
                    lambda: window.key(choice(KEYS), choice(MODIFIERS)),
                ]
            )()

    def control(self):
        """Any button, list or number in a panel, a banner or the status bar."""
        window = self.window
        title = self.random.choice(list(window.window.docks))
        window.window.show_dock(title)
        places = (window.window.docks[title].widget(), window.bench.banners, window.bench.status)
        kinds = (QAbstractButton, QComboBox, QDoubleSpinBox)
        controls = [each for place in places for kind in kinds for each in place.findChildren(kind)]
        controls = [each for each in controls if each.isVisible() and each.isEnabled()]
        control = self.random.choice(controls) if controls else None
        if isinstance(control, QComboBox) and control.count():
            control.setCurrentIndex(self.random.randrange(control.count()))
            control.activated.emit(control.currentIndex())
        elif isinstance(control, QDoubleSpinBox):
            control.stepBy(self.random.choice([-20, -1, 1, 20]))
        elif isinstance(control, QAbstractButton) and control.text() not in LEFT_OUT:
            if menu := getattr(control, "menu", lambda: None)():
                self.random.choice(menu.actions()).trigger()
            else:
                control.click()

    def view(self):
        views = self.window.bench.views
        if views.table.rows:
            views.list.selectRow(self.random.randrange(len(views.table.rows)))
            views.list.sortByColumn(self.random.randrange(3), self.random.choice(list(Qt.SortOrder)))

    def phone(self):
        chance = self.random.random()
        if not self.plugged:
            self.rig.plug_in()
            self.plugged = True
        elif chance < 0.2:
            (self.rig.unplug if chance < 0.15 else self.rig.stop_server)()
            self.plugged = False
        elif not self.window.bench.deployer.serial:
            self.deploy(wait_for_it=chance < 0.6)

    def deploy(self, wait_for_it=True):
        """Without the wait, some other step usually cuts the deployment short."""
        window, deployer = self.window, self.window.bench.deployer
        window.bench.menus.actions["Deploy"].trigger()
        if wait_for_it:
            wait_until(lambda: window.comparison.mirror or deployer.station.problem or not deployer.serial)

    def frame(self):
        self.window.window.resize(self.random.randrange(900, 1400), self.random.randrange(560, 800))
        self.random.choice(list(self.window.window.docks.values())).close()

    def rest(self):
        """Go back to one state, let everything end, and weigh the process."""
        window = self.window
        window.bench.profile.record.setChecked(False)
        window.bench.deployer.disconnect_phone()
        for job in window.workspace.jobs.running:
            if job.title:
                job.cancel()
        window.workspace.set_limits(None)
        window.window.resize(self._size)
        window.trigger("Reset the layout")
        window.trigger("Side by side")
        window.workspace.local.retry()
        window.settle()
        window.bench.documents.leave = lambda then: then()
        window.open(self.project)
        del window.bench.documents.leave
        camera = window.workspace.camera
        # A device keeps the pipelines that it has once needed, and each of these takes 18 MB on lavapipe.
        window.workspace.local.run(
            "Compiling", lambda renderer, _: (renderer.depth(camera), renderer.contributions([camera]))
        )
        window.let_the_phone_finish()
        wait(0.1)
        world = window.workspace.world
        # Counted before a collection, for which an idle window would wait for ever.
        closed = sum(
            type(o) is Scene and o is not world.scene and o is not world.original for o in gc.get_objects()
        )
        gc.collect()
        QPixmapCache.clear()  # It takes a quarter of an hour to fill up to its limit, with dialogs' icons.
        untrimmed = _own_bytes()
        ctypes.CDLL(None).malloc_trim(0)  # Freed memory that glibc keeps varies by tens of megabytes.
        objects = len(gc.get_objects()) + len(window.window.findChildren(QObject))
        objects += len(window.workspace.findChildren(QObject))
        return Weight(_own_bytes(), untrimmed, objects, closed)

    def _count_mirror(self, update, mirror):
        self.mirrored += mirror is not None

    def _answer(self):
        """Dialogs that ask for an address or start a benchmark are only opened and closed."""
        shown = (
            each for each in QApplication.topLevelWidgets() if isinstance(each, QDialog) and each.isVisible()
        )
        dialog = QApplication.activeModalWidget() or next(shown, None)
        if dialog is None:
            return
        self.taken["dialog"] += 1
        if isinstance(dialog, QMessageBox):
            self.random.choice(dialog.buttons()).click()
        elif isinstance(dialog, QInputDialog):
            dialog.setTextValue(self.random.choice(NAMES))
            dialog.accept()
        elif (
            isinstance(dialog, QFileDialog) and not dialog.property("answered") and self.random.random() < 0.9
        ):
            dialog.setProperty("answered", True)
            path = self._path_for(dialog)
            dialog.setDirectory(str(path.parent))
            dialog.findChild(QObject, "fileNameEdit").setText(path.name)
            dialog.accept()
        else:
            dialog.reject()

    def _path_for(self, dialog):
        self._files += 1
        if dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
            return self.scratch / f"saved-{self._files}"
        if dialog.fileMode() == QFileDialog.FileMode.Directory:
            (fresh := self.scratch / f"folder-{self._files}").mkdir()
            return self.random.choice([fresh, self.project / "images", self.project])
        saved = sorted(self.scratch.glob("saved-*"))
        inputs = [self.project / "scene.ply", self.project / "cameras.json"]
        return self.random.choice(self.random.choice([inputs, saved or inputs]))
