#include "plan.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>

#include "base/output.h"
#include "base/units.h"
#include "unclaimed.h"

enum { NAMES_SHOWN = 3 };

/* A decoding, or the reason why a path gave none, which is reported in its turn. */
struct tl_planned {
    struct tl_decoding decoding;
    char *path, *failure;
    const char *what;
    bool rank_may_follow;
    int64_t late_rank;
};

static void add_failure(struct tl_plan *plan, const char *path, const char *what, char *failure)
{
    *TL_APPEND(plan->jobs) =
        (struct tl_planned){.path = tl_format("%s", path), .failure = failure, .what = what};
}

/* The folder as seen from here, however it was spelt: two folders never give one name. */
static char *name_folder(const char *folder)
{
    char *real = realpath(folder, NULL), *here = realpath(".", NULL);
    const char *name = real ? real : folder;
    size_t length = here ? strlen(here) : 0;
    if (length > 1 && strncmp(name, here, length) == 0 && (name[length] == '/' || !name[length]))
        name = name[length] ? name + length + 1 : strrchr(name, '/') + 1;
    char *copy = tl_format("%s", name);
    free(real);
    free(here);
    return copy;
}

static const char *run_of(struct tl_plan *plan, const char *path, int levels_up)
{
    struct folder {
        struct tl_key path;
        const char *run;
    };
    if (plan->run)
        return plan->run;
    char *copy = tl_format("%s", path);
    struct tl_buf folder = {0};
    tl_buf_puts(&folder, dirname(copy));
    while (levels_up-- > 0)
        tl_buf_puts(&folder, "/..");
    struct folder *entry = tl_table_get(&plan->folders, tl_buf_text(&folder), sizeof *entry, NULL);
    if (!entry->run) {
        char *name = name_folder(folder.p);
        entry->run = tl_arena_copy(&plan->folders.arena, tl_str_of(name)).p;
        free(name);
    }
    tl_buf_free(&folder);
    free(copy);
    return entry->run;
}

static struct tl_decoding *find_job(struct tl_plan *plan, const struct tl_format *format,
                                    const char *run, int64_t rank)
{
    struct shared_job {
        struct tl_key key;
        size_t index;
    };
    if (format->reads_together || rank != TL_NONE) {
        bool is_new;
        char *key = tl_format("%s/%lld/%s", format->name, (long long)rank, run);
        struct shared_job *shared =
            tl_table_get(&plan->together, tl_str_of(key), sizeof *shared, &is_new);
        free(key);
        if (!is_new)
            return &plan->jobs.at[shared->index].decoding;
        shared->index = plan->jobs.n;
    }
    struct tl_planned *planned = TL_APPEND(plan->jobs);
    planned->decoding =
        (struct tl_decoding){.job = {.run = run, .name = plan->name, .keep_args = plan->keep_args},
                             .format = format,
                             .variant = plan->variant,
                             .entities = plan->entities};
    return &planned->decoding;
}

static void skip(struct tl_plan *plan, const char *path)
{
    plan->why_none = plan->why_none ? plan->why_none : tl_format_explain(path);
    if (!tl_format_is_side_file(path) && plan->skipped_count++ < NAMES_SHOWN)
        tl_buf_printf(&plan->skipped, "%s%s", plan->skipped.n ? ", " : "", strrchr(path, '/') + 1);
}

static void add_file(struct tl_plan *plan, const char *path, const struct stat *status, bool named)
{
    struct tl_error error;
    struct tl_input *input = tl_input_open(path, &error);
    if (!input) {
        add_failure(plan, path, "unreadable", tl_format("%s", error.text));
        return;
    }
    struct tl_str head = tl_input_peek(input, TL_SNIFF_BYTES);
    head.n = TL_MIN(head.n, TL_SNIFF_BYTES);
    bool is_pipe = !S_ISREG(status->st_mode) || strcmp(path, "-") == 0;
    const struct tl_format *format =
        plan->format && named ? plan->format : tl_format_sniff(head, path);
    char *unknown = !format && (named || tl_is_lost_trace(path, head, input->failed))
                        ? tl_explain_unclaimed(input, head)
                        : NULL;
    if (!format && (format = tl_format_search(input, is_pipe))) {
        head = TL_STR(""); /* the search has read on */
        free(unknown);
        unknown = NULL;
    }
    struct tl_placement placement = {.rank = TL_NONE};
    if (format && format->place)
        format->place(head, path, &placement);

    if (unknown) {
        add_failure(plan, input->name, "unknown_format", unknown);
    } else if (!format || (plan->format && format != plan->format)) {
        skip(plan, path);
    } else if (named || !placement.superseded) {
        tl_output_refuse_input(plan->output, path);
        struct tl_decoding *decoding =
            find_job(plan, format, run_of(plan, path, placement.run_levels_up), placement.rank);
        struct tl_file *file = TL_APPEND(decoding->files);
        *file = (struct tl_file){tl_format("%s", path), is_pipe ? input : NULL};
        if (placement.rank_may_follow && placement.rank == TL_NONE && !is_pipe)
            plan->jobs.at[plan->jobs.n - 1].rank_may_follow = true;
        plan->bytes += (uint64_t)status->st_size;
        plan->has_pipe |= !S_ISREG(status->st_mode);
        if (is_pipe)
            return;
    }
    tl_input_close(input);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static void add_path(struct tl_plan *plan, const char *path, bool named);

static void add_folder(struct tl_plan *plan, const char *path, const struct stat *status)
{
    const uint64_t identity[] = {status->st_dev, status->st_ino};
    bool is_new;
    tl_table_get(&plan->walked, (struct tl_str){(const char *)identity, sizeof identity},
                 sizeof(struct tl_key), &is_new);
    if (!is_new) /* a link, such as "latest", to a folder already read */
        return;
    struct dirent **entries;
    int count = scandir(path, &entries, is_visible, versionsort);
    if (count < 0) {
        add_failure(plan, path, "unreadable", tl_format("%s: %s", path, strerror(errno)));
        return;
    }
    const char *separator = tl_str_ends(tl_str_of(path), "/") ? "" : "/";
    for (int i = 0; i < count; i++) {
        char *inner = tl_format("%s%s%s", path, separator, entries[i]->d_name);
        add_path(plan, inner, false);
        free(inner);
        free(entries[i]);
    }
    free(entries);
}

/* A link, such as "latest.json", that would have a file of its folder counted twice. */
static bool is_alias(const char *path)
{
    struct stat link;
    if (lstat(path, &link) < 0 || !S_ISLNK(link.st_mode))
        return false;
    char *copy = tl_format("%s", path), *folder = realpath(dirname(copy), NULL),
         *real = realpath(path, NULL);
    bool is_beside =
        folder && real && strrchr(real, '/')[1] != '.' && strcmp(dirname(real), folder) == 0;
    free(copy);
    free(folder);
    free(real);
    return is_beside;
}

static void add_path(struct tl_plan *plan, const char *path, bool named)
{
    struct stat status;
    if ((strcmp(path, "-") == 0 ? fstat(0, &status) : stat(path, &status)) < 0) {
        if (named || errno != ENOENT || tl_is_lost_trace(path, TL_STR(""), true))
            add_failure(plan, path, "unreadable", tl_format("%s: %s", path, strerror(errno)));
        else /* a link to nothing */
            skip(plan, path);
    } else if (S_ISDIR(status.st_mode) && strcmp(path, "-") != 0) {
        add_folder(plan, path, &status);
    } else if (named || (S_ISREG(status.st_mode) && !is_alias(path))) {
        add_file(plan, path, &status, named);
    } else {
        skip(plan, path);
    }
}

void tl_plan_add(struct tl_plan *plan, const char *path)
{
    size_t jobs = plan->jobs.n;
    uint64_t bytes = plan->bytes;
    plan->why_none = NULL;
    add_path(plan, path, true);
    if (plan->jobs.n == jobs && plan->bytes == bytes && !plan->has_pipe)
        add_failure(
            plan, path, "no_traces",
            tl_format("%s: %s", path,
                      plan->why_none ? plan->why_none : "found no new trace in this folder"));
}

static void find_ranks(void *context)
{
    struct tl_plan *plan = context;
    for (size_t ticket; (ticket = plan->next_job++) < plan->jobs.n;) {
        struct tl_planned *planned = &plan->jobs.at[ticket];
        if (planned->rank_may_follow)
            planned->late_rank =
                planned->decoding.format->find_rank(planned->decoding.files.at->path);
    }
}

void tl_plan_join_ranks(struct tl_plan *plan)
{
    size_t count = plan->jobs.n, unsure = 0, kept = 0;
    TL_EACH (planned, plan->jobs)
        unsure += planned->rank_may_follow;
    if (count < 2 || !unsure)
        return;
    tl_run_threads((int)TL_MIN((size_t)plan->threads, unsure), find_ranks, plan);
    plan->next_job = 0;
    for (size_t i = 0; i < count; i++) {
        const struct tl_planned alone = plan->jobs.at[i];
        if (!alone.rank_may_follow || alone.late_rank == TL_NONE)
            continue;
        struct tl_decoding *joint =
            find_job(plan, alone.decoding.format, alone.decoding.job.run, alone.late_rank);
        *TL_APPEND(joint->files) = *alone.decoding.files.at;
        free(alone.decoding.files.at);
    }
    TL_EACH (planned, plan->jobs)
        if (!planned->rank_may_follow || planned->late_rank == TL_NONE)
            plan->jobs.at[kept++] = *planned;
    plan->jobs.n = kept;
}

static void run_jobs(void *context)
{
    struct tl_plan *plan = context;
    for (size_t ticket; (ticket = plan->next_job++) < plan->jobs.n;) {
        struct tl_planned *planned = &plan->jobs.at[ticket];
        struct tl_job *job = &planned->decoding.job;
        job->outlet = plan->outlet;
        job->ticket = ticket;
        /* Two jobs each get every thread, since one of them is mostly waiting for its turn. */
        job->threads = TL_MAX(1, 2 * plan->threads / (int)TL_MIN(TL_MAX(plan->jobs.n, 2), 1 << 20));
        if (planned->failure)
            tl_job_fail(job, planned->path, planned->what, "%s", planned->failure);
        else
            planned->decoding.format->decode(&planned->decoding);
        tl_job_finish(job);
    }
}

void tl_plan_run(struct tl_plan *plan, struct tl_outlet *outlet)
{
    if (plan->skipped_count)
        tl_warn("skipped %zu other file%s: %s%s", plan->skipped_count,
                tl_plural((int64_t)plan->skipped_count), tl_buf_text(&plan->skipped).p,
                plan->skipped_count > NAMES_SHOWN ? ", ..." : "");
    plan->outlet = outlet;
    tl_run_threads((int)TL_MIN((size_t)plan->threads, plan->jobs.n), run_jobs, plan);
}

bool tl_plan_list(const struct tl_plan *plan, struct tl_buf *out)
{
    bool whole = true;
    TL_EACH (planned, plan->jobs) {
        const char *run = planned->decoding.job.run;
        if (planned->failure)
            tl_warn("%s", planned->failure);
        whole &= !planned->failure;
        TL_EACH (file, planned->decoding.files) {
            if (strpbrk(file->path, "\t\n") || strpbrk(run, "\t\n"))
                tl_die(TL_EXIT_FAILED, "%s: a name with a tab or a newline cannot be listed",
                       file->path);
            tl_buf_printf(out, "%zu\t%s\t%s\n", (size_t)(planned - plan->jobs.at) + 1, run,
                          file->path);
        }
    }
    return whole;
}

void tl_plan_free(struct tl_plan *plan)
{
    TL_EACH (planned, plan->jobs) {
        TL_EACH (file, planned->decoding.files) {
            tl_input_close(file->input);
            free(file->path);
        }
        free(planned->decoding.files.at);
        free(planned->path);
        free(planned->failure);
    }
    free(plan->jobs.at);
    tl_table_free(&plan->together);
    tl_table_free(&plan->folders);
    tl_table_free(&plan->walked);
    tl_buf_free(&plan->skipped);
}
