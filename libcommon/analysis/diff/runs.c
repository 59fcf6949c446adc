/* Reads the runs that are compared, and closes them. */
#include "analysis/diff/diff.h"
#include "analysis/render.h"
#include "base/threads.h"

/* Each holds the statistics of a whole run. */
enum { MOST_READ_AT_ONCE = 4 };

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

struct loading {
    struct tl_diff *diff;
    const struct tl_stage_options *options;
    _Atomic size_t next;
};

static void load_runs(void *context)
{
    struct loading *loading = context;
    for (size_t at; (at = loading->next++) < loading->diff->runs.n;) {
        struct tl_diff_run *run = &loading->diff->runs.at[at];
        tl_reader_open(&run->reader, &run->path, 1);
        tl_finish_stages(&run->reader, loading->options, &run->results);
        tl_results_index(&run->results);
        measure(run);
    }
}

void tl_diff_load(struct tl_diff *diff, const struct tl_stage_options *options)
{
    int threads = (int)TL_MIN(diff->runs.n, MOST_READ_AT_ONCE);
    tl_run_threads(TL_MIN(threads, tl_processor_count()), load_runs,
                   &(struct loading){diff, options, 0});
    diff->values = tl_alloc((diff->runs.n + 1) * sizeof *diff->values);
    bool all_have_steps = true, steps_differ = false;
    TL_EACH (run, diff->runs) {
        diff->run_counts[run->side]++;
        all_have_steps &= run->steps > 0;
        steps_differ |= run->steps != diff->runs.at->steps;
    }
    diff->per_step = all_have_steps && steps_differ;
    TL_EACH (run, diff->runs)
        run->scale = diff->per_step ? 1 / (double)run->steps : 1;
    choose_shown(diff);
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
    free(diff->values);
    return status;
}
