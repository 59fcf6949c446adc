#include "dl4j/receiver.h"

#include "dl4j/posts.h"

enum { POSTS_IN_A_SHARE = 256 };

#define NAME "POST"

struct dl4j_receiver {
    struct tl_job *job;
    struct tl_listener *listener;
    struct dl4j_workers *workers;
    struct dl4j_post post;
    struct tl_place place;
};

static bool accepts(struct tl_str body)
{
    struct dl4j_post post = {0};
    bool is_record = dl4j_post_read(&post, body) != DL4J_MALFORMED;
    dl4j_post_free(&post);
    return is_record;
}

const struct tl_http_options dl4j_http_options = {DL4J_LONGEST_POST, accepts};

struct dl4j_receiver *dl4j_receiver_new(struct tl_job *job, struct tl_listener *listener)
{
    struct dl4j_receiver *receiver = tl_alloc(sizeof *receiver);
    receiver->job = job;
    receiver->listener = listener;
    receiver->workers = dl4j_workers_new(job, NAME, true);
    return receiver;
}

static void report_faults(struct dl4j_receiver *receiver)
{
    static const char *const faults[TL_HTTP_FAULTS][2] = {
        {"broken_request", "it stalled, broke off or was not HTTP"},
        {"oversized_request", "a body should be 64 MiB at most"},
        {"malformed_request", "expected a record of RemoteUIStatsStorageRouter"}};
    struct tl_http *http = tl_listener_http(receiver->listener);
    for (enum tl_http_fault fault = 0; fault < TL_HTTP_FAULTS; fault++)
        for (int64_t left = tl_http_take_faults(http, fault); left; left--)
            tl_job_fail(receiver->job, NAME, faults[fault][0], "a request was dropped: %s",
                        faults[fault][1]);
}

bool dl4j_receiver_read(struct dl4j_receiver *receiver)
{
    int left = POSTS_IN_A_SHARE;
    for (struct tl_str body; left && tl_listener_next_post(receiver->listener, &body); left--) {
        receiver->place.line++;
        dl4j_workers_add(receiver->workers, dl4j_post_read(&receiver->post, body),
                         &receiver->post.record, &receiver->place);
        receiver->place.offset += body.n + 1;
    }
    report_faults(receiver);
    return !left;
}

void dl4j_receiver_close(struct dl4j_receiver *receiver)
{
    dl4j_workers_close(receiver->workers);
    dl4j_post_free(&receiver->post);
    free(receiver);
}
