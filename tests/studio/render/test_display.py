"""READ, MIRROR and PRESENT, on pictures that a stand-in for FRAME puts on the canvas."""

from dataclasses import replace

import numpy as np
import PIL.Image
import pytest

from device.limits import Feature
from device.plan import (
    FRAME,
    HEIGHT,
    MIRROR,
    MIRROR_BLOCKS,
    PIXELS,
    PRESENT,
    READ,
    WIDTH,
    Binding,
    Buffer,
    Copy,
    Dispatch,
    Image,
    Kind,
)
from studio.measure.metrics import psnr
from studio.render.display import CANVAS, SHOWN, decode_mirror, display_parts
from studio.render.shaders import spirv
from tests.plans import block_of, filled, kernel, plan_of, storage


def load(device, picture, screen=(1, 1), **limits):
    """The canvas is magenta outside the picture, which must never show."""
    limits = replace(device.limits, features=Feature(0), shared_bytes=8192, **limits)
    height, width, _ = picture.shape
    head = """layout(binding = 2, rgba8) writeonly uniform image2D canvas;"""
    body = """b1[0] = push[0]; b1[1] = push[1];
        for (uint y = i; y < push[3]; y += gl_NumWorkGroups.x) for (uint x = 0; x < push[2]; x++) {
            uint word = x < push[0] && y < push[1] ? b0[y * push[0] + x] : 0xFF00FFu;
            imageStore(canvas, ivec2(x, y), unpackUnorm4x8(word)); }"""
    bindings = (*storage("picture", SHOWN), Binding(2, Kind.STORAGE_IMAGE, (CANVAS,)))
    paint = Dispatch("paint", bindings, (min(limits.groups, 1024), 1, 1), (width, height, WIDTH, HEIGHT))
    parts = display_parts(limits, spirv, "screen")
    words = picture.astype(np.uint32) @ np.array([1, 1 << 8, 1 << 16], np.uint32)
    buffers = [filled("picture", words), Buffer(SHOWN, 16), Buffer("seen", 4 * screen[0] * screen[1])]
    lists = {**parts.lists, FRAME: [paint], "see": [Copy("screen", "seen")]}
    images = [*parts.images, Image(CANVAS, WIDTH, HEIGHT), Image("screen", *screen)]
    pipelines = [*parts.pipelines, kernel("paint", body, 2, head)]
    device.load(plan_of(limits, lists, [*buffers, *parts.buffers], pipelines, images))


def pixels_of(device, buffer, size):
    rgba = np.frombuffer(device.read(buffer), np.uint8).reshape(size[1], size[0], 4)
    assert (rgba[..., 3] == 255).all()
    return rgba[..., :3]


def read(device, picture, size, **limits):
    load(device, picture, **limits)
    device.run(block_of(*size), [FRAME, READ])
    return pixels_of(device, PIXELS, size)


def mirror(device, picture, size, output=None, **limits):
    load(device, picture, **limits)
    device.run(block_of(*output or picture.shape[1::-1], mirror_size=size), [FRAME, MIRROR])
    return decode_mirror(device.read(MIRROR_BLOCKS), size)


def present(device, picture, size, turns=0, overlay=(0, 0, 0, 0)):
    screen = size[::-1] if turns % 2 else size
    load(device, picture, screen)
    device.run(block_of(*size, quarter_turns=turns, overlay=overlay), [FRAME, PRESENT, "see"])
    return pixels_of(device, "seen", screen)


def resized(picture, size, method=PIL.Image.Resampling.BICUBIC):
    return np.array(PIL.Image.fromarray(picture).resize(size, method))


def noise(width, height, low=0, high=256):
    return np.random.default_rng(0).integers(low, high, (height, width, 3), np.uint8)


def test_at_scale_1_the_pixels_are_exact_even_with_few_groups(device):
    picture = noise(45, 37)
    assert np.array_equal(read(device, picture, (45, 37), groups=2), picture)


@pytest.mark.parametrize("drawn", [(20, 15), (42, 31), (15, 11)])
def test_a_smaller_picture_is_upscaled_by_catmull_rom(device, drawn):
    picture = noise(*drawn, 60, 200)
    got = read(device, picture, (60, 45), binding_bytes=picture.size * 2)
    inner = np.s_[6:-6, 6:-6]  # Pillow drops the taps beyond an edge, where a sampler repeats the edge
    assert psnr(got[inner], resized(picture, (60, 45))[inner]) > 48


def test_nothing_beside_the_picture_leaks_in(device):
    green = np.full((9, 13, 3), (0, 255, 0), np.uint8)
    assert (read(device, green, (31, 22)) == green[0, 0]).all()
    assert (mirror(device, green, (10, 7), (31, 22)) == green[0, 0]).all()


@pytest.mark.parametrize("size", [(96, 64), (48, 32), (33, 22), (1, 1)])
def test_the_mirror_is_the_shrunk_picture(device, size):
    picture = resized(noise(3, 2, 60, 200), (96, 64))
    assert (
        psnr(mirror(device, picture, size, groups=2), resized(picture, size, PIL.Image.Resampling.BOX)) > 33
    )


def test_the_mirror_keeps_two_colours_of_equal_brightness_apart(device):
    picture = np.where(noise(8, 8)[..., :1] < 128, (255, 0, 0), (0, 255, 0)).astype(np.uint8)
    assert np.array_equal(mirror(device, picture, (8, 8)), picture)


def test_the_mirror_of_the_fox_keeps_35_db(device, data):
    fox = np.array(PIL.Image.open(data / "fox/reference/0001.png").convert("RGB"))
    quality = psnr(mirror(device, fox, (540, 960)), fox)
    print(f"{quality:.1f} dB")
    assert quality >= 35


@pytest.mark.parametrize("turns", range(4))
def test_the_screen_is_turned_clockwise(device, turns):
    picture = noise(45, 37)
    assert np.array_equal(present(device, picture, (45, 37), turns), np.rot90(picture, -turns))


def test_the_screen_shows_what_is_scored(device):
    picture = noise(20, 15)
    assert np.abs(present(device, picture, (45, 37)).astype(int) - read(device, picture, (45, 37))).max() <= 1


def test_the_overlay_shows_the_figures_upright(device):
    grey = np.full((40, 100, 3), 100, np.uint8)
    screen = np.rot90(present(device, grey, (100, 40), 1, (59.6, 4.26, 0.75, 0)))
    assert ["".join("#" if lit else " " for lit in row) for row in screen[21:26, 11:94, 0] == 255] == [
        "    ### ###     ### ##   ##             # #     ###     # #  ##         ### ### # #",
        "    #   # #     #   # # #               # #       #     ### #             # #     #",
        "    ### # #     ##  ##   #              ###     ###     ###  #            # ###  # ",
        "    # # # #     #   #     #               #       #     # #   #           #   # #  ",
        "    ### ###     #   #   ##                #  #  ###     # # ##            # ### # #",
    ]
    assert (screen[:20] == 100).all() and (screen[27:] == 100).all()
