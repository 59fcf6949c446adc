/* The flame graph's data: the heaviest call paths, and each track's self time in them. The time of
 * a path that is left out goes to its nearest kept ancestor, as `folded`. */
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
    const struct tl_track *track;
    const struct tl_frame *frame;
    int64_t track_number, frame_number, count, self, folded;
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

static int by_place(const void *left, const void *right)
{
    const struct share *a = left, *b = right;
    return a->track_number != b->track_number ? TL_ORDER(a->track_number, b->track_number)
                                              : TL_ORDER(a->frame_number, b->frame_number);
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
        struct share share = {.track = tl_field_track(catalog, fields, "track"),
                              .frame = tl_field_frame(catalog, fields, "frame"),
                              .count = tl_field_int(fields, "count", 0),
                              .self = tl_field_int(fields, "self", 0)};
        share.self = TL_MAX(share.self, 0);
        if (share.track && share.frame)
            *TL_APPEND(stacks->shares) = share;
    }
    stacks->frames = tl_alloc((catalog->frames.all.n + 1) * sizeof *stacks->frames);
    stacks->tracks = tl_alloc((catalog->tracks.all.n + 1) * sizeof *stacks->tracks);
}

/* Lists the frames in use, parents first, and gives each the time of all beneath it. */
static void weigh_frames(struct stacks *stacks)
{
    TL_VEC(const struct tl_frame *) unseen = {0};
    TL_EACH (share, stacks->shares) {
        const struct tl_frame *frame = share->frame;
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
    TL_SORT(stacks->order, heaviest_first);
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
        struct weighed *track = &stacks->tracks[share->track->id.index];
        if (!track->id)
            *TL_APPEND(stacks->order) = track;
        track->id = &share->track->id;
        track->total += share->self;
    }
    TL_SORT(stacks->order, heaviest_first);
    stacks->order.n = TL_MIN(stacks->order.n, tl_html_budget(data, MOST_TRACKS));
    TL_EACH (track, stacks->order)
        (*track)->number = tl_html_number(data, TL_HTML_TRACK, (*track)->id) + 1;
}

/* Five numbers each: track, frame (-1 for none of either), count, self and folded. */
static void put_shares(struct tl_buf *out, struct stacks *stacks)
{
    TL_EACH (share, stacks->shares) {
        const struct weighed *frame = &stacks->frames[share->frame->id.index];
        share->track_number = stacks->tracks[share->track->id.index].number - 1;
        share->frame_number = frame->number - 1;
        if (!frame->kept) {
            share->folded = share->self;
            share->self = share->count = 0;
        }
    }
    TL_SORT(stacks->shares, by_place);
    tl_put_open(out, "shares", '[');
    TL_EACH (share, stacks->shares) {
        if (share + 1 < stacks->shares.at + stacks->shares.n && by_place(share, share + 1) == 0) {
            share[1].count += share->count;
            share[1].self += share->self;
            share[1].folded += share->folded;
            continue;
        }
        int64_t numbers[] = {share->track_number, share->frame_number, share->count, share->self,
                             share->folded};
        for (size_t i = 0; i < TL_COUNT(numbers); i++)
            tl_put_int(out, NULL, numbers[i]);
    }
    tl_put_close(out, ']');
}

void tl_html_put_stacks(struct tl_html_data *data)
{
    struct stacks stacks = {0};
    read_shares(data, &stacks);
    weigh_frames(&stacks);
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
