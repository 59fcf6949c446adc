#include "stream/results.h"

#include "base/json_scan.h"

struct type {
    struct tl_key name;
    size_t first, last; /* 1 + an index */
};

static struct tl_str type_of_stat(struct tl_str by)
{
#define X(constant, by, fields) "stat by " by,
    static const char *const usual[] = {TL_USUAL_GROUPINGS(X)};
#undef X
    for (size_t i = 0; i < TL_COUNT(usual); i++)
        if (tl_str_is(by, usual[i] + strlen("stat by ")))
            return tl_str_of(usual[i]);
    return TL_STR("stat by fields");
}

/* The summary writes `by` straight after `type`, so neither needs the whole line parsed. */
static struct tl_str find_type(struct tl_fields *fields, struct tl_str line)
{
    static const char stat[] = TL_TYPE_FIRST "stat\",\"by\":";
    const char *end = line.p + line.n;
    struct tl_str text = TL_NO_STR;
    if (tl_str_starts(line, stat) &&
        tl_json_string(line.p + strlen(stat), end, &fields->scratch, &text))
        return type_of_stat(text);
    if (tl_str_starts(line, TL_TYPE_FIRST))
        tl_json_string(line.p + strlen(TL_TYPE_FIRST) - 1, end, &fields->scratch, &text);
    else if (tl_fields_parse(fields, line))
        text = tl_field_text(fields, "type");
    return text;
}

void tl_results_index(struct tl_results *results)
{
    struct tl_fields fields = {0};
    struct tl_str rest = tl_buf_text(&results->text);
    results->records.n = 0;
    tl_table_free(&results->types);
    for (const char *newline; (newline = memchr(rest.p, '\n', rest.n));) {
        struct tl_str line = tl_str_between(rest.p, newline);
        struct type *type =
            tl_table_get(&results->types, find_type(&fields, line), sizeof *type, NULL);
        *TL_APPEND(results->records) = (struct tl_result){line, 0};
        *(type->last ? &results->records.at[type->last - 1].next : &type->first) =
            results->records.n;
        type->last = results->records.n;
        rest = tl_str_after(rest, line.n + 1);
    }
    tl_fields_free(&fields);
}

static size_t position_after(const struct tl_results *results, const char *type, size_t position)
{
    if (position)
        return results->records.at[position - 1].next;
    const struct type *found = tl_table_find(&results->types, tl_str_of(type));
    return found ? found->first : 0;
}

bool tl_results_next(const struct tl_results *results, const char *type, size_t *position,
                     struct tl_fields *fields)
{
    for (size_t next; (next = position_after(results, type, *position));) {
        *position = next;
        if (tl_fields_parse(fields, results->records.at[next - 1].line))
            return true;
    }
    return false;
}

void tl_results_free(struct tl_results *results)
{
    tl_buf_free(&results->text);
    free(results->records.at);
    tl_table_free(&results->types);
}

int64_t tl_stat_work(const struct tl_fields *stat)
{
    return tl_field_int(stat, "self", 0) - tl_field_int(stat, "idle", 0) -
           tl_field_int(stat, "derived", 0);
}
