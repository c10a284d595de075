"""A scene's splats, in the units that a .ply stores."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from math import isqrt
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from device.progress import Progress, silent
from studio.scene.chunks import map_chunks
from studio.scene.source import SceneFile, Source

Floats = NDArray[np.float32]
Vector = tuple[float, float, float]

ARRAYS = ("positions", "log_scales", "wxyz", "opacity_logits", "sh_dc", "sh_rest")


@dataclass(frozen=True, eq=False)
class Scene:
    """The arrays are read-only, and may be strided views of a mapped file: work on them in slices.

    Ask the scene for an array each time. It raises `UserError` once that file has been rewritten.
    """

    positions: Floats  # (n, 3), finite
    log_scales: Floats  # (n, 3); -inf is flat
    wxyz: Floats  # (n, 4), not normalised, never zero
    opacity_logits: Floats  # (n,); +inf is opaque
    sh_dc: Floats  # (n, 3)
    sh_rest: Floats  # (n, 3, 0 | 3 | 8 | 15); the bands that a splat lacks are zero
    antialiased: bool = False
    up: Vector | None = None  # where the file says, or the user
    up_chosen: bool = False  # the user's word outranks the cameras; a file's does not
    dropped: int = 0  # splats of the file that could not be drawn
    notes: tuple[str, ...] = ()  # what the user should know about how the file was read
    mapping: SceneFile | None = field(default=None, repr=False)  # the file that the arrays are views of
    # The file that holds exactly these splats. `replace` does not copy it, so no change to them can keep it.
    source: Source | None = field(default=None, init=False)

    if not TYPE_CHECKING:  # or a type checker would accept any attribute

        def __getattribute__(self, name: str) -> Any:
            if name in ARRAYS and self.mapping is not None:
                self.mapping.check()
            return object.__getattribute__(self, name)

    @staticmethod
    def blank(count: int, coefficients: int, **about: Any) -> Scene:
        """A scene of zeros for its maker to fill in. A page of it takes memory only once it is written."""
        shapes = ((3,), (3,), (4,), (), (3,), (3, coefficients))
        arrays: dict[str, Any] = {
            name: np.zeros((count, *shape), np.float32) for name, shape in zip(ARRAYS, shapes, strict=True)
        }
        return Scene(**arrays, **about)

    @staticmethod
    def bytes_for(count: int, coefficients: int) -> int:
        return count * 4 * (14 + 3 * coefficients)

    def __len__(self) -> int:
        return len(object.__getattribute__(self, "positions"))

    @property
    def arrays(self) -> tuple[Floats, ...]:
        return tuple(getattr(self, name) for name in ARRAYS)

    @property
    def nbytes(self) -> int:
        return Scene.bytes_for(len(self), self.sh_rest.shape[2])

    @property
    def sh_degree(self) -> int:
        return isqrt(object.__getattribute__(self, "sh_rest").shape[2] + 1) - 1

    @property
    def opacities(self) -> Floats:
        return 0.5 + 0.5 * np.tanh(0.5 * self.opacity_logits)

    def degrees(self, most: int = 3) -> NDArray[np.uint8]:
        """Each splat's highest SH band, up to `most`, that is not all zero."""
        top = min(most, self.sh_degree)
        degrees = np.full(len(self), top, np.uint8)

        def find(part: slice) -> None:
            rest = self.sh_rest[part]
            # One coefficient settles nearly every splat of a trained scene.
            unsure = np.flatnonzero(~rest[:, 0, top * top - 1 : top * top].any(axis=1))
            for band in range(top, 0, -1):
                unsure = unsure[~rest[unsure, :, band * band - 1 : band * (band + 2)].any(axis=(1, 2))]
                degrees[part][unsure] = band - 1

        map_chunks(find, len(self))
        return degrees

    def take(
        self, which: slice | NDArray[np.integer] | NDArray[np.bool_], progress: Progress = silent
    ) -> Scene:
        """The chosen splats, in the order given: views for a slice, and otherwise a copy."""
        if isinstance(which, slice):
            return self._with(lambda array: array[which])
        chosen = np.asarray(which)
        rows = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        if chosen.dtype == bool and len(chosen) != len(self):
            raise IndexError(f"a mask of {len(chosen)} for {len(self)} splats")
        taken = self._with(lambda array: np.empty((len(rows), *array.shape[1:]), array.dtype), mapping=None)

        def copy(part: slice) -> None:
            for target, array in zip(taken.arrays, self.arrays, strict=True):
                target[part] = array[rows[part]]

        map_chunks(copy, len(rows), progress, "Copying splats")
        return taken

    def with_up(self, up: Vector) -> Scene:
        """With the user's up direction. The splats are still the file's."""
        scene = replace(self, up=up, up_chosen=True)
        object.__setattr__(scene, "source", self.source)
        return scene

    def _with(self, change: Callable[[Floats], Any], **about: Any) -> Scene:
        return replace(self, **{name: change(getattr(self, name)) for name in ARRAYS}, **about)
