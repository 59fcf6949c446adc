#include "timely/receiver.h"

#include "base/clock.h"
#include "base/map.h"
#include "timely/worker.h"

#define SECOND_NS INT64_C(1000000000)

struct member {
    struct tl_connection *connection;
    struct tl_timely_log log;
    enum { UNKNOWN, PLACED, REFUSED } standing;
    int64_t heard, silence; /* as they were before the log was last read */
};

struct tl_timely_receiver {
    struct tl_job *job;
    const char *variant;
    TL_VEC(struct member *) members;
    TL_VEC(struct tl_timely_worker *) workers;
    struct tl_map by_index;
};

struct tl_timely_receiver *tl_timely_receiver_new(struct tl_job *job, const char *variant)
{
    struct tl_timely_receiver *receiver = tl_alloc(sizeof *receiver);
    receiver->job = job;
    receiver->variant = variant;
    return receiver;
}

void tl_timely_receiver_add(struct tl_timely_receiver *receiver, struct tl_connection *connection)
{
    struct member *member = *TL_APPEND(receiver->members) = tl_alloc(sizeof *member);
    member->connection = connection;
    tl_timely_log_open(&member->log, connection->input, receiver->variant, TL_NONE);
}

static void place(struct tl_timely_receiver *receiver, struct member *member)
{
    struct tl_timely_log *log = &member->log;
    member->standing = REFUSED;
    if (log->worker == TL_NONE && !log->has_records) {
        tl_timely_report_lone_log(receiver->job, log);
        return;
    }
    struct tl_timely_worker *worker = tl_map_get(&receiver->by_index, (uint64_t)log->worker);
    if (!worker)
        worker = *TL_APPEND(receiver->workers) = tl_timely_worker_new(receiver->job, log);
    if (log->worker != TL_NONE)
        tl_map_put(&receiver->by_index, (uint64_t)log->worker, worker);
    if (tl_timely_worker_add(worker, log))
        member->standing = PLACED;
    member->connection->is_log = member->standing == PLACED;
}

/* A program that is idle between frames is healthy, however long that lasts. */
static void drop_if_stalled(struct tl_job *job, struct member *member)
{
    struct tl_connection *connection = member->connection;
    if (member->silence < TL_STALL_SECONDS * SECOND_NS || connection->given_up == member->heard ||
        !tl_timely_log_is_midway(&member->log))
        return;
    connection->given_up = member->heard;
    char *message = tl_format(
        "%s was dropped: it sent nothing for %d s, %s", connection->input->name, TL_STALL_SECONDS,
        member->standing == PLACED ? "in the middle of a frame" : "before it could be identified");
    tl_job_report(job, connection->input->name,
                  &(struct tl_job_problem){"stalled_connection", message, .count = 1});
    free(message);
}

/* Lets the log read on. Unless it is still connected, the next end of its input is the last. */
static void resume(struct tl_timely_receiver *receiver, struct member *member, int64_t now)
{
    struct tl_connection *connection = member->connection;
    struct tl_timely_log *log = &member->log;
    enum tl_connection_state state = connection->state;
    int64_t heard = connection->heard;
    bool has_news = heard != member->heard || state != TL_CONNECTED;
    member->heard = heard;
    member->silence = now - heard;
    log->live = state == TL_CONNECTED;
    log->stopped = state == TL_STOPPED;
    log->quiet = log->live && member->silence > SECOND_NS;
    if (member->standing == UNKNOWN && !has_news)
        return;
    log->input->ended = false;
    if (member->standing == UNKNOWN && tl_timely_log_identify(log))
        place(receiver, member);
}

static void free_member(struct member *member)
{
    tl_timely_log_close(&member->log);
    free(member);
}

/* Strangers come and go for as long as the listening lasts, so none is remembered. */
static void review_members(struct tl_timely_receiver *receiver)
{
    size_t kept = 0;
    TL_EACH (entry, receiver->members) {
        struct member *member = *entry;
        if (member->standing == REFUSED || member->log.ended)
            member->connection->is_unwanted = true;
        else
            drop_if_stalled(receiver->job, member);
        if (member->standing != REFUSED || member->log.live) {
            receiver->members.at[kept++] = member;
        } else {
            tl_connection_release(member->connection);
            free_member(member);
        }
    }
    receiver->members.n = kept;
}

bool tl_timely_receiver_read(struct tl_timely_receiver *receiver)
{
    int64_t now = tl_clock_ns();
    TL_EACH (member, receiver->members)
        resume(receiver, *member, now);
    bool busy = false;
    TL_EACH (worker, receiver->workers)
        busy |= tl_timely_worker_read(*worker);
    review_members(receiver);
    return busy;
}

void tl_timely_receiver_close(struct tl_timely_receiver *receiver)
{
    TL_EACH (worker, receiver->workers)
        tl_timely_worker_close(*worker);
    TL_EACH (member, receiver->members)
        free_member(*member);
    free(receiver->workers.at);
    free(receiver->members.at);
    tl_map_free(&receiver->by_index);
    free(receiver);
}
