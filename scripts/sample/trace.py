"""The ground truth: the triangles, ray traced with Embree. Nothing here knows of splats.

Diffuse light does not depend on the view, so it is traced once for each vertex, with soft shadows and
three bounces. A photo then needs only primary rays.
"""

import cv2
import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene
from numpy.typing import NDArray
from scipy import ndimage

from scripts.sample.shapes import Array, Part, unit
from scripts.sample.textures import GAMMA
from studio.cameras.model import Camera

Indices = NDArray[np.integer]

_LAMPS = unit(np.array([[-0.72, -0.36, 0.66], [0.75, 0.55, 0.5]], np.float32))
_LAMP_COLOURS = np.array([[1.6, 1.42, 1.16], [0.22, 0.28, 0.38]], np.float32)
_LAMP_RADIUS = 0.13
_SKY = np.array([0.27, 0.29, 0.34], np.float32)
_SHININESS = 70
_SHADOW_RAYS, _SKY_RAYS = 24, 64


class Tracer:
    def __init__(self, parts: list[Part], rng: np.random.Generator) -> None:
        self.parts = parts
        sizes = [part.grid[..., 0].size for part in parts]
        self._starts = np.r_[0, np.cumsum(sizes)]
        self._part_of = np.repeat(np.arange(len(parts)), sizes)
        self.points = np.concatenate([part.grid.reshape(-1, 3) for part in parts], dtype=np.float32)
        self.normals = np.concatenate([part.normals.reshape(-1, 3) for part in parts], dtype=np.float32)
        self.triangles = np.concatenate(
            [_triangles(p) + s for p, s in zip(parts, self._starts, strict=False)]
        )
        self._embree = EmbreeScene()
        TriangleMesh(self._embree, self.points, self.triangles.astype(np.int32))

        self._atlas, texels = _atlas(parts)
        lamps, light = self._light(texels, rng)
        gloss = np.array([part.gloss for part in parts])[self._part_of, None]
        self._vertices = np.hstack([self.normals, light, lamps * gloss, texels], dtype=np.float32)

    def part_of(self, triangle: Indices) -> Indices:
        return self._part_of[self.triangles[triangle, 0]]

    def hit(self, origins: Array, directions: Array) -> tuple[Indices, Array]:
        """Each ray's triangle, or -1, and the weights of that triangle's corners."""
        origins = np.ascontiguousarray(np.broadcast_to(origins, directions.shape), np.float32)
        found = self._embree.run(origins, np.ascontiguousarray(directions, np.float32), output=True)
        return found["primID"], np.stack([1 - found["u"] - found["v"], found["u"], found["v"]], axis=1)

    def shade(self, triangle: Indices, weights: Array, towards_eye: Array) -> Array:
        """Display colours, 0 to 1."""
        values = np.einsum("nc,ncv->nv", weights, self._vertices[self.triangles[triangle]])
        normal, light, gloss, texel = np.split(values, [3, 6, 8], axis=1)
        normal = unit(normal)
        radiance = self._albedo(texel) * light
        for lamp, colour, strength in zip(_LAMPS, _LAMP_COLOURS, gloss.T, strict=True):
            aligned = np.einsum("ni,ni->n", normal, unit(towards_eye + lamp)).clip(0.5, 1)
            radiance += (0.4 * strength * aligned**_SHININESS)[:, None] * colour
        return (radiance / np.cbrt(1 + radiance * radiance * radiance)) ** (1 / GAMMA)

    def photo(self, camera: Camera, samples: int = 2) -> NDArray[np.uint8]:
        """With samples × samples rays a pixel."""
        fine = camera.scaled_to(camera.width * samples, camera.height * samples)
        y, x = np.mgrid[: fine.height, : fine.width].reshape(2, -1).astype(np.float32) + 0.5
        rays = np.stack([(x - fine.cx) / fine.fx, (y - fine.cy) / fine.fy, np.ones_like(x)], axis=1)
        rays = unit(rays @ camera.world_from_camera.rotation.T.astype(np.float32))
        colours = np.zeros_like(rays)
        for start in range(0, len(rays), 30000):
            batch = rays[start : start + 30000]
            triangle, weights = self.hit(camera.world_from_camera.translation, batch)
            if (met := np.flatnonzero(triangle >= 0)).size:
                colours[start + met] = self.shade(triangle[met], weights[met], -batch[met])
        size = (camera.width, camera.height)
        pixels = cv2.resize(colours.reshape(fine.height, fine.width, 3), size, interpolation=cv2.INTER_AREA)
        return np.rint(255 * pixels).astype(np.uint8)

    def _albedo(self, texels: Array) -> Array:
        rows = np.resize(texels.astype(np.float32), (len(texels) // 4096 + 1, 4096, 2))  # remap's size limit
        albedo = cv2.remap(self._atlas, rows, None, cv2.INTER_LINEAR)
        return np.asarray(albedo, np.float32).reshape(-1, 3)[: len(texels)]

    def _light(self, texels: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """How much of each lamp a vertex sees, and all the light that reaches it."""
        thin = np.array([part.thin for part in self.parts])[self._part_of]
        lamps = np.zeros((len(self.points), len(_LAMPS)), np.float32)
        for index, lamp in enumerate(_LAMPS):
            for _ in range(_SHADOW_RAYS):
                rays = unit(lamp + _LAMP_RADIUS * unit(rng.standard_normal(self.points.shape, np.float32)))
                facing = np.einsum("ni,ni->n", rays, self.normals)
                clear = self._leave(rays, facing) < 0
                lamps[:, index] += clear * np.where(thin, 0.35 + 0.6 * np.abs(facing), facing.clip(0))
        lamps = self._smoothed(lamps / _SHADOW_RAYS, 0.6)

        sky = np.zeros(len(self.points), np.float32)
        sources = []
        for index in range(_SKY_RAYS):
            side = np.where(thin & bool(index % 2), -1, 1).astype(np.float32)
            rays = unit(
                self.normals * side[:, None] + unit(rng.standard_normal(self.points.shape, np.float32))
            )
            triangle = self._leave(rays, side)
            sky += (triangle < 0) * (0.7 + 0.5 * rays[:, 2]) * np.where(thin, 1.5, 1)
            sources.append(np.where(triangle < 0, -1, self.triangles[triangle, 0]))
        direct = lamps @ _LAMP_COLOURS
        light, albedo = direct, self._albedo(texels)
        for _ in range(3):
            leaving = np.vstack([albedo * light, np.zeros((1, 3), np.float32)])
            gathered = sum(leaving[source] for source in sources) + sky[:, None] * _SKY
            light = direct + self._smoothed(gathered / _SKY_RAYS, 1.2)
        return lamps, light

    def _leave(self, rays: Array, side: Array) -> Indices:
        return self.hit(self.points + 0.0015 * np.sign(side)[:, None] * self.normals, rays)[0]

    def _smoothed(self, values: Array, blur: float) -> Array:
        """Blurred along each part's grid, to hide the noise of few rays."""
        smooth = []
        for part, rows in zip(self.parts, np.split(values, self._starts[1:-1]), strict=True):
            closed = np.allclose(part.grid[:, 0], part.grid[:, -1])
            modes = ["nearest", "wrap" if closed else "nearest", "nearest"]
            grid = ndimage.gaussian_filter(
                rows.reshape(*part.grid.shape[:2], -1), (blur, blur, 0), mode=modes
            )
            smooth.append(grid.reshape(rows.shape))
        return np.concatenate(smooth)


def _triangles(part: Part) -> Indices:
    index = np.arange(part.grid[..., 0].size).reshape(part.grid.shape[:2])
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)


def _atlas(parts: list[Part]) -> tuple[Array, Array]:
    """Every texture in one tall image, and each vertex's place in it."""
    height = sum(len(part.texture) for part in parts)
    atlas = np.zeros((height, max(part.texture.shape[1] for part in parts), 3), np.float32)
    texels, top = [], 0
    for part in parts:
        (h, w, _), (rows, columns, _) = part.texture.shape, part.grid.shape
        atlas[top : top + h, :w] = part.texture
        grid = np.meshgrid(np.linspace(0, w - 1, columns), top + np.linspace(0, h - 1, rows))
        texels.append(np.stack(grid, axis=-1).reshape(-1, 2))
        top += h
    return atlas, np.concatenate(texels)
