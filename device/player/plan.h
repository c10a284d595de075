// A plan in the binary form of device/wire_tables.py. Once parsed, every index in it is known to be in range.
#pragma once
#include "support.h"

enum { MAX_VARIABLES = FIRST_PLAN_VARIABLE + WIRE_FIRST_COUNTER, MAX_BINDINGS = 32, MAX_CONSTANTS = 64 };

typedef struct {
    WirePlanHeader *header;  // owns the tables; NULL for no plan
    const WireNode *nodes;
    const WireVariableRow *variables;
    const WireResourceRow *resources;
    const WirePipelineRow *pipelines;
    const WireBindingRow *bindings;
    const WirePassRow *passes;
    const WireListRow *lists;
    const uint32_t *words;
} Plan;

// Takes any bytes, and copies them.
bool plan_parse(Plan *plan, const void *data, size_t bytes, Error *error);
void plan_free(Plan *plan);

// The plan at `*offset` of a deployment, moving it on; start at 0. False with no problem at the end.
bool plan_parse_next(Plan *plan, const uint8_t *deployment, size_t bytes, size_t *offset, Error *error);

// For a file of the store, which may come from another version.
bool header_check(const void *data, size_t bytes, const char *what, Error *error);

// The value of every node.
void plan_evaluate(const Plan *plan, const uint64_t variables[MAX_VARIABLES], uint64_t *values);

// WIRE_NONE when the plan has no such thing.
uint32_t plan_find_list(const Plan *plan, const char *name);
uint32_t plan_find_buffer(const Plan *plan, const char *name);

bool plan_is_buffer(const Plan *plan, uint32_t resource);
