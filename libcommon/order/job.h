/* The output stream of tl-decode, and the jobs that take turns to write sources to it. Jobs may
 * decode at the same time; they write in the order of their tickets. */
#pragma once

#include "base/buf.h"
#include "base/table.h"
#include "base/threads.h"

struct tl_outlet {
    struct tl_buf *out;
    bool live;
    struct tl_turnstile turns;
    struct tl_table sources; /* the names taken so far */
    struct tl_table failed;  /* inputs that were not read whole */
};

struct tl_job {
    struct tl_outlet *outlet;
    size_t ticket;
    size_t part; /* which file of one source is being read */
    const char *run;
    const char *name; /* --name, or NULL */
    int threads;      /* how many this job may use */
    bool keep_args;
};

/* Writes `stream`. */
void tl_outlet_open(struct tl_outlet *outlet, struct tl_buf *out, bool live);
/* Writes `stream_end`, closes the output and returns the exit status. */
int tl_outlet_close(struct tl_outlet *outlet);

/* Waits for the job's turn, which lasts until tl_job_finish, and returns the output. */
struct tl_buf *tl_job_output(struct tl_job *job);

struct tl_job_problem {
    const char *what, *message;
    bool is_damage;
    int64_t count;
};
/* Reports, on stderr and in the stream, a problem that belongs to no source. */
void tl_job_report(struct tl_job *job, const char *file, const struct tl_job_problem *problem);
/* The same when nothing could be made of `file`. */
void tl_job_fail(struct tl_job *job, const char *file, const char *what, const char *format, ...)
    TL_PRINTF(4);
/* Lists `file` among the failed inputs. */
void tl_job_mark_failed(struct tl_job *job, const char *file);
void tl_job_finish(struct tl_job *job);
