"""Saves the scene as edited."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtGui import QAction

from studio.scene.write import write_scene
from studio.ui.widgets import Section, ask_save_path, button, row
from studio.ui.workspace import Workspace

_KINDS = {".ply": "Standard 3DGS (*.ply)", ".spz": "Niantic SPZ (*.spz)"}
_TIPS = {
    ".ply": "Every value exactly, for any tool",
    ".spz": "About a fifth of the size, with rounded values",
}


class ExportSection(Section):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Export")
        self._workspace = workspace
        self.buttons = {kind: button(f"As {kind}…", partial(self._ask, kind), _TIPS[kind]) for kind in _KINDS}
        self.form.addRow(row(*self.buttons.values()))
        for kind in _KINDS:
            action = QAction(f"Export the scene as {kind}…", self)
            action.triggered.connect(self.buttons[kind].click)
            self.addAction(action)
        workspace.load_changed.connect(self._enable)
        self._enable()

    def _enable(self) -> None:
        self.setEnabled(self._workspace.load is not None)
        for action in self.actions():
            action.setEnabled(self._workspace.load is not None)

    def _ask(self, kind: str) -> None:
        project = self._workspace.project
        assert project is not None
        stem = project.scene_path.stem.removesuffix(".compressed")
        suggestion = project.scene_path.with_name(f"{stem}-edited{kind}")
        if path := ask_save_path(self, "Export the scene", _KINDS[kind], suggestion):
            self.export(path)

    def export(self, path: Path) -> None:
        project, load = self._workspace.project, self._workspace.load
        if project is None or load is None:
            return
        if path.exists() and project.scene_path.exists() and path.samefile(project.scene_path):
            self._workspace.warn(
                f"{path} is the file that this project's edits apply to. Choose another name."
            )
            return
        moved = project.edits.moves_splats and project.cameras
        reminder = (
            "The scene was moved, so its dataset's cameras no longer fit it. Export the cameras too.",
        )

        def report(notes: tuple[str, ...]) -> None:
            self._workspace.tell(f"Wrote {len(load.scene):,} splats to {path}")
            if notes := notes + (reminder if moved else ()):
                self._workspace.warn(" ".join(notes))

        self._workspace.jobs.start("Exporting the scene", partial(write_scene, load.scene, path), report)
