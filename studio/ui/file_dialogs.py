"""The commands that start by asking for a file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from device.progress import Progress
from studio.cameras.write import WriteFormat
from studio.files import check_output
from studio.project.dataset import export_cameras
from studio.project.file import SUFFIX
from studio.scene.read import SUFFIXES
from studio.ui import widgets
from studio.ui.preferences import Source
lazy from studio.ui.workbench import Workbench

_SCENES = f"Scenes and projects ({' '.join(f'*{suffix}' for suffix in (*SUFFIXES, SUFFIX))});;All files (*)"
_CAMERAS = "Cameras (*.json *.bin *.txt *.npy);;All files (*)"
_PNG = "PNG images (*.png)"


class FileDialogs:
    def __init__(self, bench: Workbench) -> None:
        self._bench, self._window = bench, bench.window
        self._workspace, self._documents = bench.workspace, bench.documents

    def open(self) -> None:
        self._ask_file("Open a scene or a project", _SCENES, lambda path: self._documents.open(Source(path)))

    def open_folder(self) -> None:
        self._ask_folder(
            "Open a trainer's output or a dataset", lambda path: self._documents.open(Source(path))
        )

    def open_cameras(self) -> None:
        self._ask_file("Open cameras for this scene", _CAMERAS, self._documents.open_cameras)

    def open_photos(self) -> None:
        self._ask_folder("Choose the folder of photos", self._documents.open_photos)

    def open_second_scene(self) -> None:
        self._ask_file("Compare with another scene", _SCENES, self._bench.second.open)

    def export_cameras(self, format: WriteFormat) -> None:
        def export(path: Path) -> None:
            project = self._workspace.project
            assert project is not None
            self._write(path, lambda progress: export_cameras(project, path, format))

        if format == "colmap":
            self._ask_folder("Choose an empty folder for the COLMAP model", export, empty=True)
        else:
            name = "transforms-edited.json" if format == "transforms" else "cameras-edited.json"
            self._ask_output("Export the cameras", "JSON (*.json)", name, export)

    def export_scores(self, suffix: str) -> None:
        bench = self._bench
        export = partial(bench.book.export, bench.views.split.value(), bench.chosen_station())
        self._ask_output("Export the scores", f"{suffix.upper()} (*.{suffix})", f"scores.{suffix}", export)

    def export_pairs(self) -> None:
        bench = self._bench
        score = partial(bench.book.score, bench.views.split.value(), bench.chosen_station())
        self._ask_folder("Choose a folder for the renders and photos", score)

    def save_render(self) -> None:
        self._ask_output("Save this computer's render", _PNG, "render.png", self.save_render_to)

    def save_render_to(self, path: Path) -> None:
        camera = self._bench.comparison.target or self._workspace.camera
        assert camera is not None
        self._workspace.local.save_picture(camera, path, self._workspace.tell)

    def save_screenshot(self) -> None:
        self._ask_output("Save the phone's picture", _PNG, "phone.png", self._bench.deployer.save_screenshot)

    def _write(self, path: Path, write: Callable[[Progress], object]) -> None:
        self._workspace.jobs.start(
            f"Saving {path.name}", write, lambda _: self._workspace.tell(f"Saved {path}")
        )

    def _ask_file(self, title: str, kinds: str, use: Callable[[Path], object]) -> None:
        if path := widgets.ask_open_path(self._window, title, kinds):
            use(path)

    def _ask_folder(self, title: str, use: Callable[[Path], object], empty: bool = False) -> None:
        path = widgets.ask_folder(self._window, title)
        if path and empty and any(path.iterdir()):
            self._workspace.warn(
                f"{path} is not empty, and nothing in it may be replaced. Choose a new folder."
            )
        elif path:
            use(path)

    def _ask_output(self, title: str, kinds: str, name: str, use: Callable[[Path], object]) -> None:
        path = widgets.ask_save_path(self._window, title, kinds, name)
        project = self._workspace.project
        if path and project:
            self._workspace.jobs.start(
                "", lambda progress: check_output(path, project.inputs), lambda _: use(path), quiet=True
            )
