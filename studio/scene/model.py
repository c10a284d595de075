"""A scene's splats, in the units that a .ply stores."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import isqrt

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Scene:
    """The arrays are read-only, and may be strided views of a mapped file: work on them in slices."""

    positions: Floats  # (n, 3), finite
    log_scales: Floats  # (n, 3); -inf is flat
    wxyz: Floats  # (n, 4), not normalised, never zero
    opacity_logits: Floats  # (n,); +inf is opaque
    sh_dc: Floats  # (n, 3)
    sh_rest: Floats  # (n, 3, 0 | 3 | 8 | 15); the bands that a splat lacks are zero
    antialiased: bool = False
    up: tuple[float, float, float] | None = None  # where the file says
    dropped: int = 0  # splats of the file that could not be drawn
    notes: tuple[str, ...] = ()  # what the user should know about how the file was read

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def sh_degree(self) -> int:
        return isqrt(self.sh_rest.shape[2] + 1) - 1

    @property
    def opacities(self) -> Floats:
        return 0.5 + 0.5 * np.tanh(0.5 * self.opacity_logits)

    def take(self, which: slice | NDArray[np.integer] | NDArray[np.bool_]) -> Scene:
        """The chosen splats, in the order given."""
        return replace(
            self,
            positions=self.positions[which],
            log_scales=self.log_scales[which],
            wxyz=self.wxyz[which],
            opacity_logits=self.opacity_logits[which],
            sh_dc=self.sh_dc[which],
            sh_rest=self.sh_rest[which],
        )
