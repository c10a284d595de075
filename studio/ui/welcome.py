"""Stands in the stage's place until a project is open."""

from collections.abc import Callable

from PySide6.QtWidgets import QVBoxLayout

from studio.ui.documents import Documents
from studio.ui.preferences import SAMPLE
from studio.ui.widgets import Empty, button, row
from studio.ui.workspace import Workspace

_ADVICE = "Drop a scene, a project, a trainer's output or a dataset's folder here."


class Welcome(Empty):
    def __init__(self, workspace: Workspace, documents: Documents, ask_to_open: Callable[[], object]) -> None:
        super().__init__("mdi6.cube-scan", _ADVICE)
        self._jobs = workspace.jobs
        self._buttons = (
            button("Open…", ask_to_open, primary=True),
            button("Open the sample", lambda: documents.open(SAMPLE)),
        )
        buttons, layout = row(*self._buttons), self.layout()
        buttons.insertStretch(0)
        buttons.addStretch()
        assert isinstance(layout, QVBoxLayout)
        layout.insertLayout(layout.count() - 1, buttons)
        self._jobs.changed.connect(self._show)

    def _show(self) -> None:
        opening = [job.title for job in self._jobs.running if job.key == "open"]
        self.text.setText(f"{opening[-1]}…" if opening else _ADVICE)
        for each in self._buttons:
            each.setVisible(not opening)
