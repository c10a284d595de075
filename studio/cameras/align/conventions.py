"""The ways in which all of a file's poses go wrong, and which of them explains a few known poses."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations, product

import numpy as np
lazy from scipy.spatial.transform import Rotation

from studio.cameras.model import Doubles, Pose, Similarity

_SAME, _OPENGL = np.eye(3), np.diag([1.0, -1.0, -1.0])
_TURNED = Pose(_OPENGL, np.zeros(3))
_ALL_AXES = [
    np.eye(3)[:, order] * signs
    for order in permutations(range(3))
    for signs in product((1.0, -1.0), repeat=3)
]
_NOISE = 0.01
_UNEXPLAINED = 0.4  # radians, plus distance over the distance to the scene


def _reordered(rotation: Doubles, shift: int) -> Doubles:
    if np.linalg.det(rotation) < 0:
        return rotation
    return Rotation.from_quat(np.roll(Rotation.from_matrix(rotation).as_quat(), shift)).as_matrix()


@dataclass(frozen=True)
class Mistake:
    words: str
    undo: Callable[[Pose], Pose]
    rarity: float = 1.5
    """How much better than no mistake it must explain the poses."""


def _quaternion_mistakes(shift: int, orders: str) -> Iterator[Mistake]:
    """The quaternion was that of the pose, of its inverse, or of the inverse rotation alone."""
    words = f"the quaternion order was wrong ({orders} was expected)"

    def undo(pose: Pose) -> Pose:
        return Pose(_reordered(pose.rotation, shift), pose.translation)

    yield Mistake(words, undo)
    yield Mistake(words, lambda p: undo(p.inverse()).inverse())
    yield Mistake(words, lambda p: Pose(_reordered(p.rotation.T, shift).T, p.translation), 2)


_INVERTED = "the matrices were inverted (world-to-camera and camera-to-world were swapped)"
_NONE = Mistake("", lambda pose: pose, 1)
_MISTAKES = (
    _NONE,
    Mistake(_INVERTED, Pose.inverse),
    # Reading a transforms.json turned the axes of a matrix that was already inverted.
    Mistake(_INVERTED, lambda p: (p @ _TURNED).inverse() @ _TURNED, 1.6),
    Mistake("the rotations were transposed (inverted)", lambda p: Pose(p.rotation.T, p.translation)),
    Mistake(
        "the positions were those of the inverted (world-to-camera) matrices",
        lambda p: Pose(p.rotation, -p.rotation @ p.translation),
    ),
    Mistake(
        "the translations were camera positions, not inverted",
        lambda p: Pose(p.rotation, p.inverse().translation),
    ),
    *_quaternion_mistakes(-1, "w x y z was given where x y z w"),
    *_quaternion_mistakes(1, "x y z w was given where w x y z"),
)


@dataclass(frozen=True, eq=False)
class Correction:
    mistake: Mistake = _NONE
    axes: Doubles | None = None
    """The file's camera axes from ours, where they differ."""
    world: Similarity | None = None

    @property
    def changes_nothing(self) -> bool:
        return self.mistake is _NONE and self.axes is None and self.world is None

    def apply(self, pose: Pose) -> Pose:
        pose = self.mistake.undo(pose)
        if self.axes is not None:
            pose = Pose(pose.rotation @ self.axes, pose.translation)
        return self.world.move_pose(pose) if self.world else pose

    def words(self) -> str:
        causes = [self.mistake.words, _axes_words(self.axes), _world_words(self.world)]
        sentence = ", and ".join(filter(None, causes))
        return sentence[:1].upper() + sentence[1:] + "."


def _axes_words(axes: Doubles | None) -> str:
    if axes is None:
        return ""
    ways = (("right", "left"), ("down", "up"), ("forward", "back"))
    found = ", ".join(
        f"{name} {ways[np.abs(row).argmax()][int(row.sum() < 0)]}"
        for name, row in zip("xyz", axes, strict=True)
    )
    if np.array_equal(axes, _OPENGL):
        return "the cameras' y and z axes were flipped (OpenGL and OpenCV conventions were mixed up)"
    return f"the cameras' axes were flipped or swapped: they read as {found}, not x right, y down, z forward"


def _world_words(world: Similarity | None) -> str:
    if world is None:
        return ""
    mirrored = np.linalg.det(world.rotation) < 0
    turn = "mirrored" if mirrored else f"turned by {np.degrees(angle_of(world.rotation)):.1f}°"
    return (
        "the poses were in another world than the scene: one similarity transform mapped them to it "
        f"({turn}, scaled by {world.scale:.4g} and moved by {np.linalg.norm(world.translation):.3g})"
    )


def angle_of(rotations: Doubles) -> Doubles:
    """In radians. A mirror counts as a quarter turn or more."""
    return np.arccos(((np.trace(rotations, axis1=-2, axis2=-1) - 1) / 2).clip(-1, 1))


def common_guesses() -> list[Correction]:
    """Worth a look before anything is known."""
    inverted = _MISTAKES[1]
    return [Correction(axes=_OPENGL), *map(Correction, _MISTAKES[1:4]), Correction(inverted, _OPENGL)]


class Evidence:
    """Some of the file's poses, what they truly are, and how far each is from what it sees."""

    def __init__(self, given: Sequence[Pose], true: Sequence[Pose], distances: Sequence[float]) -> None:
        self._given, self._distances = given, np.array(distances)
        self._rotations, self._places = _stacked(true)

    def explain(self) -> Correction | None:
        """The simplest correction that comes near the truth, or None if none does."""
        best, lowest = None, np.inf
        for mistake in _MISTAKES:
            rotations, places = _stacked([mistake.undo(pose) for pose in self._given])
            for axes in self._plausible_axes(rotations):
                same = np.array_equal(axes, _SAME)
                rarity = mistake.rarity * (1 if same else 1.5 if np.array_equal(axes, _OPENGL) else 2)
                turned = rotations @ axes
                worlds = [None, self._similarity(turned, places)] if len(places) > 1 else [None]
                for world in worlds:
                    error = float(np.median(self._errors(turned, places, world)))
                    freedom = 1 if world is None else 2.5 if len(places) > 3 else 5
                    if error < _UNEXPLAINED and (cost := (error + _NOISE) * rarity * freedom) < lowest:
                        best, lowest = Correction(mistake, None if same else axes, world), cost
        return best

    def _plausible_axes(self, rotations: Doubles) -> Doubles:
        """Those for which one turn of the world would bring most cameras near their true rotations."""
        axes = np.array(_ALL_AXES)
        turns = self._rotations @ (rotations @ axes[:, None]).swapaxes(-1, -2)  # by axes and camera
        apart = angle_of(turns[:, :, None] @ turns[:, None].swapaxes(-1, -2))
        return axes[np.median(apart, axis=2).min(axis=1) < 2 * _UNEXPLAINED]

    def refit(self, correction: Correction) -> Correction:
        """The same correction, with its similarity fitted to this evidence."""
        within = Correction(correction.mistake, correction.axes)
        world = self._similarity(*_stacked([within.apply(pose) for pose in self._given]))
        return Correction(correction.mistake, correction.axes, world or correction.world)

    def _errors(self, rotations: Doubles, places: Doubles, world: Similarity | None) -> Doubles:
        if world:
            rotations, places = world.rotation @ rotations, world.apply(places)
        turns = angle_of(rotations @ self._rotations.transpose(0, 2, 1))
        return turns + np.linalg.norm(places - self._places, axis=1) / self._distances

    def _similarity(self, rotations: Doubles, places: Doubles) -> Similarity | None:
        """Fitted to all, then again without those that it leaves far off, which may be wrongly located."""
        world = self._fit(rotations, places, np.ones(len(places), bool))
        if world and len(places) > 3:
            errors = self._errors(rotations, places, world)
            return self._fit(rotations, places, errors <= 2 * np.median(errors))
        return world

    def _fit(self, rotations: Doubles, places: Doubles, which: np.ndarray) -> Similarity | None:
        """The rotation comes from the cameras' own, so two cameras, or any on a line, are enough."""
        left, _, right = np.linalg.svd((self._rotations @ rotations.transpose(0, 2, 1))[which].sum(axis=0))
        rotation = left @ right
        old, new = places[which] @ rotation.T, self._places[which]
        old_offsets, new_offsets = old - old.mean(axis=0), new - new.mean(axis=0)
        agreement = float(np.sum(old_offsets * new_offsets))
        if agreement <= 0:
            return None
        scale = agreement / float(np.sum(old_offsets**2))
        return Similarity(scale, rotation, new.mean(axis=0) - scale * old.mean(axis=0))


def _stacked(poses: Sequence[Pose]) -> tuple[Doubles, Doubles]:
    return np.array([pose.rotation for pose in poses]), np.array([pose.translation for pose in poses])
