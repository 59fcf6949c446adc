#include "export/rows.h"

#include <inttypes.h>

#include "stream/labels.h"

/* Above any that Linux hands out. */
enum { FIRST_SPARE_ID = 5000000 };

static int32_t claim_id(struct export_rows *rows, struct tl_map *used,
                        const struct tl_source *source, struct tl_str json, bool may_share)
{
    int64_t id = json.n && *json.p != '"' ? tl_value_int(json, 0) : 0;
    const struct tl_source *holder = tl_map_get(used, (uint64_t)id);
    if (id <= 0 || id > INT32_MAX || (holder && (holder != source || !may_share))) {
        do /* one series for both kinds, since a main thread's tid is its pid */
            id = FIRST_SPARE_ID + ++rows->spare_ids;
        while (tl_map_get(&rows->pids, (uint64_t)id) || tl_map_get(&rows->tids, (uint64_t)id));
        source = (const struct tl_source *)rows;
    }
    tl_map_put(used, (uint64_t)id, (void *)source);
    return (int32_t)id;
}

static struct tl_str key_of(struct export_rows *rows, const struct tl_source *source,
                            struct tl_str first, struct tl_str second)
{
    rows->text.n = 0;
    tl_buf_add(&rows->text,
               (struct tl_str){(const char *)&source->id.index, sizeof source->id.index});
    tl_buf_add(&rows->text, first);
    tl_buf_putc(&rows->text, '\n');
    tl_buf_add(&rows->text, second);
    return tl_buf_text(&rows->text);
}

struct export_process *export_process(struct export_rows *rows, const struct tl_source *source,
                                      struct tl_str pid)
{
    bool is_new;
    struct export_process *process = tl_table_get(
        &rows->processes, key_of(rows, source, pid, TL_NO_STR), sizeof *process, &is_new);
    if (!is_new)
        return process;
    process->id = claim_id(rows, &rows->pids, source, pid, false);
    process->name = pid.n ? tl_catalog_process_name(rows->catalog, source, pid) : TL_NO_STR;
    if (rows->catalog->sources.all.n > 1 || !pid.n) {
        rows->text.n = 0;
        tl_buf_add(&rows->text, tl_source_label(rows->catalog, source));
        if (process->name.n)
            tl_buf_printf(&rows->text, ": %.*s", TL_STR_ARG(process->name));
        process->name = tl_arena_copy(&rows->processes.arena, tl_buf_text(&rows->text));
    }
    return process;
}

struct export_thread *export_task(struct export_rows *rows, const struct tl_source *source,
                                  struct tl_str pid, struct tl_str tid, struct tl_str name)
{
    bool is_new;
    struct export_thread *thread =
        tl_table_get(&rows->threads, key_of(rows, source, pid, tid), sizeof *thread, &is_new);
    if (is_new) {
        thread->process = pid.n ? export_process(rows, source, pid) : NULL;
        thread->id = claim_id(rows, &rows->tids, source, tid, true);
        thread->name = name;
    }
    return thread;
}

struct export_thread *export_thread_for(struct export_rows *rows, const struct tl_track *track)
{
    struct tl_str name = track->thread.n ? track->thread : track->name;
    struct export_thread *thread =
        track->lane ? NULL : export_task(rows, track->source, track->pid, track->tid, name);
    if (!thread || thread->is_taken) {
        struct tl_buf text = {0};
        tl_buf_printf(&text, "track %s", track->id.text.p);
        thread = export_task(rows, track->source, track->pid, tl_buf_text(&text), TL_NO_STR);
        text.n = 0;
        tl_buf_printf(&text, "%.*s #%" PRId64, TL_STR_ARG(name.n ? name : track->tid),
                      TL_MAX(track->lane, 1) + 1);
        thread->name = tl_arena_copy(&rows->threads.arena, tl_buf_text(&text));
        tl_buf_free(&text);
    }
    thread->is_taken = true;
    if (!thread->process)
        thread->process = export_process(rows, track->source, TL_NO_STR);
    return thread;
}

int32_t export_cpu(struct export_rows *rows, const struct tl_track *track)
{
    struct cpu {
        struct tl_key key;
        int32_t number;
    };
    bool is_new;
    struct tl_str own = {(const char *)&track->cpu, sizeof track->cpu};
    struct cpu *cpu = tl_table_get(&rows->cpus, key_of(rows, track->source, own, TL_NO_STR),
                                   sizeof *cpu, &is_new);
    if (is_new) {
        cpu->number = track->cpu >= 0 && track->cpu <= UINT16_MAX ? (int32_t)track->cpu : 0;
        while (tl_map_get(&rows->cpu_numbers, (uint64_t)cpu->number))
            cpu->number++;
        tl_map_put(&rows->cpu_numbers, (uint64_t)cpu->number, cpu);
    }
    return cpu->number;
}

void export_rows_free(struct export_rows *rows)
{
    tl_table_free(&rows->processes);
    tl_table_free(&rows->threads);
    tl_table_free(&rows->cpus);
    tl_map_free(&rows->pids);
    tl_map_free(&rows->tids);
    tl_map_free(&rows->cpu_numbers);
    tl_buf_free(&rows->text);
}
