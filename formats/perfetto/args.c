/* Debug annotations and source locations as JSON. */
#include <inttypes.h>
#include <math.h>

#include "base/json_scan.h"
#include "base/json_write.h"
#include "perfetto/decoder.h"

enum { DEEPEST_ANNOTATION = 64 };

void perfetto_put_location(struct tl_buf *out, struct tl_str location, bool *malformed)
{
    struct pb_flat flat;
    pb_flatten(&flat, location, malformed);
    tl_put_text(out, "src_file", pb_text(&flat, LOCATION_FILE));
    tl_put_text(out, "src_func", pb_text(&flat, LOCATION_FUNCTION));
    if (pb_has(&flat, LOCATION_LINE))
        tl_put_int(out, "src_line", (uint32_t)pb_number(&flat, LOCATION_LINE));
}

/* The write_* functions append one value, with no comma. */
static void write_integer(struct tl_buf *out, uint64_t bits, bool is_signed)
{
    const int64_t exact = INT64_C(1) << 53, number = (int64_t)bits;
    if (number <= exact && number >= (is_signed ? -exact : 0))
        tl_buf_commit(out, tl_write_int(tl_buf_room(out, TL_LONGEST_NUMBER), number));
    else
        tl_buf_printf(out, is_signed ? "\"%" PRId64 "\"" : "\"%" PRIu64 "\"", bits);
}

static void write_real(struct tl_buf *out, double value)
{
    if (isfinite(value))
        tl_buf_commit(out, tl_write_real(tl_buf_room(out, TL_LONGEST_NUMBER), value));
    else
        tl_buf_puts(out, isnan(value) ? "\"NaN\"" : value > 0 ? "\"Infinity\"" : "\"-Infinity\"");
}

static void write_pointer(struct tl_buf *out, uint64_t address)
{
    char *p = tl_copy(tl_buf_room(out, TL_LONGEST_NUMBER), TL_STR("\"0x"));
    for (int shift = (63 - __builtin_clzll(address | 1)) & ~3; shift >= 0; shift -= 4)
        *p++ = "0123456789abcdef"[address >> shift & 15];
    *p++ = '"';
    tl_buf_commit(out, p);
}

static void write_string(struct tl_buf *out, struct tl_str text)
{
    tl_buf_string(out, text.p ? text : TL_STR(""));
}

static void write_json(struct perfetto_decoder *decoder, struct tl_str text)
{
    size_t start = decoder->args.n;
    decoder->text.n = 0;
    tl_buf_add(&decoder->text, text);
    const char *p = tl_buf_text(&decoder->text).p, *end = p + text.n;
    p = tl_json_copy(tl_json_space(p, end), end, &decoder->args);
    if (!p || tl_json_space(p, end) != end) {
        decoder->args.n = start;
        write_string(&decoder->args, text);
    }
}

/* Chromium's form until 2021, with keys and values in two lists. */
static void write_nested(struct perfetto_decoder *decoder, struct tl_str message, int depth)
{
    struct tl_buf *out = &decoder->args;
    struct pb_flat flat;
    pb_flatten(&flat, depth < DEEPEST_ANNOTATION ? message : TL_NO_STR, &decoder->malformed);
    uint64_t type = pb_number(&flat, NESTED_TYPE);
    if (type == NESTED_OBJECT || type == NESTED_ARRAY) {
        struct pb keys = pb_open(message, &decoder->malformed);
        tl_buf_putc(out, type == NESTED_OBJECT ? '{' : '[');
        PB_EACH (at, message, &decoder->malformed) {
            if (at.field != (type == NESTED_OBJECT ? NESTED_MEMBER : NESTED_ITEM))
                continue;
            tl_put_key(out, NULL);
            if (type == NESTED_OBJECT) {
                bool found = false;
                while (!found && pb_next(&keys))
                    found = keys.field == NESTED_KEY;
                write_string(out, found ? keys.bytes : TL_NO_STR);
                tl_buf_putc(out, ':');
            }
            write_nested(decoder, at.bytes, depth + 1);
        }
        tl_put_close(out, type == NESTED_OBJECT ? '}' : ']');
    } else if (pb_has(&flat, NESTED_INT)) {
        write_integer(out, pb_number(&flat, NESTED_INT), true);
    } else if (pb_has(&flat, NESTED_REAL)) {
        write_real(out, tl_double_of(pb_number(&flat, NESTED_REAL)));
    } else if (pb_has(&flat, NESTED_STRING)) {
        write_string(out, pb_text(&flat, NESTED_STRING));
    } else {
        tl_buf_puts(out, !pb_has(&flat, NESTED_BOOL)     ? "null"
                         : pb_number(&flat, NESTED_BOOL) ? "true"
                                                         : "false");
    }
}

static void put_annotation(struct perfetto_decoder *decoder, struct tl_str message, bool has_key,
                           int depth);

static void write_children(struct perfetto_decoder *decoder, struct tl_str message, uint32_t field,
                           int depth)
{
    tl_buf_putc(&decoder->args, field == ANNOTATION_MEMBER ? '{' : '[');
    PB_EACH (at, message, &decoder->malformed)
        if (at.field == field && depth < DEEPEST_ANNOTATION)
            put_annotation(decoder, at.bytes, field == ANNOTATION_MEMBER, depth + 1);
    tl_put_close(&decoder->args, field == ANNOTATION_MEMBER ? '}' : ']');
}

static void write_value(struct perfetto_decoder *decoder, struct tl_str message,
                        const struct pb *value, int depth)
{
    struct tl_buf *out = &decoder->args;
    const struct tl_str *interned;
    switch (value->field) {
    case ANNOTATION_BOOL:
        tl_buf_add(out, value->value ? TL_STR("true") : TL_STR("false"));
        break;
    case ANNOTATION_UINT:
    case ANNOTATION_INT:
        write_integer(out, value->value, value->field == ANNOTATION_INT);
        break;
    case ANNOTATION_REAL:
        write_real(out, tl_double_of(value->value));
        break;
    case ANNOTATION_STRING:
        write_string(out, value->bytes);
        break;
    case ANNOTATION_POINTER:
        write_pointer(out, value->value);
        break;
    case ANNOTATION_NESTED:
        write_nested(decoder, value->bytes, depth);
        break;
    case ANNOTATION_JSON:
        write_json(decoder, value->bytes);
        break;
    case ANNOTATION_MEMBER:
    case ANNOTATION_ITEM:
        write_children(decoder, message, value->field, depth);
        break;
    case ANNOTATION_STRING_IID:
        interned = tl_map_get(&decoder->sequence->strings, value->value);
        tl_buf_add(out, interned ? *interned : TL_STR("null"));
        break;
    default:
        tl_buf_puts(out, "null");
    }
}

static void put_annotation(struct perfetto_decoder *decoder, struct tl_str message, bool has_key,
                           int depth)
{
    const struct tl_str *interned = NULL;
    struct tl_str name = TL_NO_STR;
    struct pb value = {0};
    PB_EACH (at, message, &decoder->malformed) {
        if (at.field == ANNOTATION_NAME_IID)
            interned = tl_map_get(&decoder->sequence->keys, at.value);
        else if (at.field == ANNOTATION_NAME)
            name = at.bytes;
        else if (at.field <= ANNOTATION_ITEM || at.field == ANNOTATION_STRING_IID)
            value = at;
    }
    tl_put_key(&decoder->args, NULL);
    if (has_key) {
        if (interned)
            tl_buf_add(&decoder->args, *interned);
        else
            write_string(&decoder->args, name);
        tl_buf_putc(&decoder->args, ':');
    }
    write_value(decoder, message, &value, depth);
}

void perfetto_put_annotation(struct perfetto_decoder *decoder, struct tl_str annotation)
{
    put_annotation(decoder, annotation, true, 0);
}
