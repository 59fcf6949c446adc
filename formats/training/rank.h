/* What the profilers of a training job have in common: a rank, its groups and its communication.
 * A decoder gathers these, and they become records once the whole file has been read. */
#pragma once

#include "base/json_fields.h"
#include "order/recorder.h"

struct rank_group {
    struct tl_key name; /* the producer's */
    struct tl_str description;
    const char *kind;      /* "pipeline", "data", "tensor" or NULL */
    TL_VEC(int64_t) ranks; /* empty if they are not known */
    int64_t own;           /* this rank's place among them, or TL_NONE */
    uint64_t id;
};

/* One rank's part in a message or collective. Unknown numbers are TL_NONE. */
struct rank_call {
    enum tl_role role;
    bool is_p2p;     /* always for a send or receive; also for a batch of them */
    bool is_bound;   /* to the innermost span at `ts`, which gives it its lane */
    bool inferred;   /* `peer` is a guess, or for a collective, `group`; or its turn is */
    bool is_batched; /* with receives from several peers, any of which it may have waited for */
    uint32_t track;
    int64_t ts, dur, launched;
    const struct tl_label *name;
    const struct rank_group *group; /* may be NULL */
    int64_t peer, tag, bytes;
    int64_t place;      /* of the peer, in a group that was not recorded */
    int64_t peer_stage; /* where that is all that is known of the peer */
    bool awaits_group;  /* a collective whose key says only what kind it is */
    bool is_rooted;     /* a collective that a member may end before all have started */
    /* Not 0 if the producer identifies the message, or failing that, its channel. */
    uint64_t key, channel;
    bool key_restarts; /* with each recording */
};

#define RANK_CALL(...)                                                                             \
    ((struct rank_call){.launched = TL_NONE,                                                       \
                        .peer = TL_NONE,                                                           \
                        .place = TL_NONE,                                                          \
                        .peer_stage = TL_NONE,                                                     \
                        .tag = TL_NONE,                                                            \
                        .bytes = TL_NONE,                                                          \
                        __VA_ARGS__})

struct rank {
    struct tl_recorder *recorder;
    int64_t number, world_size; /* or TL_NONE */
    struct tl_str host;         /* borrowed; may be absent */
    bool has_subgroups;         /* whether the run has any, with this rank or without */
    bool is_on_demand;          /* its recording may start in the middle of anything */
    struct tl_table groups;
    int64_t spelt_out; /* members that rank_group_by_stride has listed, which are limited */
    TL_VEC(struct rank_call) calls;
};

#define RANK(of) ((struct rank){.recorder = (of), .number = TL_NONE, .world_size = TL_NONE})

/* Names the source after the rank, if `number` is one. Call it before adding groups. */
void rank_set_number(struct rank *rank, int64_t number);
/* Finds or adds a group. `ranks` is a JSON array, or absent. */
struct rank_group *rank_group(struct rank *rank, struct tl_str name, struct tl_str description,
                              struct tl_str ranks);
/* The same for `count` ranks, `stride` apart. */
struct rank_group *rank_group_by_stride(struct rank *rank, struct tl_str name,
                                        struct tl_str description, int64_t first, int64_t stride,
                                        int64_t count);
/* This rank's only group of that kind, or NULL. */
const struct rank_group *rank_group_of_kind(const struct rank *rank, const char *kind);
/* The global rank at `place` in `group`, or TL_NONE. `group` may be NULL. */
int64_t rank_group_member(const struct rank_group *group, int64_t place);

/* The bytes of `count` elements of a type as any producer spells it, or TL_NONE. */
int64_t rank_bytes(struct tl_str type, int64_t count);
/* Whether an operation of this name, in any case, goes to or from one member. */
bool rank_is_rooted(struct tl_str operation);
/* Takes the leading digits off `text`, or returns TL_NONE. */
int64_t rank_take_number(struct tl_str *text);
/* Marks a step if `name` is "ProfilerStep#N", and says whether it was. */
bool rank_mark_step(struct tl_recorder *recorder, struct tl_str name, int64_t ts, int64_t dur);
bool rank_mark_numbered_step(struct tl_recorder *recorder, int64_t step, int64_t ts, int64_t dur,
                             struct tl_str members);

struct rank_pass {
    bool backward, on_device;
    int64_t ts, dur;
    int64_t step, stage, microbatch; /* may be TL_NONE; the step is then the one at `ts` */
    struct tl_str label;             /* may be absent */
    /* A forward pass that is run together with a backward one, whose numbers may be TL_NONE. */
    bool is_overlapped;
    int64_t backward_stage, backward_microbatch;
};

#define RANK_PASS(...)                                                                             \
    ((struct rank_pass){.step = TL_NONE,                                                           \
                        .stage = TL_NONE,                                                          \
                        .microbatch = TL_NONE,                                                     \
                        .backward_stage = TL_NONE,                                                 \
                        .backward_microbatch = TL_NONE,                                            \
                        __VA_ARGS__})

void rank_mark_pass(struct tl_recorder *recorder, const struct rank_pass *pass);

/* Adds `span` as one end of the link, such as a launch, that `cat` and `id` name. */
void rank_add_end(struct tl_feed *feed, const struct tl_span_event *span, enum tl_role role,
                  const char *cat, uint64_t id);

/* Writes the groups and the endpoints of the calls, and frees the rank. */
void rank_close(struct rank *rank);
