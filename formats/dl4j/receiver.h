/* The POSTs of a running RemoteUIStatsStorageRouter, as they arrive. */
#pragma once

#include "live/listener.h"
#include "order/job.h"

struct dl4j_receiver;

/* What the listener needs in order to check each POST. */
extern const struct tl_http_options dl4j_http_options;

struct dl4j_receiver *dl4j_receiver_new(struct tl_job *job, struct tl_listener *listener);
/* Returns whether more is waiting. */
bool dl4j_receiver_read(struct dl4j_receiver *receiver);
void dl4j_receiver_close(struct dl4j_receiver *receiver);
