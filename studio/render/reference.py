"""The NumPy renderer that the shaders are checked against: project, order by depth, blend.

It shares no packing, culling or early stop with them. As in the trainers' renderers, a pixel ends just
before the splat that would take its transmittance to 1/10,000.
"""

from dataclasses import dataclass, fields
from functools import reduce

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from device.errors import UserError
from device.progress import Progress, silent
from studio.cameras.model import Camera, Doubles
from studio.render.settings import Settings
from studio.scene.chunks import slices
from studio.scene.model import Floats, Scene
from studio.scene.sh import COEFFICIENTS, basis

_BLUR = 0.3  # added to each axis's variance, in squared pixels of the output
_JACOBIAN_MARGIN = 0.15
_MOST_ALPHA = 0.99
_OPAQUE = 1e-4
_TILE = 16
_BATCH = 128
_DEFAULTS = Settings()

Indices = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Projected:
    """The splats that may touch the image, in pixels."""

    indices: Indices  # (n,), into the scene
    depths: Doubles  # (n,), camera z
    centres: Doubles  # (n, 2)
    conics: Doubles  # (n, 3), the xx, xy and yy of the inverse covariance
    extents: Doubles  # (n, 2), half the box outside which alpha is below the cut-off
    opacities: Doubles  # (n,)
    colours: Floats  # (n, 3)

    def take(self, which: Indices) -> Projected:
        return Projected(*(getattr(self, field.name)[which] for field in fields(self)))


def render_reference(
    scene: Scene, camera: Camera, settings: Settings = _DEFAULTS, progress: Progress = silent
) -> NDArray[np.uint8]:
    """(height, width, 3). The settings that only choose how a GPU works make no difference."""
    if settings.shading != "colour":
        raise UserError(
            f"The reference renderer cannot show '{settings.shading}'. Set the shading to colour."
        )
    size = camera.width, camera.height
    drawn = camera.scaled_to(*(max(round(side * settings.scale), 1) for side in size))
    blur = _BLUR * drawn.width * drawn.height / (camera.width * camera.height)
    splats = front_to_back(project(scene, drawn, settings, blur=blur))
    colours, transmittance = blend(splats, drawn.width, drawn.height, settings.alpha_cutoff, progress)
    if settings.background == "white":
        colours += transmittance[..., None]
    pixels = np.rint(255 * colours.clip(0, 1)).astype(np.uint8)
    return np.array(PIL.Image.fromarray(pixels).resize(size, PIL.Image.Resampling.BICUBIC))


def splats_at_pixel(
    scene: Scene, camera: Camera, x: int, y: int, settings: Settings = _DEFAULTS
) -> tuple[Indices, Floats]:
    """The splats that make one pixel, front to back, and the share of its colour that each gives."""
    splats = front_to_back(project(scene, camera, settings, (x, y, x + 1, y + 1)))
    everyone = np.arange(len(splats.indices))
    centre = _monomials(np.zeros(1), np.zeros(1))
    alphas = _alphas(splats, everyone, (x + 0.5, y + 0.5), centre, settings.alpha_cutoff)
    weights = _weights(alphas, np.ones(1, np.float32))[0][:, 0]
    return splats.indices[weights > 0], weights[weights > 0]


def project(
    scene: Scene,
    camera: Camera,
    settings: Settings = _DEFAULTS,
    box: tuple[int, int, int, int] | None = None,
    blur: float = _BLUR,
) -> Projected:
    """In the scene's order. `box` is the part of the image that matters: left, top, right, bottom."""
    box = box or (0, 0, camera.width, camera.height)
    with np.errstate(all="ignore"):  # what overflows is not finite, and is dropped
        parts = [
            _project(scene, rows, camera, settings, box, blur) for rows in slices(len(scene)) or [slice(0, 0)]
        ]
    return Projected(*(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(Projected)))


def front_to_back(splats: Projected) -> Projected:
    return splats.take(np.argsort(splats.depths, kind="stable"))


def blend(
    splats: Projected, width: int, height: int, cutoff: float, progress: Progress = silent
) -> tuple[Floats, Floats]:
    """The colour over black, unclamped, and the transmittance of splats that are in order."""
    rows, columns = -(-height // _TILE), -(-width // _TILE)
    image = np.zeros((rows * _TILE, columns * _TILE, 4), np.float32)
    y, x = np.mgrid[:_TILE, :_TILE].reshape(2, -1) + 0.5 - _TILE / 2
    monomials = _monomials(x, y)
    tops, bottoms = (splats.centres[:, 1] + sign * splats.extents[:, 1] for sign in (-1, 1))
    for top in range(0, height, _TILE):
        strip = splats.take(np.flatnonzero((bottoms >= top + 0.5) & (tops <= top + _TILE - 0.5)))
        lefts, rights = _spans(strip, top + 0.5, top + _TILE - 0.5)
        for left in range(0, width, _TILE):
            inside = np.flatnonzero((rights >= left + 0.5) & (lefts <= left + _TILE - 0.5))
            tile = _blend_tile(strip, inside, (left + _TILE / 2, top + _TILE / 2), monomials, cutoff)
            image[top : top + _TILE, left : left + _TILE] = tile.reshape(_TILE, _TILE, 4)
        progress("Drawing the reference", min((top + _TILE) / height, 1))
    return image[:height, :width, :3], image[:height, :width, 3]


def _project(
    scene: Scene, rows: slice, camera: Camera, settings: Settings, box: tuple[int, ...], blur: float
) -> Projected:
    camera_from_world = camera.world_from_camera.inverse()
    points = camera_from_world.apply(scene.positions[rows].astype(np.float64))
    focal, principal = np.array([camera.fx, camera.fy]), np.array([camera.cx, camera.cy])
    size = np.array([camera.width, camera.height])
    centres = focal * points[:, :2] / points[:, 2:] + principal

    # A loose bound spares the rest most of the scene: no splat reaches further than its longest axis.
    steepest = np.max((np.abs(principal - size / 2) + (0.5 + _JACOBIAN_MARGIN) * size) / focal)
    longest = np.exp(reduce(np.maximum, scene.log_scales[rows].T), dtype=np.float64)
    sigmas = longest * (focal.max() * np.hypot(1, steepest)) / points[:, 2] + np.sqrt(blur)
    reach = sigmas[:, None] * np.sqrt(-2 * np.log(settings.alpha_cutoff))
    near = np.flatnonzero((points[:, 2] > camera.near) & _touching(centres, reach, box))
    indices, depths, centres = rows.start + near, points[near, 2:], centres[near]
    slopes = (centres.clip(-_JACOBIAN_MARGIN * size, (1 + _JACOBIAN_MARGIN) * size) - principal) / focal

    # The rows of J W R S, whose dot products are the 2D covariance.
    wxyz, scales = scene.wxyz[indices].astype(np.float64), np.exp(scene.log_scales[indices], dtype=np.float64)
    wxyz /= np.linalg.norm(wxyz, axis=1, keepdims=True)
    turn = camera_from_world.rotation
    across, down = (
        _unturned(wxyz, focal[i] / depths * (turn[i] - slopes[:, i, None] * turn[2])) * scales for i in (0, 1)
    )
    xx, xy, yy = (np.einsum("ij,ij->i", a, b) for a, b in ((across, across), (across, down), (down, down)))
    sharp = np.square(np.cross(across, down)).sum(axis=1)  # the determinant, with no cancellation
    blurred = sharp + blur * (xx + yy + blur)
    xx, yy = xx + blur, yy + blur

    opacities = 1 / (1 + np.exp(-scene.opacity_logits[indices], dtype=np.float64))
    if scene.antialiased if settings.antialiased is None else settings.antialiased:
        opacities *= np.sqrt(sharp / blurred)
    extents = np.sqrt(2 * np.log(opacities / settings.alpha_cutoff)[:, None] * np.stack([xx, yy], axis=1))
    kept = np.flatnonzero(_touching(centres, extents, box) & np.isfinite(blurred))
    conics = np.stack([yy, -xy, xx], axis=1)[kept] / blurred[kept, None]
    colours = _colours(scene, indices[kept], camera, settings.sh_degree)
    return Projected(
        indices[kept], depths[kept, 0], centres[kept], conics, extents[kept], opacities[kept], colours
    )


def _touching(centres: Doubles, extents: Doubles, box: tuple[int, ...]) -> NDArray[np.bool_]:
    overlaps = (centres + extents >= box[:2]) & (centres - extents <= box[2:])
    return overlaps[:, 0] & overlaps[:, 1]


def _unturned(wxyz: Doubles, vectors: Doubles) -> Doubles:
    """World vectors in each splat's own axes."""
    twice = 2 * np.cross(vectors, wxyz[:, 1:])
    return vectors + wxyz[:, :1] * twice + np.cross(twice, wxyz[:, 1:])


def _colours(scene: Scene, indices: Indices, camera: Camera, sh_degree: int) -> Floats:
    directions = scene.positions[indices] - camera.world_from_camera.translation
    harmonics = basis(directions / np.linalg.norm(directions, axis=1, keepdims=True))
    count = COEFFICIENTS[min(sh_degree, scene.sh_degree)]
    rest = np.einsum("nck,nk->nc", scene.sh_rest[indices, :, :count], harmonics[:, 1 : 1 + count])
    return np.maximum(0.5 + harmonics[:, :1] * scene.sh_dc[indices] + rest, 0).astype(np.float32)


def _spans(splats: Projected, top: float, bottom: float) -> tuple[Doubles, Doubles]:
    """Each ellipse's reach left and right between two rows: its axis there, and its widest chord."""
    xx, xy, yy = splats.conics.T
    x, y = splats.centres.T
    upper, lower = x - xy / xx * (top - y), x - xy / xx * (bottom - y)
    chord = splats.extents[:, 0] * np.sqrt(np.maximum(1 - xy * xy / (xx * yy), 0)) + 1e-3
    return np.minimum(upper, lower) - chord, np.maximum(upper, lower) + chord


def _blend_tile(
    splats: Projected, which: Indices, origin: tuple[float, float], monomials: Floats, cutoff: float
) -> Floats:
    """Colour and transmittance for each column of `monomials`."""
    pixels = np.zeros((monomials.shape[1], 4), np.float32)
    pixels[:, 3] = 1
    lit = np.arange(len(pixels))
    for start in range(0, len(which), _BATCH):
        batch = which[start : start + _BATCH]
        alphas = _alphas(splats, batch, origin, monomials[:, lit], cutoff)
        weights, still_open = _weights(alphas, pixels[lit, 3])
        pixels[lit, :3] += weights.T @ splats.colours[batch]
        pixels[lit, 3] -= weights.sum(axis=0)
        lit = lit[still_open]
        if not len(lit):
            break
    return pixels


def _weights(alphas: Floats, transmittance: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """Each splat's share of each pixel, and which pixels have not ended."""
    reaching = np.cumprod(np.vstack([transmittance, 1 - alphas]), axis=0)
    is_open = reaching > _OPAQUE
    return alphas * reaching[:-1] * is_open[1:], is_open[-1]


def _monomials(x: Doubles, y: Doubles) -> Floats:
    return np.array([x * x, x * y, y * y, x, y, np.ones_like(x)], np.float32)


def _alphas(
    splats: Projected, which: Indices, origin: tuple[float, float], monomials: Floats, cutoff: float
) -> Floats:
    """(splats, pixels). Log alpha is quadratic in a pixel's offset from `origin`: one matrix product."""
    xx, xy, yy = splats.conics[which].T
    x, y = (splats.centres[which] - origin).T
    along_x, along_y = xx * x + xy * y, xy * x + yy * y
    at_origin = np.log(splats.opacities[which]) - 0.5 * (along_x * x + along_y * y)
    terms = np.array([-0.5 * xx, -xy, -0.5 * yy, along_x, along_y, at_origin], np.float32)
    # The lower bound keeps exp away from denormals, which are slow.
    alphas = np.exp((terms.T @ monomials).clip(-50, np.float32(np.log(_MOST_ALPHA))))
    return np.multiply(alphas, alphas >= cutoff, out=alphas)
