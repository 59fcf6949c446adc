/* What the files of this folder share. Unknown numbers are TL_NONE. */
#pragma once

#include "analysis/ranks/ranks.h"

struct tl_pass {
    int64_t step, ts, dur, microbatch, stage;
    int64_t wait; /* of `dur` */
    struct tl_str label;
    bool backward, marked, on_device;
};

/* A forward operator and its gradient. */
struct tl_gradient {
    struct tl_extent {
        int64_t step, ts, end;
    } forward, backward;
    bool closes;
};

/* A rank's part in a message or collective. */
struct tl_call {
    struct tl_end end;
    int64_t called; /* on the host */
    int64_t peer, wait;
    const struct tl_group *group; /* may be NULL */
    bool is_p2p, inferred;
};

struct tl_peer_wait {
    int64_t peer, wait;
};

/* One step of one rank: a `rank_stat`. */
struct tl_rank_step {
    int64_t step, ts, dur, forward, backward, wait, p2p_wait;
    bool is_marked, is_result, has_p2p, async;
    TL_VEC(struct tl_peer_wait) by_peer;
    TL_VEC(int64_t) calls; /* as in the record */
};

struct tl_group {
    struct tl_key id;
    struct tl_str run, name;
    bool is_pipeline, is_tensor;
    TL_VEC(int64_t) ranks;
};

struct tl_rank {
    const struct tl_source *source;
    TL_VEC(struct tl_rank_step) steps; /* in order of step */
    TL_VEC(struct tl_pass) passes;     /* in order of time, once the source has ended */

    /* Until the source ends. */
    struct tl_ends gradient_ends;
    TL_VEC(struct tl_gradient) gradients;
    TL_VEC(struct tl_call) calls;
    struct tl_arena call_texts;
    bool is_fresh;

    TL_VEC(struct tl_call) guesses;  /* messages whose peer is inferred, or is still to be */
    const struct tl_group *declared; /* its pipeline, if a `group` says so */
    int64_t pipeline, stage;         /* the first stage's rank, and its own place */
    int64_t order;                   /* in `sorted` */
    bool is_chosen;                  /* by the options */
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
    struct tl_table groups, collectives;
    struct tl_arena texts;
    struct tl_buf members;
};

struct tl_rank *tl_rank_of(struct tl_ranks *ranks, const struct tl_source *source);
/* Finds or adds the step. The pointer lasts until another is added. */
struct tl_rank_step *tl_rank_step(struct tl_rank *rank, int64_t step);
/* Hands a message on for pairing, with its `wait` among its members. */
void tl_call_release(struct tl_ranks *ranks, const struct tl_call *call, bool may_pair);
bool tl_step_is_chosen(const struct tl_ranks *ranks, int64_t step);

/* passes.c */
void tl_pass_read(struct tl_ranks *ranks, struct tl_rank *rank, struct tl_fields *fields,
                  bool is_mark);
/* Pairs the gradients' ends and, unless passes were marked, makes passes of them. */
void tl_passes_settle(struct tl_ranks *ranks, struct tl_rank *rank);
void tl_passes_sort(struct tl_rank *rank);
void tl_passes_write(const struct tl_ranks *ranks, const struct tl_rank *rank, struct tl_buf *out);

/* waits.c */
void tl_waits_settle(struct tl_rank *rank);
void tl_wait_for_peer(struct tl_rank_step *step, int64_t peer, int64_t wait);
void tl_rank_stat_read(struct tl_rank *rank, struct tl_fields *fields);
void tl_rank_stats_write(const struct tl_ranks *ranks, struct tl_rank *rank, struct tl_buf *out);
int64_t tl_step_bubble(const struct tl_rank_step *step);

/* layout.c */
void tl_group_read(struct tl_ranks *ranks, struct tl_fields *fields);
/* Fills in `sorted`, and each rank's `declared` and `is_chosen`. */
void tl_layout_sort(struct tl_ranks *ranks);
/* The rank of that number in the run of `other`, or NULL. */
struct tl_rank *tl_layout_find(const struct tl_ranks *ranks, const struct tl_rank *other,
                               int64_t number);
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
