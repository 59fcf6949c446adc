/* What a decoder skipped or repaired, counted by name. */
#include <inttypes.h>

#include "base/diag.h"
#include "base/json_write.h"
#include "order/state.h"

struct problem {
    struct tl_key what;
    int64_t count; /* not yet written */
    struct tl_str message;
    struct tl_place place;
    bool has_place, is_damage;
};

bool tl_recorder_repeat(struct tl_recorder *recorder, const char *what, int64_t count)
{
    struct problem *problem = tl_table_find(&recorder->problems, tl_str_of(what));
    if (problem)
        problem->count += count;
    return problem != NULL;
}

static void note(struct tl_recorder *recorder, const char *what, bool is_damage,
                 const struct tl_place *place, const char *format, va_list args)
{
    recorder->damaged |= is_damage;
    if (tl_recorder_repeat(recorder, what, 1))
        return;
    struct problem *problem =
        tl_table_get(&recorder->problems, tl_str_of(what), sizeof *problem, NULL);
    problem->count = 1;
    problem->is_damage = is_damage;
    if ((problem->has_place = place != NULL))
        problem->place = *place;
    const char *file = place && place->file ? place->file : recorder->file;
    problem->place.file = tl_arena_copy(&recorder->problems.arena, tl_str_of(file)).p;
    struct tl_buf message = {0};
    tl_buf_vprintf(&message, format, args);
    problem->message = tl_arena_copy(&recorder->problems.arena, tl_buf_text(&message));
    tl_buf_free(&message);
}

void tl_recorder_problem(struct tl_recorder *recorder, const char *what,
                         const struct tl_place *place, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    note(recorder, what, false, place, format, args);
    va_end(args);
}

void tl_recorder_damage(struct tl_recorder *recorder, const char *what,
                        const struct tl_place *place, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    note(recorder, what, true, place, format, args);
    va_end(args);
}

static void warn(const struct problem *problem)
{
    const struct tl_place *place = &problem->place;
    struct tl_buf text = {0};
    tl_buf_puts(&text, place->file);
    if (problem->has_place)
        tl_buf_printf(&text, ":%" PRIu64, place->line ? place->line : place->offset);
    tl_buf_printf(&text, ": %s", problem->message.p);
    if (place->line)
        tl_buf_printf(&text, " (byte %" PRIu64 ")", place->offset);
    if (problem->count > 1)
        tl_buf_printf(&text, "; %" PRId64 " times in all", problem->count);
    tl_warn("%s", tl_buf_text(&text).p);
    tl_buf_free(&text);
}

void tl_problems_write(struct tl_recorder *recorder, struct tl_buf *out)
{
    TL_EACH (entry, recorder->problems.all) {
        struct problem *problem = *entry;
        if (!problem->count)
            continue;
        tl_record_open(out, "problem");
        tl_put_word(out, "source", recorder->source);
        tl_put_text(out, "what", problem->what.text);
        tl_put_int(out, "count", problem->count);
        tl_put_text(out, "message", problem->message);
        tl_put_word(out, "file", problem->place.file);
        if (problem->place.line)
            tl_put_int(out, "line", (int64_t)problem->place.line);
        if (problem->has_place)
            tl_put_int(out, "offset", (int64_t)problem->place.offset);
        if (problem->is_damage) {
            tl_put_bool(out, "damage", true);
            tl_job_mark_failed(recorder->job, problem->place.file);
            warn(problem);
        }
        tl_record_close(out);
        problem->count = 0;
    }
}
