"""A project, as one immutable value: an edit makes a new one, and undo is keeping the old one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from device.errors import UserError
from device.progress import Progress, silent
from studio.cameras.matching import PhotoFolder
from studio.cameras.model import Camera
from studio.cameras.names import find_camera, find_cameras, listed
from studio.cameras.read import CameraFile
from studio.render.settings import Settings
from studio.scene.edits import SceneEdits
from studio.scene.model import Scene
from studio.scene.read import read_scene
lazy from studio.cameras.photos import Photo, load_photo


@lru_cache(maxsize=2)
def _moved_by(edits: SceneEdits) -> WeakKeyDictionary[Camera, Camera]:
    """Each step of a drag makes a new project, which should move only the camera that changed."""
    return WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Project:
    scene_path: Path
    file_cameras: tuple[Camera, ...] = ()
    """In the world of the scene's file. `cameras` has them in the edited world."""
    cameras_path: Path | None = None
    images_path: Path | None = None
    resolution: int | None = None
    """How the trainer resized the photos: its `-r`."""
    settings: Settings = field(default_factory=Settings)
    named_settings: Mapping[str, Settings] = field(default_factory=dict)
    edits: SceneEdits = field(default_factory=SceneEdits)
    extras: Mapping[str, Any] = field(default_factory=dict)
    """Any JSON that should be saved with the project."""
    path: Path | None = None
    """The project file, once there is one."""
    dataset: CameraFile | None = None
    """The cameras as they were read, in the world of the scene's file."""
    notes: tuple[str, ...] = ()

    def load_scene(self, progress: Progress = silent) -> Scene:
        return self.edits.apply(read_scene(self.scene_path, progress), progress)

    @cached_property
    def cameras(self) -> tuple[Camera, ...]:
        """In the world of `load_scene`."""
        if not self.edits.moves_splats:
            return self.file_cameras
        moved = _moved_by(self.edits)
        return tuple(
            moved.get(c) or moved.setdefault(c, self.edits.apply_to_camera(c)) for c in self.file_cameras
        )

    @cached_property
    def unposed_photos(self) -> tuple[Path, ...]:
        if self.dataset:
            return self.dataset.photos.unposed(self.file_cameras)
        has_photos = self.images_path and self.images_path.is_dir()
        return PhotoFolder(self.images_path).unposed(self.file_cameras) if has_photos else ()

    @property
    def inputs(self) -> tuple[Path, ...]:
        """Every file that the project reads, none of which an output may replace."""
        files = self.dataset.files if self.dataset else ()
        photos = (camera.photo for camera in self.file_cameras)
        paths = (self.scene_path, self.path, self.cameras_path, *files, *photos, *self.unposed_photos)
        return tuple(path for path in paths if path)

    def camera(self, name: str) -> Camera:
        """By its photo's name, with or without folder and extension."""
        return find_camera(self.cameras, name)

    def views(self, split: str = "test", names: Iterable[str] | None = None) -> tuple[Camera, ...]:
        """The named cameras, or else those of `test`, `train` or `all` by name. Some may lack photos."""
        if names is not None:
            return tuple(dict.fromkeys(find_cameras(self.cameras, names)))
        if not self.cameras:
            raise UserError(f"No cameras were found for {self.scene_path}. Name them with --cameras.")
        chosen = sorted((c for c in self.cameras if split in ("all", c.split)), key=lambda c: c.name)
        if chosen:
            return tuple(chosen)
        source, remedy = (
            self.cameras_path or self.scene_path,
            "Name the views with --views, or use --split all.",
        )
        if any(camera.split == "unknown" for camera in self.cameras):
            missing = [camera.name for camera in self.cameras if not camera.photo]
            cause = f" Trainers differ on frames that lack photos: {listed(missing)}." if missing else ""
            raise UserError(f"The split of {source} is ambiguous.{cause} {remedy}")
        cause = ": the model was trained on every photo (eval=False)" if split == "test" else ""
        all_trained = all(camera.split == "train" for camera in self.cameras)
        raise UserError(f"{source} has no {split} views{cause if all_trained else ''}. {remedy}")

    def why_no_photo(self, camera: Camera) -> str | None:
        """The message for a camera that has no photo because several fit its name."""
        return self.dataset.ambiguous.get(camera.name) if self.dataset and not camera.photo else None

    def photo(self, camera: Camera, max_side: int | None = None) -> Photo:
        if message := self.why_no_photo(camera):
            raise UserError(message)
        return load_photo(camera, self.settings.background, max_side, self.resolution)

    def original(self, name: str) -> Camera | None:
        """The camera as the dataset has it, under its present name. None for one that was added."""
        camera = self.camera(name)
        for known in self.dataset.cameras if self.dataset else ():
            if known.photo == camera.photo if camera.photo else known.name == camera.name:
                return self.edits.apply_to_camera(replace(known, name=camera.name, split=camera.split))
        return None

    def with_cameras(self, cameras: Sequence[Camera]) -> Project:
        """Replace them all, with cameras of the edited world."""
        if len({camera.name for camera in cameras}) < len(cameras):
            raise UserError("Two cameras would have the same name. Choose another.")
        untouched = dict(zip(self.cameras, self.file_cameras, strict=True))
        kept = [untouched.get(camera) or self.edits.undo_on_camera(camera) for camera in cameras]
        return replace(self, file_cameras=tuple(c if c.split else replace(c, split="extra") for c in kept))

    def with_camera(self, camera: Camera) -> Project:
        """Replace the camera of that name, or add it."""
        return self.with_cameras(list(({c.name: c for c in self.cameras} | {camera.name: camera}).values()))

    def renamed(self, old: str, new: str) -> Project:
        """The camera keeps its photo and its split."""
        if not new.strip() or not new.isprintable():
            raise UserError("A camera's name must be one line of text. Type another.")
        target = self.camera(old)
        return self.with_cameras([replace(c, name=new.strip()) if c is target else c for c in self.cameras])

    def without(self, name: str) -> Project:
        """The other cameras keep their splits."""
        target = self.camera(name)
        return self.with_cameras([camera for camera in self.cameras if camera is not target])
