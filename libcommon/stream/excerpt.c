#include "stream/excerpt.h"

#include "base/json_write.h"

struct implying {
    struct tl_buf *out;
    struct tl_fields *joined;
    struct tl_fields made;
    size_t start;
};

static void open_declaration(struct implying *implying, const char *type, const struct tl_key *id)
{
    implying->start = implying->out->n;
    tl_record_open(implying->out, type);
    tl_put_text(implying->out, type, id->text);
}

static void copy(struct implying *implying, const char *key)
{
    tl_put_json(implying->out, key, tl_field_json(implying->joined, key));
}

static struct tl_fields *close_declaration(struct implying *implying)
{
    tl_record_close(implying->out);
    tl_fields_parse(&implying->made, tl_str_after(tl_buf_text(implying->out), implying->start));
    return &implying->made;
}

static void imply_track(struct implying *implying, struct tl_catalog *catalog,
                        const struct tl_track *track)
{
    struct tl_str id = tl_field_text(implying->joined, "source");
    const struct tl_source *source = tl_catalog_source(catalog, id.p ? id : TL_STR("excerpt"));
    if (!source->declared && !source->ended) {
        const char *slash = memrchr(source->id.text.p, '/', source->id.text.n);
        if (!id.p)
            tl_warn("some events have no declaration, so their threads, kinds and call paths are "
                    "unknown; put tl-join-names before jq or grep");
        open_declaration(implying, "source", &source->id);
        if (slash)
            tl_put_text(implying->out, "run", tl_str_between(source->id.text.p, slash));
        copy(implying, "origin");
        tl_declare_source(catalog, close_declaration(implying));
    }
    open_declaration(implying, "track", &track->id);
    tl_put_text(implying->out, "source", source->id.text);
    static const char *const keys[] = {"kind", "cpu", "lane",    "unit",
                                       "pid",  "tid", "process", "thread"};
    /* On a CPU the last four belong to the task that ran. */
    size_t count = TL_COUNT(keys) - (tl_field_is(implying->joined, "kind", "cpu") ? 4 : 0);
    for (size_t i = 0; i < count; i++)
        copy(implying, keys[i]);
    const char *name_key = tl_field_is(implying->joined, "kind", "counter") ? "name" : "track_name";
    tl_put_json(implying->out, "name", tl_field_json(implying->joined, name_key));
    tl_declare_track(catalog, close_declaration(implying));
}

bool tl_imply_declarations(struct tl_reader *reader, const struct tl_event *event)
{
    struct implying implying = {.out = &reader->implied, .joined = tl_reader_fields(reader)};
    if (!implying.joined)
        return false;
    if (!event->track->declared)
        imply_track(&implying, &reader->catalog, event->track);
    if (event->node && !event->node->declared) {
        open_declaration(&implying, "node", &event->node->id);
        copy(&implying, "name");
        copy(&implying, "path");
        tl_declare_node(&reader->catalog, close_declaration(&implying));
    }
    if (event->frame && !event->frame->declared) {
        open_declaration(&implying, "frame", &event->frame->id);
        copy(&implying, event->node ? "node" : "name");
        tl_declare_frame(&reader->catalog, close_declaration(&implying));
    }
    tl_fields_free(&implying.made);
    return true;
}
