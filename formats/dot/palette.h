/* Colours for heat. A colour is 0xRRGGBB. */
#pragma once

#include <stdint.h>

enum tl_palette { TL_INFERNO, TL_VIRIDIS, TL_MAGMA, TL_PLASMA, TL_CIVIDIS, TL_TURBO, TL_PALETTES };
extern const char *const tl_palette_words[TL_PALETTES];

/* `heat` is from 0 to 1. */
uint32_t tl_palette_colour(enum tl_palette palette, double heat);
/* Black or white, whichever stands out more on `fill`: a contrast of at least 4.5 to 1. */
uint32_t tl_text_colour(uint32_t fill);
