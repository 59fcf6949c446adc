#include "analysis/summary/device_tally.h"

#include "base/json_write.h"

/* The cut-offs are HolisticTraceAnalysis's. */
enum { SHORT_GAP_NS = 30000, LONG_LAUNCH_NS = 50000, LONG_DELAY_NS = 100000, TOP_KERNELS = 10 };
enum { HOST_WAIT, KERNEL_WAIT, OTHER_WAIT };
static const char *const cause_keys[TL_IDLE_CAUSES] = {"idle_host", "idle_kernel", "idle_other"};

struct kernel {
    struct tl_key key;
    const struct tl_key *name;
    uint64_t work_class;
    int64_t count, total, min, max;
};

static void cover(struct tl_covered *covered, const struct tl_device_work *work)
{
    int64_t from = covered->any ? TL_MAX(covered->end, work->ts) : work->ts;
    int64_t end = TL_MAX(from, work->ts + work->dur);
    *covered = (struct tl_covered){covered->length + (end - from), end, true};
}

static void count_launch(struct tl_device_tally *tally, const struct tl_device_work *work)
{
    int64_t delay = TL_MAX(work->ts - work->launched - work->launch_dur, 0);
    tally->launches++;
    tally->delay += delay;
    tally->longest_delay = TL_MAX(tally->longest_delay, delay);
    tally->long_delays += delay > LONG_DELAY_NS;
    tally->long_launches += work->launch_dur > LONG_LAUNCH_NS;
    tally->short_kernels += work->launch_dur <= LONG_LAUNCH_NS && work->dur < work->launch_dur;
}

static void add_work(struct tl_device_tally *tally, const struct tl_device_work *work,
                     int64_t paused)
{
    int64_t gap = tally->count++ ? work->ts - tally->all.end : 0;
    if (tally->count == 1)
        tally->first = work->ts;
    if (gap > 0 && tally->all.end <= paused)
        tally->unrecorded += gap;
    else if (gap > 0)
        tally->idle[work->launched > tally->all.end ? HOST_WAIT
                    : gap < SHORT_GAP_NS            ? KERNEL_WAIT
                                                    : OTHER_WAIT] += gap;
    cover(&tally->all, work);
    if (work->work_class == TL_MEMORY)
        cover(&tally->memory, work);
    if (work->work_class == TL_COMPUTE || work->work_class == TL_COMM) {
        cover(work->work_class == TL_COMPUTE ? &tally->compute : &tally->comm, work);
        cover(&tally->compute_or_comm, work);
    }
    if (work->launched != TL_NONE)
        count_launch(tally, work);
}

void tl_device_tallies_add(struct tl_device_tallies *all, const struct tl_catalog *catalog,
                           const struct tl_device_work *work)
{
    const struct tl_key *track = catalog->tracks.all.at[work->track];
    if (!work->work_class) {
        all->paused = work->ts;
        return;
    }
    add_work(&all->whole, work, all->paused);
    add_work(tl_table_get(&all->streams, track->text, sizeof(struct tl_device_tally), NULL), work,
             all->paused);
    if (work->step != TL_NONE) {
        struct tl_device_tally *step =
            tl_table_get(&all->steps, (struct tl_str){(const char *)&work->step, sizeof work->step},
                         sizeof *step, NULL);
        step->step = work->step;
        add_work(step, work, all->paused);
    }
    struct kernel *kernel =
        tl_table_get(&all->kernels, (struct tl_str){(const char *)&work->name, sizeof work->name},
                     sizeof *kernel, NULL);
    kernel->name = catalog->names.all.at[work->name];
    kernel->work_class = work->work_class;
    kernel->min = kernel->count++ ? TL_MIN(kernel->min, work->dur) : work->dur;
    kernel->max = TL_MAX(kernel->max, work->dur);
    kernel->total += work->dur;
}

static void put_causes(struct tl_buf *out, const struct tl_device_tally *tally)
{
    for (int cause = 0; cause < TL_IDLE_CAUSES; cause++)
        tl_put_int(out, cause_keys[cause], tally->idle[cause]);
}

static void put_streams(struct tl_buf *out, const struct tl_table *streams)
{
    void **sorted = tl_table_sorted(streams);
    tl_put_open(out, "streams", '[');
    for (size_t i = 0; i < streams->all.n; i++) {
        const struct tl_device_tally *stream = sorted[i];
        tl_put_open(out, NULL, '{');
        tl_put_text(out, "track", stream->key.text);
        tl_put_int(out, "busy", stream->all.length);
        put_causes(out, stream);
        tl_put_close(out, '}');
    }
    tl_put_close(out, ']');
    free(sorted);
}

static int by_total(const void *a, const void *b)
{
    const struct kernel *x = *(void *const *)a, *y = *(void *const *)b;
    return x->total != y->total ? TL_ORDER(y->total, x->total)
                                : tl_str_compare(x->name->text, y->name->text);
}

static void put_kernels(struct tl_buf *out, struct tl_table *kernels)
{
    TL_SORT(kernels->all, by_total);
    tl_put_open(out, "kernels", '[');
    for (size_t i = 0; i < TL_MIN(kernels->all.n, TOP_KERNELS); i++) {
        const struct kernel *kernel = kernels->all.at[i];
        tl_put_open(out, NULL, '{');
        tl_put_text(out, "name", kernel->name->text);
        tl_put_word(out, "class", tl_class_words[kernel->work_class]);
        tl_put_int(out, "count", kernel->count);
        tl_put_int(out, "total", kernel->total);
        tl_put_int(out, "min", kernel->min);
        tl_put_int(out, "max", kernel->max);
        tl_put_close(out, '}');
    }
    tl_put_close(out, ']');
}

void tl_device_tally_put(struct tl_buf *out, struct tl_device_tallies *all,
                         const struct tl_device_tally *tally, int64_t step_start)
{
    tl_put_int(out, "step", tally->step);
    tl_put_int(out, "count", tally->count);
    tl_put_int(out, "first", tally->first);
    tl_put_int(out, "last", tally->all.end);
    tl_put_int(out, "compute", tally->compute.length);
    tl_put_int(out, "comm", tally->comm.length);
    tl_put_int(out, "memory", tally->memory.length);
    tl_put_int(out, "overlap",
               tally->compute.length + tally->comm.length - tally->compute_or_comm.length);
    tl_put_int(out, "non_compute", tally->all.length - tally->compute.length);
    tl_put_int(out, "idle", tally->all.end - tally->first - tally->all.length - tally->unrecorded);
    put_causes(out, tally);
    if (step_start >= -TL_LATEST)
        tl_put_int(out, "preparing", tally->first - step_start);
    tl_put_int(out, "launches", tally->launches);
    tl_put_exact(out, "launch_delay", tally->delay);
    tl_put_int(out, "max_launch_delay", tally->longest_delay);
    tl_put_int(out, "long_delays", tally->long_delays);
    tl_put_int(out, "long_launches", tally->long_launches);
    tl_put_int(out, "short_kernels", tally->short_kernels);
    if (tally == &all->whole) {
        put_streams(out, &all->streams);
        put_kernels(out, &all->kernels);
    }
}

void tl_device_tallies_clear(struct tl_device_tallies *all)
{
    tl_table_free(&all->steps);
    tl_table_free(&all->streams);
    tl_table_free(&all->kernels);
    *all = TL_NO_DEVICE_TALLIES;
}
