/* Which group a span or an earlier result belongs to. Under --by, a group is known by its key
 * fields as they are written, each value in one spelling. */
#include "analysis/summary/stats.h"
#include "base/json_scan.h"
#include "base/json_write.h"

#define BY(constant, by, fields) by,
#define FIELDS(constant, by, fields) fields,
static const char *const defaults[] = {TL_USUAL_GROUPINGS(BY)};
static const char *const default_fields[] = {TL_USUAL_GROUPINGS(FIELDS)};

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

struct tl_stat *tl_stats_group(struct tl_stats *stats, struct tl_group_key key)
{
    struct tl_stat *stat = TL_ROW(stats->groups, tl_group_number(key));
    stat->subject = key.subject;
    stat->source = key.source;
    stat->by = (uint8_t)key.by;
    stat->kind = (uint8_t)key.kind;
    return stat;
}

bool tl_stat_sorts_first(const struct tl_stat *a, const struct tl_stat *b)
{
    if (a->subject != b->subject)
        return tl_str_compare(a->subject->text, b->subject->text) < 0;
    return a->source ? tl_str_compare(a->source->id.text, b->source->id.text) < 0
                     : a->kind < b->kind;
}

void tl_stat_put_key(struct tl_buf *out, const struct tl_stat *stat)
{
    if (stat->by == TL_BY_FIELDS) {
        tl_buf_add(out, stat->members->text);
        return;
    }
    tl_put_word(out, "by", defaults[stat->by]);
    if (stat->by == TL_BY_NAME) {
        tl_put_text(out, "name", stat->name->text);
        tl_put_word(out, "kind", tl_track_kind_words[stat->kind]);
    } else if (stat->by != TL_BY_PROCESS) {
        tl_put_text(out, stat->by == TL_BY_TRACK ? "track" : "node", stat->subject->text);
    }
    if (stat->source)
        tl_put_text(out, "source", stat->source->id.text);
    if (stat->by == TL_BY_PROCESS)
        tl_put_json(out, "pid", stat->pid->text);
}

static void add_in_one_spelling(struct tl_stats *stats, struct tl_str json)
{
    struct tl_buf *key = &stats->key;
    struct tl_str text;
    double number;
    if (tl_json_string(json.p, json.p + json.n, &stats->args.scratch, &text))
        tl_buf_string(key, text);
    else if (tl_json_real(json.p, json.p + json.n, &number))
        tl_buf_commit(key, tl_write_real(tl_buf_room(key, TL_LONGEST_NUMBER), number));
    else if (!tl_json_copy(json.p, json.p + json.n, key))
        tl_buf_puts(key, "null");
}

struct tl_stat *tl_stats_process(struct tl_stats *stats, const struct tl_source *source,
                                 struct tl_str pid_json)
{
    stats->key.n = 0;
    if (pid_json.n)
        add_in_one_spelling(stats, pid_json);
    const struct tl_key *pid = tl_catalog_name(stats->context->catalog, tl_buf_text(&stats->key));
    return tl_stats_group(stats, (struct tl_group_key){TL_BY_PROCESS, pid, .source = source});
}

/* `value_of` gives each of the fields in `list` as JSON. */
static struct tl_stat *
group_by_fields(struct tl_stats *stats, struct tl_str by, struct tl_str list,
                struct tl_str (*value_of)(void *context, struct tl_str field), void *context)
{
    struct tl_buf *key = &stats->key;
    key->n = 0;
    tl_put_text(key, "by", by);
    while (list.n) {
        struct tl_str field = take_until(&list, ','), json = value_of(context, field);
        if (!json.n)
            continue;
        tl_buf_putc(key, ',');
        tl_buf_string(key, field);
        tl_buf_putc(key, ':');
        add_in_one_spelling(stats, json);
    }
    const struct tl_key *members =
        tl_table_get(&stats->field_keys, tl_buf_text(key), sizeof *members, NULL);
    return tl_stats_group(stats, (struct tl_group_key){TL_BY_FIELDS, .subject = members});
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
    return group_by_fields(stats, tl_str_of(by), tl_str_of(by), field_of_span,
                           &(struct span_fields){stats, span});
}

static struct tl_str field_of_result(void *result, struct tl_str field)
{
    return member(result, field);
}

/* NULL if the record lacks its key. */
static struct tl_stat *usual_group(struct tl_stats *stats, enum tl_grouping by,
                                   struct tl_fields *result)
{
    struct tl_catalog *catalog = stats->context->catalog;
    struct tl_group_key key = {.by = by};
    if ((by == TL_BY_NODE_SOURCE || by == TL_BY_PROCESS) &&
        !(key.source = tl_field_source(catalog, result, "source")))
        return NULL;
    if (by == TL_BY_PROCESS)
        return tl_stats_process(stats, key.source, tl_field_json(result, "pid"));
    if (by == TL_BY_NAME) {
        key.subject = tl_catalog_name(catalog, tl_field_text(result, "name"));
        key.kind = TL_WORD_VALUE(tl_field_text(result, "kind"), tl_track_kind_words);
    } else if (by == TL_BY_TRACK) {
        key.subject = (const struct tl_key *)tl_field_track(catalog, result, "track");
    } else {
        key.subject = (const struct tl_key *)tl_field_node(catalog, result, "node");
    }
    return key.subject ? tl_stats_group(stats, key) : NULL;
}

struct tl_stat *tl_stats_group_of_result(struct tl_stats *stats, struct tl_fields *result)
{
    struct tl_str by = tl_field_text(result, "by");
    if (!by.p)
        return NULL;
    int usual = tl_str_index(by, defaults, TL_COUNT(defaults));
    struct tl_stat *stat = usual < 0 ? NULL : usual_group(stats, usual, result);
    /* An edited record without its key is kept, but nothing is concluded from it. */
    return stat ? stat
                : group_by_fields(stats, by, usual < 0 ? by : tl_str_of(default_fields[usual]),
                                  field_of_result, result);
}
