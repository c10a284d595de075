"""The logical device: its one queue, its submissions and its memory."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from enum import Enum, auto
from time import perf_counter

from device.errors import DeviceError
from device.limits import Feature
from device.local.api import Handle, chain, create, failure, vk
from device.local.instance import FLOAT16_EXTENSION, HOST_RESET_EXTENSION, Gpu
from device.priority import give_way

_PORTABILITY = "VK_KHR_portability_subset"  # must be enabled wherever it is offered
# Waking from a blocking wait costs a good part of a fast frame, so a GPU is polled for this long first.
_POLL_SECONDS = 0.004
_BLOCK_NS = 100_000_000  # short enough for Ctrl+C to be heard
_NOT_READY, _TIMEOUT, _DEVICE_LOST = 1, 2, -4
_LOCAL, _VISIBLE_COHERENT, _CACHED = 1, 2 | 4, 8  # VkMemoryPropertyFlags


class Place(Enum):
    DEVICE = auto()
    HOST = auto()
    """Mapped, and quick for the CPU to read."""
    NEAR_DEVICE = auto()
    """Mapped, and quick for the GPU to read."""


# The memory properties to try, in order.
_PREFERENCES = {
    Place.DEVICE: (_LOCAL, 0),
    Place.HOST: (_VISIBLE_COHERENT | _CACHED, _VISIBLE_COHERENT),
    Place.NEAR_DEVICE: (_VISIBLE_COHERENT | _LOCAL, _VISIBLE_COHERENT),
}


class Context:
    def __init__(
        self, gpu: Gpu, features: Feature, family: int, extra: Sequence[tuple[str, Handle]] = ()
    ) -> None:
        """`extra` holds further extensions, each with its structure of features."""
        self.gpu, self.features, self.family = gpu, features, family
        self.lost = False
        self.allocated_bytes = self.peak_bytes = 0
        self._owned = ExitStack()
        enabled = dict(extra)
        if Feature.FLOAT16 in features:
            enabled[FLOAT16_EXTENSION] = vk.VkPhysicalDeviceShaderFloat16Int8Features(shaderFloat16=True)
        if HOST_RESET_EXTENSION in gpu.extensions:
            enabled[HOST_RESET_EXTENSION] = vk.VkPhysicalDeviceHostQueryResetFeatures(hostQueryReset=True)
        info = vk.VkDeviceCreateInfo(
            pNext=chain(list(enabled.values())),
            pQueueCreateInfos=[vk.VkDeviceQueueCreateInfo(queueFamilyIndex=family, pQueuePriorities=[1.0])],
            ppEnabledExtensionNames=[*enabled, *({_PORTABILITY} & gpu.extensions)],
            pEnabledFeatures=vk.VkPhysicalDeviceFeatures(
                shaderStorageBufferArrayDynamicIndexing=Feature.BUFFER_ARRAYS in features
            ),
        )
        # A software driver starts its threads here. They give way even to a window's workers, which may
        # hold the GIL that its UI thread is waiting for.
        with ThreadPoolExecutor(1, initializer=give_way if gpu.kind == "cpu" else None) as starter:
            self.device = starter.submit(vk.vkCreateDevice, gpu.handle, info, None).result()
        self._owned.callback(vk.vkDestroyDevice, self.device, None)
        self.queue = vk.vkGetDeviceQueue(self.device, family, 0)
        self.pool = create(
            self._owned,
            self.device,
            "CommandPool",
            flags=vk.VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
            queueFamilyIndex=family,
        )
        edge = vk.VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE
        self.sampler = create(
            self._owned,
            self.device,
            "Sampler",
            **dict.fromkeys(("magFilter", "minFilter"), vk.VK_FILTER_LINEAR),
            **dict.fromkeys(("addressModeU", "addressModeV", "addressModeW"), edge),
        )
        memory = vk.vkGetPhysicalDeviceMemoryProperties(gpu.handle)
        self._memory_types = [memory.memoryTypes[i].propertyFlags for i in range(memory.memoryTypeCount)]

    def allocate(self, owner: ExitStack, needs: Handle, place: Place) -> Handle:
        """Memory for VkMemoryRequirements. Vulkan lists the plainest of the types that fit first."""
        size = needs.size
        types = [
            index
            for wanted in _PREFERENCES[place]
            for index, flags in enumerate(self._memory_types)
            if needs.memoryTypeBits >> index & 1 and flags & wanted == wanted
        ]
        try:
            memory = self._allocate(size, types[0])
        except DeviceError:
            if place != Place.NEAR_DEVICE:
                raise
            # The window onto a GPU's memory is small, and other programs may have filled it.
            return self.allocate(owner, needs, Place.HOST)
        self.allocated_bytes += size
        self.peak_bytes = max(self.peak_bytes, self.allocated_bytes)
        owner.callback(self._free, memory, size)
        return memory

    def _allocate(self, size: int, memory_type: int) -> Handle:
        info = vk.VkMemoryAllocateInfo(allocationSize=size, memoryTypeIndex=memory_type)
        return vk.vkAllocateMemory(self.device, info, None)

    def _free(self, memory: Handle, size: int) -> None:
        vk.vkFreeMemory(self.device, memory, None)
        self.allocated_bytes -= size

    @contextmanager
    def at_once(self) -> Iterator[Handle]:
        """A command buffer that is run, and waited for, at the end of the block."""
        with ExitStack() as owner:
            submission = Submission(self, owner)
            yield submission.begin()
            submission.end()
            submission.submit()
            submission.wait()

    def close(self) -> None:
        self._owned.close()


class Submission:
    """A command buffer and its fence. Every frame calls `submit` and `wait`, so they use cffi raw."""

    def __init__(self, context: Context, owner: ExitStack) -> None:
        self._context, self._lib, self._device = context, vk.lib, context.device
        info = vk.VkCommandBufferAllocateInfo(commandPool=context.pool, commandBufferCount=1)
        self._buffers = vk.vkAllocateCommandBuffers(context.device, info)
        owner.callback(vk.vkFreeCommandBuffers, context.device, context.pool, 1, self._buffers)
        # Resetting a fence is a system call on some drivers, so one is reset while the other is waited for.
        self._fences, self._spare = (
            vk.ffi.new("VkFence[]", [create(owner, context.device, "Fence")]) for _ in "ab"
        )
        self._info = vk.VkSubmitInfo(commandBufferCount=1, pCommandBuffers=self._buffers)
        self._info_pointer = vk.ffi.addressof(self._info)
        self._poll_seconds = 0.0 if context.gpu.kind == "cpu" else _POLL_SECONDS
        self.pending = False
        owner.callback(self._drain)

    def begin(self) -> Handle:
        vk.vkBeginCommandBuffer(self._buffers[0], vk.VkCommandBufferBeginInfo())
        return self._buffers[0]

    def end(self) -> None:
        vk.vkEndCommandBuffer(self._buffers[0])

    def submit(self) -> None:
        if result := self._lib.vkQueueSubmit(self._context.queue, 1, self._info_pointer, self._spare[0]):
            raise self._failed("vkQueueSubmit", result)
        self._fences, self._spare, self.pending = self._spare, self._fences, True
        if result := self._lib.vkResetFences(self._device, 1, self._spare):
            raise self._failed("vkResetFences", result)

    def wait(self) -> float:
        """Returns the `perf_counter` time at which the work was seen to be done."""
        lib, device, fence = self._lib, self._device, self._fences[0]
        poll, result = lib.vkGetFenceStatus, _NOT_READY
        deadline = perf_counter() + self._poll_seconds
        try:
            while result == _NOT_READY and perf_counter() < deadline:
                result = poll(device, fence)
            while result in (_NOT_READY, _TIMEOUT):
                result = lib.vkWaitForFences(device, 1, self._fences, 1, _BLOCK_NS)
        except KeyboardInterrupt:
            self._drain()
            raise
        done = perf_counter()
        self.pending = False
        if result:
            raise self._failed("vkWaitForFences", result)
        return done

    def _drain(self) -> None:
        """Nothing may be freed, or submitted again, while the GPU still uses it."""
        if self.pending:
            self._lib.vkQueueWaitIdle(self._context.queue)
            self.pending = False

    def _failed(self, call: str, result: int) -> DeviceError:
        self._context.lost |= result == _DEVICE_LOST
        return failure(call, result)
