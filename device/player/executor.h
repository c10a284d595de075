// Runs a plan, as device/plan.py describes it. resources.c, pipelines.c and recording.c are its parts.
#pragma once
#include "sort.h"
#include "store.h"

typedef struct {
    VkBuffer buffer;
    VkImage image;
    VkImageView view;
    Allocation allocation;   // its memory is NULL until a list needs it
    uint64_t width, height;  // a buffer's width is its size
} Resource;

// A plan's pipeline, for one kind of target.
typedef struct Pipeline {
    struct Pipeline *next;
    const WirePassRow *pass;  // the first that used it, whose bindings gave the layout
    VkFormat format;
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkRenderPass render_pass;
    VkPipeline pipeline;
} Pipeline;

// One submission.
typedef struct {
    VkCommandBuffer commands;
    const WirePassRow *host_sort;  // follows it, or NULL
} Segment;

// What a recording was made for. `position` is the list's place in the run, since it may be there twice.
typedef struct {
    VkImageView surface;
    uint32_t list, slot, position, profile;
} RecordingKey;

typedef struct Recording {
    struct Recording *next;
    RecordingKey key;
    Segment *segments;
    uint32_t segment_count;
    VkDescriptorPool descriptors;
    VkFramebuffer *framebuffers;  // for each pass of the list
    VkQueryPool timestamps;
    uint32_t *stages;  // the stage that each timestamp opens, or WIRE_NONE
    uint64_t *ticks;
    uint32_t timestamp_count;
} Recording;

// A frame in flight.
typedef struct {
    Resource block, status;
    VkFence fence;
    const Recording *recordings[WIRE_MAX_RUN_LISTS];
    uint32_t count;
    bool busy;
    double started_ms;
} Slot;

typedef struct {
    Gpu *gpu;
    Store *store;
    Plan plan;
    bool ready;                         // the device is there and the LOAD list has run
    uint64_t variables[MAX_VARIABLES];  // as the resources and recordings have them
    uint64_t wanted[MAX_VARIABLES];     // as the next frame needs them
    uint64_t *values;                   // of the plan's formulas
    Resource *resources;
    Pipeline *pipelines;
    Recording *recordings;
    VkSampler sampler;
    VkPipelineCache cache;
    Slot slots[FRAMES_IN_FLIGHT];
    uint32_t last_slot;
    double finished_ms;
    Scratch scratch;
} Executor;

typedef struct {
    const struct frame_block *block;
    const uint32_t *lists;
    uint32_t count;
    bool profile;
    const Surface *surface;  // for the last list, or NULL
} Work;

// Takes the plan, and keeps the buffers whose contents are the same. The device must suit its features
// or be stopped.
void executor_load(Executor *ex, Plan *plan);

// Starts the device and runs the LOAD list, if that is still to do.
bool executor_prepare(Executor *ex, Error *error);

// Destroys everything on the device, and the device. The plan stays.
void executor_stop(Executor *ex);
void executor_destroy(Executor *ex);

// True if submitting this block will replace resources. Collect every slot before that.
bool executor_must_resize(Executor *ex, const struct frame_block *block);
bool executor_submit(Executor *ex, uint32_t slot, const Work *work, Error *error);

// Waits for the slot. A frame that is not whole has raised the variables for the next.
bool executor_collect(Executor *ex, uint32_t slot, WireCost *cost, bool *whole, Error *error);

// Submits and collects until the frame is whole.
bool executor_run(Executor *ex, const Work *work, WireCost *cost, Error *error);

// Waits for the device, and abandons the frames in flight and every recording.
void executor_forget(Executor *ex);

// resources.c
Resource *resource_at(Executor *ex, uint32_t index, uint32_t slot);
bool resource_ensure(Executor *ex, uint32_t index, uint32_t slot, Error *error);
bool resource_is_current(const Executor *ex, uint32_t index);
bool resource_read(Executor *ex, const Resource *buffer, uint64_t offset, void *to, size_t bytes, Error *error);
void resource_destroy(Gpu *gpu, Resource *resource);
bool commands_begin(Gpu *gpu, VkCommandBuffer *commands, Error *error);
void commands_barrier(VkCommandBuffer commands, bool to_host);

// pipelines.c
const Pipeline *pipeline_for(Executor *ex, const WirePassRow *pass, VkFormat format, Error *error);
void pipelines_destroy(Executor *ex);

// recording.c
const Recording *recording_for(Executor *ex, RecordingKey key, const Surface *surface, Error *error);
void recordings_destroy(Executor *ex);
