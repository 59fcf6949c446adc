#include "order/job.h"

#include "base/diag.h"
#include "base/json_write.h"
#include "base/output.h"
#include "stream/vocabulary.h"

void tl_outlet_open(struct tl_outlet *outlet, struct tl_buf *out, bool live)
{
    *outlet = (struct tl_outlet){.out = out, .live = live, .turns = TL_TURNSTILE};
    tl_record_open(out, "stream");
    tl_put_int(out, "version", TL_RECORDS_VERSION);
    if (live)
        tl_put_bool(out, "live", true);
    tl_record_close(out);
    tl_buf_flush(out);
}

int tl_outlet_close(struct tl_outlet *outlet)
{
    struct tl_buf *out = outlet->out;
    bool complete = outlet->failed.all.n == 0;
    tl_record_open(out, "stream_end");
    tl_put_bool(out, "complete", complete);
    if (!complete) {
        tl_put_open(out, "failed", '[');
        TL_EACH (file, outlet->failed.all)
            tl_put_text(out, NULL, ((struct tl_key *)*file)->text);
        tl_put_close(out, ']');
    }
    tl_record_close(out);
    if (complete || outlet->sources.all.n)
        tl_output_close(out);
    else
        tl_output_close_unless_replacing(out);
    tl_table_free(&outlet->sources);
    tl_table_free(&outlet->failed);
    return complete ? TL_EXIT_OK : TL_EXIT_FAILED;
}

struct tl_buf *tl_job_output(struct tl_job *job)
{
    tl_turn_wait(&job->outlet->turns, job->ticket);
    return job->outlet->out;
}

void tl_job_mark_failed(struct tl_job *job, const char *file)
{
    tl_job_output(job);
    tl_table_get(&job->outlet->failed, tl_str_of(file), sizeof(struct tl_key), NULL);
}

void tl_job_report(struct tl_job *job, const char *file, const struct tl_job_problem *problem)
{
    struct tl_buf *out = tl_job_output(job);
    tl_warn("%s", problem->message);
    tl_record_open(out, "problem");
    tl_put_word(out, "what", problem->what);
    tl_put_int(out, "count", problem->count);
    tl_put_word(out, "message", problem->message);
    tl_put_word(out, "file", file);
    if (problem->is_damage) {
        tl_put_bool(out, "damage", true);
        tl_job_mark_failed(job, file);
    }
    tl_record_close(out);
}

void tl_job_fail(struct tl_job *job, const char *file, const char *what, const char *format, ...)
{
    struct tl_buf message = {0};
    va_list args;
    va_start(args, format);
    tl_buf_vprintf(&message, format, args);
    va_end(args);
    tl_job_report(job, file, &(struct tl_job_problem){what, tl_buf_text(&message).p, true, 1});
    tl_buf_free(&message);
}

void tl_job_finish(struct tl_job *job)
{
    tl_job_output(job);
    tl_turn_pass(&job->outlet->turns);
}
