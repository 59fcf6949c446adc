/* Which group a span or an earlier result belongs to. A group's key is its key fields as they are
 * written, each value in one spelling, so the same code serves the usual groupings and --by. */
#include "analysis/summary/stats.h"
#include "base/json_scan.h"
#include "base/json_write.h"

static const char *const defaults[] = {[TL_BY_NAME] = "name",
                                       [TL_BY_NODE] = "node",
                                       [TL_BY_NODE_SOURCE] = "node,source",
                                       [TL_BY_TRACK] = "track",
                                       [TL_BY_PROCESS] = "process"};
static const char *const default_fields[] = {[TL_BY_NAME] = "name,kind",
                                             [TL_BY_NODE] = "node",
                                             [TL_BY_NODE_SOURCE] = "node,source",
                                             [TL_BY_TRACK] = "track",
                                             [TL_BY_PROCESS] = "source,pid"};

bool tl_stats_is_default(const char *by)
{
    return tl_str_index(tl_str_of(by), defaults, TL_COUNT(defaults)) >= 0;
}

static struct tl_str take_until(struct tl_str *list, char separator)
{
    const char *stop = memchr(list->p, separator, list->n);
    struct tl_str first = stop ? tl_str_between(list->p, stop) : *list;
    *list = tl_str_after(*list, first.n + (stop != NULL));
    return first;
}

static void put_canonical(struct tl_stats *stats, struct tl_str field, struct tl_str json)
{
    struct tl_buf *key = &stats->key;
    struct tl_str text;
    double number;
    tl_buf_putc(key, ',');
    tl_buf_string(key, field);
    tl_buf_putc(key, ':');
    if (tl_json_string(json.p, json.p + json.n, &stats->args.scratch, &text))
        tl_buf_string(key, text);
    else if (tl_json_real(json.p, json.p + json.n, &number))
        tl_buf_commit(key, tl_write_real(tl_buf_room(key, TL_LONGEST_NUMBER), number));
    else if (!tl_json_copy(json.p, json.p + json.n, key))
        tl_buf_puts(key, "null");
}

/* Notes what a new group of a usual grouping is about. */
static void identify(struct tl_stats *stats, struct tl_stat *stat)
{
    struct tl_catalog *catalog = stats->context->catalog;
    struct tl_fields *fields = &stats->args;
    stats->key.p[0] = '{';
    tl_buf_putc(&stats->key, '}');
    tl_fields_parse(fields, tl_buf_text(&stats->key));
    stat->source = tl_field_source(catalog, fields, "source");
    if (stat->by == TL_BY_NAME) {
        stat->name = tl_catalog_name(catalog, tl_field_text(fields, "name"));
        stat->kind = (uint8_t)TL_WORD_VALUE(tl_field_text(fields, "kind"), tl_track_kind_words);
    } else if (stat->by == TL_BY_TRACK) {
        stat->track = tl_field_track(catalog, fields, "track");
    } else if (stat->by == TL_BY_PROCESS) {
        struct tl_str pid = tl_field_json(fields, "pid");
        stat->pid = pid.p ? tl_catalog_name(catalog, pid) : NULL;
    } else {
        stat->node = tl_field_node(catalog, fields, "node");
    }
    /* An edited record without its key is kept, but nothing is concluded from it. */
    bool needs_source = stat->by == TL_BY_NODE_SOURCE || stat->by == TL_BY_PROCESS;
    if ((!stat->name && stat->by != TL_BY_PROCESS) || (needs_source && !stat->source))
        stat->by = TL_BY_FIELDS;
}

/* `value_of` gives each key field as JSON. */
static struct tl_stat *find_group(struct tl_stats *stats, struct tl_str by,
                                  struct tl_str (*value_of)(void *context, struct tl_str field),
                                  void *context)
{
    int usual = tl_str_index(by, defaults, TL_COUNT(defaults));
    stats->key.n = 0;
    tl_put_text(&stats->key, "by", by);
    for (struct tl_str list = usual < 0 ? by : tl_str_of(default_fields[usual]); list.n;) {
        struct tl_str field = take_until(&list, ','), json = value_of(context, field);
        if (json.n)
            put_canonical(stats, field, json);
    }
    bool is_new;
    struct tl_stat *stat =
        tl_table_get(&stats->groups, tl_buf_text(&stats->key), sizeof *stat, &is_new);
    if (is_new && (stat->by = usual < 0 ? TL_BY_FIELDS : (uint8_t)usual) != TL_BY_FIELDS)
        identify(stats, stat);
    return stat;
}

struct span_fields {
    struct tl_stats *stats;
    const struct tl_event *span;
};

static struct tl_str member(struct tl_fields *fields, struct tl_str key)
{
    TL_EACH (field, fields->members)
        if (tl_str_eq(field->key, key))
            return field->value;
    return TL_NO_STR;
}

/* "a.b" is the argument of that name, or else b inside a. */
static struct tl_str argument(struct tl_fields *fields, struct tl_str object, struct tl_str path)
{
    const char *end = object.n ? tl_json_skip(object.p, object.p + object.n, NULL) : NULL;
    for (object = end ? tl_str_between(object.p, end) : TL_NO_STR;
         tl_fields_parse(fields, object);) {
        struct tl_str value = member(fields, path);
        if (value.p || !memchr(path.p, '.', path.n))
            return value;
        object = member(fields, take_until(&path, '.'));
    }
    return TL_NO_STR;
}

static struct tl_str as_json(struct tl_stats *stats, struct tl_str text)
{
    stats->value.n = 0;
    if (text.p)
        tl_buf_string(&stats->value, text);
    return tl_buf_text(&stats->value);
}

/* A span's own fields and those that tl-join-names would give it. */
static struct tl_str field_of_span(void *context, struct tl_str field)
{
    struct tl_stats *stats = ((struct span_fields *)context)->stats;
    const struct tl_event *span = ((struct span_fields *)context)->span;
    const struct tl_track *track = span->track;
    if (tl_str_is(field, "name"))
        return as_json(stats, tl_event_name(stats->context->catalog, span)->text);
    if (tl_str_is(field, "kind"))
        return as_json(stats, tl_str_of(tl_track_kind_words[track->kind]));
    if (tl_str_is(field, "cat"))
        return span->cat_json;
    if (tl_str_is(field, "pid"))
        return span->pid_json.p ? span->pid_json : track->pid;
    if (tl_str_is(field, "tid"))
        return span->tid_json.p ? span->tid_json : track->tid;
    if (tl_str_is(field, "path"))
        return as_json(stats, span->node ? span->node->path : TL_NO_STR);
    if (tl_str_is(field, "run"))
        return as_json(stats, track->source->run);
    if (tl_str_starts(field, "args."))
        return argument(&stats->args, span->args_json, tl_str_after(field, strlen("args.")));

    stats->value.n = 0;
    tl_buf_puts(&stats->value, "{\"\":0");
    tl_buf_add(&stats->value, tl_track_joined(stats->context->catalog, span->track));
    tl_buf_putc(&stats->value, '}');
    tl_fields_parse(&stats->args, tl_buf_text(&stats->value));
    struct tl_str joined = member(&stats->args, field);
    struct tl_fields *own = joined.p ? NULL : tl_reader_fields(stats->context->reader);
    return own ? member(own, field) : joined;
}

struct tl_stat *tl_stats_group_of(struct tl_stats *stats, const char *by,
                                  const struct tl_event *span)
{
    return find_group(stats, tl_str_of(by), field_of_span, &(struct span_fields){stats, span});
}

static struct tl_str field_of_result(void *result, struct tl_str field)
{
    return member(result, field);
}

struct tl_stat *tl_stats_group_of_result(struct tl_stats *stats, struct tl_fields *result)
{
    struct tl_str by = tl_field_text(result, "by");
    return by.p ? find_group(stats, by, field_of_result, result) : NULL;
}
