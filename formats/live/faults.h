/* What went wrong with connections that belong to no source, counted on any thread. */
#pragma once

#include "order/job.h"

#define TL_STALL_SECONDS 10
#define TL_MOST_HTTP_CONNECTIONS 4096

enum tl_live_fault {
    TL_SILENT_CONNECTION,
    TL_BROKEN_REQUEST,
    TL_OVERSIZED_REQUEST,
    TL_MALFORMED_REQUEST,
    TL_SURPLUS_REQUEST,
    TL_LIVE_FAULTS
};

struct tl_live_faults {
    _Atomic int64_t counts[TL_LIVE_FAULTS];
};

/* Reports those counted since the last call. */
void tl_live_faults_report(struct tl_live_faults *faults, struct tl_job *job);
