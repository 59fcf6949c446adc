/* UTF-8, one character at a time and independent of the locale. */
#pragma once

#include "base/str.h"

#define TL_REPLACEMENT 0xFFFDU
#define TL_PRINTABLE_GROWTH 4

/* The length of the character at `p`, or 0 if the bytes there are not UTF-8. */
size_t tl_utf8_decode(const char *p, const char *end, uint32_t *code);
size_t tl_utf8_encode(char out[4], uint32_t code);
/* The longest prefix of at most `limit` bytes that does not split a character. */
struct tl_str tl_utf8_prefix(struct tl_str text, size_t limit);

/* Copies text for a terminal, spelling out control and direction characters and stray bytes.
 * `out` holds TL_PRINTABLE_GROWTH bytes for each byte of `text`. Returns the length written. */
size_t tl_utf8_printable(char *out, struct tl_str text);
