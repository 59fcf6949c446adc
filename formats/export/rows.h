/* Where each track goes in a viewer that knows one machine: pids and tids that are positive, fit 31
 * bits and clash with no other source's. A trace's own are kept where they can be. */
#pragma once

#include "base/map.h"
#include "stream/catalog.h"

struct export_process {
    struct tl_key key;
    int32_t id;
    struct tl_str name;       /* may be absent */
    bool announced, is_taken; /* for the writer's use */
};

struct export_thread {
    struct tl_key key;
    int32_t id;
    struct export_process *process; /* NULL for a scheduled thread of no known process */
    struct tl_str name;
    bool announced, is_taken;
};

/* Zero but for `catalog` is empty. */
struct export_rows {
    struct tl_catalog *catalog;
    struct tl_table processes, threads, cpus;
    struct tl_map pids, tids, cpu_numbers; /* in use, to the source that has them */
    int32_t spare_ids;
    struct tl_buf text;
};

/* `pid` and `tid` are JSON, and may be absent. */
struct export_process *export_process(struct export_rows *rows, const struct tl_source *source,
                                      struct tl_str pid);
struct export_thread *export_task(struct export_rows *rows, const struct tl_source *source,
                                  struct tl_str pid, struct tl_str tid, struct tl_str name);
/* A thread that no other track has. */
struct export_thread *export_thread_for(struct export_rows *rows, const struct tl_track *track);
int32_t export_cpu(struct export_rows *rows, const struct tl_track *track);
void export_rows_free(struct export_rows *rows);
