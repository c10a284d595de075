"""Painted albedo maps. No pattern repeats exactly, so that features can be matched between views."""

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont
from scipy import ndimage

from scripts.sample.shapes import Array

GAMMA = 2.2
_GOLD, _COBALT, _CHINA = "#e2bb66", "#1b3a94", "#ecebe4"


def plain(colour: str) -> Array:
    return _linear(Image.new("RGB", (2, 2), colour))


def _linear(image: Image.Image) -> Array:
    """Row 0 of a grid is at the bottom of a picture."""
    return (np.asarray(image, np.float32)[::-1] / 255) ** GAMMA


def _noise(rng: np.random.Generator, shape: tuple[int, int], blur: float | tuple[float, float]) -> Array:
    field = ndimage.gaussian_filter(rng.standard_normal(shape, np.float32), blur, mode="wrap")
    return field / field.std()


def _mix(low: str, high: str, amount: Array) -> Array:
    start, end = (np.array(ImageColor.getrgb(colour), np.float32) / 255 for colour in (low, high))
    return (start + (end - start) * np.clip(amount, 0, 1)[..., None]) ** GAMMA


def mottled(rng: np.random.Generator, low: str, high: str, blur: float | tuple[float, float]) -> Array:
    return _mix(low, high, 0.5 + 0.24 * _noise(rng, (128, 128), blur))


def graded(rng: np.random.Generator, base: str, tip: str) -> Array:
    """From the first row to the last, with veins along the way."""
    return _mix(base, tip, np.linspace(0, 1.5, 32)[:, None] + 0.12 * _noise(rng, (32, 32), (8, 1.5)))


def planks(rng: np.random.Generator) -> Array:
    size, count = 1024, 9
    y, x = np.mgrid[:size, :size].astype(np.float32)
    board = (y * count / size).astype(int)
    shift = rng.integers(size, size=count)[board]
    rings = (
        y / 4.5 + 2.6 * _noise(rng, (size, size), (22, 110))[y.astype(int), (x.astype(int) + shift) % size]
    )
    knots = np.zeros_like(x)
    for knot_x, knot_y in rng.uniform(0, size, (26, 2)):
        near = np.hypot((x - knot_x) / 2, y - knot_y) / rng.uniform(4, 8)
        rings += 7 * np.exp(-near / 2.5)
        knots += np.exp(-(near**2))
    tone = 0.6 + 0.1 * rng.standard_normal(count)[board] + 0.1 * np.sin(rings + np.sin(rings) * 0.7)
    tone += 0.06 * _noise(rng, (size, size), (2, 45)) - 0.6 * knots
    gap = np.abs((y * count / size + 0.5) % 1 - 0.5) * size / count
    return _mix("#40220f", "#c08a52", tone) * (1 - 0.85 * np.exp(-((gap / 2) ** 2)))[..., None]


def kilim(rng: np.random.Generator) -> Array:
    """A woven runner, with motifs that are mirrored both ways and never the same twice."""
    yarn = np.array(
        [ImageColor.getrgb(c) for c in ("#8e2323", "#1d2f52", "#e6d7b5", "#d2902f", "#2c6b66", "#c2502a")]
    )
    motif, rows, columns = 17, 2, 7
    weave = np.zeros((rows * motif + 10, columns * motif + 10), int)
    y, x = np.indices(weave.shape)
    inset = np.minimum(np.minimum(y, y[::-1]), np.minimum(x, x[:, ::-1]))
    weave[inset < 5] = 1
    weave[inset == 4] = 3
    weave[(inset == 2) & ((x + y) % 3 > 0)] = 2
    down, across = np.abs(np.indices((motif, motif)) - motif // 2)
    for row, column in np.ndindex(rows, columns):
        bands = np.cumsum(rng.integers(1, 6, 12)) % 6
        ring = down + across
        tile = np.where(ring < 9, bands[(ring + rng.integers(2)) // 2], 0)
        tile = np.where(ring == 8, 2, tile)
        tile = np.where(ring > 12, rng.integers(1, 5), tile)
        tile = np.where((rng.random((9, 9)) < 0.12)[down, across] & (ring < 7), 2, tile)
        weave[5 + row * motif :, 5 + column * motif :][:motif, :motif] = tile
    cloth = _linear(Image.fromarray(yarn[weave].astype(np.uint8).repeat(6, 0).repeat(6, 1)))
    return cloth * (1 + 0.09 * _noise(rng, cloth.shape[:2], (5, 1.2)))[..., None]


def porcelain(rng: np.random.Generator, size: tuple[int, int], bands: list[tuple[float, float]]) -> Array:
    """Cobalt flowers on white, in ruled bands given as fractions of the height."""
    width, height = size
    image = Image.new("RGB", size, _CHINA)
    draw = ImageDraw.Draw(image)
    for low, high in bands:
        top, bottom = (1 - high) * height, (1 - low) * height
        taken = np.empty((0, 3))
        for radius in np.geomspace(min(62, (bottom - top) / 2 - 10), 9, 1500):
            x, y = rng.uniform(radius, width - radius), rng.uniform(top + radius + 8, bottom - radius - 8)
            if np.all(np.hypot(*(taken[:, :2] - (x, y)).T) > taken[:, 2] + radius + 3):
                taken = np.vstack([taken, (x, y, radius)])
                _blossom(draw, rng, x, y, radius)
        for y in (top, bottom):
            draw.line([(0, y), (width, y)], _COBALT, 10)
    return _linear(image)


def _blossom(draw: ImageDraw.ImageDraw, rng: np.random.Generator, x: float, y: float, radius: float) -> None:
    """A flower, or a leaf where there is little room."""
    angle = np.linspace(0, 2 * np.pi, 180)
    petals = rng.integers(5, 9) if radius > 17 else 2
    lobes = np.abs(np.cos(petals * (angle + rng.uniform(0, 6)) / 2))
    outline = 0.3 + 0.7 * lobes ** (0.6 if petals > 2 else 4)
    layers = [(1.0, _COBALT), (0.72, "#7f9bd4"), (0.42, _CHINA), (0.22, _COBALT)]
    for part, colour in layers if petals > 2 else layers[:1]:
        reach = part * radius * outline
        draw.polygon(list(zip(x + reach * np.cos(angle), y + reach * np.sin(angle), strict=True)), colour)


def seeds() -> Array:
    image = Image.new("RGB", (256, 256), "#26140a")
    draw = ImageDraw.Draw(image)
    for index in range(150):
        reach, angle = 10.3 * np.sqrt(index), index * np.pi * (3 - np.sqrt(5))
        colour = "#55501c" if index < 22 else "#5a3314" if index < 95 else "#a3661c"
        draw.circle((128 + reach * np.cos(angle), 128 + reach * np.sin(angle)), 6.5, colour)
    return _linear(image)


def cover(title: str, colour: str, width: float, height: float, letters: float) -> Array:
    """Gilt lettering in a ruled frame. The sizes are in scene units."""
    pixels = 1200
    size = (int(width * pixels), int(height * pixels))
    image = Image.new("RGB", size, colour)
    draw = ImageDraw.Draw(image)
    margin = min(size) // 11
    draw.rectangle((margin, margin, size[0] - margin, size[1] - margin), outline=_GOLD, width=5)
    font = ImageFont.load_default(letters * pixels)
    draw.text((size[0] / 2, size[1] / 2), title, _GOLD, font, "mm", align="center", stroke_width=1)
    return _linear(image)


def from_above(texture: Array, grid: Array) -> Array:
    """A flat picture, laid over a lathed surface from above and resampled along that surface's grid."""
    fine = ndimage.zoom(grid[..., :2], (6, 6, 1), order=1)
    x, y = np.moveaxis((fine / np.abs(fine).max() + 1) / 2 * (len(texture) - 1), -1, 0)
    return np.stack([ndimage.map_coordinates(texture[..., c], [y, x], order=1) for c in range(3)], axis=-1)
