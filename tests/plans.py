"""Small plans, written in GLSL inside the tests."""

import shutil
import subprocess
from functools import cache

import numpy as np

from device.frame_block import FrameBlock
from device.plan import FRAME, Binding, Blob, Buffer, ComputePipeline, Kind, Plan
from tests.needs import missing


@cache
def glsl(source, stage="comp", target="vulkan1.1"):
    if not shutil.which("glslc"):
        missing("glslc is not installed")
    command = ["glslc", f"--target-env={target}", f"-fshader-stage={stage}", "-", "-o", "-"]
    return subprocess.run(command, input=f"#version 450\n{source}".encode(), stdout=-1, check=True).stdout


def kernel(name, body, buffers=1, head="", constants=()):
    """One invocation a group. It sees the uint arrays b0, b1, ..., the words `push`, and its index `i`."""
    arrays = "".join(f"layout(binding = {n}) buffer B{n} {{ uint b{n}[]; }};" for n in range(buffers))
    source = f"""{head}
        {arrays} layout(push_constant) uniform Push {{ uint push[16]; }};
        void main() {{ uint i = gl_GlobalInvocationID.x; {body} }}"""
    return ComputePipeline(name, glsl(source), constants)


def storage(*names):
    return tuple(Binding(number, Kind.STORAGE_BUFFER, (name,)) for number, name in enumerate(names))


def filled(name, words, host=False):
    data = np.asarray(words, np.uint32)
    return Buffer(name, data.nbytes, Blob(data.data), host)


def plan_of(limits, passes, buffers=(), pipelines=(), images=(), **rest):
    lists = passes if isinstance(passes, dict) else {FRAME: passes}
    lists = {name: tuple(steps) for name, steps in lists.items()}
    return Plan(limits, tuple(buffers), tuple(images), tuple(pipelines), lists, **rest)


def block_of(width=1, height=1, **rest):
    rest.setdefault("render_size", (width, height))
    return FrameBlock((1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0), (1, 1, 0, 0), (width, height), **rest)


def words(device, buffer):
    return np.frombuffer(device.read(buffer), np.uint32).tolist()
