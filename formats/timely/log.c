#include "timely/log.h"

#include "timely/detect.h"

enum { FIRST_LOOK = 64 << 10, LONGEST_LOOK = 4 << 20, LONGEST_GREETING = 17 };

void tl_timely_log_open(struct tl_timely_log *log, struct tl_input *input, const char *variant,
                        int64_t worker)
{
    *log = (struct tl_timely_log){
        .input = input, .worker = worker, .layouts = tl_timely_layouts_named(variant)};
    log->layout = &tl_timely_layouts[__builtin_ctzll(log->layouts)];
}

void tl_timely_log_close(struct tl_timely_log *log)
{
    free(log->frame.events.at);
}

static void note_fault(struct tl_timely_log *log, const char *fault, size_t distance,
                       const char *expected)
{
    if (log->fault_count++)
        return;
    log->fault = fault;
    log->expected = expected;
    log->fault_at = log->input->offset + distance;
}

static bool read_greeting(struct tl_timely_log *log)
{
    if (log->greeted)
        return true;
    struct tl_str bytes = tl_input_peek(log->input, LONGEST_GREETING);
    size_t length = tl_timely_greeting(bytes, &log->worker);
    if (!length && bytes.n < LONGEST_GREETING && log->live)
        return false;
    tl_input_skip(log->input, length);
    return log->greeted = true;
}

/* Looks ahead until the bytes leave no doubt, and tell the worker if that is wanted. */
static bool look_ahead(struct tl_timely_log *log, bool for_worker,
                       struct tl_timely_verdict *verdict)
{
    for (size_t wanted = FIRST_LOOK;; wanted *= 4) {
        struct tl_str bytes = tl_input_peek(log->input, wanted);
        bytes.n = TL_MIN(bytes.n, wanted);
        *verdict = tl_timely_detect(log->layouts, bytes, log->position);
        bool could_tell =
            tl_timely_layouts[__builtin_ctzll(verdict->best)].stream != TL_ARRANGEMENT_LOG &&
            !verdict->broken;
        bool satisfied =
            !verdict->doubtful && !(for_worker && could_tell && verdict->worker == TL_NONE);
        if (satisfied || bytes.n >= LONGEST_LOOK)
            return true;
        if (bytes.n < wanted)
            return !log->live;
    }
}

static bool choose_layout(struct tl_timely_log *log)
{
    struct tl_timely_verdict verdict;
    if (!(log->layouts & (log->layouts - 1)) || log->position.offset < log->agreed_until)
        return true;
    if (!look_ahead(log, false, &verdict))
        return false;
    log->layouts = verdict.best;
    log->layout = &tl_timely_layouts[__builtin_ctzll(verdict.best)];
    log->agreed_until = log->position.offset + verdict.reach;
    return true;
}

static void reach_end(struct tl_timely_log *log, size_t left)
{
    log->ended = true;
    if (log->input->failed)
        note_fault(log, "cut_short", left, log->input->error.text);
    else if (!log->stopped && left && !log->has_records && !log->frame.events.n)
        note_fault(log, "cut_short", left,
                   "the log is cut short before its first event, or is not in a known layout");
    else if (!log->stopped && (left || log->position.capabilities != -1))
        note_fault(log, "cut_short", left, "the log is cut short: its writer never closed it");
}

static void reach_fault(struct tl_timely_log *log, size_t held)
{
    struct tl_timely_frame *frame = &log->frame;
    if (!log->has_records && frame->events.n < 2) { /* one event can pass by chance */
        frame->events.n = 0;
        note_fault(log, "unknown_layout", frame->fault_at,
                   "expected a Timely or Differential log in a known layout (timely 0.12 to 0.32, "
                   "or ddshow-sink 0.2); see tl-inputs(7)");
        log->ended = true;
        return;
    }
    note_fault(log, "bad_frame", frame->fault_at, frame->expected);
    /* Only a frame that gives its length can be stepped over. */
    log->ended = !frame->size || frame->size > held;
    log->taken = log->ended ? 0 : frame->size;
}

/* False if a live log must wait for more. */
static bool read_frame(struct tl_timely_log *log)
{
    tl_input_skip(log->input, log->taken);
    log->position.offset += log->taken;
    log->next = log->taken = log->frame.events.n = 0;
    if (!read_greeting(log) || !choose_layout(log))
        return false;
    for (size_t wanted = TL_MAX(log->wanted, 1);;) {
        struct tl_str bytes = tl_input_peek(log->input, wanted);
        if (log->live && bytes.n < TL_MAX(log->wanted, 1))
            return false;
        struct tl_timely_position position = log->position;
        enum tl_timely_outcome outcome =
            tl_timely_read_frame(log->layout, bytes, &position, &log->frame);
        bool lacks_bytes =
            outcome == TL_FRAME_SHORT || (outcome == TL_FRAME_BROKEN && log->frame.size > bytes.n);
        if (lacks_bytes && (bytes.n >= wanted || log->live)) {
            log->frame.events.n = 0;
            log->wanted = TL_MAX(log->frame.size, bytes.n + 1);
            wanted = log->frame.size ? log->wanted : 2 * log->wanted;
            continue;
        }
        log->wanted = 0;
        log->position = position;
        if (outcome == TL_FRAME_SHORT)
            reach_end(log, bytes.n);
        else if (outcome == TL_FRAME_BROKEN)
            reach_fault(log, bytes.n);
        else
            log->taken = log->frame.size;
        log->has_records |= log->frame.events.n > 0;
        return true;
    }
}

bool tl_timely_log_is_midway(const struct tl_timely_log *log)
{
    return log->live && !log->ended && log->input->ended && !log->frame.events.n &&
           tl_input_peek(log->input, 0).n > log->taken;
}

const struct tl_timely_event *tl_timely_log_refill(struct tl_timely_log *log)
{
    while (log->next == log->frame.events.n)
        if (log->ended || !read_frame(log))
            return NULL;
    return &log->frame.events.at[log->next];
}

bool tl_timely_log_identify(struct tl_timely_log *log)
{
    const struct tl_timely_event *first = tl_timely_log_peek(log);
    if (!first)
        return log->ended;
    if (first->worker != TL_NONE)
        log->worker = first->worker;
    if (log->worker != TL_NONE)
        return true;

    /* Looking ahead may move the bytes that the events borrow, so the frame is read again. */
    struct tl_timely_verdict verdict;
    log->position.latest = log->fault_count = 0;
    log->taken = log->frame.events.n = 0;
    log->fault = NULL;
    log->ended = false;
    if (!look_ahead(log, true, &verdict))
        return false;
    log->worker = verdict.worker;
    return true;
}
