#include "analysis/watch.h"

#include <poll.h>

#include "analysis/finding.h"
#include "base/clock.h"
#include "base/json_write.h"
#include "base/units.h"
#include "stream/labels.h"

enum { NS_PER_MS = 1000000, LONGEST_WAIT_MS = 1 << 30 };

/* A record that a long run repeats without end, and of which one copy is kept. */
struct standing {
    struct tl_key key;
    struct tl_buf line;
    int64_t count;
};

struct watcher {
    const struct tl_watch *watch;
    struct tl_reader *reader;
    struct tl_stage *stages;
    struct tl_buf passed, key;
    struct tl_table problems, running;
    struct tl_fields running_fields, span_fields;
    int64_t due;
    bool has_news;
};

static struct standing *standing_for(struct watcher *watcher, struct tl_table *table,
                                     const struct tl_fields *fields)
{
    watcher->key.n = 0;
    tl_buf_add(&watcher->key, tl_field_json(fields, "source"));
    tl_buf_add(&watcher->key, tl_field_json(fields, "what"));
    return tl_table_get(table, tl_buf_text(&watcher->key), sizeof(struct standing), NULL);
}

static void take_problem(struct watcher *watcher, const struct tl_fields *fields)
{
    struct standing *problem = standing_for(watcher, &watcher->problems, fields);
    problem->count += tl_field_int(fields, "count", 1);
    if (problem->line.n)
        return;
    TL_EACH (field, fields->members)
        if (!tl_str_is(field->key, "type") && !tl_str_is(field->key, "count"))
            tl_buf_printf(&problem->line, ",\"%.*s\":%.*s", TL_STR_ARG(field->key),
                          TL_STR_ARG(field->value));
}

static void take(struct watcher *watcher, const struct tl_record *record)
{
    struct tl_reader *reader = watcher->reader;
    const struct tl_fields *fields =
        record->kind < TL_DECLARATION ? NULL : tl_reader_fields(reader);
    watcher->has_news = true;
    if (fields && tl_str_is(record->type, "problem")) {
        take_problem(watcher, fields);
    } else if (fields && tl_str_is(record->type, "running")) {
        struct tl_buf *line = &standing_for(watcher, &watcher->running, fields)->line;
        line->n = 0;
        tl_buf_add(line, record->line);
    } else if (!record->rejected) {
        tl_stage_step(watcher->stages, reader, record, &watcher->passed, true);
    }
}

/* For the page's timeline, which draws it as a provisional bar. */
static void write_running_span(struct tl_buf *out, const struct tl_fields *running,
                               const struct tl_fields *span, int64_t depth)
{
    static const char *const keys[] = {"ts", "dur", "name", "node", "activity"};
    tl_record_open(out, "running_span");
    tl_put_json(out, "track", tl_field_json(running, "track"));
    tl_put_int(out, "depth", depth);
    for (size_t i = 0; i < TL_COUNT(keys); i++)
        tl_put_json(out, keys[i], tl_field_json(span, keys[i]));
    tl_record_close(out);
}

static void write_running_finding(struct tl_buf *out, struct tl_catalog *catalog,
                                  const struct tl_source *source, struct tl_fields *span)
{
    const struct tl_finding finding = {"render",
                                       "provisional",
                                       TL_WEIGHT_CULPRIT,
                                       source,
                                       tl_field_node(catalog, span, "node"),
                                       .name = tl_field_text(span, "name")};
    tl_finding_write(out, &finding,
                     "%s is still running on %s, for %s so far; no figure has it yet.",
                     tl_quoted(finding.node ? tl_node_label(finding.node) : finding.name).text,
                     tl_quoted(tl_source_label(catalog, source)).text,
                     tl_show_time(tl_field_real(span, "dur", 0)).text);
}

/* The finding names the innermost span that is work: those around it only wait for it. */
static void write_running(struct watcher *watcher, struct tl_str line, struct tl_buf *out)
{
    struct tl_catalog *catalog = &watcher->reader->catalog;
    struct tl_fields *running = &watcher->running_fields, *span = &watcher->span_fields;
    tl_fields_parse(running, line);
    const struct tl_source *source = tl_field_source(catalog, running, "source");
    if (!source || source->ended)
        return;
    struct tl_str spans = tl_field_json(running, "spans"), one, innermost = TL_NO_STR;
    for (int64_t depth = 0; tl_next_item(&spans, &one) && tl_fields_parse(span, one); depth++) {
        write_running_span(out, running, span, depth);
        if (!tl_field_json(span, "activity").p)
            innermost = one;
    }
    if (innermost.p && tl_fields_parse(span, innermost))
        write_running_finding(out, catalog, source, span);
}

static void gather(struct watcher *watcher, struct tl_results *results, bool final)
{
    struct tl_reader *reader = watcher->reader;
    struct tl_buf *out = &results->text;
    *results = (struct tl_results){.catalog = &reader->catalog,
                                   .partial = tl_reader_partial(reader),
                                   .excerpt = tl_reader_excerpt(reader),
                                   .provisional = !final};
    tl_buf_add(out, tl_buf_text(&watcher->passed));
    TL_EACH (entry, watcher->problems.all) {
        struct standing *problem = *entry;
        tl_record_open(out, "problem");
        tl_put_int(out, "count", problem->count);
        tl_buf_add(out, tl_buf_text(&problem->line));
        tl_record_close(out);
    }
    for (size_t i = 0; !final && i < watcher->running.all.n; i++)
        write_running(watcher, tl_buf_text(&((struct standing *)watcher->running.all.at[i])->line),
                      out);
    watcher->stages->snapshot(watcher->stages, out, final);
}

/* Waits for input until the next report is due, and says which came first. */
static bool is_due(const struct watcher *watcher, int fd)
{
    int64_t wait_ms = TL_MIN((watcher->due - tl_clock_ns()) / NS_PER_MS, LONGEST_WAIT_MS);
    return wait_ms <= 0 ||
           (fd >= 0 && poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, (int)wait_ms) == 0);
}

static void before_reading(void *context, int fd)
{
    struct watcher *watcher = context;
    if (!watcher->has_news || !is_due(watcher, fd))
        return;
    int64_t start = tl_clock_ns();
    struct tl_results results;
    gather(watcher, &results, false);
    tl_results_index(&results);
    watcher->watch->show(watcher->watch->context, &results);
    tl_results_free(&results);
    watcher->has_news = false;
    /* However slow drawing is, half the time is left for reading. */
    watcher->due = start + TL_MAX(watcher->watch->period_ns, 2 * (tl_clock_ns() - start));
}

static void free_standing(struct tl_table *table)
{
    TL_EACH (entry, table->all)
        tl_buf_free(&((struct standing *)*entry)->line);
    tl_table_free(table);
}

void tl_watch_stages(struct tl_reader *reader, const struct tl_stage_options *options,
                     const struct tl_watch *watch, struct tl_results *results)
{
    struct watcher watcher = {watch, reader, .stages = tl_all_stages_new(reader, options)};
    reader->before_reading = before_reading;
    reader->context = &watcher;
    for (const struct tl_record *record; (record = tl_reader_next(reader));)
        take(&watcher, record);
    reader->before_reading = NULL;
    reader->context = NULL;
    gather(&watcher, results, true);
    watcher.stages->free(watcher.stages);
    free_standing(&watcher.problems);
    free_standing(&watcher.running);
    tl_fields_free(&watcher.running_fields);
    tl_fields_free(&watcher.span_fields);
    tl_buf_free(&watcher.passed);
    tl_buf_free(&watcher.key);
}
