/* tl-decode --listen: from connections to records, as the bytes arrive. */
#pragma once

#include "live/listener.h"
#include "order/job.h"

/* As tl_listener_open, for the formats that can be received. */
struct tl_listener *tl_live_listen(struct tl_listener_options *options, struct tl_error *error);
/* Returns when the listener has finished, and closes it. `variant` may be NULL. */
void tl_live_decode(struct tl_listener *listener, struct tl_job *job, const char *variant);
