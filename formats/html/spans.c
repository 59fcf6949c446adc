/* A timeline's spans become one array of five numbers each: the distance from the start before,
 * dur, dur less self, depth, and a place in the page's list of labels. */
#include "base/json_scan.h"
#include "html/data.h"

/* A span's own fields that decide how it is drawn, and so belong in its label. */
struct appearance {
    struct tl_str pid, tid, open;
};

struct local_label {
    struct tl_str json;
    const struct tl_key *plain; /* in the page's list, once a span has used it as it is */
};

static struct appearance read_appearance(struct tl_str detail)
{
    struct appearance found = {0};
    const char *end = detail.p + detail.n, *p = detail.p;
    struct tl_str key;
    while (p && p < end && (p = tl_json_key(p + 1, end, &key)) && !tl_str_is(key, "args")) {
        const char *value = p;
        if (!(p = tl_json_skip(p, end, NULL)))
            break;
        if (tl_str_is(key, "pid"))
            found.pid = tl_str_between(value, p);
        else if (tl_str_is(key, "tid"))
            found.tid = tl_str_between(value, p);
        else if (tl_str_is(key, "open"))
            found.open = tl_str_between(value, p);
    }
    return found;
}

struct labeller {
    struct tl_html_data *data;
    TL_VEC(struct local_label) locals;
    struct tl_fields fields;
    struct tl_buf text;
};

static const struct tl_key *intern_label(struct labeller *labeller, struct tl_str json,
                                         struct appearance appearance)
{
    static const char *const texts[] = {"name", "cat", "activity", "class"};
    struct tl_html_data *data = labeller->data;
    struct tl_fields *fields = &labeller->fields;
    struct tl_buf *text = &labeller->text;
    tl_fields_parse(fields, json);
    text->n = 0;
    tl_buf_putc(text, '{');
    for (size_t i = 0; i < TL_COUNT(texts); i++)
        tl_html_put_text(data, text, texts[i], tl_field_text(fields, texts[i]));
    struct tl_node *node = tl_field_node(data->results->catalog, fields, "node");
    tl_put_int(text, "node", tl_html_number(data, TL_HTML_NODE, node));
    tl_put_json(text, "pid", appearance.pid.p ? appearance.pid : tl_field_json(fields, "pid"));
    tl_put_json(text, "tid", appearance.tid.p ? appearance.tid : tl_field_json(fields, "tid"));
    tl_put_json(text, "open", appearance.open);
    tl_put_close(text, '}');
    return tl_table_get(&data->labels, tl_buf_text(text), sizeof(struct tl_key), NULL);
}

static uint32_t label_number(struct labeller *labeller, int64_t place, struct tl_str detail)
{
    struct local_label none = {.json = TL_STR("")};
    struct local_label *local =
        (size_t)place < labeller->locals.n ? &labeller->locals.at[place] : &none;
    struct appearance appearance = detail.n ? read_appearance(detail) : (struct appearance){0};
    if (appearance.pid.p || appearance.tid.p || appearance.open.p)
        return intern_label(labeller, local->json, appearance)->index;
    if (!local->plain)
        local->plain = intern_label(labeller, local->json, appearance);
    return local->plain->index;
}

void tl_html_put_spans(struct tl_html_data *data, struct tl_str spans)
{
    struct labeller labeller = {.data = data};
    struct tl_str labels = tl_field_json(&data->fields, "labels"), item;
    while (tl_next_item(&labels, &item))
        *TL_APPEND(labeller.locals) = (struct local_label){.json = item};

    struct tl_buf *out = &data->json;
    int64_t previous = 0;
    tl_put_open(out, NULL, '[');
    while (tl_next_item(&spans, &item)) {
        int64_t ts = tl_next_int(&item, 0), dur = tl_next_int(&item, 0);
        int64_t self = tl_next_int(&item, dur), depth = tl_next_int(&item, 0);
        int64_t label = tl_next_int(&item, -1);
        struct tl_html_detail *detail = TL_APPEND(data->details);
        *detail = (struct tl_html_detail){.dur = dur};
        const char *object = item.n ? memchr(item.p, '{', item.n) : NULL;
        if (object)
            detail->json = tl_str_between(object, item.p + item.n - 1);
        tl_put_int(out, NULL, ts - previous);
        tl_put_int(out, NULL, dur);
        tl_put_int(out, NULL, dur - self);
        tl_put_int(out, NULL, depth);
        tl_put_int(out, NULL, label_number(&labeller, label, detail->json));
        previous = ts;
    }
    tl_put_close(out, ']');
    free(labeller.locals.at);
    tl_fields_free(&labeller.fields);
    tl_buf_free(&labeller.text);
}

/* Busier tracks matter more. Processors come before all others, and async tracks after. */
double tl_html_timeline_weight(struct tl_html_data *data)
{
    const struct tl_track *track = tl_field_track(data->results->catalog, &data->fields, "track");
    double weight = 1 + (track ? (double)*TL_SLOT(data->busy, track->id.index) : 0);
    data->span_count += tl_field_int(&data->fields, "count", 0);
    data->folded_count += tl_field_int(&data->fields, "folded", 0);
    bool async = !track || track->kind == TL_TRACK_ASYNC;
    return async ? weight * 0x1p-20 : track->kind == TL_TRACK_CPU ? weight * 0x1p40 : weight;
}

void tl_html_put_labels(struct tl_html_data *data)
{
    tl_put_open(&data->json, "labels", '[');
    TL_EACH (label, data->labels.all)
        tl_put_json(&data->json, NULL, ((const struct tl_key *)*label)->text);
    tl_put_close(&data->json, ']');
}
