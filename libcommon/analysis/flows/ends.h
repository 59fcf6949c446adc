/* Endpoints waiting to be paired, on disk if need be. */
#pragma once

#include "analysis/flows/bunches.h"
#include "base/json_scan.h"
#include "stream/events.h"

struct tl_end {
    const struct tl_track *track;
    const struct tl_key *name, *cat_json; /* may be NULL */
    const struct tl_node *node;           /* in place of a name */
    int64_t ts, dur, step;
    enum tl_role role;
    bool counted;   /* an earlier run left it unpaired, and said so in a flow_stat */
    bool ambiguous; /* and found other ends of its key, among which it would not guess */
    struct tl_str key_json;
    struct tl_str members; /* the rest, each after a comma; padded, but not checked */
};

/* Zero but for the catalog is empty. */
struct tl_ends {
    struct tl_catalog *catalog;
    struct tl_bunches by_key;
    struct tl_buf members;
};

/* Reads the reader's current endpoint, borrowing from it. False after rejecting the record. */
bool tl_end_read(struct tl_ends *ends, struct tl_reader *reader, struct tl_end *end);
void tl_ends_add(struct tl_ends *ends, const struct tl_end *end);
/* `end` borrows from the payload. */
void tl_end_unpack(const struct tl_ends *ends, const char *payload, struct tl_end *end);
void tl_end_write(struct tl_buf *out, const struct tl_end *end);
void tl_ends_free(struct tl_ends *ends);

/* Takes the next valid member off `members`. */
TL_INLINE bool tl_next_member(struct tl_str *members, struct tl_field *member)
{
    const char *end = members->p + members->n, *value;
    if (!members->n || *members->p != ',' ||
        !(value = tl_json_key(members->p + 1, end, &member->key)))
        return false;
    const char *after = tl_json_skip_quickly(value, end);
    if (!after)
        return false;
    member->value = tl_str_between(value, after);
    *members = tl_str_between(after, end);
    return true;
}

/* What an end's other members say of its message. Absent numbers are TL_NONE. */
struct tl_message {
    const struct tl_key *edge; /* its id */
    int64_t records, bytes, wait;
    bool inferred;
};

#define TL_NO_MESSAGE ((struct tl_message){NULL, TL_NONE, TL_NONE, TL_NONE, false})

/* NULL if `id` is absent. Pairing keeps edges apart from the catalog, which is another thread's. */
TL_INLINE const struct tl_key *tl_intern_edge(struct tl_table *edges, struct tl_str id)
{
    return id.p ? tl_table_get(edges, id, sizeof(struct tl_key), NULL) : NULL;
}

/* Sets in `message` what an end's `members` have. */
void tl_message_read(struct tl_table *edges, struct tl_str members, struct tl_message *message);
