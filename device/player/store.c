#include "store.h"

// Blobs of earlier deployments are kept up to this much, so that going back to a scene uploads nothing.
#define SPARE_BYTES ((uint64_t)1 << 30)
// For the deployment's own files, which are written after the blobs.
#define HEADROOM_BYTES ((uint64_t)4 << 20)

enum { DIGEST_BYTES = sizeof((WireChunk *)0)->digest };
static const char UPLOAD[] = "upload.partial", FILE_IN_WORK[] = "file.partial";

typedef struct {
    char text[512];
} Path;
typedef struct {
    char text[2 * DIGEST_BYTES + 1];
} Hex;

static Path path_of(const Store *store, const char *name) {
    Path path;
    snprintf(path.text, sizeof path.text, "%s/%s", store->folder, name);
    return path;
}

static Hex hex(const uint8_t digest[DIGEST_BYTES]) {
    Hex name;
    for (int i = 0; i < DIGEST_BYTES; i++) snprintf(name.text + 2 * i, 3, "%02x", digest[i]);
    return name;
}

static bool failed_to(const char *what, const Store *store, Error *error) {
    int number = errno;
    uint32_t problem = number == ENOSPC || number == EDQUOT ? PROBLEM_STORAGE_FULL : PROBLEM_STORAGE;
    return fail(error, problem, "%s in %s failed: %s", what, store->folder, strerror(number));
}

void store_open(Store *store, const char *folder, const Frontend *frontend) {
    *store = (Store){.folder = folder, .frontend = frontend};
    mkdir(folder, 0700);
    unlink(path_of(store, UPLOAD).text);
    unlink(path_of(store, FILE_IN_WORK).text);
}

static bool open_extent(const Store *store, const char *name, Extent *extent) {
    int fd = open(path_of(store, name).text, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return store->frontend->open_asset && store->frontend->open_asset(store->frontend->self, name, extent);
    *extent = (Extent){fd, 0, (uint64_t)lseek(fd, 0, SEEK_END)};
    return true;
}

bool extent_read(const Extent *extent, uint64_t offset, void *to, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        ssize_t got = pread(extent->fd, (uint8_t *)to + done, bytes - done, (long)(extent->offset + offset + done));
        if (got > 0) done += (size_t)got;
        else if (!got || errno != EINTR) return false;
    }
    return true;
}

uint8_t *store_read(const Store *store, const char *name, size_t *bytes) {
    Extent extent;
    if (!open_extent(store, name, &extent)) return NULL;
    uint8_t *data = extent.bytes <= WIRE_MAX_MESSAGE_BYTES ? malloc(extent.bytes + 1) : NULL;
    if (data && !extent_read(&extent, 0, data, extent.bytes)) free(data), data = NULL;
    close(extent.fd);
    *bytes = extent.bytes;
    return data;
}

static bool write_all(int fd, const void *data, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        ssize_t put = write(fd, (const uint8_t *)data + done, bytes - done);
        if (put >= 0) done += (size_t)put;
        else if (errno != EINTR) return false;
    }
    return true;
}

static int create(const Store *store, const char *name) {
    return open(path_of(store, name).text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
}

static bool publish(const Store *store, int fd, const char *partial, const char *name) {
    return !fsync(fd) && !rename(path_of(store, partial).text, path_of(store, name).text);
}

bool store_write(const Store *store, const char *name, const void *data, size_t bytes, Error *error) {
    int fd = create(store, FILE_IN_WORK);
    bool written = (fd >= 0 && write_all(fd, data, bytes) && publish(store, fd, FILE_IN_WORK, name)) ||
                   failed_to("writing a file", store, error);
    if (fd >= 0) close(fd);
    unlink(path_of(store, FILE_IN_WORK).text);
    return written;
}

bool store_open_blob(const Store *store, const WireBlobName *blob, Extent *extent) {
    TRY(open_extent(store, hex(blob->digest).text, extent));
    if (extent->bytes == blob->bytes) return true;
    close(extent->fd);
    return false;
}

bool store_has_blob(const Store *store, const WireBlobName *blob) {
    Extent extent;
    TRY(store_open_blob(store, blob, &extent));
    close(extent.fd);
    return true;
}

uint8_t *store_read_blob(const Store *store, const WireBlobName *blob, Error *error) {
    size_t bytes;
    uint8_t *data = store_read(store, hex(blob->digest).text, &bytes);
    if (data && bytes == blob->bytes) return data;
    free(data);
    fail(error, PROBLEM_STORAGE, "the plan is missing from the store");
    return NULL;
}

typedef struct {
    Hex *names;
    size_t count;
} Names;

static void grow(Names *list, size_t by) {
    Hex *names = allocate(list->count + by, sizeof *names);
    if (list->count) memcpy(names, list->names, list->count * sizeof *names);
    free(list->names);
    list->names = names;
}

static void add_blobs_of(Names *list, const Plan *plan) {
    if (!plan->header) return;
    grow(list, plan->header->resources);
    for (const WireResourceRow *row = plan->resources; row < plan->resources + plan->header->resources; row++)
        if (row->contents.bytes) list->names[list->count++] = hex(row->contents.digest);
}

static Names blobs_in_use(const Store *store, const WireBlobName *offered, size_t count, const Plan *loaded) {
    Names used = {0};
    grow(&used, count);
    for (; used.count < count; used.count++) used.names[used.count] = hex(offered[used.count].digest);
    add_blobs_of(&used, loaded);
    size_t bytes = 0;
    uint8_t *deployment = store_read(store, WIRE_DEPLOYMENT_FILE, &bytes);
    Plan plan;
    Error ignored;
    for (size_t at = 0; deployment && plan_parse_next(&plan, deployment, bytes, &at, &ignored); plan_free(&plan))
        add_blobs_of(&used, &plan);
    free(deployment);
    return used;
}

static bool among(const Names *list, const char *name) {
    for (size_t i = 0; i < list->count; i++)
        if (!strcmp(list->names[i].text, name)) return true;
    return false;
}

static uint64_t free_bytes(const Store *store) {
    struct statvfs disk;
    return statvfs(store->folder, &disk) ? UINT64_MAX : disk.f_bavail * disk.f_frsize;
}

bool store_make_room(Store *store, uint64_t needed, const WireBlobName *offered, size_t count, const Plan *loaded,
                     Error *error) {
    DIR *folder = opendir(store->folder);
    if (!folder) return failed_to("listing the files", store, error);
    Names used = blobs_in_use(store, offered, count, loaded);
    uint64_t spare = 0;
    needed += HEADROOM_BYTES;
    for (struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name;
        Extent extent;
        if (strlen(name) != 2 * DIGEST_BYTES || among(&used, name) || !open_extent(store, name, &extent)) continue;
        close(extent.fd);
        if (spare + extent.bytes > SPARE_BYTES || free_bytes(store) < needed) unlink(path_of(store, name).text);
        else spare += extent.bytes;
    }
    closedir(folder);
    free(used.names);
    uint64_t available = free_bytes(store);
    return available >= needed || fail(error, PROBLEM_STORAGE_FULL, "the scene needs %.0f MB, and %.0f MB are free",
                                       (double)needed / 1e6, (double)available / 1e6);
}

void store_end_upload(Store *store) {
    if (!store->uploading) return;
    close(store->fd);
    unlink(path_of(store, UPLOAD).text);
    store->uploading = false;
}

static bool append(Store *store, const WireChunk *chunk, const void *data, size_t bytes, Error *error) {
    if (!chunk->offset) {
        store->next = *chunk;
        store->uploading = (store->fd = create(store, UPLOAD)) >= 0;
        if (!store->uploading) return failed_to("starting the upload", store, error);
    }
    if (!store->uploading || memcmp(chunk, &store->next, sizeof *chunk) || bytes > chunk->total - chunk->offset)
        return fail(error, PROBLEM_MALFORMED, "a chunk of the upload is out of order");
    store->next.offset += bytes;
    bool last = store->next.offset == chunk->total;
    if (!write_all(store->fd, data, bytes) || (last && !publish(store, store->fd, UPLOAD, hex(chunk->digest).text)))
        return failed_to("storing the scene", store, error);
    if (last) store_end_upload(store);
    return true;
}

bool store_chunk(Store *store, const WireChunk *chunk, const void *data, size_t bytes, Error *error) {
    if (!chunk->offset) {
        store_end_upload(store);
        store->failure.problem = 0;
    }
    if (!store->failure.problem && append(store, chunk, data, bytes, &store->failure)) return true;
    store_end_upload(store);
    *error = store->failure;
    return false;
}

static Path strikes_name(const Plan *plan, const Gpu *gpu) {
    Path name;
    snprintf(name.text, sizeof name.text, "strikes-%.16s-%x", hex(plan->header->digest).text,
             gpu->description.driver_version);
    return name;
}

// The count is the file's length, which a full disk cannot leave half written.
uint32_t store_strikes(const Store *store, const Plan *plan, const Gpu *gpu) {
    size_t bytes = 0;
    free(store_read(store, strikes_name(plan, gpu).text, &bytes));
    return (uint32_t)bytes;
}

// It has to outlive a crash of the process, not of the phone, so it is not flushed.
void store_set_strikes(const Store *store, const Plan *plan, const Gpu *gpu, uint32_t strikes) {
    if (!strikes) {
        unlink(path_of(store, strikes_name(plan, gpu).text).text);
        return;
    }
    int fd = create(store, strikes_name(plan, gpu).text);
    if (fd < 0) return;
    write_all(fd, "xxxxxxxx", MIN(strikes, 8));
    close(fd);
}
