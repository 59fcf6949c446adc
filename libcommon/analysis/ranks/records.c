/* Writes each chosen rank's `rank_stat` records, and then its `pass` records. */
#include "analysis/ranks/state.h"
#include "base/json_write.h"
#include "base/parallel.h"

static int by_peer(const void *a, const void *b)
{
    return TL_ORDER(((const struct tl_peer_wait *)a)->peer, ((const struct tl_peer_wait *)b)->peer);
}

static void put_lists(struct tl_buf *out, struct tl_rank_step *step)
{
    TL_SORT(step->by_peer, by_peer);
    for (int waits = 0; waits < 2 && step->by_peer.n; waits++) {
        tl_put_open(out, waits ? "peer_waits" : "peers", '[');
        TL_EACH (each, step->by_peer)
            tl_put_int(out, NULL, waits ? each->wait : each->peer);
        tl_put_close(out, ']');
    }
    tl_put_open(out, "calls", '[');
    TL_EACH (value, step->calls)
        tl_put_int(out, NULL, *value);
    tl_put_close(out, ']');
}

static void write_step(struct tl_buf *out, const struct tl_rank *rank, struct tl_rank_step *step)
{
    tl_record_open(out, "rank_stat");
    tl_put_text(out, "source", rank->source->id.text);
    tl_put_int(out, "step", step->step);
    tl_put_int(out, "pipeline", rank->pipeline);
    tl_put_int(out, "stage", rank->stage);
    tl_put_int(out, "ts", step->ts);
    tl_put_int(out, "dur", step->dur);
    tl_put_int(out, "forward", step->forward);
    tl_put_int(out, "backward", step->backward);
    tl_put_int(out, "overlapped", step->overlapped ? step->overlapped : TL_NONE);
    tl_put_int(out, "wait", step->wait);
    tl_put_int(out, "p2p_wait", step->has_p2p ? step->p2p_wait : TL_NONE);
    tl_put_int(out, "bubble", tl_step_bubble(step));
    if (step->async)
        tl_put_bool(out, "async", true);
    tl_put_int(out, "busy", step->busy ? step->busy : TL_NONE);
    put_lists(out, step);
    tl_record_close(out);
}

static void write_pass(struct tl_buf *out, const struct tl_rank *rank, const struct tl_pass *pass)
{
    tl_record_open(out, "pass");
    tl_put_text(out, "source", rank->source->id.text);
    tl_put_int(out, "step", pass->step);
    tl_put_word(out, "kind",
                pass->is_overlapped ? "overlapped"
                : pass->backward    ? "backward"
                                    : "forward");
    tl_put_int(out, "microbatch", pass->microbatch);
    tl_put_int(out, "stage", pass->stage);
    tl_put_text(out, "label", pass->label);
    tl_put_int(out, "ts", pass->ts);
    tl_put_int(out, "dur", pass->dur);
    if (pass->is_followed) {
        tl_put_int(out, "device_ts", pass->ran_ts);
        tl_put_int(out, "device_dur", pass->ran_dur);
    }
    tl_put_int(out, "wait", pass->wait ? pass->wait : TL_NONE);
    if (pass->marked)
        tl_put_bool(out, "marked", true);
    if (pass->on_device)
        tl_put_bool(out, "device", true);
    tl_record_close(out);
}

struct writing {
    const struct tl_ranks *ranks;
    size_t *firsts; /* for each of `sorted`, how many steps and passes come before its own */
};

static void write_part(void *context, size_t from, size_t to, struct tl_buf *lines)
{
    const struct writing *writing = context;
    const struct tl_ranks *ranks = writing->ranks;
    const size_t *firsts = writing->firsts;
    for (size_t at = TL_COUNT_WHILE(i, ranks->sorted.n, firsts[i + 1] <= from); from < to; from++) {
        while (firsts[at + 1] == from)
            at++;
        const struct tl_rank *rank = ranks->sorted.at[at];
        size_t item = from - firsts[at];
        if (item < rank->steps.n) {
            struct tl_rank_step *step = &rank->steps.at[item];
            if (step->is_result && tl_step_is_chosen(ranks, step->step))
                write_step(lines, rank, step);
        } else {
            const struct tl_pass *pass = &rank->passes.at[item - rank->steps.n];
            if (tl_step_is_chosen(ranks, pass->step))
                write_pass(lines, rank, pass);
        }
    }
}

void tl_rank_records_write(const struct tl_ranks *ranks, struct tl_buf *out)
{
    size_t count = ranks->sorted.n, *firsts = tl_alloc((count + 1) * sizeof *firsts);
    for (size_t i = 0; i < count; i++) {
        const struct tl_rank *rank = ranks->sorted.at[i];
        firsts[i + 1] = firsts[i] + (rank->is_chosen ? rank->steps.n + rank->passes.n : 0);
    }
    tl_write_in_parallel(out, firsts[count], write_part, &(struct writing){ranks, firsts});
    free(firsts);
}
