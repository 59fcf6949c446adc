/* tl-decode --listen: from connections to records, as the bytes arrive. */
#pragma once

#include "live/listener.h"
#include "order/job.h"

/* Returns when the listener has finished, and closes it. `variant` may be NULL. */
void tl_live_decode(struct tl_listener *listener, struct tl_job *job, const char *variant);
