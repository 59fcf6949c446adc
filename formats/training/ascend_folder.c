/* The folder of an Ascend rank: which of its files to read, and what its side files say. */
#include <dirent.h>
#include <sys/stat.h>

#include "training/ascend.h"

#define OUTPUT_FOLDER "/ASCEND_PROFILER_OUTPUT"

enum { LARGEST_SIDE_FILE = 16 << 20 };

/* The real path of the folder that holds `path`, or NULL. The caller frees it. */
static char *folder_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    char *spelt = tl_format("%.*s.", slash ? (int)(slash + 1 - path) : 0, path);
    char *real = strcmp(path, "-") == 0 ? NULL : realpath(spelt, NULL);
    free(spelt);
    return real;
}

/* A name by its start and end. */
struct pattern {
    const char *prefix, *suffix;
};

/* What a rank can be read from, best first: only the database has the markers. */
static const struct pattern forms[] = {
    {"ascend_", ".db"}, {"trace_view.json", ""}, {"step_trace_time.csv", ""}, {"analysis.db", ""}};
enum { TIMELINE_FORMS = 2 };

static const struct pattern info_file = {"profiler_info", ".json"},
                            metadata_file = {"profiler_metadata", ".json"};

static bool matches(struct tl_str name, struct pattern pattern)
{
    return tl_str_starts(name, pattern.prefix) && tl_str_ends(name, pattern.suffix);
}

/* The first such entry in `folder` that is of this `type` and not empty, or NULL. The caller frees
 * it. */
static char *find(const char *folder, struct pattern pattern, mode_t type)
{
    struct dirent **entries = NULL;
    char *found = NULL;
    int count = folder ? scandir(folder, &entries, NULL, versionsort) : 0;
    for (int i = 0; i < count; i++) {
        struct stat status;
        if (!found && matches(tl_str_of(entries[i]->d_name), pattern)) {
            found = tl_format("%s/%s", folder, entries[i]->d_name);
            if (stat(found, &status) < 0 || (status.st_mode & S_IFMT) != type ||
                (type == S_IFREG && !status.st_size)) {
                free(found);
                found = NULL;
            }
        }
        free(entries[i]);
    }
    free(entries);
    return found;
}

static bool has(const char *folder, struct pattern pattern, mode_t type)
{
    char *found = find(folder, pattern, type);
    bool is_there = found != NULL;
    free(found);
    return is_there;
}

static bool has_form(const char *output, size_t among_first)
{
    while (among_first-- > 0)
        if (has(output, forms[among_first], S_IFREG))
            return true;
    return false;
}

char *ascend_file_beside(const char *path, const char *name)
{
    char *folder = folder_of(path), *found = find(folder, (struct pattern){name, ""}, S_IFREG);
    free(folder);
    return found;
}

static struct tl_str name_of(const char *path)
{
    return tl_str_of(strrchr(path, '/') ? strrchr(path, '/') + 1 : path);
}

static void place_rank(const char *output, struct tl_str name, struct tl_placement *placement)
{
    char *above = tl_format("%s/..", output),
         *info = find(above, (struct pattern){"profiler_info_", ".json"}, S_IFREG);
    struct tl_str digits = info ? tl_str_of(strrchr(info, '_') + 1) : TL_NO_STR;
    size_t form = 0;
    while (form < TL_COUNT(forms) && !matches(name, forms[form]))
        form++;
    *placement =
        (struct tl_placement){.run_levels_up = 2,
                              .rank = rank_take_number(&digits),
                              .superseded = has_form(output, form < TL_COUNT(forms) ? form : 1)};
    free(info);
    free(above);
}

/* The cluster's summary says nothing that the ranks' own folders do not. */
static void place_cluster(const char *output, struct tl_str name, struct tl_placement *placement)
{
    char *above = tl_format("%s/..", output);
    placement->run_levels_up = 1;
    placement->superseded =
        has(above, (struct pattern){"", "_ascend_pt"}, S_IFDIR) ||
        has(above, (struct pattern){"", "_ascend_ms"}, S_IFDIR) ||
        (tl_str_ends(name, ".db") &&
         has(output, (struct pattern){"cluster_step_trace_time.csv", ""}, S_IFREG));
    free(above);
}

void ascend_place(struct tl_str head, const char *path, struct tl_placement *placement)
{
    (void)head;
    char *folder = folder_of(path), *raw = folder ? strstr(folder, "/PROF_") : NULL;
    if (tl_str_ends(tl_str_of(folder), OUTPUT_FOLDER)) {
        place_rank(folder, name_of(path), placement);
    } else if (tl_str_ends(tl_str_of(folder), "/cluster_analysis_output")) {
        place_cluster(folder, name_of(path), placement);
    } else if (raw) { /* the device's half, which the profiler has merged into its output */
        char *output = tl_format("%.*s" OUTPUT_FOLDER, (int)(raw - folder), folder);
        placement->superseded = has_form(output, TIMELINE_FORMS);
        free(output);
    }
    free(folder);
}

const char *ascend_explain(const char *path)
{
    return matches(name_of(path), info_file)
               ? "its Ascend ranks have no timeline or step summary; make them with "
                 "torch_npu.profiler.profiler.analyse()"
               : NULL;
}

bool ascend_is_side_file(const char *path)
{
    struct tl_str name = name_of(path);
    return matches(name, info_file) || matches(name, metadata_file) ||
           tl_str_is(name, ASCEND_OPERATORS_FILE);
}

void ascend_read_groups(struct rank *rank, struct tl_str json)
{
    struct tl_fields groups = {0}, group = {0};
    if (json.p)
        tl_fields_parse(&groups, json);
    TL_EACH (member, groups.members)
        if (tl_fields_parse(&group, member->value))
            rank_group(rank, member->key, tl_field_text(&group, "group_name"),
                       tl_field_json(&group, "global_ranks"));
    tl_fields_free(&groups);
    tl_fields_free(&group);
}

/* Leaves `fields` empty if there is no such file. They borrow from the input that is returned. */
static struct tl_input *read_side_file(struct rank *rank, const char *folder, struct pattern name,
                                       struct tl_fields *fields)
{
    char *path = find(folder, name, S_IFREG);
    struct tl_error error;
    struct tl_input *input = path ? tl_input_open(path, &error) : NULL;
    if (path && !(input && tl_fields_parse(fields, tl_input_peek(input, LARGEST_SIDE_FILE))))
        tl_recorder_problem(rank->recorder, "bad_side_file", &(struct tl_place){.file = path},
                            "expected a JSON object; the rank or its groups may be unknown");
    free(path);
    return input;
}

void ascend_read_side_files(struct rank *rank, const char *path)
{
    char *folder = folder_of(path);
    if (!tl_str_ends(tl_str_of(folder), OUTPUT_FOLDER)) {
        free(folder);
        return;
    }
    *strrchr(folder, '/') = '\0';
    struct tl_fields info = {0}, metadata = {0}, arguments = {0};
    struct tl_input *inputs[] = {read_side_file(rank, folder, info_file, &info),
                                 read_side_file(rank, folder, metadata_file, &metadata)};
    if (tl_field_json(&metadata, "distributed_args").p)
        tl_fields_parse(&arguments, tl_field_json(&metadata, "distributed_args"));
    if (rank->number == TL_NONE)
        rank_set_number(rank, tl_field_int(&info, "rank_id", tl_field_int(&arguments, "rank", -1)));
    if (rank->number == TL_NONE && strrchr(folder, '/')) /* every rank's file has the same name */
        tl_recorder_name(rank->recorder, strrchr(folder, '/') + 1, TL_NONE);
    rank->world_size = tl_field_int(&arguments, "world_size", TL_NONE);
    ascend_read_groups(rank, tl_field_json(&metadata, "parallel_group_info"));
    tl_fields_free(&info);
    tl_fields_free(&metadata);
    tl_fields_free(&arguments);
    for (size_t i = 0; i < TL_COUNT(inputs); i++)
        tl_input_close(inputs[i]);
    free(folder);
}
