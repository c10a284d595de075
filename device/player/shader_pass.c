// Records dispatches and draws, with their descriptors and framebuffers.
#include "recorder.h"

static bool write_descriptor(Recorder *r, VkDescriptorSet set, const WireBindingRow *binding, uint32_t element) {
    const Plan *plan = &r->ex->plan;
    uint32_t index = plan->words[binding->resources.first + element];
    const Resource *it = resource(r, index);
    TRY(it);
    if (it->buffer && it->width > MIN(plan->header->binding_bytes, r->ex->gpu->description.limits.binding_bytes))
        return fail(r->error, PROBLEM_OVER_LIMIT, "the buffer '%s' needs %.1f MB, more than one binding",
                    plan->resources[index].name, (double)it->width / 1e6);
    VkWriteDescriptorSet write = {
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
        NULL,
        set,
        binding->number,
        element,
        1,
        binding->kind,
        .pImageInfo = &(VkDescriptorImageInfo){r->ex->sampler, it->view, VK_IMAGE_LAYOUT_GENERAL},
        .pBufferInfo = &(VkDescriptorBufferInfo){it->buffer, 0, VK_WHOLE_SIZE}};
    vkUpdateDescriptorSets(r->ex->gpu->device, 1, &write, 0, NULL);
    return true;
}

static bool prepare(Recorder *r, uint32_t i) {
    const WirePassRow *pass = &r->passes[i];
    Prepared *it = &r->prepared[i];
    VkDevice device = r->ex->gpu->device;
    Surface target = {0};
    if (pass->target == RESOURCE_SURFACE) {
        if (!r->surface) return fail(r->error, PROBLEM_MALFORMED, "a list draws on the screen, and there is none");
        target = *r->surface;
    } else if (pass->type == PASS_DRAW) {
        const Resource *image = resource(r, pass->target);
        TRY(image);
        target = (Surface){image->view, r->ex->plan.resources[pass->target].format,
                           .extent = {(uint32_t)image->width, (uint32_t)image->height}};
    }
    TRY(it->pipeline = pipeline_for(r->ex, pass, target.format, r->error));
    it->extent = target.extent;
    VkFramebufferCreateInfo framebuffer = {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                           NULL,
                                           0,
                                           it->pipeline->render_pass,
                                           1,
                                           &target.view,
                                           target.extent.width,
                                           target.extent.height,
                                           1};
    if (pass->type == PASS_DRAW)
        TRY(gpu_check(vkCreateFramebuffer(device, &framebuffer, NULL, &r->out->framebuffers[i]),
                      "creating a framebuffer", r->error));

    VkDescriptorSetAllocateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL, r->out->descriptors, 1,
                                       &it->pipeline->set_layout};
    TRY(gpu_check(vkAllocateDescriptorSets(device, &set, &it->set), "allocating descriptors", r->error));
    for (uint32_t b = 0; b < pass->bindings.count; b++) {
        const WireBindingRow *binding = &r->ex->plan.bindings[pass->bindings.first + b];
        for (uint32_t k = 0; k < binding->resources.count; k++) TRY(write_descriptor(r, it->set, binding, k));
    }
    return true;
}

bool record_shader_pass(Recorder *r, uint32_t i) {
    const WirePassRow *pass = &r->passes[i];
    const Prepared *it = &r->prepared[i];
    TRY(it->pipeline || prepare(r, i));
    bool draws = pass->type == PASS_DRAW;
    const char *name = r->ex->plan.pipelines[pass->value].name;

    const Resource *indirect = NULL;
    uint32_t counts[3] = {0}, push[WIRE_PUSH_BYTES / 4] = {0};
    if (pass->source != WIRE_NONE) {
        TRY(indirect = resource(r, pass->source));
        if (pass->offset + (draws ? sizeof(VkDrawIndirectCommand) : sizeof(VkDispatchIndirectCommand)) >
            indirect->width)
            return fail(r->error, PROBLEM_MALFORMED, "the counts of '%s' lie outside their buffer", name);
    }
    uint32_t most = draws ? UINT32_MAX : MIN(r->ex->plan.header->groups, r->ex->gpu->description.limits.groups);
    for (uint32_t k = 0; !indirect && k < pass->counts.count; k++) {
        uint64_t count = formula(r, pass->counts, k);
        if (count > most)
            return fail(r->error, PROBLEM_OVER_LIMIT, "'%s' needs %.0f groups, more than %u", name, (double)count,
                        most);
        counts[k] = (uint32_t)count;
    }
    for (uint32_t k = 0; k < pass->push.count; k++) push[k] = (uint32_t)formula(r, pass->push, k);

    VkPipelineBindPoint point = draws ? VK_PIPELINE_BIND_POINT_GRAPHICS : VK_PIPELINE_BIND_POINT_COMPUTE;
    VkShaderStageFlags stages =
        draws ? VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT : VK_SHADER_STAGE_COMPUTE_BIT;
    VkRect2D area = {.extent = it->extent};
    VkRenderPassBeginInfo begin = {
        VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, NULL, it->pipeline->render_pass, r->out->framebuffers[i], area, 1,
        &(VkClearValue){.color.float32 = {0}}};
    if (draws) vkCmdBeginRenderPass(r->commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdBindPipeline(r->commands, point, it->pipeline->pipeline);
    vkCmdBindDescriptorSets(r->commands, point, it->pipeline->layout, 0, 1, &it->set, 0, NULL);
    vkCmdPushConstants(r->commands, it->pipeline->layout, stages, 0, sizeof push, push);
    if (draws) {
        vkCmdSetViewport(r->commands, 0, 1,
                         &(VkViewport){0, 0, (float)area.extent.width, (float)area.extent.height, 0, 1});
        vkCmdSetScissor(r->commands, 0, 1, &area);
        if (indirect) vkCmdDrawIndirect(r->commands, indirect->buffer, pass->offset, 1, 0);
        else vkCmdDraw(r->commands, counts[0], 1, 0, 0);
        vkCmdEndRenderPass(r->commands);
    } else if (indirect) {
        vkCmdDispatchIndirect(r->commands, indirect->buffer, pass->offset);
    } else {
        vkCmdDispatch(r->commands, counts[0], counts[1], counts[2]);
    }
    return true;
}
