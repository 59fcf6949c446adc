/* From the paths on a command line to decoded sources: walks folders, recognises each file, and
 * runs the jobs in parallel. */
#pragma once

#include "format.h"

struct tl_plan {
    /* Set by the caller. The texts may be NULL. */
    const char *run, *name, *output;
    const struct tl_format *format;
    const char *variant;
    bool keep_args, entities;
    int threads;

    TL_VEC(struct tl_planned) jobs;
    struct tl_table together; /* by format, rank and run */
    struct tl_table folders;  /* the run that each folder stands for */
    struct tl_table walked;
    uint64_t bytes; /* in all the files; 0 if unknown */
    bool has_pipe;
    struct tl_buf skipped; /* the first few names */
    size_t skipped_count;
    const char *why_none; /* what a skipped file says of the path being added, or NULL */
    struct tl_outlet *outlet;
    _Atomic size_t next_job;
};

/* Adds a file, the traces in a folder and below it, or "-". */
void tl_plan_add(struct tl_plan *plan, const char *path);
/* After the last path: gives one job the files of a rank that their heads did not name. */
void tl_plan_join_ranks(struct tl_plan *plan);
void tl_plan_run(struct tl_plan *plan, struct tl_outlet *outlet);
/* Writes "job, run, path" between tabs for each file. False after reporting a path that gave none.
 */
bool tl_plan_list(const struct tl_plan *plan, struct tl_buf *out);
void tl_plan_free(struct tl_plan *plan);
