#include "dl4j/receiver.h"

#include "dl4j/posts.h"

enum { POSTS_IN_A_SHARE = 256 };

struct dl4j_receiver {
    struct tl_listener *listener;
    struct dl4j_workers *workers;
    struct dl4j_post post;
    struct tl_place place;
};

const struct tl_http_options dl4j_http_options = {DL4J_LONGEST_POST, dl4j_post_anonymise};

struct dl4j_receiver *dl4j_receiver_new(struct tl_job *job, struct tl_listener *listener)
{
    struct dl4j_receiver *receiver = tl_alloc(sizeof *receiver);

    receiver->listener = listener;
    receiver->workers = dl4j_workers_new(job, "POST", true);
    return receiver;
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

    return !left;
}

void dl4j_receiver_close(struct dl4j_receiver *receiver)
{
    dl4j_workers_close(receiver->workers);
    dl4j_post_free(&receiver->post);
    free(receiver);
}
