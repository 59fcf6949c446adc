/* What the files of the Perfetto decoder share. */
#pragma once

#include "kernel/kernel.h"
#include "perfetto/clocks.h"
#include "perfetto/fields.h"
#include "perfetto/wire.h"

#define PERFETTO_MOST_EXTRAS 8

enum { NS_PER_US = 1000 };

/* What a track descriptor said. A uuid that is used first has an entry with nothing known. */
struct perfetto_track {
    uint64_t uuid;
    bool declared, is_thread, is_process, stands_alone;
    bool has_own_stack, is_sandboxed; /* of a thread */
    struct perfetto_track *parent;
    const struct tl_label *name;
    struct tl_ident pid, tid;
    uint64_t counts;
    int64_t multiplier;
    bool is_incremental;
    const char *unit;

    uint32_t spans, samples; /* the recorder's tracks, once used */
    uint64_t scope;
    bool used_early; /* before it and its ancestors were declared */
};

struct perfetto_extras {
    uint64_t at[PERFETTO_MOST_EXTRAS];
    size_t n;
};

/* One writer's incremental state. */
struct perfetto_sequence {
    uint32_t id;
    bool is_valid;
    struct perfetto_clock *clock;
    struct perfetto_track *track;
    struct perfetto_extras counters, real_counters; /* uuids */
    struct tl_map categories, names, symbols;       /* to labels */
    struct tl_map keys, strings, locations;         /* to JSON text, a struct tl_str */
    struct tl_map sums;                             /* by counter uuid, to a double */
    struct perfetto_track *recent_counter;
    double *recent_sum;
    struct tl_arena arena;
    /* From its latest thread descriptor. */
    struct tl_ident pid, tid;
    int64_t old_time, old_cpu_time;
    bool has_old_time; /* no packet was lost since */
};

/* A time that may not be convertible until a later snapshot. */
struct perfetto_time {
    struct perfetto_clock *clock;
    int64_t ns;
};

/* What one thread gathers while reading kernel bundles, which need no turn. */
struct perfetto_bundles {
    struct kernel_batch batch;
    struct tl_map unread; /* by field, to a count */
    TL_VEC(struct tl_str) names;
    struct tl_buf marker;
};

struct perfetto_namespaces {
    uint32_t trusted_pid;    /* of the current packet, or 0 */
    struct tl_map writers;   /* by stand-in */
    struct tl_map host_ids;  /* by the host's pid and a thread's own id */
    struct tl_map contained; /* the host's pids */
    TL_VEC(uint64_t) stand_ins;
};

/* One thread uses the decoder at a time, in file order, and lends it its feed and bundles. */
struct perfetto_decoder {
    struct tl_recorder *recorder;
    struct tl_feed *feed;
    struct perfetto_bundles *bundles;
    struct tl_place place; /* of the current packet */
    bool malformed;

    struct perfetto_clocks clocks;
    struct tl_map sequences, tracks, threads;
    struct perfetto_namespaces namespaces;
    struct perfetto_sequence *sequence;
    TL_VEC(struct perfetto_track *) used_early;
    struct tl_arena arena;
    struct tl_sorter waiting; /* for a snapshot of their clock, or for their descriptor */
    uint64_t waiting_count;
    struct tl_table unread;
    struct tl_map expected_frames, repeated_frames; /* sets: by pid and token; by cookie */

    struct kernel_settings kernel;
    struct tl_map separate_stacks, foreign_threads;
    bool keeps_early_events, has_raw_kernel_clock, has_machine;
    uint64_t machine;
    uint64_t packed, unpacked; /* the bytes of all compressed packets so far */
    TL_VEC(bool) seen_cpus;

    struct tl_buf args, text, members;
    TL_VEC(struct tl_link) links;
};

#define PERFETTO_PROBLEM(decoder, what, ...)                                                       \
    tl_recorder_problem((decoder)->recorder, what, &(decoder)->place, __VA_ARGS__)

/* Fields come in any order, so they are gathered first, which needs no turn. */
struct perfetto_packet {
    uint32_t sequence, clock, kind, trusted_pid;
    bool has_timestamp, follows_loss, is_first, malformed;
    uint64_t timestamp, flags, machine;
    struct tl_str payload, interned, defaults;
    const char *end;
};

/* packet.c */
void perfetto_gather(struct perfetto_packet *packet, struct tl_str bytes);
/* A kernel bundle that can be read out of turn is returned in `bundle`, unless NULL. */
void perfetto_packet(struct perfetto_decoder *decoder, const struct perfetto_packet *packet,
                     struct tl_str *bundle);
/* Hands over what was held back, and frees the decoder. */
void perfetto_finish(struct perfetto_decoder *decoder, struct perfetto_bundles *bundles);

/* sequence.c */
struct perfetto_sequence *perfetto_sequence(struct perfetto_decoder *decoder, uint32_t id);
void perfetto_sequence_clear(struct perfetto_sequence *sequence);
void perfetto_read_defaults(struct perfetto_decoder *decoder, struct tl_str defaults);
void perfetto_read_interned(struct perfetto_decoder *decoder, struct tl_str data);

/* tracks.c */
struct perfetto_track *perfetto_track(struct perfetto_decoder *decoder, uint64_t uuid);
void perfetto_describe_track(struct perfetto_decoder *decoder, struct tl_str descriptor);
struct tl_ident perfetto_describe_process(struct perfetto_decoder *decoder, struct tl_str process);
void perfetto_describe_thread(struct perfetto_decoder *decoder, struct tl_str thread);
/* The nearest thread or process among `track` and its ancestors, or NULL. */
const struct perfetto_track *perfetto_track_owner(const struct perfetto_track *track);
/* Sets `spans` and `scope`. A nameless track is called after its first event. */
void perfetto_place_spans(struct perfetto_decoder *decoder, struct perfetto_track *track,
                          const struct tl_label *first_name);
void perfetto_place_samples(struct perfetto_decoder *decoder, struct perfetto_track *track);
void perfetto_settle_tracks(struct perfetto_decoder *decoder);

/* `sum` adds up the raw values of its sequence, `value` included. */
TL_INLINE double perfetto_scaled(const struct perfetto_track *counter, double value, double sum)
{
    return (counter->is_incremental ? sum : value) * (double)counter->multiplier;
}

/* namespaces.c */
/* What stands for the pid that the current packet's writer has for a process. */
struct tl_ident perfetto_own_pid(struct perfetto_decoder *decoder, uint64_t pid);
/* `field` of a process tree's entry for `tid` has its ids in the namespaces, if any. */
void perfetto_list_inner_id(struct perfetto_decoder *decoder, struct tl_str entry, uint32_t field,
                            uint32_t pid, uint32_t tid);
/* Gives every track the host's ids, and notes what the kernel's events must know of threads. */
void perfetto_leave_namespaces(struct perfetto_decoder *decoder);

/* args.c. Each adds members to `decoder->args`, an open object. */
void perfetto_put_annotation(struct perfetto_decoder *decoder, struct tl_str annotation);
void perfetto_put_location(struct tl_buf *out, struct tl_str location, bool *malformed);

/* track_event.c */
void perfetto_track_event(struct perfetto_decoder *decoder, struct tl_str message,
                          struct perfetto_time time);

/* emit.c */
enum perfetto_action {
    PERFETTO_BEGIN,
    PERFETTO_FINISH,
    PERFETTO_INSTANT,
    PERFETTO_WHOLE,
    PERFETTO_SAMPLE,
    PERFETTO_ENDPOINT
};
struct perfetto_output {
    enum perfetto_action action;
    union {
        struct tl_span_event span;
        struct tl_endpoint_event endpoint; /* without members */
        struct {
            uint32_t track;
            double value, sum;
            struct perfetto_track *early; /* not NULL: the value is raw, and `track` unknown */
        } sample;
    };
};
/* Gives `output` its time and hands it to the feed, now or at the end. */
void perfetto_emit(struct perfetto_decoder *decoder, struct perfetto_output *output,
                   struct perfetto_time time);
void perfetto_emit_sample(struct perfetto_decoder *decoder, uint32_t track, double value,
                          struct perfetto_time time);
/* For a counter with no descriptor yet. `sum` is its value if it turns out to be incremental. */
void perfetto_hold_sample(struct perfetto_decoder *decoder, struct perfetto_track *track,
                          double value, double sum, struct perfetto_time time);
void perfetto_emit_waiting(struct perfetto_decoder *decoder);

/* bundle.c. `symbols` may be NULL. False if the bundle is malformed. */
bool perfetto_read_bundle(struct perfetto_bundles *bundles, struct tl_str bundle,
                          const struct tl_map *symbols);
/* From the times of its events to boot time, if it says. */
int64_t perfetto_bundle_shift(const struct pb_flat *bundle);
/* Moves everything from `other`, and frees it. */
void perfetto_bundles_adopt(struct perfetto_bundles *bundles, struct perfetto_bundles *other);
void perfetto_bundles_finish(struct perfetto_bundles *bundles, struct tl_recorder *recorder,
                             const struct kernel_settings *settings);

/* frames.c */
void perfetto_frame_timeline(struct perfetto_decoder *decoder, struct tl_str event,
                             struct perfetto_time time);

/* listing.c */
void perfetto_process_tree(struct perfetto_decoder *decoder, struct tl_str tree, int64_t ts);

/* system.c */
void perfetto_process_stats(struct perfetto_decoder *decoder, struct tl_str stats,
                            struct perfetto_time time);
void perfetto_system_stats(struct perfetto_decoder *decoder, struct tl_str stats,
                           struct perfetto_time time);
void perfetto_battery(struct perfetto_decoder *decoder, struct tl_str battery,
                      struct perfetto_time time);
void perfetto_system_info(struct perfetto_decoder *decoder, struct tl_str info);
