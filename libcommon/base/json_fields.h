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
/* The same, but it leaves the members that come before any damage. */
bool tl_fields_salvage(struct tl_fields *fields, struct tl_str json);
void tl_fields_free(struct tl_fields *fields);

/* Decoded and borrowed until the next parse. Absent unless the value is a string. */
struct tl_str tl_value_text(struct tl_fields *owner, struct tl_str value);
/* A number may be written inside a string, where a real may be spelt as in C: ".75". */
int64_t tl_value_int(struct tl_str value, int64_t otherwise);
double tl_value_real(struct tl_str value, double otherwise);
/* Without its quotes, if it has any. Escapes stay as they are. */
struct tl_str tl_value_unquoted(struct tl_str value);

/* Inline, so that comparing with a constant key needs no call. */
TL_INLINE struct tl_str tl_field_json(const struct tl_fields *fields, const char *key)
{
    for (size_t i = fields->members.n; i-- > 0;) /* as in jq, the last of two wins */
        if (tl_str_is(fields->members.at[i].key, key))
            return fields->members.at[i].value;
    return TL_NO_STR;
}

TL_INLINE struct tl_str tl_field_text(struct tl_fields *fields, const char *key)
{
    return tl_value_text(fields, tl_field_json(fields, key));
}

TL_INLINE bool tl_field_is(struct tl_fields *fields, const char *key, const char *text)
{
    struct tl_str found = tl_field_text(fields, key);
    return found.p && tl_str_is(found, text);
}

TL_INLINE int64_t tl_field_int(const struct tl_fields *fields, const char *key, int64_t otherwise)
{
    return tl_value_int(tl_field_json(fields, key), otherwise);
}

TL_INLINE double tl_field_real(const struct tl_fields *fields, const char *key, double otherwise)
{
    return tl_value_real(tl_field_json(fields, key), otherwise);
}

TL_INLINE bool tl_field_true(const struct tl_fields *fields, const char *key)
{
    return tl_str_is(tl_field_json(fields, key), "true");
}

/* Takes the next item off an array's text: `while (tl_next_item(&array, &item))`. */
bool tl_next_item(struct tl_str *array, struct tl_str *item);
/* The next item as an integer, or `otherwise`. */
int64_t tl_next_int(struct tl_str *array, int64_t otherwise);
