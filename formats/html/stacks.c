/* The flame graph's data: the heaviest call paths, and each track's self time in them. The time of
 * a path that is left out goes to its nearest kept ancestor, as `folded`. */
#include "base/ranked.h"
#include "base/rows.h"
#include "base/sorter.h"
#include "html/data.h"

#define MOST_FRAMES 30000
#define MOST_TRACKS 500

struct weighed {
    const struct tl_key *id;
    int64_t total, depth;
    int64_t number; /* in the page, plus one; for a frame left out, its nearest kept ancestor's */
    bool kept;
};

struct share {
    uint32_t track, frame; /* their indexes */
    int64_t count, self;
};

struct stacks {
    struct weighed *frames, *tracks; /* by catalog index */
    TL_VEC(struct share) shares;
    TL_VEC(struct weighed *) order;
};

static int heaviest_first(const void *left, const void *right)
{
    const struct weighed *a = *(struct weighed *const *)left, *b = *(struct weighed *const *)right;
    if (a->total != b->total)
        return TL_ORDER(b->total, a->total);
    return a->depth != b->depth ? TL_ORDER(a->depth, b->depth)
                                : tl_str_compare(a->id->text, b->id->text);
}

/* Moves the `most` heaviest to the front of the order, heaviest first; the rest keep theirs. */
static void bring_forward(struct stacks *stacks, size_t most)
{
    size_t count = stacks->order.n, front = 0;
    struct tl_ranked *ranked = tl_alloc(count * sizeof *ranked);
    for (size_t i = 0; i < count; i++)
        ranked[i] =
            (struct tl_ranked){tl_sort_word(~stacks->order.at[i]->total), stacks->order.at[i]};
    tl_ranked_sort(ranked, count);
    while (front < count &&
           (front < TL_MAX(most, 1) || ranked[front].rank == ranked[front - 1].rank))
        front++;
    for (size_t i = count, back = count; i-- > 0;)
        if (tl_sort_word(~stacks->order.at[i]->total) > ranked[front - 1].rank)
            stacks->order.at[--back] = stacks->order.at[i];
    for (size_t i = 0; i < front; i++)
        stacks->order.at[i] = ranked[i].item;
    if (front)
        qsort(stacks->order.at, front, sizeof(void *), heaviest_first);
    free(ranked);
}

static struct weighed *parent_of(struct stacks *stacks, const struct weighed *frame)
{
    const struct tl_frame *parent = ((const struct tl_frame *)frame->id)->parent;
    return parent ? &stacks->frames[parent->id.index] : NULL;
}

static void read_shares(struct tl_html_data *data, struct stacks *stacks)
{
    struct tl_catalog *catalog = data->results->catalog;
    struct tl_fields *fields = &data->fields;
    for (size_t at = 0; tl_results_next(data->results, "stack", &at, fields);) {
        const struct tl_track *track = tl_field_track(catalog, fields, "track");
        const struct tl_frame *frame = tl_field_frame(catalog, fields, "frame");
        int64_t self = tl_field_int(fields, "self", 0);
        if (track && frame)
            *TL_APPEND(stacks->shares) =
                (struct share){track->id.index, frame->id.index, tl_field_int(fields, "count", 0),
                               TL_MAX(self, 0)};
    }
    stacks->frames = tl_alloc((catalog->frames.all.n + 1) * sizeof *stacks->frames);
    stacks->tracks = tl_alloc((catalog->tracks.all.n + 1) * sizeof *stacks->tracks);
}

/* Lists the frames in use, parents first, and gives each the time of all beneath it. */
static void weigh_frames(const struct tl_catalog *catalog, struct stacks *stacks)
{
    TL_VEC(const struct tl_frame *) unseen = {0};
    TL_EACH (share, stacks->shares) {
        const struct tl_frame *frame = catalog->frames.all.at[share->frame];
        stacks->frames[frame->id.index].total += share->self;
        for (; frame && !stacks->frames[frame->id.index].id; frame = frame->parent)
            *TL_APPEND(unseen) = frame;
        while (unseen.n) {
            frame = unseen.at[--unseen.n];
            struct weighed *weighed = &stacks->frames[frame->id.index];
            weighed->id = &frame->id;
            weighed->depth = frame->parent ? parent_of(stacks, weighed)->depth + 1 : 0;
            *TL_APPEND(stacks->order) = weighed;
        }
    }
    for (size_t i = stacks->order.n; i--;) {
        struct weighed *parent = parent_of(stacks, stacks->order.at[i]);
        if (parent)
            parent->total += stacks->order.at[i]->total;
    }
    free(unseen.at);
}

/* Each is [parent, name, node]. A parent weighs no less than its child, so it comes first. */
static void put_frames(struct tl_html_data *data, struct stacks *stacks)
{
    struct tl_buf *out = &data->json;
    size_t most = tl_html_budget(data, MOST_FRAMES);
    int64_t kept = 0, omitted = 0;
    bring_forward(stacks, most);
    tl_put_open(out, "frames", '[');
    TL_EACH (place, stacks->order) {
        struct weighed *weighed = *place, *parent = parent_of(stacks, weighed);
        const struct tl_frame *frame = (const struct tl_frame *)weighed->id;
        weighed->kept = (size_t)kept < most && weighed->total > 0 && (!parent || parent->kept);
        weighed->number = weighed->kept ? ++kept : parent ? parent->number : 0;
        omitted += !weighed->kept && weighed->total > 0;
        if (!weighed->kept)
            continue;
        tl_put_open(out, NULL, '[');
        tl_put_int(out, NULL, parent ? parent->number - 1 : -1);
        tl_html_put_text(data, out, NULL, frame->name ? frame->name->text : TL_NO_STR);
        tl_put_int(out, NULL, tl_html_number(data, TL_HTML_NODE, frame->node));
        tl_put_close(out, ']');
    }
    tl_put_close(out, ']');
    tl_put_int(out, "omitted", omitted);
}

/* The busiest tracks can be looked at alone; the others only count towards the whole. */
static void number_tracks(struct tl_html_data *data, struct stacks *stacks)
{
    stacks->order.n = 0;
    TL_EACH (share, stacks->shares) {
        struct weighed *track = &stacks->tracks[share->track];
        if (!track->id)
            *TL_APPEND(stacks->order) = track;
        track->id = data->results->catalog->tracks.all.at[share->track];
        track->total += share->self;
    }
    bring_forward(stacks, tl_html_budget(data, MOST_TRACKS));
    stacks->order.n = TL_MIN(stacks->order.n, tl_html_budget(data, MOST_TRACKS));
    TL_EACH (track, stacks->order)
        (*track)->number = tl_html_number(data, TL_HTML_TRACK, (*track)->id) + 1;
}

static int by_key(const void *a, const void *b)
{
    return TL_ORDER(tl_load64(a), tl_load64(b));
}

/* Five numbers each: track, frame (-1 for none of either), count, self and folded. */
static void put_shares(struct tl_buf *out, struct stacks *stacks)
{
    struct place {
        uint64_t key; /* the numbers of the track and frame */
        int64_t count, self, folded;
    };
    TL_ROWS(struct place) places = {0};
    TL_EACH (share, stacks->shares) {
        const struct weighed *frame = &stacks->frames[share->frame];
        struct place *place =
            TL_ROW(places, tl_map_key((uint32_t)stacks->tracks[share->track].number,
                                      (uint32_t)frame->number));
        place->count += frame->kept ? share->count : 0;
        *(frame->kept ? &place->self : &place->folded) += share->self;
    }
    TL_SORT(places, by_key);
    tl_put_open(out, "shares", '[');
    TL_EACH (place, places) {
        int64_t numbers[] = {(int64_t)(place->key >> 32) - 1, (int64_t)(uint32_t)place->key - 1,
                             place->count, place->self, place->folded};
        for (size_t i = 0; i < TL_COUNT(numbers); i++)
            tl_put_int(out, NULL, numbers[i]);
    }
    tl_put_close(out, ']');
    TL_ROWS_FREE(places);
}

void tl_html_put_stacks(struct tl_html_data *data)
{
    struct stacks stacks = {0};
    read_shares(data, &stacks);
    weigh_frames(data->results->catalog, &stacks);
    tl_put_open(&data->json, "stacks", '{');
    put_frames(data, &stacks);
    number_tracks(data, &stacks);
    put_shares(&data->json, &stacks);
    tl_put_close(&data->json, '}');
    free(stacks.frames);
    free(stacks.tracks);
    free(stacks.shares.at);
    free(stacks.order.at);
}
