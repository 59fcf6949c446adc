/* One connection that brings a log, between the listener's thread, which fills it, and a decoder.
 *
 * A Timely program panics if its connection closes, and one that seems stalled may only be loading
 * its data or stopped in a debugger. So to drop a connection is to stop waiting for it and to close
 * our direction only. If a stalled one speaks again after all, nothing has been lost. */
#pragma once

#include "base/spool.h"

enum tl_connection_state { TL_CONNECTED, TL_HUNG_UP, TL_STOPPED /* by the user */ };

struct tl_connection {
    /* NULL until it has sent something. It never blocks: it ends when it has no more for now. */
    struct tl_input *input;
    struct tl_spool spool;
    _Atomic enum tl_connection_state state;
    _Atomic int64_t heard;              /* when it last sent something, or else connected */
    _Atomic int64_t given_up;           /* a value of `heard` after which it counts as stalled */
    _Atomic bool is_log;                /* a decoder has recognised it */
    _Atomic bool is_unwanted;           /* what more it sends is saved, but not decoded */
    struct tl_connection *_Atomic next; /* in order of their first bytes */

    /* The listener's own. */
    int fd, saved_fd;
    bool is_half_closed;
};

TL_INLINE bool tl_connection_is_dropped(const struct tl_connection *connection)
{
    return connection->is_unwanted || connection->given_up == connection->heard;
}

/* Frees what it has buffered, once it is no longer connected. */
TL_INLINE void tl_connection_release(struct tl_connection *connection)
{
    tl_input_close(connection->input);
    connection->input = NULL;
    tl_spool_free(&connection->spool);
    connection->spool = TL_SPOOL;
}
