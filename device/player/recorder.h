// A pass list while it is being recorded.
#pragma once
#include "executor.h"

// What a dispatch or a draw needs, made once however often it is repeated.
typedef struct {
    const Pipeline *pipeline;
    VkDescriptorSet set;
    VkExtent2D extent;
} Prepared;

typedef struct {
    Executor *ex;
    Recording *out;
    const Surface *surface;
    const WirePassRow *passes;
    uint32_t count;
    Prepared *prepared;
    VkCommandBuffer commands;
    uint32_t stage;
    Error *error;
} Recorder;

static inline const Resource *resource(Recorder *r, uint32_t index) {
    return resource_ensure(r->ex, index, r->out->key.slot, r->error) ? resource_at(r->ex, index, r->out->key.slot)
                                                                     : NULL;
}

static inline uint64_t formula(const Recorder *r, WireSpan span, uint32_t i) {
    return r->ex->values[r->ex->plan.words[span.first + i]];
}

// shader_pass.c: the dispatch or draw at this place in the list.
bool record_shader_pass(Recorder *r, uint32_t i);
