// Arrays that may outgrow one binding. Each is a descriptor array of pages of 2^PAGE_SHIFT bytes.
// Pages are tried in turn, because non-uniform descriptor indexing is optional; with one page, which
// is the rule, an access compiles to a plain one. `bytes` is the element's size: 4, 8 or 16.
#ifndef PAGED_GLSL
#define PAGED_GLSL
#include "constants.glsl"

#define ELEMENT_SHIFT(bytes) (PAGE_SHIFT - (bytes == 16 ? 4u : bytes == 8 ? 3u : 2u))

// Runs `action(array[index], value)`. The min() is for SwiftShader, which takes the page from an inactive lane.
#define WITH_ELEMENT(action, array, pages, bytes, index, value)                              \
    if (pages == 1u) {                                                                       \
        action(array[0].at[index], value);                                                   \
    } else {                                                                                 \
        for (uint page = 0u; page < pages; page++)                                           \
            if ((index) >> ELEMENT_SHIFT(bytes) == page)                                     \
                action(array[min(page, pages - 1u)].at[(index) & bits_below(ELEMENT_SHIFT(bytes))], value); \
    }
#define GET(element, value) value = element
#define SET(element, value) element = value

#define PAGED_AS(number, qualifiers, type, array, bytes) \
    layout(std430, binding = number) qualifiers buffer Page_##array { type at[]; } array[PAGES_##bytes]
#define PAGED(number, access, type, array, bytes) PAGED_AS(number, restrict access, type, array, bytes)
#define LOAD(value, array, bytes, index) WITH_ELEMENT(GET, array, PAGES_##bytes, bytes, index, value)
#define STORE(array, bytes, index, value) WITH_ELEMENT(SET, array, PAGES_##bytes, bytes, index, value)

#endif
