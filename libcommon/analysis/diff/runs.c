/* Reads the runs that are compared, and closes them. */
#include "analysis/diff/diff.h"
#include "analysis/render.h"

static void measure(struct tl_diff_run *run)
{
    struct tl_fields fields = {0};
    struct tl_table steps = {0};
    for (size_t at = 0; tl_results_next(&run->results, "mark", &at, &fields);)
        if (tl_field_is(&fields, "kind", "step"))
            tl_table_get(&steps, tl_field_json(&fields, "step"), sizeof(struct tl_key), NULL);
    for (size_t at = 0; tl_results_next(&run->results, "stat by track", &at, &fields);)
        if (tl_field_track(run->results.catalog, &fields, "track") &&
            tl_field_track(run->results.catalog, &fields, "track")->kind != TL_TRACK_ASYNC)
            run->work += tl_field_int(&fields, "busy", 0);
    run->steps = (int64_t)steps.all.n;
    tl_table_free(&steps);
    tl_fields_free(&fields);
}

static void choose_shown(struct tl_diff *diff)
{
    TL_EACH (run, diff->runs) {
        size_t lighter = 0;
        TL_EACH (other, diff->runs)
            lighter += other->side == TL_NEW &&
                       (other->work < run->work || (other->work == run->work && other < run));
        if (run->side == TL_NEW && lighter == (diff->run_counts[TL_NEW] - 1) / 2)
            diff->shown = run;
    }
}

void tl_diff_load(struct tl_diff *diff, const struct tl_stage_options *options)
{
    bool all_have_steps = true, steps_differ = false;
    TL_EACH (run, diff->runs) {
        tl_reader_open(&run->reader, &run->path, 1);
        tl_finish_stages(&run->reader, options, &run->results);
        tl_results_index(&run->results);
        measure(run);
        diff->run_counts[run->side]++;
        all_have_steps &= run->steps > 0;
        steps_differ |= run->steps != diff->runs.at->steps;
    }
    diff->per_step = all_have_steps && steps_differ;
    TL_EACH (run, diff->runs)
        run->scale = diff->per_step ? 1 / (double)run->steps : 1;
    choose_shown(diff);
}

struct tl_diff_subject *tl_diff_subject(const struct tl_diff *diff, struct tl_table *table,
                                        struct tl_str key, bool *is_new)
{
    return tl_table_get(
        table, key, sizeof(struct tl_diff_subject) + diff->runs.n * sizeof(struct tl_diff_figures),
        is_new);
}

int tl_diff_close(struct tl_diff *diff, struct tl_buf *out)
{
    struct tl_reader *shown = &diff->shown->reader;
    TL_EACH (run, diff->runs) {
        if (run != diff->shown && tl_reader_close(&run->reader, NULL) != TL_EXIT_OK) {
            struct tl_error error;
            tl_fail(&error, "%s: this run is partial, so the comparison is too", run->path);
            tl_reader_note_damage(shown, &error);
        }
    }
    tl_reader_write_ending(shown, out);
    int status = tl_reader_close(shown, out);

    TL_EACH (subject, diff->subjects.all)
        for (size_t i = 0; i < diff->runs.n; i++)
            tl_distribution_free(&((struct tl_diff_subject *)*subject)->runs[i].durations);
    TL_EACH (run, diff->runs) {
        tl_results_free(&run->results);
        free(run->path);
    }
    tl_table_free(&diff->subjects);
    tl_table_free(&diff->paths);
    free(diff->runs.at);
    free(diff->names.at);
    return status;
}
