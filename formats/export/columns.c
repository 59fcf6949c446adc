#include "export/columns.h"

#include <math.h>

#include "base/json_scan.h"
#include "base/json_write.h"

const char *const tl_event_field_names[] = {
#define X(name) #name,
    TL_FIELDS_OF_EVENTS(X)
#undef X
};

static struct tl_datum integer(int64_t number)
{
    return (struct tl_datum){number == TL_NONE ? TL_DATUM_NULL : TL_DATUM_INTEGER,
                             .integer = number};
}

static struct tl_datum text(struct tl_str string)
{
    return (struct tl_datum){string.p ? TL_DATUM_TEXT : TL_DATUM_NULL, .text = string};
}

/* A whole number is an integer however jq spelled it. */
static struct tl_datum real(double number)
{
    if (fabs(number) < 0x1p62 && number == (double)(int64_t)number)
        return integer((int64_t)number);
    return (struct tl_datum){isfinite(number) ? TL_DATUM_REAL : TL_DATUM_NULL, .real = number};
}

struct tl_datum tl_datum_of_json(struct tl_str json, struct tl_arena *arena)
{
    if (!json.n || *json.p == 'n')
        return text(TL_NO_STR);
    const char *end = json.p + json.n;
    if (*json.p == '"') {
        struct tl_buf scratch = {0};
        struct tl_str decoded = TL_NO_STR;
        tl_json_string(json.p, end, &scratch, &decoded);
        if (scratch.p) {
            decoded = tl_arena_copy(arena, decoded);
            tl_buf_free(&scratch);
        }
        return text(decoded);
    }
    if (*json.p == '{' || *json.p == '[')
        return (struct tl_datum){TL_DATUM_JSON, .text = json};
    if (*json.p == 't' || *json.p == 'f')
        return integer(*json.p == 't');
    int64_t whole;
    if (json.p + strspn(json.p, "-0123456789") >= end && tl_json_int(json.p, end, &whole))
        return integer(whole);
    return real(tl_value_real(json, NAN));
}

struct tl_str tl_event_args(const struct tl_event *event)
{
    const struct tl_str json = event->args_json;
    const char *end = json.n && *json.p == '{' ? tl_json_skip(json.p, json.p + json.n, NULL) : NULL;
    return end ? tl_str_between(json.p, end) : TL_NO_STR;
}

static struct tl_datum of_track(struct tl_catalog *catalog, const struct tl_event *event,
                                enum tl_event_field field, struct tl_arena *arena)
{
    const struct tl_track *track = event->track;
    bool on_cpu = track->kind == TL_TRACK_CPU; /* where the span says which task ran */
    char *digits;
    switch (field) {
    case TL_FIELD_track:
        return text(track->id.text);
    case TL_FIELD_source:
        return text(track->source->id.text);
    case TL_FIELD_origin:
        digits = tl_arena_alloc(arena, TL_LONGEST_NUMBER);
        return text(tl_str_between(digits, tl_write_int(digits, track->source->origin)));
    case TL_FIELD_kind:
        return text(tl_str_of(tl_track_kind_words[track->kind]));
    case TL_FIELD_pid:
        return tl_datum_of_json(event->pid_json.n ? event->pid_json : track->pid, arena);
    case TL_FIELD_tid:
        return tl_datum_of_json(event->tid_json.n ? event->tid_json : track->tid, arena);
    case TL_FIELD_process:
        return text(on_cpu && event->pid_json.n
                        ? tl_catalog_process_name(catalog, track->source, event->pid_json)
                        : track->process);
    case TL_FIELD_thread:
        return text(on_cpu && event->name ? event->name->text : track->thread);
    case TL_FIELD_cpu:
        return integer(track->cpu);
    case TL_FIELD_lane:
        return integer(track->lane ? track->lane : TL_NONE);
    case TL_FIELD_track_name:
        return text(track->name);
    default:
        return text(track->unit);
    }
}

struct tl_datum tl_event_datum(struct tl_catalog *catalog, const struct tl_event *event,
                               enum tl_event_field field, struct tl_arena *arena)
{
#define NUMBER(name)                                                                               \
    case TL_FIELD_##name:                                                                          \
        return integer(event->name)
    switch (field) {
        NUMBER(ts);
        NUMBER(dur);
        NUMBER(self);
        NUMBER(depth);
        NUMBER(step);
        NUMBER(cpu_dur);
        NUMBER(launched);
        NUMBER(launch_dur);
        NUMBER(sleeping);
        NUMBER(blocked);
        NUMBER(preempted);
        NUMBER(wakeup);
    case TL_FIELD_name:
        return text(event->name   ? event->name->text
                    : event->node ? event->node->name
                                  : event->track->name);
    case TL_FIELD_node:
        return text(event->node ? event->node->id.text : TL_NO_STR);
    case TL_FIELD_path:
        return text(event->node ? event->node->path : TL_NO_STR);
    case TL_FIELD_frame:
        return text(event->frame ? event->frame->id.text : TL_NO_STR);
    case TL_FIELD_cat:
        return tl_datum_of_json(event->cat_json, arena);
    case TL_FIELD_activity:
        return text(tl_str_of(tl_activity_words[event->activity]));
    case TL_FIELD_class:
        return text(tl_str_of(tl_class_words[event->work_class]));
    case TL_FIELD_open:
        return integer(event->open ? 1 : TL_NONE);
    case TL_FIELD_id:
        return tl_datum_of_json(event->id_json, arena);
    case TL_FIELD_args:
        return tl_datum_of_json(tl_event_args(event), arena);
    case TL_FIELD_value:
        return real(event->value);
    default:
        return of_track(catalog, event, field, arena);
    }
}
