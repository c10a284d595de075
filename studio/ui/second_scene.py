"""Another scene, drawn beside the project's with the same camera, edits and settings."""

from pathlib import Path

from device.progress import Progress
from studio.project.open import open_project
from studio.scene.edits import SceneEdits
from studio.scene.model import Scene
from studio.scene.read import read_scene
from studio.ui.stage.comparison import SECOND, Comparison
from studio.ui.station import Station
from studio.ui.worker import Load, Worker


class SecondScene:
    def __init__(self, comparison: Comparison) -> None:
        self.path: Path | None = None
        self._comparison, self._workspace = comparison, comparison.workspace
        self._station = Station(self._workspace.jobs, Worker(self._workspace.open_device), "this computer")
        self._scene: Scene | None = None
        self._edits: SceneEdits | None = None
        self._workspace.attach(self._station, measured=False)
        comparison.add(SECOND, self._station)
        self._workspace.load_changed.connect(self._follow)
        self._workspace.opened.connect(self.close)

    def open(self, path: Path) -> None:
        project = self._workspace.project
        assert project is not None
        self._edits, self._scene = project.edits, None

        def read(progress: Progress) -> Scene:
            return project.edits.apply(read_scene(open_project(path).scene_path, progress), progress)

        def show(scene: Scene) -> None:
            self.path, self._scene = path, scene
            self._comparison.second_name = path.name
            self._comparison.set_live(SECOND, True)
            self._follow()

        self._workspace.jobs.start(
            f"Opening {path.name}", read, show, ended=self._close_if_empty, key="second"
        )

    def close(self) -> None:
        self._workspace.jobs.cancel("second")
        self.path = self._scene = None
        self._comparison.set_live(SECOND, False)
        self._station.unload()

    def _close_if_empty(self) -> None:
        if self._scene is None and not self._workspace.jobs.is_running("second"):
            self.close()

    def _follow(self) -> None:
        project = self._workspace.project
        if project and self.path and project.edits != self._edits:
            self.open(self.path)
        elif project and self._scene is not None:
            self._station.show(Load(self._scene, project.settings, self._workspace.limits))
