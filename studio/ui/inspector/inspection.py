"""What the inspector's sections share: the scene in hand, its summary, and the one highlight."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Signal

from device.progress import Progress
from studio.scene.edits import SceneEdits
from studio.scene.model import Scene
from studio.scene.statistics import Summary, highlighted, summarise
from studio.ui.jobs import threads
from studio.ui.workspace import Workspace


class Inspection(QObject):
    scene_changed = Signal()
    """Waits until the panel is visible, so that opening a large scene measures nothing unasked."""
    summarised = Signal()
    visibility_changed = Signal()
    highlight_taken = Signal(object)
    """By this section, or by None when it ends. Any other section lets go of its selection."""

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self.workspace = workspace
        self.scene: Scene | None = None
        self.summary: Summary | None = None
        self.visible = False
        self._highlighting = False
        self._thread = threads("inspection")
        workspace.scene_changed.connect(self._follow)

    @property
    def edits(self) -> SceneEdits:
        project = self.workspace.project
        return project.edits if project else SceneEdits()

    def edit(self, title: str, edits: SceneEdits, merge: str | None = None) -> None:
        project = self.workspace.project
        if project and edits != project.edits:
            self.workspace.edit(title, replace(project, edits=edits), merge)

    def measure[T](
        self, title: str, work: Callable[[Progress], T], done: Callable[[T], object], **options: Any
    ) -> None:
        """One pass over the scene at a time: each has every core, and two would starve the UI thread."""
        self.workspace.jobs.start(title, work, done, quiet=True, on=self._thread, **options)

    def set_visible(self, visible: bool) -> None:
        self.visible = visible
        if not visible:
            self.end_highlight()
        self._follow()
        self.visibility_changed.emit()

    def highlight(
        self,
        by: object,
        choose: Callable[[], NDArray[np.bool_]],
        counted: Callable[[int], object] | None = None,
    ) -> None:
        """Light up some splats of `scene` on this computer. `choose` runs in the background."""
        scene = self.scene
        assert scene is not None

        def work(progress: Progress) -> tuple[Scene, int]:
            chosen = choose()
            return highlighted(scene, chosen, progress), int(np.count_nonzero(chosen))

        def show(result: tuple[Scene, int]) -> None:
            self.workspace.show_instead(result[0])
            if counted:
                counted(result[1])

        self._highlighting = True
        self.highlight_taken.emit(by)
        self.workspace.jobs.start("Highlighting", work, show, key="highlight", quiet=True)

    def end_highlight(self) -> None:
        if self._highlighting:
            self._highlighting = False
            self.workspace.jobs.cancel("highlight")
            self.workspace.show_instead(None)
            self.highlight_taken.emit(None)

    def _follow(self) -> None:
        scene = self.workspace.scene if self.visible or self.workspace.scene is self.scene else None
        if scene is self.scene:
            return
        self.end_highlight()
        self.scene, self.summary = scene, None
        self.workspace.jobs.cancel("summary")
        with self.workspace.jobs.held():
            if scene is not None:
                self.measure("Measuring splats", partial(summarise, scene), self._on_summary, key="summary")
            self.scene_changed.emit()

    def _on_summary(self, summary: Summary) -> None:
        self.summary = summary
        self.summarised.emit()
