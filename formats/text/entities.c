/* tl-render-text --model: `entity` records, laid out as Arm NN's TimelineModel describes its own.
 */
#include "base/utf8.h"
#include "stream/labels.h"
#include "text/report.h"

struct entity {
    struct tl_key id; /* its source's index, then its own id */
    struct tl_str heading;
};

struct listing {
    struct tl_report *report;
    struct tl_table entities;
    struct tl_fields inner;
    struct tl_buf key, line;
    const struct tl_source *source;
};

static struct entity *entity_of(struct listing *listing, struct tl_str id)
{
    listing->key.n = 0;
    tl_buf_printf(&listing->key, "%u/%.*s", listing->source ? listing->source->id.index : 0,
                  TL_STR_ARG(id));
    return tl_table_get(&listing->entities, tl_buf_text(&listing->key), sizeof(struct entity),
                        NULL);
}

static bool next_entity(struct listing *listing, size_t *position, struct tl_str *id)
{
    struct tl_report *report = listing->report;
    if (!tl_report_next(report, "entity", position))
        return false;
    listing->source = tl_field_source(report->results->catalog, &report->fields, "source");
    *id = tl_field_text(&report->fields, "id");
    return true;
}

static int by_key(const void *a, const void *b)
{
    return tl_str_compare(((const struct tl_field *)a)->key, ((const struct tl_field *)b)->key);
}

static void compose_heading(struct listing *listing, struct tl_str id)
{
    struct tl_fields *attributes = &listing->inner;
    struct tl_str json = tl_field_json(&listing->report->fields, "attributes");
    listing->line.n = 0;
    tl_buf_printf(&listing->line, "Entity [%.*s]", TL_STR_ARG(id));
    tl_fields_parse(attributes, json.p ? json : tl_buf_text(&listing->line));
    TL_SORT(attributes->members, by_key);
    TL_EACH (member, attributes->members) {
        /* It differs in every run, and listings are there to be compared. */
        struct tl_str value = tl_str_is(member->key, "processId")
                                  ? TL_STR("[processId]")
                                  : tl_value_text(attributes, member->value);
        tl_buf_printf(&listing->line, " %.*s = %.*s", TL_STR_ARG(member->key), TL_STR_ARG(value));
    }
    entity_of(listing, id)->heading =
        tl_arena_copy(&listing->entities.arena, tl_buf_text(&listing->line));
    listing->line.n = 0;
}

static void write_line(struct listing *listing)
{
    struct tl_buf *out = listing->report->page.out;
    struct tl_str line = tl_buf_text(&listing->line);
    out->n += tl_utf8_printable(tl_buf_room(out, TL_PRINTABLE_GROWTH * line.n), line);
    tl_buf_line(out, TL_STR(""));
    listing->line.n = 0;
}

static void write_relatives(struct listing *listing, const char *key, const char *relation)
{
    struct tl_fields *fields = &listing->report->fields;
    for (struct tl_str ids = tl_field_json(fields, key), id; tl_next_item(&ids, &id);) {
        struct tl_str heading = entity_of(listing, tl_value_text(fields, id))->heading;
        tl_buf_printf(&listing->line, "   %s: %.*s", relation, TL_STR_ARG(heading));
        write_line(listing);
    }
}

static bool next_object(struct listing *listing, struct tl_str *array)
{
    struct tl_str item;
    return tl_next_item(array, &item) && tl_fields_parse(&listing->inner, item);
}

static void write_entity(struct listing *listing, struct tl_str id)
{
    struct tl_fields *fields = &listing->report->fields, *inner = &listing->inner;
    tl_buf_add(&listing->line, entity_of(listing, id)->heading);
    write_line(listing);
    for (struct tl_str all = tl_field_json(fields, "connections"); next_object(listing, &all);) {
        struct tl_str own = tl_field_text(inner, "id"), to = tl_field_text(inner, "to");
        tl_buf_printf(&listing->line, "   connection [%.*s] from entity [%.*s] to entity [%.*s]",
                      TL_STR_ARG(own), TL_STR_ARG(id), TL_STR_ARG(to));
        write_line(listing);
    }
    write_relatives(listing, "children", "child");
    write_relatives(listing, "executions", "execution");
    for (struct tl_str all = tl_field_json(fields, "events"); next_object(listing, &all);) {
        struct tl_str own = tl_field_text(inner, "id"), class = tl_field_text(inner, "class");
        tl_buf_printf(&listing->line, "   event: [%.*s] class [%.*s]", TL_STR_ARG(own),
                      TL_STR_ARG(class));
        write_line(listing);
    }
}

void tl_report_write_entities(struct tl_report *report)
{
    struct listing listing = {.report = report};
    const struct tl_catalog *catalog = report->results->catalog;
    const struct tl_source *first = NULL, *titled = NULL;
    bool has_several = false;
    struct tl_str id;
    for (size_t at = 0; next_entity(&listing, &at, &id);) {
        compose_heading(&listing, id);
        first = first ? first : listing.source;
        has_several |= listing.source != first;
    }
    if (!listing.entities.all.n)
        tl_warn("the input has no entities; they come from tl-decode --entities");
    for (size_t at = 0; next_entity(&listing, &at, &id); titled = listing.source) {
        if (has_several && listing.source && listing.source != titled) {
            struct tl_str label = tl_source_label(catalog, listing.source);
            tl_buf_printf(&listing.line, "Source %.*s", TL_STR_ARG(label));
            write_line(&listing);
        }
        write_entity(&listing, id);
    }
    tl_table_free(&listing.entities);
    tl_fields_free(&listing.inner);
    tl_fields_free(&report->fields);
    tl_buf_free(&listing.key);
    tl_buf_free(&listing.line);
}
