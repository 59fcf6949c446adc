/* Programs in a container or sandbox describe themselves by ids that are not the kernel's. The
 * tracing service stamps their packets with the host's pid, and process trees list both ids.
 *
 * A tree may come after the events, so until the end such a process has a stand-in for a pid, which
 * also keeps it apart from those of other containers. */
#include "perfetto/decoder.h"

enum { DEEPEST_NAMESPACE = 32 };

struct writer {
    uint32_t host_pid;
    int64_t own_pid;
};

struct tl_ident perfetto_own_pid(struct perfetto_decoder *decoder, uint64_t pid)
{
    struct perfetto_namespaces *spaces = &decoder->namespaces;
    uint32_t host_pid = spaces->trusted_pid;
    if (!host_pid || pid > INT32_MAX)
        return TL_NUMBER((int64_t)pid);
    uint64_t stand_in = pid == host_pid ? pid : tl_map_key(host_pid, (uint32_t)pid);
    if (!tl_map_get(&spaces->writers, stand_in)) {
        struct writer *writer = tl_arena_alloc(&decoder->arena, sizeof *writer);
        *writer = (struct writer){host_pid, (int64_t)pid};
        tl_map_put(&spaces->writers, stand_in, writer);
        *TL_APPEND(spaces->stand_ins) = stand_in;
    }
    return TL_NUMBER((int64_t)stand_in);
}

void perfetto_list_inner_id(struct perfetto_decoder *decoder, struct tl_str entry, uint32_t field,
                            uint32_t pid, uint32_t tid)
{
    uint64_t ids[DEEPEST_NAMESPACE];
    size_t count = 0;
    PB_EACH (at, entry, &decoder->malformed)
        if (at.field == field)
            pb_collect(&at, PB_VARINT, ids, &count, TL_COUNT(ids));
    if (!count)
        return;
    uint64_t key = tl_map_key(pid, (uint32_t)ids[count - 1]);
    uint32_t *host_id = tl_map_get(&decoder->namespaces.host_ids, key);
    if (!host_id)
        tl_map_put(&decoder->namespaces.host_ids, key,
                   host_id = tl_arena_alloc(&decoder->arena, sizeof *host_id));
    *host_id = tid;
    tl_map_put(&decoder->namespaces.contained, pid, host_id);
}

static const struct writer *writer_of(const struct perfetto_namespaces *spaces, struct tl_ident pid)
{
    return pid.form == TL_NUMERIC ? tl_map_get(&spaces->writers, (uint64_t)pid.number) : NULL;
}

/* NULL unless a tree lists that thread of the writer. */
static const uint32_t *host_id(const struct perfetto_namespaces *spaces,
                               const struct writer *writer, int64_t id)
{
    return writer && id > 0 && id <= INT32_MAX
               ? tl_map_get(&spaces->host_ids, tl_map_key(writer->host_pid, (uint32_t)id))
               : NULL;
}

static struct tl_ident host_pid(const struct perfetto_namespaces *spaces, struct tl_ident pid)
{
    const struct writer *writer = writer_of(spaces, pid);
    if (!writer)
        return pid;
    const uint32_t *found = host_id(spaces, writer, writer->own_pid);
    return TL_NUMBER(found && *found == writer->host_pid ? *found : writer->own_pid);
}

static void pass_on(struct tl_owner *to, struct tl_owner from)
{
    to->name = from.name ? from.name : to->name;
    to->sort_index = from.sort_index.form ? from.sort_index : to->sort_index;
}

/* A track keeps its names itself, since two containers that no tree lists may share every id. */
static void translate_track(struct perfetto_decoder *decoder, struct tl_track_spec *spec)
{
    const struct perfetto_namespaces *spaces = &decoder->namespaces;
    struct tl_recorder *recorder = decoder->recorder;
    struct tl_ident pid = host_pid(spaces, spec->pid);
    if (pid.number != spec->pid.number)
        spec->process = tl_recorder_owner(recorder, spec->pid, TL_NO_IDENT)->name;
    if (spec->tid.form) {
        const uint32_t *tid = host_id(spaces, writer_of(spaces, spec->pid), spec->tid.number);
        struct tl_owner thread = *tl_recorder_owner(recorder, spec->pid, spec->tid);
        spec->thread = thread.name;
        spec->tid = tid ? TL_NUMBER(*tid) : spec->tid;
        pass_on(tl_recorder_owner(recorder, pid, spec->tid), thread);
    }
    spec->pid = pid;
}

static void tell_kernel(struct perfetto_decoder *decoder, struct perfetto_track *thread)
{
    const struct perfetto_namespaces *spaces = &decoder->namespaces;
    const struct writer *writer = writer_of(spaces, thread->pid);
    const uint32_t *tid = host_id(spaces, writer, thread->tid.number);
    if (!tid &&
        (thread->is_sandboxed || (writer && tl_map_get(&spaces->contained, writer->host_pid))))
        tl_map_put(&decoder->foreign_threads,
                   tl_map_key((uint32_t)host_pid(spaces, thread->pid).number,
                              (uint32_t)thread->tid.number),
                   thread);
    else if (thread->has_own_stack)
        tl_map_put(&decoder->separate_stacks, tid ? *tid : (uint64_t)thread->tid.number, thread);
}

void perfetto_leave_namespaces(struct perfetto_decoder *decoder)
{
    struct perfetto_namespaces *spaces = &decoder->namespaces;
    struct tl_recorder *recorder = decoder->recorder;
    for (size_t i = 0; i < decoder->threads.size; i++)
        if (decoder->threads.entries[i].value)
            tell_kernel(decoder, decoder->threads.entries[i].value);
    for (uint32_t track = tl_recorder_track_count(recorder); track > 0; track--)
        if (writer_of(spaces, tl_recorder_track(recorder, track)->pid))
            translate_track(decoder, tl_recorder_track(recorder, track));
    TL_EACH (stand_in, spaces->stand_ins) {
        struct tl_ident pid = TL_NUMBER((int64_t)*stand_in);
        struct tl_owner process = *tl_recorder_owner(recorder, pid, TL_NO_IDENT);
        pass_on(tl_recorder_owner(recorder, host_pid(spaces, pid), TL_NO_IDENT), process);
    }
    tl_map_free(&spaces->writers);
    tl_map_free(&spaces->host_ids);
    tl_map_free(&spaces->contained);
    free(spaces->stand_ins.at);
}
