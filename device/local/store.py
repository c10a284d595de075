"""The Vulkan objects of the loaded plan: made on first use, and kept for as long as they stay right."""

import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from device.check import PlanError
from device.formula import evaluate
from device.frame_block import FRAME_BLOCK_BYTES
from device.local.api import vk
from device.local.context import Context, Place
from device.local.pipelines import GpuPipeline, Recipe
from device.local.resources import GpuBuffer, GpuImage
from device.plan import (
    FRAME_BLOCK,
    STATUS,
    STATUS_WORDS,
    SURFACE,
    Blob,
    Buffer,
    Copy,
    Dispatch,
    Draw,
    Image,
    Kind,
    Pass,
    Plan,
)
from device.progress import Progress
from device.walk import flatten, resources_of

_COMPARED_BYTES = 1 << 20


class Store:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.values: Mapping[str, int] = {}
        self.frame_block = GpuBuffer(context, FRAME_BLOCK_BYTES, Place.NEAR_DEVICE, uniform=True)
        self.status = GpuBuffer(context, 4 * STATUS_WORDS, Place.HOST)
        self.buffers = {FRAME_BLOCK: self.frame_block, STATUS: self.status}
        self.images: dict[str, GpuImage] = {}
        self._pipelines: dict[Recipe, GpuPipeline] = {}
        self._buffer_specs: dict[str, Buffer] = {}
        self._image_specs: dict[str, Image] = {}

    def replace_plan(self, plan: Plan, values: Mapping[str, int]) -> None:
        """Free all but the uploaded contents and the pipelines that `plan` has too."""
        self.values = values
        self._steps = [step for passes in plan.lists.values() for step in flatten(passes)]
        self._sources = {pipeline.name: pipeline for pipeline in plan.pipelines}
        old = [
            (spec, self.buffers.pop(name))
            for name, spec in self._buffer_specs.items()
            if name in self.buffers
        ]
        self._buffer_specs = {buffer.name: buffer for buffer in plan.buffers}
        self._image_specs = {image.name: image for image in plan.images}
        for was, buffer in old:
            heirs = (
                spec.name
                for spec in plan.buffers
                if spec.name not in self.buffers
                and (spec.host, evaluate(spec.size, values)) == (was.host, buffer.size)
                and _same(spec.contents, was.contents)
            )
            if heir := next(heirs, None):
                self.buffers[heir] = buffer
            else:
                buffer.close()
        while self.images:
            self.images.popitem()[1].close()
        for recipe in [recipe for recipe in self._pipelines if recipe.source not in plan.pipelines]:
            self._pipelines.pop(recipe).close()

    def resize(self, values: Mapping[str, int]) -> None:
        """Free whatever has another size with these values, before anything is allocated in its place."""
        self.values = values
        for name, buffer in self._buffer_specs.items():
            if name in self.buffers and self.buffers[name].size != evaluate(buffer.size, values):
                self.buffers.pop(name).close()
        for name, image in self._image_specs.items():
            if name in self.images and self.images[name].size != self._extent(image):
                self.images.pop(name).close()

    def prepare(self, passes: Iterable[Pass], progress: Progress) -> None:
        """The slow part of making these passes ready: uploads and compiling."""
        steps = list(flatten(passes))
        used = {name for step in steps for name in resources_of(step)} - self.buffers.keys()
        sizes = {n: b.contents.data.nbytes for n, b in self._buffer_specs.items() if b.contents and n in used}
        done = 0

        def sent(size: int) -> None:
            nonlocal done
            done += size
            progress("Uploading", done / sum(sizes.values()))

        recipes = {self._recipe(s) for s in steps if isinstance(s, Dispatch | Draw)} - self._pipelines.keys()

        def build(recipe: Recipe) -> None:
            self._pipelines[recipe] = GpuPipeline(self.context, recipe)

        # Drivers compile on the calling thread and outside the GIL, so this overlaps the uploads.
        with ThreadPoolExecutor(min(os.process_cpu_count() or 1, 8)) as pool:
            built = pool.map(build, recipes)
            for name in sizes:
                self.buffer(name, sent)
            for count, _ in enumerate(built, 1):
                progress("Compiling shaders", count / len(recipes))

    def buffer(self, name: str, sent: Callable[[int], None] = lambda size: None) -> GpuBuffer:
        if name not in self.buffers:
            if name not in self._buffer_specs:
                raise PlanError(
                    f"The plan has no buffer named {name}. It has: {', '.join(self._buffer_specs)}."
                )
            spec = self._buffer_specs[name]
            made = GpuBuffer(
                self.context, evaluate(spec.size, self.values), Place.HOST if spec.host else Place.DEVICE
            )
            try:
                made.upload(spec.contents.data if spec.contents else memoryview(b""), sent)
            except BaseException:
                made.close()
                raise
            self.buffers[name] = made
        return self.buffers[name]

    def is_image(self, name: str) -> bool:
        return name in self._image_specs

    def image(self, name: str) -> GpuImage:
        if name not in self.images:
            spec = self._image_specs[name]
            self.images[name] = GpuImage(self.context, self._extent(spec), spec.format, self._usage(name))
        return self.images[name]

    def pipeline(self, step: Dispatch | Draw) -> GpuPipeline:
        recipe = self._recipe(step)
        if recipe not in self._pipelines:
            self._pipelines[recipe] = GpuPipeline(self.context, recipe)
        return self._pipelines[recipe]

    def _recipe(self, step: Dispatch | Draw) -> Recipe:
        if isinstance(step, Draw) and step.target == SURFACE:
            raise PlanError("This pass list draws on a phone's screen, so this computer cannot run it.")
        target = self._image_specs[step.target].format if isinstance(step, Draw) else None
        return Recipe.of(self._sources[step.pipeline], step, target)

    def close(self) -> None:
        for held in (self.buffers, self.images, self._pipelines):
            while held:
                held.popitem()[1].close()

    def _extent(self, image: Image) -> tuple[int, int]:
        return evaluate(image.width, self.values), evaluate(image.height, self.values)

    def _usage(self, name: str) -> int:
        usage = 0
        for step in self._steps:
            if isinstance(step, Copy) and step.source == name:
                usage |= vk.VK_IMAGE_USAGE_TRANSFER_SRC_BIT
            if isinstance(step, Draw) and step.target == name:
                usage |= vk.VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT
            for binding in step.bindings if isinstance(step, Dispatch | Draw) else ():
                if binding.kind == Kind.STORAGE_IMAGE and name in binding.resources:
                    usage |= vk.VK_IMAGE_USAGE_STORAGE_BIT
        return usage


def _same(a: Blob | None, b: Blob | None) -> bool:
    """Both are in this process, so comparing them is far quicker than hashing, and stops at a difference."""
    if a is None or b is None or a.data.nbytes != b.data.nbytes:
        return False
    left, right = np.frombuffer(a.data, np.uint8), np.frombuffer(b.data, np.uint8)
    return left.ctypes.data == right.ctypes.data or all(
        np.array_equal(left[start : start + _COMPARED_BYTES], right[start : start + _COMPARED_BYTES])
        for start in range(0, len(left), _COMPARED_BYTES)
    )
