#include "live/faults.h"

#include <stdatomic.h>

void tl_live_faults_report(struct tl_live_faults *faults, struct tl_job *job)
{
    /* Silence loses nothing, so it is no damage. */
    static const struct tl_job_problem problems[TL_LIVE_FAULTS] = {
        {"silent_connection", "a connection was dropped: it sent nothing in its first 10 s",
         .is_damage = false},
        {"broken_request", "a request was dropped: it stalled, broke off or was not HTTP",
         .is_damage = true},
        {"oversized_request", "a request was dropped: a body should be 64 MiB at most",
         .is_damage = true},
        {"malformed_request",
         "a request was dropped: expected a record of RemoteUIStatsStorageRouter",
         .is_damage = true},
        {"too_many_requests", "a request was dropped: at most 4,096 are served at once",
         .is_damage = true}};
    for (enum tl_live_fault fault = 0; fault < TL_LIVE_FAULTS; fault++) {
        struct tl_job_problem problem = problems[fault];
        if ((problem.count = atomic_exchange(&faults->counts[fault], 0)))
            tl_job_report(job, "--listen", &problem);
    }
}
