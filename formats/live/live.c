#include "live/live.h"

#include <unistd.h>

#include "dl4j/receiver.h"
#include "timely/receiver.h"

/* Bounds how long bytes wait before they are decoded and written. */
enum { REST_US = 20000 };

struct tl_listener *tl_live_listen(struct tl_listener_options *options, struct tl_error *error)
{
    options->http = &dl4j_http_options;
    return tl_listener_open(options, error);
}

void tl_live_decode(struct tl_listener *listener, struct tl_job *job, const char *variant)
{
    struct tl_timely_receiver *timely = tl_timely_receiver_new(job, variant);
    struct dl4j_receiver *dl4j = dl4j_receiver_new(job, listener);

    for (bool finished = false, busy = false; !finished || busy;) {
        finished = tl_listener_finished(listener);
        for (struct tl_connection *connection; (connection = tl_listener_next(listener));)
            tl_timely_receiver_add(timely, connection);
        busy = tl_timely_receiver_read(timely);
        busy |= dl4j_receiver_read(dl4j);
        tl_listener_report_faults(listener, job);
        tl_buf_flush(tl_job_output(job));
        if (!busy && !finished)
            usleep(REST_US);
    }
    tl_timely_receiver_close(timely);
    dl4j_receiver_close(dl4j);
    tl_listener_close(listener, job);
    tl_job_finish(job);
}
