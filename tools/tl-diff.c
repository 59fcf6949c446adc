#include <dirent.h>
#include <math.h>

#include "analysis/diff/diff.h"
#include "base/output.h"
#include "base/units.h"

#define DEFAULT_THRESHOLD 0.1
#define DEFAULT_MIN_TIME 1e6

static bool parse_percent(const char *text, void *threshold)
{
    char *rest;
    double percent = strtod(text, &rest);
    *(double *)threshold = percent / 100;
    return rest > text && percent >= 0 && isfinite(percent) && (!*rest || strcmp(rest, "%") == 0);
}

static double least_change(enum tl_diff_metric metric, const char *text)
{
    int64_t amount;
    if (!text)
        return tl_diff_is_time(metric) ? DEFAULT_MIN_TIME : 0;
    if (!(tl_diff_is_time(metric) ? tl_parse_time : tl_parse_bytes)(text, &amount))
        tl_usage_error(
            "--min-change takes %s, not \"%s\"",
            tl_diff_is_time(metric) ? "a time such as 5ms" : "an amount such as 100 or 64M", text);
    return (double)amount;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && entry->d_type != DT_DIR;
}

/* A folder holds one stream for each run. */
static void add_runs(struct tl_diff *diff, enum tl_side side, const char *path)
{
    struct dirent **entries;
    int count = scandir(path, &entries, is_visible, versionsort);
    if (count == 0)
        tl_die(TL_EXIT_FAILED, "%s: expected a stream for each run, but the folder is empty", path);
    if (count < 0) {
        *TL_APPEND(diff->runs) = (struct tl_diff_run){.side = side, .path = tl_format("%s", path)};
        return;
    }
    for (int i = 0; i < count; i++) {
        const char *separator = tl_str_ends(tl_str_of(path), "/") ? "" : "/";
        *TL_APPEND(diff->runs) = (struct tl_diff_run){
            .side = side, .path = tl_format("%s%s%s", path, separator, entries[i]->d_name)};
        free(entries[i]);
    }
    free(entries);
}

static void choose_runs(struct tl_diff *diff, const struct tl_command *command,
                        struct tl_words *sides)
{
    if (command->argument_count == TL_SIDES && !sides[TL_BASE].n && !sides[TL_NEW].n) {
        *TL_APPEND(sides[TL_BASE]) = command->arguments[TL_BASE];
        *TL_APPEND(sides[TL_NEW]) = command->arguments[TL_NEW];
    } else if (command->argument_count || !sides[TL_BASE].n || !sides[TL_NEW].n) {
        tl_usage_error("give two streams, BASE and NEW, or both --base and --new");
    }
    for (enum tl_side side = TL_BASE; side < TL_SIDES; side++) {
        TL_EACH (path, sides[side])
            add_runs(diff, side, *path);
        free(sides[side].at);
    }
    TL_EACH (run, diff->runs)
        tl_output_refuse_input(command->output, run->path);
}

int main(int argc, char **argv)
{
    struct tl_diff diff = {.threshold = NAN};
    struct tl_words sides[TL_SIDES] = {{0}};
    const char *min_change = NULL;
    const struct tl_option options[] = {
        {"base", "PATH", "a stream, or a folder with one for each run, to compare against",
         .list = &sides[TL_BASE]},
        {"new", "PATH", "the same for the runs to be judged", .list = &sides[TL_NEW]},
        {"fail-over", "PERCENT", "exit with 3 if something got worse by more, such as 10%",
         .parse = parse_percent, .context = &diff.threshold},
        {"name", "PATTERN", "judge only these names or node paths", .list = &diff.names},
        {"metric", "NAME",
         "self (the default), total, count, mean, p50, p90, p99, max, open or peak",
         .choice = &diff.metric, TL_CHOICES(tl_diff_metric_words)},
        {"min-change", "AMOUNT", "ignore smaller changes (default: 1ms for a time)",
         .text = &min_change},
        {0}};
    struct tl_stage_options stage_options;
    tl_stage_options_init(&stage_options);
    stage_options.for_report = true;
    struct tl_command command = {.operands = "BASE NEW",
                                 .summary =
                                     "Compare two streams: write NEW's summary, and what changed.",
                                 .options = options,
                                 .shared_options = stage_options.rows};
    tl_command_parse(&command, argc, argv);
    choose_runs(&diff, &command, sides);
    bool gating = !isnan(diff.threshold);
    diff.threshold = gating ? diff.threshold : DEFAULT_THRESHOLD;
    diff.min_change = least_change(diff.metric, min_change);

    struct tl_buf out;
    tl_output_open(&out, command.output);
    tl_diff_load(&diff, &stage_options);
    tl_diff_match(&diff);
    tl_diff_match_paths(&diff);
    tl_diff_judge(&diff);
    tl_diff_write(&diff, &out, gating);
    int verdict = !diff.matched                ? TL_EXIT_FAILED
                  : gating && diff.regressions ? TL_EXIT_THRESHOLD
                                               : TL_EXIT_OK;
    int status = tl_diff_close(&diff, &out);
    tl_stage_options_free(&stage_options);
    return status ? status : verdict;
}
