#include "dot/palette.h"

#include <math.h>

enum { STOPS = 10 };

const char *const tl_palette_words[] = {"inferno", "viridis", "magma",
                                        "plasma",  "cividis", "turbo"};

/* Evenly spaced samples of each colour map. */
static const uint32_t stops[TL_PALETTES][STOPS] = {
    {0x000004, 0x1b0c41, 0x4a0c6b, 0x781c6d, 0xa52c60, 0xcf4446, 0xed6925, 0xfb9b06, 0xf7d13d,
     0xfcffa4},
    {0x440154, 0x482878, 0x3e4989, 0x31688e, 0x26828e, 0x1f9e89, 0x35b779, 0x6ece58, 0xb5de2b,
     0xfde725},
    {0x000004, 0x180f3d, 0x440f76, 0x721f81, 0x9e2f7f, 0xcd4071, 0xf1605d, 0xfd9668, 0xfeca8d,
     0xfcfdbf},
    {0x0d0887, 0x46039f, 0x7201a8, 0x9c179e, 0xbd3786, 0xd8576b, 0xed7953, 0xfb9f3a, 0xfdca26,
     0xf0f921},
    {0x00224e, 0x123570, 0x3b496c, 0x575d6d, 0x707173, 0x8a8678, 0xa59c74, 0xc3b369, 0xe1cc55,
     0xfee838},
    {0x30123b, 0x4662d7, 0x36aaf9, 0x1ae4b6, 0x72fe5e, 0xc7ef34, 0xfaba39, 0xf66b19, 0xcb2a04,
     0x7a0403},
};

uint32_t tl_palette_colour(enum tl_palette palette, double heat)
{
    double position = fmin(fmax(heat, 0), 1) * (STOPS - 1);
    int below = (int)fmin(position, STOPS - 2);
    uint32_t colour = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        double from = stops[palette][below] >> shift & 0xFF;
        double to = stops[palette][below + 1] >> shift & 0xFF;
        colour |= (uint32_t)lround(from + (to - from) * (position - below)) << shift;
    }
    return colour;
}

static double linear(uint32_t channel)
{
    double value = (channel & 0xFF) / 255.0;
    return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

/* By WCAG's relative luminance. */
uint32_t tl_text_colour(uint32_t fill)
{
    double luminance =
        0.2126 * linear(fill >> 16) + 0.7152 * linear(fill >> 8) + 0.0722 * linear(fill);
    return (luminance + 0.05) / 0.05 > 1.05 / (luminance + 0.05) ? 0x000000 : 0xFFFFFF;
}
