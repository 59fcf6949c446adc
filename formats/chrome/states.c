/* Perfetto's use of phase T: a thread's state for a while. Each is a span on a track beside the
 * thread's, and running on a known CPU is also a turn there, as in a kernel trace. */
#include "base/json_write.h"
#include "chrome/translate.h"
#include "kernel/kernel.h"

enum kind { SLEEPING, BLOCKED, PREEMPTED, WAKEUP, PAUSES, RUNNING = PAUSES, DEAD };

struct state {
    enum kind kind;
    int64_t dur, cpu;
    struct tl_ident pid, tid;
};

/* By the kernel's letter, or by the word that Perfetto shows for it. */
static enum kind kind_of(const struct tl_label *name)
{
    struct tl_str text = name ? name->key.text : TL_STR("X");
    if (tl_str_is(text, "Running"))
        return RUNNING;
    if (*text.p == 'D' || *text.p == 'U')
        return BLOCKED;
    return *text.p == 'R' ? WAKEUP : strchr("XxZE", *text.p) ? DEAD : SLEEPING;
}

void chrome_keep_state(struct chrome_translator *translator, const struct chrome_event *event,
                       struct tl_ident pid, struct tl_ident tid)
{
    struct tl_feed *feed = translator->parser.feed;
    const struct tl_track_spec spec = {.kind = TL_TRACK_ASYNC,
                                       .pid = pid,
                                       .tid = tid,
                                       .name = tl_feed_label(feed, TL_STR("thread state"))};
    uint64_t thread = tl_hash_number(tl_hash_number(spec.name->hash, chrome_ident_hash(pid)),
                                     chrome_ident_hash(tid));
    tl_feed_span(feed, &(struct tl_span_event){.track = tl_feed_track(feed, &spec),
                                               .ts = event->ts,
                                               .dur = event->dur,
                                               .name = event->name,
                                               .cat = event->cat,
                                               .scope = thread | 1,
                                               .args = event->args});
    tl_fields_parse(&translator->args, event->args);
    const struct state state = {kind_of(event->name), TL_MIN(event->dur, TL_LATEST),
                                tl_field_int(&translator->args, "cpu", -1), pid, tid};
    char *out = tl_sorter_room(&translator->states, sizeof state);
    tl_sorter_add(&translator->states,
                  (struct tl_sort_key){{thread, tl_sort_word(event->ts), translator->position}},
                  mempcpy(out, &state, sizeof state));
}

static void put_ident(struct tl_buf *out, const char *key, struct tl_ident ident)
{
    if (ident.form == TL_TEXTUAL)
        tl_put_json(out, key, ident.text->json);
    else
        tl_put_exact(out, key, ident.number);
}

static void feed_turn(struct chrome_translator *translator, const struct state *state, int64_t ts,
                      const int64_t pauses[PAUSES])
{
    static const char *const keys[PAUSES] = {"sleeping", "blocked", "preempted", "wakeup"};
    struct tl_feed *feed = translator->parser.feed;
    struct tl_buf *members = &translator->text;
    members->n = 0;
    put_ident(members, "pid", state->pid);
    put_ident(members, "tid", state->tid);
    for (int i = 0; i < PAUSES; i++)
        tl_put_int(members, keys[i], pauses[i] ? pauses[i] : TL_NONE);
    const struct tl_track_spec cpu = {.kind = TL_TRACK_CPU, .cpu = TL_NUMBER(state->cpu)};
    (state->dur ? tl_feed_span : tl_feed_instant)(
        feed, &(struct tl_span_event){
                  .track = tl_feed_track(feed, &cpu),
                  .ts = ts,
                  .dur = state->dur,
                  .name = tl_recorder_owner(translator->recorder, state->pid, state->tid)->name,
                  .members = tl_buf_text(members)});
}

void chrome_finish_states(struct chrome_translator *translator)
{
    struct tl_merge *merge = tl_merge_new(&translator->states);
    int64_t pauses[PAUSES] = {0};
    uint64_t thread = 0;
    enum kind previous = DEAD;
    for (const struct tl_sorted *sorted; (sorted = tl_merge_next(merge));) {
        struct state state;
        memcpy(&state, sorted->payload.p, sizeof state);
        if (sorted->key.word[0] != thread) {
            thread = sorted->key.word[0];
            memset(pauses, 0, sizeof pauses);
            previous = DEAD;
            const struct tl_track_spec spec = {
                .kind = TL_TRACK_THREAD, .pid = state.pid, .tid = state.tid};
            tl_recorder_declare(translator->recorder,
                                tl_feed_track(translator->parser.feed, &spec));
        }
        if (state.kind == WAKEUP && (previous == RUNNING || previous == PREEMPTED))
            state.kind = PREEMPTED;
        previous = state.kind;
        if (state.kind < PAUSES) {
            pauses[state.kind] = TL_MIN(pauses[state.kind] + state.dur, TL_LATEST);
        } else if (state.kind == RUNNING && state.cpu >= 0 && state.cpu < KERNEL_MOST_CPUS) {
            /* The state's own span has the event's position. */
            tl_feed_seek(translator->parser.feed, sorted->key.word[2] + 1);
            feed_turn(translator, &state, tl_sort_number(sorted->key.word[1]), pauses);
            memset(pauses, 0, sizeof pauses);
        }
    }
    tl_merge_free(merge);
}
