#include "analysis/names.h"

#include "base/json_scan.h"
#include "base/json_write.h"

struct names {
    struct tl_stage stage;
    struct tl_reader *reader;
    struct tl_buf *out;
    struct tl_buf extra;
    struct tl_fields extra_fields;
};

static void put_node(struct tl_buf *out, const struct tl_node *node)
{
    tl_put_text(out, "name", node->name);
    tl_put_text(out, "path", node->path);
}

/* On a CPU, the span says which task ran. */
static void put_task(struct tl_buf *out, struct tl_catalog *catalog, const struct tl_track *track,
                     struct tl_str pid, struct tl_str name)
{
    if (track->kind != TL_TRACK_CPU)
        return;
    if (pid.n)
        tl_put_text(out, "process", tl_catalog_process_name(catalog, track->source, pid));
    tl_put_text(out, "thread", name);
}

void tl_names_join(struct tl_stage *stage, struct tl_str line, struct tl_fields *fields)
{
    struct names *names = (struct names *)stage;
    struct tl_catalog *catalog = &names->reader->catalog;
    struct tl_track *track = tl_field_track(catalog, fields, "track");
    const struct tl_source *source = tl_field_source(catalog, fields, "source");
    const struct tl_node *node = tl_field_node(catalog, fields, "node");
    struct tl_buf *extra = &names->extra;
    extra->n = 0;
    tl_buf_puts(extra, "{\"type\":0");
    if (track && track->declared) {
        tl_buf_add(extra, tl_track_joined(catalog, track));
        if (tl_field_is(fields, "type", "span"))
            put_task(extra, catalog, track, tl_field_json(fields, "pid"),
                     tl_field_text(fields, "name"));
    } else if (source && source->declared) {
        tl_put_wide(extra, "origin", source->origin);
    }
    if (node)
        put_node(extra, node);
    tl_buf_putc(extra, '}');
    tl_fields_parse(&names->extra_fields, tl_buf_text(extra));

    struct tl_str type = tl_field_json(fields, "type");
    TL_ASSUME(type.p); /* or the reader would have rejected it */
    const char *split = type.p + type.n;
    tl_buf_add(names->out, tl_str_between(line.p, split));
    TL_EACH (field, names->extra_fields.members) {
        bool is_missing = true;
        TL_EACH (own, fields->members)
            is_missing &= !tl_str_eq(own->key, field->key);
        if (is_missing) {
            tl_buf_putc(names->out, ',');
            tl_buf_add(names->out,
                       tl_str_between(field->key.p - 1, field->value.p + field->value.n));
        }
    }
    tl_buf_line(names->out, tl_str_between(split, line.p + line.n));
}

static bool join_slowly(struct names *names, const struct tl_record *record)
{
    struct tl_fields *fields = tl_reader_fields(names->reader);
    if (fields)
        tl_names_join(&names->stage, record->line, fields);
    return true;
}

/* The id at `p` if `key` comes there as we write it. Sets `after` to its end. */
TL_INLINE bool take_id(const char *p, const char *end, const char *key, struct tl_str *id,
                       const char **after)
{
    size_t length = strlen(key);
    if (memcmp(p, key, length) != 0 || (*after = tl_json_plain_run(p + length, end)) >= end ||
        **after != '"')
        return false;
    *id = tl_str_between(p + length, (*after)++);
    return true;
}

/* An event just as tl-decode writes it. A track's fields go straight after its id, where
 * tl_read_event steps over them in one comparison. */
TL_INLINE bool join_quickly(struct names *names, const struct tl_record *record)
{
    struct tl_catalog *catalog = &names->reader->catalog;
    const char *end = record->line.p + record->line.n, *split;
    struct tl_str id;
    if (!take_id(record->members, end, ",\"track\":\"", &id, &split) ||
        memcmp(split, ",\"ts\":", 6) != 0)
        return false;
    struct tl_track *track = tl_table_find(&catalog->tracks, id);
    if (!track || !track->declared)
        return false;
    const struct tl_event *event = NULL;
    bool needs_more = catalog->nodes.all.n || track->kind == TL_TRACK_CPU;
    if (needs_more && !(event = tl_read_event(names->reader)))
        return true;

    struct tl_str joined = tl_track_joined(catalog, track);
    char *out = tl_buf_room(names->out, record->line.n + joined.n);
    out = tl_copy(tl_copy_padded(out, tl_str_between(record->line.p, split)), joined);
    tl_buf_commit(names->out, out);
    if (needs_more && event->node && !event->name)
        put_node(names->out, event->node);
    if (needs_more && record->kind == TL_SPAN && event->name)
        put_task(names->out, catalog, track, event->pid_json, event->name->text);
    tl_buf_line(names->out, tl_str_between(split, end));
    return true;
}

static bool push(struct tl_stage *stage, const struct tl_record *record)
{
    struct names *names = (struct names *)stage;
    tl_reader_write_implied(names->reader, names->out);
    if (record->kind < TL_DECLARATION)
        return join_quickly(names, record) || join_slowly(names, record);
    return record->kind == TL_OTHER_RECORD && join_slowly(names, record);
}

static void snapshot(struct tl_stage *stage, struct tl_buf *out, bool final)
{
    (void)stage;
    (void)out;
    (void) final;
}

static void release(struct tl_stage *stage)
{
    struct names *names = (struct names *)stage;
    tl_buf_free(&names->extra);
    tl_fields_free(&names->extra_fields);
    free(names);
}

struct tl_stage *tl_names_new(struct tl_reader *reader, struct tl_buf *out)
{
    struct names *names = tl_alloc(sizeof *names);
    *names = (struct names){.stage = {push, snapshot, release}, .reader = reader, .out = out};
    return &names->stage;
}
