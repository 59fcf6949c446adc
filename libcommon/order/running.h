/* `running` records: the spans that hold a live source's later events back, so that a report can
 * show them before they end. */
#pragma once

#include "order/state.h"

/* Writes one now and then while a span stays open, and one with no spans once none does. */
void tl_running_report(struct tl_recorder *recorder, struct tl_buf *out);
