#include "base/utf8.h"

size_t tl_utf8_decode(const char *p, const char *end, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    uint32_t value = (unsigned char)*p;
    *code = value;
    if (value < 0x80)
        return 1;
    size_t length = value >= 0xF0 ? 4 : value >= 0xE0 ? 3 : 2;
    if (value < 0xC0 || value > 0xF4 || (size_t)(end - p) < length)
        return 0;
    value &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((p[i] & 0xC0) != 0x80)
            return 0;
        value = value << 6 | (p[i] & 0x3F);
    }
    if (value < smallest[length] || value > 0x10FFFF || (value >= 0xD800 && value < 0xE000))
        return 0;
    *code = value;
    return length;
}

size_t tl_utf8_encode(char out[4], uint32_t code)
{
    size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        out[i] = (char)(0x80 | (code & 0x3F));
    out[0] = (char)(length == 1 ? code : (0xF00U >> length) | code);
    return length;
}

struct tl_str tl_utf8_prefix(struct tl_str text, size_t limit)
{
    if (text.n <= limit)
        return text;
    while (limit > 0 && (text.p[limit] & 0xC0) == 0x80)
        limit--;
    return (struct tl_str){text.p, limit};
}

static bool steers_terminal(uint32_t code)
{
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

static bool is_barred_from_xml(uint32_t code)
{
    return code == 0xFFFE || code == 0xFFFF;
}

size_t tl_utf8_printable(char *out, struct tl_str text)
{
    static const char hex[] = "0123456789abcdef";
    size_t written = 0;
    for (size_t at = 0; at < text.n;) {
        if (text.p[at] >= ' ' && text.p[at] <= '~') {
            out[written++] = text.p[at++];
            continue;
        }
        uint32_t code;
        size_t length = tl_utf8_decode(text.p + at, text.p + text.n, &code);
        if (length && !steers_terminal(code) && !is_barred_from_xml(code)) {
            memcpy(out + written, text.p + at, length);
            written += length;
        } else {
            out[written++] = '\\';
            out[written++] = length > 1 ? 'u' : 'x';
            for (int shift = length > 1 ? 12 : 4; shift >= 0; shift -= 4)
                out[written++] = hex[code >> shift & 15];
        }
        at += length ? length : 1;
    }
    return written;
}
