"""The model that every panel shows and sends commands to. It lives on the UI thread."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from device.interface import Device
from device.limits import Limits
from device.progress import Progress
from studio.cameras.model import Camera, Doubles
from studio.scene.model import Scene
from studio.ui.jobs import Jobs
from studio.ui.pictures import view_key
from studio.ui.station import Station
from studio.ui.worker import Load, Worker
from studio.ui.world import World
lazy from device.local.executor import LocalDevice
lazy from studio.project.model import Project

UNDO_STEPS = 200
PROJECT_JOBS = ("world", "cameras", "check", "align", "score", "second")
"""The keys of the jobs whose results would not fit another project."""


def open_local_device(progress: Progress) -> Device:
    return LocalDevice()


@dataclass(frozen=True)
class Notice:
    """A message that stays in sight until it is dismissed, replaced by one with its key, or acted on."""

    text: str
    level: str = "warning"  # or "error", "info"
    offer: str = ""
    accept: Callable[[], object] | None = None
    key: str = ""


def _first_view(project: Project) -> Camera | None:
    """A test view with a photo, if there is one."""
    return min(project.cameras, key=lambda c: (not c.photo, c.split != "test", c.name), default=None)


class _Edit(QUndoCommand):
    def __init__(self, workspace: Workspace, text: str, after: Project, merge: str | None) -> None:
        super().__init__(text.replace("&", "&&"))
        self.workspace, self.merge = workspace, merge
        self.before, self.after = workspace.project, after

    def redo(self) -> None:
        self.workspace.adopt(self.after)

    def undo(self) -> None:
        assert self.before is not None
        self.workspace.adopt(self.before)


class Workspace(QObject):
    opened = Signal()
    """Another project took the place of the last. The signals below follow."""
    project_changed = Signal()
    scene_changed = Signal()
    load_changed = Signal()
    camera_changed = Signal()
    pixel_clicked = Signal(object, int, int)  # the Camera of the picture, x, y
    overlay_changed = Signal()
    """`lines` or `picking` changed."""
    measured = Signal(object)  # Measurement
    memory_read = Signal(str, object)  # the device's name, Memory
    told = Signal(str)
    noticed = Signal(object)  # Notice
    withdrawn = Signal(str)  # a Notice's key

    def __init__(self, open_device: Callable[[Progress], Device] = open_local_device) -> None:
        super().__init__()
        self.project: Project | None = None
        self.world: World | None = None
        self.camera: Camera | None = None
        self.view: Camera | None = None
        """The project's camera that was chosen last. The viewport may have moved on from it."""
        self.limits: Limits | None = None
        self.lines: dict[str, Doubles] = {}
        self.picking: Callable[[Camera, int, int], object] | None = None
        self.undo = QUndoStack(self, undoLimit=UNDO_STEPS)
        self.jobs = Jobs(self)
        self.jobs.failed.connect(self.fail)
        self.open_device = open_device
        self.stations: list[Station] = []
        self.local = Station(self.jobs, Worker(open_device), "this computer")
        self.attach(self.local)
        self.phone: Station | None = None
        """The phone that the project is deployed to."""
        self._instead: Scene | None = None
        self._world_of: Project | None = None

    @property
    def scene(self) -> Scene | None:
        return self.world.scene if self.world else None

    @property
    def at_view(self) -> bool:
        """The viewport looks through `view`, and follows its edits."""
        return self.view is not None and self.camera is self.view

    @property
    def load(self) -> Load | None:
        """None while the scene is being edited, when it and the cameras are in different worlds."""
        project, world = self.project, self.world
        if not (project and world and self._world_of) or self._world_of.edits != project.edits:
            return None
        return Load(world.scene, project.settings, self.limits)

    def attach(self, station: Station, measured: bool = True) -> None:
        self.stations.append(station)
        if measured:
            station.measured.connect(self.measured)
            station.memory_read.connect(self.memory_read)

    def open(self, project: Project, world: World) -> None:
        """Take another project. Work on the last one is cancelled."""
        for job in self.jobs.running:
            if job.key in PROJECT_JOBS:
                job.cancel()
        self.undo.clear()
        old = [self.world]

        def let_go(progress: Progress) -> None:
            """Off the UI thread, since freeing a large scene takes a tenth of a second."""
            if (closed := old.pop()) and closed.original.mapping:
                closed.original.mapping.page_out()

        self.project = self._world_of = project
        self.world, self._instead, self.lines = world, None, {}
        self.view = _first_view(project)
        self.camera = self.view or world.overview
        with self.jobs.held():
            self.stop_picking()
            self._reload()
            for signal in (self.opened, self.project_changed, self.scene_changed, self.camera_changed):
                signal.emit()
            self.jobs.start("", let_go, quiet=True)

    def edit(self, text: str, project: Project, merge: str | None = None) -> None:
        """One step that can be undone. Steps in a row with the same `merge` are undone together."""
        stack = self.undo
        last = stack.command(stack.index() - 1)
        if (
            merge
            and isinstance(last, _Edit)
            and last.merge == merge
            and not (stack.canRedo() or stack.isClean())
        ):
            # Not through Qt's `mergeWith`: PySide never frees a command that Qt has merged away.
            last.after = project
            last.redo()
        else:
            stack.push(_Edit(self, text, project, merge))

    def history(self) -> Iterator[tuple[Project, Project, str | None]]:
        """The steps that can be undone, the last first: the project before and after, and `merge`."""
        for index in reversed(range(self.undo.index())):
            step = self.undo.command(index)
            assert isinstance(step, _Edit) and step.before is not None
            yield step.before, step.after, step.merge

    def change_settings(self, text: str, merge: str | None = None, **changes: object) -> None:
        if self.project:
            settings = replace(self.project.settings, **changes)  # type: ignore[arg-type]
            if settings != self.project.settings:
                self.edit(text, replace(self.project, settings=settings), merge)

    def adopt(self, project: Project) -> None:
        """Take another state of the open project, with no step to undo."""
        before, self.project = self.project, project
        if before and self.world and before.edits != project.edits:
            original = self.world.original
            with self.jobs.held():  # Every camera moves with the scene.
                self.jobs.start(
                    "Editing the scene",
                    lambda progress: World.of(project, progress, original),
                    lambda world: self._set_world(project, world),
                    ended=self._offer_world,
                    key="world",
                )
                self._announce(project)
            return
        if before and before.file_cameras is not project.file_cameras:
            self._follow_up(project)
        self._announce(project)

    def look(self, camera: Camera) -> None:
        """Move the viewport to any camera."""
        self.camera = camera
        self.camera_changed.emit()

    def look_through(self, name: str) -> None:
        """Move the viewport to one of the project's cameras."""
        assert self.project is not None
        self.view = next(camera for camera in self.project.cameras if camera.name == name)
        self.look(self.view)

    def look_at_first_view(self) -> None:
        if self.project and (view := _first_view(self.project)):
            self.look_through(view.name)

    def show_instead(self, scene: Scene | None) -> None:
        """Draw a temporary scene on this computer. It is never scored, saved or deployed."""
        self._instead = scene
        self._reload()

    @property
    def previewing(self) -> bool:
        return self._instead is not None

    def set_limits(self, limits: Limits | None) -> None:
        self.limits = limits
        self._reload()

    def show_lines(self, key: str, segments: Doubles | None) -> None:
        """Draw (n, 2, 3) segments of the world over the render, or take them away."""
        if segments is None:
            self.lines.pop(key, None)
        else:
            self.lines[key] = segments
        self.overlay_changed.emit()

    def pick(self, prompt: str, picked: Callable[[Camera, int, int], object]) -> None:
        """Ask for one click on the render."""
        self.picking = picked
        self.noticed.emit(Notice(prompt, "info", "Cancel", self.stop_picking, "pick"))
        self.overlay_changed.emit()

    def stop_picking(self) -> None:
        self.picking = None
        self.withdrawn.emit("pick")
        self.overlay_changed.emit()

    def click(self, camera: Camera, x: int, y: int) -> None:
        if picked := self.picking:
            self.stop_picking()
            picked(camera, x, y)
        else:
            self.pixel_clicked.emit(camera, x, y)

    def tell(self, text: str) -> None:
        self.told.emit(text)

    def warn(self, text: str) -> None:
        self.noticed.emit(Notice(text))

    def fail(self, text: str) -> None:
        self.noticed.emit(Notice(text, "error"))

    def close(self) -> None:
        self.jobs.close()
        for station in self.stations:
            station.close()

    def _announce(self, project: Project) -> None:
        at_view = self.at_view
        self.view = self._successor(project)
        if at_view and self.view:
            self.camera = self.view
        self._reload()
        self.project_changed.emit()
        if at_view:
            self.camera_changed.emit()

    def _successor(self, project: Project) -> Camera | None:
        """`view` in another state of the project: the camera with its name or, if renamed, its pose."""
        if self.view is None:
            return None
        name, key = self.view.name, view_key(self.view)
        named = next((camera for camera in project.cameras if camera.name == name), None)
        alike = (c for c in project.cameras if c.photo == self.view.photo and view_key(c) == key)
        return named or next(alike, None)

    def _follow_up(self, project: Project) -> None:
        """The cameras say which way is up, so repairing them can turn it over."""
        world = self.world
        if world is None or self.load is None:
            return

        def take(turned: World) -> None:
            if turned is not world and self.world is world:
                self.world = turned
                self.scene_changed.emit()

        self.jobs.start("", lambda progress: world.held_by(project.cameras), take, key="up", quiet=True)

    def _set_world(self, project: Project, world: World) -> None:
        self.world, self._world_of, self._instead = world, project, None
        self._reload()
        self.scene_changed.emit()

    def _offer_world(self) -> None:
        if self.load is None and not self.jobs.is_running("world"):
            text = "The last edit was not applied to the scene, so nothing is drawn."
            self.noticed.emit(Notice(text, offer="Undo it", accept=self.undo.undo, key="world"))
        else:
            self.withdrawn.emit("world")

    def _reload(self) -> None:
        load = self.load
        instead = replace(load, scene=self._instead) if load and self._instead is not None else None
        self.local.show(load, instead)
        self.load_changed.emit()
