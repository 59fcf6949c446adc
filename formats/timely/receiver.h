/* Logs that arrive over connections, one log each, in no fixed order. */
#pragma once

#include "live/listener.h"
#include "order/job.h"

struct tl_timely_receiver *tl_timely_receiver_new(struct tl_job *job, const char *variant);
void tl_timely_receiver_add(struct tl_timely_receiver *receiver, struct tl_connection *connection);
/* Decodes a share of what has arrived, and returns whether there may be more already. */
bool tl_timely_receiver_read(struct tl_timely_receiver *receiver);
/* Ends every worker's source. */
void tl_timely_receiver_close(struct tl_timely_receiver *receiver);
