// A plan's pipelines, compiled when a list first uses them.
#include "executor.h"

static bool same_layout(const Plan *plan, const WirePassRow *a, const WirePassRow *b) {
    TRY(a->bindings.count == b->bindings.count);
    const WireBindingRow *first = plan->bindings + a->bindings.first, *second = plan->bindings + b->bindings.first;
    uint32_t matches = 0;
    for (const WireBindingRow *x = first; x < first + a->bindings.count; x++)
        for (const WireBindingRow *y = second; y < second + b->bindings.count; y++)
            matches += x->number == y->number && x->kind == y->kind && x->resources.count == y->resources.count;
    return matches == a->bindings.count;
}

static bool make_layout(Executor *ex, Pipeline *it, Error *error) {
    VkShaderStageFlags stages = it->pass->type == PASS_DRAW ? VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT
                                                            : VK_SHADER_STAGE_COMPUTE_BIT;
    VkDescriptorSetLayoutBinding bindings[MAX_BINDINGS];
    for (uint32_t i = 0; i < it->pass->bindings.count; i++) {
        const WireBindingRow *row = &ex->plan.bindings[it->pass->bindings.first + i];
        bindings[i] = (VkDescriptorSetLayoutBinding){row->number, row->kind, row->resources.count, stages, NULL};
    }
    VkDescriptorSetLayoutCreateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                           .bindingCount = it->pass->bindings.count, .pBindings = bindings};
    TRY(gpu_check(vkCreateDescriptorSetLayout(ex->gpu->device, &set, NULL, &it->set_layout), "creating a layout",
                  error));
    VkPipelineLayoutCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1,
                                       .pSetLayouts = &it->set_layout, .pushConstantRangeCount = 1,
                                       .pPushConstantRanges = &(VkPushConstantRange){stages, 0, WIRE_PUSH_BYTES}};
    return gpu_check(vkCreatePipelineLayout(ex->gpu->device, &info, NULL, &it->layout), "creating a layout", error);
}

static bool make_render_pass(Gpu *gpu, Pipeline *it, Error *error) {
    bool surface = it->pass->target == RESOURCE_SURFACE;
    VkAttachmentDescription target = {
        .format = it->format,
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
        .storeOp = VK_ATTACHMENT_STORE_OP_STORE,
        .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
        .stencilStoreOp = VK_ATTACHMENT_STORE_OP_DONT_CARE,
        .initialLayout = surface ? VK_IMAGE_LAYOUT_UNDEFINED : VK_IMAGE_LAYOUT_GENERAL,
        .finalLayout = surface ? VK_IMAGE_LAYOUT_PRESENT_SRC_KHR : VK_IMAGE_LAYOUT_GENERAL};
    VkAttachmentReference colour = {0, surface ? VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL : VK_IMAGE_LAYOUT_GENERAL};
    VkSubpassDescription subpass = {.colorAttachmentCount = 1, .pColorAttachments = &colour};
    // The surface's change of layout has to come after the wait for its image.
    VkSubpassDependency acquired = {
        VK_SUBPASS_EXTERNAL, 0, VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,
        VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,
        .dstAccessMask = VK_ACCESS_COLOR_ATTACHMENT_READ_BIT | VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT};
    VkRenderPassCreateInfo info = {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                   .attachmentCount = 1,
                                   .pAttachments = &target,
                                   .subpassCount = 1,
                                   .pSubpasses = &subpass,
                                   .dependencyCount = surface,
                                   .pDependencies = &acquired};
    return gpu_check(vkCreateRenderPass(gpu->device, &info, NULL, &it->render_pass), "creating a render pass", error);
}

static VkResult compile_graphics(Executor *ex, Pipeline *it, const VkPipelineShaderStageCreateInfo stages[2],
                                 bool blend) {
    VkPipelineVertexInputStateCreateInfo input = {.sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    VkPipelineInputAssemblyStateCreateInfo assembly = {VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                                                       .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    VkPipelineViewportStateCreateInfo viewport = {VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
                                                  .viewportCount = 1, .scissorCount = 1};
    VkPipelineRasterizationStateCreateInfo raster = {VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
                                                     .lineWidth = 1};
    VkPipelineMultisampleStateCreateInfo samples = {VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                                    .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    VkPipelineColorBlendAttachmentState over = {.blendEnable = blend, .colorWriteMask = 0xF};
    over.srcColorBlendFactor = over.srcAlphaBlendFactor = VK_BLEND_FACTOR_ONE;
    over.dstColorBlendFactor = over.dstAlphaBlendFactor = VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA;
    VkPipelineColorBlendStateCreateInfo blending = {VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                    .attachmentCount = 1, .pAttachments = &over};
    VkDynamicState states[] = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
    VkPipelineDynamicStateCreateInfo dynamic = {VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
                                                .dynamicStateCount = COUNT(states), .pDynamicStates = states};
    VkGraphicsPipelineCreateInfo info = {VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                         .stageCount = 2,
                                         .pStages = stages,
                                         .pVertexInputState = &input,
                                         .pInputAssemblyState = &assembly,
                                         .pViewportState = &viewport,
                                         .pRasterizationState = &raster,
                                         .pMultisampleState = &samples,
                                         .pColorBlendState = &blending,
                                         .pDynamicState = &dynamic,
                                         .layout = it->layout,
                                         .renderPass = it->render_pass};
    return vkCreateGraphicsPipelines(ex->gpu->device, ex->cache, 1, &info, NULL, &it->pipeline);
}

static VkResult compile(Executor *ex, Pipeline *it) {
    const WirePipelineRow *row = &ex->plan.pipelines[it->pass->value];
    VkSpecializationMapEntry entries[MAX_CONSTANTS];
    for (uint32_t i = 0; i < row->constants.count; i++) entries[i] = (VkSpecializationMapEntry){i, 4 * i, 4};
    VkSpecializationInfo constants = {row->constants.count, entries, 4 * row->constants.count,
                                      ex->plan.words + row->constants.first};
    bool draws = it->pass->type == PASS_DRAW;
    VkPipelineShaderStageCreateInfo stages[2] = {0};
    VkResult result = VK_SUCCESS;
    for (int i = 0; i <= draws && !result; i++) {
        WireSpan code = i ? row->fragment_code : row->code;
        stages[i] = (VkPipelineShaderStageCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                      .pName = "main", .pSpecializationInfo = &constants,
                                                      .stage = i       ? VK_SHADER_STAGE_FRAGMENT_BIT
                                                               : draws ? VK_SHADER_STAGE_VERTEX_BIT
                                                                       : VK_SHADER_STAGE_COMPUTE_BIT};
        VkShaderModuleCreateInfo module = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                           .codeSize = 4 * (size_t)code.count, .pCode = ex->plan.words + code.first};
        result = vkCreateShaderModule(ex->gpu->device, &module, NULL, &stages[i].module);
    }
    VkComputePipelineCreateInfo compute = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .stage = stages[0],
                                           .layout = it->layout};
    if (!result)
        result = draws ? compile_graphics(ex, it, stages, row->blend != 0)
                       : vkCreateComputePipelines(ex->gpu->device, ex->cache, 1, &compute, NULL, &it->pipeline);
    for (int i = 0; i < 2; i++) vkDestroyShaderModule(ex->gpu->device, stages[i].module, NULL);
    return result;
}

static bool make_pipeline(Executor *ex, Pipeline *it, Error *error) {
    TRY(make_layout(ex, it, error));
    TRY(it->pass->type != PASS_DRAW || make_render_pass(ex->gpu, it, error));
    // If the compiler crashes, this strike is never taken back.
    uint32_t strikes = store_strikes(ex->store, &ex->plan, ex->gpu);
    store_set_strikes(ex->store, &ex->plan, ex->gpu, strikes + 1);
    VkResult result = compile(ex, it);
    store_set_strikes(ex->store, &ex->plan, ex->gpu, strikes);

    char what[96];
    snprintf(what, sizeof what, "compiling the shader '%s'", ex->plan.pipelines[it->pass->value].name);
    if (gpu_check(result, what, error)) return true;
    if (error->problem == PROBLEM_VULKAN) error->problem = PROBLEM_BAD_SHADERS;
    return false;
}

static void destroy(Gpu *gpu, Pipeline *it) {
    vkDestroyPipeline(gpu->device, it->pipeline, NULL);
    vkDestroyRenderPass(gpu->device, it->render_pass, NULL);
    vkDestroyPipelineLayout(gpu->device, it->layout, NULL);
    vkDestroyDescriptorSetLayout(gpu->device, it->set_layout, NULL);
    free(it);
}

const Pipeline *pipeline_for(Executor *ex, const WirePassRow *pass, VkFormat format, Error *error) {
    for (const Pipeline *it = ex->pipelines; it; it = it->next) {
        bool same_target = (it->pass->target == RESOURCE_SURFACE) == (pass->target == RESOURCE_SURFACE);
        if (it->pass->value != pass->value || it->format != format || !same_target) continue;
        if (same_layout(&ex->plan, it->pass, pass)) return it;
        fail(error, PROBLEM_MALFORMED, "the passes of '%s' differ in their bindings",
             ex->plan.pipelines[pass->value].name);
        return NULL;
    }
    Pipeline *it = allocate(1, sizeof *it);
    *it = (Pipeline){.next = ex->pipelines, .pass = pass, .format = format};
    if (make_pipeline(ex, it, error)) return ex->pipelines = it;
    destroy(ex->gpu, it);
    return NULL;
}

void pipelines_destroy(Executor *ex) {
    for (Pipeline *it; (it = ex->pipelines); destroy(ex->gpu, it)) ex->pipelines = it->next;
}
