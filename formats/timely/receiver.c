#include "timely/receiver.h"

#include "base/map.h"
#include "timely/worker.h"

struct member {
    struct tl_connection *connection;
    struct tl_timely_log log;
    bool placed;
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
    tl_timely_log_open(&member->log, tl_connection_input(connection), receiver->variant, TL_NONE);
}

static void place(struct tl_timely_receiver *receiver, struct member *member)
{
    struct tl_timely_log *log = &member->log;
    member->placed = true;
    if (log->worker == TL_NONE && !log->has_records) {
        tl_timely_report_lone_log(receiver->job, log);
        return;
    }
    struct tl_timely_worker *worker = tl_map_get(&receiver->by_index, (uint64_t)log->worker);
    if (!worker)
        worker = *TL_APPEND(receiver->workers) = tl_timely_worker_new(receiver->job, log);
    if (log->worker != TL_NONE)
        tl_map_put(&receiver->by_index, (uint64_t)log->worker, worker);
    if (!tl_timely_worker_add(worker, log))
        log->ended = true;
}

bool tl_timely_receiver_read(struct tl_timely_receiver *receiver)
{
    TL_EACH (entry, receiver->members) {
        struct member *member = *entry;
        enum tl_connection_state state = tl_connection_resume(member->connection);
        member->log.live = state == TL_CONNECTED;
        member->log.stopped = state == TL_STOPPED;
        if (!member->placed && tl_timely_log_identify(&member->log))
            place(receiver, member);
        if (member->log.ended)
            tl_connection_ignore(member->connection);
    }
    bool busy = false;
    TL_EACH (worker, receiver->workers)
        busy |= tl_timely_worker_read(*worker);
    return busy;
}

void tl_timely_receiver_close(struct tl_timely_receiver *receiver)
{
    TL_EACH (worker, receiver->workers)
        tl_timely_worker_close(*worker);
    TL_EACH (member, receiver->members) {
        tl_timely_log_close(&(*member)->log);
        free(*member);
    }
    free(receiver->workers.at);
    free(receiver->members.at);
    tl_map_free(&receiver->by_index);
    free(receiver);
}
