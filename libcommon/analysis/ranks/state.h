/* What the files of this folder share. Unknown numbers are TL_NONE. */
#pragma once

#include "analysis/ranks/ranks.h"
#include "base/sorter.h"

struct tl_pass {
    int64_t step, ts, dur, microbatch, stage;
    /* Where it did its work: the same, unless it `is_followed` to a device. */
    int64_t ran_ts, ran_dur;
    int64_t wait, busy; /* of `ran_dur`; only following it shows it to be busy */
    struct tl_str label;
    bool backward, marked, on_device, is_followed;
    /* A forward pass run together with a backward one, which only a mark may name. */
    bool is_overlapped;
    int64_t backward_stage, backward_microbatch;
};

struct tl_passes {
    struct tl_pass *at;
    size_t n, cap;
};

struct tl_extent {
    int64_t step, ts, end;
};

/* A forward operator and its gradient. */
struct tl_gradient {
    struct tl_extent forward, backward;
    bool closes; /* a pass */
};

/* A rank's part in a message or collective. */
struct tl_call {
    struct tl_end end;
    int64_t called; /* on the host */
    int64_t peer, place, peer_stage, tag, wait;
    const struct tl_group *group; /* may be NULL */
    const struct tl_key *host;    /* JSON; only for a collective whose group is to be found */
    bool is_p2p, inferred, is_batched, is_rooted, came_with_wait;
};

struct tl_calls {
    struct tl_call *at;
    size_t n, cap;
};

struct tl_peer_wait {
    int64_t peer, wait;
};

/* A message of a batch, once it is paired. */
struct tl_batch_wait {
    int64_t step, ts, wait, peer_ts;
    const struct tl_source *peer;
};

/* One step of one rank: a `rank_stat`. */
struct tl_rank_step {
    int64_t step, ts, dur, forward, backward, overlapped, wait, p2p_wait;
    int64_t overlap; /* of its calls with work that only a summary knows of */
    int64_t busy;    /* its device, with anything but calls; known only if `async` */
    bool is_marked, is_result, has_p2p, async;
    TL_VEC(struct tl_peer_wait) by_peer;
    TL_VEC(int64_t) calls; /* as in the record */
};

struct tl_group {
    struct tl_key id;
    struct tl_str run, name;
    bool is_pipeline, is_tensor;
    bool is_ruled_out; /* as the group of the messages that name none */
    bool has_twin;     /* another has the same members */
    TL_VEC(int64_t) ranks;
};

struct tl_rank {
    const struct tl_source *source;
    TL_VEC(struct tl_rank_step) steps; /* in order of step */
    struct tl_passes passes;           /* in order of time, once the source has ended */

    bool has_groups, is_damaged, has_one_stage;
    const struct tl_key *host; /* NULL unless `ungrouped` names it */

    /* Until the source ends. */
    struct tl_ends gradient_ends, other_ends;
    struct tl_sorter device_work; /* without passes: start, duration and step of all but calls */
    struct tl_map pass_threads;   /* the tracks that have a gradient's end */

    struct tl_calls calls;
    struct tl_arena call_texts;
    bool is_fresh;

    /* Until the input ends. `guesses` are messages whose peer is inferred, or is still to be. */
    struct tl_calls guesses, batches, ungrouped;
    struct tl_map stages; /* that its passes name */
    bool has_batched;
    TL_VEC(struct tl_batch_wait) batch_waits;

    TL_VEC(struct tl_group *) groups; /* with other ranks; no two have the same members */
    const struct tl_group *declared;  /* its pipeline, if a `group` says so */
    int64_t pipeline, stage;          /* the first stage's rank, and its own place */
    int64_t order;                    /* in `sorted` */
    bool is_chosen;                   /* by the options */
};

struct tl_ranks {
    struct tl_reader *reader;
    struct tl_catalog *catalog;
    const struct tl_stage_options *options;
    struct tl_ends *ends;
    const struct tl_matcher *matcher;
    const struct tl_key *p2p, *fwdbwd; /* as `cat` is written */

    TL_VEC(struct tl_rank *) by_source; /* with gaps */
    TL_VEC(struct tl_rank *) sorted;    /* by run and rank, once the input has ended */
    struct tl_rank *latest;             /* to have had an end */
    struct tl_table groups, collectives;
    struct tl_arena texts;
    struct tl_buf members;
};

struct tl_rank *tl_rank_of(struct tl_ranks *ranks, const struct tl_source *source);
/* Finds or adds the step. The pointer lasts until another is added. */
struct tl_rank_step *tl_rank_step(struct tl_rank *rank, int64_t step);
/* NULL if the rank has no such step. */
struct tl_rank_step *tl_rank_find_step(const struct tl_rank *rank, int64_t step);
bool tl_step_is_chosen(const struct tl_ranks *ranks, int64_t step);

/* Who is shown the pairs found within a source, and the ends that are left. */
struct tl_onlooker {
    void (*pair)(void *context, const struct tl_end *send, const struct tl_end *recv);
    void (*leave)(void *context, const struct tl_end *end); /* may be NULL */
    void *context;
};

/* Pairs the ends of a source that has ended. */
void tl_match_within_source(struct tl_ranks *ranks, struct tl_ends *ends,
                            struct tl_onlooker onlooker);

/* calls.c */
/* It borrows from the end, until it is copied. */
struct tl_call tl_call_read(struct tl_ranks *ranks, const struct tl_end *end);
struct tl_call tl_call_copy(struct tl_arena *texts, struct tl_call call);
/* Takes back an earlier run's count of the call as unpaired, before it is changed. */
void tl_call_retry(struct tl_ranks *ranks, struct tl_call *call);
/* Hands a call on for pairing, or as unpaired, with its `wait` among its members. */
void tl_call_release(struct tl_ranks *ranks, const struct tl_call *call, bool may_pair);
/* An end's key for `hash`. */
struct tl_str tl_key_json(struct tl_arena *texts, uint64_t hash);

/* passes.c */
void tl_pass_read(struct tl_ranks *ranks, struct tl_rank *rank, struct tl_fields *fields,
                  bool is_mark);
/* Pairs the gradients' ends and, unless passes were marked, makes passes of them. */
void tl_passes_settle(struct tl_ranks *ranks, struct tl_rank *rank);
void tl_passes_sort(struct tl_rank *rank);
/* How many passes have begun by `ts`: as they were timed, or where they `ran`. The search starts
 * at `guess`, such as an earlier answer. */
size_t tl_passes_begun(const struct tl_rank *rank, int64_t ts, bool ran, size_t guess);
/* With several stages on a rank, the ranks form a ring and receives are posted early. */
bool tl_passes_have_one_stage(const struct tl_rank *rank);

/* marks.c: marked passes, which are in order of time. */
/* Leaves no pass inside another. */
void tl_marks_unnest(struct tl_passes *marks);
/* Makes two passes of each overlapped one whose operators show where its forward part ended. */
void tl_marks_split(struct tl_rank *rank, const struct tl_gradient *gradients, size_t count);
/* Gives the marks that have no microbatch those of the same passes as the gradients show them. */
void tl_marks_number(struct tl_passes *marks, const struct tl_passes *shown);

/* launches.c: pairs the `other_ends`, and follows the passes to the device. */
void tl_launches_settle(struct tl_ranks *ranks, struct tl_rank *rank);

/* batches.c */
void tl_batches_split(struct tl_rank *rank);
/* Releases every rank's `batches`, paired where two have one key. */
void tl_batches_pair(struct tl_ranks *ranks);
/* Charges the wait in each batch to the peer that came last. */
void tl_batches_charge(struct tl_rank *rank, const struct tl_clocks *clocks);

/* ungrouped.c: releases every rank's `ungrouped`, as collectives where their group is found. */
void tl_ungrouped_match(struct tl_ranks *ranks);

/* waits.c: sets each call's `wait`, and returns whether its steps are `async`, and so have `busy`.
 */
bool tl_waits_charge(struct tl_rank *rank);

/* rank_stats.c */
void tl_rank_stats_settle(struct tl_rank *rank);
void tl_wait_for_peer(struct tl_rank_step *step, int64_t peer, int64_t wait);
void tl_rank_stat_read(struct tl_rank *rank, struct tl_fields *fields);
int64_t tl_step_in_passes(const struct tl_rank_step *step);
int64_t tl_step_bubble(const struct tl_rank_step *step);

/* records.c */
void tl_rank_records_write(const struct tl_ranks *ranks, struct tl_buf *out);

/* layout.c */
void tl_group_read(struct tl_ranks *ranks, struct tl_fields *fields);
/* Fills in `sorted`, and each rank's `groups`, `declared` and `is_chosen`. */
void tl_layout_sort(struct tl_ranks *ranks);
/* The rank of that number in the run of `other`, or NULL. */
struct tl_rank *tl_layout_find(const struct tl_ranks *ranks, const struct tl_rank *other,
                               int64_t number);
/* Its place among the members, or TL_NONE. */
int64_t tl_group_place(const struct tl_group *group, const struct tl_rank *rank);
/* The rank that has the next stage, or with `direction` -1 the one before. */
int64_t tl_layout_neighbour(const struct tl_ranks *ranks, const struct tl_rank *rank,
                            int direction);
/* Fills in each rank's `pipeline` and `stage`, once messages are paired. */
void tl_layout_pipelines(struct tl_ranks *ranks);

/* peers.c: releases every rank's `guesses`, paired only where the checks hold. */
void tl_peers_infer(struct tl_ranks *ranks);

/* collectives.c */
void tl_collective_arrive(struct tl_ranks *ranks, const struct tl_call *call);
void tl_collective_read(struct tl_ranks *ranks, struct tl_fields *fields);
void tl_collectives_write(struct tl_ranks *ranks, const struct tl_clocks *clocks,
                          struct tl_buf *out);
void tl_collectives_free(struct tl_ranks *ranks);

/* stragglers.c */
void tl_stragglers_write(const struct tl_ranks *ranks, struct tl_buf *out);

/* A time or duration from a record, or `otherwise` unless sums of such stay in range. */
TL_INLINE int64_t tl_field_time(const struct tl_fields *fields, const char *key, int64_t otherwise)
{
    int64_t ns = tl_field_int(fields, key, TL_NONE);
    return ns < -TL_LATEST / 2 || ns > TL_LATEST / 2 ? otherwise : ns;
}
