/* The events of PyTorch's profiler (Kineto), on CUDA, ROCm and XPU. Device work moves to device
 * tracks and is tied to its launch by `correlation`, which every file has, unlike the ac2g flows.
 */
#include <unistd.h>

#include "base/json_write.h"
#include "chrome/producers.h"

enum { CLASS_BITS = 7, STARTS_WORK = 8 };

static bool has_any(struct tl_str text, const char *const *words)
{
    while (*words && !tl_str_find(text, *words))
        words++;
    return *words;
}

/* HolisticTraceAnalysis's rules, except that "hip" begins ordinary kernels too. */
static enum tl_class class_of_kernel(struct tl_str name)
{
    if (tl_str_starts(name, "nccl") || tl_str_starts(name, "rccl") || tl_str_starts(name, "hccl") ||
        tl_str_starts(name, "oneccl_") || tl_str_find(name, "ncclKernel") ||
        tl_str_find(name, "ncclDevKernel"))
        return TL_COMM;
    if (tl_str_starts(name, "Memcpy") || tl_str_starts(name, "Memset") ||
        tl_str_starts(name, "dma"))
        return TL_MEMORY;
    return has_any(name, (const char *[]){"Memcpy", "Memset", "dma", "Sync", NULL}) ? TL_OTHER
                                                                                    : TL_COMPUTE;
}

static bool starts_device_work(struct tl_str name)
{
    return has_any(name, (const char *[]){"Launch", "Memcpy", "Memset", "USMFill", "USMEnqueueFill",
                                          "EnqueueMemBuffer", NULL});
}

/* The class of a kernel of this name, and whether a call of this name STARTS_WORK. */
static uint8_t judge_name(struct chrome_translator *translator, const struct tl_label *name)
{
    uint8_t *known = TL_SLOT(translator->names, name->key.index);
    if (!*known)
        *known = class_of_kernel(name->key.text) |
                 (starts_device_work(name->key.text) ? STARTS_WORK : 0);
    return *known;
}

static uint32_t device_track(struct chrome_translator *translator, const struct chrome_event *event,
                             const char *name)
{
    struct tl_feed *feed = translator->parser.feed;
    return tl_feed_track(
        feed, &(struct tl_track_spec){.kind = TL_TRACK_DEVICE,
                                      .pid = event->pid,
                                      .tid = event->tid,
                                      .name = name ? tl_feed_label(feed, tl_str_of(name)) : NULL});
}

/* Never 0 if the event has a correlation. */
static uint64_t launch_of(const struct chrome_event *event)
{
    int64_t correlation = chrome_number_arg(event, "\"correlation\":");
    return correlation < 0 ? 0 : (uint64_t)correlation + 1;
}

static bool refine_device_work(struct chrome_translator *translator,
                               const struct chrome_event *event, bool is_kernel,
                               struct tl_span_event *span)
{
    uint64_t launch = launch_of(event);
    if (!launch && !tl_str_find(event->args, "\"stream\":"))
        return true; /* someone else's category */
    span->launch = launch;
    span->track = device_track(translator, event, NULL);
    span->work_class = is_kernel ? judge_name(translator, event->name) & CLASS_BITS : TL_MEMORY;
    if (span->work_class == TL_COMM && !chrome_hold(translator, event, span))
        return false;
    if (launch)
        rank_add_end(translator->parser.feed, span, TL_RECV, "ac2g", launch);
    return true;
}

static void note_launch(struct chrome_translator *translator, const struct chrome_event *event,
                        const struct tl_span_event *span)
{
    uint64_t launch = judge_name(translator, event->name) & STARTS_WORK ? launch_of(event) : 0;
    if (!launch)
        return;
    tl_feed_launch(translator->parser.feed, launch, span->ts, span->dur);
    rank_add_end(translator->parser.feed, span, TL_SEND, "ac2g", launch);
    chrome_note(translator, launch,
                (struct chrome_note){.ts = span->ts, .track = span->track, .is_launch = true});
}

/* "1F3": a stage, what it does and a microbatch. I and W are the two halves of a backward pass. */
static bool take_action(struct tl_str *text, struct rank_pass *pass)
{
    pass->stage = rank_take_number(text);
    struct tl_str label = *text;
    if (pass->stage == TL_NONE || !text->n || !*text->p || !strchr("FBIW", *text->p))
        return false;
    *text = tl_str_after(*text, 1);
    pass->microbatch = rank_take_number(text);
    pass->backward = *label.p != 'F';
    if (*label.p == 'I' || *label.p == 'W')
        pass->label = tl_str_between(label.p, text->p);
    return pass->microbatch != TL_NONE;
}

/* "0F7;7B3" */
static bool read_overlapped(struct tl_str both, struct rank_pass *pass)
{
    struct tl_str rest = both;
    struct rank_pass second = RANK_PASS();
    if (!take_action(&rest, pass))
        return false;
    rest = tl_str_after(rest, TL_MIN(rest.n, strlen(";")));
    if (!pass->backward && take_action(&rest, &second) && second.backward && !rest.n) {
        pass->backward_stage = second.stage;
        pass->backward_microbatch = second.microbatch;
    }
    pass->is_overlapped = true;
    pass->label = both;
    return true;
}

/* "Forward 3" and "Backward 3" from GPipe; "PP:1F3" from the schedules with several stages, of
 * which DualPipeV also runs two passes as one: "PP:(0F7;7B3)OVERLAP_F_B". */
static bool read_pass(struct tl_str name, struct rank_pass *pass)
{
    if (tl_str_starts(name, "PP:(") && tl_str_ends(name, ")OVERLAP_F_B")) {
        name = (struct tl_str){name.p + strlen("PP:("), name.n - strlen("PP:()OVERLAP_F_B")};
        return read_overlapped(name, pass);
    }
    if (tl_str_starts(name, "PP:")) {
        name = tl_str_after(name, strlen("PP:"));
        return take_action(&name, pass) && !name.n;
    }
    pass->backward = tl_str_starts(name, "Backward ");
    if (!pass->backward && !tl_str_starts(name, "Forward "))
        return false;
    name = tl_str_after(name, strlen(pass->backward ? "Backward " : "Forward "));
    pass->microbatch = rank_take_number(&name);
    return pass->microbatch != TL_NONE && !name.n;
}

static bool refine_host_work(struct chrome_translator *translator, const struct chrome_event *event,
                             struct tl_span_event *span)
{
    struct tl_str name = event->name->key.text;
    struct rank_pass pass = RANK_PASS(.ts = span->ts, .dur = span->dur);
    if (tl_str_starts(name, "ProfilerStep#")) {
        if (!translator->in_turn)
            return false;
        /* Its own time is whatever nothing else explains, waiting included. */
        if (rank_mark_step(translator->recorder, name, span->ts, span->dur))
            span->activity = TL_DERIVED;
    } else if (read_pass(name, &pass)) {
        if (!translator->in_turn)
            return false;
        rank_mark_pass(translator->recorder, &pass);
    } else if (tl_str_starts(name, "gloo:")) {
        span->activity = TL_IDLE;
        return chrome_hold(translator, event, span);
    } else if (tl_str_starts(name, "nccl:") || tl_str_is(name, "record_param_comms") ||
               tl_str_is(name, "c10d::send") || tl_str_is(name, "c10d::recv_") ||
               pytorch_peer_stage(name) != TL_NONE) {
        return chrome_hold(translator, event, span);
    }
    return true;
}

bool pytorch_refine_span(struct chrome_translator *translator, const struct chrome_event *event,
                         enum chrome_category category, struct tl_span_event *span)
{
    switch (category) {
    case CHROME_HOST_WORK:
        return refine_host_work(translator, event, span);
    case CHROME_RUNTIME:
        note_launch(translator, event, span);
        return true;
    case CHROME_KERNEL:
    case CHROME_COPY:
        return refine_device_work(translator, event, category == CHROME_KERNEL, span);
    /* These two get tracks of their own, since they would take the kernels' self time. */
    case CHROME_DEVICE_WAIT:
        span->track = device_track(translator, event, "waits");
        span->activity = TL_IDLE;
        return true;
    case CHROME_DEVICE_ANNOTATION:
        span->track = device_track(translator, event, "annotations");
        span->activity = TL_DERIVED;
        return true;
    case CHROME_RECORDING:
        span->activity = TL_DERIVED;
        return true;
    default:
        return true;
    }
}

static void count_bytes(struct chrome_translator *translator, const struct chrome_event *event,
                        int64_t device, const char *what, int64_t bytes)
{
    struct tl_feed *feed = translator->parser.feed;
    struct tl_buf *name = &translator->text;
    name->n = 0;
    if (device < 0)
        tl_buf_puts(name, "CPU ");
    else
        tl_buf_commit(
            name,
            stpcpy(tl_write_int(stpcpy(tl_buf_room(name, 2 * (size_t)TL_LONGEST_NUMBER), "Device "),
                                device),
                   " "));
    tl_buf_puts(name, what);
    const struct tl_track_spec spec = {.kind = TL_TRACK_COUNTER,
                                       .pid = event->pid,
                                       .name = tl_feed_label(feed, tl_buf_text(name)),
                                       .unit = "bytes"};
    if (bytes != TL_NONE)
        tl_feed_counter(feed, tl_feed_track(feed, &spec), event->ts, (double)bytes);
}

void pytorch_count_memory(struct chrome_translator *translator, const struct chrome_event *event)
{
    if (!event->name || !tl_str_is(event->name->key.text, "[memory]"))
        return;
    int64_t device = chrome_number_arg(event, "\"Device Id\":");
    count_bytes(translator, event, device, "memory allocated",
                chrome_number_arg(event, "\"Total Allocated\":"));
    if (device >= 0)
        count_bytes(translator, event, device, "memory reserved",
                    chrome_number_arg(event, "\"Total Reserved\":"));
}

int64_t pytorch_rank_in(struct tl_str head)
{
    const char *end = head.p + head.n, *p = tl_str_find(head, "\"distributedInfo\"");
    struct tl_str key;
    int64_t rank;
    if (p && (p = tl_str_find(tl_str_between(p, end), "\"rank\"")))
        p = tl_json_key(p, end, &key);
    return p && tl_json_int(p, end, &rank) && rank >= 0 ? rank : TL_NONE;
}

/* Recorded on demand, a file names its rank after the events. */
int64_t pytorch_find_rank(const char *path)
{
    enum { TAIL = 1 << 20, OVERLAP = 256 };
    struct tl_input *input = tl_input_open(path, &(struct tl_error){0});
    if (!input)
        return TL_NONE;
    if (input->fd >= 0)
        lseek(input->fd, -TAIL, SEEK_END); /* a shorter file stays where it is */
    int64_t rank;
    for (struct tl_str held;
         (rank = pytorch_rank_in(held = tl_input_peek(input, TL_SNIFF_BYTES))) == TL_NONE &&
         !input->ended;)
        tl_input_skip(input, held.n - OVERLAP);
    tl_input_close(input);
    return rank;
}

/* Recorded on demand, `ranks` is a string, cut short for a large group; for the world it may be
 * left empty. A group that is cut short is left for its calls to describe. */
static void read_group(struct rank *rank, struct tl_fields *group)
{
    struct tl_str name = tl_field_text(group, "pg_name"), ranks = tl_field_text(group, "ranks"),
                  description = tl_field_text(group, "pg_desc");
    ranks = ranks.p ? ranks : tl_field_json(group, "ranks");
    struct tl_str rest = ranks;
    int64_t size = tl_field_int(group, "pg_size", TL_NONE);
    if (tl_next_int(&rest, TL_NONE) != TL_NONE && !tl_str_find(ranks, "..."))
        size = (int64_t)rank_group(rank, name, description, ranks)->ranks.n;
    else if (size == rank->world_size)
        rank_group_by_stride(rank, name, description, 0, 1, size);
    rank->has_subgroups |= size < rank->world_size;
}

static void describe_device(struct tl_recorder *recorder, int64_t id, const char *suffix,
                            struct tl_str value)
{
    char *key = tl_format("device_%lld%s", (long long)id, suffix);
    if (value.p)
        tl_recorder_info(recorder, "hardware", tl_str_of(key), value);
    free(key);
}

/* Gives the device's memory counters their limit, and returns whether any track is that device's.
 */
static bool limit_device(struct tl_recorder *recorder, int64_t id, double bytes)
{
    char *prefix = tl_format("Device %lld memory ", (long long)id);
    bool is_used = false;
    for (uint32_t track = tl_recorder_track_count(recorder); track; track--) {
        struct tl_track_spec *spec = tl_recorder_track(recorder, track);
        bool is_memory = spec->unit && spec->name && tl_str_starts(spec->name->key.text, prefix);
        if (is_memory)
            spec->limit = bytes;
        is_used |= is_memory || (spec->kind == TL_TRACK_DEVICE && spec->pid.form == TL_NUMERIC &&
                                 spec->pid.number == id);
    }
    free(prefix);
    return is_used;
}

/* Every rank lists all the devices of its machine, but uses few. */
void pytorch_read_devices(struct tl_recorder *recorder, struct tl_str json)
{
    enum { MOST_DEVICES = 256 };
    struct tl_fields device = {0};
    struct tl_str item;
    for (int left = MOST_DEVICES;
         left-- && tl_next_item(&json, &item) && tl_fields_parse(&device, item);) {
        int64_t id = tl_field_int(&device, "id", -1);
        if (!limit_device(recorder, id, tl_field_real(&device, "totalGlobalMem", 0)))
            continue;
        describe_device(recorder, id, "", tl_field_json(&device, "name"));
        describe_device(recorder, id, "_max", tl_field_json(&device, "totalGlobalMem"));
    }
    tl_fields_free(&device);
}

void pytorch_read_distributed_info(struct rank *rank, struct tl_str json)
{
    struct tl_fields info = {0}, group = {0};
    tl_fields_parse(&info, json);
    rank_set_number(rank, tl_field_int(&info, "rank", TL_NONE));
    rank->world_size = tl_field_int(&info, "world_size", TL_NONE);
    rank->is_on_demand = tl_field_is(&info, "nccl_version", "unknown"); /* PyTorch would know */
    for (struct tl_str all = tl_field_json(&info, "pg_config"), item; tl_next_item(&all, &item);)
        if (tl_fields_parse(&group, item) && tl_field_text(&group, "pg_name").p)
            read_group(rank, &group);
    rank->has_subgroups |= tl_field_int(&info, "pg_count", 0) > (int64_t)rank->groups.all.n;
    tl_fields_free(&info);
    tl_fields_free(&group);
}
