#include "analysis/flows/ends.h"

#include "base/json_write.h"
#include "base/pack.h"

/* How an end starts when it is stored. Its duration, step, key and members follow. */
struct __attribute__((packed)) head {
    int64_t ts;
    uint32_t track, label, cat; /* an index; 1 + an index, or 0 */
    uint32_t key_size, members_size;
    uint8_t flags; /* with the role */
};

enum { ROLE = 3, IS_NODE = 4, COUNTED = 8, AMBIGUOUS = 16 };

/* For a line that another tool has laid out, or that has been here before. */
static void gather_members(struct tl_ends *ends, struct tl_fields *fields, struct tl_end *end)
{
    static const char *const known[] = {
        "type",    "track",  "ts",       "dur",    "name",       "node", "role", "key",
        "cat",     "step",   "unpaired", "source", "origin",     "kind", "pid",  "tid",
        "process", "thread", "cpu",      "lane",   "track_name", "path"};
    ends->members.n = 0;
    TL_EACH (field, fields->members)
        if (tl_str_index(field->key, known, TL_COUNT(known)) < 0)
            tl_buf_printf(&ends->members, ",\"%.*s\":%.*s", TL_STR_ARG(field->key),
                          TL_STR_ARG(field->value));
    end->members = tl_buf_text(&ends->members);
    end->counted = tl_field_json(fields, "unpaired").p != NULL;
    end->ambiguous = tl_field_is(fields, "unpaired", "ambiguous");
}

bool tl_end_read(struct tl_ends *ends, struct tl_reader *reader, struct tl_end *end)
{
    const struct tl_event *event = tl_read_event(reader);
    if (!event)
        return false;

    *end = (struct tl_end){.track = event->track,
                           .name = event->name,
                           .cat_json = event->cat,
                           .node = event->node,
                           .ts = event->ts,
                           .dur = TL_MAX(event->dur, 0),
                           .step = event->step,
                           .role = event->role,
                           .key_json = event->key_json,
                           .members = event->rest};
    if (event->rest.p && !tl_str_starts(event->rest, ",\"unpaired\""))
        return true;
    struct tl_fields *fields = tl_reader_fields(reader);
    if (fields)
        gather_members(ends, fields, end);
    return fields != NULL;
}

void tl_ends_add(struct tl_ends *ends, const struct tl_end *end)
{
    const struct tl_key *label = end->node ? &end->node->id : end->name;
    char *out = tl_bunches_room(&ends->by_key, sizeof(struct head) + 2 * TL_PACKED_ONE +
                                                   end->key_json.n + end->members.n);
    *(struct head *)out =
        (struct head){end->ts,
                      end->track->id.index,
                      tl_key_number(label),
                      tl_key_number(end->cat_json),
                      (uint32_t)end->key_json.n,
                      (uint32_t)end->members.n,
                      (uint8_t)(end->role | (end->node ? IS_NODE : 0) | end->counted * COUNTED |
                                end->ambiguous * AMBIGUOUS)};
    out = tl_pack(tl_pack(out + sizeof(struct head), (uint64_t)end->dur),
                  tl_from_optional(end->step));
    out = tl_copy_padded(out, end->key_json);
    if (end->members.n)
        out = tl_copy_padded(out, end->members);
    tl_bunches_add(&ends->by_key, tl_hash(0, end->key_json), out);
}

void tl_end_unpack(const struct tl_ends *ends, const char *payload, struct tl_end *end)
{
    const struct tl_catalog *catalog = ends->catalog;
    const struct head *head = (const struct head *)payload;
    payload += sizeof *head;
    end->track = catalog->tracks.all.at[head->track];
    end->name = head->flags & IS_NODE ? NULL : tl_table_numbered(&catalog->names, head->label);
    end->node = head->flags & IS_NODE ? tl_table_numbered(&catalog->nodes, head->label) : NULL;
    end->cat_json = tl_table_numbered(&catalog->names, head->cat);
    end->ts = head->ts;
    end->dur = (int64_t)tl_unpack(&payload);
    end->step = tl_to_optional(tl_unpack(&payload));
    end->role = head->flags & ROLE;
    end->counted = head->flags & COUNTED;
    end->ambiguous = head->flags & AMBIGUOUS;
    end->key_json = (struct tl_str){payload, head->key_size};
    end->members = (struct tl_str){payload + head->key_size, head->members_size};
}

void tl_end_write(struct tl_buf *out, const struct tl_end *end)
{
    tl_record_open(out, "endpoint");
    tl_put_text(out, "track", end->track->id.text);
    tl_put_int(out, "ts", end->ts);
    tl_put_int(out, "dur", end->dur);
    tl_put_text(out, "name", end->name ? end->name->text : TL_NO_STR);
    tl_put_text(out, "node", end->node ? end->node->id.text : TL_NO_STR);
    tl_put_word(out, "role", tl_role_words[end->role]);
    tl_put_json(out, "key", end->key_json);
    tl_put_json(out, "cat", end->cat_json ? end->cat_json->text : TL_NO_STR);
    tl_put_int(out, "step", end->step);
    tl_put_word(out, "unpaired", end->ambiguous ? "ambiguous" : "lone");
    struct tl_str unchecked = end->members;
    for (struct tl_field member; tl_next_member(&unchecked, &member);)
        continue;
    tl_buf_add(out, tl_str_between(end->members.p, unchecked.p));
    tl_record_close(out);
}

void tl_message_read(struct tl_table *edges, struct tl_str members, struct tl_message *message)
{
    for (struct tl_field member; tl_next_member(&members, &member);) {
        if (tl_str_is(member.key, "edge") && *member.value.p == '"')
            message->edge =
                tl_intern_edge(edges, (struct tl_str){member.value.p + 1, member.value.n - 2});
        else if (tl_str_is(member.key, "records"))
            message->records = tl_value_int(member.value, TL_NONE);
        else if (tl_str_is(member.key, "bytes"))
            message->bytes = tl_value_int(member.value, TL_NONE);
        else if (tl_str_is(member.key, "wait"))
            message->wait = tl_value_int(member.value, TL_NONE);
        else if (tl_str_is(member.key, "inferred"))
            message->inferred = *member.value.p == 't';
    }
}

void tl_ends_free(struct tl_ends *ends)
{
    tl_bunches_free(&ends->by_key);
    tl_buf_free(&ends->members);
}
