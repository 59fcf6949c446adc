#include "chrome/producers.h"

#include "training/ascend.h"

enum { LONGEST_INFO = 1024 };

enum chrome_category chrome_classify(const struct tl_label *cat)
{
    /* The capitalized ones are from before PyTorch 1.12. xpu_driver is left plain, since its calls
     * repeat the correlation of the runtime's. */
    static const struct {
        const char *name;
        enum chrome_category category;
    } known[] = {{"cpu_op", CHROME_HOST_WORK},
                 {"user_annotation", CHROME_HOST_WORK},
                 {"Operator", CHROME_HOST_WORK},
                 {"cuda_runtime", CHROME_RUNTIME},
                 {"cuda_driver", CHROME_RUNTIME},
                 {"xpu_runtime", CHROME_RUNTIME},
                 {"privateuse1_runtime", CHROME_RUNTIME},
                 {"privateuse1_driver", CHROME_RUNTIME},
                 {"Runtime", CHROME_RUNTIME},
                 {"kernel", CHROME_KERNEL},
                 {"Kernel", CHROME_KERNEL},
                 {"gpu_memcpy", CHROME_COPY},
                 {"gpu_memset", CHROME_COPY},
                 {"Memcpy", CHROME_COPY},
                 {"Memset", CHROME_COPY},
                 {"cuda_sync", CHROME_DEVICE_WAIT},
                 {"cuda_event", CHROME_DEVICE_WAIT},
                 {"gpu_user_annotation", CHROME_DEVICE_ANNOTATION},
                 {"Trace", CHROME_RECORDING},
                 {"cpu_instant_event", CHROME_MEMORY},
                 {"ac2g", CHROME_LAUNCH_FLOW},
                 {"async_gpu", CHROME_LAUNCH_FLOW},
                 {"async_cpu_to_gpu", CHROME_LAUNCH_FLOW}};
    for (size_t i = 0; i < TL_COUNT(known); i++)
        if (tl_str_is(cat->key.text, known[i].name))
            return known[i].category;
    return CHROME_PLAIN;
}

/* clang ends its trace with one "Total X" row for each name, on a thread of its own. */
static bool is_clang_total(const struct chrome_event *event)
{
    return event->ts == 0 && event->name && tl_str_starts(event->name->key.text, "Total ") &&
           tl_str_find(event->args, "\"avg ms\":");
}

bool chrome_refine_span(struct chrome_translator *translator, const struct chrome_event *event,
                        struct tl_span_event *span)
{
    enum chrome_category category = chrome_category(translator, event);
    if (TL_UNLIKELY(is_clang_total(event)))
        span->activity = TL_DERIVED;
    if (category == CHROME_PLAIN || !event->name)
        return true;
    return category == CHROME_UNCATEGORIZED
               ? ascend_refine_span(translator, event, span)
               : pytorch_refine_span(translator, event, category, span);
}

bool chrome_hold(struct chrome_translator *translator, const struct chrome_event *event,
                 const struct tl_span_event *span)
{
    if (!translator->in_turn)
        return false;
    if (span->ts < -TL_LATEST / 2 || span->ts > TL_LATEST)
        return true; /* the feed refuses it */
    bool is_kernel = span->work_class == TL_COMM;
    size_t order = translator->held.n;
    *TL_APPEND(translator->held) = (struct chrome_held){
        .track = span->track,
        .caller = is_kernel ? 0 : span->track,
        .is_kernel = is_kernel,
        .ts = span->ts,
        .dur = span->dur,
        .called = span->ts,
        .launch = span->launch,
        .order = order,
        .name = span->name,
        .args = tl_arena_copy(&translator->held_args, event->args.p ? event->args : TL_STR("{}"))};
    return true;
}

void chrome_note(struct chrome_translator *translator, uint64_t key, struct chrome_note note)
{
    char *out = tl_sorter_room(&translator->notes, sizeof note);
    tl_sorter_add(&translator->notes, (struct tl_sort_key){{key, tl_sort_word(note.ts)}},
                  tl_copy(out, (struct tl_str){(const char *)&note, sizeof note}));
}

void chrome_place(struct tl_str head, const char *path, struct tl_placement *placement)
{
    placement->rank = pytorch_rank_in(head);
    placement->rank_may_follow = tl_str_find(head, "\"schemaVersion\"") != NULL;
    ascend_place(head, path, placement);
}

bool chrome_wants_property(struct tl_str key)
{
    return tl_str_is(key, "metadata") || tl_str_is(key, "otherData") ||
           tl_str_is(key, "baseTimeNanoseconds") || tl_str_is(key, "distributedInfo") ||
           tl_str_is(key, "host_name") || tl_str_is(key, "deviceProperties");
}

static void describe(struct tl_recorder *recorder, struct tl_str object)
{
    struct tl_fields fields = {0};
    tl_fields_parse(&fields, object);
    TL_EACH (member, fields.members)
        if (*member->value.p != '{' && *member->value.p != '[' && member->value.n <= LONGEST_INFO)
            tl_recorder_info(
                recorder, "trace",
                tl_value_text(&fields, (struct tl_str){member->key.p - 1, member->key.n + 2}),
                member->value);
    tl_fields_free(&fields);
}

void chrome_finish_producers(struct chrome_translator *translator, const char *path,
                             const struct chrome_property *properties, size_t count)
{
    struct tl_recorder *recorder = translator->recorder;
    struct rank rank = RANK(recorder);
    /* After every event, however the file is laid out. */
    tl_feed_seek(tl_recorder_feed(recorder), UINT64_C(1) << 61);
    for (size_t i = 0; i < count; i++) {
        if (tl_str_is(properties[i].key, "baseTimeNanoseconds"))
            tl_recorder_shift(recorder, tl_value_int(properties[i].value, 0));
        else if (tl_str_is(properties[i].key, "distributedInfo"))
            pytorch_read_distributed_info(&rank, properties[i].value);
        else if (tl_str_is(properties[i].key, "host_name"))
            rank.host = tl_arena_copy(&translator->held_args,
                                      tl_value_text(&translator->args, properties[i].value));
    }
    ascend_read_side_files(&rank, path);
    ascend_finish(translator, &rank);
    pytorch_gather_calls(translator, &rank);
    rank_close(&rank);
    for (size_t i = 0; i < count; i++) /* last, since these records fix the source's name */
        if (tl_str_is(properties[i].key, "metadata") || tl_str_is(properties[i].key, "otherData"))
            describe(recorder, properties[i].value);
        else if (tl_str_is(properties[i].key, "deviceProperties"))
            pytorch_read_devices(recorder, properties[i].value);
}
