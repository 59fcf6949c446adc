#include "analysis/filter/criteria.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "base/units.h"

enum { UNTRIED, REJECTED, ACCEPTED };

bool tl_criteria_parse_step(const char *text, void *context)
{
    struct tl_criteria *criteria = context;
    char *first = tl_format("%s", text), *last = strchr(first, '-');
    if (last)
        *last++ = '\0';
    struct tl_step_range *range = TL_APPEND(criteria->steps);
    bool valid =
        tl_parse_count(first, &range->first) && tl_parse_count(last ? last : first, &range->last);
    free(first);
    return valid && range->first <= range->last;
}

bool tl_pattern_matches(const char *pattern, struct tl_str text)
{
    if (!text.p)
        return false;
    char *copy = tl_format("%.*s", TL_STR_ARG(text));
    bool matches = tl_str_is(text, pattern) || fnmatch(pattern, copy, 0) == 0;
    free(copy);
    return matches;
}

/* No patterns at all ask for nothing, and so are met. */
static bool any_matches(const struct tl_words *patterns, struct tl_str text,
                        struct tl_str other_text)
{
    TL_EACH (pattern, *patterns)
        if (tl_pattern_matches(*pattern, text) || tl_pattern_matches(*pattern, other_text))
            return true;
    return !patterns->n;
}

static bool wants_cat(struct tl_criteria *criteria, struct tl_str json)
{
    tl_fields_parse(&criteria->scratch, TL_NO_STR);
    struct tl_str list = tl_value_text(&criteria->scratch, json);
    bool wanted = any_matches(&criteria->cats, list, TL_NO_STR);
    for (const char *comma; !wanted && list.n && (comma = memchr(list.p, ',', list.n));) {
        struct tl_str first = tl_str_between(list.p, comma);
        list = tl_str_after(list, first.n + 1);
        wanted =
            any_matches(&criteria->cats, first, memchr(list.p, ',', list.n) ? TL_NO_STR : list);
    }
    return wanted;
}

static bool wants_source(const struct tl_criteria *criteria, const struct tl_source *source)
{
    if (!source || !criteria->sources.n)
        return !criteria->sources.n;
    struct tl_str id = source->id.text;
    const char *slash = memrchr(id.p, '/', id.n);
    return any_matches(&criteria->sources, id,
                       slash ? tl_str_between(slash + 1, id.p + id.n) : TL_NO_STR);
}

static bool wants_step(const struct tl_criteria *criteria, int64_t step)
{
    TL_EACH (range, criteria->steps)
        if (step >= range->first && step <= range->last)
            return true;
    return !criteria->steps.n;
}

static bool wants_task(const struct tl_criteria *criteria, struct tl_str process, struct tl_str pid,
                       struct tl_str thread, struct tl_str tid)
{
    return any_matches(&criteria->processes, process, tl_value_unquoted(pid)) &&
           any_matches(&criteria->threads, thread, tl_value_unquoted(tid));
}

static bool wants_track(const struct tl_criteria *criteria, const struct tl_track *track)
{
    return wants_source(criteria, track->source) &&
           wants_task(criteria, track->process, track->pid, track->thread, track->tid);
}

static bool wants_node(const struct tl_criteria *criteria, const struct tl_node *node)
{
    return any_matches(&criteria->names, node->name, node->path);
}

bool tl_criteria_want_type(const struct tl_criteria *criteria, struct tl_str type)
{
    return !criteria->types.n || tl_str_index(type, criteria->types.at, criteria->types.n) >= 0;
}

bool tl_criteria_look_inside(const struct tl_criteria *criteria)
{
    return criteria->names.n || criteria->cats.n || criteria->sources.n || criteria->processes.n ||
           criteria->threads.n || criteria->steps.n || criteria->min_dur != TL_NONE;
}

#define REMEMBERED(verdicts, index, test)                                                          \
    ((*TL_SLOT(verdicts, index)                                                                    \
          ? (verdicts).at[index]                                                                   \
          : ((verdicts).at[index] = (test) ? ACCEPTED : REJECTED)) == ACCEPTED)

static bool wants_label(struct tl_criteria *criteria, struct tl_catalog *catalog,
                        const struct tl_event *event)
{
    if (event->node)
        return REMEMBERED(criteria->name_verdicts, 2 * (size_t)event->node->id.index + 1,
                          wants_node(criteria, event->node));
    const struct tl_key *name = event->name;
    if (!name && event->track->kind == TL_TRACK_COUNTER)
        name = tl_catalog_name(catalog, event->track->name);
    return name && REMEMBERED(criteria->name_verdicts, 2 * (size_t)name->index,
                              any_matches(&criteria->names, name->text, TL_NO_STR));
}

/* On a CPU, the span says which task ran. */
static bool wants_turn(const struct tl_criteria *criteria, const struct tl_catalog *catalog,
                       const struct tl_event *span)
{
    const struct tl_source *source = span->track->source;
    return wants_source(criteria, source) &&
           wants_task(criteria, tl_catalog_process_name(catalog, source, span->pid_json),
                      span->pid_json, span->name ? span->name->text : TL_NO_STR, span->tid_json);
}

/* The device's end of a launch has the step in which it ran, which may be the one after, or none.
 */
static bool may_run_late(const struct tl_criteria *criteria, const struct tl_event *event)
{
    return event->key_json.p && event->role == TL_RECV && event->track->kind == TL_TRACK_DEVICE &&
           !tl_str_is(event->cat_json, "\"p2p\"") &&
           (event->step == TL_NONE || wants_step(criteria, event->step - 1));
}

bool tl_criteria_want_event(struct tl_criteria *criteria, struct tl_catalog *catalog,
                            const struct tl_event *event)
{
    if (event->dur < criteria->min_dur ||
        !(wants_step(criteria, event->step) || may_run_late(criteria, event)) ||
        (criteria->names.n && !wants_label(criteria, catalog, event)))
        return false;
    if (criteria->cats.n) {
        const struct tl_key *cat = tl_catalog_name(catalog, event->cat_json);
        if (!REMEMBERED(criteria->cat_verdicts, cat->index, wants_cat(criteria, cat->text)))
            return false;
    }
    if (event->track->kind == TL_TRACK_CPU)
        return wants_turn(criteria, catalog, event);
    return REMEMBERED(criteria->track_verdicts, event->track->id.index,
                      wants_track(criteria, event->track));
}

bool tl_criteria_want_fields(struct tl_criteria *criteria, struct tl_catalog *catalog,
                             struct tl_fields *fields, bool is_mark)
{
    /* A flow is judged by where it starts. */
    bool is_flow = tl_field_json(fields, "from_source").p != NULL;
    const struct tl_track *track =
        tl_field_track(catalog, fields, is_flow ? "from_track" : "track");
    const struct tl_source *source =
        tl_field_source(catalog, fields, is_flow ? "from_source" : "source");
    const struct tl_node *node = tl_field_node(catalog, fields, "node");
    if (!wants_source(criteria, track ? track->source : source) ||
        !(wants_step(criteria, tl_field_int(fields, "step", TL_NONE)) ||
          (is_mark && tl_field_is(fields, "kind", "gap"))))
        return false;
    if (is_mark)
        return true;
    struct tl_str name = tl_field_text(fields, is_flow && track ? "from_name" : "name");
    if (!name.p && track && track->kind == TL_TRACK_COUNTER)
        name = track->name;
    return tl_field_int(fields, "dur", TL_NONE) >= criteria->min_dur &&
           wants_cat(criteria, tl_field_json(fields, "cat")) &&
           (node ? wants_node(criteria, node) : any_matches(&criteria->names, name, TL_NO_STR)) &&
           (track ? wants_track(criteria, track)
                  : wants_task(criteria, tl_field_text(fields, "process"),
                               tl_field_json(fields, "pid"), tl_field_text(fields, "thread"),
                               tl_field_json(fields, "tid")));
}

static void describe_words(struct tl_buf *out, const char *option, const struct tl_words *words)
{
    TL_EACH (word, *words) {
        tl_buf_printf(out, " --%s '", option);
        for (const char *p = *word; *p; p++)
            tl_buf_add(out, *p == '\'' ? TL_STR("'\\''") : (struct tl_str){p, 1});
        tl_buf_putc(out, '\'');
    }
}

static void describe_time(struct tl_buf *out, const char *option, int64_t ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    if (ns == TL_NONE)
        return;
    for (; unit + 1 < TL_COUNT(units) && ns % 1000 == 0; unit++)
        ns /= 1000;
    tl_buf_printf(out, " --%s %" PRId64 "%s", option, ns, units[unit]);
}

void tl_criteria_describe(const struct tl_criteria *criteria, struct tl_buf *out)
{
    tl_buf_puts(out, criteria->invert ? "tl-filter --invert" : "tl-filter");
    describe_time(out, "from", criteria->from);
    describe_time(out, "to", criteria->to);
    describe_time(out, "min-dur", criteria->min_dur);
    describe_words(out, "name", &criteria->names);
    describe_words(out, "cat", &criteria->cats);
    describe_words(out, "source", &criteria->sources);
    describe_words(out, "process", &criteria->processes);
    describe_words(out, "thread", &criteria->threads);
    describe_words(out, "type", &criteria->types);
    TL_EACH (range, criteria->steps)
        tl_buf_printf(
            out, range->first == range->last ? " --step %" PRId64 : " --step %" PRId64 "-%" PRId64,
            range->first, range->last);
}

void tl_criteria_free(struct tl_criteria *criteria)
{
    void *arrays[] = {criteria->names.at,        criteria->cats.at,
                      criteria->sources.at,      criteria->processes.at,
                      criteria->threads.at,      criteria->types.at,
                      criteria->steps.at,        criteria->name_verdicts.at,
                      criteria->cat_verdicts.at, criteria->track_verdicts.at};
    for (size_t i = 0; i < TL_COUNT(arrays); i++)
        free(arrays[i]);
    tl_fields_free(&criteria->scratch);
}
