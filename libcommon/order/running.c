#include "order/running.h"

#include "base/clock.h"
#include "base/json_write.h"
#include "order/pairing.h"
#include "order/writer.h"

enum { PERIOD_NS = 500000000, MOST_SPANS = 16 };

void tl_running_report(struct tl_recorder *recorder, struct tl_buf *out)
{
    struct tl_running *running = &recorder->running;
    int64_t now = tl_clock_ns(), latest = recorder->feed->intake.last;
    int64_t earliest = tl_pairing_earliest(recorder->pairing);
    bool has_ended = earliest != running->earliest;
    if (latest != running->latest || !running->latest_seen) {
        running->latest = latest;
        running->latest_seen = now;
    }
    if (has_ended || !running->due) {
        running->earliest = earliest;
        running->due = now + PERIOD_NS;
    }
    if (has_ended ? !running->is_shown : earliest == INT64_MAX || now < running->due)
        return;
    running->is_shown = !has_ended;
    running->due = now + PERIOD_NS;

    struct tl_open_span spans[MOST_SPANS];
    size_t count = has_ended ? 0 : tl_pairing_oldest(recorder->pairing, spans, MOST_SPANS);
    const char *track = count ? tl_writer_declare(recorder->writer, spans[0].track) : NULL;
    tl_record_open(out, "running");
    tl_put_word(out, "source", recorder->source);
    tl_put_word(out, "track", track);
    tl_put_open(out, "spans", '[');
    for (size_t i = 0; i < count; i++) {
        const struct tl_label *name = spans[i].name ? tl_label_at(recorder, spans[i].name) : NULL;
        tl_put_open(out, NULL, '{');
        if (name)
            tl_put_json(out, name->is_node ? "node" : "name", name->json);
        tl_put_int(out, "ts", tl_recorder_time(recorder, spans[i].ts));
        tl_put_int(out, "dur", latest - spans[i].ts + now - running->latest_seen);
        tl_put_word(out, "activity", tl_activity_words[spans[i].activity]);
        tl_put_close(out, '}');
    }
    tl_put_close(out, ']');
    tl_record_close(out);
}
