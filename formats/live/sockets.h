#pragma once

#include <poll.h>

#include "base/diag.h"

/* Listens on "[HOST:]PORT" and says where on stderr. Returns a socket that does not block, or -1.
 * An address that is not of that form is a usage error. */
int tl_socket_listen(const char *address, struct tl_error *error);

/* The next connection, which does not block and ends if its machine vanishes, or -1. */
int tl_socket_accept(int listening);
/* The socket is not polled as ready until it has this many bytes, or has closed. */
void tl_socket_await(int fd, int bytes);

/* A program whose log connection closes may crash; Timely's do. So the sockets go to a detached
 * process that discards what they bring until they close. Reorders `sockets`. */
void tl_sockets_hand_over(struct pollfd *sockets, size_t count);
