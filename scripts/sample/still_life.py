"""The sample's geometry: sunflowers, tea, fruit and books on a round table of radius 1."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from scripts.sample import textures
from scripts.sample.shapes import Array, Part, ball, blade, lathe, placed, sheet, tube

Rng = np.random.Generator
_CLOTH = 0.012  # the height that things stand at


def still_life(rng: Rng) -> list[Part]:
    return [
        *_table(rng),
        *_moved(_vase(rng), (-0.06, 0.3, 0), 0),
        *_moved(_teapot(rng), (0.5, 0.08, _CLOTH), 215),
        *_moved(_cup(rng), (0.42, -0.52, 0), -20),
        *_moved(_bowl(rng), (-0.5, -0.14, _CLOTH), 0),
        *_moved(_book("LIGHT", "#7a1f1f", 0.46, 0.32, 0.075), (-0.04, -0.6, 0), 4),
        *_moved(_book("SPLATSCOPE", "#17424d", 0.41, 0.27, 0.065), (-0.05, -0.59, 0.075), -12),
        *_moved(_book("OPTICS", "#23365e", 0.42, 0.3, 0.08), (0.42, 0.62, 0), 150),
        *_moved(_grapes(rng), (-0.02, -0.14, _CLOTH), -25),
        _fruit(rng, "lemon", (-0.52, -0.6, 0.06), 30),
        _fruit(rng, "apple", (0.78, -0.3, 0.066), 0),
        _fruit(rng, "orange", (-0.52, 0.52, 0.075), 0),
        _fruit(rng, "lemon", (-0.36, 0.7, 0.06), 110),
    ]


def _moved(parts: Iterator[Part], at: tuple[float, ...], turn: float, tilt: float = 0) -> Iterator[Part]:
    return (replace(part, grid=placed(part.grid, at, turn, tilt)) for part in parts)


def _table(rng: Rng) -> Iterator[Part]:
    wood = textures.planks(rng)
    top = lathe([(0.98, 0), (0, 0)], edge=0.013)
    yield Part(top, textures.from_above(wood, top), spacing=0.0095)
    rim = lathe([(0.95, -0.075), (0.99, -0.06), (1.003, -0.03), (0.997, -0.009), (0.98, 0)], edge=0.02)
    yield Part(rim, textures.mottled(rng, "#3d2110", "#744622", (4, 2)), spacing=0.012)
    yield Part(lathe([(0, -0.075), (0.95, -0.075)], edge=0.08), textures.plain("#3d2110"), spacing=0.035)

    cloth = sheet((-0.88, -0.29, 0), (1.76, 0, 0), (0, 0.58, 0))
    x, y = cloth[..., 0], cloth[..., 1]
    cloth[..., 2] = 0.007 + 0.004 * np.sin(17 * x + 9 * y + 2 * np.sin(7 * y)) * np.sin(5 * x + 1)
    cloth[..., 1] += 0.006 * np.sin(8 * x)
    yield Part(placed(cloth, (0, -0.04, 0), 9), textures.kilim(rng), spacing=0.0066)


def _vase(rng: Rng) -> Iterator[Part]:
    outside = [(0.095, 0), (0.1, 0.04), (0.15, 0.15), (0.18, 0.28), (0.14, 0.39), (0.07, 0.46), (0.07, 0.52)]
    profile = [*outside, (0.09, 0.56), (0.078, 0.563), (0.058, 0.51), (0.055, 0.45)]
    glaze = textures.porcelain(rng, (1500, 1050), [(0.015, 0.08), (0.11, 0.62), (0.66, 0.81)])
    yield Part(lathe(profile), glaze, gloss=0.45, spacing=0.006)
    heads = [(-95, 0.17, 0.68, 62), (-165, 0.25, 0.77, 55), (-25, 0.26, 0.76, 58), (-80, 0.06, 0.92, 35)]
    for turn, reach, height, tilt in [*heads, (55, 0.2, 0.8, 55), (125, 0.2, 0.7, 62)]:
        yield from _moved(_sunflower(rng, reach, height, tilt), (0, 0, 0), turn)
    for turn in (-135, -55, 15, 90, 170):
        leaf = placed(blade(0.24, 0.11, 0.55), (0.045, 0, 0.55), tilt=-32)
        yield Part(placed(leaf, turn=turn), textures.graded(rng, "#27501c", "#5c8a2e"), thin=True)


def _sunflower(rng: Rng, reach: float, height: float, tilt: float) -> Iterator[Part]:
    green = textures.plain("#4c7428")
    head = np.array([reach, 0, height])
    neck = head - 0.07 * placed(np.array([0, 0, 1.0]), tilt=tilt)
    yield Part(tube(np.array([(0.01, 0, 0.46), (0.03, 0, 0.56), neck, head]), [0.008]), green, spacing=0.006)

    disc = lathe([(0.052, 0.002), (0.04, 0.016), (0.02, 0.019), (0, 0.016)], edge=0.005)
    parts = [
        Part(disc, textures.from_above(textures.seeds(), disc), spacing=0.005),
        Part(lathe([(0.006, -0.035), (0.035, -0.022), (0.054, 0.002)]), green),
    ]
    for index in range(30):
        petal = blade(rng.uniform(0.075, 0.098), 0.033, rng.uniform(0.1, 0.4))
        petal = placed(petal, (0.044, 0, 0.002), tilt=-8 - 16 * (index % 2) + rng.uniform(-5, 5))
        colour = textures.graded(rng, "#d9730a", "#f7c321")
        parts.append(Part(placed(petal, turn=12 * index + rng.uniform(-3, 3)), colour, 0, 0.0068, thin=True))
    yield from _moved(iter(parts), tuple(head), 0, tilt)


def _teapot(rng: Rng) -> Iterator[Part]:
    glaze = textures.mottled(rng, "#0d5c60", "#187a78", (9, 1.6))
    brass = textures.plain("#c99a3c")
    body = [(0.085, 0), (0.14, 0.04), (0.172, 0.115), (0.15, 0.195), (0.085, 0.24)]
    yield Part(lathe(body), glaze, 1.5, 0.008)
    yield Part(lathe([(0.088, 0.24), (0.06, 0.266), (0, 0.278)]), glaze, 1.5, 0.008)
    angle = np.linspace(0, 2 * np.pi, 13)
    ring = np.stack([0.087 * np.cos(angle), 0.087 * np.sin(angle), 0 * angle + 0.241], axis=1)
    yield Part(tube(ring, [0.007]), brass, 1.0, 0.006)
    yield Part(placed(ball(0.022), (0, 0, 0.295)), brass, 1.5, 0.006)
    spout = [(0.14, 0, 0.09), (0.21, 0, 0.12), (0.245, 0, 0.19), (0.295, 0, 0.24)]
    yield Part(tube(spout, [0.045, 0.028, 0.018, 0.014]), glaze, 1.5)
    handle = [(-0.135, 0, 0.195), (-0.22, 0, 0.22), (-0.275, 0, 0.165), (-0.24, 0, 0.09), (-0.15, 0, 0.06)]
    yield Part(tube(handle, [0.016, 0.013, 0.012]), glaze, 1.5)


def _cup(rng: Rng) -> Iterator[Part]:
    saucer = [(0.06, 0), (0.12, 0.014), (0.148, 0.03), (0.142, 0.034), (0.11, 0.022), (0.03, 0.012)]
    yield Part(lathe(saucer, 0.007), textures.porcelain(rng, (1200, 330), [(0.48, 0.76)]), 0.3, 0.006)
    cup = [(0.04, 0.012), (0.07, 0.05), (0.088, 0.125), (0.083, 0.127), (0.078, 0.1), (0.073, 0.08)]
    yield Part(lathe(cup, 0.007), textures.porcelain(rng, (800, 280), [(0.16, 0.68)]), 0.45, 0.0055)
    yield Part(lathe([(0.079, 0.1), (0, 0.1)]), textures.plain("#6e2c0a"), 0.5, 0.008)
    handle = [(0.083, 0, 0.108), (0.118, 0, 0.112), (0.125, 0, 0.078), (0.07, 0, 0.048)]
    yield Part(tube(handle, [0.007]), textures.plain("#ecebe4"), spacing=0.005)


def _bowl(rng: Rng) -> Iterator[Part]:
    profile = [
        (0.09, 0),
        (0.17, 0.04),
        (0.235, 0.125),
        (0.226, 0.131),
        (0.16, 0.05),
        (0.08, 0.02),
        (0, 0.016),
    ]
    yield Part(lathe(profile), textures.mottled(rng, "#b9a988", "#e6dcc4", 1.0), spacing=0.009)
    yield _fruit(rng, "orange", (0.095, -0.045, 0.115), 0)
    yield _fruit(rng, "apple", (-0.03, -0.11, 0.115), 40)
    yield _fruit(rng, "orange", (-0.112, 0.015, 0.12), 90)
    yield _fruit(rng, "lime", (0.03, 0.105, 0.115), 0)
    yield _fruit(rng, "orange", (-0.005, -0.005, 0.222), 200)


def _fruit(rng: Rng, kind: str, at: tuple[float, float, float], turn: float) -> Part:
    shape, tilt, skin, gloss = {
        "orange": (ball(0.076, 0.96, -0.04), 25, ("#e2640a", "#f58f18", 1.2), 0.5),
        "lemon": (ball(0.06, 1.25, 0.2), 90, ("#dcb016", "#f3d83a", 1.5), 0.5),
        "apple": (ball(0.074, 0.95, -0.22), 15, ("#8e0f14", "#d8522a", (12, 1.5)), 1.2),
        "lime": (ball(0.074, 0.95, -0.2), 20, ("#6d9a22", "#b4c84a", (10, 2.5)), 1.0),
    }[kind]
    return Part(placed(shape, at, turn, tilt), textures.mottled(rng, *skin), gloss, 0.0085)  # type: ignore[arg-type]


def _grapes(rng: Rng) -> Iterator[Part]:
    radius = 0.026
    centres: list[Array] = []
    for height in np.linspace(0, 0.075, 3000):
        x = rng.uniform(-0.13, 0.16)
        girth = 0.085 * (0.2 - x) / 0.33
        centre = np.array([x, rng.uniform(-girth, girth), radius + height])
        if np.hypot(centre[1], height) < girth and all(
            np.linalg.norm(centre - other) > 1.85 * radius for other in centres
        ):
            centres.append(centre)
            skin = textures.mottled(rng, "#2c1238", str(rng.choice(["#62306e", "#7a2a52", "#4a3478"])), 14)
            yield Part(placed(ball(radius, 1.08), centre, rng.uniform(0, 360), 70), skin, 1.2, 0.008)


def _book(title: str, colour: str, width: float, depth: float, height: float) -> Iterator[Part]:
    x, y = width / 2, depth / 2
    front = textures.cover(title, colour, width, depth, 0.052)
    yield Part(sheet((-x, -y, height), (width, 0, 0), (0, depth, 0)), front, spacing=0.006)
    spine = sheet((-x, -y, 0), (width, 0, 0), (0, 0, height))
    spine[..., 1] -= 0.012 * np.sin(np.pi * spine[..., 2] / height)
    yield Part(spine, textures.cover(title, colour, width, height, 0.032), spacing=0.0055)
    edges = (
        np.repeat(textures.plain("#e4d6b4")[:1], 32, axis=0)
        * (0.85 + 0.15 * np.sin(np.arange(32)))[:, None, None]
    )
    edges[:4] = edges[-4:] = textures.plain(colour)[0]
    for corner, along in (
        ((x, -y, 0), (0, depth, 0)),
        ((x, y, 0), (-width, 0, 0)),
        ((-x, y, 0), (0, -depth, 0)),
    ):
        yield Part(sheet(corner, along, (0, 0, height)), edges)
