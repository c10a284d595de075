// The HostSort pass of device/plan.py.
#pragma once
#include "support.h"

// Kept from frame to frame. Zero is empty; free `memory` when done.
typedef struct {
    void *memory;
    size_t bytes;
} Scratch;

bool host_sort(const uint32_t *keys, uint64_t keys_bytes, uint32_t *indices, uint64_t indices_bytes, Scratch *scratch,
               Error *error);
