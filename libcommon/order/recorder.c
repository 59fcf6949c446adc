#include "order/recorder.h"

#include "base/json_write.h"
#include "order/pairing.h"
#include "order/running.h"
#include "order/writer.h"

#define ORIGIN_STEP INT64_C(1000000000000000)

/* "dir/a.pt.trace.json.gz" is "a.pt.trace". */
static char *file_stem(const char *file)
{
    const char *slash = strrchr(file, '/');
    struct tl_str stem = tl_str_of(slash ? slash + 1 : file);
    for (bool compressed = true; compressed;) {
        const char *dot = memrchr(stem.p, '.', stem.n);
        if (!dot || dot == stem.p)
            break;
        compressed = tl_str_ends(stem, ".gz") || tl_str_ends(stem, ".zst");
        stem = tl_str_between(stem.p, dot);
    }
    return tl_format("%.*s", TL_STR_ARG(stem));
}

struct tl_recorder *tl_recorder_new(struct tl_job *job, const char *format, const char *file)
{
    struct tl_recorder *recorder = tl_alloc(sizeof *recorder);
    recorder->job = job;
    recorder->part = job->part;
    recorder->format = format;
    recorder->file = tl_format("%s", file);
    recorder->name = file_stem(file);
    recorder->rank = TL_NONE;
    recorder->run_hash = tl_hash(0, tl_str_of(job->run));
    recorder->written_until = INT64_MIN;
    /* It is held so briefly that spinning beats sleeping. */
    recorder->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    recorder->feed = tl_feed_new(recorder);
    recorder->pairing = tl_pairing_new(recorder);
    return recorder;
}

struct tl_feed *tl_recorder_feed(struct tl_recorder *recorder)
{
    return recorder->feed;
}

void tl_recorder_name(struct tl_recorder *recorder, const char *name, int64_t rank)
{
    free(recorder->name);
    recorder->name = tl_format("%s", name);
    recorder->rank = rank;
}

void tl_recorder_shift(struct tl_recorder *recorder, int64_t ns)
{
    recorder->shift = ns;
}

void tl_recorder_in_order(struct tl_recorder *recorder)
{
    recorder->in_order = true;
}

int64_t tl_recorder_time(struct tl_recorder *recorder, int64_t ts)
{
    if (!recorder->has_origin) {
        int64_t first = (tl_recorder_has_events(recorder) ? recorder->feed->intake.first : ts) +
                        recorder->shift;
        recorder->origin = first > 0 ? first / ORIGIN_STEP * ORIGIN_STEP : 0;
        recorder->has_origin = true;
    }
    return ts + recorder->shift - recorder->origin;
}

uint64_t tl_recorder_run_id(const struct tl_recorder *recorder, const char *type, uint64_t number)
{
    return tl_hash_number(tl_hash(recorder->run_hash, tl_str_of(type)), number);
}

const struct tl_label *tl_recorder_node(struct tl_recorder *recorder, uint64_t id)
{
    /* The key is no UTF-8, which keeps it apart from names. */
    char key[1 + TL_ID_LENGTH] = "\xFF", json[TL_ID_LENGTH + 2];
    tl_id_write(key + 1, id);
    bool is_new;
    struct tl_label *label =
        tl_table_get(&recorder->labels, (struct tl_str){key, sizeof key}, sizeof *label, &is_new);
    if (is_new) {
        json[0] = *tl_id_write(json + 1, id) = '"';
        label->json = tl_arena_copy(&recorder->texts, (struct tl_str){json, sizeof json});
        label->hash = id;
        label->is_node = true;
    }
    return label;
}

struct tl_track_spec *tl_recorder_track(struct tl_recorder *recorder, uint32_t track)
{
    pthread_mutex_lock(&recorder->lock);
    struct tl_track_spec *spec = tl_spec_at(recorder, track);
    pthread_mutex_unlock(&recorder->lock);
    return spec;
}

void tl_recorder_declare(struct tl_recorder *recorder, uint32_t track)
{
    *TL_APPEND(recorder->to_declare) = track;
}

uint32_t tl_recorder_track_count(const struct tl_recorder *recorder)
{
    return (uint32_t)recorder->tracks.all.n;
}

struct tl_owner *tl_recorder_owner(struct tl_recorder *recorder, struct tl_ident pid,
                                   struct tl_ident tid)
{
    struct entry {
        struct tl_key key;
        struct tl_owner owner;
    };
    struct tl_track_identity identity =
        tl_track_identity(&(struct tl_track_spec){.pid = pid, .tid = tid});
    struct entry *entry =
        tl_table_get(&recorder->owners, (struct tl_str){(const char *)&identity, sizeof identity},
                     sizeof *entry, NULL);
    return &entry->owner;
}

const char *tl_recorder_source(struct tl_recorder *recorder)
{
    if (!recorder->source) {
        const struct tl_job *job = recorder->job;
        recorder->source = tl_format("%s/%s", job->run, job->name ? job->name : recorder->name);
        recorder->source_hash = tl_hash(1, tl_str_of(recorder->source));
    }
    return recorder->source;
}

uint64_t tl_recorder_own_id(struct tl_recorder *recorder, const char *type, uint64_t number)
{
    tl_recorder_source(recorder);
    return tl_hash_number(tl_hash(recorder->source_hash, tl_str_of(type)), number);
}

void tl_recorder_incomplete(struct tl_recorder *recorder)
{
    recorder->damaged = true;
}

struct tl_buf *tl_recorder_open(struct tl_recorder *recorder, const char *type)
{
    tl_record_open(&recorder->records, type);
    tl_put_word(&recorder->records, "source", tl_recorder_source(recorder));
    return &recorder->records;
}

void tl_recorder_info(struct tl_recorder *recorder, const char *section, struct tl_str key,
                      struct tl_str value)
{
    struct tl_buf *out = tl_recorder_open(recorder, "info");
    tl_put_word(out, "section", section);
    tl_put_text(out, "key", key);
    tl_put_json(out, "value", value);
    tl_record_close(out);
}

static void put_bounds(struct tl_recorder *recorder, struct tl_buf *out, bool with_last)
{
    if (recorder->has_whole) {
        tl_put_int(out, "first", recorder->whole.first - recorder->origin);
        tl_put_int(out, "last", recorder->whole.last - recorder->origin);
    } else if (tl_recorder_has_events(recorder)) {
        tl_put_int(out, "first", tl_recorder_time(recorder, recorder->feed->intake.first));
        if (with_last)
            tl_put_int(out, "last", tl_recorder_time(recorder, recorder->feed->intake.last));
    }
}

static void declare_source(struct tl_recorder *recorder, struct tl_buf *out, bool whole)
{
    struct tl_job *job = recorder->job;
    bool is_new;
    tl_table_get(&job->outlet->sources, tl_str_of(tl_recorder_source(recorder)),
                 sizeof(struct tl_key), &is_new);
    if (!is_new && !recorder->has_earlier_part) {
        recorder->duplicate = true;
        tl_job_fail(job, recorder->file, "duplicate_source",
                    "%s: source %s comes twice; decode this file apart, with --name or --run",
                    recorder->file, recorder->source);
        return;
    }
    recorder->writer = tl_writer_new(recorder, out);
    if (recorder->has_earlier_part)
        return;
    tl_record_open(out, "source");
    tl_put_word(out, "source", recorder->source);
    tl_put_word(out, "run", job->run);
    tl_put_word(out, "format", recorder->format);
    tl_put_wide(out, "origin", recorder->origin);
    tl_put_int(out, "rank", recorder->rank);
    tl_put_word(out, "file", recorder->file);
    put_bounds(recorder, out, whole);
    tl_record_close(out);
}

static void count_rejected(struct tl_recorder *recorder)
{
    struct tl_intake *intake = &recorder->feed->intake;
    if (intake->bad_times) {
        tl_recorder_damage(recorder, "bad_time", NULL,
                           "a time or duration should be within 73 years of zero");
        tl_recorder_repeat(recorder, "bad_time", intake->bad_times - 1);
    }
    if (intake->bad_values) {
        tl_recorder_problem(recorder, "bad_counter_value", NULL,
                            "a counter value that is not a finite number was skipped");
        tl_recorder_repeat(recorder, "bad_counter_value", intake->bad_values - 1);
    }
    intake->bad_times = intake->bad_values = 0;
}

static void write_until(struct tl_recorder *recorder, int64_t limit)
{
    struct tl_buf *out = tl_job_output(recorder->job);
    if (!recorder->writer && !recorder->duplicate)
        declare_source(recorder, out, limit == INT64_MAX);
    if (recorder->duplicate) {
        tl_feed_discard(recorder->feed);
        return;
    }
    tl_buf_add(out, tl_buf_text(&recorder->records));
    recorder->records.n = 0;
    /* A live source's logs arrive apart, so an event can come after its time has been passed. */
    bool has_news = recorder->job->outlet->live && recorder->offered != recorder->feed->order;
    if (limit > recorder->written_until || has_news)
        tl_writer_drain(recorder->writer, limit);
    recorder->offered = recorder->feed->order;
    recorder->written_until = TL_MAX(recorder->written_until, limit);
    count_rejected(recorder);
    tl_problems_write(recorder, out);
}

void tl_recorder_advance(struct tl_recorder *recorder, int64_t watermark)
{
    int64_t earliest = tl_pairing_earliest(recorder->pairing);
    if (tl_recorder_has_events(recorder) || (recorder->has_origin && recorder->job->outlet->live))
        write_until(recorder, TL_MIN(TL_MIN(watermark, earliest), INT64_MAX - 1));
    if (recorder->writer && recorder->job->outlet->live)
        tl_running_report(recorder, tl_job_output(recorder->job));
}

void tl_recorder_close(struct tl_recorder *recorder)
{
    tl_pairing_finish(recorder->pairing);
    write_until(recorder, INT64_MAX);
    if (recorder->writer && !recorder->has_later_part) {
        struct tl_buf *out = tl_job_output(recorder->job);
        tl_record_open(out, "end");
        tl_put_word(out, "source", recorder->source);
        tl_put_bool(out, "complete", !recorder->damaged);
        put_bounds(recorder, out, true);
        tl_record_close(out);
    }
    if (recorder->writer)
        tl_writer_free(recorder->writer);
    tl_pairing_free(recorder->pairing);
    tl_feed_free(recorder->feed);
    tl_table_free(&recorder->labels);
    tl_table_free(&recorder->tracks);
    tl_table_free(&recorder->owners);
    tl_table_free(&recorder->problems);
    tl_arena_free(&recorder->texts);
    tl_buf_free(&recorder->records);
    pthread_mutex_destroy(&recorder->lock);
    free(recorder->to_declare.at);
    free(recorder->marks.at);
    free(recorder->steps.at);
    free(recorder->file);
    free(recorder->name);
    free(recorder->source);
    free(recorder);
}
