// A stable radix sort in three passes of 11 bits. Mapped memory may be uncached, so the pairs are read
// from it once and in order, and the result is written to it in order.
#include "sort.h"

enum { HEADER_WORDS = 4, BITS = 11, DIGITS = 1 << BITS, PASSES = 3 };

typedef struct {
    uint32_t key, value;
} Pair;

static uint32_t digit(uint32_t key, int pass) { return key >> BITS * pass & (DIGITS - 1); }

bool host_sort(const uint32_t *keys, uint64_t keys_bytes, uint32_t *indices, uint64_t indices_bytes, Scratch *scratch,
               Error *error) {
    if (keys_bytes < 4 * HEADER_WORDS) return true;
    size_t count = MIN(keys[0], MIN((keys_bytes - 4 * HEADER_WORDS) / sizeof(Pair), indices_bytes / 4));
    if (!count) return true;
    if (scratch->bytes < 2 * count * sizeof(Pair)) {
        free(scratch->memory);
        size_t bytes = 2 * (count + count / 8) * sizeof(Pair);
        *scratch = (Scratch){malloc(bytes), 0};
        if (!scratch->memory) return fail(error, PROBLEM_OUT_OF_MEMORY, "there is no room to sort %zu keys", count);
        scratch->bytes = bytes;
    }
    Pair *from = scratch->memory, *to = from + count;
    memcpy(from, keys + HEADER_WORDS, count * sizeof(Pair));

    uint32_t places[PASSES][DIGITS] = {0};
    for (size_t i = 0; i < count; i++)
        for (int pass = 0; pass < PASSES; pass++) places[pass][digit(from[i].key, pass)]++;
    for (int pass = 0; pass < PASSES; pass++)
        for (uint32_t d = 0, before = 0; d < DIGITS; d++) {
            uint32_t here = places[pass][d];
            places[pass][d] = before;
            before += here;
        }
    for (size_t i = 0; i < count; i++) to[places[0][digit(from[i].key, 0)]++] = from[i];
    for (size_t i = 0; i < count; i++) from[places[1][digit(to[i].key, 1)]++] = to[i];
    uint32_t *values = (uint32_t *)to;
    for (size_t i = 0; i < count; i++) values[places[2][digit(from[i].key, 2)]++] = from[i].value;
    memcpy(indices, values, count * sizeof *values);
    return true;
}
