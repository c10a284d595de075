"""The two ways to store a splat's attributes on the GPU. Both start a splat with its float position."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from studio.scene.model import Floats, Scene

Bytes = NDArray[np.uint8]

_SH_CONSTANT = 0.28209479177387814
_LOG2_SCALE_LEAST, _LOG2_SCALE_RANGE = -40.0, 64.0


class Encoding(Protocol):
    geometry_bytes: int

    def sh_bytes(self, degree: int) -> int: ...

    def encode(self, splats: Scene, degree: int) -> tuple[Bytes, Bytes]:
        """A row of geometry and a row of SH for each splat."""

    def largest_scales(self, geometry: Bytes, run: int) -> Floats:
        """The largest scale in each `run` consecutive rows."""


class Quantised:
    """32 bytes of geometry, and a byte for each SH coefficient, scaled per splat.

    | bytes | content |
    |---|---|
    | 0-11 | position |
    | 12-13 | base blue, a half float |
    | 14-15 | the root of the opacity (10 bits), and the SH scale in quarter octaves (6 bits) |
    | 16-21 | three log scales |
    | 22-27 | the quaternion's stereographic projection |
    | 28-31 | base red and green |
    """

    geometry_bytes = 32

    def sh_bytes(self, degree: int) -> int:
        return (0, 9, 24, 48)[degree]  # 45 are padded for 16-byte loads

    def encode(self, splats: Scene, degree: int) -> tuple[Bytes, Bytes]:
        rest = _coefficients(splats, degree)
        sh = np.zeros((len(splats), self.sh_bytes(degree)), np.uint8)
        sh_code = np.zeros(len(splats), np.float32)
        if degree:
            # Floats order as their bits do, and NumPy reduces short rows of integers much faster.
            largest = (rest.view(np.int32) & 0x7FFFFFFF).max(axis=1).view(np.float32)
            sh_code = np.ceil((np.log2(np.clip(largest, 2.0**-10, 2.0**5.7)) + 10) * 4)
            rest *= (127 / np.exp2(sh_code / 4 - 10))[:, None]
            rest += 128.5
            sh[:, : rest.shape[1]] = np.clip(rest, 1, 255, out=rest)

        halves = np.empty((10, len(splats)), np.uint16)  # a row for each field keeps NumPy's loops long
        colour = np.clip(_base_colour(splats), -60000, 60000).astype(np.float16).view(np.uint16)
        halves[0], halves[8:] = colour[2], colour[:2]
        halves[1] = np.rint(np.sqrt(splats.opacities) * 1023) + sh_code * 1024
        halves[2:5] = (_log2_scales(splats) - _LOG2_SCALE_LEAST) * (65535 / _LOG2_SCALE_RANGE) + 0.5
        wxyz = _unit_quaternions(splats)
        halves[5:8].view(np.int16)[:] = np.rint(wxyz[1:] * (32767 / (wxyz[0] + np.copysign(1, wxyz[0]))))
        geometry = np.empty((len(splats), self.geometry_bytes), np.uint8)
        geometry.view(np.float32)[:, :3] = splats.positions
        geometry.view(np.uint16)[:, 6:] = halves.T
        return geometry, sh

    def largest_scales(self, geometry: Bytes, run: int) -> Floats:
        x, y, z = geometry.view(np.uint16)[:, 8:11].T
        codes = np.maximum(np.maximum(x, y), z).reshape(-1, run).max(axis=1)
        return np.exp2((codes + 1.0) * (_LOG2_SCALE_RANGE / 65535) + _LOG2_SCALE_LEAST, dtype=np.float32)


class Full:
    """Floats throughout: position and opacity, scales, the xyzw quaternion and the base colour, in fours."""

    geometry_bytes = 64

    def sh_bytes(self, degree: int) -> int:
        return 12 * ((degree + 1) ** 2 - 1)

    def encode(self, splats: Scene, degree: int) -> tuple[Bytes, Bytes]:
        geometry = np.zeros((len(splats), 16), np.float32)
        geometry[:, :3], geometry[:, 3] = splats.positions, splats.opacities
        geometry[:, 4:7] = np.exp2(_log2_scales(splats)).T
        geometry[:, 8:12] = np.roll(_unit_quaternions(splats), -1, axis=0).T
        geometry[:, 12:15] = _base_colour(splats).T
        return geometry.view(np.uint8), _coefficients(splats, degree).view(np.uint8)

    def largest_scales(self, geometry: Bytes, run: int) -> Floats:
        return np.asarray(geometry.view(np.float32)[:, 4:7].reshape(-1, 3 * run).max(axis=1))


def _coefficients(splats: Scene, degree: int) -> Floats:
    count = (degree + 1) ** 2 - 1
    return np.array(splats.sh_rest[:, :, :count], np.float32, order="C").reshape(len(splats), 3 * count)


def _columns(array: Floats) -> Floats:
    return np.ascontiguousarray(array.T, np.float32)


def _base_colour(splats: Scene) -> Floats:
    return _columns(splats.sh_dc) * np.float32(_SH_CONSTANT) + np.float32(0.5)


def _log2_scales(splats: Scene) -> Floats:
    log2 = _columns(splats.log_scales) * np.float32(1 / np.log(2))
    return np.clip(log2, _LOG2_SCALE_LEAST, _LOG2_SCALE_LEAST + _LOG2_SCALE_RANGE)


def _unit_quaternions(splats: Scene) -> Floats:
    wxyz = _columns(splats.wxyz)
    wxyz = wxyz / np.abs(wxyz).max(axis=0)  # so that the squares neither vanish nor overflow
    return np.asarray(wxyz / np.sqrt((wxyz * wxyz).sum(axis=0)))
