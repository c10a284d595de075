"""Opening, saving, autosaving and recovering the project."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from device.progress import Progress
from studio.files import ASSETS
from studio.project.autosave import abandoned, autosave, discard, recover
from studio.project.file import SUFFIX, save_project
from studio.project.model import Project
from studio.project.open import open_project
from studio.ui import opening, widgets
from studio.ui.jobs import threads
from studio.ui.preferences import SAMPLE, Preferences, Source
from studio.ui.workspace import Notice, Workspace
from studio.ui.world import World

AUTOSAVE_MS = 1000
Then = Callable[[], object]


class Documents(QObject):
    changed = Signal()
    """`title` or `modified` changed."""
    cameras_replaced = Signal()

    def __init__(self, workspace: Workspace, preferences: Preferences, window: QWidget) -> None:
        super().__init__(workspace)
        self.path: Path | None = None
        self._workspace, self._preferences, self._window = workspace, preferences, window
        self._saved: Project | None = None
        self._disk = threads("project")  # One thread, so that writes keep their order.
        self._autosave = QTimer(self, singleShot=True, interval=AUTOSAVE_MS)
        self._autosave.timeout.connect(self._keep)
        workspace.project_changed.connect(self._on_edit)
        self.changed.connect(lambda: widgets.start_dialogs_in(window, self._folder))

    @property
    def modified(self) -> bool:
        return self._workspace.project is not self._saved

    @property
    def title(self) -> str:
        project = self._workspace.project
        if project is None:
            return ""
        if self.path:
            return self.path.name
        return "Sample" if self._is_sample else f"{project.scene_path.parent.name}/{project.scene_path.name}"

    def open(self, source: Source, then: Then | None = None) -> None:
        """The open project stays until the new one has been read."""

        def read(progress: Progress) -> tuple[Project | None, Project, World]:
            stored = open_project(source.scene, source.cameras, source.images)
            project = recover(stored) or stored
            return stored, project, World.of(project, progress)

        def opened(result: tuple[Project | None, Project, World]) -> None:
            if source != SAMPLE:
                self._preferences.keep_recent(source)
            self._show(*result, then)

        self._replace(f"Opening {source.scene.name}", read, opened)

    def open_dropped(self, paths: Sequence[Path]) -> None:
        def route(found: tuple[Path | None, Path | None, Path | None]) -> None:
            scene, cameras, images = found
            if scene:
                self.open(Source(scene, cameras, images))
            elif self._workspace.project is None:
                self._workspace.warn("Cameras and photos need a scene. Open one first, or drop it with them.")
            elif cameras:
                self.open_cameras(cameras, images)
            elif images:
                self.open_photos(images)

        self._workspace.jobs.start("", lambda progress: opening.sort_dropped(paths), route, quiet=True)

    def open_cameras(self, cameras: Path, images: Path | None = None) -> None:
        self._amend(
            f"Open {cameras.name}", lambda project: opening.with_camera_file(project, cameras, images)
        )

    def open_photos(self, images: Path) -> None:
        self._amend(
            f"Open the photos in {images.name}", lambda project: opening.with_photo_folder(project, images)
        )

    def offer_recent(self) -> None:
        """What was open last, for a window that starts on the sample."""
        if (recent := self._preferences.recent()) and not self.modified:
            notice = Notice(
                f"Last opened: {recent[0]}", "info", "Open it", partial(self.open, recent[0]), "recover"
            )
            self._workspace.noticed.emit(notice)

    def offer_recovery(self) -> None:
        """Of a project, other than the open one, that a crash left unsaved."""

        def offer(projects: list[Project]) -> None:
            current = self._workspace.project
            for project in projects:
                if not (current and current.scene_path.samefile(project.scene_path)):
                    text = f"Splatscope closed with unsaved changes to {project.path or project.scene_path}."
                    notice = Notice(text, "info", "Recover", partial(self._recover, project), "recover")
                    self._workspace.noticed.emit(notice)
                    return

        self._workspace.jobs.start("", lambda progress: abandoned(), offer, quiet=True)

    def save(self, then: Then | None = None, path: Path | None = None) -> None:
        project, path = self._workspace.project, path or self.path
        if project is None or path is None:
            self.save_as(then)
            return
        before = replace(project, path=self.path)

        def write(progress: Progress) -> Path | None:
            written = save_project(project, path)
            discard(before)
            return written.path

        def saved(written: Path | None) -> None:
            self.path, self._saved = written, project
            self._workspace.undo.setClean()
            self._preferences.keep_recent(Source(path))
            self._workspace.tell(f"Saved {written}")
            self._on_edit()
            if then:
                then()

        self._workspace.jobs.start("Saving", write, saved, key="project-file", quiet=True, on=self._disk)

    def save_as(self, then: Then | None = None) -> None:
        if project := self._workspace.project:
            suggestion = self.path.name if self.path else f"{project.scene_path.stem}{SUFFIX}"
            if path := widgets.ask_save_path(
                self._window, "Save the project", f"Projects (*{SUFFIX})", suggestion
            ):
                self.save(then, path)

    def leave(self, then: Then) -> None:
        """Go on once the changes are saved or given up, and not if the user cancels."""
        question = f"Save the changes to {self.title}?"
        if self.path is None:
            question = f"Save your work on {self.title} as a project?\nIts own files stay as they are."
        answer = widgets.ask(self._window, question, "Save", "Discard") if self.modified else "Discard"
        if answer == "Save":
            self.save(then)
        elif answer:
            then()

    def close(self) -> None:
        self._forget()
        self._disk.shutdown()

    @property
    def _folder(self) -> Path:
        project = self._workspace.project
        if self.path:
            return self.path.parent
        return Path.home() if project is None or self._is_sample else project.scene_path.parent

    @property
    def _is_sample(self) -> bool:
        project = self._workspace.project
        return project is not None and project.scene_path.resolve().is_relative_to(ASSETS.resolve())

    def _replace(
        self,
        title: str,
        read: Callable[[Progress], tuple[Project | None, Project, World]],
        opened: Callable[[tuple[Project | None, Project, World]], None],
    ) -> None:
        """Asks about unsaved changes only now: the user can go on editing while a large scene is read."""
        workspace = self._workspace

        def done(result: tuple[Project | None, Project, World]) -> None:
            self.leave(partial(opened, result))

        workspace.withdrawn.emit("open")
        workspace.jobs.start(
            title,
            read,
            done,
            lambda text: workspace.noticed.emit(Notice(text, "error", key="open")),
            key="open",
        )

    def _recover(self, project: Project) -> None:
        self._replace(
            "Recovering",
            lambda progress: (None, project, World.of(project, progress)),
            lambda r: self._show(*r),
        )

    def _show(self, stored: Project | None, project: Project, world: World, then: Then | None = None) -> None:
        self._forget()
        self.path, self._saved = project.path, stored
        self._workspace.open(project, world)
        self._tell_notes((*project.notes, *world.original.notes))
        if stored and stored is not project:
            text = "Splatscope closed before your last changes were saved. They have been recovered."
            revert = partial(self._workspace.edit, "Discard the recovered changes", stored)
            self._workspace.noticed.emit(Notice(text, "info", "Discard them", revert, "recover"))
        if then:
            then()

    def _amend(self, text: str, change: Callable[[Project], Project]) -> None:
        workspace, project = self._workspace, self._workspace.project
        assert project is not None

        def amended(result: Project) -> None:
            assert workspace.project is not None
            workspace.edit(text, opening.with_dataset_of(workspace.project, result))
            workspace.look_at_first_view()
            self._tell_notes(result.notes)
            self.cameras_replaced.emit()

        workspace.jobs.start(text, lambda progress: change(project), amended, key="cameras")

    def _tell_notes(self, notes: Sequence[str]) -> None:
        self._workspace.withdrawn.emit("notes")
        if notes:
            self._workspace.noticed.emit(Notice("\n".join(notes), "info", key="notes"))

    def _on_edit(self) -> None:
        # Not restarted by each edit, or a long run of them would never be kept.
        if not self._autosave.isActive():
            self._autosave.start()
        self.changed.emit()

    def _keep(self) -> None:
        def failed(text: str) -> None:
            self._workspace.noticed.emit(Notice(f"Autosave failed, so save soon. {text}", key="autosave"))

        if project := self._workspace.project:
            write, kept = autosave if self.modified else discard, replace(project, path=self.path)
            self._workspace.jobs.start(
                "", lambda progress: write(kept), None, failed, quiet=True, on=self._disk
            )

    def _forget(self) -> None:
        def forget(project: Project) -> None:
            with suppress(OSError):
                discard(project)

        self._autosave.stop()
        if project := self._workspace.project:
            self._disk.submit(forget, replace(project, path=self.path))
