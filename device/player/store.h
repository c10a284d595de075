// The player's folder: blobs named by their hash, the last deployment and view, and the plans that failed.
// A file appears under its name only once it is whole.
#pragma once
#include "frontend.h"
#include "plan.h"

typedef struct {
    const char *folder;
    const Frontend *frontend;  // for an exported app's assets
    bool uploading;
    int fd;
    WireChunk next;  // what the upload's next chunk must be
    Error failure;   // of the upload; it is kept for the answer to the last chunk
} Store;

void store_open(Store *store, const char *folder, const Frontend *frontend);

// The contents, to be freed, or NULL.
uint8_t *store_read(const Store *store, const char *name, size_t *bytes);
bool store_write(const Store *store, const char *name, const void *data, size_t bytes, Error *error);

bool store_open_blob(const Store *store, const WireBlobName *blob, Extent *extent);
bool store_has_blob(const Store *store, const WireBlobName *blob);
uint8_t *store_read_blob(const Store *store, const WireBlobName *blob, Error *error);
bool extent_read(const Extent *extent, uint64_t offset, void *to, size_t bytes);

// Deletes blobs that are not offered, loaded or in the stored deployment, as far as need be.
bool store_make_room(Store *store, uint64_t needed, const WireBlobName *offered, size_t count, const Plan *loaded,
                     Error *error);

bool store_chunk(Store *store, const WireChunk *chunk, const void *data, size_t bytes, Error *error);
void store_end_upload(Store *store);

// How often a plan has crashed the compiler or lost the device, with this driver.
uint32_t store_strikes(const Store *store, const Plan *plan, const Gpu *gpu);
void store_set_strikes(const Store *store, const Plan *plan, const Gpu *gpu, uint32_t strikes);
