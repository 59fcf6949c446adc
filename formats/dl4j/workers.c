#include "dl4j/workers.h"

#include <inttypes.h>
#include <math.h>

#include "base/diag.h"
#include "base/json_scan.h"
#include "base/json_write.h"
#include "base/utf8.h"

enum { MOST_WORKERS = 4096, LONGEST_ID = 200, NS_PER_MS = 1000000 };
enum { JVM, OFF_HEAP, ITERATION, SCORE, EXAMPLES, MINIBATCHES, FIXED_TRACKS };

struct collector {
    struct tl_key name;
    uint32_t count_track, time_track;
};

struct worker {
    struct tl_key id;
    struct tl_recorder *recorder;
    struct tl_feed *feed;
    uint32_t tracks[FIXED_TRACKS];
    TL_VEC(uint32_t) device_tracks;
    struct tl_table collectors;
    int64_t watermark;
    bool is_described;
};

struct dl4j_workers {
    struct tl_job *job, unnamed_job; /* --name is a prefix here, as there are several sources */
    char *file;
    bool is_live;
    struct tl_table all;
    struct tl_buf text;

    const char *damage;
    struct tl_place damage_place;
    struct tl_error damage_message;
    int64_t damage_count;
};

struct dl4j_workers *dl4j_workers_new(struct tl_job *job, const char *file, bool is_live)
{
    struct dl4j_workers *workers = tl_alloc(sizeof *workers);
    *workers = (struct dl4j_workers){job, *job, tl_format("%s", file), .is_live = is_live};
    workers->unnamed_job.name = NULL;
    return workers;
}

void dl4j_workers_damage(struct dl4j_workers *workers, const char *what,
                         const struct tl_place *place, const char *message)
{
    if (workers->damage_count++)
        return;
    workers->damage = what;
    workers->damage_place = *place;
    tl_fail(&workers->damage_message, "%s", message);
}

static void put_text(struct dl4j_workers *workers, struct worker *worker, const char *section,
                     struct tl_str key, struct tl_str text)
{
    while (text.n && tl_json_is_space(text.p[text.n - 1]))
        text.n--;
    while (text.n && tl_json_is_space(*text.p))
        text = tl_str_after(text, 1);
    workers->text.n = 0;
    tl_buf_string(&workers->text, text);
    if (text.n)
        tl_recorder_info(worker->recorder, section, key, tl_buf_text(&workers->text));
}

static void put_number(struct worker *worker, const char *section, const char *key, int64_t number)
{
    char digits[TL_LONGEST_NUMBER];
    if (number >= 0 && number <= INT64_C(1) << 53) /* "no limit" is the largest long */
        tl_recorder_info(worker->recorder, section, tl_str_of(key),
                         tl_str_between(digits, tl_write_int(digits, number)));
}

static struct worker *find_worker(struct dl4j_workers *workers, const struct dl4j_record *record)
{
    struct tl_buf *id = &workers->text;
    id->n = 0;
    tl_buf_add(id, tl_utf8_prefix(record->session, LONGEST_ID));
    tl_buf_putc(id, '/');
    tl_buf_add(id, tl_utf8_prefix(record->worker, LONGEST_ID));
    struct worker *worker = tl_table_find(&workers->all, tl_buf_text(id));
    if (worker || workers->all.all.n == MOST_WORKERS)
        return worker;
    worker = tl_table_get(&workers->all, tl_buf_text(id), sizeof *worker, NULL);
    worker->recorder = tl_recorder_new(&workers->unnamed_job, "dl4j", workers->file);
    worker->feed = tl_recorder_feed(worker->recorder);
    const char *prefix = workers->job->name;
    char *name = tl_format("%s%s%s", prefix ? prefix : "", prefix ? "/" : "", worker->id.text.p);
    tl_recorder_name(worker->recorder, name, TL_NONE);
    free(name);
    put_text(workers, worker, "run", TL_STR("session"), record->session);
    put_text(workers, worker, "run", TL_STR("worker"), record->worker);
    return worker;
}

static void describe_hardware(struct dl4j_workers *workers, struct worker *worker,
                              const struct dl4j_record *record)
{
    put_number(worker, "hardware", "processors", record->processors);
    put_number(worker, "hardware", "devices", (int64_t)record->device_count);
    put_number(worker, "hardware", "jvm_max", record->jvm.max);
    put_number(worker, "hardware", "off_heap_max", record->off_heap.max);
    for (size_t i = 0; i < record->device_count; i++) {
        char *name = tl_format("device_%zu", i), *max = tl_format("device_%zu_max", i);
        put_text(workers, worker, "hardware", tl_str_of(name), record->devices[i].name);
        put_number(worker, "hardware", max, record->devices[i].memory.max);
        free(name);
        free(max);
    }
}

static void describe(struct dl4j_workers *workers, struct worker *worker,
                     const struct dl4j_record *record)
{
    static const char *const keys[] = {"os",          "arch",    "host",     "jvm_name",
                                       "jvm_version", "backend", "data_type"};
    worker->is_described = true;
    if (record->has_hardware)
        describe_hardware(workers, worker, record);
    for (size_t i = 0; record->has_software && i < TL_COUNT(keys); i++)
        put_text(workers, worker, "software", tl_str_of(keys[i]), record->texts[i]);
    for (size_t i = 0; i < record->environment_count; i++)
        put_text(workers, worker, "environment", record->environment[i].key,
                 record->environment[i].value);
    if (record->has_model) {
        put_text(workers, worker, "model", TL_STR("class"), record->texts[DL4J_MODEL_CLASS]);
        put_number(worker, "model", "layers", record->layers);
        put_number(worker, "model", "parameters", record->parameters);
    }
    if (workers->is_live) { /* the first update may be minutes away */
        tl_recorder_time(worker->recorder, record->time_ms * NS_PER_MS);
        tl_recorder_advance(worker->recorder, worker->watermark);
    }
}

static uint32_t new_track(struct worker *worker, struct tl_str name, const char *unit)
{
    return tl_feed_track(worker->feed,
                         &(struct tl_track_spec){.kind = TL_TRACK_COUNTER,
                                                 .name = tl_feed_label(worker->feed, name),
                                                 .unit = unit});
}

static uint32_t fixed_track(struct worker *worker, int which)
{
    static const char *const names[FIXED_TRACKS][2] = {
        {"jvm", "bytes"}, {"off_heap", "bytes"},    {"iteration"},
        {"score"},        {"examples_per_s", NULL}, {"minibatches_per_s", NULL}};
    if (!worker->tracks[which])
        worker->tracks[which] = new_track(worker, tl_str_of(names[which][0]), names[which][1]);
    return worker->tracks[which];
}

static void add_memory(struct worker *worker, uint32_t track, int64_t ts, struct dl4j_memory memory)
{
    struct tl_track_spec *spec = tl_recorder_track(worker->recorder, track);
    if (memory.max < INT64_MAX)
        spec->limit = TL_MAX(spec->limit, (double)memory.max);
    if (memory.current != TL_NONE)
        tl_feed_counter(worker->feed, track, ts, (double)memory.current);
}

static void add_devices(struct dl4j_workers *workers, struct worker *worker, int64_t ts,
                        const struct dl4j_record *record)
{
    for (size_t i = 0; i < record->device_count; i++) {
        struct dl4j_memory memory = record->devices[i].memory, first = record->devices[0].memory;
        uint32_t *track = TL_SLOT(worker->device_tracks, i);
        if (i && !*track && memory.current == first.current && memory.max == first.max) {
            tl_recorder_problem(worker->recorder, "repeated_device_memory", NULL,
                                "DL4J logs the first device's memory for every device; "
                                "the copies were skipped");
            continue;
        }
        if (!*track) {
            workers->text.n = 0;
            tl_buf_printf(&workers->text, "device_%zu", i);
            *track = new_track(worker, tl_buf_text(&workers->text), "bytes");
        }
        add_memory(worker, *track, ts, memory);
    }
}

static uint32_t collector_track(struct dl4j_workers *workers, struct worker *worker,
                                const char *figure, struct tl_str name, const char *unit)
{
    workers->text.n = 0;
    tl_buf_printf(&workers->text, "%s: %.*s", figure, TL_STR_ARG(name));
    return new_track(worker, tl_buf_text(&workers->text), unit);
}

static void add_collection(struct dl4j_workers *workers, struct worker *worker, int64_t ts,
                           const struct dl4j_collector *logged)
{
    bool is_new;
    struct collector *collector =
        tl_table_get(&worker->collectors, logged->name, sizeof *collector, &is_new);
    if (is_new) {
        collector->count_track = collector_track(workers, worker, "gc_count", logged->name, NULL);
        collector->time_track = collector_track(workers, worker, "gc_time", logged->name, "ns");
    }
    tl_feed_counter(worker->feed, collector->count_track, ts, (double)logged->count);
    tl_feed_counter(worker->feed, collector->time_track, ts, (double)logged->ms * NS_PER_MS);
}

/* A listener's first report has no earlier one, and so gives zero or the rate since 1970. */
static bool has_true_rates(const struct dl4j_record *record)
{
    return record->has_rates && record->minibatches_per_s * (double)record->time_ms / 1000 >
                                    2 * (double)record->minibatches;
}

static void update(struct dl4j_workers *workers, struct worker *worker,
                   const struct dl4j_record *record, const struct tl_place *place)
{
    struct tl_feed *feed = worker->feed;
    int64_t ts = record->time_ms * NS_PER_MS;
    if (record->has_memory) {
        add_memory(worker, fixed_track(worker, JVM), ts, record->jvm);
        add_memory(worker, fixed_track(worker, OFF_HEAP), ts, record->off_heap);
        add_devices(workers, worker, ts, record);
    }
    if (record->has_iteration)
        tl_feed_counter(feed, fixed_track(worker, ITERATION), ts, (double)record->iteration);
    if (record->has_score && isfinite(record->score))
        tl_feed_counter(feed, fixed_track(worker, SCORE), ts, record->score);
    else if (record->has_score)
        tl_recorder_problem(worker->recorder, "score_not_finite", place,
                            "the score is not a finite number, first at iteration %" PRId64,
                            record->iteration);
    if (record->has_parameter_statistics)
        tl_recorder_problem(worker->recorder, "unread_statistics", NULL,
                            "the histograms and other statistics of parameters are not read");
    if (has_true_rates(record)) {
        tl_feed_counter(feed, fixed_track(worker, EXAMPLES), ts, record->examples_per_s);
        tl_feed_counter(feed, fixed_track(worker, MINIBATCHES), ts, record->minibatches_per_s);
    }
    for (size_t i = 0; i < record->collector_count; i++)
        add_collection(workers, worker, ts, &record->collectors[i]);
    if (workers->is_live)
        tl_recorder_advance(worker->recorder,
                            worker->watermark = TL_MAX(worker->watermark, ts) + 1);
}

void dl4j_workers_add(struct dl4j_workers *workers, enum dl4j_kind kind,
                      const struct dl4j_record *record, const struct tl_place *place)
{
    if (kind == DL4J_OTHER)
        return;
    if (kind == DL4J_TOO_INTRICATE) {
        dl4j_workers_damage(workers, "bad_record", place,
                            "a Java object should nest at most 64 deep, in 2 million parts");
        return;
    }
    if (kind == DL4J_MALFORMED || record->time_ms < 0 || record->time_ms > TL_LATEST / NS_PER_MS) {
        dl4j_workers_damage(workers, "bad_record", place, "expected a whole StatsListener record");
        return;
    }
    struct worker *worker = find_worker(workers, record);
    if (!worker)
        dl4j_workers_damage(workers, "too_many_workers", place, "expected 4,096 workers at most");
    else if (kind == DL4J_UPDATE)
        update(workers, worker, record, place);
    else if (!worker->is_described)
        describe(workers, worker, record);
}

/* Nothing tells whose record was lost, so every source is incomplete; the first says why. */
static void report_damage(struct dl4j_workers *workers, struct worker *worker, bool is_first)
{
    if (!is_first) {
        tl_recorder_incomplete(worker->recorder);
        return;
    }
    tl_recorder_damage(worker->recorder, workers->damage, &workers->damage_place, "%s",
                       workers->damage_message.text);
    tl_recorder_repeat(worker->recorder, workers->damage, workers->damage_count - 1);
}

void dl4j_workers_close(struct dl4j_workers *workers)
{
    const struct tl_place *place = &workers->damage_place;
    void **sorted = tl_table_sorted(&workers->all);
    for (size_t i = 0; i < workers->all.all.n; i++) {
        struct worker *worker = sorted[i];
        if (workers->damage)
            report_damage(workers, worker, i == 0);
        tl_recorder_close(worker->recorder);
        tl_table_free(&worker->collectors);
        free(worker->device_tracks.at);
    }
    if (!workers->all.all.n && (workers->damage || !workers->is_live))
        tl_job_fail(workers->job, workers->file, workers->damage ? workers->damage : "no_sessions",
                    "%s:%" PRIu64 ": %s", workers->file, place->line ? place->line : place->offset,
                    workers->damage ? workers->damage_message.text
                                    : "expected training statistics, but there is no session");
    free(sorted);
    tl_table_free(&workers->all);
    tl_buf_free(&workers->text);
    free(workers->file);
    free(workers);
}
