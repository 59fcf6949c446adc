/* Receives POSTs on connections that the listener hands over, on a thread of its own, and queues
 * their bodies. A request that stalls, is too large or is malformed is dropped and counted. */
#pragma once

#include "live/faults.h"

struct tl_http_options {
    size_t longest_body;
    /* Makes of a padded body the one line to queue, or returns false to refuse it. Called on the
     * receiving thread, before anything can reach a disk. */
    bool (*admit)(struct tl_str body, struct tl_buf *line);
};

struct tl_http;

/* How many of a connection's first bytes tl_http_recognises needs. */
#define TL_HTTP_SIGNATURE 4
bool tl_http_recognises(struct tl_str first);

struct tl_http *tl_http_new(const struct tl_http_options *options, struct tl_live_faults *faults);
/* Takes over `fd`. */
void tl_http_serve(struct tl_http *http, int fd);
/* Closes the connections. What is queued can still be taken. */
void tl_http_stop(struct tl_http *http);
void tl_http_free(struct tl_http *http);

/* Bodies queued so far, taken or not. */
int64_t tl_http_count(const struct tl_http *http);
/* The next body, as one line, borrowed until the next call. False if there is none for now. */
bool tl_http_next(struct tl_http *http, struct tl_str *body);
