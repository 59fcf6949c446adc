#include "base/base64.h"

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/* Each digit's value, plus one. */
static uint8_t digit_values[256];

__attribute__((constructor)) static void list_digits(void)
{
    for (uint8_t i = 0; i < 64; i++)
        digit_values[(uint8_t)digits[i]] = i + 1;
}

bool tl_base64_decode(struct tl_buf *bytes, struct tl_str text)
{
    while (tl_str_ends(text, "="))
        text.n--;
    bytes->n = 0;
    char *out = tl_buf_room(bytes, text.n);
    uint32_t seen = 0;
    for (size_t at = 0; at < text.n; at += 4, out += 3) {
        uint32_t group = 0;
#pragma GCC unroll 4
        for (size_t i = at; i < at + 4; i++) {
            uint32_t value = TL_LIKELY(i < text.n) ? digit_values[(uint8_t)text.p[i]] - 1U : 0;
            seen |= value;
            group = group << 6 | value;
        }
        memcpy(out, &(uint32_t){__builtin_bswap32(group << 8)}, sizeof group);
    }
    bytes->n = text.n * 3 / 4;
    return seen < 64;
}

void tl_base64_encode(struct tl_buf *out, struct tl_str bytes)
{
    char *end = tl_buf_room(out, bytes.n / 3 * 4 + 4);
    for (size_t i = 0; i < bytes.n; i += 3) {
        uint32_t three = __builtin_bswap32(tl_load32(bytes.p + i));
        for (int shift = 26; shift >= 8; shift -= 6)
            *end++ = digits[three >> shift & 63];
    }
    size_t padding = (3 - bytes.n % 3) % 3;
    memset(end - padding, '=', padding);
    tl_buf_commit(out, end);
}
