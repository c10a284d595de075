"""One pass as Vulkan commands."""

from collections.abc import Mapping
from contextlib import ExitStack

from device.formula import evaluate
from device.local.api import Handle, create, vk
from device.local.pipelines import GpuPipeline
from device.local.store import Store
from device.plan import PUSH_BYTES, Binding, Copy, Dispatch, Draw, Fill, Indirect, Kind, Pass


class Encoder:
    """The descriptor sets and framebuffers that the commands need belong to `owner`."""

    def __init__(self, store: Store, owner: ExitStack) -> None:
        self._store, self._owner, self._device = store, owner, store.context.device
        self._sets: dict[tuple[GpuPipeline, tuple[Binding, ...]], Handle] = {}

    def record(self, commands: Handle, step: Pass, values: Mapping[str, int]) -> None:
        store = self._store
        match step:
            case Dispatch(groups=groups):
                self._bind(commands, step, values)
                if isinstance(groups, Indirect):
                    vk.vkCmdDispatchIndirect(commands, store.buffer(groups.buffer).handle, groups.offset)
                else:
                    vk.vkCmdDispatch(commands, *(evaluate(count, values) for count in groups))
            case Draw():
                self._draw(commands, step, values)
            case Fill():
                store.buffer(step.buffer).record_fill(commands, step.value)
            case Copy() if store.is_image(step.source):
                store.image(step.source).record_copy(commands, store.buffer(step.target))
            case Copy():
                source = store.buffer(step.source)
                source.record_copy(commands, store.buffer(step.target), source.size)

    def _draw(self, commands: Handle, step: Draw, values: Mapping[str, int]) -> None:
        render_pass, target = self._store.pipeline(step).render_pass, self._store.image(step.target)
        size = dict(zip(("width", "height"), target.size, strict=True))
        framebuffer = create(
            self._owner,
            self._device,
            "Framebuffer",
            renderPass=render_pass,
            pAttachments=[target.view],
            layers=1,
            **size,
        )
        area = vk.VkRect2D(extent=vk.VkExtent2D(**size))
        begin = vk.VkRenderPassBeginInfo(
            renderPass=render_pass,
            framebuffer=framebuffer,
            renderArea=area,
            pClearValues=vk.ffi.new("VkClearValue[1]"),
        )
        vk.vkCmdBeginRenderPass(commands, begin, vk.VK_SUBPASS_CONTENTS_INLINE)
        self._bind(commands, step, values)
        vk.vkCmdSetViewport(commands, 0, 1, [vk.VkViewport(maxDepth=1.0, **size)])
        vk.vkCmdSetScissor(commands, 0, 1, [area])
        if isinstance(step.vertices, Indirect):
            counts = self._store.buffer(step.vertices.buffer)
            vk.vkCmdDrawIndirect(commands, counts.handle, step.vertices.offset, 1, 16)
        else:
            vk.vkCmdDraw(commands, evaluate(step.vertices, values), 1, 0, 0)
        vk.vkCmdEndRenderPass(commands)

    def _bind(self, commands: Handle, step: Dispatch | Draw, values: Mapping[str, int]) -> None:
        pipeline = self._store.pipeline(step)
        vk.vkCmdBindPipeline(commands, pipeline.point, pipeline.handle)
        if step.bindings:
            key = pipeline, step.bindings
            if key not in self._sets:
                self._sets[key] = self._descriptor_set(*key)
            vk.vkCmdBindDescriptorSets(
                commands, pipeline.point, pipeline.layout, 0, 1, [self._sets[key]], 0, None
            )
        if step.push:
            words = [evaluate(word, values) & 0xFFFFFFFF for word in step.push]
            padded = vk.ffi.new(f"uint32_t[{PUSH_BYTES // 4}]", words)
            vk.vkCmdPushConstants(commands, pipeline.layout, pipeline.stages, 0, PUSH_BYTES, padded)

    def _descriptor_set(self, pipeline: GpuPipeline, bindings: tuple[Binding, ...]) -> Handle:
        sizes = [
            vk.VkDescriptorPoolSize(type=each.kind, descriptorCount=len(each.resources)) for each in bindings
        ]
        pool = create(self._owner, self._device, "DescriptorPool", maxSets=1, pPoolSizes=sizes)
        info = vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=[pipeline.set_layout])
        made = vk.vkAllocateDescriptorSets(self._device, info)[0]
        writes = [
            vk.VkWriteDescriptorSet(
                dstSet=made, dstBinding=each.number, descriptorType=each.kind, **self._descriptors(each)
            )
            for each in bindings
        ]
        vk.vkUpdateDescriptorSets(self._device, len(writes), writes, 0, None)
        return made

    def _descriptors(self, binding: Binding) -> dict[str, list[Handle]]:
        if binding.kind in (Kind.UNIFORM_BUFFER, Kind.STORAGE_BUFFER):
            buffers = map(self._store.buffer, binding.resources)
            return {
                "pBufferInfo": [vk.VkDescriptorBufferInfo(buffer=b.handle, range=b.padded) for b in buffers]
            }
        common = {"sampler": self._store.context.sampler, "imageLayout": vk.VK_IMAGE_LAYOUT_GENERAL}
        images = map(self._store.image, binding.resources)
        return {"pImageInfo": [vk.VkDescriptorImageInfo(imageView=image.view, **common) for image in images]}
