// A prefix sum over a workgroup of 256, with no subgroup operation. Use it once in a shader.
#ifndef PREFIX_GLSL
#define PREFIX_GLSL

shared uint prefix_values[16 * 17];  // rows of 16, padded against bank conflicts

uint sum_before(uint value) {
    uint thread = gl_LocalInvocationID.x, row = thread / 16u;
    prefix_values[thread + row] = value;
    barrier();
    if (thread < 16u) {
        uint sum = 0u;
        [[unroll]] for (uint i = 0u; i < 16u; i++) {
            uint next = prefix_values[17u * thread + i];
            prefix_values[17u * thread + i] = sum;
            sum += next;
        }
        prefix_values[17u * thread + 16u] = sum;
    }
    barrier();
    uint sum = prefix_values[thread + row];
    [[unroll]] for (uint i = 0u; i < 15u; i++) sum += i < row ? prefix_values[17u * i + 16u] : 0u;
    return sum;
}

#endif
