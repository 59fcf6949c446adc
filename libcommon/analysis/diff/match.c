/* Matches across runs by what does not change between them: names and node paths, never ids. */
#include <math.h>

#include "analysis/diff/diff.h"
#include "base/json_scan.h"
#include "stream/labels.h"

struct spelling {
    struct tl_key key;
    bool seen[TL_SIDES];
};

struct matcher {
    struct tl_diff *diff;
    struct tl_diff_run *run;
    struct tl_fields fields;
    struct tl_buf folded, key;
    TL_VEC(const struct spelling *) spellings; /* the exact one of each stat, in the order read */
    size_t next_spelling;
    struct tl_table node_names;
    /* Each name with its counters folded; and for those found on one side only, with every number
     * folded. "Frame 17" and "Frame 90" then meet, while "conv1" and "conv2" stay apart. */
    struct tl_table exact, loose;
};

struct tl_str tl_diff_fold(struct tl_buf *out, struct tl_str name, bool every_number)
{
    out->n = 0;
    char *to = tl_buf_room(out, name.n);
    bool folding = false;
    for (size_t at = 0; at < name.n; at++) {
        bool was_folding = folding,
             may_fold = every_number || folding || (at && name.p[at - 1] == '#');
        folding = may_fold && tl_is_digit(name.p[at]);
        *to = (char)(folding ? 'N' : name.p[at]);
        to += !(folding && was_folding);
    }
    tl_buf_commit(out, to);
    return tl_buf_text(out);
}

static bool is_on_both(const struct spelling *spelling)
{
    return spelling && spelling->seen[TL_BASE] && spelling->seen[TL_NEW];
}

/* The next stat of work by name. A node's spans are compared by their node instead. */
static bool next_name(struct matcher *matcher, size_t *at, struct tl_str *name)
{
    struct tl_fields *stat = &matcher->fields;
    while (tl_results_next(&matcher->run->results, "stat by name", at, stat))
        if (!tl_field_json(stat, "activity").p &&
            !tl_table_find(&matcher->node_names, *name = tl_field_text(stat, "name")))
            return true;
    return false;
}

static void learn_spellings(struct matcher *matcher)
{
    struct tl_str name;
    TL_EACH (run, matcher->diff->runs)
        TL_EACH (node, run->results.catalog->nodes.all)
            tl_table_get(&matcher->node_names, ((struct tl_node *)*node)->name,
                         sizeof(struct tl_key), NULL);
    TL_EACH (run, matcher->diff->runs) {
        matcher->run = run;
        for (size_t at = 0; next_name(matcher, &at, &name);) {
            struct spelling *exact = tl_table_get(
                &matcher->exact, tl_diff_fold(&matcher->folded, name, false), sizeof *exact, NULL);
            exact->seen[run->side] = true;
            *TL_APPEND(matcher->spellings) = exact;
        }
    }
    TL_EACH (entry, matcher->exact.all) {
        const struct spelling *exact = *entry;
        if (is_on_both(exact))
            continue;
        struct spelling *loose =
            tl_table_get(&matcher->loose, tl_diff_fold(&matcher->folded, exact->key.text, true),
                         sizeof *loose, NULL);
        loose->seen[exact->seen[TL_NEW] ? TL_NEW : TL_BASE] = true;
    }
}

/* For each stat in turn. */
static struct tl_str common_name(struct matcher *matcher, struct tl_str name)
{
    const struct spelling *exact = matcher->spellings.at[matcher->next_spelling++];
    const struct spelling *loose =
        is_on_both(exact)
            ? NULL
            : tl_table_find(&matcher->loose, tl_diff_fold(&matcher->folded, name, true));
    return is_on_both(loose) ? loose->key.text : exact->key.text;
}

static struct tl_diff_figures *figures_of(struct matcher *matcher, const char *by,
                                          struct tl_str kind, struct tl_str name,
                                          const struct tl_node *node, struct tl_str unit)
{
    struct tl_diff *diff = matcher->diff;
    struct tl_buf *key = &matcher->key;
    key->n = 0;
    tl_buf_puts(key, by);
    tl_buf_putc(key, ' ');
    tl_buf_add(key, kind);
    tl_buf_putc(key, ' ');
    tl_buf_add(key, name);
    bool is_new;
    struct tl_diff_subject *subject =
        tl_table_get(&diff->subjects, tl_buf_text(key), tl_diff_subject_size(diff), &is_new);
    if (is_new) {
        subject->by = by;
        subject->kind =
            kind.p ? (struct tl_str){subject->key.text.p + strlen(by) + 1, kind.n} : kind;
        subject->name = tl_str_after(subject->key.text, subject->key.text.n - name.n);
        subject->unit = unit;
        for (size_t i = 0; i < diff->runs.n; i++)
            subject->runs[i].peak = NAN;
    }
    if (node && matcher->run == diff->shown)
        subject->node = node->id.text;
    subject->seen[matcher->run->side] = true;
    return &subject->runs[matcher->run - diff->runs.at];
}

static void add_stat(struct tl_diff_figures *figures, struct tl_fields *stat)
{
    tl_distribution_read(&figures->durations, stat);
    figures->self += tl_stat_work(stat);
    figures->total += tl_field_int(stat, "inclusive", 0);
    figures->open += tl_field_int(stat, "open", 0);
}

static void add_peaks(struct matcher *matcher)
{
    struct tl_results *results = &matcher->run->results;
    struct tl_fields *fields = &matcher->fields;
    for (size_t at = 0; tl_results_next(results, "arrangement", &at, fields);) {
        const struct tl_node *node = tl_field_node(results->catalog, fields, "node");
        if (!node || tl_field_json(fields, "source").p)
            continue;
        struct tl_diff_figures *figures = figures_of(matcher, "peak", TL_STR("arrangement"),
                                                     tl_node_label(node), node, TL_STR("records"));
        figures->peak = fmax(figures->peak, tl_field_real(fields, "max_size", NAN));
    }
    for (size_t at = 0; tl_results_next(results, "series", &at, fields);) {
        const struct tl_track *track = tl_field_track(results->catalog, fields, "track");
        if (!track || track->kind != TL_TRACK_COUNTER || tl_field_json(fields, "node").p)
            continue;
        struct tl_diff_figures *figures =
            figures_of(matcher, "peak", TL_STR("counter"),
                       tl_diff_fold(&matcher->folded, track->name, false), NULL, track->unit);
        figures->peak = fmax(figures->peak, tl_field_real(fields, "max", NAN));
    }
}

static void add_run(struct matcher *matcher)
{
    struct tl_results *results = &matcher->run->results;
    struct tl_fields *stat = &matcher->fields;
    struct tl_str name;
    for (size_t at = 0; next_name(matcher, &at, &name);)
        add_stat(figures_of(matcher, "name", tl_field_text(stat, "kind"),
                            common_name(matcher, name), NULL, TL_NO_STR),
                 stat);
    for (size_t at = 0; tl_results_next(results, "stat by node", &at, stat);) {
        const struct tl_node *node = tl_field_node(results->catalog, stat, "node");
        if (node)
            add_stat(figures_of(matcher, "node", TL_NO_STR, tl_node_label(node), node, TL_NO_STR),
                     stat);
    }
    for (size_t at = 0; tl_results_next(results, "stat by process", &at, stat);)
        if ((name = tl_field_text(stat, "process")).p)
            add_stat(figures_of(matcher, "process", TL_NO_STR, name, NULL, TL_NO_STR), stat);
    add_peaks(matcher);
}

void tl_diff_match(struct tl_diff *diff)
{
    struct matcher matcher = {.diff = diff};
    learn_spellings(&matcher);
    TL_EACH (run, diff->runs) {
        matcher.run = run;
        add_run(&matcher);
    }
    tl_fields_free(&matcher.fields);
    tl_buf_free(&matcher.folded);
    tl_buf_free(&matcher.key);
    free(matcher.spellings.at);
    tl_table_free(&matcher.node_names);
    tl_table_free(&matcher.exact);
    tl_table_free(&matcher.loose);
}
