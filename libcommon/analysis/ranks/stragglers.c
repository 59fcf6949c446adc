/* The findings about ranks: one that is slower than the replicas of its stage, a stage that is
 * slower than the others, and the bubble. Each rank counts with its median step, so one bad step
 * names nobody. */
#include "analysis/finding.h"
#include "analysis/ranks/state.h"
#include "base/units.h"
#include "stream/labels.h"

/* Slower by this factor, and by this share of a step. */
#define SLOWER 1.25
#define COSTLY 0.05
#define LARGE_BUBBLE 0.2

enum { MOST_NAMED = 5 };

/* Time in passes says most, but only where it is on the same timeline as the waits; elsewhere the
 * device's busy time stands in. Time not spent waiting also catches a slow data loader. */
enum measure { IN_PASSES, BUSY, NOT_WAITING, STEP, BUBBLE, MEASURES };

static const char *const spent[] = {[IN_PASSES] = "in forward and backward passes",
                                    [BUSY] = "computing on its device",
                                    [NOT_WAITING] = "outside communication"};

struct load {
    const struct tl_rank *rank;
    double of[MEASURES]; /* 0 where it cannot be measured */
    size_t replicas;
};

/* One that is slower than `others`. */
struct verdict {
    struct load load;
    enum measure measure;
    double others;
    bool is_stage;
};

struct judging {
    const struct tl_ranks *ranks;
    struct tl_buf *out;
    TL_VEC(double) values;
    TL_VEC(struct load) loads, stages;
    TL_VEC(struct verdict) verdicts;
};

/* The lower median of `values`, which it empties. */
static double take_median(struct judging *judging)
{
    TL_SORT(judging->values, tl_by_real);
    size_t count = judging->values.n;
    judging->values.n = 0;
    return count ? judging->values.at[(count - 1) / 2] : 0;
}

static double measure_step(const struct tl_rank_step *step, enum measure measure)
{
    if (measure == IN_PASSES)
        return step->async ? 0 : (double)tl_step_in_passes(step);
    if (measure == BUSY)
        return (double)step->busy;
    if (measure == NOT_WAITING)
        return step->wait ? TL_MAX((double)step->dur - (double)step->wait, 1) : 0;
    return (double)(measure == STEP ? step->dur : tl_step_bubble(step));
}

static void add_load(struct judging *judging, const struct tl_rank *rank)
{
    struct load load = {.rank = rank, .replicas = 1};
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        TL_EACH (step, rank->steps)
            if (step->is_result && tl_step_is_chosen(judging->ranks, step->step))
                *TL_APPEND(judging->values) = measure_step(step, measure);
        load.of[measure] = take_median(judging);
    }
    if (load.of[STEP] > 0 && rank->is_chosen && rank->source->rank != TL_NONE)
        *TL_APPEND(judging->loads) = load;
}

static double not_waiting(const struct load *load)
{
    return load->of[NOT_WAITING] > 0 ? load->of[NOT_WAITING] : load->of[STEP];
}

/* A device that its host keeps idle can compute for longer than the others at no cost to them. */
static bool is_waited_for(const struct load *load, const struct load *loads, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (not_waiting(load) - not_waiting(&loads[i]) > COSTLY * load->of[STEP])
            return true;
    return false;
}

/* Adds a verdict for each slow one of `loads`; for stages, only the slowest, which sets the pace.
 * Returns whether all could be measured. */
static bool compare(struct judging *judging, const struct load *loads, size_t count,
                    enum measure measure, bool are_stages)
{
    const struct load *slowest = loads;
    for (size_t i = 0; i < count; i++) {
        if (loads[i].of[measure] <= 0)
            return false;
        slowest = loads[i].of[measure] > slowest->of[measure] ? &loads[i] : slowest;
    }
    for (size_t i = 0; i < count; i++)
        if (&loads[i] != slowest)
            *TL_APPEND(judging->values) = loads[i].of[measure];
    double others = take_median(judging);
    for (const struct load *load = loads; count > 1 && load < loads + count; load++)
        if ((!are_stages || load == slowest) && load->of[measure] > SLOWER * others &&
            load->of[measure] - others > COSTLY * load->of[STEP] &&
            (measure != BUSY || is_waited_for(load, loads, count)))
            *TL_APPEND(judging->verdicts) = (struct verdict){*load, measure, others, are_stages};
    return true;
}

/* By each measure in turn, until one names somebody. */
static void compare_from(struct judging *judging, const struct load *loads, size_t count,
                         enum measure measure, bool are_stages)
{
    for (size_t before = judging->verdicts.n;
         measure <= NOT_WAITING && judging->verdicts.n == before; measure++)
        compare(judging, loads, count, measure, are_stages);
}

static void judge_stage(struct judging *judging, const struct load *replicas, size_t count)
{
    compare_from(judging, replicas, count, IN_PASSES, false);
    struct load stage = {.rank = replicas->rank, .replicas = count};
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        for (size_t i = 0; i < count; i++)
            *TL_APPEND(judging->values) = replicas[i].of[measure];
        stage.of[measure] = take_median(judging);
    }
    if (stage.rank->stage != TL_NONE)
        *TL_APPEND(judging->stages) = stage;
}

static void write_verdict(struct judging *judging, const struct verdict *verdict)
{
    const struct load *load = &verdict->load;
    double own = load->of[verdict->measure];
    bool names_rank = load->replicas == 1;
    char *subject =
        names_rank
            ? tl_format("%.*s is the straggler",
                        TL_STR_ARG(tl_source_label(judging->ranks->catalog, load->rank->source)))
            : tl_format("Stage %d, on %zu ranks, is the slowest", (int)load->rank->stage,
                        load->replicas);
    tl_finding_write(
        judging->out,
        &(struct tl_finding){TL_FLOWPAIR_STAGE, names_rank ? "straggler" : "slow_stage",
                             TL_WEIGHT_CULPRIT - (int)(verdict - judging->verdicts.at),
                             .source = names_rank ? load->rank->source : NULL},
        "%s: it spends %s of a step %s, against %s on %s. Waiting for it costs the others up to %s "
        "of each %s step (%s).",
        subject, tl_show_time(own).text, spent[verdict->measure],
        tl_show_time(verdict->others).text,
        verdict->is_stage              ? "the other stages"
        : load->rank->stage != TL_NONE ? "the other replicas of its stage"
                                       : "the other ranks",
        tl_show_time(own - verdict->others).text, tl_show_time(load->of[STEP]).text,
        tl_show_percent(own - verdict->others, load->of[STEP]).text);
    free(subject);
}

static void write_bubble(struct judging *judging)
{
    double bubble = 0, whole = 0;
    TL_EACH (stage, judging->stages) {
        bubble += stage->of[BUBBLE];
        whole += stage->of[STEP];
    }
    if (judging->stages.n > 1 && bubble > LARGE_BUBBLE * whole)
        tl_finding_write(
            judging->out,
            &(struct tl_finding){TL_FLOWPAIR_STAGE, "bubble", .weight = TL_WEIGHT_WARNING},
            "The pipeline bubble is %s: each of the %zu stages spends on average %s of a "
            "%s step without a pass to run.",
            tl_show_percent(bubble, whole).text, judging->stages.n,
            tl_show_time(bubble / (double)judging->stages.n).text,
            tl_show_time(whole / (double)judging->stages.n).text);
}

static int by_stage(const void *a, const void *b)
{
    const struct tl_rank *x = ((const struct load *)a)->rank, *y = ((const struct load *)b)->rank;
    return x->stage != y->stage ? TL_ORDER(x->stage, y->stage) : TL_ORDER(x->order, y->order);
}

static int by_cost(const void *a, const void *b)
{
    const struct verdict *x = a, *y = b;
    int order = TL_ORDER(y->load.of[y->measure] - y->others, x->load.of[x->measure] - x->others);
    return order ? order : by_stage(&x->load, &y->load);
}

static void judge_run(struct judging *judging)
{
    TL_SORT(judging->loads, by_stage);
    const struct load *loads = judging->loads.at;
    for (size_t first = 0, i = 1; i <= judging->loads.n; i++) {
        if (i == judging->loads.n || loads[i].rank->stage != loads[first].rank->stage) {
            judge_stage(judging, loads + first, i - first);
            first = i;
        }
    }
    if (!compare(judging, judging->stages.at, judging->stages.n, IN_PASSES, true))
        compare_from(judging, judging->stages.at, judging->stages.n, BUSY, true);
    TL_SORT(judging->verdicts, by_cost);
    for (size_t i = 0; i < TL_MIN(judging->verdicts.n, MOST_NAMED); i++)
        write_verdict(judging, &judging->verdicts.at[i]);
    write_bubble(judging);
    judging->loads.n = judging->stages.n = judging->verdicts.n = 0;
}

void tl_stragglers_write(const struct tl_ranks *ranks, struct tl_buf *out)
{
    struct judging judging = {.ranks = ranks, .out = out};
    TL_EACH (rank, ranks->sorted) {
        if (rank > ranks->sorted.at && !tl_str_eq(rank[-1]->source->run, (*rank)->source->run))
            judge_run(&judging);
        add_load(&judging, *rank);
    }
    judge_run(&judging);
    free(judging.values.at);
    free(judging.loads.at);
    free(judging.stages.at);
    free(judging.verdicts.at);
}
