/* Writes `timeline` records, and reads them back. */
#include "analysis/summary/timeline.h"
#include "base/json_scan.h"
#include "base/json_write.h"
#include "base/parallel.h"
#include "base/ranked.h"

static const char *const columns[TL_DENSITY_COLUMNS] = {"starts", "busy", "stacked"};

static void put_members(struct tl_buf *out, const struct tl_kept *kept)
{
    const struct tl_timeline_span *span = (const void *)kept->bytes;
    size_t size = kept->size - offsetof(struct tl_timeline_span, members), start = out->n;
    if (!size)
        return;
    tl_put_open(out, NULL, '{');
    tl_buf_add(out, (struct tl_str){span->members + 1, size - 1});
    tl_put_close(out, '}');
    if (tl_json_skip(out->p + start + 1, out->p + out->n, NULL) != out->p + out->n)
        out->n = start;
}

static void put_label(struct tl_buf *out, const struct tl_catalog *catalog,
                      const struct tl_timeline_span *span)
{
    tl_put_open(out, NULL, '{');
    const struct tl_key *subject =
        (span->is_node ? &catalog->nodes : &catalog->names)->all.at[span->subject];
    tl_put_text(out, span->is_node ? "node" : "name", subject->text);
    if (span->cat)
        tl_put_json(out, "cat",
                    ((const struct tl_key *)catalog->names.all.at[span->cat - 1])->text);
    tl_put_word(out, "activity", tl_activity_words[span->activity]);
    tl_put_word(out, "class", tl_class_words[span->work_class]);
    tl_put_close(out, '}');
}

/* A row's kept spans. */
struct chain {
    const struct tl_ranked *first;
    size_t count;
};

static void put_spans(struct tl_buf *out, const struct tl_catalog *catalog, struct chain chain)
{
    enum {
        LABEL_START = offsetof(struct tl_timeline_span, subject),
        LABEL_END = offsetof(struct tl_timeline_span, members)
    };
    struct label {
        struct tl_key key;
        const struct tl_timeline_span *span;
    };
    struct tl_table labels = {0};
    tl_put_open(out, "spans", '[');
    for (size_t i = 0; i < chain.count; i++) {
        const struct tl_kept *kept = chain.first[i].item;
        const struct tl_timeline_span *span = (const void *)kept->bytes;
        struct label *label = tl_table_get(
            &labels, (struct tl_str){kept->bytes + LABEL_START, LABEL_END - LABEL_START},
            sizeof *label, NULL);
        label->span = span;
        tl_put_open(out, NULL, '[');
        tl_put_int(out, NULL, span->ts);
        tl_put_int(out, NULL, kept->standing.length);
        tl_put_int(out, NULL, span->self);
        tl_put_int(out, NULL, span->depth);
        tl_put_int(out, NULL, label->key.index);
        put_members(out, kept);
        tl_put_close(out, ']');
    }
    tl_put_close(out, ']');
    tl_put_open(out, "labels", '[');
    TL_EACH (label, labels.all)
        put_label(out, catalog, ((struct label *)*label)->span);
    tl_put_close(out, ']');
    tl_table_free(&labels);
}

static void write_row(struct tl_timeline *timeline, struct tl_buf *out,
                      const struct tl_timeline_row *row, struct chain chain)
{
    tl_record_open(out, "timeline");
    tl_put_text(out, "track", row->track->id.text);
    tl_put_int(out, "count", row->count);
    tl_put_int(out, "first", row->first);
    tl_put_int(out, "last", row->last);
    if (timeline->detail == TL_DETAIL_ALL)
        tl_put_word(out, "detail", "all");
    else if (timeline->detail != TL_DETAIL_DEFAULT)
        tl_put_int(out, "detail", timeline->detail);
    if (row->count > (int64_t)chain.count) {
        tl_put_int(out, "folded", row->count - (int64_t)chain.count);
        tl_put_open(out, "density", '{');
        /* A track of few spans needs few buckets. */
        size_t limit = tl_share_of(2 * (size_t)row->count, 1, 4, *row->limit);
        tl_buckets_put(out, &row->density, limit, columns);
        tl_put_close(out, '}');
    }
    put_spans(out, timeline->context->catalog, chain);
    tl_record_close(out);
}

struct writing {
    struct tl_timeline *timeline;
    void **tracks;        /* by id */
    struct chain *chains; /* by the track's index */
};

static void write_part(void *context, size_t from, size_t to, struct tl_buf *lines)
{
    const struct writing *writing = context;
    struct tl_timeline *timeline = writing->timeline;
    for (size_t i = from; i < to; i++) {
        uint32_t index = ((const struct tl_track *)writing->tracks[i])->id.index;
        const struct tl_timeline_row *row =
            index < timeline->by_track.n ? timeline->by_track.at[index] : NULL;
        if (row && row->count > 0)
            write_row(timeline, lines, row, writing->chains[index]);
    }
}

void tl_timeline_write(void *state, struct tl_buf *out)
{
    struct tl_timeline *timeline = state;
    tl_longest_settle(&timeline->longest);
    struct tl_ranked *by_track = tl_alloc(timeline->longest.count * sizeof *by_track),
                     *end = by_track;
    TL_EACH_KEPT (kept, timeline->longest)
        *end++ = (struct tl_ranked){((const struct tl_timeline_span *)kept->bytes)->track, kept};
    tl_ranked_sort(by_track, timeline->longest.count);
    const struct tl_table *tracks = &timeline->context->catalog->tracks;
    struct writing writing = {timeline, tl_table_sorted(tracks),
                              tl_alloc(timeline->by_track.n * sizeof(struct chain))};
    for (const struct tl_ranked *kept = by_track; kept < end; kept++)
        if (!writing.chains[kept->rank].count++)
            writing.chains[kept->rank].first = kept;
    tl_write_in_parallel(out, tracks->all.n, write_part, &writing);
    free(writing.tracks);
    free(writing.chains);
    free(by_track);
}

struct label_list {
    struct tl_event *at;
    size_t n, cap;
};

static void read_labels(struct tl_catalog *catalog, struct tl_fields *fields, struct tl_str array,
                        struct label_list *labels)
{
    for (struct tl_str item; tl_next_item(&array, &item) && tl_fields_parse(fields, item);) {
        struct tl_node *node = tl_field_node(catalog, fields, "node");
        *TL_APPEND(*labels) = (struct tl_event){
            .node = node,
            .name = node ? NULL : tl_catalog_name(catalog, tl_field_text(fields, "name")),
            .cat_json = tl_field_json(fields, "cat"),
            .activity = TL_WORD_VALUE(tl_field_text(fields, "activity"), tl_activity_words),
            .work_class = TL_WORD_VALUE(tl_field_text(fields, "class"), tl_class_words)};
    }
}

/* Reads the span at `p`, leaving its other fields in `members`. Returns its end, or NULL. */
static const char *read_span(const char *p, const char *end, const struct label_list *labels,
                             struct tl_event *span, struct tl_buf *members)
{
    int64_t numbers[5];
    for (size_t i = 0; i < TL_COUNT(numbers); i++) {
        if (*p != (i ? ',' : '[') ||
            !(p = tl_json_int(tl_json_space(p + 1, end), end, &numbers[i])))
            return NULL;
        p = tl_json_space(p, end);
    }
    if ((uint64_t)numbers[4] >= labels->n || (uint64_t)numbers[1] > TL_LATEST ||
        numbers[0] < -TL_LATEST || numbers[0] > TL_LATEST)
        return NULL;
    *span = labels->at[numbers[4]];
    span->ts = numbers[0];
    span->dur = numbers[1];
    span->self = numbers[2];
    span->depth = numbers[3];
    members->n = 0;
    if (*p == ',') {
        p = tl_json_space(p + 1, end);
        if (*p != '{' || !(p = tl_json_copy(p, end, members)))
            return NULL;
        members->p[0] = ',';
        members->n = members->n > 2 ? members->n - 1 : 0;
        p = tl_json_space(p, end);
    }
    return *p == ']' ? p + 1 : NULL;
}

static bool is_open(struct tl_fields *scratch, struct tl_buf *members)
{
    if (!tl_str_find(tl_buf_text(members), "\"open\":true"))
        return false;
    members->p[0] = '{';
    tl_buf_putc(members, '}');
    tl_fields_parse(scratch, tl_buf_text(members));
    bool open = tl_field_true(scratch, "open");
    members->p[0] = ',';
    members->n--;
    return open;
}

/* With `recount`, these are all the track's spans, and its density is made from them. */
static bool read_spans(struct tl_timeline *timeline, struct tl_timeline_row *row,
                       struct tl_fields *result, struct tl_fields *scratch, bool recount)
{
    struct label_list labels = {0};
    read_labels(timeline->context->catalog, scratch, tl_field_json(result, "labels"), &labels);
    struct tl_str array = tl_field_json(result, "spans");
    struct tl_cover work = {0};
    const char *end = array.n ? array.p + array.n : NULL, *p = array.p;
    while (p && p < end && (*p == '[' || *p == ',') && *(p = tl_json_space(p + 1, end)) != ']') {
        struct tl_event span;
        if (!(p = read_span(p, end, &labels, &span, &timeline->members)))
            break;
        p = tl_json_space(p, end);
        if (recount) {
            span.open = is_open(scratch, &timeline->members);
            const struct tl_brief brief = tl_brief_of(&span, tl_busy_from(&work, &span));
            tl_timeline_count(row, &brief);
        }
        tl_timeline_offer(timeline, row, &span, tl_buf_text(&timeline->members));
    }
    free(labels.at);
    return p != NULL;
}

void tl_timeline_merge(void *state, struct tl_fields *result)
{
    struct tl_timeline *timeline = state;
    const struct tl_track *track = tl_field_track(timeline->context->catalog, result, "track");
    int64_t detail = tl_field_is(result, "detail", "all")
                         ? TL_DETAIL_ALL
                         : tl_field_int(result, "detail", TL_DETAIL_DEFAULT);
    if (timeline->context->options->detail == TL_DETAIL_DEFAULT && detail > timeline->detail)
        tl_timeline_set_detail(timeline, detail);

    struct tl_timeline_row *row = track ? tl_timeline_row(timeline, track) : NULL;
    struct tl_fields inner = {0};
    bool has_density = row && tl_fields_parse(&inner, tl_field_json(result, "density"));
    if (has_density) {
        row->count += tl_field_int(result, "count", 0);
        row->first = TL_MIN(row->first, tl_field_int(result, "first", 0));
        row->last = TL_MAX(row->last, tl_field_int(result, "last", 0));
        tl_buckets_read(&row->density, *row->limit, &inner, columns);
    }
    if (!row || !read_spans(timeline, row, result, &inner, !has_density))
        tl_reader_reject(timeline->context->reader,
                         "a timeline should have \"track\", \"labels\" and \"spans\"");
    tl_fields_free(&inner);
}
