"""Saves the scene as edited, and the cameras that fit it."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QAction

from device.progress import Progress
from studio.cameras.write import write_cameras
from studio.files import check_output
from studio.scene.write import write_scene
from studio.ui.widgets import Section, ask_save_path, button, row
from studio.ui.workspace import Workspace

_KINDS = {".ply": "Standard 3DGS (*.ply)", ".spz": "Niantic SPZ (*.spz)"}
_TIPS = {
    ".ply": "Every value exactly, for any tool",
    ".spz": "About a sixth of the size, with rounded values",
}
_CAMERAS_MOVED = "The dataset's cameras do not fit the moved scene. Export ones that do with Cameras…"


class ExportSection(Section):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Export")
        self._workspace = workspace
        self.buttons = {kind: button(f"{kind}…", partial(self._ask, kind), _TIPS[kind]) for kind in _KINDS}
        self.cameras = button("Cameras…", self._ask_cameras, "The cameras, moved to fit the exported scene")
        self.form.addRow(row(*self.buttons.values(), self.cameras))
        for kind in _KINDS:
            action = QAction(f"Export the scene as {kind}…", self)
            action.triggered.connect(self.buttons[kind].click)
            self.addAction(action)
        workspace.load_changed.connect(self._enable)
        self._enable()

    def _enable(self) -> None:
        self.setEnabled(self._workspace.load is not None)
        self.cameras.setEnabled(bool(self._workspace.project and self._workspace.project.file_cameras))
        for action in self.actions():
            action.setEnabled(self._workspace.load is not None)

    def _ask(self, kind: str) -> None:
        project = self._workspace.project
        assert project is not None
        stem = project.scene_path.stem.removesuffix(".compressed")
        if path := ask_save_path(self, "Export the scene", _KINDS[kind], f"{stem}-edited{kind}"):
            self.export(path)

    def _ask_cameras(self) -> None:
        if path := ask_save_path(
            self, "Export the cameras as edited", "JSON (*.json)", "cameras-edited.json"
        ):
            self.export_cameras(path)

    def export(self, path: Path) -> None:
        project, load = self._workspace.project, self._workspace.load
        if project is None or load is None:
            return
        moved = bool(project.edits.moves_splats and project.cameras)

        def report(notes: tuple[str, ...]) -> None:
            self._workspace.tell(f"Wrote {len(load.scene):,} splats to {path}")
            if notes := notes + (_CAMERAS_MOVED,) * moved:
                self._workspace.warn(" ".join(notes))

        def write(progress: Progress) -> tuple[str, ...]:
            check_output(path, project.inputs)  # or the project would apply its edits twice
            return write_scene(load.scene, path, progress)

        self._workspace.jobs.start("Exporting the scene", write, report)

    def export_cameras(self, path: Path) -> None:
        project = self._workspace.project
        assert project is not None

        def write(progress: Progress) -> None:
            check_output(path, project.inputs)
            write_cameras(project.cameras, path)

        told = f"Wrote {len(project.cameras):,} cameras to {path}"
        self._workspace.jobs.start("Exporting the cameras", write, lambda _: self._workspace.tell(told))
