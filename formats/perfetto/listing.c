/* The process tree: the names of processes, and which threads they have. */
#include "perfetto/decoder.h"

static struct tl_str cut_at(struct tl_str text, char mark)
{
    const char *p = memchr(text.p, mark, text.n);
    return p ? tl_str_between(text.p, p) : text;
}

/* A kernel worker's name ends in the queue that it last served. */
static struct tl_str without_queue(struct tl_str name)
{
    return tl_str_starts(name, "kworker/") ? cut_at(cut_at(name, '+'), '-') : name;
}

static void list_process(struct perfetto_decoder *decoder, struct tl_str process, int64_t ts)
{
    struct pb_flat flat;
    pb_flatten(&flat, process, &decoder->malformed);
    uint32_t pid = (uint32_t)pb_number(&flat, LISTED_PID);
    struct tl_str name = pb_first(process, LISTED_COMMAND, &decoder->malformed);
    kernel_listed(&decoder->bundles->batch, ts, pid, TL_NO_STR, pid);
    perfetto_list_inner_id(decoder, process, LISTED_INNER_PIDS, pid, pid);
    if (!name.p)
        return;
    /* A process that rewrites its command line leaves it as one word. */
    if (name.p == pb_text(&flat, LISTED_COMMAND).p)
        name = cut_at(name, ' ');
    name = without_queue(name);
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
        uint32_t tid = (uint32_t)pb_number(&thread, LISTED_TID);
        uint32_t pid = (uint32_t)pb_number(&thread, LISTED_THREAD_PID);
        kernel_listed(&decoder->bundles->batch, ts, tid,
                      without_queue(pb_text(&thread, LISTED_THREAD_NAME)), pid);
        perfetto_list_inner_id(decoder, at.bytes, LISTED_INNER_TIDS, pid, tid);
    }
}
