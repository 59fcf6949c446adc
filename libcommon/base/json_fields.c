#include "base/json_fields.h"

#include <math.h>

#include "base/json_scan.h"

static const char *parse_members(struct tl_fields *fields, const char *p, const char *end)
{
    if (p >= end || *p != '{')
        return NULL;
    p = tl_json_space(p + 1, end);
    if (p < end && *p == '}')
        return p + 1;
    for (;;) {
        struct tl_str key;
        const char *value = tl_json_key(p, end, &key);
        if (!value ||
            !(p = *value == '"' ? tl_json_skip_string(value, end) : tl_json_skip(value, end, NULL)))
            return NULL;
        if (*value != 'n')
            *TL_APPEND(fields->members) = (struct tl_field){key, tl_str_between(value, p)};
        p = tl_json_space(p, end);
        if (p >= end || *p != ',')
            return p < end && *p == '}' ? p + 1 : NULL;
        p = tl_json_space(p + 1, end);
    }
}

bool tl_fields_salvage(struct tl_fields *fields, struct tl_str json)
{
    fields->members.n = 0;
    tl_arena_free(&fields->decoded);
    if (!json.n)
        return false;
    const char *end = json.p + json.n;
    const char *after = parse_members(fields, tl_json_space(json.p, end), end);
    return after && tl_json_space(after, end) == end;
}

bool tl_fields_parse(struct tl_fields *fields, struct tl_str json)
{
    if (tl_fields_salvage(fields, json))
        return true;
    fields->members.n = 0;
    return false;
}

void tl_fields_free(struct tl_fields *fields)
{
    free(fields->members.at);
    tl_arena_free(&fields->decoded);
    tl_buf_free(&fields->scratch);
    *fields = (struct tl_fields){0};
}

struct tl_str tl_value_text(struct tl_fields *owner, struct tl_str value)
{
    struct tl_str text;
    if (!value.n || !tl_json_string(value.p, value.p + value.n, &owner->scratch, &text))
        return TL_NO_STR;
    return text.p == value.p + 1 ? text : tl_arena_copy(&owner->decoded, text);
}

struct tl_str tl_value_unquoted(struct tl_str value)
{
    return value.n >= 2 && *value.p == '"' ? (struct tl_str){value.p + 1, value.n - 2} : value;
}

int64_t tl_value_int(struct tl_str value, int64_t otherwise)
{
    int64_t number;
    value = tl_value_unquoted(value);
    if (!value.n || tl_json_int(value.p, value.p + value.n, &number) != value.p + value.n)
        return otherwise;
    return number;
}

double tl_value_real(struct tl_str value, double otherwise)
{
    double number;
    struct tl_str digits = tl_value_unquoted(value);
    if (!digits.n)
        return otherwise;
    if (tl_json_real(digits.p, digits.p + digits.n, &number) == digits.p + digits.n)
        return number;
    char *end = NULL;
    if (digits.n < value.n) /* the closing quote stops it */
        number = strtod(digits.p, &end);
    return end == digits.p + digits.n && isfinite(number) ? number : otherwise;
}

bool tl_next_item(struct tl_str *array, struct tl_str *item)
{
    if (!array->n)
        return false;
    const char *end = array->p + array->n;
    const char *p = tl_json_space(array->p, end);
    if (p >= end || (*p != '[' && *p != ','))
        return false;
    p = tl_json_space(p + 1, end);
    const char *after = tl_json_skip(p, end, NULL);
    if (!after)
        return false;
    *item = tl_str_between(p, after);
    *array = tl_str_between(after, end);
    return true;
}

int64_t tl_next_int(struct tl_str *array, int64_t otherwise)
{
    struct tl_str item;
    return tl_next_item(array, &item) ? tl_value_int(item, otherwise) : otherwise;
}
