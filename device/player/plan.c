#include "plan.h"

// Far above what a renderer needs. They keep the checks quick, and the executor's own tables small.
enum { MAX_ROWS = 1 << 16, MAX_OBJECTS = 1 << 12, MAX_ARRAY = 1 << 10 };
enum { SPIRV_MAGIC = 0x07230203, SPIRV_HEADER_WORDS = 5 };

static bool within(WireSpan span, uint32_t count) { return span.first <= count && span.count <= count - span.first; }

static bool named(const char name[48]) { return !name[47]; }

static bool has_type(const Plan *plan, uint32_t resource, uint32_t type) {
    return resource < plan->header->resources && plan->resources[resource].type == type;
}

bool plan_is_buffer(const Plan *plan, uint32_t resource) {
    return resource == RESOURCE_FRAME_BLOCK || resource == RESOURCE_STATUS || has_type(plan, resource, RESOURCE_BUFFER);
}

static bool good_node(const Plan *plan, uint32_t i) {
    const WireNode *node = &plan->nodes[i];
    if (node->type == NODE_VARIABLE) return node->a < FIRST_PLAN_VARIABLE + plan->header->variables;
    if (node->type == NODE_OPERATION) return node->a < i && node->b < i && node->operator <= OPERATOR_MAX;
    return node->type == NODE_CONSTANT;
}

static bool good_variable(const Plan *plan, uint32_t i) {
    return i < WIRE_FIRST_COUNTER && named(plan->variables[i].name);
}

static bool good_resource(const Plan *plan, uint32_t i) {
    const WireResourceRow *row = &plan->resources[i];
    TRY(named(row->name) && (row->type == RESOURCE_BUFFER || !row->contents.bytes));
    if (i < RESOURCE_BUFFER) return row->type == i;
    TRY(row->width < plan->header->nodes);
    if (row->type == RESOURCE_BUFFER) return true;
    return row->type == RESOURCE_IMAGE && row->height < plan->header->nodes &&
           (row->format == FORMAT_RGBA8 || row->format == FORMAT_RGBA16F || row->format == FORMAT_R32F);
}

static bool good_code(const Plan *plan, WireSpan code) {
    return within(code, plan->header->words) && code.count >= SPIRV_HEADER_WORDS &&
           plan->words[code.first] == SPIRV_MAGIC;
}

static bool good_pipeline(const Plan *plan, uint32_t i) {
    const WirePipelineRow *row = &plan->pipelines[i];
    return named(row->name) && good_code(plan, row->code) &&
           (!row->fragment_code.count || good_code(plan, row->fragment_code)) &&
           within(row->constants, plan->header->words) && row->constants.count <= MAX_CONSTANTS;
}

static bool good_binding(const Plan *plan, uint32_t i) {
    const WireBindingRow *row = &plan->bindings[i];
    bool images = row->kind == KIND_SAMPLED_IMAGE || row->kind == KIND_STORAGE_IMAGE;
    TRY(images || row->kind == KIND_UNIFORM_BUFFER || row->kind == KIND_STORAGE_BUFFER);
    TRY(row->number < MAX_ARRAY && within(row->resources, plan->header->words));
    TRY(row->resources.count >= 1 && row->resources.count <= MAX_ARRAY);
    for (uint32_t k = 0; k < row->resources.count; k++) {
        uint32_t resource = plan->words[row->resources.first + k];
        TRY(images ? has_type(plan, resource, RESOURCE_IMAGE) : plan_is_buffer(plan, resource));
    }
    return true;
}

static bool good_formulas(const Plan *plan, WireSpan span, uint32_t least, uint32_t most) {
    TRY(within(span, plan->header->words) && span.count >= least && span.count <= most);
    for (uint32_t k = 0; k < span.count; k++) TRY(plan->words[span.first + k] < plan->header->nodes);
    return true;
}

static bool good_shader_pass(const Plan *plan, const WirePassRow *pass, uint32_t counts) {
    TRY(pass->value < plan->header->pipelines);
    TRY((pass->type == PASS_DRAW) == (plan->pipelines[pass->value].fragment_code.count > 0));
    TRY(within(pass->bindings, plan->header->bindings) && pass->bindings.count <= MAX_BINDINGS);
    TRY(good_formulas(plan, pass->push, 0, WIRE_PUSH_BYTES / 4));
    if (pass->source == WIRE_NONE) return good_formulas(plan, pass->counts, counts, counts);
    return plan_is_buffer(plan, pass->source) && pass->offset % 4 == 0;
}

static bool is_host_buffer(const Plan *plan, uint32_t resource) {
    return has_type(plan, resource, RESOURCE_BUFFER) && plan->resources[resource].host;
}

static bool good_pass(const Plan *plan, uint32_t i) {
    const WirePassRow *pass = &plan->passes[i];
    switch (pass->type) {
    case PASS_DISPATCH: return good_shader_pass(plan, pass, 3) && pass->target == WIRE_NONE;
    case PASS_DRAW:
        return good_shader_pass(plan, pass, 1) &&
               (pass->target == RESOURCE_SURFACE || has_type(plan, pass->target, RESOURCE_IMAGE));
    case PASS_FILL: return plan_is_buffer(plan, pass->target);
    case PASS_COPY:
        return (plan_is_buffer(plan, pass->source) || has_type(plan, pass->source, RESOURCE_IMAGE)) &&
               plan_is_buffer(plan, pass->target) && pass->source != pass->target;
    case PASS_HOST_SORT:
        return is_host_buffer(plan, pass->source) && is_host_buffer(plan, pass->target) &&
               pass->source != pass->target && pass->value < WIRE_MAX_STAGES;
    case PASS_STAGE: return pass->value < WIRE_MAX_STAGES;
    case PASS_REPEAT: return good_formulas(plan, pass->counts, 1, 1);
    default: return pass->type == PASS_BARRIER || pass->type == PASS_SPLIT;
    }
}

static bool good_list(const Plan *plan, uint32_t i) {
    WireSpan passes = plan->lists[i].passes;
    TRY(named(plan->lists[i].name) && within(passes, plan->header->passes));
    TRY(plan->lists[i].stage < WIRE_MAX_STAGES || plan->lists[i].stage == WIRE_NONE);
    uint32_t repeated = 0;  // rows that remain of a repeat
    for (uint32_t k = 0; k < passes.count; k++) {
        const WirePassRow *pass = &plan->passes[passes.first + k];
        TRY(pass->type != PASS_REPEAT || !repeated);
        repeated = pass->type == PASS_REPEAT ? pass->value : repeated - (repeated > 0);
    }
    return !repeated;
}

static bool locate_tables(Plan *plan, size_t bytes) {
    const WirePlanHeader *h = plan->header;
    uint64_t at = sizeof *h;
#define TABLE(name, most) \
    TRY(h->name <= (most) && at + (uint64_t)h->name * sizeof *plan->name <= bytes); \
    plan->name = (const void *)((const uint8_t *)h + at); \
    at += (uint64_t)h->name * sizeof *plan->name
    TABLE(nodes, MAX_ROWS);
    TABLE(variables, WIRE_FIRST_COUNTER);
    TABLE(resources, MAX_OBJECTS);
    TABLE(pipelines, MAX_OBJECTS);
    TABLE(bindings, MAX_ROWS);
    TABLE(passes, MAX_ROWS);
    TABLE(lists, MAX_OBJECTS);
    TABLE(words, WIRE_MAX_MESSAGE_BYTES / 4);
    return at == bytes && h->resources >= RESOURCE_BUFFER;
}

static bool check(Plan *plan, size_t bytes, Error *error) {
    if (!locate_tables(plan, bytes)) return fail(error, PROBLEM_MALFORMED, "the plan's tables do not fill its bytes");
    const WirePlanHeader *h = plan->header;
    const struct {
        const char *name;
        uint32_t count;
        bool (*good)(const Plan *, uint32_t);
    } tables[] = {
        {"formula", h->nodes, good_node},
        {"variable", h->variables, good_variable},
        {"resource", h->resources, good_resource},
        {"pipeline", h->pipelines, good_pipeline},
        {"binding", h->bindings, good_binding},
        {"pass", h->passes, good_pass},
        {"list", h->lists, good_list},
    };
    for (uint32_t t = 0; t < COUNT(tables); t++)
        for (uint32_t i = 0; i < tables[t].count; i++)
            if (!tables[t].good(plan, i))
                return fail(error, PROBLEM_MALFORMED, "%s %u of the plan is not valid", tables[t].name, i);
    return true;
}

bool header_check(const void *data, size_t bytes, const char *what, Error *error) {
    WireFileHeader header = {0};
    if (bytes >= sizeof header) memcpy(&header, data, sizeof header);
    if (header.magic != WIRE_MAGIC) return fail(error, PROBLEM_MALFORMED, "the %s is not Splatscope's", what);
    return header.version == WIRE_VERSION ||
           fail(error, PROBLEM_MALFORMED, "the %s has version %u, and this player reads %u", what, header.version,
                WIRE_VERSION);
}

bool plan_parse(Plan *plan, const void *data, size_t bytes, Error *error) {
    *plan = (Plan){0};
    TRY(header_check(data, bytes, "plan", error));
    if (bytes < sizeof *plan->header || bytes > WIRE_MAX_MESSAGE_BYTES)
        return fail(error, PROBLEM_MALFORMED, "a plan cannot have %zu bytes", bytes);
    if (!(plan->header = malloc(bytes))) return fail(error, PROBLEM_OUT_OF_MEMORY, "there is no room for the plan");
    memcpy(plan->header, data, bytes);
    if (check(plan, bytes, error)) return true;
    plan_free(plan);
    return false;
}

bool plan_parse_next(Plan *plan, const uint8_t *deployment, size_t bytes, size_t *offset, Error *error) {
    *error = (Error){0};
    if (!*offset) {
        TRY(header_check(deployment, bytes, "deployment", error));
        *offset = sizeof(WireFileHeader);
    }
    if (*offset == bytes) return false;
    uint32_t length = UINT32_MAX;
    if (bytes - *offset >= sizeof length) memcpy(&length, deployment + *offset, sizeof length);
    size_t start = *offset + sizeof length;
    if (start + length > bytes) return fail(error, PROBLEM_MALFORMED, "the deployment is cut off");
    *offset = start + length;
    return plan_parse(plan, deployment + start, length, error);
}

void plan_free(Plan *plan) {
    free(plan->header);
    *plan = (Plan){0};
}

static uint64_t apply(uint32_t operator, uint64_t a, uint64_t b) {
    switch (operator) {
    case OPERATOR_ADD: return a + b;
    case OPERATOR_SUBTRACT: return a > b ? a - b : 0;
    case OPERATOR_MULTIPLY: return a * b;
    case OPERATOR_DIVIDE: return b ? a / b : 0;
    case OPERATOR_MIN: return MIN(a, b);
    default: return MAX(a, b);
    }
}

void plan_evaluate(const Plan *plan, const uint64_t variables[MAX_VARIABLES], uint64_t *values) {
    for (uint32_t i = 0; i < plan->header->nodes; i++) {
        const WireNode *node = &plan->nodes[i];
        values[i] = node->type == NODE_CONSTANT   ? (uint64_t)node->b << 32 | node->a
                    : node->type == NODE_VARIABLE ? variables[node->a]
                                                  : apply(node->operator, values[node->a], values[node->b]);
    }
}

uint32_t plan_find_list(const Plan *plan, const char *name) {
    for (uint32_t i = 0; i < plan->header->lists; i++)
        if (!strcmp(plan->lists[i].name, name)) return i;
    return WIRE_NONE;
}

uint32_t plan_find_buffer(const Plan *plan, const char *name) {
    for (uint32_t i = 0; i < plan->header->resources; i++)
        if (plan_is_buffer(plan, i) && !strcmp(plan->resources[i].name, name)) return i;
    return WIRE_NONE;
}
