"""What a user has done to a scene, as a small value: the file itself is never changed."""

import warnings
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from scipy.spatial.transform import Rotation

from device.errors import UserError
from device.progress import Progress, silent
from studio.cameras.model import Camera, Doubles, Similarity
from studio.scene.chunks import map_chunks
from studio.scene.model import Scene, Vector
from studio.scene.transform import transformed

ZERO: Vector = (0.0, 0.0, 0.0)
SMALLEST_SCALE, LARGEST_SCALE = 1e-6, 1e6
_FARTHEST = 1e18  # still a finite 32-bit float at the largest scale


@dataclass(frozen=True)
class Crop:
    """A box fixed to the splats, so that no later edit changes what it keeps."""

    low: Vector  # the bounds of the file's positions once they are turned by `turn`
    high: Vector
    turn: Vector = ZERO

    def __post_init__(self) -> None:
        _tidy(self, "low", "high", "turn")
        if any(low > high for low, high in zip(self.low, self.high, strict=True)):
            raise ValueError("a crop's low corner must not be above its high one")

    def holds(self, scene: Scene, progress: Progress = silent) -> NDArray[np.bool_]:
        box_from_file = _rotation(self.turn)
        low, high = np.array([self.low, self.high])[:, :, None]

        def inside(part: slice) -> NDArray[np.bool_]:
            points = box_from_file @ scene.positions[part].T
            return ((points >= low) & (points <= high)).all(axis=0)

        return np.concatenate(map_chunks(inside, len(scene), progress, "Cropping"))


@dataclass(frozen=True)
class SceneEdits:
    """A point p of the file goes to `scale * turn(p - origin) + move`."""

    up: Vector | None = None  # in the edited world; it steers the viewer, and moves no splat
    origin: Vector = ZERO  # in the file's world
    turn: Vector = ZERO  # degrees about the world's x, then y, then z
    scale: float = 1.0
    move: Vector = ZERO
    crop: Crop | None = None

    def __post_init__(self) -> None:
        _tidy(self, "origin", "turn", "move", *["up"] * (self.up is not None))
        object.__setattr__(self, "scale", float(self.scale))
        if not SMALLEST_SCALE <= self.scale <= LARGEST_SCALE:
            raise ValueError(f"scale must be between {SMALLEST_SCALE:g} and {LARGEST_SCALE:g}")
        if self.up is not None and np.linalg.norm(self.up) < 1e-6:
            raise ValueError("up must have a direction")

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @staticmethod
    def from_json(value: Any) -> SceneEdits:
        try:
            crop = value.get("crop")
            return SceneEdits(**{**value, "crop": None if crop is None else Crop(**crop)})
        except (TypeError, AttributeError, OverflowError) as error:
            raise ValueError(f"the scene's edits are malformed: {error}") from None

    @cached_property
    def world_from_file(self) -> Similarity:
        rotation = _rotation(self.turn)
        return Similarity(self.scale, rotation, self.move - self.scale * rotation @ self.origin)

    @property
    def moves_splats(self) -> bool:
        return (self.origin, self.turn, self.scale, self.move) != (ZERO, ZERO, 1, ZERO)

    def apply(self, scene: Scene, progress: Progress = silent) -> Scene:
        if self.crop is not None:
            kept = self.crop.holds(scene, progress)
            if not kept.any():
                raise UserError("The crop box holds none of the scene's splats. Widen it, or remove it.")
            scene = scene if kept.all() else scene.take(kept, progress)
        if self.moves_splats:
            scene = transformed(scene, self.world_from_file, progress)
        return scene if self.up is None else scene.with_up(self.up)

    def apply_to_camera(self, camera: Camera) -> Camera:
        return _moved(camera, self.world_from_file) if self.moves_splats else camera

    def undo_on_camera(self, camera: Camera) -> Camera:
        return _moved(camera, self.world_from_file.inverse()) if self.moves_splats else camera

    def with_origin(self, point: ArrayLike) -> SceneEdits:
        """The edits that bring this point of the edited world to 0, 0, 0."""
        return replace(
            self, origin=vector(self.world_from_file.inverse().apply(np.asarray(point))), move=ZERO
        )

    def turned_by(self, rotation: Doubles, about: ArrayLike = ZERO) -> SceneEdits:
        """The edits followed by a turn about a point of the edited world."""
        # At a quarter turn about y, SciPy warns that other angles would give the same rotation.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            turn = Rotation.from_matrix(rotation @ _rotation(self.turn)).as_euler("xyz", degrees=True)
        pivot = np.asarray(about)
        move = rotation @ (self.move - pivot) + pivot
        return replace(self, turn=vector(turn.round(9)), move=vector(move))

    def cropped_to(self, low: ArrayLike, high: ArrayLike) -> SceneEdits:
        """Keeps a box of the edited world. An existing box keeps its axes, as in `crop_bounds`."""
        turn = self.turn if self.crop is None else self.crop.turn
        from_box = replace(self, turn=turn).world_from_file
        corners = (np.sort([low, high], axis=0) - from_box.translation) / self.scale
        return replace(self, crop=Crop(vector(corners[0]), vector(corners[1]), turn))

    def crop_bounds(self) -> Doubles:
        """The box's low and high corner: in the edited world, less any turn made since it was set."""
        assert self.crop is not None
        from_box = replace(self, turn=self.crop.turn).world_from_file
        return self.scale * np.array([self.crop.low, self.crop.high]) + from_box.translation

    def crop_edges(self) -> Doubles:
        """The box's (12, 2, 3) edges in the edited world."""
        assert self.crop is not None
        is_high = np.arange(8)[:, None] & (1, 2, 4) > 0
        corners = np.where(is_high, self.crop.high, self.crop.low) @ _rotation(self.crop.turn)
        edges = [(i, i | bit) for bit in (1, 2, 4) for i in range(8) if not i & bit]
        return self.world_from_file.apply(corners)[np.array(edges)]


def vector(values: Any) -> Vector:
    x, y, z = (float(value) + 0.0 for value in values)
    return x, y, z


def _tidy(edit: object, *names: str) -> None:
    """Makes the fields tuples of floats, so that equal edits compare and hash as equal."""
    for name in names:
        values = getattr(edit, name)
        if isinstance(values, str) or len(values) != 3 or not all(abs(v) <= _FARTHEST for v in values):
            raise ValueError(f"{name} must be three finite numbers")
        object.__setattr__(edit, name, vector(values))


def _rotation(degrees: Vector) -> Doubles:
    if degrees == ZERO:
        return np.eye(3)

    return Rotation.from_euler("xyz", degrees, degrees=True).as_matrix().round(15)


def _moved(camera: Camera, new_from_old: Similarity) -> Camera:
    """The near plane scales too, or a shrunken scene would vanish behind it."""
    pose = new_from_old.move_pose(camera.world_from_camera)
    return replace(camera, world_from_camera=pose, near=camera.near * new_from_old.scale)
