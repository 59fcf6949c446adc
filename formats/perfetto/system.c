/* What Perfetto reads from /proc and the battery. */
#include "base/json_write.h"
#include "kernel/unread.h"
#include "perfetto/decoder.h"
#include "perfetto/names.h"

enum { KIB = 1024, MOST_GAUGES = 25 };

/* How a numbered field of a message becomes a counter. */
struct gauge {
    const char *name, *unit;
    int scale;
};

static void sample(struct perfetto_decoder *decoder, struct tl_track_spec spec, struct gauge gauge,
                   const struct pb *at, struct perfetto_time time)
{
    float real;
    memcpy(&real, &(uint32_t){(uint32_t)at->value}, sizeof real);
    spec.kind = TL_TRACK_COUNTER;
    spec.name = tl_feed_label(decoder->feed, tl_str_of(gauge.name));
    spec.unit = gauge.unit;
    perfetto_emit_sample(decoder, tl_feed_track(decoder->feed, &spec),
                         (at->type == PB_FIXED32 ? real : (double)(int64_t)at->value) * gauge.scale,
                         time);
}

static void sample_fields(struct perfetto_decoder *decoder, struct tl_track_spec spec,
                          const struct gauge gauges[MOST_GAUGES], struct tl_str message,
                          struct perfetto_time time)
{
    PB_EACH (at, message, &decoder->malformed)
        if (at.field < MOST_GAUGES && gauges[at.field].name)
            sample(decoder, spec, gauges[at.field], &at, time);
}

void perfetto_process_stats(struct perfetto_decoder *decoder, struct tl_str stats,
                            struct perfetto_time time)
{
    enum { PROCESS = 1, PID = 1 };
    static const struct gauge gauges[MOST_GAUGES] = {[2] = {"mem.virt", "bytes", KIB},
                                                     [3] = {"mem.rss", "bytes", KIB},
                                                     [4] = {"mem.rss.anon", "bytes", KIB},
                                                     [5] = {"mem.rss.file", "bytes", KIB},
                                                     [6] = {"mem.rss.shmem", "bytes", KIB},
                                                     [7] = {"mem.swap", "bytes", KIB},
                                                     [8] = {"mem.locked", "bytes", KIB},
                                                     [9] = {"mem.rss.watermark", "bytes", KIB},
                                                     [10] = {"oom_score_adj", NULL, 1},
                                                     [13] = {"mem.private_footprint", "bytes", KIB},
                                                     [14] = {"mem.rss.peak", "bytes", KIB},
                                                     [16] = {"mem.smaps.rss", "bytes", KIB},
                                                     [17] = {"mem.smaps.pss", "bytes", KIB},
                                                     [18] = {"mem.smaps.pss.anon", "bytes", KIB},
                                                     [19] = {"mem.smaps.pss.file", "bytes", KIB},
                                                     [20] = {"mem.smaps.pss.shmem", "bytes", KIB},
                                                     [21] = {"cpu_time.user", "ns", 1},
                                                     [22] = {"cpu_time.system", "ns", 1},
                                                     [23] = {"mem.smaps.swap.pss", "bytes", KIB},
                                                     [24] = {"mem.dmabuf_rss", "bytes", KIB}};
    PB_EACH (at, stats, &decoder->malformed) {
        struct pb_flat process;
        if (at.field != PROCESS)
            continue;
        pb_flatten(&process, at.bytes, &decoder->malformed);
        sample_fields(decoder,
                      (struct tl_track_spec){.pid = TL_NUMBER((int64_t)pb_number(&process, PID))},
                      gauges, at.bytes, time);
    }
}

enum { MEMINFO = 1, VMSTAT, CPU_STAT, CPU_FREQUENCIES = 11 };

static void sample_entry(struct perfetto_decoder *decoder, const struct pb *at,
                         struct perfetto_time time)
{
    enum { KEY = 1, VALUE };
    static const struct gauge cpu_times[MOST_GAUGES] = {
        [2] = {"cpu_time.user", "ns", 1},    [3] = {"cpu_time.nice", "ns", 1},
        [4] = {"cpu_time.system", "ns", 1},  [5] = {"cpu_time.idle", "ns", 1},
        [6] = {"cpu_time.io_wait", "ns", 1}, [7] = {"cpu_time.irq", "ns", 1},
        [8] = {"cpu_time.softirq", "ns", 1}, [9] = {"cpu_time.steal", "ns", 1}};
    struct pb_flat entry;
    pb_flatten(&entry, at->bytes, &decoder->malformed);
    uint32_t key = (uint32_t)pb_number(&entry, KEY);
    if (at->field == CPU_STAT)
        sample_fields(decoder, (struct tl_track_spec){.cpu = TL_NUMBER(key)}, cpu_times, at->bytes,
                      time);
    else
        sample(decoder, (struct tl_track_spec){0},
               at->field == MEMINFO ? (struct gauge){perfetto_meminfo_name(key).text, "bytes", KIB}
                                    : (struct gauge){perfetto_vmstat_name(key).text, NULL, 1},
               &(struct pb){.value = pb_number(&entry, VALUE)}, time);
}

void perfetto_system_stats(struct perfetto_decoder *decoder, struct tl_str stats,
                           struct perfetto_time time)
{
    static const struct gauge totals[MOST_GAUGES] = {
        [4] = {"forks", "count", 1}, [5] = {"irqs", "count", 1}, [7] = {"softirqs", "count", 1}};
    static const char *const unread[] = {[6] = "sys_stats.num_irq",  [8] = "sys_stats.num_softirq",
                                         [10] = "sys_stats.devfreq", [12] = "sys_stats.buddy_info",
                                         "sys_stats.disk_stat",      "sys_stats.psi",
                                         "sys_stats.thermal_zone",   "sys_stats.cpuidle_state",
                                         "sys_stats.gpufreq_mhz",    "sys_stats.slab_info"};
    uint64_t khz[KERNEL_MOST_CPUS];
    size_t cpus = 0;
    PB_EACH (at, stats, &decoder->malformed) {
        if (at.field <= CPU_STAT)
            sample_entry(decoder, &at, time);
        else if (at.field == CPU_FREQUENCIES)
            pb_collect(&at, PB_VARINT, khz, &cpus, TL_COUNT(khz));
        else if (at.field < MOST_GAUGES && totals[at.field].name)
            sample(decoder, (struct tl_track_spec){0}, totals[at.field], &at, time);
        else if (at.field < TL_COUNT(unread) && unread[at.field])
            kernel_unread_add(&decoder->unread, tl_str_of(unread[at.field]), 1);
    }
    for (size_t cpu = 0; cpu < cpus; cpu++)
        sample(decoder, (struct tl_track_spec){.cpu = TL_NUMBER((int64_t)cpu)},
               (struct gauge){"cpu_frequency", "kHz", 1}, &(struct pb){.value = khz[cpu]}, time);
}

void perfetto_battery(struct perfetto_decoder *decoder, struct tl_str battery,
                      struct perfetto_time time)
{
    enum { NAME = 5 }; /* given where there are several */
    static const struct gauge gauges[MOST_GAUGES] = {
        [1] = {"charge", "uAh", 1},      [2] = {"capacity", "%", 1}, [3] = {"current", "uA", 1},
        [4] = {"mean_current", "uA", 1}, [6] = {"energy", "uWh", 1}, [7] = {"voltage", "uV", 1}};
    struct tl_str name = pb_first(battery, NAME, &decoder->malformed);
    PB_EACH (at, battery, &decoder->malformed) {
        if (at.field >= MOST_GAUGES || !gauges[at.field].name)
            continue;
        struct gauge gauge = gauges[at.field];
        decoder->text.n = 0;
        tl_buf_puts(&decoder->text, "battery.");
        tl_buf_add(&decoder->text, name);
        tl_buf_printf(&decoder->text, "%s%s", name.n ? "." : "", gauge.name);
        gauge.name = tl_buf_text(&decoder->text).p;
        sample(decoder, (struct tl_track_spec){0}, gauge, &at, time);
    }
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
