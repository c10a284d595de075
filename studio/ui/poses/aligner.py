"""Runs Auto-align, and offers it when a project's poses do not fit their photos."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from studio.cameras.align.check import Fit, check_fit
from studio.cameras.align.run import Alignment, align
from studio.cameras.model import Camera
from studio.project.model import Project
from studio.ui.pictures import view_key
from studio.ui.poses.editor import PoseEditor
from studio.ui.workspace import Notice, Workspace

KEY = "poses"
_NAMED_FAILURES = 3


class Aligner:
    def __init__(self, workspace: Workspace, editor: PoseEditor) -> None:
        self._workspace, self._editor = workspace, editor
        self._unchecked = False
        workspace.opened.connect(self.check_soon)
        workspace.local.drawn.connect(self._check)

    def align(self, names: Sequence[str] | None = None, unposed: Sequence[Path] = ()) -> None:
        """These views, or all of them, and photos that have no pose yet."""
        project = self._workspace.project
        assert project is not None
        self._workspace.withdrawn.emit(KEY)
        self._workspace.local.run(
            "Auto-align",
            lambda renderer, progress: align(renderer, project.cameras, names, unposed, progress),
            partial(self._apply, project),
            yields=True,
            key="align",
        )

    def align_view(self) -> None:
        if view := self._workspace.view:
            self._workspace.look_through(view.name)
            self.align([view.name])

    def place_all(self) -> None:
        if project := self._workspace.project:
            self.align([], project.unposed_photos)

    def check_soon(self) -> None:
        self._workspace.withdrawn.emit(KEY)
        self._unchecked = True

    def _check(self) -> None:
        """Once, after the next whole picture, which it would otherwise delay."""
        project = self._workspace.project
        if self._unchecked and project and self._workspace.load and self._workspace.local.settled:
            self._unchecked = False
            self._workspace.local.run(
                "Checking the poses",
                lambda renderer, progress: check_fit(renderer, project.cameras, progress),
                self._offer,
                self._workspace.tell,
                yields=True,
                key="check",
                quiet=True,
            )

    def _offer(self, fit: Fit) -> None:
        if fit.fits is False:
            self._workspace.noticed.emit(Notice(fit.message, "warning", "Auto-align", self.align, KEY))

    def _apply(self, started: Project, alignment: Alignment) -> None:
        workspace, project = self._workspace, self._workspace.project
        assert project is not None
        before = {camera.name: camera for camera in started.cameras}

        def is_new(camera: Camera) -> bool:
            old = before.get(camera.name)
            return old is not camera and (old is None or view_key(old) != view_key(camera))

        if len(project.cameras) != len(before) or any(map(is_new, project.cameras)):
            workspace.warn(
                "The cameras were edited while Auto-align ran, so it changed nothing. Run it again."
            )
            return
        changed = list(filter(is_new, alignment.cameras))
        if len(changed) == 1 and changed[0].name in before:
            self._editor.move("Auto-align", changed[0])
        elif changed:
            workspace.edit("Auto-align", project.with_cameras(alignment.cameras))
        failures = [f"{view.name}: {view.message}" for view in alignment.views if view.status == "failed"]
        outcome = "Repaired. " * bool(changed and not failures) + f"{alignment.cause} {alignment.summary}"
        text = "\n".join([outcome.strip(), *failures[:_NAMED_FAILURES]])
        workspace.noticed.emit(Notice(text, "warning" if failures else "info", key=KEY))
