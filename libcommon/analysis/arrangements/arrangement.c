#include "analysis/arrangements/arrangement.h"

#include "base/json_write.h"

enum rule { SUM, MIN, MAX };

static void combine(int64_t *figure, int64_t other, enum rule rule)
{
    if (other == TL_NONE)
        return;
    if (*figure == TL_NONE)
        *figure = other;
    else if (rule == SUM)
        *figure += other;
    else
        *figure = rule == MIN ? TL_MIN(*figure, other) : TL_MAX(*figure, other);
}

void tl_arrangement_init(struct tl_arrangement *arrangement, const struct tl_node *node,
                         const struct tl_source *source)
{
    *arrangement = (struct tl_arrangement){.node = node, .source = source};
    arrangement->min_size = arrangement->max_size = arrangement->size_before_drop = TL_NONE;
    arrangement->first = arrangement->last_batch = arrangement->last = TL_NONE;
}

static void add_level(struct tl_arrangement *arrangement, size_t index, struct tl_spine_level more)
{
    struct tl_spine_level *level = TL_SLOT(arrangement->levels, index);
    level->merges += more.merges;
    level->records += more.records;
    level->time += more.time;
}

void tl_arrangement_combine(struct tl_arrangement *all, struct tl_arrangement *other)
{
#define X(name, rule) combine(&all->name, other->name, rule);
    TL_ARRANGEMENT_FIGURES(X)
#undef X
    tl_distribution_merge(&all->batch_lengths, &other->batch_lengths);
    tl_distribution_merge(&all->merge_times, &other->merge_times);
    for (size_t i = 0; i < other->levels.n; i++)
        add_level(all, i, other->levels.at[i]);
}

static void put_distribution(struct tl_buf *out, const char *key, struct tl_distribution *all)
{
    if (!all->count)
        return;
    tl_put_open(out, key, '{');
    tl_distribution_put(out, all);
    tl_put_close(out, '}');
}

static void put_levels(struct tl_buf *out, const char *key,
                       const struct tl_arrangement *arrangement, size_t offset)
{
    tl_put_open(out, key, '[');
    TL_EACH (level, arrangement->levels)
        tl_put_int(out, NULL, *(const int64_t *)((const char *)level + offset));
    tl_put_close(out, ']');
}

void tl_arrangement_put(struct tl_buf *out, struct tl_arrangement *arrangement)
{
    tl_put_text(out, "node", arrangement->node->id.text);
    tl_put_text(out, "source", arrangement->source ? arrangement->source->id.text : TL_NO_STR);
    tl_put_text(out, "name", arrangement->node->name);
    tl_put_text(out, "path", arrangement->node->path);
#define X(name, rule) tl_put_int(out, #name, arrangement->name);
    TL_ARRANGEMENT_FIGURES(X)
#undef X
    put_levels(out, "level_merges", arrangement, offsetof(struct tl_spine_level, merges));
    put_levels(out, "level_records", arrangement, offsetof(struct tl_spine_level, records));
    put_levels(out, "level_time", arrangement, offsetof(struct tl_spine_level, time));
    put_distribution(out, "batch_length", &arrangement->batch_lengths);
    put_distribution(out, "merge_time", &arrangement->merge_times);
}

static void read_distribution(struct tl_distribution *all, struct tl_str json)
{
    struct tl_fields inner = {0};
    if (json.p && tl_fields_parse(&inner, json))
        tl_distribution_read(all, &inner);
    tl_fields_free(&inner);
}

void tl_arrangement_read(struct tl_arrangement *arrangement, const struct tl_fields *fields)
{
#define X(name, rule) combine(&arrangement->name, tl_field_int(fields, #name, TL_NONE), rule);
    TL_ARRANGEMENT_FIGURES(X)
#undef X
    read_distribution(&arrangement->batch_lengths, tl_field_json(fields, "batch_length"));
    read_distribution(&arrangement->merge_times, tl_field_json(fields, "merge_time"));
    struct tl_str merges = tl_field_json(fields, "level_merges");
    struct tl_str records = tl_field_json(fields, "level_records");
    struct tl_str times = tl_field_json(fields, "level_time");
    for (size_t i = 0; i < TL_SPINE_LEVELS; i++) {
        int64_t count = tl_next_int(&merges, TL_NONE);
        if (count == TL_NONE)
            break;
        add_level(arrangement, i,
                  (struct tl_spine_level){count, tl_next_int(&records, 0), tl_next_int(&times, 0)});
    }
}

void tl_arrangement_free(struct tl_arrangement *arrangement)
{
    tl_distribution_free(&arrangement->batch_lengths);
    tl_distribution_free(&arrangement->merge_times);
    tl_series_free(&arrangement->sizes);
    free(arrangement->levels.at);
}
