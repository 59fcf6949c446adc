#include "analysis/stages.h"

#include "base/units.h"

static tl_stage_maker *const makers[] = {tl_summary_new, tl_flowpair_new, tl_arrangements_new};

static bool parse_detail(const char *value, void *detail)
{
    if (strcmp(value, "all") != 0)
        return tl_parse_count(value, detail);
    *(int64_t *)detail = TL_DETAIL_ALL;
    return true;
}

/* "0,4,8-11"; a range may run downward. */
static bool parse_ranks(const char *value, void *context)
{
    enum { MOST_RANKS = 1 << 16 };
    struct tl_stage_options *options = context;
    char *copy = tl_format("%s", value);
    bool valid = true;
    for (char *rest = copy, *last; valid && (last = strsep(&rest, ","));) {
        const char *first = strsep(&last, "-");
        int64_t from = 0, to = 0;
        valid = tl_parse_count(first, &from) && tl_parse_count(last ? last : first, &to) &&
                llabs(to - from) < MOST_RANKS - (int64_t)options->ranks.n;
        for (int64_t i = 0; valid && i <= llabs(to - from); i++)
            *TL_APPEND(options->ranks) = to < from ? from - i : from + i;
    }
    free(copy);
    return valid;
}

void tl_stage_options_init(struct tl_stage_options *options)
{
    *options = (struct tl_stage_options){
        .detail = TL_DETAIL_DEFAULT,
        .step = TL_NONE,
        .rows = {
            {"detail", "N|all", "keep the N longest spans and flows for the timeline",
             .parse = parse_detail, .context = &options->detail},
            {"by", "FIELDS", "also group spans by these fields, such as cat,args.x",
             .list = &options->by},
            {"step", "N", "give passes, messages and waits for this training step only",
             .count = &options->step},
            {"group", "NAME", "give them for the ranks of this process group only",
             .text = &options->group},
            {"ranks", "LIST", "give them for these ranks, such as 0,4,8-11, in order of stage",
             .parse = parse_ranks, .context = options},
        }};
}

void tl_stage_options_free(struct tl_stage_options *options)
{
    free(options->by.at);
    free(options->ranks.at);
}

struct all_stages {
    struct tl_stage stage;
    struct tl_stage *each[TL_COUNT(makers)];
};

static bool push_all(struct tl_stage *stage, const struct tl_record *record)
{
    struct all_stages *all = (struct all_stages *)stage;
    for (size_t i = 0; i < TL_COUNT(makers) && !record->rejected; i++)
        if (all->each[i]->push(all->each[i], record))
            return true;
    return false;
}

static void snapshot_all(struct tl_stage *stage, struct tl_buf *out, bool final)
{
    struct all_stages *all = (struct all_stages *)stage;
    for (size_t i = 0; i < TL_COUNT(makers); i++)
        all->each[i]->snapshot(all->each[i], out, final);
}

static void free_all(struct tl_stage *stage)
{
    struct all_stages *all = (struct all_stages *)stage;
    for (size_t i = 0; i < TL_COUNT(makers); i++)
        all->each[i]->free(all->each[i]);
    free(all);
}

struct tl_stage *tl_all_stages_new(struct tl_reader *reader, const struct tl_stage_options *options)
{
    struct all_stages *all = tl_alloc(sizeof *all);
    all->stage = (struct tl_stage){push_all, snapshot_all, free_all};
    for (size_t i = 0; i < TL_COUNT(makers); i++)
        all->each[i] = makers[i](reader, options);
    return &all->stage;
}

int tl_stage_main(int argc, char **argv, const char *summary, tl_stage_maker *make)
{
    bool only = false;
    const struct tl_option own[] = {
        {"only", NULL, "drop the events that would be passed on", .flag = &only}, {0}};
    struct tl_stage_options options;
    tl_stage_options_init(&options);
    struct tl_command command = {.operands = "[FILE...]",
                                 .summary = summary,
                                 .options = own,
                                 .shared_options = options.rows};
    struct tl_pipe pipe;
    tl_pipe_open(&pipe, &command, argc, argv);
    int status = tl_pipe_run(&pipe, make(&pipe.reader, &options), only);
    tl_stage_options_free(&options);
    return status;
}
