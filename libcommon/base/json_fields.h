/* The members of one JSON object, found by key. A value is its JSON text, borrowed from the
 * padded input; null counts as absent. For records and arguments off the per-event path. */
#pragma once

#include "base/alloc.h"
#include "base/buf.h"

struct tl_field {
    struct tl_str key; /* as written, without quotes */
    struct tl_str value;
};

/* Zero is ready for tl_fields_parse, and one struct can be parsed into again and again. */
struct tl_fields {
    TL_VEC(struct tl_field) members;
    struct tl_arena decoded;
    struct tl_buf scratch;
};

/* False, leaving no members, unless `json` is exactly one valid object. */
bool tl_fields_parse(struct tl_fields *fields, struct tl_str json);
void tl_fields_free(struct tl_fields *fields);

struct tl_str tl_field_json(const struct tl_fields *fields, const char *key);
/* Decoded and borrowed until the next parse. Absent unless the member is a string. */
struct tl_str tl_field_text(struct tl_fields *fields, const char *key);
bool tl_field_is(struct tl_fields *fields, const char *key, const char *text);
int64_t tl_field_int(const struct tl_fields *fields, const char *key, int64_t otherwise);
double tl_field_real(const struct tl_fields *fields, const char *key, double otherwise);
bool tl_field_true(const struct tl_fields *fields, const char *key);

/* The same readings of a lone value. A number may be written inside a string. */
struct tl_str tl_value_text(struct tl_fields *owner, struct tl_str value);
int64_t tl_value_int(struct tl_str value, int64_t otherwise);
double tl_value_real(struct tl_str value, double otherwise);

/* Takes the next item off an array's text: `while (tl_next_item(&array, &item))`. */
bool tl_next_item(struct tl_str *array, struct tl_str *item);
/* The next item as an integer, or `otherwise`. */
int64_t tl_next_int(struct tl_str *array, int64_t otherwise);
