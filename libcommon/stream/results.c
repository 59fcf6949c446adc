#include "stream/results.h"

#include "base/json_scan.h"

static struct tl_str find_type(struct tl_fields *fields, struct tl_str line)
{
    struct tl_str type = TL_NO_STR;
    if (tl_str_starts(line, "{\"type\":\""))
        tl_json_string(line.p + strlen("{\"type\":"), line.p + line.n, &fields->scratch, &type);
    else if (tl_fields_parse(fields, line))
        type = tl_field_text(fields, "type");
    return type;
}

void tl_results_index(struct tl_results *results)
{
    struct tl_fields fields = {0};
    struct tl_str rest = tl_buf_text(&results->text);
    results->records.n = 0;
    for (const char *newline; (newline = memchr(rest.p, '\n', rest.n));) {
        struct tl_str line = tl_str_between(rest.p, newline);
        const struct tl_key *type =
            tl_table_get(&results->types, find_type(&fields, line), sizeof *type, NULL);
        *TL_APPEND(results->records) = (struct tl_result){type->text, line};
        rest = tl_str_after(rest, line.n + 1);
    }
    tl_fields_free(&fields);
}

bool tl_results_next(const struct tl_results *results, const char *type, size_t *position,
                     struct tl_fields *fields)
{
    const struct tl_key *wanted = tl_table_find(&results->types, tl_str_of(type));
    while (wanted && *position < results->records.n) {
        const struct tl_result *record = &results->records.at[(*position)++];
        if (record->type.p == wanted->text.p && tl_fields_parse(fields, record->line))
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
