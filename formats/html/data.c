#include "html/data.h"

#include "base/options.h"

#define LONGEST_TEXT 4096
#define SHORTEST_CUT 48

size_t tl_html_budget(const struct tl_html_data *data, size_t full)
{
    return full >> data->halvings;
}

void tl_html_put_text(const struct tl_html_data *data, struct tl_buf *out, const char *key,
                      struct tl_str text)
{
    size_t kept = TL_MAX(tl_html_budget(data, LONGEST_TEXT), SHORTEST_CUT);
    if (text.n <= kept) {
        tl_put_text(out, key, text);
        return;
    }
    while (kept && (text.p[kept] & 0xC0) == 0x80)
        kept--;
    tl_put_text(out, key, (struct tl_str){text.p, kept});
    out->n--;
    tl_buf_puts(out, "\\u2026\"");
}

int64_t tl_html_number(struct tl_html_data *data, enum tl_html_entity entity, const void *entry)
{
    const struct tl_key *id = entry;
    if (!id)
        return TL_NONE;
    struct tl_html_numbering *numbering = &data->numbering[entity];
    uint32_t *number = TL_SLOT(numbering->numbers, id->index);
    if (!*number) {
        *TL_APPEND(numbering->entries) = id;
        *number = (uint32_t)numbering->entries.n;
    }
    return *number - 1;
}

static void read_busy_times(struct tl_html_data *data)
{
    for (size_t at = 0; tl_results_next(data->results, "stat by track", &at, &data->fields);) {
        const struct tl_track *track =
            tl_field_track(data->results->catalog, &data->fields, "track");
        if (track)
            *TL_SLOT(data->busy, track->id.index) = tl_field_int(&data->fields, "busy", 0);
    }
}

static bool detail_was_asked_for(struct tl_html_data *data)
{
    size_t first = 0;
    return tl_results_next(data->results, "timeline", &first, &data->fields) &&
           tl_field_json(&data->fields, "detail").p;
}

void tl_html_data_write(struct tl_html_data *data)
{
    struct tl_buf *out = &data->json;
    data->unbounded = detail_was_asked_for(data);
    read_busy_times(data);
    tl_buf_putc(out, '{');
    tl_put_word(out, "version", TL_VERSION);
    tl_put_bool(out, "partial", data->results->partial);
    tl_put_bool(out, "excerpt", data->results->excerpt);
    tl_html_put_tables(data);
    tl_html_put_stacks(data);
    tl_html_put_labels(data);
    tl_html_put_declarations(data);
    tl_put_close(out, '}');
}

void tl_html_data_free(struct tl_html_data *data)
{
    for (size_t i = 0; i < TL_HTML_ENTITIES; i++) {
        free(data->numbering[i].entries.at);
        free(data->numbering[i].numbers.at);
    }
    tl_buf_free(&data->json);
    tl_fields_free(&data->fields);
    tl_table_free(&data->labels);
    free(data->details.at);
    free(data->busy.at);
}
