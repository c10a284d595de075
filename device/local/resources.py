"""Buffers and images, and moving bytes to and from them."""

import io
from collections.abc import Callable
from contextlib import ExitStack

import numpy as np

from device.local.api import Handle, create, vk
from device.local.barriers import HOST, TOP, TRANSFER, record_barrier
from device.local.context import Context, Place, Submission
from device.plan import Format

_STAGING_BYTES = 4 << 20  # each of two: the CPU fills one while the GPU empties the other
_BUFFER_USES = ("TRANSFER_SRC", "TRANSFER_DST", "STORAGE_BUFFER", "INDIRECT_BUFFER", "INDEX_BUFFER")


def _copy(source: memoryview, target: memoryview) -> None:
    """Without the GIL, for which the window would wait while a large image is copied or a file paged in."""
    np.asarray(target)[: len(source)] = np.asarray(source)


class GpuBuffer:
    def __init__(self, context: Context, size: int, place: Place, uniform: bool = False) -> None:
        self.size = size
        self.padded = max(4, size + -size % 4)  # Vulkan has no empty buffers, and fills whole words
        self.mapped = memoryview(b"")
        self._context, device = context, context.device
        uses = ("UNIFORM_BUFFER",) if uniform else _BUFFER_USES
        usage = sum(getattr(vk, f"VK_BUFFER_USAGE_{use}_BIT") for use in uses)
        with ExitStack() as owner:
            self.handle = create(owner, device, "Buffer", size=self.padded, usage=usage)
            needs = vk.vkGetBufferMemoryRequirements(device, self.handle)
            memory = context.allocate(owner, needs, place)
            vk.vkBindBufferMemory(device, self.handle, memory, 0)
            if place != Place.DEVICE:
                self.mapped = memoryview(vk.vkMapMemory(device, memory, 0, self.padded, 0))
            self.nbytes: int = needs.size
            self.close = owner.pop_all().close

    def record_fill(self, commands: Handle, value: int = 0) -> None:
        vk.vkCmdFillBuffer(commands, self.handle, 0, self.padded, value)

    def record_copy(
        self, commands: Handle, target: GpuBuffer, size: int, start: int = 0, to: int = 0
    ) -> None:
        if size:
            region = vk.VkBufferCopy(srcOffset=start, dstOffset=to, size=size)
            vk.vkCmdCopyBuffer(commands, self.handle, target.handle, 1, [region])

    def zero(self) -> None:
        with self._context.at_once() as commands:
            self.record_fill(commands)
            record_barrier(commands, TRANSFER, HOST)

    def upload(self, data: memoryview, sent: Callable[[int], None]) -> None:
        """`sent` is told the size of each piece."""
        if data.nbytes < self.padded:
            self.zero()
        with ExitStack() as owner:
            ring: list[tuple[GpuBuffer, Submission]] = []
            for turn, start in enumerate(range(0, data.nbytes, _STAGING_BYTES)):
                piece = data.cast("B")[start : start + _STAGING_BYTES]
                if turn < 2:
                    ring.append((self._staging(owner, len(piece)), Submission(self._context, owner)))
                staging, submission = ring[turn % 2]
                if submission.pending:
                    submission.wait()
                _copy(piece, staging.mapped)
                staging.record_copy(submission.begin(), self, len(piece), to=start)
                submission.end()
                submission.submit()
                sent(len(piece))
            for _, submission in ring:
                submission.wait()

    def download(self) -> bytes:
        if self.mapped:
            copy = io.BytesIO(bytes(self.size))
            _copy(self.mapped[: self.size], copy.getbuffer())
            return copy.getvalue()
        pieces = []
        with ExitStack() as owner:
            staging = self._staging(owner, min(self.size, 2 * _STAGING_BYTES))
            for start in range(0, self.size, staging.padded):
                size = min(staging.padded, self.size - start)
                with self._context.at_once() as commands:
                    self.record_copy(commands, staging, size, start)
                    record_barrier(commands, TRANSFER, HOST)
                pieces.append(bytes(staging.mapped[:size]))
        return b"".join(pieces)

    def _staging(self, owner: ExitStack, size: int) -> GpuBuffer:
        staging = GpuBuffer(self._context, size, Place.HOST)
        owner.callback(staging.close)
        return staging


class GpuImage:
    """Zeroed, and in the GENERAL layout."""

    def __init__(self, context: Context, size: tuple[int, int], format: Format, usage: int) -> None:
        self.size, self.format = size, format
        self._extent = vk.VkExtent3D(width=size[0], height=size[1], depth=1)
        whole = vk.VkImageSubresourceRange(
            aspectMask=vk.VK_IMAGE_ASPECT_COLOR_BIT, levelCount=1, layerCount=1
        )
        device = context.device
        with ExitStack() as owner:
            self.handle = create(
                owner,
                device,
                "Image",
                imageType=vk.VK_IMAGE_TYPE_2D,
                format=format,
                extent=self._extent,
                mipLevels=1,
                arrayLayers=1,
                samples=1,
                usage=usage | vk.VK_IMAGE_USAGE_TRANSFER_DST_BIT | vk.VK_IMAGE_USAGE_SAMPLED_BIT,
            )
            needs = vk.vkGetImageMemoryRequirements(device, self.handle)
            vk.vkBindImageMemory(device, self.handle, context.allocate(owner, needs, Place.DEVICE), 0)
            self.view = create(
                owner,
                device,
                "ImageView",
                image=self.handle,
                viewType=vk.VK_IMAGE_VIEW_TYPE_2D,
                format=format,
                subresourceRange=whole,
            )
            with context.at_once() as commands:
                self._record_clear(commands, whole)
            self.nbytes: int = needs.size
            self.close = owner.pop_all().close

    def _record_clear(self, commands: Handle, whole: Handle) -> None:
        general = vk.VK_IMAGE_LAYOUT_GENERAL
        change = vk.VkImageMemoryBarrier(
            dstAccessMask=TRANSFER.writes, newLayout=general, image=self.handle, subresourceRange=whole
        )
        vk.vkCmdPipelineBarrier(commands, TOP.stages, TRANSFER.stages, 0, 0, None, 0, None, 1, [change])
        vk.vkCmdClearColorImage(commands, self.handle, general, vk.ffi.new("VkClearColorValue *"), 1, [whole])

    def record_copy(self, commands: Handle, target: GpuBuffer) -> None:
        layer = vk.VkImageSubresourceLayers(aspectMask=vk.VK_IMAGE_ASPECT_COLOR_BIT, layerCount=1)
        region = vk.VkBufferImageCopy(imageSubresource=layer, imageExtent=self._extent)
        vk.vkCmdCopyImageToBuffer(
            commands, self.handle, vk.VK_IMAGE_LAYOUT_GENERAL, target.handle, 1, [region]
        )
