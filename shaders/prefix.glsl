// A prefix sum over the workgroup, with no subgroup operation. Include it after the workgroup's size,
// a power of two up to 256. Every thread must call it, and two calls need a barrier between them.
#ifndef PREFIX_GLSL
#define PREFIX_GLSL

const uint THREADS = gl_WorkGroupSize.x;
const uint PREFIX_ROW = THREADS > 64u ? 16u : THREADS > 4u ? 8u : 4u;
const uint PREFIX_ROWS = THREADS / PREFIX_ROW;

shared uint prefix_values[THREADS + PREFIX_ROWS];  // a gap after each row spreads the banks
shared uint prefix_rows[PREFIX_ROWS];

uint sum_before(uint value, out uint total) {
    uint thread = gl_LocalInvocationID.x, row = thread / PREFIX_ROW;
    prefix_values[thread + row] = value;
    barrier();
    if (thread < PREFIX_ROWS) {
        uint sum = 0u;
        [[unroll]] for (uint i = 0u; i < 16u; i++) {
            if (i >= PREFIX_ROW) break;
            uint next = prefix_values[(PREFIX_ROW + 1u) * thread + i];
            prefix_values[(PREFIX_ROW + 1u) * thread + i] = sum;
            sum += next;
        }
        prefix_rows[thread] = sum;
    }
    barrier();
    uint earlier_rows = total = 0u;
    [[unroll]] for (uint i = 0u; i < 16u; i++) {
        if (i >= PREFIX_ROWS) break;
        earlier_rows = i == row ? total : earlier_rows;
        total += prefix_rows[i];
    }
    return earlier_rows + prefix_values[thread + row];
}

#endif
