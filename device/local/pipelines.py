"""Compute and graphics pipelines, with their layouts."""

from contextlib import ExitStack
from typing import NamedTuple

from device.local.api import Handle, create, vk
from device.local.context import Context
from device.plan import PUSH_BYTES, ComputePipeline, Dispatch, Draw, Format, GraphicsPipeline, Kind


class Recipe(NamedTuple):
    """All that decides a pipeline, so that an equal recipe in the next plan needs no compiling."""

    source: ComputePipeline | GraphicsPipeline
    layout: tuple[tuple[int, Kind, int], ...]  # number, kind, count
    target: Format | None

    @staticmethod
    def of(
        source: ComputePipeline | GraphicsPipeline, step: Dispatch | Draw, target: Format | None
    ) -> Recipe:
        layout = sorted((each.number, each.kind, len(each.resources)) for each in step.bindings)
        return Recipe(source, tuple(layout), target)


class GpuPipeline:
    def __init__(self, context: Context, recipe: Recipe, flags: int = 0) -> None:
        self._device = device = context.device
        source = recipe.source
        if isinstance(source, ComputePipeline):
            self.point, self.stages = vk.VK_PIPELINE_BIND_POINT_COMPUTE, vk.VK_SHADER_STAGE_COMPUTE_BIT
        else:
            self.point = vk.VK_PIPELINE_BIND_POINT_GRAPHICS
            self.stages = vk.VK_SHADER_STAGE_VERTEX_BIT | vk.VK_SHADER_STAGE_FRAGMENT_BIT
        bindings = [
            vk.VkDescriptorSetLayoutBinding(
                binding=number, descriptorType=kind, descriptorCount=count, stageFlags=self.stages
            )
            for number, kind, count in recipe.layout
        ]
        push = vk.VkPushConstantRange(stageFlags=self.stages, size=PUSH_BYTES)
        with ExitStack() as owner, ExitStack() as modules:
            self.set_layout = create(owner, device, "DescriptorSetLayout", pBindings=bindings)
            self.layout = create(
                owner, device, "PipelineLayout", pSetLayouts=[self.set_layout], pPushConstantRanges=[push]
            )
            if isinstance(source, ComputePipeline):
                stage = self._stage(modules, self.stages, source.spirv, source.constants)
                info = vk.VkComputePipelineCreateInfo(flags=flags, stage=stage, layout=self.layout)
                made = vk.vkCreateComputePipelines(device, vk.ffi.NULL, 1, [info], None)
            else:
                self.render_pass = self._render_pass(owner, recipe.target)
                info = self._graphics(modules, source, flags)
                made = vk.vkCreateGraphicsPipelines(device, vk.ffi.NULL, 1, [info], None)
            self.handle = made[0]
            owner.callback(vk.vkDestroyPipeline, device, self.handle, None)
            self.close = owner.pop_all().close

    def _stage(self, owner: ExitStack, stage: int, spirv: bytes, constants: tuple[int, ...]) -> Handle:
        entries = [
            vk.VkSpecializationMapEntry(constantID=i, offset=4 * i, size=4) for i in range(len(constants))
        ]
        return vk.VkPipelineShaderStageCreateInfo(
            stage=stage,
            module=create(owner, self._device, "ShaderModule", codeSize=len(spirv), pCode=spirv),
            pName="main",
            pSpecializationInfo=vk.VkSpecializationInfo(
                pMapEntries=entries, dataSize=4 * len(constants), pData=vk.ffi.new("uint32_t[]", constants)
            ),
        )

    def _render_pass(self, owner: ExitStack, target: Format | None) -> Handle:
        general = vk.VK_IMAGE_LAYOUT_GENERAL
        attachment = vk.VkAttachmentDescription(
            format=target,
            samples=1,
            loadOp=vk.VK_ATTACHMENT_LOAD_OP_CLEAR,
            storeOp=vk.VK_ATTACHMENT_STORE_OP_STORE,
            initialLayout=general,
            finalLayout=general,
        )
        subpass = vk.VkSubpassDescription(pColorAttachments=[vk.VkAttachmentReference(layout=general)])
        return create(owner, self._device, "RenderPass", pAttachments=[attachment], pSubpasses=[subpass])

    def _graphics(self, modules: ExitStack, source: GraphicsPipeline, flags: int) -> Handle:
        over = vk.VkPipelineColorBlendAttachmentState(
            blendEnable=source.blend,
            srcColorBlendFactor=vk.VK_BLEND_FACTOR_ONE,
            dstColorBlendFactor=vk.VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
            srcAlphaBlendFactor=vk.VK_BLEND_FACTOR_ONE,
            dstAlphaBlendFactor=vk.VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
            colorWriteMask=0b1111,
        )
        return vk.VkGraphicsPipelineCreateInfo(
            flags=flags,
            pStages=[
                self._stage(modules, vk.VK_SHADER_STAGE_VERTEX_BIT, source.vertex_spirv, source.constants),
                self._stage(
                    modules, vk.VK_SHADER_STAGE_FRAGMENT_BIT, source.fragment_spirv, source.constants
                ),
            ],
            pVertexInputState=vk.VkPipelineVertexInputStateCreateInfo(),
            pInputAssemblyState=vk.VkPipelineInputAssemblyStateCreateInfo(
                topology=vk.VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST
            ),
            pViewportState=vk.VkPipelineViewportStateCreateInfo(viewportCount=1, scissorCount=1),
            pRasterizationState=vk.VkPipelineRasterizationStateCreateInfo(lineWidth=1.0),
            pMultisampleState=vk.VkPipelineMultisampleStateCreateInfo(rasterizationSamples=1),
            pColorBlendState=vk.VkPipelineColorBlendStateCreateInfo(pAttachments=[over]),
            pDynamicState=vk.VkPipelineDynamicStateCreateInfo(
                pDynamicStates=[vk.VK_DYNAMIC_STATE_VIEWPORT, vk.VK_DYNAMIC_STATE_SCISSOR]
            ),
            layout=self.layout,
            renderPass=self.render_pass,
        )
