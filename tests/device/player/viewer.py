"""The player's touch camera and render scale, compiled for this computer and run on a made-up clock."""

import ctypes
import struct
from dataclasses import replace
from functools import cache

import numpy as np

from device.frame_block import FRAME_BLOCK_BYTES, FrameBlock
from device.navigation import Navigation, Touch
from device.player.build import C_FLAGS, SOURCES, cached, digest_of
from studio.cameras.model import Camera, Pose
from tests.device.android.tools import tool

UP = np.array([0.0, 0.0, 1.0])
START = Camera(
    "start", Pose.looking_at(np.array([1.0, -4.0, 1.0]), np.zeros(3), UP), 500, 500, 320, 240, 640, 480
)
FLY = Navigation(scene_size=10.0, up=(0.0, 0.0, 1.0))
ORBIT = replace(FLY, mode="orbit")


@cache
def library():
    sources = [SOURCES / f"{name}.c" for name in ("viewer", "gestures", "navigate", "scale")]
    flags = [*C_FLAGS, "-shared", "-fPIC", "-O1", "-fsanitize=undefined,float-cast-overflow"]
    flags += ["-fno-sanitize-recover=all"]
    name = f"viewer-{digest_of([*sources, *sorted(SOURCES.glob('*.h'))], *flags)[:16]}"
    folder = cached(name, lambda folder: tool("gcc", *flags, *sources, "-lm", "-o", folder / "viewer.so"))
    loaded = ctypes.CDLL(str(folder / "viewer.so"))
    loaded.viewer_advance.restype = loaded.viewer_busy.restype = ctypes.c_bool
    return loaded


def block_of(camera, scale=1.0):
    pose = camera.world_from_camera.inverse()
    rows = np.column_stack([pose.rotation, pose.translation]).ravel()
    size, lens = (camera.width, camera.height), (camera.fx, camera.fy, camera.cx, camera.cy)
    return FrameBlock(tuple(rows), lens, size, (round(size[0] * scale), round(size[1] * scale)))


def project(camera, point):
    x, y, z = camera.world_from_camera.inverse().apply(np.asarray(point, float))
    return np.array([camera.fx * x / z + camera.cx, camera.fy * y / z + camera.cy])


class Viewer:
    def __init__(self, navigation=FLY, camera=START, screen=(1000, 2000), scale=1.0):
        self.state, self.screen, self.now = (ctypes.c_double * 256)(), screen, 100.0
        self.call("configure", navigation.pack())
        self.call("look", block_of(camera, scale).pack())

    def call(self, name, *arguments):
        return getattr(library(), f"viewer_{name}")(self.state, *arguments)

    def touch(self, *pixels, cancelled=False):
        width, height = self.screen
        touch = Touch(tuple((x / width, y / height) for x, y in pixels), width / height, cancelled)
        self.call("touch", touch.pack(), ctypes.c_double(self.now))

    def wait(self, seconds, step=0.01):
        moved = False
        for _ in range(round(seconds / step)):
            self.now += step
            moved |= self.call("advance", ctypes.c_double(self.now))
        return moved

    def tap(self, x, y, seconds=0.05):
        self.touch((x, y))
        self.wait(seconds)
        self.touch()

    def drag(self, start, end, steps=20):
        """Each of `start` and `end` has one point a finger."""
        for points in np.linspace(start, end, steps + 1):
            self.touch(*points)
            self.wait(0.01)
        self.touch()

    def show(self, gpu_ms):
        self.now += max(gpu_ms, 1000 / 120) / 1000
        self.call("shown", ctypes.c_double(self.now), ctypes.c_float(gpu_ms))

    def block(self, size=None):
        data = ctypes.create_string_buffer(FRAME_BLOCK_BYTES)
        self.call("block", *(size or self.screen), data)
        v = struct.unpack("<16f 7I 5f", data.raw)
        return FrameBlock(v[:12], v[12:16], v[16:18], v[18:20], v[20:22], v[22], v[23], v[24:])

    def camera(self, size=None):
        block = self.block(size)
        rows = np.reshape(block.camera_from_world, (3, 4))
        return Camera("", Pose(rows[:, :3], rows[:, 3]).inverse(), *block.lens, *block.output_size)

    def moved(self, since=START):
        """Along the first camera's right, down and forward."""
        return since.world_from_camera.inverse().apply(self.camera().world_from_camera.translation)
