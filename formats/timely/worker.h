/* One worker: its logs merged by time and translated into one source with one track. */
#pragma once

#include "order/job.h"
#include "timely/log.h"

struct tl_timely_worker;

/* The source is named after the worker of `first`, or after its input if that is unknown. */
struct tl_timely_worker *tl_timely_worker_new(struct tl_job *job,
                                              const struct tl_timely_log *first);
/* Borrows `log`, which has been identified, until the worker is closed. False, after reporting it,
 * if the worker already has a log of that kind. */
bool tl_timely_worker_add(struct tl_timely_worker *worker, struct tl_timely_log *log);
/* Translates a share of the events that the logs hold, and writes what is settled. Returns whether
 * there may be more. */
bool tl_timely_worker_read(struct tl_timely_worker *worker);
void tl_timely_worker_close(struct tl_timely_worker *worker);

/* For a log with no events and no worker: reports its fault, if it has one. */
void tl_timely_report_lone_log(struct tl_job *job, const struct tl_timely_log *log);
