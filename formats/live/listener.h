/* Accepts connections and reads them on a thread of its own, whatever becomes of the output, so
 * that no sender ever waits. Connections that speak HTTP go to http.h. */
#pragma once

#include "base/options.h"
#include "live/connection.h"
#include "live/http.h"

struct tl_listener_options {
    struct tl_words addresses;
    /* Listening ends once this many have come and each has closed or been dropped. Connections
     * that send nothing do not count, and over HTTP each POST does. With 0 it ends a second after
     * the last log has closed, but never after a POST, whose sender connects only now and then. */
    int64_t connections;
    const char *save; /* a folder for the bytes of each connection, or NULL */
    const struct tl_http_options *http;
};

struct tl_listener;

/* From now on SIGINT and SIGTERM end the listening, not the process. NULL on failure. */
struct tl_listener *tl_listener_open(const struct tl_listener_options *options,
                                     struct tl_error *error);
/* The next connection that has sent something, or NULL for now. The listener owns it. */
struct tl_connection *tl_listener_next(struct tl_listener *listener);
/* As tl_http_next, also saving the body. */
bool tl_listener_next_post(struct tl_listener *listener, struct tl_str *body);
void tl_listener_report_faults(struct tl_listener *listener, struct tl_job *job);
/* Whether every byte that will ever come has come. */
bool tl_listener_finished(const struct tl_listener *listener);
/* For a finished listener. Reports it if nothing came, or something could not be saved. */
void tl_listener_close(struct tl_listener *listener, struct tl_job *job);
