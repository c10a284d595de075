#version 450
// Reads the canvas, and writes the screen: the picture, and over it a line such as " 60 FPS  14.2 MS 100%".
#include "canvas.glsl"

layout(location = 0) in vec2 in_picture;
layout(location = 0) out vec4 screen;

// Glyphs of 3 x 5 dots in octal, a digit a row.
const uint DIGITS[10] = uint[](075557u, 026227u, 071747u, 071717u, 055711u,
                               074717u, 074757u, 071111u, 075757u, 075717u);
const uint F = 074644u, P = 065644u, S = 034216u, M = 057755u, POINT = 000002u, PERCENT = 051245u;
const uint LETTERS = 21u;
const uvec2 MARGIN = uvec2(10u, 20u);  // in dots; clear of rounded corners and a camera hole

// Place 0 is the hundreds. Leading zeros are blank.
uint digit(uint number, uint place) {
    uint upper = min(number, 999u) / (place == 0u ? 100u : place == 1u ? 10u : 1u);
    return upper == 0u && place < 2u ? 0u : DIGITS[upper % 10u];
}

uint glyph(uint letter) {
    uint tenths = min(uint(10.0 * frame.overlay.y + 0.5), 9999u);
    if (letter < 3u) return digit(uint(frame.overlay.x + 0.5), letter);
    if (letter >= 8u && letter < 11u) return digit(tenths / 10u, letter - 8u);
    if (letter == 12u) return DIGITS[tenths % 10u];
    if (letter >= 17u && letter < 20u) return digit(uint(100.0 * frame.overlay.z + 0.5), letter - 17u);
    if (letter == 6u || letter == 15u) return S;
    return letter == 4u ? F : letter == 5u ? P : letter == 11u ? POINT
         : letter == 14u ? M : letter == 20u ? PERCENT : 0u;
}

void main() {
    uvec2 pixel = min(uvec2(in_picture), frame.output_size - 1u);
    vec3 colour = output_pixel(pixel);
    float dot_size = max(floor(float(min(frame.output_size.x, frame.output_size.y)) / 180.0), 1.0);
    uvec2 at = uvec2(in_picture / dot_size) - MARGIN;  // wraps to a large number left of and above the line
    if (frame.overlay.x > 0.0 && at.x <= 4u * LETTERS && at.y < 7u) {
        bool in_glyph = at.x % 4u != 0u && at.y >= 1u && at.y <= 5u;
        bool lit = in_glyph && (glyph(at.x / 4u) >> 3u * (5u - at.y) + 3u - at.x % 4u & 1u) != 0u;
        colour = lit ? vec3(1.0) : 0.3 * colour;
    }
    screen = vec4(colour, 1.0);
}
