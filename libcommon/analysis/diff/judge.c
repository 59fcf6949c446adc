/* A change counts if it passes the threshold and the least change. With several runs it must also
 * stand out from the spread between runs, allowing for how many subjects could have done so by
 * luck. */
#include <math.h>

#include "analysis/diff/diff.h"
#include "analysis/filter/criteria.h"

/* The chance that an unchanged program has any regression, if noise were normal. Real timings have
 * heavier tails, so this is set well below the one in twenty that is promised. */
#define FALSE_ALARMS 0.005
/* How many runs' worth of evidence the noise of all subjects adds to that of each. */
#define BORROWED_RUNS 6

const char *const tl_diff_metric_words[] = {"self", "total", "count", "mean", "p50",
                                            "p90",  "p99",   "max",   "open", "peak"};

static double figure(struct tl_diff_figures *figures, enum tl_diff_metric metric, double scale)
{
    struct tl_distribution *durations = &figures->durations;
    switch (metric) {
    case TL_DIFF_SELF:
        return (double)figures->self * scale;
    case TL_DIFF_TOTAL:
        return (double)figures->total * scale;
    case TL_DIFF_COUNT:
        return (double)durations->count * scale;
    case TL_DIFF_OPEN:
        return (double)figures->open;
    case TL_DIFF_PEAK:
        return figures->peak;
    default:
        break;
    }
    if (!durations->count)
        return NAN;
    if (metric == TL_DIFF_MEAN)
        return (double)durations->total / (double)durations->count;
    return (double)tl_distribution_percentile(durations, metric == TL_DIFF_P50   ? 50
                                                         : metric == TL_DIFF_P90 ? 90
                                                         : metric == TL_DIFF_P99 ? 99
                                                                                 : 100);
}

/* Puts a side's figures in `diff->values`, in order, and returns how many there are. */
static size_t gather(const struct tl_diff *diff, struct tl_diff_subject *subject, enum tl_side side,
                     enum tl_diff_metric metric)
{
    double *values = diff->values;
    size_t count = 0;
    for (size_t i = 0; i < diff->runs.n && subject->seen[side]; i++)
        if (diff->runs.at[i].side == side &&
            !isnan(values[count] = figure(&subject->runs[i], metric, diff->runs.at[i].scale)))
            count++;
    if (count > 1)
        qsort(values, count, sizeof *values, tl_by_real);
    return count;
}

static double median(const struct tl_diff *diff, struct tl_diff_subject *subject, enum tl_side side,
                     enum tl_diff_metric metric)
{
    size_t count = gather(diff, subject, side, metric);
    return count ? (diff->values[(count - 1) / 2] + diff->values[count / 2]) / 2 : NAN;
}

double tl_diff_weight(const struct tl_diff *diff, struct tl_diff_subject *subject)
{
    double larger = fmax(median(diff, subject, TL_BASE, TL_DIFF_TOTAL),
                         median(diff, subject, TL_NEW, TL_DIFF_TOTAL));
    return larger > 0 ? larger : 0;
}

static void take_medians(const struct tl_diff *diff, struct tl_diff_subject *subject)
{
    bool is_peak = strcmp(subject->by, "peak") == 0, is_path = strcmp(subject->by, "path") == 0;
    for (enum tl_side side = TL_BASE; side < TL_SIDES; side++) {
        for (enum tl_diff_metric metric = 0; metric < TL_DIFF_METRICS; metric++) {
            bool applies = is_path ? metric <= TL_DIFF_COUNT : is_peak == (metric == TL_DIFF_PEAK);
            subject->medians[side][metric] = applies ? median(diff, subject, side, metric) : NAN;
        }
    }
}

static double or_zero(double value)
{
    return isnan(value) ? 0 : value;
}

double tl_diff_change(const struct tl_diff_subject *subject, enum tl_diff_metric metric)
{
    return or_zero(subject->medians[TL_NEW][metric]) - or_zero(subject->medians[TL_BASE][metric]);
}

static double level(const struct tl_diff *diff, const struct tl_diff_subject *subject)
{
    return (fabs(or_zero(subject->medians[TL_BASE][diff->metric])) +
            fabs(or_zero(subject->medians[TL_NEW][diff->metric]))) /
           2;
}

/* A standard deviation, estimated from distances to the median so that one stray run sways it less.
 */
static double spread(const struct tl_diff *diff, struct tl_diff_subject *subject)
{
    double distances = 0;
    for (enum tl_side side = TL_BASE; side < TL_SIDES; side++)
        for (size_t i = gather(diff, subject, side, diff->metric); i-- > 0;)
            distances += fabs(diff->values[i] - subject->medians[side][diff->metric]);
    return sqrt(M_PI / 2) * distances / (double)(diff->runs.n - TL_SIDES);
}

/* The one-sided tail of Student's t, through a close normal approximation. */
static double chance_of(double t, double freedom)
{
    double z = (freedom - 1) * sqrt(log1p(t * t / freedom) / (freedom - 1.5));
    return erfc(z / M_SQRT2) / 2;
}

static bool is_chosen(const struct tl_diff *diff, const struct tl_diff_subject *subject)
{
    bool has_metric = !isnan(subject->medians[TL_BASE][diff->metric]) ||
                      !isnan(subject->medians[TL_NEW][diff->metric]);
    TL_EACH (pattern, diff->names)
        if (tl_pattern_matches(*pattern, subject->name))
            return has_metric;
    /* Async spans overlap without limit, so their sums are judged only when asked for. */
    return has_metric && !diff->names.n && (!tl_str_is(subject->kind, "async") || diff->only_async);
}

struct noise {
    double relative; /* spread over level, typically */
    size_t candidates;
};

static struct noise find_noise(const struct tl_diff *diff)
{
    TL_VEC(double) ratios = {0};
    TL_EACH (entry, diff->subjects.all) {
        struct tl_diff_subject *subject = *entry;
        if (subject->is_judged && level(diff, subject) > diff->min_change / 2)
            *TL_APPEND(ratios) = spread(diff, subject) / level(diff, subject);
    }
    TL_SORT(ratios, tl_by_real);
    struct noise noise = {ratios.n ? ratios.at[ratios.n / 2] : 0, TL_MAX(ratios.n, 1)};
    free(ratios.at);
    return noise;
}

static bool stands_out(const struct tl_diff *diff, struct tl_diff_subject *subject,
                       struct noise noise)
{
    double deviation = fmax(spread(diff, subject), noise.relative * level(diff, subject));
    double error = deviation * sqrt(1 / (double)diff->run_counts[TL_BASE] +
                                    1 / (double)diff->run_counts[TL_NEW]);
    double freedom = (double)(diff->runs.n - TL_SIDES + BORROWED_RUNS);
    return error == 0 || chance_of(tl_diff_change(subject, diff->metric) / error, freedom) *
                                 (double)noise.candidates <
                             FALSE_ALARMS;
}

void tl_diff_judge(struct tl_diff *diff)
{
    diff->only_async = true;
    TL_EACH (run, diff->runs)
        diff->only_async &= run->work == 0;
    TL_EACH (path, diff->paths.all)
        take_medians(diff, *path);
    TL_EACH (entry, diff->subjects.all) {
        struct tl_diff_subject *subject = *entry;
        take_medians(diff, subject);
        subject->is_judged = is_chosen(diff, subject);
        diff->matched += subject->is_judged && subject->seen[TL_BASE] && subject->seen[TL_NEW];
    }
    bool has_spread = diff->runs.n > TL_SIDES;
    struct noise noise = has_spread ? find_noise(diff) : (struct noise){0};
    TL_EACH (entry, diff->subjects.all) {
        struct tl_diff_subject *subject = *entry;
        double change = tl_diff_change(subject, diff->metric);
        if (!subject->is_judged || change == 0 || fabs(change) < diff->min_change ||
            fabs(change) <=
                diff->threshold * fabs(or_zero(subject->medians[TL_BASE][diff->metric])) ||
            (has_spread && !stands_out(diff, subject, noise)))
            continue;
        subject->is_regression = change > 0;
        subject->is_improvement = change < 0;
        diff->regressions += change > 0;
    }
}
