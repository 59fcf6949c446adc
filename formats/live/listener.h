/* Accepts connections and reads them on a thread of its own, whatever becomes of the output, so
 * that no sender ever waits. Connections that speak HTTP go to http.h. */
#pragma once

#include "base/input.h"
#include "base/options.h"
#include "live/http.h"

struct tl_listener_options {
    struct tl_words addresses;
    /* Listening ends once this many have come and none is open. With 0, once one has come and none
     * has been open for a second. Connections that send nothing do not count. Over HTTP each
     * POST counts, and with 0 there is no end, as a sender connects only now and then. */
    int64_t connections;
    const char *save; /* a folder for the bytes of each connection, or NULL */
    const struct tl_http_options *http;
};

struct tl_listener;
struct tl_connection;

/* From now on SIGINT and SIGTERM end the listening, not the process. NULL on failure. */
struct tl_listener *tl_listener_open(const struct tl_listener_options *options,
                                     struct tl_error *error);
/* The next connection that has sent something, or NULL for now. It lasts as long as the listener.
 */
struct tl_connection *tl_listener_next(struct tl_listener *listener);
struct tl_http *tl_listener_http(const struct tl_listener *listener);
/* As tl_http_next, also saving the body. */
bool tl_listener_next_post(struct tl_listener *listener, struct tl_str *body);
/* Whether every byte that will ever come has come. */
bool tl_listener_finished(const struct tl_listener *listener);
/* For a finished listener. Returns 0, or -1 if something could not be saved. */
int tl_listener_close(struct tl_listener *listener, struct tl_error *error);

enum tl_connection_state { TL_CONNECTED, TL_HUNG_UP, TL_STOPPED /* by the user */ };

/* It never blocks: it ends when it has nothing more for now. */
struct tl_input *tl_connection_input(struct tl_connection *connection);
/* Lets the input read on. Unless still connected, its next end is the last. */
enum tl_connection_state tl_connection_resume(struct tl_connection *connection);
/* Nothing more is wanted from it. It is still read, and saved. */
void tl_connection_ignore(struct tl_connection *connection);
