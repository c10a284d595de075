"""Each view's score, kept for as long as it is true, and the commands that score and export."""

import json
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from device.errors import UserError
from device.progress import Progress
from studio.cameras.model import Camera
from studio.files import atomic_write
from studio.measure.score import score
from studio.measure.score_files import write_csv
from studio.measure.score_results import Scores, ViewScore
from studio.project.model import Project
from studio.ui.pictures import view_key
from studio.ui.stage.comparison import LOCAL, Comparison, Likeness
from studio.ui.station import Station
from studio.ui.workspace import Notice
lazy from studio.render.renderer import Renderer


@dataclass(frozen=True)
class Mark:
    psnr: float
    ssim: float
    device: str
    conditions: Hashable


def _conditions(project: Project, camera: Camera) -> Hashable:
    """All that a view's score depends on."""
    return view_key(camera), camera.photo, project.settings, project.edits


class ScoreBook(QObject):
    marked = Signal()
    finished = Signal(object)  # Scores

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self._comparison, self._workspace = comparison, comparison.workspace
        self._marks: dict[str, Mark] = {}
        self._last: tuple[Project, str, Station, Scores] | None = None
        self._workspace.opened.connect(self._forget)
        comparison.scored.connect(self._note)

    def mark(self, camera: Camera) -> Mark | None:
        """None once the pose, the scene or the settings have changed."""
        mark, project = self._marks.get(camera.name), self._workspace.project
        return mark if mark and project and mark.conditions == _conditions(project, camera) else None

    def score(
        self,
        split: str,
        station: Station,
        folder: Path | None = None,
        then: Callable[[Scores], object] | None = None,
    ) -> None:
        workspace, project = self._workspace, self._workspace.project
        assert project is not None

        def work(renderer: Renderer, progress: Progress) -> Scores:
            if project.settings.shading != "colour":
                raise UserError("Only colour can be scored. In the Render panel, set Show to Colour.")
            cameras = {camera.name: camera for camera in project.views(split)}

            def on_view(view: ViewScore) -> None:
                mark = Mark(
                    view.psnr, view.ssim, renderer.device.name, _conditions(project, cameras[view.name])
                )
                workspace.jobs.post(partial(self._keep, view.name, mark, project.scene_path))

            return score(renderer, project, list(cameras.values()), progress, folder, on_view)

        def done(scores: Scores) -> None:
            self._last = (project, split, station, scores)
            workspace.withdrawn.emit("score")
            if scores.warnings:
                workspace.noticed.emit(Notice("\n".join(scores.warnings), "info", key="score"))
            self.finished.emit(scores)
            if folder:
                workspace.tell(f"Saved {len(scores.views):,} renders and their photos in {folder}")
            if then:
                then(scores)

        station.run(f"Scoring on {station.place}", work, done, yields=True, key="score")

    def export(self, split: str, station: Station, path: Path) -> None:
        """As JSON or CSV, by the suffix. It scores first unless the last scores still hold."""
        workspace = self._workspace

        def write(scores: Scores, progress: Progress) -> None:
            if path.suffix.lower() == ".json":
                with atomic_write(path) as file:
                    file.write(json.dumps(scores.as_json(), indent=2).encode())
            else:
                write_csv(scores.as_csv(), path)

        def start(scores: Scores) -> None:
            workspace.jobs.start(
                "Saving the scores", partial(write, scores), lambda _: workspace.tell(f"Saved {path}")
            )

        if self._last and self._last[:3] == (workspace.project, split, station):
            start(self._last[3])
        else:
            self.score(split, station, then=start)

    def _keep(self, name: str, mark: Mark, scene_path: Path) -> None:
        if self._workspace.project and self._workspace.project.scene_path == scene_path:
            self._marks[name] = mark
            self.marked.emit()

    def _note(self, source: str, likeness: Likeness) -> None:
        """The live score is a view's own when it was taken as scoring would take it."""
        project, view, photo = self._workspace.project, self._workspace.view, self._comparison.photo
        render = likeness.picture
        whole = photo.whole and likeness.reference is photo.picture and likeness.ssim is not None
        if not (project and view and whole and source == LOCAL and self._comparison.scoring):
            return
        if render.load == self._workspace.load and view_key(render.camera) == view_key(view):
            assert likeness.ssim is not None
            mark = Mark(likeness.psnr, likeness.ssim, render.origin, _conditions(project, view))
            self._keep(view.name, mark, project.scene_path)

    def _forget(self) -> None:
        self._marks, self._last = {}, None
