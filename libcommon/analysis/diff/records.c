/* Writes `comparison`, `delta` and the findings of a comparison. */
#include <math.h>

#include "analysis/diff/diff.h"
#include "analysis/finding.h"
#include "base/json_write.h"
#include "base/units.h"

enum { MOST_NAMED = 5 };

typedef double measure(const struct tl_diff *diff, struct tl_diff_subject *subject);

/* The subjects of `table`, largest first, and then by key. The caller frees them. */
static struct tl_ranked *rank_by(const struct tl_diff *diff, const struct tl_table *table,
                                 measure *size)
{
    struct tl_ranked *ranked = tl_alloc(table->all.n * sizeof *ranked);
    uint32_t *places = tl_table_ranks(table);
    for (size_t i = 0; i < table->all.n; i++)
        ranked[places[i]] =
            (struct tl_ranked){tl_diff_rank(size(diff, table->all.at[i])), table->all.at[i]};
    free(places);
    tl_ranked_sort(ranked, table->all.n);
    return ranked;
}

static double self_change(const struct tl_diff *diff, struct tl_diff_subject *subject)
{
    (void)diff;
    return fabs(tl_diff_change(subject, TL_DIFF_SELF));
}

static double judged_change(const struct tl_diff *diff, struct tl_diff_subject *subject)
{
    return fabs(tl_diff_change(subject, diff->metric));
}

static void write_summary(const struct tl_results *results, struct tl_buf *out)
{
    struct tl_fields fields = {0};
    TL_EACH (record, results->records) {
        bool is_earlier_diff =
            !tl_str_starts(record->line, TL_TYPE_FIRST "sta") && /* the bulk: stat and stack */
            tl_fields_parse(&fields, record->line) &&
            (tl_field_is(&fields, "type", "delta") || tl_field_is(&fields, "type", "comparison") ||
             (tl_field_is(&fields, "type", "finding") &&
              tl_field_is(&fields, "stage", TL_DIFF_STAGE)));
        if (!is_earlier_diff)
            tl_buf_line(out, record->line);
    }
    tl_fields_free(&fields);
}

static void write_comparison(const struct tl_diff *diff, struct tl_buf *out)
{
    static const char *const keys[TL_SIDES] = {"base", "new"};
    tl_record_open(out, "comparison");
    for (enum tl_side side = TL_BASE; side < TL_SIDES; side++) {
        tl_put_open(out, keys[side], '[');
        TL_EACH (run, diff->runs)
            if (run->side == side)
                tl_put_word(out, NULL, run->path);
        tl_put_close(out, ']');
    }
    tl_put_word(out, "metric", tl_diff_metric_words[diff->metric]);
    tl_put_real(out, "threshold", diff->threshold);
    tl_put_real(out, "min_change", diff->min_change);
    tl_put_bool(out, "per_step", diff->per_step);
    tl_put_int(out, "matched", (int64_t)diff->matched);
    tl_put_int(out, "regressions", (int64_t)diff->regressions);
    tl_record_close(out);
}

static bool is_newly_unfinished(const struct tl_diff_subject *subject)
{
    return subject->medians[TL_NEW][TL_DIFF_OPEN] > 0 &&
           !(subject->medians[TL_BASE][TL_DIFF_OPEN] > 0);
}

static void write_delta(const struct tl_diff_subject *subject, struct tl_buf *out)
{
    bool is_path = strcmp(subject->by, "path") == 0, is_peak = strcmp(subject->by, "peak") == 0;
    tl_record_open(out, "delta");
    tl_put_word(out, "by", subject->by);
    tl_put_text(out, "kind", subject->kind);
    tl_put_text(out, "name", subject->name);
    tl_put_text(out, "node", subject->node);
    tl_put_text(out, "unit", subject->unit);
    tl_put_text(out, "id", is_path ? subject->key.text : TL_NO_STR);
    tl_put_text(out, "parent", subject->parent);
    tl_put_word(out, "status",
                !subject->seen[TL_BASE]  ? "new"
                : !subject->seen[TL_NEW] ? "gone"
                                         : NULL);
    tl_put_word(out, "verdict",
                subject->is_regression    ? "regression"
                : subject->is_improvement ? "improvement"
                                          : NULL);
    if (is_newly_unfinished(subject))
        tl_put_bool(out, "newly_unfinished", true);
    tl_put_real(out, "change",
                is_peak ? tl_diff_change(subject, TL_DIFF_PEAK)
                        : round(tl_diff_change(subject, TL_DIFF_SELF)));
    for (enum tl_diff_metric metric = 0; metric < TL_DIFF_METRICS; metric++) {
        for (enum tl_side side = TL_BASE; side < TL_SIDES; side++) {
            char key[32];
            double value = subject->medians[side][metric];
            stpcpy(stpcpy(key, side == TL_BASE ? "base_" : "new_"), tl_diff_metric_words[metric]);
            tl_put_real(out, key, tl_diff_is_time(metric) ? round(value) : value);
        }
    }
    tl_record_close(out);
}

static void write_deltas(const struct tl_diff *diff, const struct tl_table *table, measure *size,
                         struct tl_buf *out)
{
    struct tl_ranked *ranked = rank_by(diff, table, size);
    for (size_t i = 0; i < table->all.n; i++)
        write_delta(ranked[i].item, out);
    free(ranked);
}

static struct tl_shown show(const struct tl_diff *diff, struct tl_str unit, double value)
{
    return tl_show_amount(value, tl_diff_is_time(diff->metric) ? TL_STR("ns") : unit);
}

static void name_change(const struct tl_diff *diff, const struct tl_diff_subject *subject,
                        int weight, bool on_stderr, struct tl_buf *out)
{
    double base = subject->medians[TL_BASE][diff->metric],
           change = tl_diff_change(subject, diff->metric);
    struct tl_buf text = {0};
    tl_buf_printf(&text, "%s %s: %s%s%s%s ", tl_quoted(subject->name).text,
                  !subject->seen[TL_BASE]  ? "is new"
                  : !subject->seen[TL_NEW] ? "is gone"
                  : change > 0             ? "got worse"
                                           : "got better",
                  tl_str_is(subject->kind, "arrangement") ? "summed " : "",
                  tl_diff_metric_words[diff->metric], tl_diff_is_time(diff->metric) ? " time" : "",
                  diff->per_step && diff->metric <= TL_DIFF_COUNT ? " per step" : "");
    tl_buf_printf(&text, "%s by %s", change > 0 ? "rose" : "fell",
                  show(diff, subject->unit, fabs(change)).text);
    if (subject->seen[TL_BASE] && subject->seen[TL_NEW] && base > 0)
        tl_buf_printf(&text, " (%s), from %s to %s", tl_show_percent(fabs(change), base).text,
                      show(diff, subject->unit, base).text,
                      show(diff, subject->unit, base + change).text);
    struct tl_finding finding = {
        TL_DIFF_STAGE, change > 0 ? "regression" : "improvement", weight, .name = subject->name,
        .node =
            subject->node.p ? tl_catalog_node(diff->shown->results.catalog, subject->node) : NULL};
    tl_finding_write(out, &finding, "%s.", tl_buf_text(&text).p);
    if (on_stderr)
        tl_warn("%s", text.p);
    tl_buf_free(&text);
}

static void write_method(const struct tl_diff *diff, bool gating, struct tl_buf *out)
{
    struct tl_buf text = {0};
    if (!diff->matched)
        tl_buf_puts(&text, "Nothing to compare is on both sides.");
    else if (diff->regressions)
        tl_buf_printf(&text, "%zu of %zu compared got worse by over %g%% and %s.",
                      diff->regressions, diff->matched, 100 * diff->threshold,
                      show(diff, TL_NO_STR, diff->min_change).text);
    else
        tl_buf_printf(&text, "None of %zu compared got worse by over %g%% and %s.", diff->matched,
                      100 * diff->threshold, show(diff, TL_NO_STR, diff->min_change).text);
    if (diff->runs.n == TL_SIDES)
        tl_buf_puts(&text, " With one run a side this is a plain threshold, which noise can trip; "
                           "give several runs with --base and --new.");
    else
        tl_buf_printf(&text,
                      " Medians of %zu and %zu runs were judged against the spread between runs.",
                      diff->run_counts[TL_BASE], diff->run_counts[TL_NEW]);
    if (diff->per_step)
        tl_buf_puts(&text, " The runs differ in their number of steps, so sums are per step.");
    tl_finding_write(
        out, &(struct tl_finding){TL_DIFF_STAGE, "comparison", 100 - MOST_NAMED, .name = TL_NO_STR},
        "%s", tl_buf_text(&text).p);
    if (gating || !diff->matched)
        tl_warn("%s", text.p);
    tl_buf_free(&text);
}

/* A comparison's findings outweigh those about the run itself. */
static void write_findings(const struct tl_diff *diff, bool gating, struct tl_buf *out)
{
    struct tl_ranked *ranked = rank_by(diff, &diff->subjects, judged_change);
    int worse = 0, better = 0, unfinished = 0;
    for (size_t i = 0; i < diff->subjects.all.n; i++) {
        const struct tl_diff_subject *subject = ranked[i].item;
        if (subject->is_regression && worse < MOST_NAMED)
            name_change(diff, subject, 100 - worse++, gating, out);
        if (subject->is_improvement && better++ == 0)
            name_change(diff, subject, TL_WEIGHT_CULPRIT + 1, false, out);
        if (subject->is_judged && is_newly_unfinished(subject) && unfinished++ == 0)
            tl_finding_write(out,
                             &(struct tl_finding){TL_DIFF_STAGE, "unfinished",
                                                  TL_WEIGHT_CULPRIT + 2, .name = subject->name},
                             "%s is left unfinished now, and was not before.",
                             tl_quoted(subject->name).text);
    }
    free(ranked);
    write_method(diff, gating, out);
}

void tl_diff_write(struct tl_diff *diff, struct tl_buf *out, bool gating)
{
    write_summary(&diff->shown->results, out);
    write_comparison(diff, out);
    write_deltas(diff, &diff->subjects, self_change, out);
    write_deltas(diff, &diff->paths, tl_diff_weight, out);
    write_findings(diff, gating, out);
}
