"""Saves the scene as edited, and the cameras that fit it."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtGui import QAction

from studio.cameras.write import write_cameras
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
        suggestion = project.scene_path.with_name(f"{stem}-edited{kind}")
        if path := ask_save_path(self, "Export the scene", _KINDS[kind], suggestion):
            self.export(path)

    def _ask_cameras(self) -> None:
        assert self._workspace.project is not None
        suggestion = self._workspace.project.scene_path.with_name("cameras-edited.json")
        if path := ask_save_path(self, "Export the cameras as edited", "JSON (*.json)", suggestion):
            self.export_cameras(path)

    def export(self, path: Path) -> None:
        project, load = self._workspace.project, self._workspace.load
        if project is None or load is None or self._is_input(path):
            return
        moved = bool(project.edits.moves_splats and project.cameras)

        def report(notes: tuple[str, ...]) -> None:
            self._workspace.tell(f"Wrote {len(load.scene):,} splats to {path}")
            if notes := notes + (_CAMERAS_MOVED,) * moved:
                self._workspace.warn(" ".join(notes))

        self._workspace.jobs.start("Exporting the scene", partial(write_scene, load.scene, path), report)

    def export_cameras(self, path: Path) -> None:
        project = self._workspace.project
        if project is not None and not self._is_input(path):
            self._workspace.jobs.start(
                "Exporting the cameras",
                lambda _: write_cameras(project.cameras, path),
                lambda _: self._workspace.tell(f"Wrote {len(project.cameras):,} cameras to {path}"),
            )

    def _is_input(self, path: Path) -> bool:
        """Writing over one would have the project apply its edits twice."""
        inputs = self._workspace.project.inputs if self._workspace.project and path.exists() else ()
        if found := any(other.exists() and path.samefile(other) for other in inputs):
            self._workspace.warn(f"{path} is a file that this project reads. Choose another name.")
        return found
