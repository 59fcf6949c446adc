#include "training/ascend.h"

#include <dirent.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/hash.h"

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

/* The first plain file in `folder` with such a name, or NULL. The caller frees it. */
static char *find_file(const char *folder, const char *prefix, const char *suffix)
{
    struct dirent **entries = NULL;
    char *found = NULL;
    int count = scandir(folder, &entries, NULL, versionsort);
    for (int i = 0; i < count; i++) {
        struct tl_str name = tl_str_of(entries[i]->d_name);
        struct stat status;
        if (!found && tl_str_starts(name, prefix) && tl_str_ends(name, suffix)) {
            found = tl_format("%s/%s", folder, name.p);
            if (stat(found, &status) < 0 || !S_ISREG(status.st_mode) || !status.st_size) {
                free(found);
                found = NULL;
            }
        }
        free(entries[i]);
    }
    free(entries);
    return found;
}

/* The number in "profiler_info_3.json", above `output`. */
static int64_t rank_above(const char *output)
{
    char *above = tl_format("%s/..", output), *info = find_file(above, "profiler_info_", ".json");
    struct tl_str digits = info ? tl_str_of(strrchr(info, '_') + 1) : TL_NO_STR;
    int64_t number = rank_take_number(&digits);
    free(info);
    free(above);
    return number;
}

void ascend_place(struct tl_str head, const char *path, struct tl_placement *placement)
{
    (void)head;
    char *folder = folder_of(path), *other = NULL;
    char *raw = folder ? strstr(folder, "/PROF_") : NULL;
    if (tl_str_ends(tl_str_of(folder), OUTPUT_FOLDER)) {
        placement->run_levels_up = 2;
        placement->rank = rank_above(folder);
        /* Only the database has the markers. */
        if (!strstr(path, "ascend_pytorch_profiler"))
            other = find_file(folder, "ascend_pytorch_profiler", ".db");
    } else if (raw) { /* the device's half, which the profiler has merged into its output */
        char *output = tl_format("%.*s" OUTPUT_FOLDER, (int)(raw - folder), folder);
        if (!(other = find_file(output, "trace_view.json", "")))
            other = find_file(output, "ascend_pytorch_profiler", ".db");
        free(output);
    }
    placement->superseded = other != NULL;
    free(other);
    free(folder);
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
static struct tl_input *read_side_file(struct rank *rank, const char *folder, const char *prefix,
                                       struct tl_fields *fields)
{
    char *path = find_file(folder, prefix, ".json");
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
    struct tl_input *inputs[] = {read_side_file(rank, folder, "profiler_info", &info),
                                 read_side_file(rank, folder, "profiler_metadata", &metadata)};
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

void ascend_ends_add(struct ascend_ends *ends, int64_t own, int64_t other)
{
    if (own < 0 || other < 0 || own >= ASCEND_NO_RANK || other >= ASCEND_NO_RANK || own == other)
        return;
    *ends = (struct ascend_ends){own, other, true,
                                 ends->disagree ||
                                     (ends->seen && (ends->own != own || ends->other != other))};
}

/* The three digits by which an operator's name refers to the group. */
static int64_t digits_of(struct tl_str group)
{
    uint32_t high = 0, low = 0;
    for (size_t i = 0; i < group.n; i++) {
        high = high * 29 + (unsigned char)group.p[i];
        low = low * 131 + (unsigned char)group.p[i];
    }
    return (int64_t)(((uint64_t)high << 32 | low) % 1000);
}

static const struct rank_group *find_group(struct rank *rank, struct tl_str name,
                                           struct tl_str digits, bool is_p2p)
{
    const struct rank_group *group = name.p ? tl_table_find(&rank->groups, name) : NULL;
    struct tl_str rest = digits;
    int64_t number = rank_take_number(&rest);
    TL_EACH (entry, rank->groups.all)
        if (!group && digits_of(((struct rank_group *)*entry)->name.text) == number)
            group = *entry;
    if (is_p2p && !(group && group->ranks.n) && rank_group_of_kind(rank, "pipeline"))
        return rank_group_of_kind(rank, "pipeline");
    digits.n -= rest.n;
    return group ? group : rank_group(rank, name.p ? name : digits, TL_NO_STR, TL_NO_STR);
}

static bool starts_in_any_case(struct tl_str text, const char *prefix)
{
    return text.n >= strlen(prefix) && strncasecmp(text.p, prefix, strlen(prefix)) == 0;
}

void ascend_describe_call(struct rank *rank, struct rank_call *call, struct tl_str group,
                          struct ascend_ends ends, struct tl_str connection)
{
    struct tl_str name = call->name->key.text; /* hcom_<kind>__<digits>_<counter> */
    const char *gap = tl_str_find(name, "__");
    struct tl_str digits = gap ? tl_str_between(gap + 2, name.p + name.n) : TL_STR("");
    call->role = starts_in_any_case(name, "hcom_send")      ? TL_SEND
                 : starts_in_any_case(name, "hcom_receive") ? TL_RECV
                                                            : TL_COLLECTIVE;
    call->is_p2p = call->role != TL_COLLECTIVE || starts_in_any_case(name, "hcom_batchsendrecv");
    call->key_restarts = true;
    call->group = find_group(rank, group, digits, call->is_p2p);
    if (call->role == TL_COLLECTIVE) {
        *(gap ? &call->key : &call->channel) = tl_hash(call->group->id, name);
        return;
    }
    if (connection.n)
        call->key = tl_hash(call->group->id, connection);
    if (!ends.seen || ends.disagree)
        return;
    call->peer = rank_group_member(call->group, ends.other);
    bool sends = call->role == TL_SEND;
    const int64_t route[] = {sends ? ends.own : ends.other, sends ? ends.other : ends.own};
    call->channel = tl_hash(call->group->id, (struct tl_str){(const char *)route, sizeof route});
}

enum tl_activity ascend_task_activity(struct tl_str type)
{
    return tl_str_find(type, "WAIT") || tl_str_find(type, "Wait") ? TL_IDLE : TL_DERIVED;
}
