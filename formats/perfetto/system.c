/* Process listings, and what Perfetto polls from /proc and the battery. */
#include "base/json_write.h"
#include "perfetto/decoder.h"
#include "perfetto/names.h"

enum { KIB = 1024 };

static struct tl_str cut_at(struct tl_str text, char mark)
{
    const char *p = memchr(text.p, mark, text.n);
    return p ? tl_str_between(text.p, p) : text;
}

static void list_process(struct perfetto_decoder *decoder, struct tl_str process, int64_t ts)
{
    struct pb_flat flat;
    pb_flatten(&flat, process, &decoder->malformed);
    uint32_t pid = (uint32_t)pb_number(&flat, LISTED_PID);
    struct tl_str name = pb_first(process, LISTED_COMMAND, &decoder->malformed);
    kernel_listed(&decoder->bundles->batch, ts, pid, TL_NO_STR, pid);
    if (!name.p)
        return;
    /* A process that rewrites its command line leaves it as one word, and a kernel worker's name
     * ends in the queue that it last served. */
    if (name.p == pb_text(&flat, LISTED_COMMAND).p)
        name = cut_at(name, ' ');
    if (tl_str_starts(name, "kworker/"))
        name = cut_at(cut_at(name, '+'), '-');
    if (name.n)
        tl_recorder_owner(decoder->recorder, TL_NUMBER(pid), TL_NO_IDENT)->name =
            tl_feed_label(decoder->feed, name);
}

void perfetto_process_tree(struct perfetto_decoder *decoder, struct tl_str tree, int64_t ts)
{
    PB_EACH (at, tree, &decoder->malformed) {
        struct pb_flat thread;
        if (at.field == TREE_PROCESS)
            list_process(decoder, at.bytes, ts);
        if (at.field != TREE_THREAD)
            continue;
        pb_flatten(&thread, at.bytes, &decoder->malformed);
        kernel_listed(&decoder->bundles->batch, ts, (uint32_t)pb_number(&thread, LISTED_TID),
                      pb_text(&thread, LISTED_THREAD_NAME),
                      (uint32_t)pb_number(&thread, LISTED_THREAD_PID));
    }
}

/* How a numbered field of a message becomes a counter. */
struct gauge {
    const char *name, *unit;
    int scale;
};

static void sample(struct perfetto_decoder *decoder, struct tl_track_spec spec, struct gauge gauge,
                   uint64_t value, struct perfetto_time time)
{
    spec.kind = TL_TRACK_COUNTER;
    spec.name = tl_feed_label(decoder->feed, tl_str_of(gauge.name));
    spec.unit = gauge.unit;
    perfetto_emit_sample(decoder, tl_feed_track(decoder->feed, &spec),
                         (double)(int64_t)value * gauge.scale, time);
}

static void sample_fields(struct perfetto_decoder *decoder, struct tl_track_spec spec,
                          const struct gauge gauges[PB_FLAT_FIELDS], const struct pb_flat *flat,
                          struct perfetto_time time)
{
    for (unsigned field = 1; field < PB_FLAT_FIELDS; field++)
        if (gauges[field].name && pb_has(flat, field))
            sample(decoder, spec, gauges[field], pb_number(flat, field), time);
}

void perfetto_process_stats(struct perfetto_decoder *decoder, struct tl_str stats,
                            struct perfetto_time time)
{
    enum { PROCESS = 1, PID = 1 };
    static const struct gauge gauges[PB_FLAT_FIELDS] = {
        [2] = {"mem.virt", "bytes", KIB},      [3] = {"mem.rss", "bytes", KIB},
        [4] = {"mem.rss.anon", "bytes", KIB},  [5] = {"mem.rss.file", "bytes", KIB},
        [6] = {"mem.rss.shmem", "bytes", KIB}, [7] = {"mem.swap", "bytes", KIB},
        [8] = {"mem.locked", "bytes", KIB},    [9] = {"mem.rss.watermark", "bytes", KIB},
        [10] = {"oom_score_adj", NULL, 1}};
    PB_EACH (at, stats, &decoder->malformed) {
        struct pb_flat process;
        pb_flatten(&process, at.field == PROCESS ? at.bytes : TL_NO_STR, &decoder->malformed);
        sample_fields(decoder,
                      (struct tl_track_spec){.pid = TL_NUMBER((int64_t)pb_number(&process, PID))},
                      gauges, &process, time);
    }
}

enum { MEMINFO = 1, VMSTAT, CPU_STAT, CPU_FREQUENCIES = 11 };

static void sample_entry(struct perfetto_decoder *decoder, const struct pb *at,
                         struct perfetto_time time)
{
    enum { KEY = 1, VALUE };
    static const struct gauge cpu_times[PB_FLAT_FIELDS] = {
        [2] = {"cpu_time.user", "ns", 1},    [3] = {"cpu_time.nice", "ns", 1},
        [4] = {"cpu_time.system", "ns", 1},  [5] = {"cpu_time.idle", "ns", 1},
        [6] = {"cpu_time.io_wait", "ns", 1}, [7] = {"cpu_time.irq", "ns", 1},
        [8] = {"cpu_time.softirq", "ns", 1}, [9] = {"cpu_time.steal", "ns", 1}};
    struct pb_flat entry;
    pb_flatten(&entry, at->bytes, &decoder->malformed);
    uint32_t key = (uint32_t)pb_number(&entry, KEY);
    if (at->field == CPU_STAT)
        sample_fields(decoder, (struct tl_track_spec){.cpu = TL_NUMBER(key)}, cpu_times, &entry,
                      time);
    else
        sample(decoder, (struct tl_track_spec){0},
               at->field == MEMINFO ? (struct gauge){perfetto_meminfo_name(key).text, "bytes", KIB}
                                    : (struct gauge){perfetto_vmstat_name(key).text, NULL, 1},
               pb_number(&entry, VALUE), time);
}

void perfetto_system_stats(struct perfetto_decoder *decoder, struct tl_str stats,
                           struct perfetto_time time)
{
    static const struct gauge totals[PB_FLAT_FIELDS] = {
        [4] = {"forks", "count", 1}, [5] = {"irqs", "count", 1}, [7] = {"softirqs", "count", 1}};
    uint64_t khz[KERNEL_MOST_CPUS];
    size_t cpus = 0;
    PB_EACH (at, stats, &decoder->malformed) {
        if (at.field <= CPU_STAT)
            sample_entry(decoder, &at, time);
        else if (at.field == CPU_FREQUENCIES)
            pb_collect(&at, PB_VARINT, khz, &cpus, TL_COUNT(khz));
        else if (at.field < PB_FLAT_FIELDS && totals[at.field].name)
            sample(decoder, (struct tl_track_spec){0}, totals[at.field], at.value, time);
    }
    for (size_t cpu = 0; cpu < cpus; cpu++)
        sample(decoder, (struct tl_track_spec){.cpu = TL_NUMBER((int64_t)cpu)},
               (struct gauge){"cpu_frequency", "kHz", 1}, khz[cpu], time);
}

void perfetto_battery(struct perfetto_decoder *decoder, struct tl_str battery,
                      struct perfetto_time time)
{
    static const struct gauge gauges[PB_FLAT_FIELDS] = {[1] = {"battery.charge", "uAh", 1},
                                                        [3] = {"battery.current", "uA", 1},
                                                        [7] = {"battery.voltage", "uV", 1}};
    struct pb_flat flat;
    pb_flatten(&flat, battery, &decoder->malformed);
    sample_fields(decoder, (struct tl_track_spec){0}, gauges, &flat, time);
}

static void inform(struct perfetto_decoder *decoder, const char *section, const char *key,
                   const struct pb_flat *flat, unsigned field)
{
    struct tl_buf *json = &decoder->text;
    if (!pb_has(flat, field))
        return;
    json->n = 0;
    if (pb_text(flat, field).p)
        tl_buf_string(json, pb_text(flat, field));
    else
        tl_buf_printf(json, "%u", (unsigned)pb_number(flat, field));
    tl_recorder_info(decoder->recorder, section, tl_str_of(key), tl_buf_text(json));
}

void perfetto_system_info(struct perfetto_decoder *decoder, struct tl_str message)
{
    enum { UTSNAME = 1, FINGERPRINT = 2, PAGE_BYTES = 6, CPUS = 8 };
    enum { SYSTEM = 1, VERSION, RELEASE, MACHINE };
    struct pb_flat info, names;
    pb_flatten(&info, message, &decoder->malformed);
    pb_flatten(&names, pb_text(&info, UTSNAME), &decoder->malformed);
    inform(decoder, "software", "os", &names, SYSTEM);
    inform(decoder, "software", "kernel", &names, RELEASE);
    inform(decoder, "software", "kernel_build", &names, VERSION);
    inform(decoder, "software", "arch", &names, MACHINE);
    inform(decoder, "software", "android_build", &info, FINGERPRINT);
    inform(decoder, "hardware", "processors", &info, CPUS);
    inform(decoder, "hardware", "page_size", &info, PAGE_BYTES);
    decoder->text.n = 0;
    tl_buf_add(&decoder->text, pb_text(&names, RELEASE));
    decoder->kernel.has_parked_state |= strverscmp(tl_buf_text(&decoder->text).p, "4.14") >= 0;
}
